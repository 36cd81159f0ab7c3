/* What buckets and web servers share: requests that are tried again, and files read through them.
 */
#pragma once

#include "engine/io/http.h"
#include "engine/io/vfs/backend.h"

/* A request about one path, over all its tries. Set `vfs`, `path`, `aim` and the call's method. */
struct exchange {
    struct vfs *vfs;
    const char *path;
    /* Before each try: gives the call its URL and its signature, and sets `host` and asks whether
     * that may be contacted. The headers from EXCHANGE_OWN_HEADERS on are for it. */
    dq_status (*aim)(struct exchange *exchange, struct arena *arena, struct dq_error *err);
    /* Optional, after an answer that is no success: whether to aim again, at what that has said. */
    bool (*redirect)(struct exchange *exchange);
    /* Optional: says more about such an answer than its status does. */
    void (*explain)(const struct exchange *exchange, struct buffer *out);
    /* Optional, before each try: readies the call's `take`. True if the last try brought it
     * further, so that it does not count. */
    bool (*resume)(struct exchange *exchange);
    const char *query, *digest; /* for a bucket: sorted and escaped; the body's SHA-256 */
    bool is_of_bucket;          /* its URL names no key */
    struct http_host host;
    struct http_call call;
    struct http_answer answer;
    struct http_client *client; /* set by exchange_run */
    bool is_redirected;
};

enum { EXCHANGE_OWN_HEADERS = 3 };

/* Tries again, with growing pauses, after throttling, a server's error and a lost connection. An
 * answer that is not 2xx is an error, and stays in `answer`. Every message names the path. */
DQ_CHECKED dq_status exchange_run(struct exchange *exchange, struct dq_error *err);

/* The same, and appends the answer's body to `out`. More than `limit` bytes is an error. */
DQ_CHECKED dq_status exchange_read(struct exchange *exchange, size_t limit, struct buffer *out,
                                   struct dq_error *err);

/* For `take`: refuses an answer whose end could not be told from a lost connection. */
DQ_CHECKED dq_status exchange_check_framing(const struct exchange *exchange, struct dq_error *err);

/* Puts the name of `path`, which has no secret, before the message. */
void remote_name_error(const char *path, struct dq_error *err);

/* Completes the entry of a remote file. */
DQ_CHECKED dq_status remote_describe(struct arena *arena, struct vfs_entry *entry, const char *etag,
                                     int64_t size, int64_t modified, struct dq_error *err);

/* A GET of `path`, by one kind of vfs. */
typedef struct exchange exchange_maker(struct vfs *vfs, const char *path);

/* --- download.c: remote files as blobs */

DQ_CHECKED dq_status download_open(struct vfs *vfs, exchange_maker *make,
                                   const struct vfs_entry *file, struct blob *out,
                                   struct dq_error *err);

/* For a file that has no ETag: fetches it whole, once, and completes its entry with a hash in place
 * of one. */
DQ_CHECKED dq_status download_whole(struct vfs *vfs, exchange_maker *make, struct arena *arena,
                                    struct vfs_entry *file, struct dq_error *err);
