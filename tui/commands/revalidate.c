#include "engine/run/replay.h"
#include "tui/commands/print.h"
#include "tui/commands/print_runs.h"

static const struct option_spec options[] = {
    {.name = "failing", .help = "take the partitions that fail now, waived or not"},
    {.name = "all", .help = "take every partition that has run"},
    {.name = "from",
     .argument = "PARTITION",
     .help = "start at this partition; default: the earliest"},
    {.name = "to", .argument = "PARTITION", .help = "end at this partition; default: the latest"},
    {.name = "source",
     .argument = "PATH",
     .help = "read the data from here; it may hold {partition}"},
    {.name = "schema",
     .argument = "FILE",
     .help = "use this schema; default: the recorded file, as it is now"},
    {.name = "recorded-schema", .help = "use the schema stored in the history"},
    {.name = "no-record", .help = "record nothing in the history"},
    {0},
};

/* One partition gets its whole comparison, and several one summary. */
struct comparing {
    struct history *history;
    struct arena *arena;
    bool is_alone;
    struct comparison summary;
};

static dq_status print_outcome(void *context, const struct run_outcome *outcome,
                               struct dq_error *err)
{
    struct comparing *comparing = context;
    if (comparing->is_alone)
        DQ_TRY(print_run_verdict(outcome->run, err));
    else
        print_run_headline(outcome->run);
    if (!outcome->previous)
        return DQ_OK;
    struct run *before = NULL;
    struct comparison comparison;
    DQ_TRY(history_load_run(comparing->history, outcome->previous, HISTORY_EVIDENCE, &before, err));
    dq_status rc = compare_runs(&before->arena, before, outcome->run, &comparison, err);
    if (rc == DQ_OK && comparing->is_alone) {
        print_blank_line();
        rc = print_comparison(&comparison, err);
    } else if (rc == DQ_OK) {
        rc = comparison_add(comparing->arena, &comparing->summary, &comparison, err);
    }
    run_free(before);
    return rc;
}

static dq_status replay_chosen(const struct invocation *call, struct replay *replay,
                               enum exit_code *code, struct dq_error *err)
{
    struct replay_choice choice = {
        .range = {call->arguments[0], option_text(call, "from"), option_text(call, "to")},
        .named = call->arguments + 1,
        .n_named = call->n_arguments - 1,
        .all = option_given(call, "all"),
        .failing = option_given(call, "failing"),
    };
    struct replay_targets targets;
    DQ_TRY(replay_choose(replay->context.history, call->arena, &choice, &targets, err));
    if (targets.count == 0)
        print_note("No partition of %s fails%s.", choice.range.asset,
                   choice.range.first || choice.range.last ? " in that range" : "");
    struct comparing comparing = {
        .history = replay->context.history, .arena = call->arena, .is_alone = targets.count == 1};
    struct run_printer printer = {.call = call, .print = print_outcome, .context = &comparing};
    replay->listener = run_printer_start(&printer);
    DQ_TRY(run_printer_finish(&printer, replay_run(replay, targets, err), err));
    *code = printer.code;
    if (comparing.summary.pairs == 0)
        return DQ_OK;
    print_blank_line();
    return print_comparison(&comparing.summary, err);
}

static dq_status run_revalidate(const struct invocation *call, enum exit_code *code,
                                struct dq_error *err)
{
    struct replay replay = {.source = option_text(call, "source"),
                            .recorded_schema = option_given(call, "recorded-schema"),
                            .unrecorded = option_given(call, "no-record"),
                            .context.progress = call->progress};
    DQ_TRY(option_request(call, &replay.changes, err));
    replay.changes.schema_path = option_text(call, "schema");
    DQ_TRY(command_open_history(call, replay.unrecorded ? HISTORY_READ : HISTORY_WRITE,
                                &replay.context.history, err));
    dq_status rc = replay_chosen(call, &replay, code, err);
    history_close(replay.context.history);
    return rc;
}

const struct command revalidate_command = {
    .name = "revalidate",
    .usage = "ASSET [PARTITION...]",
    .summary = "Validate recorded partitions again, and compare.",
    .details = "Exit 1 if a rule fails.",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .request_options = OPTIONS_LENIENCE | OPTIONS_LABELS | OPTIONS_RESOURCES,
    .options = options,
    .run = run_revalidate,
};
