#include "engine/workflows/notify.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "db/destinations.h"
#include "engine/io/http.h"
#include "engine/io/shell.h"
#include "model/base/url.h"
#include "model/export/export.h"

/* One may be due to its message. After that, it is no use waiting for each asset. */
enum { MOST_STALLS = 2 };

struct sender {
    struct history *history;
    struct arena *arena;
    const struct notify_request *request;
    struct http_client *client;
    uint64_t destination;
    int stalls;
};

/* No message holds the URL, which is a secret. Without "Expect:", older versions of libcurl wait a
 * second before a long body. */
static dq_status post(const struct sender *sender, struct bytes message, bool *has_stalled,
                      struct dq_error *err)
{
    const struct notify_request *request = sender->request;
    struct blob body = blob_of_bytes(message, "the message");
    struct http_answer answer;
    struct http_call call = {"POST",
                             request->webhook,
                             {"Content-Type: application/json", "Expect:"},
                             .body = &body,
                             .body_size = body.size,
                             .seconds = request->patience.seconds,
                             .progress = request->patience.progress};
    dq_status rc = http_perform(sender->client, &call, &answer, err);
    *has_stalled = answer.fault == HTTP_STALLED;
    if (rc != DQ_OK || answer.status / 100 == 2)
        return rc;
    dq_error_set(err, "the server answered with HTTP status %ld%s", answer.status,
                 answer.status / 100 == 3 ? ", and redirects are not followed" : "");
    return DQ_IO;
}

static dq_status send_news(struct sender *sender, const struct news *news, struct dq_error *err)
{
    const struct notify_request *request = sender->request;
    struct buffer message = {0};
    bool has_stalled = false;
    if (sender->stalls >= MOST_STALLS)
        return dq_fail(err, "not tried, since %d others had timed out", MOST_STALLS);
    export_message(&message, news, history_path(sender->history));
    struct shell_call call = {.command = request->command,
                              .input = buffer_bytes(&message),
                              .output = request->command_output,
                              .patience = request->patience};
    dq_status status = buffer_status(&message, err);
    if (status == DQ_OK)
        status = request->webhook ? post(sender, call.input, &has_stalled, err)
                                  : shell_run(&call, &has_stalled, err);
    sender->stalls += has_stalled;
    buffer_free(&message);
    return status;
}

static dq_status send_all(struct sender *sender, struct notify_report *out, struct dq_error *err)
{
    struct history *history = sender->history;
    struct news_list all;
    DQ_TRY(history_news(history, sender->arena, sender->destination, &all, err));
    if (!(out->items = ARENA_NEW(sender->arena, struct delivery, all.count)))
        return dq_no_memory(err);
    for (size_t i = 0; i < all.count; i++) {
        const struct news *news = &all.items[i];
        struct delivery *delivery = &out->items[out->count++];
        *delivery = (struct delivery){.asset = news->asset, .events = news->count};
        DQ_TRY(progress_check(sender->request->patience.progress, err));
        dq_status status = send_news(sender, news, err);
        if (status == DQ_CANCELLED)
            return status;
        if (status == DQ_OK)
            DQ_TRY(
                history_note_delivery(history, sender->destination, news->asset, all.through, err));
        else if (!(delivery->failure = arena_strdup(sender->arena, err->message)))
            return dq_no_memory(err);
        out->failed += status != DQ_OK;
    }
    if (out->failed > 0)
        return DQ_OK;
    return history_note_delivery(history, sender->destination, NULL, all.through, err);
}

/* Two calls at once would both send the same. So each destination locks a byte of the history's
 * file far beyond those that SQLite does, and the kernel frees it however the call ends. Where a
 * file system has no such locks, a repeat is the lesser evil. */
static dq_status wait_for_turn(const struct sender *sender, int fd, struct dq_error *err)
{
    struct patience patience = sender->request->patience;
    struct flock lock = {.l_type = F_WRLCK,
                         .l_start = (off_t)(UINT64_C(1) << 60 | sender->destination >> 4),
                         .l_len = 1};
    for (int tries = 0; fcntl(fd, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES);
         tries++) {
        if (!patience_wait(&patience, tries))
            return patience_fail(&patience, "the destination", err);
    }
    return DQ_OK;
}

dq_status notify(struct history *history, struct arena *arena, const struct notify_request *request,
                 struct notify_report *out, struct dq_error *err)
{
    struct sender sender = {.history = history, .arena = arena, .request = request};
    *out = (struct notify_report){0};
    if (request->webhook && !url_has_scheme(request->webhook, URL_WEB))
        return dq_fail(err, "the webhook's URL must start with https:// or http://");
    if (request->webhook)
        DQ_TRY(http_client_new(&sender.client, err));
    if (!arena_adopt(arena, sender.client, http_client_free))
        return dq_no_memory(err);
    DQ_TRY(history_look_for_late(history, err));
    DQ_TRY(history_destination(history, request->webhook ? request->webhook : request->command,
                               &sender.destination, err));
    int fd = open(history_path(history), O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return dq_fail_errno(err, "%s", history_path(history));
    dq_status status = wait_for_turn(&sender, fd, err);
    if (status == DQ_OK)
        status = send_all(&sender, out, err);
    close(fd); /* which would end SQLite's locks too, if it held any */
    return status;
}

json_t *notify_report_to_json(const struct notify_report *report)
{
    json_t *messages = json_array();
    for (size_t i = 0; i < report->count; i++) {
        const struct delivery *delivery = &report->items[i];
        json_t *message =
            json_pack("{so sI so}", "asset", dq_json_from_text(delivery->asset), "events",
                      (json_int_t)delivery->events, "error", dq_json_from_text(delivery->failure));
        dq_json_collect(&messages, message);
    }
    return json_pack("{sI sI so}", "sent", (json_int_t)(report->count - report->failed), "failed",
                     (json_int_t)report->failed, "messages", messages);
}
