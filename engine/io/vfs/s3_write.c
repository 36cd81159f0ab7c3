/* Writing an object. It appears when its one PUT ends, or when its upload in parts is completed. */
#include <sodium.h>

#include "engine/io/vfs/s3.h"

enum { PART_SIZE = 32 << 20, PART_COUNT_LIMIT = 10000 };

struct upload {
    struct vfs *vfs;
    const char *path;
    const struct blob *contents;
    struct arena arena;
    const char *id; /* as a query: uploadId=... */
    int64_t part_size;
    struct part_receipt {
        char etag[sizeof((struct http_answer *)0)->etag];
    } * receipts;
};

static dq_status digest_block(void *state, struct bytes block, struct dq_error *err)
{
    (void)err;
    crypto_hash_sha256_update(state, (const unsigned char *)block.data, block.size);
    return DQ_OK;
}

/* The server refuses a body that does not have the signed digest. */
static dq_status attach(struct exchange *exchange, const char *method, const struct blob *body,
                        int64_t start, int64_t size, char digest[2 * crypto_hash_sha256_BYTES + 1],
                        struct dq_error *err)
{
    crypto_hash_sha256_state state;
    unsigned char hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_init(&state);
    DQ_TRY(blob_visit(body, start, size, exchange->vfs->progress, digest_block, &state, err));
    crypto_hash_sha256_final(&state, hash);
    exchange->digest = sodium_bin2hex(digest, 2 * sizeof hash + 1, hash, sizeof hash);
    exchange->call.method = method;
    exchange->call.body = body;
    exchange->call.body_start = start;
    exchange->call.body_size = size;
    return DQ_OK;
}

/* With no `query`, it is the whole object. */
static dq_status put(const struct upload *upload, const char *query, int64_t start, int64_t size,
                     struct part_receipt *out, struct dq_error *err)
{
    char digest[2 * crypto_hash_sha256_BYTES + 1];
    struct exchange exchange = s3_get(upload->vfs, upload->path);
    exchange.query = query;
    DQ_TRY(attach(&exchange, "PUT", upload->contents, start, size, digest, err));
    DQ_TRY(exchange_run(&exchange, err));
    memcpy(out->etag, exchange.answer.etag, sizeof out->etag);
    return DQ_OK;
}

static dq_status put_part(void *context, size_t worker, size_t number, struct dq_error *err)
{
    (void)worker;
    struct upload *upload = context;
    struct buffer query = {0};
    int64_t start = (int64_t)number * upload->part_size;
    buffer_printf(&query, "partNumber=%zu&%s", number + 1, upload->id);
    dq_status rc = buffer_status(&query, err);
    if (rc == DQ_OK)
        rc = put(upload, buffer_text(&query), start,
                 DQ_MIN(upload->part_size, upload->contents->size - start),
                 &upload->receipts[number], err);
    buffer_free(&query);
    return rc;
}

/* S3 may answer 200 and then an error, which has another root. */
static dq_status post(struct upload *upload, const char *query, struct bytes text, const char *root,
                      const json_t **out, struct dq_error *err)
{
    char digest[2 * crypto_hash_sha256_BYTES + 1];
    struct blob body = blob_of_bytes(text, upload->path);
    struct exchange exchange = s3_get(upload->vfs, upload->path);
    exchange.query = query;
    DQ_TRY(attach(&exchange, "POST", &body, 0, body.size, digest, err));
    return s3_ask(&exchange, &upload->arena, root, out, err);
}

static dq_status complete(struct upload *upload, size_t count, struct dq_error *err)
{
    struct buffer text = {0};
    const json_t *answer = NULL;
    buffer_puts(&text, "<CompleteMultipartUpload>");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "<Part><PartNumber>%zu</PartNumber><ETag>\"%s\"</ETag></Part>", i + 1,
                      upload->receipts[i].etag);
    buffer_puts(&text, "</CompleteMultipartUpload>");
    dq_status rc = buffer_status(&text, err);
    if (rc == DQ_OK)
        rc = post(upload, upload->id, buffer_bytes(&text), "CompleteMultipartUploadResult", &answer,
                  err);
    buffer_free(&text);
    return rc;
}

/* Parts that are left would be paid for, so they are dropped after a cancel too. */
static void abandon(const struct upload *upload)
{
    enum { SECONDS = 5 };
    struct dq_error ignored;
    struct vfs heedless = {.job = upload->vfs->job};
    struct exchange exchange = s3_get(&heedless, upload->path);
    exchange.query = upload->id;
    exchange.call.method = "DELETE";
    exchange.call.seconds = SECONDS;
    if (exchange_run(&exchange, &ignored) != DQ_OK)
        return; /* the bucket's lifecycle rule, if it has one, will */
}

static dq_status put_in_parts(struct upload *upload, struct dq_error *err)
{
    enum { SENDERS = 4 };
    const json_t *begun = NULL;
    struct buffer id = {0};
    size_t count = (size_t)((upload->contents->size - 1) / upload->part_size + 1);
    if (!(upload->receipts = ARENA_NEW(&upload->arena, struct part_receipt, count)))
        return dq_no_memory(err);
    DQ_TRY(post(upload, "uploads=", bytes_of(""), "InitiateMultipartUploadResult", &begun, err));
    buffer_puts(&id, "uploadId=");
    s3_escape(&id, xml_text(begun, "UploadId"), false);
    if (!(upload->id = arena_take_text(&upload->arena, &id)))
        return dq_no_memory(err);
    if (!*xml_text(begun, "UploadId"))
        return dq_fail(err, "%s: the server began no upload", upload->path);
    dq_status rc = parallel_for(count, SENDERS, put_part, upload, err);
    if (rc == DQ_OK)
        rc = complete(upload, count, err);
    if (rc != DQ_OK)
        abandon(upload);
    return rc;
}

dq_status s3_write(struct vfs *vfs, const char *path, const struct blob *contents,
                   struct audience audience, struct dq_error *err)
{
    (void)audience;
    struct upload upload = {vfs, path, contents,
                            .part_size = DQ_MAX(contents->size / PART_COUNT_LIMIT + 1, PART_SIZE)};
    if (!*s3_key(path))
        return dq_fail(err, "%s: that is a bucket, and names no object", path);
    dq_status rc = contents->size > upload.part_size
                       ? put_in_parts(&upload, err)
                       : put(&upload, NULL, 0, contents->size, &(struct part_receipt){0}, err);
    arena_free(&upload.arena);
    return rc;
}
