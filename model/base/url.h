/* Addresses such as s3://bucket/key, and the secrets that people write into them. */
#pragma once

#include "model/base/arena.h"

/* The size of the "scheme://" that starts `path`; 0 if it is a path of this machine. */
size_t url_scheme_size(const char *path);

static inline bool path_is_url(const char *path)
{
    return url_scheme_size(path) > 0;
}

/* `schemes` are in lower case, each between spaces: " http https ". */
bool url_has_scheme(const char *path, const char *schemes);

#define URL_WEB " http https "
#define URL_S3 " s3 s3a s3n "
#define URL_POSTGRES " postgresql postgres "

/* Takes passwords, tokens and signatures out of every address in `text`, which never grows. Only
 * parameters that are known to be harmless stay. A web address that loses one ends with *, since
 * it may no longer name the same file. Every message passes through here. */
void url_conceal_in(char *text);

/* A path as it is recorded and shown: `path` itself unless it is an address. That is taken whole,
 * with any spaces in it. NULL if memory runs out. */
const char *url_concealed(struct arena *arena, const char *path);

/* A web address as it was typed, with its spaces and quotes escaped. NULL if memory runs out. */
const char *url_escaped(struct arena *arena, const char *path);

/* Whether it is a web address from which parameters were taken. */
bool url_was_cut(const char *path);
