#include "engine/io/aside.h"
#include "engine/io/files.h"
#include "engine/sources/pattern.h"
#include "engine/workflows/backlog.h"
#include "tui/commands/print.h"
#include "tui/commands/print_runs.h"

static const struct option_spec options[] = {
    {.name = "no-record", .help = "record nothing in the history"},
    {.name = "outbox",
     .argument = "DIR",
     .help = "write the run there, and to no history but --history"},
    {.name = "report", .argument = "FILE", .help = "also write the run's JSON there, atomically"},
    {0},
};

static dq_status read_request(const struct invocation *call, struct request *request,
                              struct dq_error *err)
{
    dq_status rc = option_request(call, request, err);
    request->source.paths = call->arguments;
    request->source.n_paths = call->n_arguments;
    request->source.is_named_now = true;
    DQ_TRY(rc);
    if (option_given(call, "tag-mode") && !request->tags)
        return dq_fail(err, "--tag-mode needs at least one --tag");
    if (request->replace && option_given(call, "no-record") && !option_given(call, "outbox"))
        return dq_fail(err, "--replace and --no-record contradict each other");
    return DQ_OK;
}

/* --- --report */

/* A report must never be an earlier run's, so a failure that left no run is reported too. */
static json_t *run_report(const struct run *run, const char *failure)
{
    json_t *json = run ? run_to_json(run, RUN_WHOLE) : json_object();
    if (!failure ||
        json_object_update_new(json, json_pack("{ss sb so}", "status", "error", "success", false,
                                               "error", dq_json_from_text(failure))) == 0)
        return json;
    json_decref(json);
    return NULL;
}

/* `backlog` is NULL for one partition. */
static dq_status check_report_path(const struct invocation *call, const struct backlog *backlog,
                                   const char *path, struct dq_error *err)
{
    const char *what = paths_name_one_file(path, call->history) ? "history" : NULL;
    if (paths_name_one_file(path, option_text(call, "schema")))
        what = "schema";
    for (size_t i = 0; i < call->n_arguments * (backlog ? backlog->count : 1); i++) {
        const char *data =
            pattern_expand(call->arena, call->arguments[i % call->n_arguments],
                           backlog ? backlog->partitions[i / call->n_arguments] : NULL);
        if (!data)
            return dq_no_memory(err);
        if (paths_name_one_file(path, data))
            what = "data";
    }
    return what ? dq_fail(err, "%s: --report would overwrite the %s", path, what) : DQ_OK;
}

/* Takes over `json`. `rc` is the command's status so far, which a failure here does not hide. */
static dq_status write_report(const struct invocation *call, const struct backlog *backlog,
                              json_t *json, dq_status rc, struct dq_error *err)
{
    const char *path = option_text(call, "report");
    struct dq_error later, *cause = rc == DQ_OK ? err : &later;
    struct buffer text = {.failed = !json};
    dq_json_write(&text, json, DQ_JSON_PRETTY);
    buffer_putc(&text, '\n');
    dq_status written = buffer_status(&text, cause);
    if (written == DQ_OK)
        written = check_report_path(call, backlog, path, cause);
    if (written == DQ_OK)
        written = file_replace(path, buffer_bytes(&text), cause);
    buffer_free(&text);
    json_decref(json);
    if (rc != DQ_OK && written != DQ_OK)
        print_failure(later.message);
    return rc == DQ_OK ? written : rc;
}

/* With an outbox, the history that counts is elsewhere, and a default one would stand in for it. */
static const char *history_of(const struct invocation *call)
{
    return option_given(call, "outbox") ? option_text(call, "history") : call->history;
}

static dq_status open_history(const struct invocation *call, struct run_context *context,
                              struct dq_error *err)
{
    context->outbox = option_text(call, "outbox");
    if (option_given(call, "no-record") || !history_of(call))
        return DQ_OK;
    return command_open_history(call, HISTORY_CREATE, &context->history, err);
}

/* --- One partition. `rc` is the status of reading the request, here and below. */

static dq_status validate_one(const struct invocation *call, const struct request *request,
                              dq_status rc, enum exit_code *code, struct dq_error *err)
{
    struct run_context context = {.progress = call->progress, .consulted = history_of(call)};
    struct run *run = NULL;
    if (rc == DQ_OK)
        rc = open_history(call, &context, err);
    if (rc == DQ_OK) {
        struct progress_bar *bar = progress_bar_start(call->progress);
        rc = validate(request, &context, &run, err);
        progress_bar_stop(bar);
    }
    history_close(context.history);
    json_t *report =
        option_given(call, "report") ? run_report(run, rc == DQ_OK ? NULL : err->message) : NULL;
    if (run) {
        struct dq_error later;
        *code = run_exit_code(run);
        print_run_notes(run);
        if (rc == DQ_OK)
            rc = print_run(call, run, err);
        else if ((run->status != RUN_ERROR || !format_is(call, "text")) &&
                 print_run(call, run, &later) != DQ_OK)
            print_failure(later.message);
    }
    run_free(run);
    return option_given(call, "report") ? write_report(call, NULL, report, rc, err) : rc;
}

