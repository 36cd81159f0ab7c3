#include "engine/workflows/status.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"
#include "tui/commands/with_history.h"
#include "tui/widgets/text.h"

static const struct option_spec options[] = {
    {.name = "waived", .help = "list the waived incidents too"},
    {0},
};

static dq_status report_status(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    struct status_report report;
    DQ_TRY(status_check(context->history, &context->arena,
                        call->n_arguments > 0 ? call->arguments[0] : NULL,
                        option_given(call, "waived"), &report, err));
    context->code = report.open > 0 ? EXIT_FAILED : EXIT_PASSED;
    if (format_is(call, "json"))
        return print_json(status_report_to_json(&report), err);
    DQ_TRY(print_incidents(&report.incidents, err));
    if (report.open > 0)
        print_line(TONE_BAD, "%s.", text_counted(report.open, "open incident").text);
    else
        print_line(TONE_GOOD, "No open incidents.");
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
    .summary = "List the open incidents; exit 1 if there is one.",
    .max_arguments = 1,
    .options = options,
    .run = run_status,
};
