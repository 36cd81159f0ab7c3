/* Under -Og, gcc cannot do the inlining that xxHash 0.8.1 demands for its 128-bit hashes. */
#define XXH_NO_INLINE_HINTS 1

#include "engine/sources/fingerprint.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/formats/reader.h"
#include "engine/io/files.h"
#include "engine/sources/listing.h"
#include "engine/sources/sqlite_query.h"
#include "model/base/hash.h"

enum { HASH_BLOCK = 128 * 1024 };

struct hashing {
    XXH3_state_t *state;
    const struct source_request *request;
    char *block;
    int64_t size;
};

static dq_status hash_content(struct hashing *hashing, int fd, const char *path,
                              struct dq_error *err)
{
    struct stat about;
    if (fstat(fd, &about) != 0)
        return dq_fail_errno(err, "%s", path);
    if (!S_ISREG(about.st_mode))
        return dq_fail(err, "%s: not a regular file", path);
    hashing->size += about.st_size;
    for (int64_t at = 0; at < about.st_size; at += HASH_BLOCK) {
        size_t size = (size_t)DQ_MIN(about.st_size - at, HASH_BLOCK);
        DQ_TRY(progress_check(hashing->request->progress, err));
        DQ_TRY(file_read_at(fd, path, at, hashing->block, size, err));
        XXH3_128bits_update(hashing->state, hashing->block, size);
    }
    return DQ_OK;
}

static dq_status hash_value(struct hashing *hashing, struct sqlite_query *query, int column,
                            struct dq_error *err)
{
    int64_t head[2] = {sqlite3_column_type(query->rows, column)}; /* then a value or a size */
    struct bytes bytes = {0};
    if (head[0] == SQLITE_INTEGER) {
        head[1] = sqlite3_column_int64(query->rows, column);
    } else if (head[0] == SQLITE_FLOAT) {
        memcpy(&head[1], &(double){sqlite3_column_double(query->rows, column)}, sizeof(double));
    } else if (head[0] != SQLITE_NULL) {
        DQ_TRY(sqlite_query_bytes(query, column, &bytes, err));
        head[1] = (int64_t)bytes.size;
    }
    XXH3_128bits_update(hashing->state, head, sizeof head);
    XXH3_128bits_update(hashing->state, bytes.data, bytes.size);
    hashing->size += (int64_t)(bytes.size + sizeof head[1]);
    return DQ_OK;
}

static dq_status hash_rows(struct hashing *hashing, struct sqlite_query *query,
                           struct dq_error *err)
{
    int count = sqlite3_column_count(query->rows);
    for (int i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(query->rows, i);
        if (!name)
            return dq_no_memory(err);
        XXH3_128bits_update(hashing->state, name, strlen(name) + 1);
    }
    for (bool has_row = true; has_row;) {
        DQ_TRY(sqlite_query_step(query, &has_row, err));
        for (int i = 0; has_row && i < count; i++)
            DQ_TRY(hash_value(hashing, query, i, err));
    }
    return DQ_OK;
}

static dq_status hash_table(struct hashing *hashing, const char *path, struct dq_error *err)
{
    struct sqlite_query query;
    dq_status rc = sqlite_query_open(&query, path, hashing->request, err);
    if (rc == DQ_OK)
        rc = hash_rows(hashing, &query, err);
    sqlite_query_close(&query);
    return rc;
}

static dq_status hash_file(struct hashing *hashing, const struct listed_file *file,
                           struct dq_error *err)
{
    /* The names of folders such as status=paid are data; the file's own name is not. */
    const char *name = file->inside ? strrchr(file->inside, '/') : NULL;
    if (name)
        XXH3_128bits_update(hashing->state, file->inside, (size_t)(name - file->inside));
    if (file_is_sqlite(file->path))
        return hash_table(hashing, file->path, err);
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return dq_fail_errno(err, "%s", file->path);
    dq_status rc = hash_content(hashing, fd, file->path, err);
    close(fd);
    return rc;
}

dq_status source_fingerprint(const struct source_request *request, struct fingerprint *out,
                             struct dq_error *err)
{
    struct arena arena = {0};
    struct file_list list = {0};
    struct hashing hashing = {XXH3_createState(), request, ARENA_RAW(&arena, char, HASH_BLOCK), 0};
    dq_status rc = hashing.state && hashing.block ? list_files(&arena, request, &list, err)
                                                  : dq_no_memory(err);
    if (rc == DQ_OK)
        XXH3_128bits_reset(hashing.state);
    for (size_t i = 0; rc == DQ_OK && i < list.count; i++)
        rc = hash_file(&hashing, &list.files[i], err);
    if (rc == DQ_OK) {
        XXH128_hash_t hash = XXH3_128bits_digest(hashing.state);
        snprintf(out->hash, sizeof out->hash, "%016llx%016llx", (unsigned long long)hash.high64,
                 (unsigned long long)hash.low64);
        out->size = hashing.size;
    }
    XXH3_freeState(hashing.state);
    arena_free(&arena);
    return rc;
}

static dq_status stamp_file(const char *path, uint64_t *stamp, struct dq_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return dq_fail_errno(err, "%s", path);
    const uint64_t facts[] = {*stamp,
                              hash_bytes(bytes_of(path)),
                              about.st_ino,
                              (uint64_t)about.st_size,
                              (uint64_t)about.st_mtim.tv_sec,
                              (uint64_t)about.st_mtim.tv_nsec};
    *stamp = hash_bytes((struct bytes){(const char *)facts, sizeof facts});
    return DQ_OK;
}

/* A database's time also changes with its other tables. */
static dq_status stamp_table(struct source_request request, const char *path, uint64_t *stamp,
                             struct dq_error *err)
{
    struct fingerprint fingerprint;
    request.location.paths = &path;
    request.location.n_paths = 1;
    DQ_TRY(source_fingerprint(&request, &fingerprint, err));
    *stamp = hash_mix(*stamp) ^ hash_bytes(bytes_of(fingerprint.hash));
    return DQ_OK;
}

dq_status source_stamp(const struct source_request *request, uint64_t *out, struct dq_error *err)
{
    struct arena arena = {0};
    struct file_list list = {0};
    dq_status rc = list_files(&arena, request, &list, err);
    *out = 0;
    for (size_t i = 0; rc == DQ_OK && i < list.count; i++) {
        const char *path = list.files[i].path;
        rc = file_is_sqlite(path) ? stamp_table(*request, path, out, err)
                                  : stamp_file(path, out, err);
    }
    arena_free(&arena);
    return rc;
}

bool source_can_be_read_again(const struct source_request *request)
{
    for (size_t i = 0; i < request->location.n_paths; i++) {
        const char *path = request->location.paths[i];
        struct stat about;
        if (path_is_standard_input(path) || strcmp(path, "/dev/stdin") == 0)
            return false;
        if (stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode))
            return false;
    }
    return !request->location.stream;
}
