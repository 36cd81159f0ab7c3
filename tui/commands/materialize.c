#include "engine/workflows/materialize/materialize.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"

static const struct option_spec options[] = {
    {.name = "project", .argument = "FILE", .help = "default: dqview.json"},
    {.name = "partition", .argument = "LABEL", .help = "default: every one that is new or changed"},
    {.name = "timeout",
     .argument = "SECONDS",
     .help = "how long to wait for another writer; default: 1000"},
    {0},
};

struct session {
    const struct invocation *call;
    struct arena arena;
    struct project project;
    struct materialize_request request;
    struct materialization *materialization;
    struct history *history;
    struct progress_bar *bar;
    json_t *runs; /* for --format json */
    enum exit_code code;
};

static void print_left_out(const json_t *count, const char *why)
{
    int64_t rows = json_integer_value(count);
    if (rows > 0)
        print_line(TONE_DIM, "  left out %s row%s %s", format_count(rows).text,
                   rows == 1 ? "" : "s", why);
}

static void print_fate(const struct run *run)
{
    const json_t *filtered = dq_json_member(run->extra, "filtered");
    const json_t *stored = dq_json_member(run->extra, "stored");
    const char *path = dq_json_text(dq_json_member(stored, "path"));
    const char *copy =
        dq_json_text(dq_json_member(dq_json_member(run->extra, "quarantine"), "path"));
    int64_t rows = json_integer_value(dq_json_member(stored, "rows"));
    print_left_out(dq_json_member(filtered, "where"), "by where");
    print_left_out(dq_json_member(filtered, "keep_latest"), "by keep_latest");
    if (stored)
        print_left_out(dq_json_member(run->extra, "dropped_rows"), "as invalid");
    if (dq_json_member(stored, "view"))
        print_line(TONE_DIM, "  stored the view in %s", path);
    else if (stored)
        print_line(TONE_DIM, "  stored %s row%s in %s", format_count(rows).text,
                   rows == 1 ? "" : "s", path);
    else if (run->status == RUN_FAILED)
        print_line(TONE_DIM, "  not stored%s%s", copy ? "; quarantined as " : "", copy ? copy : "");
}

static dq_status present(struct session *session, const struct run *run, struct dq_error *err)
{
    print_run_notes(run);
    if (format_is(session->call, "json"))
        return dq_json_push(session->runs, run_to_json(run, RUN_WHOLE), err);
    if (run->status == RUN_ERROR)
        return DQ_OK;
    DQ_TRY(print_run_verdict(run, err));
    print_fate(run);
    return DQ_OK;
}

static dq_status on_run(void *context, const struct run *run, const char *failure,
                        struct dq_error *err)
{
    struct session *session = context;
    progress_bar_stop(session->bar);
    if (failure)
        print_failure(failure);
    enum exit_code code = failure ? EXIT_COULD_NOT_RUN : run_exit_code(run);
    session->code = DQ_MAX(session->code, code);
    dq_status rc = run ? present(session, run, err) : DQ_OK;
    session->bar = progress_bar_start(session->call->progress);
    return rc;
}

static void on_asset(void *context, const struct asset *asset, size_t found, size_t current)
{
    struct session *session = context;
    progress_bar_stop(session->bar);
    if (found == 0)
        print_note("note: %s has no partition: nothing matches %s", asset->name, asset->source);
    else if (current == found)
        print_note("%s is up to date.", asset->name);
    else if (current > 0)
        print_note("%s of the %s partitions of %s needed no run.",
                   format_count((int64_t)current).text, format_count((int64_t)found).text,
                   asset->name);
    session->bar = progress_bar_start(session->call->progress);
}

static dq_status plan(struct session *session, struct dq_error *err)
{
    const struct invocation *call = session->call;
    struct materialize_request *request = &session->request;
    const char *path = option_text(call, "project");
    *request = (struct materialize_request){.project = &session->project,
                                            .assets = call->arguments,
                                            .n_assets = call->n_arguments,
                                            .progress = call->progress,
                                            .timeout = MATERIALIZE_DEFAULT_TIMEOUT,
                                            .listener = {on_run, on_asset, session}};
    DQ_TRY(option_count(call, "timeout", &request->timeout, err));
    DQ_TRY(option_request(call, &request->options, err));
    request->options.partition = option_text(call, "partition");
    DQ_TRY(project_load(&session->arena, path ? path : "dqview.json", &session->project, err));
    return materialization_plan(request, &session->materialization, err);
}

static dq_status materialize_all(struct session *session, struct dq_error *err)
{
    DQ_TRY(plan(session, err));
    struct invocation call = *session->call;
    if (session->project.history && !option_given(&call, "history"))
        call.history = session->project.history;
    DQ_TRY(command_open_history(&call, HISTORY_CREATE, &session->history, err));
    session->runs = arena_keep(&session->arena, json_array());
    session->bar = progress_bar_start(call.progress);
    dq_status rc = materialization_run(session->materialization, session->history, err);
    progress_bar_stop(session->bar);
    DQ_TRY(rc);
    return format_is(&call, "json") ? print_json(json_incref(session->runs), err) : DQ_OK;
}

static dq_status run_materialize(const struct invocation *call, enum exit_code *code,
                                 struct dq_error *err)
{
    struct session session = {.call = call};
    dq_status rc = materialize_all(&session, err);
    *code = session.code;
    materialization_free(session.materialization);
    history_close(session.history);
    arena_free(&session.arena);
    return rc;
}

const struct command materialize_command = {
    .name = "materialize",
    .usage = "[ASSET...]",
    .summary = "Validate a project's assets, and store what is valid.",
    .max_arguments = ANY_NUMBER,
    .request_options = OPTIONS_LABELS | OPTIONS_RESOURCES,
    .options = options,
    .run = run_materialize,
};
