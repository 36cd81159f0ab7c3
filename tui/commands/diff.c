#include "db/queries.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"
#include "tui/commands/with_history.h"

static dq_status find_run(struct history *history, const char *argument, int64_t *id,
                          struct dq_error *err)
{
    struct run *run = NULL;
    DQ_TRY(command_load_run(history, argument, HISTORY_SUMMARY, &run, err));
    *id = run->id;
    run_free(run);
    return DQ_OK;
}

static dq_status compare(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    int64_t before = 0, after = 0;
    struct compared_runs compared;
    DQ_TRY(find_run(context->history, call->arguments[0], &before, err));
    DQ_TRY(find_run(context->history, call->arguments[1], &after, err));
    DQ_TRY(history_compare(context->history, before, after, &compared, err));
    dq_status status = format_is(call, "json")
                           ? print_json(comparison_to_json(&compared.comparison), err)
                           : print_comparison(&compared.comparison, err);
    compared_runs_free(&compared);
    return status;
}

static dq_status run_diff(const struct invocation *call, enum exit_code *code, struct dq_error *err)
{
    return with_history(call, HISTORY_READ, compare, code, err);
}

const struct command diff_command = {
    .name = "diff",
    .usage = "RUN RUN",
    .summary = "Compare two runs: what is fixed, still fails or is gone.",
    .min_arguments = 2,
    .max_arguments = 2,
    .run = run_diff,
};
