#include "engine/sources/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "engine/formats/reader.h"
#include "engine/io/files.h"

#define GZIP_MAGIC "\x1F\x8B"

enum { COPY_BLOCK = 128 * 1024, MAGIC_SIZE = 2, GZIP_WINDOW = MAX_WBITS + 16 };

/* Bytes go from `stored` through gzip to `raw`, and through iconv to `converted`. */
struct spooling {
    const char *name, *encoding;
    struct spool *spool;
    struct progress *progress;
    int fd;                  /* of a pipe */
    struct blob_reader file; /* or else this has a blob */
    int64_t bytes_read;
    z_stream stream; /* its input is what is left of `stored`, gzipped or not */
    bool is_gzipped, in_member;
    iconv_t converter;
    int64_t lines;   /* converted so far */
    size_t unbroken; /* bytes in the latest blocks that end no row or record */
    size_t held;     /* bytes of `raw` that wait to be written */
    char stored[COPY_BLOCK], raw[COPY_BLOCK], converted[COPY_BLOCK];
};

static long long stored_offset(const struct spooling *copy)
{
    return copy->bytes_read - copy->stream.avail_in;
}

/* A small gzip file can hold an endless record, which is refused before it fills the disk. */
static dq_status write_text(struct spooling *copy, struct bytes text, struct dq_error *err)
{
    bool ends_one = !copy->is_gzipped || memchr(text.data, '\n', text.size) ||
                    memchr(text.data, '\r', text.size) || memchr(text.data, '}', text.size);
    copy->unbroken = ends_one ? 0 : copy->unbroken + text.size;
    if (copy->unbroken > RECORD_SIZE_LIMIT)
        return dq_fail(err, "%s: byte %lld: a record is longer than the limit of %d MB", copy->name,
                       stored_offset(copy), RECORD_SIZE_LIMIT >> 20);
    return spool_append(copy->spool, text, err);
}

static dq_status fail_conversion(const struct spooling *copy, struct dq_error *err)
{
    return dq_fail(err, "%s: line %lld: the text is not %s; check the option 'encoding'",
                   copy->name, (long long)copy->lines + 1, copy->encoding);
}

/* With no `from`, writes the letter that iconv holds back in case an accent follows. */
static dq_status convert(struct spooling *copy, char **from, struct dq_error *err)
{
    for (int cause = E2BIG; cause == E2BIG;) {
        char *to = copy->converted;
        size_t room = sizeof copy->converted;
        cause = iconv(copy->converter, from, &copy->held, &to, &room) == (size_t)-1 ? errno : 0;
        struct bytes text = {copy->converted, sizeof copy->converted - room};
        copy->lines += count_lines(text, '\n');
        if (cause == EILSEQ)
            return fail_conversion(copy, err);
        DQ_TRY(write_text(copy, text, err));
    }
    return DQ_OK;
}

/* Leaves in `raw` only the start of a character that the block cut. */
static dq_status write_raw(struct spooling *copy, struct dq_error *err)
{
    char *from = copy->raw;
    if (copy->encoding) {
        DQ_TRY(convert(copy, &from, err));
        memmove(copy->raw, from, copy->held);
        return DQ_OK;
    }
    struct bytes text = {from, copy->held};
    copy->held = 0;
    return write_text(copy, text, err);
}

/* As read(2), but an interruption is no failure. */
static dq_status read_some(struct spooling *copy, char *data, size_t room, ssize_t *got,
                           struct dq_error *err)
{
    if (copy->file.blob) {
        *got = (ssize_t)DQ_MIN(copy->file.blob->size - copy->bytes_read, (int64_t)room);
        return blob_read_at(&copy->file, copy->bytes_read, data, (size_t)*got, err);
    }
    *got = read(copy->fd, data, room);
    return *got < 0 && errno != EINTR ? dq_fail_errno(err, "%s", copy->name) : DQ_OK;
}

/* Afterwards fewer than `least` bytes are at hand only if the input has ended. */
static dq_status read_stored(struct spooling *copy, size_t least, struct dq_error *err)
{
    z_stream *stream = &copy->stream;
    for (ssize_t got = 1; got != 0 && stream->avail_in < least;) {
        stream->next_in = memmove(copy->stored, stream->next_in, stream->avail_in);
        DQ_TRY(read_some(copy, copy->stored + stream->avail_in, COPY_BLOCK - stream->avail_in, &got,
                         err));
        DQ_TRY(progress_check(copy->progress, err));
        stream->avail_in += (unsigned)DQ_MAX(got, 0);
        copy->bytes_read += DQ_MAX(got, 0);
    }
    return DQ_OK;
}

static bool is_at_member(const z_stream *stream)
{
    return stream->avail_in >= MAGIC_SIZE && memcmp(stream->next_in, GZIP_MAGIC, MAGIC_SIZE) == 0;
}

