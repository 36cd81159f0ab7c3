#include "engine/io/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/io/files.h"
#include "model/base/hash.h"

uint64_t file_version(const struct stat *about)
{
    const uint64_t facts[] = {about->st_ino, (uint64_t)about->st_size,
                              (uint64_t)about->st_mtim.tv_sec, (uint64_t)about->st_mtim.tv_nsec};
    return hash_bytes((struct bytes){(const char *)facts, sizeof facts});
}

/* Without O_NONBLOCK, a pipe that has taken the file's place would wait for a writer. */
static dq_status open_file(struct blob_reader *reader, struct dq_error *err)
{
    const char *path = reader->blob->name;
    struct stat about;
    reader->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (reader->fd < 0)
        return dq_fail_errno(err, "%s", path);
    reader->is_open = true;
    if (fstat(reader->fd, &about) == 0 && file_version(&about) == reader->blob->version)
        return DQ_OK;
    blob_reader_close(reader);
    return dq_fail(err, "%s: the file changed while it was being read", path);
}

static dq_status read_file_at(struct blob_reader *reader, int64_t offset, void *data, size_t size,
                              struct dq_error *err)
{
    if (!reader->is_open)
        DQ_TRY(open_file(reader, err));
    return file_read_at(reader->fd, reader->blob->name, offset, data, size, err);
}

void blob_reader_close(struct blob_reader *reader)
{
    if (reader->is_open)
        close(reader->fd);
    reader->is_open = false;
}

dq_status blob_visit(const struct blob *blob, int64_t offset, int64_t size,
                     struct progress *progress, block_visitor *visit, void *context,
                     struct dq_error *err)
{
    enum { BLOCK = 128 * 1024 };
    struct blob_reader reader = {.blob = blob};
    char *block = malloc(BLOCK);
    dq_status rc = block ? DQ_OK : dq_no_memory(err);
    blob_expect(blob, offset, size);
    for (int64_t done = 0; rc == DQ_OK && done < size; done += BLOCK) {
        struct bytes part = {block, (size_t)DQ_MIN(size - done, BLOCK)};
        rc = progress_check(progress, err);
        if (rc == DQ_OK)
            rc = blob_read_at(&reader, offset + done, block, part.size, err);
        if (rc == DQ_OK)
            rc = visit(context, part, err);
    }
    blob_reader_close(&reader);
    free(block);
    return rc;
}

dq_status blob_check_range(const struct blob *blob, int64_t offset, size_t size,
                           struct dq_error *err)
{
    if (offset >= 0 && offset <= blob->size && size <= (uint64_t)(blob->size - offset))
        return DQ_OK;
    return dq_fail(err, "%s: byte %lld: the file is truncated", blob->name, (long long)blob->size);
}

static dq_status read_bytes_at(struct blob_reader *reader, int64_t offset, void *data, size_t size,
                               struct dq_error *err)
{
    DQ_TRY(blob_check_range(reader->blob, offset, size, err));
    if (size > 0)
        memcpy(data, (const char *)reader->blob->home + offset, size);
    return DQ_OK;
}

struct blob blob_of_bytes(struct bytes bytes, const char *name)
{
    return (struct blob){
        .read_at = read_bytes_at, .name = name, .size = (int64_t)bytes.size, .home = bytes.data};
}

dq_status blob_of_file(const char *path, struct blob *out, struct dq_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return dq_fail_errno(err, "%s", path);
    if (!S_ISREG(about.st_mode))
        return dq_fail(err, "%s: not a regular file", path);
    *out = (struct blob){.read_at = read_file_at,
                         .name = path,
                         .size = about.st_size,
                         .version = file_version(&about)};
    return DQ_OK;
}

#define SPOOL_NAME "a temporary file in $TMPDIR"

dq_status spool_reserve(struct spool *spool, int64_t size, int64_t *start, struct dq_error *err)
{
    if (size < 0 || size > INT64_MAX / 2 - spool->size)
        return dq_fail(err, "%lld bytes do not fit " SPOOL_NAME, (long long)size);
    if (!spool->is_open)
        DQ_TRY(file_open_scratch(&spool->fd, err));
    spool->is_open = true;
    *start = spool->size;
    spool->size += size;
    return DQ_OK;
}

dq_status spool_write_at(const struct spool *spool, int64_t offset, struct bytes bytes,
                         struct dq_error *err)
{
    while (bytes.size > 0) {
        ssize_t put = pwrite(spool->fd, bytes.data, bytes.size, offset);
        if (put < 0 && errno != EINTR)
            return dq_fail_errno(err, "cannot write " SPOOL_NAME);
        bytes_skip(&bytes, (size_t)DQ_MAX(put, 0));
        offset += DQ_MAX(put, 0);
    }
    return DQ_OK;
}

dq_status spool_read_at(const struct spool *spool, int64_t offset, void *data, size_t size,
                        struct dq_error *err)
{
    return file_read_at(spool->fd, SPOOL_NAME, offset, data, size, err);
}

dq_status spool_append(struct spool *spool, struct bytes bytes, struct dq_error *err)
{
    int64_t start = 0;
    DQ_TRY(spool_reserve(spool, (int64_t)bytes.size, &start, err));
    return spool_write_at(spool, start, bytes, err);
}

/* What follows a blob in the spool is another's. */
static dq_status read_spool_at(struct blob_reader *reader, int64_t offset, void *data, size_t size,
                               struct dq_error *err)
{
    const struct blob *blob = reader->blob;
    DQ_TRY(blob_check_range(blob, offset, size, err));
    return spool_read_at(blob->home, blob->start + offset, data, size, err);
}

struct blob spool_blob(const struct spool *spool, int64_t start, const char *name)
{
    return (struct blob){.read_at = read_spool_at,
                         .name = name,
                         .size = spool->size - start,
                         .home = spool,
                         .start = start};
}

void spool_close(struct spool *spool)
{
    if (spool->is_open)
        close(spool->fd);
    *spool = (struct spool){0};
}
