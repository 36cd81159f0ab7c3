#include "engine/sources/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/formats/reader.h"
#include "engine/formats/stream_codec.h"
#include "engine/io/files.h"
#include "engine/sources/zip.h"

enum { COPY_BLOCK = 128 * 1024 };

struct unpacking {
    const char *name, *encoding;
    struct spool *spool;
    struct progress *progress;
    const struct blob *blob;   /* or else it reads `fd` */
    int fd;                    /* of a pipe */
    struct zip_member *member; /* or this, in place of the blob */
};

/* Bytes go from `stored` through a codec to `raw`, and through iconv to `converted`. */
struct spooling {
    struct unpacking job;
    struct blob_reader reader;
    int64_t bytes_read;
    const struct stream_codec *codec; /* NULL for none */
    struct decoder decoder;           /* its input is what is left of `stored`, even then */
    bool in_stream, awaits_stream;
    bool is_converted;
    iconv_t converter;
    int64_t lines;   /* converted so far */
    size_t unbroken; /* bytes in the latest blocks that end no row or record */
    size_t held;     /* bytes of `raw` that wait to be written */
    char stored[COPY_BLOCK], raw[COPY_BLOCK], converted[COPY_BLOCK];
};

static long long stored_offset(const struct spooling *copy)
{
    return copy->bytes_read - (long long)copy->decoder.in.size;
}

/* A small file can unpack to an endless record, which is refused before it fills the disk. */
static dq_status write_text(struct spooling *copy, struct bytes text, struct dq_error *err)
{
    bool ends_one = !(copy->codec || copy->job.member) || memchr(text.data, '\n', text.size) ||
                    memchr(text.data, '\r', text.size) || memchr(text.data, '}', text.size);
    copy->unbroken = ends_one ? 0 : copy->unbroken + text.size;
    if (copy->unbroken > RECORD_SIZE_LIMIT)
        return dq_fail(err, "%s: byte %lld: a record is longer than the limit of %d MB",
                       copy->job.name, stored_offset(copy), RECORD_SIZE_LIMIT >> 20);
    return spool_append(copy->job.spool, text, err);
}

