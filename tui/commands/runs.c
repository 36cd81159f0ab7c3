#include "db/queries.h"
#include "model/base/calendar.h"
#include "tui/commands/print.h"
#include "tui/commands/with_history.h"

static const struct option_spec options[] = {
    {.name = "partition", .argument = "LABEL", .help = "list only this partition's runs"},
    {.name = "limit", .argument = "N", .help = "list only the newest N"},
    {0},
};

static void add_run(struct listing *listing, const struct run_summary *run)
{
    struct buffer time = {0};
    format_datetime(&time, run->time, UNIT_SECOND, true);
    const char *trouble = run->error ? run->error : run->failing_rules;
    listing_cell(listing, TONE_PLAIN, "%lld", (long long)run->id);
    listing_cell(listing, TONE_DIM, "%s", printable(&time));
    listing_cell(listing, TONE_PLAIN, "%s", run->asset);
    listing_cell(listing, TONE_PLAIN, "%s", run->partition ? run->partition : "-");
    listing_cell(listing, run_tone(run->status), "%s%s", run_status_name(run->status),
                 run->partial && !run->error ? ", partial" : "");
    listing_count(listing, run->rows);
    listing_count(listing, run->failed_rows);
    listing_cell(listing, TONE_PLAIN, "%s", trouble ? trouble : "");
    listing->text.failed |= time.failed;
    buffer_free(&time);
}

static dq_status print_runs(const struct run_list *runs, struct dq_error *err)
{
    if (runs->count == 0) {
        print_note("No runs.");
        return DQ_OK;
    }
    struct listing listing = {.headings = (const char *const[]){">RUN", "TIME", "ASSET",
                                                                "PARTITION", "STATUS", ">ROWS",
                                                                ">BAD ROWS", "FAILING", NULL}};
    for (size_t i = 0; i < runs->count; i++)
        add_run(&listing, &runs->items[i]);
    return listing_print(&listing, err);
}

/* One run at a time, so that a long history needs no more memory than its text. */
static dq_status write_run(struct history *history, int64_t id, struct buffer *text,
                           struct dq_error *err)
{
    struct run *run = NULL;
    DQ_TRY(history_load_run(history, id, HISTORY_SUMMARY, &run, err));
    json_t *json = run_to_json(run, RUN_SUMMARY);
    dq_json_write(text, json, DQ_JSON_COMPACT);
    text->failed |= !json;
    json_decref(json);
    run_free(run);
    return buffer_status(text, err);
}

static dq_status print_runs_as_json(struct history_call *context, const struct run_list *runs,
                                    struct dq_error *err)
{
    struct buffer text = {0};
    dq_status status = DQ_OK;
    buffer_putc(&text, '[');
    for (size_t i = 0; status == DQ_OK && i < runs->count; i++) {
        buffer_puts(&text, i > 0 ? ",\n  " : "\n  ");
        status = progress_check(context->call->progress, err);
        if (status == DQ_OK)
            status = write_run(context->history, runs->items[i].id, &text, err);
    }
    buffer_puts(&text, runs->count > 0 ? "\n]\n" : "]\n");
    if (status == DQ_OK)
        return print_buffer(&text, err);
    buffer_free(&text);
    return status;
}

static dq_status list_runs(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    int64_t limit = INT64_MAX;
    DQ_TRY(option_count(call, "limit", &limit, err));
    struct run_list runs = {0};
    struct run_filter filter = {.asset = call->n_arguments > 0 ? call->arguments[0] : NULL,
                                .one_partition = option_given(call, "partition"),
                                .partition = option_text(call, "partition"),
                                .limit = (size_t)limit};
    if (limit > 0)
        DQ_TRY(history_runs(context->history, &context->arena, &filter, &runs, err));
    return format_is(call, "json") ? print_runs_as_json(context, &runs, err)
                                   : print_runs(&runs, err);
}

static dq_status run_runs(const struct invocation *call, enum exit_code *code, struct dq_error *err)
{
    return with_history(call, HISTORY_READ, list_runs, code, err);
}

const struct command runs_command = {
    .name = "runs",
    .usage = "[ASSET]",
    .summary = "List the recorded runs, newest first.",
    .max_arguments = 1,
    .options = options,
    .run = run_runs,
};