/* Zeros may pad a member, as on tapes. gzread would silently stop at them, or at anything else. */
static dq_status enter_member(struct spooling *copy, struct dq_error *err)
{
    z_stream *stream = &copy->stream;
    for (;; stream->next_in++, stream->avail_in--) {
        DQ_TRY(read_stored(copy, MAGIC_SIZE, err));
        if (stream->avail_in == 0)
            return DQ_OK;
        if (*stream->next_in != 0)
            break;
    }
    if (!is_at_member(stream))
        return dq_fail(err,
                       "%s: byte %lld: what follows the gzip data is not gzip; the file is "
                       "damaged, or something was appended to it",
                       copy->name, stored_offset(copy));
    copy->in_member = true;
    inflateReset(stream);
    return DQ_OK;
}

/* Each of these two adds to `raw`, or tells that the input has ended. */
static dq_status take_gzipped(struct spooling *copy, bool *ended, struct dq_error *err)
{
    z_stream *stream = &copy->stream;
    DQ_TRY(copy->in_member ? read_stored(copy, 1, err) : enter_member(copy, err));
    if ((*ended = !copy->in_member))
        return DQ_OK;
    stream->next_out = (Bytef *)copy->raw + copy->held;
    stream->avail_out = (unsigned)(COPY_BLOCK - copy->held);
    int code = inflate(stream, Z_NO_FLUSH);
    copy->held = COPY_BLOCK - stream->avail_out;
    copy->in_member = code != Z_STREAM_END;
    if (code == Z_OK || code == Z_STREAM_END)
        return progress_check(copy->progress, err);
    if (code == Z_MEM_ERROR)
        return dq_no_memory(err);
    return dq_fail(err, "%s: byte %lld: the gzip data is %s", copy->name, stored_offset(copy),
                   code == Z_BUF_ERROR ? "truncated" : "damaged");
}

static dq_status take_plain(struct spooling *copy, bool *ended, struct dq_error *err)
{
    z_stream *stream = &copy->stream;
    DQ_TRY(read_stored(copy, 1, err));
    size_t size = DQ_MIN(stream->avail_in, COPY_BLOCK - copy->held);
    memcpy(copy->raw + copy->held, stream->next_in, size);
    copy->held += size;
    stream->next_in += size;
    stream->avail_in -= (unsigned)size;
    *ended = size == 0;
    return DQ_OK;
}

static dq_status copy_blocks(struct spooling *copy, struct dq_error *err)
{
    DQ_TRY(read_stored(copy, MAGIC_SIZE, err));
    copy->is_gzipped = is_at_member(&copy->stream);
    if (copy->is_gzipped && inflateInit2(&copy->stream, GZIP_WINDOW) != Z_OK)
        return dq_no_memory(err);
    for (;;) {
        bool ended = false;
        DQ_TRY((copy->is_gzipped ? take_gzipped : take_plain)(copy, &ended, err));
        if (ended)
            return copy->held > 0 ? fail_conversion(copy, err) : DQ_OK;
        DQ_TRY(write_raw(copy, err));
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
    if (rc == DQ_OK)
        rc = convert(copy, NULL, err);
    iconv_close(copy->converter);
    return rc;
}

static bool is_gzipped(const struct blob *blob)
{
    char magic[MAGIC_SIZE];
    struct dq_error ignored;
    struct blob_reader reader = {.blob = blob};
    bool was_read = blob_read_at(&reader, 0, magic, sizeof magic, &ignored) == DQ_OK;
    blob_reader_close(&reader);
    return was_read && memcmp(magic, GZIP_MAGIC, MAGIC_SIZE) == 0;
}

static dq_status open_pipe(const char *path, const char *name, struct progress *progress, int *fd,
                           struct dq_error *err)
{
    *fd = path_is_standard_input(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path, O_RDONLY | O_CLOEXEC);
    if (*fd >= 0)
        return DQ_OK;
    DQ_TRY(progress_check(progress, err)); /* a named pipe opens only once it has a writer */
    return dq_fail_errno(err, "%s", name);
}

dq_status unpack_file(struct vfs *vfs, const struct vfs_entry *file, const char *encoding,
                      struct spool *spool, struct progress *progress, struct blob *out,
                      struct dq_error *err)
{
    const char *name = path_is_standard_input(file->path) ? "standard input" : file->path;
    struct blob stored = {0};
    int fd = -1;
    if (file->kind == ENTRY_FILE) {
        DQ_TRY(vfs_blob(vfs, file, &stored, err));
        *out = stored;
        if (!is_gzipped(out) && (!encoding || format_is_binary(out)))
            return DQ_OK;
        name = stored.name;
        blob_expect(&stored, 0, stored.size);
    } else {
        DQ_TRY(open_pipe(file->path, name, progress, &fd, err));
    }
    struct spooling *copy = calloc(1, sizeof *copy);
    if (!copy) {
        if (fd >= 0)
            close(fd);
        return dq_no_memory(err);
    }
    copy->file.blob = fd < 0 ? &stored : NULL;
    copy->name = name;
    copy->encoding = encoding;
    copy->spool = spool;
    copy->progress = progress;
    copy->fd = fd;
    copy->stream.next_in = (Bytef *)copy->stored;
    int64_t start = spool->size;
    dq_status rc = encoding ? convert_blocks(copy, err) : copy_blocks(copy, err);
    *out = spool_blob(spool, start, name);
    inflateEnd(&copy->stream);
    blob_reader_close(&copy->file);
    if (fd >= 0)
        close(fd);
    free(copy);
    return rc;
}
