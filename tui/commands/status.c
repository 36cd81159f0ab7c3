#include "engine/workflows/status.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"
#include "tui/commands/with_history.h"
#include "tui/widgets/text.h"

static const struct option_spec options[] = {
    {.name = "waived", .help = "list the waived incidents too"},
    {.name = "anomalies", .help = "exit 1 for an open anomaly too"},
    {0},
};

static dq_status report_status(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    struct status_report report;
    struct status_request request = {.asset = call->n_arguments > 0 ? call->arguments[0] : NULL,
                                     .with_waived = option_given(call, "waived"),
                                     .anomalies_fail = option_given(call, "anomalies")};
    DQ_TRY(status_check(context->history, &context->arena, &request, &report, err));
    context->code = report.success ? EXIT_PASSED : EXIT_FAILED;
    if (format_is(call, "json"))
        return print_json(status_report_to_json(&report), err);
    DQ_TRY(print_incidents(&report.incidents, err));
    if (report.open_incidents > 0)
        print_line(TONE_BAD, "%s.", text_counted(report.open_incidents, "open incident").text);
    else
        print_line(TONE_GOOD, "No open incidents.");
    if (report.anomalies.count == 0)
        return DQ_OK;
    print_blank_line();
    DQ_TRY(print_incidents(&report.anomalies, err));
    print_line(report.open_anomalies > 0 ? TONE_WARN : TONE_GOOD, "%s.",
               text_counted(report.open_anomalies, "open anomaly").text);
    return DQ_OK;
}

static dq_status run_status(const struct invocation *call, enum exit_code *code,
                            struct dq_error *err)
{
    return with_history(call, HISTORY_READ, report_status, code, err);
}

const struct command status_command = {
    .name = "status",
    .usage = "[ASSET]",
    .summary = "List the open incidents and anomalies.",
    .details = "Exit 1 if an incident is open.",
    .max_arguments = 1,
    .options = options,
    .run = run_status,
};
