#include "engine/io/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/io/library.h"
#include "model/base/number.h"
#include "model/base/version.h"

/* The header makes macros of these, to check their arguments. */
#undef curl_easy_setopt
#undef curl_easy_getinfo

#define CURL_FUNCTIONS(X)                                                                          \
    X(curl_global_init)                                                                            \
    X(curl_easy_init)                                                                              \
    X(curl_easy_reset)                                                                             \
    X(curl_easy_setopt)                                                                            \
    X(curl_easy_perform)                                                                           \
    X(curl_easy_getinfo)                                                                           \
    X(curl_easy_cleanup)                                                                           \
    X(curl_easy_strerror)                                                                          \
    X(curl_slist_append)                                                                           \
    X(curl_slist_free_all)                                                                         \
    X(curl_getdate)                                                                                \
    X(curl_url)                                                                                    \
    X(curl_url_set)                                                                                \
    X(curl_url_get)                                                                                \
    X(curl_url_cleanup)                                                                            \
    X(curl_free)

struct curl {
    CURL_FUNCTIONS(LIBRARY_MEMBER)
};

enum { IDLE_LIMIT = 32, RECEIVE_BLOCK = 256 * 1024 };

struct http_client {
    struct curl curl;
    pthread_mutex_t lock;
    CURL *idle[IDLE_LIMIT]; /* each holds its connections */
    size_t n_idle;
};

