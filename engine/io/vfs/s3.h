/* What the files that speak to S3 share. libcurl signs the requests. */
#pragma once

#include "engine/io/vfs/remote.h"
#include "engine/io/vfs/xml.h"

/* What follows the bucket and its slash. */
const char *s3_key(const char *path);

/* Escapes `text` as a signature needs it, which older versions of libcurl leave to their caller. */
void s3_escape(struct buffer *out, const char *text, bool keeps_slashes);

exchange_maker s3_get;

/* Runs the exchange, whose answer must be the element `root`. That is kept in `arena`. */
DQ_CHECKED dq_status s3_ask(struct exchange *exchange, struct arena *arena, const char *root,
                            const json_t **out, struct dq_error *err);

struct s3_listing {
    const char *folder; /* ends with a slash */
    const char *start;  /* of the names that are wanted */
    const char *after;  /* optional: a name */
    const char *named;  /* optional: for messages, in place of the folder */
    bool is_glance;     /* its first page is enough */
    bool is_deep;       /* its folders get their contents */
    /* Set by s3_list. */
    bool has_keys, has_more;
    long status;
};

/* Appends what the folder holds. */
DQ_CHECKED dq_status s3_list(struct vfs *vfs, struct arena *arena, struct s3_listing *listing,
                             struct buffer *entries, struct dq_error *err);

/* Its two halves. The first appends the keys of one page as entries, and sets `*next` to the token
 * of the next page, or NULL. The second sorts all keys into the folders that they imply. */
DQ_CHECKED dq_status s3_read_page(struct arena *arena, const char *folder, const json_t *page,
                                  struct buffer *keys, const char **next, struct dq_error *err);
DQ_CHECKED dq_status s3_nest(struct arena *arena, const struct s3_listing *listing,
                             struct buffer *keys, struct buffer *entries, struct dq_error *err);

/* As in struct vfs_ops. */
DQ_CHECKED dq_status s3_write(struct vfs *vfs, const char *path, const struct blob *contents,
                              struct audience audience, struct dq_error *err);
