#include "engine/run/validate.h"
#include "engine/io/files.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"

static const struct option_spec options[] = {
    {.name = "no-record", .help = "leave the history alone"},
    {.name = "report", .argument = "FILE", .help = "also write the JSON there, atomically"},
    {0},
};

static dq_status read_request(const struct invocation *call, struct request *request,
                              struct dq_error *err)
{
    DQ_TRY(option_request(call, request, err));
    request->source.paths = call->arguments;
    request->source.n_paths = call->n_arguments;
    if (option_given(call, "tag-mode") && !request->tags)
        return dq_fail(err, "--tag-mode needs at least one --tag");
    if (request->replace && option_given(call, "no-record"))
        return dq_fail(err, "--replace and --no-record contradict each other");
    return DQ_OK;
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
    struct request request;
    struct run_context context = {.progress = call->progress};
    struct run *run = NULL;
    dq_status rc = read_request(call, &request, err);
    if (rc == DQ_OK && !option_given(call, "no-record"))
        rc = command_open_history(call, HISTORY_CREATE, &context.history, err);
    if (rc == DQ_OK) {
        struct progress_bar *bar = progress_bar_start(call->progress);
        rc = validate(&request, &context, &run, err);
        progress_bar_stop(bar);
    }
    history_close(context.history);
    struct dq_error later;
    if (rc == DQ_OK) {
        *code = run_exit_code(run);
        rc = present(call, run, NULL, err);
    } else if (present(call, run, err->message, &later) != DQ_OK) {
        print_failure(later.message);
    }
    run_free(run);
    return rc;
}

const struct command validate_command = {
    .name = "validate",
    .usage = "DATA... --schema FILE",
    .summary = "Validate one partition (files, a folder, or -) and record the run.",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .request_options = OPTIONS_PUBLIC,
    .required = "schema",
    .options = options,
    .formats = "junit|markdown",
    .run = run_validate,
};
