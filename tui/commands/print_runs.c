#include "tui/commands/print_runs.h"

#include "model/export/export.h"
#include "tui/commands/print.h"

static dq_status present(struct run_printer *printer, const struct run_outcome *outcome,
                         struct dq_error *err)
{
    const struct invocation *call = printer->call;
    const struct run *run = outcome->run;
    print_run_notes(run);
    if (format_is(call, "json") || option_given(call, "report"))
        DQ_TRY(dq_json_push(printer->runs, run_to_json(run, RUN_WHOLE), err));
    if (format_is(call, "junit")) {
        export_junit_suite(&printer->document, run);
    } else if (format_is(call, "markdown")) {
        buffer_puts(&printer->document, printer->document.size > 0 ? "\n" : "");
        export_markdown(&printer->document, run);
    } else if (format_is(call, "text") && run->status != RUN_ERROR) {
        return printer->print(printer->context, outcome, err);
    }
    return DQ_OK;
}

static dq_status hear(void *context, const struct run_outcome *outcome, struct dq_error *err)
{
    struct run_printer *printer = context;
    enum exit_code code = outcome->failure     ? EXIT_COULD_NOT_RUN
                          : outcome->is_waived ? EXIT_PASSED
                                               : run_exit_code(outcome->run);
    printer->code = DQ_MAX(printer->code, code);
    printer->counts[outcome->failure ? RUN_ERROR : outcome->run->status]++;
    progress_bar_hide(printer->bar);
    if (outcome->failure)
        print_failure(outcome_describe_failure(outcome).message);
    dq_status rc = outcome->run ? present(printer, outcome, err) : DQ_OK;
    if (rc == DQ_OK)
        rc = print_finish(err); /* so that a log shows how far the work has come */
    progress_bar_show(printer->bar);
    return rc;
}

struct run_listener run_printer_start(struct run_printer *printer)
{
    printer->runs = arena_keep(printer->call->arena, json_array());
    if (format_is(printer->call, "junit"))
        export_junit_begin(&printer->document);
    printer->bar = progress_bar_start(printer->call->progress);
    return (struct run_listener){hear, printer};
}

dq_status run_printer_finish(struct run_printer *printer, dq_status rc, struct dq_error *err)
{
    progress_bar_stop(printer->bar);
    printer->bar = NULL;
    if (format_is(printer->call, "junit"))
        export_junit_end(&printer->document);
    struct dq_error later;
    dq_status printed = DQ_OK;
    if ((rc == DQ_OK || rc == DQ_CANCELLED) && format_is(printer->call, "json"))
        printed = print_json(json_incref(printer->runs), &later);
    else if (rc == DQ_OK || rc == DQ_CANCELLED)
        printed = print_buffer(&printer->document, &later);
    buffer_free(&printer->document);
    if (rc == DQ_OK && printed != DQ_OK)
        *err = later;
    return rc == DQ_OK ? printed : rc;
}
