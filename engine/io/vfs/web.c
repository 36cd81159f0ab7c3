/* A web server as a vfs. It has files alone: no folders, and so no markers. */
#include "engine/io/vfs/remote.h"

/* Without TLS anyone on the way could change the data, and a history could name a machine's
 * metadata service. */
static dq_status aim(struct exchange *exchange, struct arena *arena, struct dq_error *err)
{
    const char *url = exchange->is_redirected ? exchange->answer.rest : exchange->path;
    if (url_was_cut(exchange->path))
        return dq_fail(err, "the address had parameters that may be secret, and were not recorded; "
                            "name it again");
    if (!(exchange->call.url = url_escaped(arena, url)))
        return dq_no_memory(err);
    DQ_TRY(http_find_host(exchange->client, exchange->call.url, &exchange->host, err));
    bool may_be_plain = exchange->host.is_loopback && url_has_scheme(exchange->path, " http ");
    if (!url_has_scheme(url, may_be_plain ? URL_WEB : " https "))
        return dq_fail(err, exchange->is_redirected ? "it leads to an address without https://"
                                                    : "only this machine is read without TLS; "
                                                      "write https://");
    return progress_check_contact(exchange->vfs->progress, exchange->host.name, err);
}

static bool redirect(struct exchange *exchange)
{
    return exchange->answer.status / 100 == 3 && *exchange->answer.rest;
}

static struct exchange web_get(struct vfs *vfs, const char *path)
{
    return (struct exchange){vfs, path, aim, redirect,
                             .call = {.method = "GET", .progress = vfs->progress}};
}

/* A signed address is good for GET alone, and some servers know no HEAD. */
static dq_status find(struct vfs *vfs, struct arena *arena, struct vfs_entry *entry,
                      struct dq_error *err)
{
    struct exchange exchange = web_get(vfs, entry->path);
    const struct http_answer *answer = &exchange.answer;
    exchange.call.method = "HEAD";
    dq_status rc = exchange_run(&exchange, err);
    if (answer->status == 403 || answer->status == 405 || answer->status == 501) {
        exchange = web_get(vfs, entry->path);
        exchange.call.headers[0] = "Range: bytes=0-0";
        exchange.call.needs_no_body = true;
        rc = exchange_run(&exchange, err);
    }
    if (answer->status == 404 || answer->status == 410)
        entry->kind = ENTRY_ABSENT;
    int64_t size = answer->status == 206 ? answer->range_total : answer->length;
    if (answer->status == 416 ||
        (rc == DQ_OK && (!*answer->etag || !answer->is_etag_quoted || size < 0)))
        return download_whole(vfs, web_get, arena, entry, err);
    DQ_TRY(rc);
    entry->lacks_ranges =
        answer->status != 206 && (!answer->accepts_ranges || exchange.call.needs_no_body);
    return remote_describe(arena, entry, answer->etag, size, answer->modified, err);
}

static dq_status open_blob(struct vfs *vfs, const struct vfs_entry *file, struct blob *out,
                           struct dq_error *err)
{
    return download_open(vfs, web_get, file, out, err);
}

static dq_status read_whole(struct vfs *vfs, const char *path, size_t limit, struct buffer *out,
                            struct dq_error *err)
{
    struct exchange exchange = web_get(vfs, path);
    return exchange_read(&exchange, limit, out, err);
}

const struct vfs_ops web_vfs = {.find = find, .blob = open_blob, .read = read_whole};
