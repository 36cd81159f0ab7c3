#include "engine/io/curl.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <strings.h>

#include "model/base/version.h"

dq_status curl_load(struct curl *out, struct dq_error *err)
{
    static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4"};
    void *library = NULL;
    for (size_t i = 0; !library && i < DQ_COUNT(names); i++)
        library = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    bool is_whole = library != NULL;
#define CURL_FIND(name)                                                                            \
    is_whole = is_whole && (out->name = (__typeof__(out->name))dlsym(library, "curl_" #name));
    CURL_FUNCTIONS(CURL_FIND)
    return is_whole ? DQ_OK
                    : dq_fail(err, "cannot load %s; install libcurl (Debian: libcurl4)", names[0]);
}

bool url_is_http(const char *url)
{
    return strncasecmp(url, "http://", strlen("http://")) == 0 ||
           strncasecmp(url, "https://", strlen("https://")) == 0;
}

static size_t discard(const char *data, size_t size, size_t count, void *context)
{
    (void)data, (void)context;
    return size * count;
}

static int is_cancelled(void *progress, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return progress_is_cancelled(progress);
}

static bool set_up(const struct curl *curl, CURL *easy, const struct http_post *post,
                   const struct curl_slist *headers)
{
#define SET(option, value) (curl->easy_setopt(easy, CURLOPT_##option, value) == CURLE_OK)
    const char *authorities = getenv("CURL_CA_BUNDLE");
    return SET(URL, post->url) && SET(HTTPHEADER, headers) &&
           SET(POSTFIELDSIZE_LARGE, (curl_off_t)post->json.size) &&
           SET(POSTFIELDS, post->json.data) && SET(USERAGENT, "dqview/" DQVIEW_VERSION) &&
           SET(TIMEOUT, (long)post->seconds) && SET(NOSIGNAL, 1L) && SET(WRITEFUNCTION, discard) &&
           SET(NOPROGRESS, 0L) && SET(XFERINFOFUNCTION, is_cancelled) &&
           SET(XFERINFODATA, post->progress) &&
           (!authorities || !*authorities || SET(CAINFO, authorities));
}

static dq_status word_outcome(const struct curl *curl, const struct http_post *post, CURLcode code,
                              long answer, struct dq_error *err)
{
    if (code == CURLE_OK && answer / 100 == 2)
        return DQ_OK;
    DQ_TRY(progress_check(post->progress, err));
    if (code == CURLE_OPERATION_TIMEDOUT)
        dq_error_set(err, "the server did not answer within %lld s", (long long)post->seconds);
    else if (code != CURLE_OK)
        dq_error_set(err, "%s", curl->easy_strerror(code));
    else
        dq_error_set(err, "the server answered with HTTP status %ld%s", answer,
                     answer / 100 == 3 ? ", and redirects are not followed" : "");
    return DQ_IO;
}

dq_status curl_post(const struct curl *curl, const struct http_post *post, bool *has_stalled,
                    struct dq_error *err)
{
    if (!url_is_http(post->url))
        return dq_fail(err, "the URL must start with https:// or http://");
    CURL *easy = curl->easy_init();
    struct curl_slist *headers = curl->slist_append(NULL, "Content-Type: application/json");
    CURLcode code = CURLE_FAILED_INIT;
    long answer = 0;
    /* Without "Expect:", older versions wait a second before a long body. */
    if (easy && headers && curl->slist_append(headers, "Expect:") &&
        set_up(curl, easy, post, headers))
        code = curl->easy_perform(easy);
    if (code == CURLE_OK)
        code = curl->easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &answer);
    curl->easy_cleanup(easy);
    curl->slist_free_all(headers);
    *has_stalled = code == CURLE_OPERATION_TIMEDOUT;
    return word_outcome(curl, post, code, answer, err);
}
