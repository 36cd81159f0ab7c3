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

/* Appends the entries of one page of the listing of `folder`, and sets `*next` to the token of the
 * next page, or NULL. */
DQ_CHECKED dq_status s3_read_page(struct arena *arena, const char *folder, const json_t *page,
                                  struct buffer *entries, const char **next, struct dq_error *err);

/* As in struct vfs_ops. */
DQ_CHECKED dq_status s3_write(struct vfs *vfs, const char *path, const struct blob *contents,
                              struct audience audience, struct dq_error *err);
