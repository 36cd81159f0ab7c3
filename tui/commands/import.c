#include "engine/workflows/import/import.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"
#include "tui/widgets/text.h"

struct outcomes {
    const struct invocation *call;
    int64_t counts[IMPORT_BROKEN + 1];
};

/* The array is printed as it grows, since an outbox may hold more runs than memory does. */
static dq_status print_item(const struct run *run, bool is_first, struct dq_error *err)
{
    json_t *json = run_to_json(run, RUN_WHOLE);
    struct buffer text = {.failed = !json};
    buffer_puts(&text, is_first ? "[\n" : ",\n");
    dq_json_write(&text, json, DQ_JSON_PRETTY);
    json_decref(json);
    return print_buffer(&text, err);
}

static dq_status print_end(bool is_empty, struct dq_error *err)
{
    struct buffer text = {0};
    buffer_puts(&text, is_empty ? "[]\n" : "\n]\n");
    return print_buffer(&text, err);
}

static dq_status note_outcome(void *context, enum import_outcome outcome, const struct run *run,
                              const char *why, struct dq_error *err)
{
    static const char *const openings[] = {[IMPORT_ADDED] = "note",
                                           [IMPORT_PASSED_OVER] = "note: passed over",
                                           [IMPORT_BROKEN] = "dqview"};
    struct outcomes *outcomes = context;
    outcomes->counts[outcome]++;
    if (why)
        print_note("%s: %s", openings[outcome], why);
    for (size_t i = 0; run && i < json_array_size(run->notes); i++)
        print_note("note: %s", dq_json_text(json_array_get(run->notes, i)));
    if (run && format_is(outcomes->call, "json"))
        return print_item(run, outcomes->counts[IMPORT_ADDED] == 1, err);
    if (run)
        print_run_headline(run);
    return DQ_OK;
}

static dq_status run_import(const struct invocation *call, enum exit_code *code,
                            struct dq_error *err)
{
    struct outcomes outcomes = {.call = call};
    struct import_request request = {.paths = call->arguments,
                                     .n_paths = call->n_arguments,
                                     .asset = option_text(call, "asset"),
                                     .partition = option_text(call, "partition"),
                                     .time = option_text(call, "time"),
                                     .progress = call->progress,
                                     .listen = note_outcome,
                                     .context = &outcomes};
    struct history *history = NULL;
    dq_status rc = command_open_history(call, HISTORY_CREATE, &history, err);
    if (rc == DQ_OK)
        rc = import_results(history, &request, err);
    history_close(history);
    const int64_t *counts = outcomes.counts;
    if (format_is(call, "json") && (rc == DQ_OK || counts[IMPORT_ADDED] > 0))
        DQ_TRY(print_end(counts[IMPORT_ADDED] == 0, err));
    DQ_TRY(rc);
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
    .summary = "Take in runs from an outbox, or from other tools.",
    .details = "PATH is a file, a folder or an s3:// prefix. It may hold run files, Great\n"
               "Expectations results, or schema metadata with failure reports.",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .options =
        (const struct option_spec[]){
            {.name = "asset",
             .argument = "NAME",
             .help = "record them under this asset; default: from each file"},
            {.name = "partition",
             .argument = "LABEL",
             .help = "record them under this label; default: from each file, else none"},
            {.name = "time",
             .argument = "TIME",
             .help = "date a metadata file's run; default: the file's time"},
            {0}},
    .run = run_import,
};
