/* One HTTP exchange, through libcurl. That brings some thirty libraries with it, so it is loaded
 * when the first client is made. Certificates are always checked, and no redirect is followed. */
#pragma once

#include "engine/io/blob.h"
#include "model/base/arena.h"

/* It keeps connections open for later calls, and is safe on several threads. */
struct http_client;

DQ_CHECKED dq_status http_client_new(struct http_client **out, struct dq_error *err);
void http_client_free(void *client); /* takes NULL */

struct http_host {
    char name[280]; /* with the port, if the URL has one */
    bool is_loopback;
};

/* The host that libcurl would contact for `url`. */
DQ_CHECKED dq_status http_find_host(const struct http_client *client, const char *url,
                                    struct http_host *out, struct dq_error *err);

enum { HTTP_HEADER_LIMIT = 6, HTTP_STALL_SECONDS = 20, HTTP_CONNECT_SECONDS = 10 };

struct http_call {
    const char *method, *url;
    const char *headers[HTTP_HEADER_LIMIT]; /* "Name: value"; those that are NULL are left out */
    const char *signing, *key, *secret;     /* optional: for CURLOPT_AWS_SIGV4 */
    const char *authorities; /* a file of them; NULL: $CURL_CA_BUNDLE, or the system's */
    const struct blob *body; /* optional, and only this part of it: */
    int64_t body_start, body_size;
    block_visitor *take; /* gets the body of an answer that is 2xx; NULL: it is dropped */
    void *context;
    bool needs_no_body; /* hang up when it begins */
    int64_t seconds;    /* for all of it; 0: for as long as it does not stall */
    struct progress *progress;
    const atomic_bool *is_abandoned; /* optional: ends it as a cancel does */
};

enum http_fault {
    HTTP_SOUND,
    HTTP_UNREACHED, /* there was no connection */
    HTTP_BROKEN,    /* it was lost */
    HTTP_STALLED,
    HTTP_HOPELESS, /* trying again would not help */
};

/* Its headers are there by the time that `take` is called. Texts are empty, and numbers negative,
 * for one that is absent. */
struct http_answer {
    enum http_fault fault;
    long status;
    int64_t length, modified;
    int64_t range_start, range_total;
    bool accepts_ranges, is_etag_quoted;
    bool is_framed; /* a body that is cut short would show */
    char etag[256]; /* without its quotes; a weak one is absent */
    char region[64];
    char rest[8192]; /* where a redirect leads; for a status of 400 or more, the body's start */
};

/* Succeeds if a whole answer came, whatever its status. An error holds no part of the URL or of the
 * answer, which may repeat it. */
DQ_CHECKED dq_status http_perform(struct http_client *client, const struct http_call *call,
                                  struct http_answer *out, struct dq_error *err);
