#include "db/queries.h"
#include "model/base/calendar.h"
#include "model/export/export.h"
#include "model/run/inputs.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"

static void add_fact(struct listing *listing, const char *name, const char *text)
{
    if (!text)
        return;
    listing_cell(listing, TONE_DIM, "%s", name);
    listing_cell(listing, TONE_PLAIN, "%s", text);
}

/* `--format json` has them all. */
static void add_backfill(struct listing *listing, const json_t *labels)
{
    enum { MOST_LISTED = 8 };
    struct buffer text = {0};
    size_t count = json_array_size(labels);
    for (size_t i = 0; i < DQ_MIN(count, MOST_LISTED); i++)
        buffer_printf(&text, "%s%s", i > 0 ? ", " : "", dq_json_text(json_array_get(labels, i)));
    if (count > MOST_LISTED)
        buffer_printf(&text, " and %s more", format_count((int64_t)count - MOST_LISTED).text);
    add_fact(listing, "partitions", count > 0 ? printable(&text) : NULL);
    buffer_free(&text);
}

static dq_status print_facts(const struct run *run, struct dq_error *err)
{
    struct listing listing = {.headings = (const char *const[]){"", "", NULL}};
    struct buffer time = {0};
    format_datetime(&time, run->time, UNIT_SECOND, true);
    add_fact(&listing, "ran", printable(&time));
    buffer_free(&time);
    add_backfill(&listing, run->backfill.labels);
    for (size_t i = 0; i < json_array_size(run->source.paths); i++)
        add_fact(&listing, "source", dq_json_text(json_array_get(run->source.paths, i)));
    struct count_text version = {0};
    snprintf(version.text, sizeof version.text, "%lld", (long long)run_table_version(run));
    add_fact(&listing, "table version", run_table_version(run) < 0 ? NULL : version.text);
    add_fact(&listing, "schema", run->schema_path);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (run->labels, key, value) {
        add_fact(&listing, key, dq_json_text(value));
    }
    for (size_t i = 0; i < json_array_size(run->notes); i++)
        add_fact(&listing, "note", dq_json_text(json_array_get(run->notes, i)));
    return listing_print(&listing, err);
}

static dq_status print_rules(const struct run *run, struct dq_error *err)
{
    static const enum rule_status order[] = {RULE_FAILED, RULE_WARNED, RULE_SKIPPED, RULE_PASSED};
    struct listing listing = {
        .headings = (const char *const[]){"STATUS", "RULE", "EXPECTS", "FOUND", NULL}};
    struct buffer found = {0};
    for (size_t i = 0; i < DQ_COUNT(order) * run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i % run->n_rules];
        if (rule->status != order[i / run->n_rules])
            continue;
        found.size = 0;
        rule_describe(&found, rule);
        listing_cell(&listing, rule_tone(rule->status), "%s", rule_status_name(rule->status));
        listing_cell(&listing, TONE_PLAIN, "%s", rule->id);
        listing_cell(&listing, TONE_PLAIN, "%s", rule->expects ? rule->expects : "");
        listing_cell(&listing, TONE_PLAIN, "%s", printable(&found));
    }
    listing.text.failed |= found.failed;
    buffer_free(&found);
    return listing_print(&listing, err);
}

static dq_status print_columns(const struct run *run, struct dq_error *err)
{
    struct listing listing = {
        .headings = (const char *const[]){"COLUMN", "TYPE", ">NULLS", "MIN", "MAX", NULL}};
    for (size_t i = 0; i < run->n_columns; i++) {
        const struct column_profile *column = &run->columns[i];
        listing_cell(&listing, TONE_PLAIN, "%s", column->name);
        listing_cell(&listing, TONE_PLAIN, "%s", column->type ? column->type : "");
        listing_count(&listing, column->nulls);
        if (column->sensitive)
            listing_cell(&listing, TONE_DIM, "(sensitive)");
        else
            listing_json(&listing, column->min);
        listing_json(&listing, column->max);
    }
    return listing_print(&listing, err);
}

static dq_status print_whole_run(const struct run *run, struct dq_error *err)
{
    DQ_TRY(print_run_verdict(run, err));
    DQ_TRY(print_facts(run, err));
    if (run->n_rules > 0) {
        print_blank_line();
        DQ_TRY(print_rules(run, err));
    }
    if (run->n_columns == 0)
        return DQ_OK;
    print_blank_line();
    return print_columns(run, err);
}

static dq_status print_for_producer(struct history *history, struct run *run, struct dq_error *err)
{
    struct incident_list incidents;
    DQ_TRY(history_incidents(history, &run->arena, &(struct incident_filter){.asset = run->asset},
                             &incidents, err));
    struct buffer text = {0};
    export_run(&text, &markdown_markup, run, incidents);
    return print_buffer(&text, err);
}

static dq_status show(const struct invocation *call, enum exit_code *code, struct dq_error *err)
{
    (void)code;
    struct history *history = NULL;
    struct run *run = NULL;
    DQ_TRY(command_open_history(call, HISTORY_READ, &history, err));
    dq_status rc = command_load_run(history, call->arguments[0], HISTORY_KEYS, &run, err);
    if (rc == DQ_OK && format_is(call, "markdown"))
        rc = print_for_producer(history, run, err);
    else if (rc == DQ_OK)
        rc = format_is(call, "text") ? print_whole_run(run, err) : print_run(call, run, err);
    history_close(history);
    run_free(run);
    return rc;
}

const struct command show_command = {
    .name = "show",
    .usage = "RUN",
    .summary = "Show one run, or write it up for the producer.",
    .details = "RUN is a number from `dqview runs`. For the producer, use --format markdown.",
    .min_arguments = 1,
    .max_arguments = 1,
    .formats = "markdown|junit",
    .run = show,
};
