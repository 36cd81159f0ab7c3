#include "engine/workflows/infer/infer.h"

#include "engine/workflows/infer/learn.h"
#include "tui/commands/print.h"
#include "tui/commands/profile.h"
#include "tui/commands/with_history.h"

static const struct option_spec options[] = {
    {.name = "asset",
     .argument = "NAME",
     .help = "add to this asset's schema what its good partitions have kept"},
    {.name = "from",
     .argument = "PARTITION",
     .help = "start at this partition; default: the earliest"},
    {.name = "to", .argument = "PARTITION", .help = "end at this partition; default: the latest"},
    {0},
};

/* A file's name is mostly a partition's, so only a table lends the schema its name. */
static dq_status print_schema(const struct invocation *call, const struct profile *profile,
                              struct dq_error *err)
{
    json_t *schema = NULL;
    struct progress_bar *bar = progress_bar_start(call->progress);
    dq_status rc = infer_schema(profile, option_text(call, "table"), &schema, err);
    progress_bar_stop(bar);
    return rc == DQ_OK ? print_json(schema, err) : rc;
}

static dq_status print_learned(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    struct request asked;
    struct learned learned;
    DQ_TRY(option_request(call, &asked, err));
    struct learn_request request = {
        .history = context->history,
        .range = {option_text(call, "asset"), option_text(call, "from"), option_text(call, "to")},
        .threads = asked.threads,
        .memory = asked.memory,
        .progress = call->progress};
    struct progress_bar *bar = progress_bar_start(call->progress);
    dq_status rc = learn_schema(&request, &context->arena, &learned, err);
    progress_bar_stop(bar);
    DQ_TRY(rc);
    for (size_t i = 0; i < json_array_size(learned.notes); i++)
        print_note("%s%s", i ? "note: " : "", dq_json_text(json_array_get(learned.notes, i)));
    return print_json(json_incref(learned.schema), err);
}

static dq_status infer_from_history(const struct invocation *call, enum exit_code *code,
                                    struct dq_error *err)
{
    if (call->n_arguments > 0)
        return dq_fail(err, "name DATA or use --asset, not both");
    for (const struct request_option *option = request_options; option->key; option++) {
        if (option->group == OPTIONS_READER && option_given(call, option->flag))
            return dq_fail(err, "--%s is for DATA: --asset reads each partition as its run did",
                           option->flag);
    }
    return with_history(call, HISTORY_READ, print_learned, code, err);
}

static dq_status run_infer(const struct invocation *call, enum exit_code *code,
                           struct dq_error *err)
{
    if (option_given(call, "asset"))
        return infer_from_history(call, code, err);
    if (option_given(call, "from") || option_given(call, "to"))
        return dq_fail(err, "--from and --to need --asset");
    if (call->n_arguments == 0)
        return dq_fail(err, "an argument is missing: dqview infer DATA..., or use --asset");
    return command_profile(call, print_schema, err);
}

const struct command infer_command = {
    .name = "infer",
    .usage = "[DATA...]",
    .summary = "Write a schema from data, or tighten one from the history.",
    .details = "Give DATA for a first schema that it passes, or --asset.",
    .max_arguments = ANY_NUMBER,
    .request_options = OPTIONS_READER | OPTIONS_RESOURCES,
    .options = options,
    .run = run_infer,
};
