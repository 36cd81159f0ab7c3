/* A request to S3: where it goes, who signs it, and what a refusal means. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/io/vfs/aws.h"
#include "engine/io/vfs/s3.h"

#define EMPTY_DIGEST "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

enum { BUCKET_LIMIT = 255, ANSWER_LIMIT = 16 << 20 };

struct bucket {
    char name[BUCKET_LIMIT + 2];
    char region_key[BUCKET_LIMIT + 16]; /* under which the job remembers where it has moved to */
};

static struct bucket bucket_of(const char *path)
{
    struct bucket bucket;
    const char *start = path + url_scheme_size(path);
    snprintf(bucket.name, sizeof bucket.name, "%.*s", (int)strcspn(start, "/"), start);
    snprintf(bucket.region_key, sizeof bucket.region_key, "region of %s", bucket.name);
    return bucket;
}

const char *s3_key(const char *path)
{
    const char *slash = strchrnul(path + url_scheme_size(path), '/');
    return slash + (*slash == '/');
}

void s3_escape(struct buffer *out, const char *text, bool keeps_slashes)
{
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if ((*at < 0x80 && isalnum(*at)) || strchr(keeps_slashes ? "-._~/" : "-._~", *at))
            buffer_putc(out, (char)*at);
        else
            buffer_printf(out, "%%%02X", *at);
    }
}

/* AWS wants the bucket in the host, unless its certificate would then not fit. */
static void write_base(struct buffer *url, const struct aws_settings *settings, const char *bucket,
                       const char *region)
{
    const char *endpoint = settings->endpoint;
    bool is_in_host = !bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")] &&
                      (endpoint ? text_equal(settings->addressing, "virtual")
                                : !text_equal(settings->addressing, "path"));
    size_t scheme = endpoint ? url_scheme_size(endpoint) : strlen("https://");
    buffer_append(url, endpoint ? endpoint : "https://", scheme);
    if (is_in_host)
        buffer_printf(url, "%s.", bucket);
    if (endpoint)
        buffer_puts(url, endpoint + scheme);
    else
        buffer_printf(url, "s3.%s.amazonaws.com%s", region, strncmp(region, "cn-", 3) ? "" : ".cn");
    if (!is_in_host)
        buffer_printf(url, "/%s", bucket);
}

/* AWS demands the body's digest, which libcurl before version 8 does not add. */
static dq_status sign(struct exchange *exchange, struct arena *arena, const char *region,
                      struct dq_error *err)
{
    struct http_call *call = &exchange->call;
    struct aws_keys keys;
    DQ_TRY(aws_keys(exchange->vfs, arena, &keys, err));
    const char **headers = call->headers + EXCHANGE_OWN_HEADERS;
    headers[0] = arena_printf(arena, "x-amz-content-sha256: %s",
                              exchange->digest ? exchange->digest : EMPTY_DIGEST);
    headers[1] = keys.token ? arena_printf(arena, "x-amz-security-token: %s", keys.token) : NULL;
    call->signing = arena_printf(arena, "aws:amz:%s:s3", region);
    call->key = keys.id;
    call->secret = keys.secret;
    return headers[0] && (headers[1] || !keys.token) && call->signing ? DQ_OK : dq_no_memory(err);
}

static dq_status aim(struct exchange *exchange, struct arena *arena, struct dq_error *err)
{
    const struct aws_settings *settings = NULL;
    struct bucket bucket = bucket_of(exchange->path);
    if (!aws_name_is_plain(bucket.name, "-._") || strlen(bucket.name) > BUCKET_LIMIT)
        return dq_fail(err, "that is no name of a bucket; keys go in the AWS_* variables");
    DQ_TRY(aws_settings(exchange->vfs, &settings, err));
    const char *moved = vfs_recall(exchange->vfs, bucket.region_key);
    const char *region = moved ? moved : settings->region;
    struct buffer url = {0};
    write_base(&url, settings, bucket.name, region);
    buffer_putc(&url, '/');
    if (!exchange->is_of_bucket)
        s3_escape(&url, s3_key(exchange->path), true);
    if (exchange->query)
        buffer_printf(&url, "?%s", exchange->query);
    if (!(exchange->call.url = arena_take_text(arena, &url)))
        return dq_no_memory(err);
    exchange->call.authorities = settings->authorities;
    DQ_TRY(http_find_host(exchange->client, exchange->call.url, &exchange->host, err));
    DQ_TRY(progress_check_contact(exchange->vfs->progress, exchange->host.name, err));
    return settings->is_anonymous ? DQ_OK : sign(exchange, arena, region, err);
}

/* One of the elements of a refusal, if it is a plain word. The rest may repeat a key. */
static const char *word_of_refusal(struct arena *arena, const struct http_answer *answer,
                                   const char *name)
{
    const json_t *document = NULL;
    struct dq_error ignored;
    if (xml_parse(arena, bytes_of(answer->rest), &document, &ignored) != DQ_OK)
        return "";
    const char *word = xml_text(xml_child(document, "Error"), name);
    return aws_name_is_plain(word, "-") && strlen(word) < sizeof answer->region ? word : "";
}

/* Only the region is taken from the answer, never an address. */
static bool redirect(struct exchange *exchange)
{
    const struct http_answer *answer = &exchange->answer;
    struct arena arena = {0};
    struct dq_error ignored;
    if (answer->status != 301 && answer->status != 307 && answer->status != 400)
        return false;
    const char *region =
        *answer->region ? answer->region : word_of_refusal(&arena, answer, "Region");
    char *copy = !exchange->is_redirected && aws_name_is_plain(region, "-") ? strdup(region) : NULL;
    arena_free(&arena);
    return copy && vfs_remember(exchange->vfs, bucket_of(exchange->path).region_key, copy, free,
                                &ignored) == DQ_OK;
}

static void explain(const struct exchange *exchange, struct buffer *out)
{
    struct arena arena = {0};
    const char *code = word_of_refusal(&arena, &exchange->answer, "Code");
    if (*code)
        buffer_printf(out, " (%s)", code);
    if (exchange->answer.status == 403 && !exchange->call.signing)
        buffer_puts(out, "; no credentials were found in the AWS_* variables or the AWS files, and "
                         "a machine's or a pod's role is not asked for");
    arena_free(&arena);
}

struct exchange s3_get(struct vfs *vfs, const char *path)
{
    return (struct exchange){
        vfs, path, aim, redirect, explain, .call = {.method = "GET", .progress = vfs->progress}};
}

dq_status s3_ask(struct exchange *exchange, struct arena *arena, const char *root,
                 const json_t **out, struct dq_error *err)
{
    struct buffer text = {0};
    const json_t *document = NULL;
    dq_status rc = exchange_read(exchange, ANSWER_LIMIT, &text, err);
    bool has_come = rc == DQ_OK;
    if (has_come)
        rc = xml_parse(arena, buffer_bytes(&text), &document, err);
    buffer_free(&text);
    if (rc == DQ_OK && !(*out = xml_child(document, root)))
        rc = dq_fail(err, "the server did not answer with a %s", root);
    if (has_come && rc == DQ_INVALID)
        dq_error_prefix(err, "%s", exchange->path);
    return rc;
}
