/* The line "dqview run file VERSION", a line with the checksum of the rest, and a zstd frame of
 * JSON. Only the first line is the same in every version. */
#include "engine/run/outbox/run_file.h"

#include <sodium.h>
#include <time.h>

#include "db/secret.h"
#include "model/base/compress.h"
#include "model/base/version.h"

enum { FORMAT_VERSION = 1, ID_SIZE = sizeof(struct run_file_id) - 1, NONCE_SIZE = 16 };

static const char opening[] = "dqview run file ";
static const char hex_digits[] = "0123456789abcdef";

static void take_checksum(struct bytes frame, struct run_file_id *out)
{
    unsigned char digest[ID_SIZE / 2];
    crypto_generichash(digest, sizeof digest, (const unsigned char *)frame.data, frame.size, NULL,
                       0);
    sodium_bin2hex(out->text, sizeof out->text, digest, sizeof digest);
}

/* Two machines may judge the same data in the same microsecond. */
static dq_status spell(struct parcel parcel, struct buffer *out, struct dq_error *err)
{
    unsigned char random[NONCE_SIZE];
    char nonce[2 * NONCE_SIZE + 1];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(nonce, sizeof nonce, random, sizeof random);
    json_t *json = parcel_to_json(parcel);
    out->failed |= !dq_json_put_text(json, "nonce", nonce);
    dq_json_write(out, json, DQ_JSON_COMPACT);
    json_decref(json);
    return buffer_status(out, err);
}

/* The writer can still say what is wrong, and to whoever can mend it. */
static dq_status read_back(struct bytes text, struct dq_error *err)
{
    struct parcel parcel = {.run = run_new()};
    dq_status rc = parcel.run ? parcel_parse(text, &parcel, err) : dq_no_memory(err);
    run_free(parcel.run);
    return rc;
}

dq_status run_file_write(struct parcel parcel, struct buffer *out, struct run_file_id *id,
                         struct dq_error *err)
{
    struct buffer text = {0}, frame = {0};
    DQ_TRY(secret_start_library(err));
    dq_status rc = spell(parcel, &text, err);
    if (rc == DQ_OK)
        rc = text_compress(buffer_bytes(&text), &frame, err);
    if (rc == DQ_OK)
        rc = read_back(buffer_bytes(&text), err);
    if (rc == DQ_OK) {
        take_checksum(buffer_bytes(&frame), id);
        buffer_printf(out, "%s%d\n%s\n", opening, FORMAT_VERSION, id->text);
        buffer_append(out, frame.data, frame.size);
        rc = buffer_status(out, err);
    }
    buffer_free(&text);
    buffer_free(&frame);
    return rc;
}

bool is_run_file(struct bytes file)
{
    return bytes_are((struct bytes){file.data, DQ_MIN(file.size, strlen(opening))}, opening);
}

/* Empty if no line ends in `from`. */
static struct bytes take_line(struct bytes *from)
{
    const char *end = from->size > 0 ? memchr(from->data, '\n', from->size) : NULL;
    struct bytes line = {from->data, end ? (size_t)(end - from->data) : 0};
    bytes_skip(from, end ? line.size + 1 : 0);
    return line;
}

/* Leaves the frame in `file`. */
static dq_status check_envelope(struct bytes *file, struct run_file_id *id, struct dq_error *err)
{
    int64_t version = 0;
    if (!is_run_file(*file))
        return dq_fail(err, "it is cut short, or no run file");
    bytes_skip(file, strlen(opening));
    bool has_version = parse_int64(take_line(file), &version);
    if (has_version && version > FORMAT_VERSION)
        return dq_fail(err,
                       "it is a run file of version %lld, and dqview " DQVIEW_VERSION
                       " reads up to version %d: import it with a newer one",
                       (long long)version, FORMAT_VERSION);
    struct bytes checksum = take_line(file);
    DQ_TRY(secret_start_library(err));
    take_checksum(*file, id);
    if (version != FORMAT_VERSION || !bytes_are(checksum, id->text))
        return dq_fail(err, "it is cut short or damaged: its checksum does not match");
    return DQ_OK;
}

dq_status run_file_read(struct bytes file, struct parcel *parcel, struct run_file_id *id,
                        struct dq_error *err)
{
    struct buffer text = {0};
    DQ_TRY(check_envelope(&file, id, err));
    dq_status rc = text_expand(file, &text, err);
    if (rc == DQ_OK)
        rc = parcel_parse(buffer_bytes(&text), parcel, err);
    buffer_free(&text);
    return rc;
}

const char *run_file_name(struct arena *arena, const struct run *run, const struct run_file_id *id)
{
    char start[64] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){run->time}, &parts))
        strftime(start, sizeof start, "%Y%m%dT%H%M%SZ", &parts);
    return arena_printf(arena, "%s-%s" RUN_FILE_SUFFIX, start, id->text);
}

bool run_file_id_of_name(const char *name, struct run_file_id *out)
{
    const char *dash = strchr(name, '-');
    if (!dash || strspn(dash + 1, hex_digits) != ID_SIZE ||
        strcmp(dash + 1 + ID_SIZE, RUN_FILE_SUFFIX) != 0)
        return false;
    *out = (struct run_file_id){0};
    memcpy(out->text, dash + 1, ID_SIZE);
    return true;
}