/* --- Every match of a pattern */

static dq_status print_outcome(void *context, const struct run_outcome *outcome,
                               struct dq_error *err)
{
    (void)context, (void)err;
    print_run_headline(outcome->run);
    return DQ_OK;
}

static void print_summary(const struct backlog *backlog, const struct run_printer *printer)
{
    const struct {
        int64_t count;
        const char *words;
    } parts[] = {
        {printer->counts[RUN_PASSED], "passed"},
        {printer->counts[RUN_WARNED], "warned"},
        {printer->counts[RUN_FAILED], "failed"},
        {printer->counts[RUN_INCOMPLETE], "incomplete"},
        {printer->counts[RUN_ERROR], "could not run"},
        {(int64_t)backlog->unchanged, "unchanged"},
        {(int64_t)(backlog->count - backlog->done), "not reached"},
    };
    struct buffer line = {0};
    buffer_printf(&line, "%s: %s partition%s", backlog->asset,
                  format_count((int64_t)backlog->count).text, backlog->count == 1 ? "" : "s");
    for (size_t i = 0, shown = 0; i < DQ_COUNT(parts); i++) {
        if (parts[i].count > 0)
            buffer_printf(&line, "%s %s %s", shown++ ? "," : ":", format_count(parts[i].count).text,
                          parts[i].words);
    }
    if (backlog->failing > 0)
        buffer_printf(&line, "; %s failing now", format_count((int64_t)backlog->failing).text);
    if (backlog->incomplete > 0)
        buffer_printf(&line, "; %s incomplete now",
                      format_count((int64_t)backlog->incomplete).text);
    if (backlog->waived > 0)
        buffer_printf(&line, "; %s waived", format_count((int64_t)backlog->waived).text);
    bool is_good = printer->code == EXIT_PASSED && backlog->done == backlog->count;
    if (format_is(printer->call, "text"))
        print_line(is_good ? TONE_GOOD : TONE_BAD, "%s", printable(&line));
    else
        print_note("%s", printable(&line));
    buffer_free(&line);
}

static dq_status run_backlog(struct backlog *backlog, struct run_printer *printer,
                             struct dq_error *err)
{
    struct run_context context = {.progress = printer->call->progress};
    /* Matches that are not recorded would be missing from each other's earlier partitions. */
    context.consulted = backlog->count == 1 ? history_of(printer->call) : NULL;
    DQ_TRY(open_history(printer->call, &context, err));
    struct run_listener listener = run_printer_start(printer);
    dq_status rc = run_printer_finish(printer, backlog_run(backlog, &context, &listener, err), err);
    /* With a history, what stands counts: a failure may be waived, or be an earlier run's. */
    if (context.history && printer->code != EXIT_COULD_NOT_RUN)
        printer->code = backlog->failing > 0 ? EXIT_FAILED : EXIT_PASSED;
    if (backlog->incomplete > 0)
        printer->code = EXIT_COULD_NOT_RUN;
    if (backlog->incomplete > (size_t)printer->counts[RUN_INCOMPLETE])
        print_failure(backlog->why_incomplete.message);
    history_close(context.history);
    print_summary(backlog, printer);
    return rc;
}

static dq_status validate_matches(const struct invocation *call, const struct request *request,
                                  dq_status rc, enum exit_code *code, struct dq_error *err)
{
    struct backlog backlog = {0};
    struct run_printer printer = {.call = call, .print = print_outcome};
    if (rc == DQ_OK)
        rc = backlog_plan(&backlog, request, call->progress, err);
    if (rc == DQ_OK)
        rc = run_backlog(&backlog, &printer, err);
    *code = printer.code;
    if (option_given(call, "report")) {
        json_t *runs = printer.runs ? json_incref(printer.runs) : json_array();
        if (rc != DQ_OK && json_array_append_new(runs, run_report(NULL, err->message)) != 0) {
            json_decref(runs);
            runs = NULL;
        }
        rc = write_report(call, &backlog, runs, rc, err);
    }
    backlog_free(&backlog);
    return rc;
}

static dq_status run_validate(const struct invocation *call, enum exit_code *code,
                              struct dq_error *err)
{
    struct request request;
    dq_status rc = read_request(call, &request, err);
    return (backlog_is_asked(&request) ? validate_matches : validate_one)(call, &request, rc, code,
                                                                          err);
}

const struct command validate_command = {
    .name = "validate",
    .usage = "DATA... --schema FILE",
    .summary = "Validate data against a schema, and record the run.",
    .details = "DATA is files, a folder, an address, a database, or - for standard input.\n"
               "With {partition} in a path, each new or changed match is a partition.\n"
               "Exit 1 if a rule fails.",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .request_options = OPTIONS_PUBLIC,
    .required = "schema",
    .options = options,
    .formats = "junit|markdown",
    .run = run_validate,
};
