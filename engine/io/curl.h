/* libcurl, loaded when it is first needed. It brings some thirty libraries with it, which no other
 * command should wait for and the wheel should not hold. */
#pragma once

#include <curl/curl.h>

#include "engine/io/parallel.h"
#include "model/base/buffer.h"

#define CURL_FUNCTIONS(X)                                                                          \
    X(easy_init)                                                                                   \
    X(easy_setopt)                                                                                 \
    X(easy_perform)                                                                                \
    X(easy_getinfo)                                                                                \
    X(easy_cleanup)                                                                                \
    X(easy_strerror)                                                                               \
    X(slist_append)                                                                                \
    X(slist_free_all)

struct curl {
#define CURL_MEMBER(name) __typeof__(curl_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    CURL_FUNCTIONS(CURL_MEMBER)
#undef CURL_MEMBER
};

/* The library stays loaded, so there is nothing to free. */
DQ_CHECKED dq_status curl_load(struct curl *out, struct dq_error *err);

bool url_is_http(const char *url); /* or https */

struct http_post {
    const char *url;
    struct bytes json;
    int64_t seconds; /* for all of it */
    struct progress *progress;
};

/* Succeeds if the answer is 2xx. Checks certificates and follows no redirect. An error holds no
 * part of the URL or of the answer, which may repeat it. */
DQ_CHECKED dq_status curl_post(const struct curl *curl, const struct http_post *post,
                               bool *has_stalled, struct dq_error *err);
