#include "db/queries.h"
#include "engine/run/validate.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"

static const struct option_spec options[] = {
    {.name = "failing", .help = "take every partition that fails now"},
    {.name = "source",
     .argument = "PATH",
     .help = "the data, if it has moved or was never recorded"},
    {.name = "schema", .argument = "FILE", .help = "default: the recorded file, as it is now"},
    {.name = "recorded-schema", .help = "use the schema stored in the history"},
    {0},
};

struct sweep {
    const struct invocation *call;
    struct history *history;
    struct arena arena;
    struct revalidate_request request;
    struct label_list partitions;
    json_t *runs;              /* for --format json */
    struct comparison summary; /* for text */
    enum exit_code code;
};

/* With no partition named, an asset that has just one needs no more words. */
static dq_status choose_only_partition(struct sweep *sweep, struct dq_error *err)
{
    struct partition_list known;
    const char *asset = sweep->request.asset;
    int64_t unnamed = 0;
    DQ_TRY(history_newest_run(sweep->history, asset, NULL, 0, &unnamed, err));
    DQ_TRY(history_partitions(sweep->history, &sweep->arena, asset, 2, &known, err));
    if (!unnamed && known.count > 1)
        return dq_fail(err, "%s has several partitions: name some, or use --failing", asset);
    sweep->partitions = (struct label_list){ARENA_NEW(&sweep->arena, const char *, 1), 1};
    if (!sweep->partitions.items)
        return dq_no_memory(err);
    sweep->partitions.items[0] = unnamed || known.count == 0 ? NULL : known.items[0].label;
    return DQ_OK;
}

static dq_status choose_partitions(struct sweep *sweep, struct dq_error *err)
{
    const struct invocation *call = sweep->call;
    if (option_given(call, "failing") && call->n_arguments > 1)
        return dq_fail(err, "name partitions or use --failing, not both");
    if (option_given(call, "failing"))
        DQ_TRY(history_failing_partitions(sweep->history, &sweep->arena, sweep->request.asset,
                                          &sweep->partitions, err));
    else if (call->n_arguments > 1)
        sweep->partitions =
            (struct label_list){(const char **)call->arguments + 1, call->n_arguments - 1};
    else
        DQ_TRY(choose_only_partition(sweep, err));
    if (sweep->request.source && sweep->partitions.count > 1)
        return dq_fail(err, "--source is the data of one partition, not of %zu",
                       sweep->partitions.count);
    return DQ_OK;
}

static dq_status present(struct sweep *sweep, const struct run *run, int64_t previous,
                         struct dq_error *err)
{
    print_run_notes(run);
    if (format_is(sweep->call, "json"))
        return dq_json_push(sweep->runs, run_to_json(run, RUN_WHOLE), err);
    if (run->status == RUN_ERROR)
        return DQ_OK;
    bool alone = sweep->partitions.count == 1;
    if (alone)
        DQ_TRY(print_run_verdict(run, err));
    else
        print_run_headline(run);
    if (!previous || !run->id)
        return DQ_OK;
    struct compared_runs compared = {0};
    dq_status rc = history_compare(sweep->history, previous, run->id, &compared, err);
    if (rc == DQ_OK && alone) {
        print_blank_line();
        rc = print_comparison(&compared.comparison, err);
    } else if (rc == DQ_OK) {
        rc = comparison_add(&sweep->arena, &sweep->summary, &compared.comparison, err);
    }
    compared_runs_free(&compared);
    return rc;
}

/* A partition that cannot run is named, and the others go on. */
static dq_status revalidate_one(struct sweep *sweep, const char *partition, struct dq_error *err)
{
    struct run *run = NULL;
    int64_t previous = 0;
    sweep->request.partition = partition;
    struct progress_bar *bar = progress_bar_start(sweep->call->progress);
    dq_status rc = revalidate(sweep->history, &sweep->request, &run, &previous, err);
    progress_bar_stop(bar);
    if (rc == DQ_CANCELLED || rc == DQ_NO_MEMORY) {
        run_free(run);
        return rc;
    }
    if (rc != DQ_OK)
        print_failure(err->message);
    enum exit_code code = rc == DQ_OK ? run_exit_code(run) : EXIT_COULD_NOT_RUN;
    sweep->code = DQ_MAX(sweep->code, code);
    rc = run ? present(sweep, run, previous, err) : DQ_OK;
    run_free(run);
    return rc;
}

static dq_status revalidate_all(struct sweep *sweep, struct dq_error *err)
{
    const struct invocation *call = sweep->call;
    if (sweep->request.schema_path && sweep->request.recorded_schema)
        return dq_fail(err, "--schema and --recorded-schema contradict each other");
    struct request asked;
    DQ_TRY(option_request(call, &asked, err));
    sweep->request.labels = asked.labels;
    sweep->request.execute = (struct execute_options){
        .threads = asked.threads, .memory = asked.memory, .progress = call->progress};
    DQ_TRY(command_open_history(call, HISTORY_WRITE, &sweep->history, err));
    DQ_TRY(choose_partitions(sweep, err));
    sweep->runs = arena_keep(&sweep->arena, json_array());
    if (sweep->partitions.count == 0)
        print_note("No partition of %s fails.", sweep->request.asset);
    for (size_t i = 0; i < sweep->partitions.count; i++)
        DQ_TRY(revalidate_one(sweep, sweep->partitions.items[i], err));
    if (format_is(call, "json"))
        return print_json(json_incref(sweep->runs), err);
    if (sweep->summary.pairs == 0)
        return DQ_OK;
    print_blank_line();
    return print_comparison(&sweep->summary, err);
}

static dq_status run_revalidate(const struct invocation *call, enum exit_code *code,
                                struct dq_error *err)
{
    struct sweep sweep = {
        .call = call,
        .request = {.asset = call->arguments[0],
                    .source = option_text(call, "source"),
                    .schema_path = option_text(call, "schema"),
                    .recorded_schema = option_given(call, "recorded-schema")},
    };
    dq_status rc = revalidate_all(&sweep, err);
    *code = sweep.code;
    history_close(sweep.history);
    arena_free(&sweep.arena);
    return rc;
}

const struct command revalidate_command = {
    .name = "revalidate",
    .usage = "ASSET [PARTITION...]",
    .summary = "Validate recorded partitions again, and compare.",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .request_options = OPTIONS_LABELS | OPTIONS_RESOURCES,
    .options = options,
    .run = run_revalidate,
};