static dq_status fail_conversion(const struct spooling *copy, struct dq_error *err)
{
    return dq_fail(err, "%s: line %lld: the text is not %s; check the option 'encoding'",
                   copy->job.name, (long long)copy->lines + 1, copy->job.encoding);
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
    if (copy->is_converted) {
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
    const struct unpacking *job = &copy->job;
    if (job->member)
        return zip_member_read(job->member, data, room, got, err);
    if (job->blob) {
        *got = (ssize_t)DQ_MIN(job->blob->size - copy->bytes_read, (int64_t)room);
        return blob_read_at(&copy->reader, copy->bytes_read, data, (size_t)*got, err);
    }
    *got = read(job->fd, data, room);
    return *got < 0 && errno != EINTR ? dq_fail_errno(err, "%s", job->name) : DQ_OK;
}

/* Afterwards fewer than `least` bytes are at hand only if the input has ended. */
static dq_status read_stored(struct spooling *copy, size_t least, struct dq_error *err)
{
    struct bytes *in = &copy->decoder.in;
    for (ssize_t got = 1; got != 0 && in->size < least;) {
        in->data = memmove(copy->stored, in->data, in->size);
        DQ_TRY(read_some(copy, copy->stored + in->size, COPY_BLOCK - in->size, &got, err));
        DQ_TRY(progress_check(copy->job.progress, err));
        in->size += (size_t)DQ_MAX(got, 0);
        copy->bytes_read += DQ_MAX(got, 0);
    }
    return DQ_OK;
}

static dq_status fail_data(const struct spooling *copy, const char *how, struct dq_error *err)
{
    return dq_fail(err, "%s: byte %lld: the %s data is %s", copy->job.name, stored_offset(copy),
                   copy->codec->name, how);
}

static dq_status note_outcome(struct spooling *copy, enum decoded outcome, struct dq_error *err)
{
    copy->in_stream = outcome == DECODED_SOME;
    if (outcome == DECODED_TOO_WIDE)
        return dq_fail(err,
                       "%s: byte %lld: the %s data needs more than the limit of %d MB to unpack; "
                       "pipe it through `%s`",
                       copy->job.name, stored_offset(copy), copy->codec->name,
                       1 << (CODEC_MEMORY_LOG - 20), copy->codec->program);
    if (outcome == DECODED_NO_MEMORY)
        return dq_no_memory(err);
    return outcome == DECODED_DAMAGE ? fail_data(copy, "damaged", err) : DQ_OK;
}

/* The libraries' own loops would silently stop at padding, or at anything else. */
static dq_status enter_stream(struct spooling *copy, struct dq_error *err)
{
    const struct stream_codec *codec = copy->codec;
    struct bytes *in = &copy->decoder.in;
    do
        DQ_TRY(read_stored(copy, CODEC_MAGIC_SIZE, err));
    while (codec->is_padded && bytes_take_char(in, 0));
    if (in->size == 0)
        return copy->awaits_stream ? fail_data(copy, "truncated", err) : DQ_OK;
    if (!codec->starts || !codec->starts(*in))
        return dq_fail(err,
                       "%s: byte %lld: what follows the %s data is not %s; the file is "
                       "damaged, or something was appended to it",
                       copy->job.name, stored_offset(copy), codec->name, codec->name);
    struct bytes start = {in->data, DQ_MIN(in->size, codec->preface.size)};
    copy->awaits_stream = start.size > 0 && bytes_equal(start, codec->preface);
    return note_outcome(copy, codec->begin(&copy->decoder), err);
}

/* Each of these two uses some of the decoder's room or input, or tells that the input has ended. */
static dq_status take_decoded(struct spooling *copy, bool *ended, struct dq_error *err)
{
    struct decoder *decoder = &copy->decoder;
    DQ_TRY(copy->in_stream ? read_stored(copy, 1, err) : enter_stream(copy, err));
    if ((*ended = !copy->in_stream))
        return DQ_OK;
    size_t before = decoder->in.size + decoder->room;
    DQ_TRY(note_outcome(copy, copy->codec->step(decoder), err));
    if (copy->in_stream && decoder->in.size + decoder->room == before)
        return fail_data(copy, "truncated", err);
    return progress_check(copy->job.progress, err);
}

static dq_status take_plain(struct spooling *copy, bool *ended, struct dq_error *err)
{
    struct decoder *decoder = &copy->decoder;
    DQ_TRY(read_stored(copy, 1, err));
    size_t size = DQ_MIN(decoder->in.size, decoder->room);
    bytes_take(&decoder->in, decoder->out, size);
    decoder->out += size;
    decoder->room -= size;
    *ended = size == 0;
    return DQ_OK;
}

/* Leaves room in `raw` only if the input has ended. */
static dq_status fill_raw(struct spooling *copy, bool *ended, struct dq_error *err)
{
    struct decoder *decoder = &copy->decoder;
    decoder->out = copy->raw + copy->held;
    decoder->room = COPY_BLOCK - copy->held;
    while (decoder->room > 0 && !*ended)
        DQ_TRY((copy->codec ? take_decoded : take_plain)(copy, ended, err));
    copy->held = COPY_BLOCK - decoder->room;
    return DQ_OK;
}

static dq_status copy_blocks(struct spooling *copy, struct dq_error *err)
{
    bool ended = false;
    DQ_TRY(read_stored(copy, CODEC_MAGIC_SIZE, err));
    copy->codec = copy->job.member ? NULL : stream_codec_by_magic(copy->decoder.in);
    DQ_TRY(fill_raw(copy, &ended, err));
    struct bytes start = {copy->raw, copy->held};
    struct blob first = blob_of_bytes(start, copy->job.name);
    copy->is_converted = copy->job.encoding && !zip_starts(start) && !format_is_binary(&first);
    while (!ended) {
        DQ_TRY(write_raw(copy, err));
        DQ_TRY(fill_raw(copy, &ended, err));
    }
    DQ_TRY(write_raw(copy, err));
    return copy->held > 0 ? fail_conversion(copy, err) : DQ_OK;
}

static dq_status convert_blocks(struct spooling *copy, struct dq_error *err)
{
    copy->converter = iconv_open("UTF-8", copy->job.encoding);
    if ((intptr_t)copy->converter == -1)
        return errno == ENOMEM ? dq_no_memory(err)
                               : dq_fail(err,
                                         "unknown encoding '%s'; the names are those of `iconv "
                                         "-l`, such as latin1, windows-1252, utf-16 and utf-8",
                                         copy->job.encoding);
    dq_status rc = copy_blocks(copy, err);
    if (rc == DQ_OK)
        rc = convert(copy, NULL, err);
    iconv_close(copy->converter);
    return rc;
}

static dq_status copy_to_spool(struct unpacking job, struct blob *out, struct dq_error *err)
{
    struct spooling *copy = calloc(1, sizeof *copy);
    if (!copy)
        return dq_no_memory(err);
    copy->job = job;
    copy->reader.blob = job.blob;
    copy->decoder.in.data = copy->stored;
    if (job.blob)
        blob_expect(job.blob, 0, job.blob->size);
    int64_t start = job.spool->size;
    dq_status rc = job.encoding ? convert_blocks(copy, err) : copy_blocks(copy, err);
    *out = spool_blob(job.spool, start, job.name);
    if (copy->codec)
        copy->codec->close(&copy->decoder);
    blob_reader_close(&copy->reader);
    free(copy);
    return rc;
}

static dq_status copy_pipe(struct unpacking job, const char *path, struct blob *out,
                           struct dq_error *err)
{
    bool is_standard = path_is_standard_input(path);
    job.name = is_standard ? "standard input" : path;
    job.fd =
        is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (job.fd < 0) {
        DQ_TRY(progress_check(job.progress, err)); /* a named pipe opens only with a writer */
        return dq_fail_errno(err, "%s", job.name);
    }
    dq_status rc = copy_to_spool(job, out, err);
    close(job.fd);
    return rc;
}

/* The member's name ends the blob's, so that it tells the format. */
static dq_status copy_member(struct unpacking job, struct arena *arena, struct blob *out,
                             struct dq_error *err)
{
    dq_status rc = zip_member_open(job.blob, job.progress, &job.member, err);
    if (rc == DQ_OK) {
        job.name = arena_printf(arena, "%s: %s", job.blob->name, zip_member_name(job.member));
        rc = job.name ? copy_to_spool(job, out, err) : dq_no_memory(err);
    }
    zip_member_close(job.member);
    return rc;
}

static dq_status read_magic(const struct blob *blob, char space[CODEC_MAGIC_SIZE],
                            struct bytes *out, struct dq_error *err)
{
    struct blob_reader reader = {.blob = blob};
    *out = (struct bytes){space, (size_t)DQ_MIN(blob->size, CODEC_MAGIC_SIZE)};
    dq_status rc = out->size > 0 ? blob_read_at(&reader, 0, space, out->size, err) : DQ_OK;
    blob_reader_close(&reader);
    return rc;
}

/* A zip's directory is at its end, so one from a pipe is copied whole, and then its member. */
dq_status unpack_file(struct vfs *vfs, struct arena *arena, const struct vfs_entry *file,
                      const char *encoding, struct spool *spool, struct progress *progress,
                      struct blob *out, struct dq_error *err)
{
    struct unpacking job = {.encoding = encoding, .spool = spool, .progress = progress};
    bool is_pipe = file->kind != ENTRY_FILE;
    DQ_TRY(is_pipe ? copy_pipe(job, file->path, out, err) : vfs_blob(vfs, file, out, err));
    const struct blob stored = *out;
    char space[CODEC_MAGIC_SIZE];
    struct bytes magic;
    DQ_TRY(read_magic(&stored, space, &magic, err));
    job.name = stored.name;
    job.blob = &stored;
    if (zip_starts(magic))
        return copy_member(job, arena, out, err);
    bool is_ready =
        is_pipe || (!stream_codec_by_magic(magic) && (!encoding || format_is_binary(&stored)));
    return is_ready ? DQ_OK : copy_to_spool(job, out, err);
}
