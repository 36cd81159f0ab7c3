#include "engine/workflows/materialize/materialize.h"
#include "tui/commands/print.h"
#include "tui/commands/print_runs.h"

static const struct option_spec options[] = {
    {.name = "project", .argument = "FILE", .help = "read this project file; default: dqview.json"},
    {.name = "partition",
     .argument = "LABEL",
     .help = "take only this one; default: all that are new or changed"},
    {.name = "timeout",
     .argument = "SECONDS",
     .help = "wait this long for another writer; default: 1000"},
    {0},
};

static void print_fate(const struct run *run, const struct asset *asset)
{
    const json_t *stored = dq_json_member(run->extra, "stored");
    const char *path = dq_json_text(dq_json_member(stored, "path"));
    const char *copy =
        dq_json_text(dq_json_member(dq_json_member(run->extra, "quarantine"), "path"));
    int64_t rows = json_integer_value(dq_json_member(stored, "rows"));
    if (stored)
        print_left_out(dq_json_member(run->extra, "dropped_rows"), "as invalid");
    if (dq_json_member(stored, "view"))
        print_line(TONE_DIM, "  stored the view in %s", path);
    else if (stored)
        print_line(TONE_DIM, "  stored %s row%s in %s", format_count(rows).text,
                   rows == 1 ? "" : "s", path);
    else if ((run->status == RUN_FAILED || run->status == RUN_INCOMPLETE) && asset->store)
        print_line(TONE_DIM, "  not stored%s%s", copy ? "; quarantined as " : "", copy ? copy : "");
}

static dq_status print_outcome(void *context, const struct run_outcome *outcome,
                               struct dq_error *err)
{
    const struct asset *asset = NULL;
    DQ_TRY(project_find(context, outcome->asset, &asset, err));
    DQ_TRY(print_run_verdict(outcome->run, err));
    if (outcome->is_waived)
        print_line(TONE_DIM, "  waived");
    print_fate(outcome->run, asset);
    return DQ_OK;
}

static void on_asset(void *context, const struct asset *asset, size_t found, size_t current)
{
    struct run_printer *printer = context;
    progress_bar_hide(printer->bar);
    if (found == 0)
        print_note("note: %s has no partition: nothing matches %s", asset->name, asset->source);
    else if (current == found)
        print_note("%s is up to date.", asset->name);
    else if (current > 0)
        print_note("%s of the %s partitions of %s needed no run.",
                   format_count((int64_t)current).text, format_count((int64_t)found).text,
                   asset->name);
    progress_bar_show(printer->bar);
}

static dq_status run_planned(struct run_printer *printer, struct materialize_request *request,
                             struct materialization *materialization, struct dq_error *err)
{
    struct invocation call = *printer->call;
    struct history *history = NULL;
    if (request->project->history && !option_given(&call, "history"))
        call.history = request->project->history;
    DQ_TRY(command_open_history(&call, HISTORY_CREATE, &history, err));
    request->listener = run_printer_start(printer);
    dq_status rc =
        run_printer_finish(printer, materialization_run(materialization, history, err), err);
    history_close(history);
    return rc;
}

static dq_status run_materialize(const struct invocation *call, enum exit_code *code,
                                 struct dq_error *err)
{
    const char *path = option_text(call, "project");
    struct project project;
    struct materialize_request request = {.project = &project,
                                          .assets = call->arguments,
                                          .n_assets = call->n_arguments,
                                          .timeout = MATERIALIZE_DEFAULT_TIMEOUT,
                                          .progress = call->progress,
                                          .on_asset = on_asset};
    DQ_TRY(option_count(call, "timeout", &request.timeout, err));
    DQ_TRY(option_request(call, &request.options, err));
    request.options.partition = option_text(call, "partition");
    DQ_TRY(project_load(call->arena, path ? path : "dqview.json", &project, err));
    for (size_t i = 0; i < project.n_assets; i++)
        project.assets[i].request.allow_skipped |= request.options.allow_skipped;
    struct run_printer printer = {.call = call, .print = print_outcome, .context = &project};
    struct materialization *materialization = NULL;
    dq_status rc = materialization_plan(&request, &materialization, err);
    if (rc == DQ_OK)
        rc = run_planned(&printer, &request, materialization, err);
    *code = printer.code;
    materialization_free(materialization);
    return rc;
}

const struct command materialize_command = {
    .name = "materialize",
    .usage = "[ASSET...]",
    .summary = "Validate a project's assets, and store what is valid.",
    .details = "A waived partition is stored too.\n"
               "Exit 1 if a partition fails or is skipped.",
    .max_arguments = ANY_NUMBER,
    .request_options = OPTIONS_LENIENCE | OPTIONS_LABELS | OPTIONS_RESOURCES,
    .options = options,
    .run = run_materialize,
};
