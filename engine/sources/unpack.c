/* zlib passes on unchanged what is not gzipped. */
#include "engine/sources/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "engine/formats/reader.h"
#include "engine/io/files.h"

enum { COPY_BLOCK = 128 * 1024 };

struct spooling {
    const char *name, *encoding;
    struct spool *spool;
    struct progress *progress;
    gzFile from;
    iconv_t converter;
    int64_t lines;   /* converted so far */
    size_t unbroken; /* bytes in the latest blocks that end no row or record */
    size_t held;     /* bytes of `raw` that wait to be written */
    char raw[COPY_BLOCK], converted[COPY_BLOCK];
};

/* A small gzip file can hold an endless record, which is refused before it fills the disk. */
static dq_status write_text(struct spooling *copy, struct bytes text, struct dq_error *err)
{
    bool ends_one = gzdirect(copy->from) || memchr(text.data, '\n', text.size) ||
                    memchr(text.data, '\r', text.size) || memchr(text.data, '}', text.size);
    copy->unbroken = ends_one ? 0 : copy->unbroken + text.size;
    if (copy->unbroken > RECORD_SIZE_LIMIT)
        return dq_fail(err, "%s: byte %lld: a record is longer than the limit of %d MB", copy->name,
                       (long long)gzoffset(copy->from), RECORD_SIZE_LIMIT >> 20);
    return spool_append(copy->spool, text, err);
}

static dq_status fail_conversion(const struct spooling *copy, struct dq_error *err)
{
    return dq_fail(err, "%s: line %lld: the text is not %s; check the option 'encoding'",
                   copy->name, (long long)copy->lines + 1, copy->encoding);
}

/* Leaves in `raw` only the start of a character that the block cut. */
static dq_status write_converted(struct spooling *copy, struct dq_error *err)
{
    char *from = copy->raw;
    for (int cause = E2BIG; cause == E2BIG;) {
        char *to = copy->converted;
        size_t room = sizeof copy->converted;
        cause = iconv(copy->converter, &from, &copy->held, &to, &room) == (size_t)-1 ? errno : 0;
        struct bytes text = {copy->converted, sizeof copy->converted - room};
        copy->lines += count_lines(text, '\n');
        if (cause == EILSEQ)
            return fail_conversion(copy, err);
        DQ_TRY(write_text(copy, text, err));
    }
    memmove(copy->raw, from, copy->held);
    return DQ_OK;
}

static dq_status check_decompression(const struct spooling *copy, struct dq_error *err)
{
    int code = Z_OK;
    gzerror(copy->from, &code);
    if (code == Z_OK)
        return DQ_OK;
    if (code == Z_ERRNO)
        return dq_fail_errno(err, "%s", copy->name);
    if (code == Z_MEM_ERROR)
        return dq_no_memory(err);
    return dq_fail(err, "%s: byte %lld: the gzip data is %s", copy->name,
                   (long long)DQ_MAX(gzoffset(copy->from), 0),
                   code == Z_BUF_ERROR ? "truncated" : "damaged");
}

static dq_status copy_blocks(struct spooling *copy, struct dq_error *err)
{
    for (;;) {
        int got = gzread(copy->from, copy->raw + copy->held, (unsigned)(COPY_BLOCK - copy->held));
        DQ_TRY(progress_check(copy->progress, err));
        DQ_TRY(check_decompression(copy, err));
        if (got <= 0)
            return copy->held > 0 ? fail_conversion(copy, err) : DQ_OK;
        if (copy->encoding) {
            copy->held += (size_t)got;
            DQ_TRY(write_converted(copy, err));
        } else {
            DQ_TRY(write_text(copy, (struct bytes){copy->raw, (size_t)got}, err));
        }
    }
}

static dq_status convert_blocks(struct spooling *copy, struct dq_error *err)
{
    copy->converter = iconv_open("UTF-8", copy->encoding);
    if ((intptr_t)copy->converter == -1)
        return errno == ENOMEM ? dq_no_memory(err)
                               : dq_fail(err,
                                         "unknown encoding '%s'; the names are those of `iconv "
                                         "-l`, such as latin1, windows-1252, utf-16 and utf-8",
                                         copy->encoding);
    dq_status rc = copy_blocks(copy, err);
    iconv_close(copy->converter);
    return rc;
}

static bool is_gzipped(const struct blob *blob)
{
    char magic[2];
    struct dq_error ignored;
    struct blob_reader reader = {.blob = blob};
    bool was_read = blob_read_at(&reader, 0, magic, sizeof magic, &ignored) == DQ_OK;
    blob_reader_close(&reader);
    return was_read && memcmp(magic, "\x1F\x8B", 2) == 0;
}

dq_status unpack_file(const char *path, const char *encoding, struct spool *spool,
                      struct progress *progress, struct blob *out, struct dq_error *err)
{
    bool standard = path_is_standard_input(path);
    if (!standard && blob_of_file(path, out, err) == DQ_OK && !is_gzipped(out) &&
        (!encoding || format_is_binary(out)))
        return DQ_OK;
    const char *name = standard ? "standard input" : path;
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        DQ_TRY(progress_check(progress, err)); /* a named pipe opens only once it has a writer */
        return dq_fail_errno(err, "%s", name);
    }
    struct spooling *copy = calloc(1, sizeof *copy);
    if (!copy || !(copy->from = gzdopen(fd, "rb"))) {
        free(copy);
        close(fd);
        return dq_no_memory(err);
    }
    copy->name = name;
    copy->encoding = encoding;
    copy->spool = spool;
    copy->progress = progress;
    int64_t start = spool->size;
    gzbuffer(copy->from, COPY_BLOCK / 2);
    dq_status rc = encoding ? convert_blocks(copy, err) : copy_blocks(copy, err);
    *out = spool_blob(spool, start, name);
    gzclose(copy->from);
    free(copy);
    return rc;
}
