#include "engine/workflows/import/import.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"
#include "tui/widgets/text.h"

struct outcomes {
    int64_t counts[IMPORT_BROKEN + 1];
    json_t *runs; /* for --format json */
};

static dq_status note_outcome(void *context, enum import_outcome outcome, const struct run *run,
                              const char *why, struct dq_error *err)
{
    struct outcomes *outcomes = context;
    outcomes->counts[outcome]++;
    if (why)
        print_note("%s: %s", outcome == IMPORT_BROKEN ? "dqview" : "note: passed over", why);
    for (size_t i = 0; run && i < json_array_size(run->notes); i++)
        print_note("note: %s", dq_json_text(json_array_get(run->notes, i)));
    if (run && outcomes->runs)
        return dq_json_push(outcomes->runs, run_to_json(run, RUN_WHOLE), err);
    if (run)
        print_run_headline(run);
    return DQ_OK;
}

static dq_status run_import(const struct invocation *call, enum exit_code *code,
                            struct dq_error *err)
{
    struct outcomes outcomes = {0};
    struct import_request request = {.paths = call->arguments,
                                     .n_paths = call->n_arguments,
                                     .asset = option_text(call, "asset"),
                                     .partition = option_text(call, "partition"),
                                     .time = option_text(call, "time"),
                                     .progress = call->progress,
                                     .listen = note_outcome,
                                     .context = &outcomes};
    if (format_is(call, "json") && !(outcomes.runs = json_array()))
        return dq_no_memory(err);
    struct history *history = NULL;
    dq_status rc = command_open_history(call, HISTORY_CREATE, &history, err);
    if (rc == DQ_OK)
        rc = import_results(history, &request, err);
    history_close(history);
    if (rc == DQ_OK && outcomes.runs)
        rc = print_json(json_incref(outcomes.runs), err);
    json_decref(outcomes.runs);
    DQ_TRY(rc);
    const int64_t *counts = outcomes.counts;
    print_note(
        "Imported %s; %s already there; %s broken.", text_counted(counts[IMPORT_ADDED], "run").text,
        format_count(counts[IMPORT_KNOWN]).text, text_counted(counts[IMPORT_BROKEN], "file").text);
    if (counts[IMPORT_BROKEN] > 0 || counts[IMPORT_ADDED] + counts[IMPORT_KNOWN] == 0)
        *code = EXIT_COULD_NOT_RUN;
    return DQ_OK;
}

const struct command import_command = {
    .name = "import",
    .usage = "PATH...",
    .summary = "Take in Great Expectations results, or schema metadata and reports.",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .options =
        (const struct option_spec[]){
            {.name = "asset", .argument = "NAME", .help = "default: from each file"},
            {.name = "partition",
             .argument = "LABEL",
             .help = "default: from each file, else none"},
            {.name = "time",
             .argument = "TIME",
             .help = "of a metadata file's run; default: the file's time"},
            {0}},
    .run = run_import,
};
