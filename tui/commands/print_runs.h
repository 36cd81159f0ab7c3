/* Many runs, printed as they end: what validate with a pattern, revalidate and materialize share.
 */
#pragma once

#include "engine/run/outcome.h"
#include "tui/commands/print_run.h"

/* Start with the first three members. */
struct run_printer {
    const struct invocation *call;
    /* For --format text, and a run that finished. */
    dq_status (*print)(void *context, const struct run_outcome *outcome, struct dq_error *err);
    void *context;

    enum exit_code code;                /* the worst so far */
    int64_t counts[RUN_INCOMPLETE + 1]; /* by status; any failure counts as RUN_ERROR */
    json_t *runs;                       /* for --format json and --report */
    struct buffer document;             /* for the other formats */
    struct progress_bar *bar;
};

/* Starts the progress bar. */
struct run_listener run_printer_start(struct run_printer *printer);

/* `rc` is the status of the work, and is returned. Prints the runs of any format but text, after a
 * cancel too, because those are recorded. */
DQ_CHECKED dq_status run_printer_finish(struct run_printer *printer, dq_status rc,
                                        struct dq_error *err);
