#include <stdlib.h>
#include <unistd.h>

#include "engine/workflows/notify.h"
#include "tui/commands/print.h"
#include "tui/commands/with_history.h"
#include "tui/widgets/text.h"

enum { USUAL_TIMEOUT = 10, LONGEST_TIMEOUT = 3600 };

static const struct option_spec options[] = {
    {.name = "webhook",
     .argument = "URL",
     .help = "post each message there; default: $DQVIEW_WEBHOOK"},
    {.name = "command",
     .argument = "CMD",
     .help = "pipe each message to this shell command instead"},
    {.name = "timeout",
     .argument = "SECONDS",
     .help = "wait this long for each message; default: 10"},
    {0},
};

static dq_status read_request(const struct invocation *call, struct notify_request *out,
                              struct dq_error *err)
{
    *out = (struct notify_request){
        .webhook = option_text(call, "webhook"),
        .command = option_text(call, "command"),
        .command_output = format_is(call, "json") ? STDERR_FILENO : STDOUT_FILENO,
        .patience = {.seconds = USUAL_TIMEOUT, .progress = call->progress}};
    if (out->webhook && out->command)
        return dq_fail(err, "give --webhook or --command, and call notify again for the other");
    if (!out->webhook && !out->command)
        out->webhook = getenv("DQVIEW_WEBHOOK");
    if (!out->command && (!out->webhook || !*out->webhook))
        return dq_fail(err, "notify needs --webhook URL, --command CMD or $DQVIEW_WEBHOOK");
    DQ_TRY(option_count(call, "timeout", &out->patience.seconds, err));
    if (out->patience.seconds < 1 || out->patience.seconds > LONGEST_TIMEOUT)
        return dq_fail(err, "--timeout takes 1 to %d seconds", LONGEST_TIMEOUT);
    return DQ_OK;
}

/* Standard output is the command's. cron mails any output, so only a terminal hears of success. */
static void print_report(const struct notify_report *report)
{
    for (size_t i = 0; i < report->count; i++) {
        const struct delivery *delivery = &report->items[i];
        if (delivery->failure)
            print_note("%s: not sent: %s", delivery->asset, delivery->failure);
        else if (isatty(STDERR_FILENO))
            print_note("%s: sent %s.", delivery->asset,
                       text_counted((int64_t)delivery->events, "event").text);
    }
    if (report->count == 0 && isatty(STDERR_FILENO))
        print_note("Nothing new.");
}

static dq_status send_and_report(struct history_call *context, struct dq_error *err)
{
    struct notify_request request;
    struct notify_report report;
    DQ_TRY(read_request(context->call, &request, err));
    DQ_TRY(notify(context->history, &context->arena, &request, &report, err));
    if (format_is(context->call, "json"))
        DQ_TRY(print_json(notify_report_to_json(&report), err));
    else
        print_report(&report);
    if (report.failed > 0)
        return dq_fail(err, "%zu of %s did not arrive; the next call tries again", report.failed,
                       text_counted((int64_t)report.count, "message").text);
    return DQ_OK;
}

static dq_status run_notify(const struct invocation *call, enum exit_code *code,
                            struct dq_error *err)
{
    return with_history(call, HISTORY_WRITE, send_and_report, code, err);
}

const struct command notify_command = {
    .name = "notify",
    .usage = "",
    .summary = "Tell a webhook or a command what has opened or closed.",
    .details = "Each destination gets only the news that it has not had.\n"
               "Exit 2 if a message does not arrive.",
    .options = options,
    .run = run_notify,
};