dq_status http_client_new(struct http_client **out, struct dq_error *err)
{
    const struct library library = {
        (const char *const[]){"libcurl.so.4", "libcurl-gnutls.so.4", NULL},
        (const char *const[]){CURL_FUNCTIONS(LIBRARY_NAME) NULL},
        "install libcurl (Debian: libcurl4)"};
    struct curl curl;
    DQ_TRY(library_load(&library, &curl, err));
    if (curl.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return dq_fail(err, "libcurl cannot start");
    if (!(*out = malloc(sizeof **out)))
        return dq_no_memory(err);
    **out = (struct http_client){.curl = curl, .lock = PTHREAD_MUTEX_INITIALIZER};
    return DQ_OK;
}

void http_client_free(void *client)
{
    struct http_client *own = client;
    for (size_t i = 0; own && i < own->n_idle; i++)
        own->curl.curl_easy_cleanup(own->idle[i]);
    free(own);
}

static bool is_loopback(const char *host)
{
    struct in_addr address;
    return strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           (inet_pton(AF_INET, host, &address) == 1 &&
            ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

dq_status http_find_host(const struct http_client *client, const char *url, struct http_host *out,
                         struct dq_error *err)
{
    const struct curl *curl = &client->curl;
    CURLU *parts = curl->curl_url();
    char *host = NULL, *port = NULL;
    CURLUcode code =
        parts ? curl->curl_url_set(parts, CURLUPART_URL, url, 0) : CURLUE_OUT_OF_MEMORY;
    if (code == CURLUE_OK && (code = curl->curl_url_get(parts, CURLUPART_HOST, &host, 0)) == 0) {
        curl->curl_url_get(parts, CURLUPART_PORT, &port, 0);
        snprintf(out->name, sizeof out->name, "%s%s%s", host, port ? ":" : "", port ? port : "");
        out->is_loopback = is_loopback(host);
    }
    curl->curl_free(host);
    curl->curl_free(port);
    curl->curl_url_cleanup(parts);
    if (code == CURLUE_OUT_OF_MEMORY)
        return dq_no_memory(err);
    return code == CURLUE_OK ? DQ_OK : dq_fail(err, "the address is malformed");
}

/* --- What libcurl calls back */

struct transfer {
    const struct curl *curl;
    CURL *easy;
    const struct http_call *call;
    struct http_answer *answer;
    struct blob_reader body;
    int64_t sent;
    bool has_hung_up;
    dq_status status; /* of a callback, which has set `err` */
    struct dq_error *err;
};

/* A text that does not fit stays absent. */
static void keep_text(struct bytes text, char *out, size_t room)
{
    if (text.size < room)
        snprintf(out, room, "%.*s", (int)text.size, text.data);
}

static int64_t take_number(struct bytes *text, char end)
{
    const char *stop = end ? memchr(text->data, end, text->size) : text->data + text->size;
    struct bytes digits = {text->data, stop ? (size_t)(stop - text->data) : 0};
    int64_t number = -1;
    bytes_skip(text, digits.size + 1);
    return parse_int64(digits, &number) ? number : -1;
}

static void note_header(struct transfer *transfer, struct bytes name, struct bytes value)
{
    struct http_answer *answer = transfer->answer;
    char date[64] = "";
    if (bytes_are_caseless(name, "etag") && value.size > 0 && *value.data != 'W') {
        answer->is_etag_quoted = bytes_take_char(&value, '"') && value.size > 0;
        value.size -= answer->is_etag_quoted;
        keep_text(value, answer->etag, sizeof answer->etag);
    } else if (bytes_are_caseless(name, "content-length")) {
        answer->length = take_number(&value, '\0');
        answer->is_framed |= answer->length >= 0;
    } else if (bytes_are_caseless(name, "content-range") && bytes_skip(&value, strlen("bytes "))) {
        answer->range_start = take_number(&value, '-');
        take_number(&value, '/');
        answer->range_total = take_number(&value, '\0');
    } else if (bytes_are_caseless(name, "last-modified")) {
        keep_text(value, date, sizeof date);
        answer->modified = transfer->curl->curl_getdate(date, NULL);
    } else if (bytes_are_caseless(name, "x-amz-bucket-region")) {
        keep_text(value, answer->region, sizeof answer->region);
    }
    answer->accepts_ranges |=
        bytes_are_caseless(name, "accept-ranges") && bytes_are_caseless(value, "bytes");
    answer->is_framed |=
        bytes_are_caseless(name, "transfer-encoding") && bytes_are_caseless(value, "chunked");
}

static void clear_answer(struct http_answer *answer)
{
    *answer =
        (struct http_answer){.length = -1, .modified = -1, .range_start = -1, .range_total = -1};
}

/* A proxy's answer, or a 100, may come before the one that counts. */
static size_t on_header(const char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const char *colon = memchr(data, ':', size *= count);
    if (size > strlen("HTTP/") && strncmp(data, "HTTP/", strlen("HTTP/")) == 0) {
        clear_answer(transfer->answer);
        transfer->answer->is_framed = data[strlen("HTTP/")] != '1';
        transfer->curl->curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE,
                                          &transfer->answer->status);
    } else if (colon) {
        struct bytes name = {data, (size_t)(colon - data)};
        note_header(transfer, name, bytes_trim((struct bytes){colon + 1, size - name.size - 1}));
    }
    return size;
}

static size_t on_body(const char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const struct http_call *call = transfer->call;
    struct http_answer *answer = transfer->answer;
    size *= count;
    if (answer->status / 100 != 2) {
        size_t used = strlen(answer->rest);
        snprintf(answer->rest + used, sizeof answer->rest - used, "%.*s", (int)size, data);
    } else if (call->needs_no_body) {
        transfer->has_hung_up = true;
    } else if (call->take) {
        transfer->status = call->take(call->context, (struct bytes){data, size}, transfer->err);
    }
    return transfer->status == DQ_OK && !transfer->has_hung_up ? size : 0;
}

static size_t on_send(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const struct http_call *call = transfer->call;
    size = DQ_MIN(size * count, (size_t)(call->body_size - transfer->sent));
    transfer->status =
        blob_read_at(&transfer->body, call->body_start + transfer->sent, data, size, transfer->err);
    transfer->sent += (int64_t)size;
    return transfer->status == DQ_OK ? size : CURL_READFUNC_ABORT;
}

static int on_rewind(void *context, curl_off_t offset, int origin)
{
    ((struct transfer *)context)->sent = offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static int on_tick(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    const struct http_call *call = ((struct transfer *)context)->call;
    return progress_is_cancelled(call->progress) || (call->is_abandoned && *call->is_abandoned);
}

/* --- The call */

#define SET(option, value)                                                                         \
    (transfer->curl->curl_easy_setopt(transfer->easy, CURLOPT_##option, value) == CURLE_OK)

static bool set_method(struct transfer *transfer)
{
    const struct http_call *call = transfer->call;
    if (strcmp(call->method, "HEAD") == 0)
        return SET(NOBODY, 1L);
    return SET(CUSTOMREQUEST, call->method) &&
           (!call->body || (SET(UPLOAD, 1L) && SET(INFILESIZE_LARGE, (curl_off_t)call->body_size) &&
                            SET(READFUNCTION, on_send) && SET(READDATA, transfer) &&
                            SET(SEEKFUNCTION, on_rewind) && SET(SEEKDATA, transfer)));
}

static bool set_limits(struct transfer *transfer)
{
    int64_t seconds = transfer->call->seconds;
    return SET(NOSIGNAL, 1L) && SET(NOPROGRESS, 0L) && SET(XFERINFOFUNCTION, on_tick) &&
           SET(XFERINFODATA, transfer) &&
           (seconds ? SET(TIMEOUT, (long)seconds)
                    : SET(CONNECTTIMEOUT, (long)HTTP_CONNECT_SECONDS) && SET(LOW_SPEED_LIMIT, 1L) &&
                          SET(LOW_SPEED_TIME, (long)HTTP_STALL_SECONDS));
}

static const char *authorities_of(const struct http_call *call)
{
    const char *file = call->authorities ? call->authorities : getenv("CURL_CA_BUNDLE");
    return file && *file ? file : NULL;
}

static bool set_up(struct transfer *transfer, const struct curl_slist *headers)
{
    const struct http_call *call = transfer->call;
    const char *authorities = authorities_of(call);
    return SET(URL, call->url) && SET(PATH_AS_IS, 1L) && SET(HTTPHEADER, headers) &&
           SET(USERAGENT, "dqview/" DQVIEW_VERSION) && SET(BUFFERSIZE, (long)RECEIVE_BLOCK) &&
           SET(HEADERFUNCTION, on_header) && SET(HEADERDATA, transfer) &&
           SET(WRITEFUNCTION, on_body) && SET(WRITEDATA, transfer) && set_method(transfer) &&
           set_limits(transfer) && (!authorities || SET(CAINFO, authorities)) &&
           (!call->signing || (SET(AWS_SIGV4, call->signing) && SET(USERNAME, call->key) &&
                               SET(PASSWORD, call->secret)));
}

static enum http_fault fault_of(const struct transfer *transfer, CURLcode code)
{
    curl_off_t connecting = 0;
    switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return HTTP_UNREACHED;
    case CURLE_OPERATION_TIMEDOUT:
        transfer->curl->curl_easy_getinfo(transfer->easy, CURLINFO_PRETRANSFER_TIME_T, &connecting);
        return connecting > 0 || transfer->call->seconds ? HTTP_STALLED : HTTP_UNREACHED;
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return HTTP_BROKEN;
    default:
        return HTTP_HOPELESS;
    }
}

static dq_status word_fault(const struct transfer *transfer, CURLcode code)
{
    struct dq_error *err = transfer->err;
    int64_t seconds = transfer->call->seconds;
    transfer->answer->fault = fault_of(transfer, code);
    if (transfer->status != DQ_OK)
        return transfer->status;
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return dq_cancelled(err);
    if (code == CURLE_OUT_OF_MEMORY)
        return dq_no_memory(err);
    if (code == CURLE_UNKNOWN_OPTION)
        return dq_fail(err, "libcurl refuses the request; S3 needs version 7.88 or newer");
    if (code == CURLE_SSL_CACERT_BADFILE && authorities_of(transfer->call))
        return dq_fail(err, "cannot read the certificates in %s", authorities_of(transfer->call));
    if (transfer->answer->fault == HTTP_STALLED)
        dq_error_set(err, "the server did not answer within %lld s",
                     (long long)(seconds ? seconds : HTTP_STALL_SECONDS));
    else
        dq_error_set(err, "%s%s",
                     transfer->answer->fault == HTTP_BROKEN ? "the connection was lost: " : "",
                     transfer->curl->curl_easy_strerror(code));
    return DQ_IO;
}

static dq_status run(struct transfer *transfer)
{
    const struct curl *curl = transfer->curl;
    struct curl_slist *headers = NULL;
    const char *next = NULL;
    CURLcode code = CURLE_OK;
    for (size_t i = 0; code == CURLE_OK && i < HTTP_HEADER_LIMIT; i++) {
        const char *header = transfer->call->headers[i];
        struct curl_slist *longer = header ? curl->curl_slist_append(headers, header) : headers;
        code = header && !longer ? CURLE_OUT_OF_MEMORY : CURLE_OK;
        headers = longer ? longer : headers;
    }
    if (code == CURLE_OK)
        code = set_up(transfer, headers) ? curl->curl_easy_perform(transfer->easy)
                                         : CURLE_UNKNOWN_OPTION;
    if (code == CURLE_OK && transfer->answer->status / 100 == 3) {
        curl->curl_easy_getinfo(transfer->easy, CURLINFO_REDIRECT_URL, &next);
        *transfer->answer->rest = '\0';
        keep_text(bytes_of(next ? next : ""), transfer->answer->rest,
                  sizeof transfer->answer->rest);
    }
    curl->curl_slist_free_all(headers);
    return code == CURLE_OK || transfer->has_hung_up ? DQ_OK : word_fault(transfer, code);
}

dq_status http_perform(struct http_client *client, const struct http_call *call,
                       struct http_answer *out, struct dq_error *err)
{
    struct transfer transfer = {
        .curl = &client->curl, .call = call, .answer = out, .body.blob = call->body, .err = err};
    clear_answer(out);
    pthread_mutex_lock(&client->lock);
    transfer.easy = client->n_idle ? client->idle[--client->n_idle] : client->curl.curl_easy_init();
    pthread_mutex_unlock(&client->lock);
    if (!transfer.easy)
        return dq_no_memory(err);
    dq_status rc = run(&transfer);
    blob_reader_close(&transfer.body);
    client->curl.curl_easy_reset(transfer.easy);
    pthread_mutex_lock(&client->lock);
    /* After a failure, version 7.88 may keep a buffer, and then refuses to be set up again. */
    if (rc == DQ_OK && client->n_idle < IDLE_LIMIT)
        client->idle[client->n_idle++] = transfer.easy;
    else
        client->curl.curl_easy_cleanup(transfer.easy);
    pthread_mutex_unlock(&client->lock);
    return rc;
}
