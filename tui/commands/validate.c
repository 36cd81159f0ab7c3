#include "engine/run/validate.h"
#include "engine/io/files.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"

static const struct option_spec options[] = {
    {.name = "schema",
     .argument = "FILE",
     .help = "native, pandera or Great Expectations",
     .required = true},
    {.name = "asset",
     .argument = "NAME",
     .help = "default: the schema's name, else its file's stem"},
    {.name = "partition", .argument = "LABEL", .help = "such as 2026-12-01T03; default: none"},
    {.name = "label", .argument = "KEY=VALUE", .help = "recorded with the run", .repeats = true},
    {.name = "no-record", .help = "leave the history alone"},
    {.name = "replace", .help = "drop the partition's earlier runs"},
    {.name = "report", .argument = "FILE", .help = "also write the run's JSON there, atomically"},
    {.name = "depth",
     .argument = "schema|data",
     .help = "schema: check columns and types, read no rows"},
    {.name = "cast", .help = "cast columns to the schema's types"},
    {.name = "tag",
     .argument = "KEY:VALUE",
     .help = "run only the rules with this tag",
     .repeats = true},
    {.name = "tag-mode", .argument = "any|all", .help = "how several tags combine; default: any"},
    {.name = "dialect",
     .argument = "NAME",
     .help = "the schema's dialect; default: from its content"},
    {.name = "table", .argument = "NAME", .help = "the table or view of a SQLite source"},
    {.name = "delimiter",
     .argument = "CHAR",
     .help = "of CSV; default: the one that fits the schema"},
    {.name = "encoding", .argument = "NAME", .help = "of text; default: UTF-8"},
    THREADS_OPTION,
    MEMORY_OPTION,
    {0},
};

static dq_status read_request(const struct invocation *call, struct arena *arena,
                              struct validate_request *request, struct dq_error *err)
{
    *request = (struct validate_request){
        .source = {.paths = call->arguments,
                   .n_paths = call->n_arguments,
                   .table = option_text(call, "table"),
                   .delimiter = option_text(call, "delimiter"),
                   .encoding = option_text(call, "encoding")},
        .schema_path = option_text(call, "schema"),
        .dialect = option_text(call, "dialect"),
        .asset = option_text(call, "asset"),
        .partition = option_text(call, "partition"),
        .plan = {.cast = option_given(call, "cast"),
                 .structure_only = text_equal(option_text(call, "depth"), "schema"),
                 .tags = option_list(call, "tag"),
                 .all_tags = text_equal(option_text(call, "tag-mode"), "all")},
        .replace = option_given(call, "replace"),
    };
    if (option_given(call, "tag-mode") && !option_given(call, "tag"))
        return dq_fail(err, "--tag-mode needs at least one --tag");
    if (request->replace && option_given(call, "no-record"))
        return dq_fail(err, "--replace and --no-record contradict each other");
    DQ_TRY(option_labels(call, arena, &request->labels, err));
    return option_resources(call, &request->execute, err);
}

/* A report must never be an earlier run's, so a failure that left no run is reported too. */
static dq_status write_report(const char *path, const struct run *run, const char *failure,
                              struct dq_error *err)
{
    json_t *json = run ? run_to_json(run, RUN_WHOLE) : json_object();
    if (failure &&
        json_object_update_new(json, json_pack("{ss sb so}", "status", "error", "success", false,
                                               "error", dq_json_from_text(failure))) != 0) {
        json_decref(json);
        json = NULL;
    }
    struct buffer text = {.failed = !json};
    dq_json_write(&text, json, DQ_JSON_PRETTY);
    buffer_putc(&text, '\n');
    dq_status rc = buffer_status(&text, err);
    if (rc == DQ_OK)
        rc = file_replace(path, buffer_bytes(&text), err);
    buffer_free(&text);
    json_decref(json);
    return rc;
}

static dq_status check_report_path(const struct invocation *call, const char *path,
                                   struct dq_error *err)
{
    const char *what = paths_name_one_file(path, call->history) ? "history" : NULL;
    if (paths_name_one_file(path, option_text(call, "schema")))
        what = "schema";
    for (size_t i = 0; i < call->n_arguments; i++) {
        if (paths_name_one_file(path, call->arguments[i]))
            what = "data";
    }
    return what ? dq_fail(err, "%s: --report would overwrite the %s", path, what) : DQ_OK;
}

/* `failure` is why the run could not finish or be recorded, or NULL. The caller prints it. */
static dq_status present(const struct invocation *call, const struct run *run, const char *failure,
                         struct dq_error *err)
{
    if (run)
        print_run_notes(run);
    dq_status rc = DQ_OK;
    if (run && !(run->status == RUN_ERROR && format_is(call, "text")))
        rc = print_run(call, run, err);
    const char *report = option_text(call, "report");
    if (report) {
        DQ_TRY(check_report_path(call, report, err));
        DQ_TRY(write_report(report, run, failure, err));
    }
    return rc;
}

static dq_status run_validate(const struct invocation *call, enum exit_code *code,
                              struct dq_error *err)
{
    struct arena arena = {0};
    struct validate_request request;
    struct run *run = NULL;
    dq_status rc = read_request(call, &arena, &request, err);
    if (rc == DQ_OK && !option_given(call, "no-record"))
        rc = command_open_history(call, HISTORY_CREATE, &request.history, err);
    if (rc == DQ_OK) {
        struct progress_bar *bar = progress_bar_start(call->progress);
        rc = validate(&request, &run, err);
        progress_bar_stop(bar);
    }
    history_close(request.history);
    struct dq_error later;
    if (rc == DQ_OK) {
        *code = run_exit_code(run);
        rc = present(call, run, NULL, err);
    } else if (present(call, run, err->message, &later) != DQ_OK) {
        print_failure(later.message);
    }
    run_free(run);
    arena_free(&arena);
    return rc;
}

const struct command validate_command = {
    .name = "validate",
    .usage = "DATA... --schema FILE",
    .summary = "Validate one partition (files, a folder, or -) and record the run.",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .options = options,
    .formats = "junit|markdown",
    .run = run_validate,
};
