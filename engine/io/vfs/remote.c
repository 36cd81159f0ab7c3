#include "engine/io/vfs/remote.h"

#include <stdlib.h>
#include <time.h>

#include "model/base/hash.h"
#include "model/base/number.h"

enum {
    USUAL_TRIES = 7,
    TRIES_WITHOUT_ANSWER = 3, /* each may take many seconds */
    REDIRECT_LIMIT = 8,
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 10000,
};

static dq_status make_client(void **out, struct dq_error *err)
{
    struct http_client *client = NULL;
    dq_status rc = http_client_new(&client, err);
    *out = client;
    return rc;
}

void remote_name_error(const char *path, struct dq_error *err)
{
    struct arena arena = {0};
    const char *name = url_concealed(&arena, path);
    dq_error_prefix(err, "%s", name ? name : "the source");
    arena_free(&arena);
}

dq_status exchange_check_framing(const struct exchange *exchange, struct dq_error *err)
{
    return exchange->answer.is_framed
               ? DQ_OK
               : dq_fail(err, "the server does not say how long its answer is, so a lost "
                              "connection could not be told from its end");
}

static dq_status word_refusal(const struct exchange *exchange, struct dq_error *err)
{
    struct buffer more = {0};
    if (exchange->explain)
        exchange->explain(exchange, &more);
    dq_error_set(err, "the server answered with HTTP status %ld%s", exchange->answer.status,
                 buffer_text(&more));
    buffer_free(&more);
    return DQ_IO;
}

static dq_status try_once(struct exchange *exchange, struct dq_error *err)
{
    struct arena arena = {0};
    dq_status rc = exchange->aim(exchange, &arena, err);
    exchange->answer.status = 0;
    exchange->answer.fault = HTTP_HOPELESS;
    if (rc == DQ_OK)
        rc = http_perform(exchange->client, &exchange->call, &exchange->answer, err);
    arena_free(&arena);
    if (rc == DQ_IO && exchange->answer.fault == HTTP_UNREACHED)
        dq_error_prefix(err, "cannot reach %s", exchange->host.name);
    return rc == DQ_OK && exchange->answer.status / 100 != 2 ? word_refusal(exchange, err) : rc;
}

/* S3 says with a 400 that it gave up waiting for a body. */
static int64_t tries_allowed(const struct http_answer *answer)
{
    const char *asked = getenv("AWS_MAX_ATTEMPTS");
    int64_t tries = USUAL_TRIES;
    long status = answer->status;
    bool is_passing = status == 408 || status == 429 || (status >= 500 && status != 501) ||
                      (status == 400 && strstr(answer->rest, "<Code>RequestTimeout<"));
    if (answer->fault == HTTP_HOPELESS || (answer->fault == HTTP_SOUND && !is_passing))
        return 1;
    if (asked && parse_int64(bytes_of(asked), &tries))
        return tries;
    return answer->fault == HTTP_UNREACHED || answer->fault == HTTP_STALLED ? TRIES_WITHOUT_ANSWER
                                                                            : USUAL_TRIES;
}

/* Between half and all of the usual pause, so that those who were throttled together part. */
static dq_status pause_after(const struct exchange *exchange, int64_t tries, struct dq_error *err)
{
    enum { STEP_MS = 10 };
    const atomic_bool *is_abandoned = exchange->call.is_abandoned;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t half = (uint64_t)DQ_MIN(FIRST_PAUSE_MS << DQ_MIN(tries - 1, 16), LONGEST_PAUSE_MS) / 2;
    uint64_t pause = half + hash_mix((uint64_t)now.tv_nsec) % half;
    for (uint64_t waited = 0; waited < pause; waited += STEP_MS) {
        if (progress_is_cancelled(exchange->call.progress) || (is_abandoned && *is_abandoned))
            return dq_cancelled(err);
        nanosleep(&(struct timespec){.tv_nsec = STEP_MS * 1000000L}, NULL);
    }
    return DQ_OK;
}

static dq_status keep_trying(struct exchange *exchange, struct dq_error *err)
{
    if (exchange->resume)
        exchange->resume(exchange);
    for (int64_t tries = 0, redirects = 0;;) {
        dq_status rc = try_once(exchange, err);
        if (rc != DQ_IO)
            return rc;
        exchange->is_redirected = exchange->answer.fault == HTTP_SOUND && exchange->redirect &&
                                  redirects++ < REDIRECT_LIMIT && exchange->redirect(exchange);
        if (exchange->is_redirected)
            continue;
        bool has_advanced = exchange->resume && exchange->resume(exchange);
        tries = has_advanced ? 1 : tries + 1;
        redirects = 0;
        if (tries >= tries_allowed(&exchange->answer)) {
            struct dq_error last = *err;
            if (tries > 1)
                dq_error_set(err, "%s (tried %lld times)", last.message, (long long)tries);
            return rc;
        }
        DQ_TRY(pause_after(exchange, tries, err));
    }
}

dq_status exchange_run(struct exchange *exchange, struct dq_error *err)
{
    void *client = NULL;
    dq_status rc = vfs_share(exchange->vfs, "http", make_client, http_client_free, &client, err);
    exchange->client = client;
    exchange->is_redirected = false;
    if (rc == DQ_OK)
        rc = keep_trying(exchange, err);
    if (rc == DQ_IO || rc == DQ_INVALID)
        remote_name_error(exchange->path, err);
    return rc;
}

struct text_fetch {
    const struct exchange *exchange;
    struct buffer *text;
    size_t start, limit;
};

static dq_status take_text(void *context, struct bytes block, struct dq_error *err)
{
    struct text_fetch *fetch = context;
    DQ_TRY(exchange_check_framing(fetch->exchange, err));
    if (fetch->text->size - fetch->start + block.size > fetch->limit)
        return dq_fail(err, "larger than the limit of %zu bytes", fetch->limit);
    buffer_append(fetch->text, block.data, block.size);
    return buffer_status(fetch->text, err);
}

static bool start_text_anew(struct exchange *exchange)
{
    struct text_fetch *fetch = exchange->call.context;
    fetch->text->size = fetch->start;
    return false;
}

dq_status exchange_read(struct exchange *exchange, size_t limit, struct buffer *out,
                        struct dq_error *err)
{
    struct text_fetch fetch = {exchange, out, out->size, limit};
    exchange->call.take = take_text;
    exchange->call.context = &fetch;
    exchange->resume = start_text_anew;
    dq_status rc = exchange_run(exchange, err);
    exchange->call.context = NULL;
    return rc;
}

dq_status remote_describe(struct arena *arena, struct vfs_entry *entry, const char *etag,
                          int64_t size, int64_t modified, struct dq_error *err)
{
    const char *name = url_concealed(arena, entry->path);
    if (!*etag || size < 0)
        return dq_fail(err, "%s: the server gives no ETag or no size for it", entry->path);
    if (!name || !(entry->etag = arena_strdup(arena, etag)))
        return dq_no_memory(err);
    entry->kind = ENTRY_FILE;
    entry->size = size;
    entry->modified = modified < 0 ? time(NULL) : modified;
    entry->device = UINT64_MAX;
    entry->inode = hash_bytes(bytes_of(name + url_scheme_size(name)));
    return DQ_OK;
}
