#include "engine/run/replay.h"
#include "model/base/nearest.h"
#include "model/export/export.h"
#include "tui/commands/command.h"
#include "tui/commands/print.h"

/* Text is aligned a page at a time, so that --all needs no more memory than a page. */
enum { PAGE_ROWS = 1000 };

struct row_printer {
    const struct invocation *call;
    const struct run *run;
    struct arena arena;
    struct listing listing;
    bool names_files;
    size_t printed;
};

static dq_status start_listing(struct row_printer *printer, const json_t *first,
                               struct dq_error *err)
{
    const struct run *run = printer->run;
    const char **headings = ARENA_NEW(&printer->arena, const char *, run->n_columns + 2);
    if (!headings)
        return dq_no_memory(err);
    headings[0] = dq_json_member(first, "line") ? ">LINE" : ">ROW";
    for (size_t i = 0; i < run->n_columns; i++) {
        bool right = dq_json_is_numeric(run->columns[i].min) || run->columns[i].name[0] == '>';
        headings[i + 1] =
            arena_printf(&printer->arena, "%s%s", right ? ">" : "", run->columns[i].name);
        if (!headings[i + 1])
            return dq_no_memory(err);
    }
    printer->listing.headings = headings;
    const json_t *paths = run->source.paths;
    printer->names_files =
        json_array_size(paths) > 1 ||
        (paths && !json_equal(json_array_get(paths, 0), dq_json_member(first, "file")));
    return DQ_OK;
}

/* Quotes show text that would otherwise be mistaken: empty, padded, or the word null. */
static void list_value(struct listing *listing, const json_t *value)
{
    struct buffer text = {0};
    export_cell_text(&text, value);
    bool quoted = dq_json_is_text(value) &&
                  (text.size == 0 || text.data[0] == ' ' || text.data[text.size - 1] == ' ' ||
                   strcmp(printable(&text), "null") == 0);
    if (!quoted && dq_json_is_text(value))
        listing_json(listing, value);
    else
        listing_cell(listing, json_is_null(value) ? TONE_DIM : TONE_PLAIN, quoted ? "\"%s\"" : "%s",
                     printable(&text));
    listing->text.failed |= text.failed;
    buffer_free(&text);
}

static dq_status list_row(struct row_printer *printer, const json_t *row, struct dq_error *err)
{
    if (printer->printed == 0)
        DQ_TRY(start_listing(printer, row, err));
    else if (printer->printed % PAGE_ROWS == 0)
        DQ_TRY(listing_print(&printer->listing, err));
    const json_t *place = dq_json_member(row, dq_json_member(row, "line") ? "line" : "row");
    const char *file = printer->names_files ? dq_json_text(dq_json_member(row, "file")) : NULL;
    const char *slash = file ? strrchr(file, '/') : NULL;
    if (!place)
        listing_count(&printer->listing, COUNT_UNKNOWN);
    else
        listing_cell(&printer->listing, TONE_DIM, "%s%s%lld", slash ? slash + 1 : "",
                     slash ? ":" : "", (long long)json_integer_value(place));
    for (size_t i = 0; i < printer->run->n_columns; i++)
        list_value(&printer->listing, json_array_get(dq_json_member(row, "values"), i));
    return DQ_OK;
}

/* The row with its values named. */
static json_t *row_to_json(const struct run *run, const json_t *row)
{
    json_t *named = json_copy((json_t *)row), *values = json_object();
    int failed = 0;
    for (size_t i = 0; i < run->n_columns; i++)
        failed |= json_object_set(values, run->columns[i].name,
                                  json_array_get(dq_json_member(row, "values"), i));
    if (json_object_set_new(named, "values", values) == 0 && !failed)
        return named;
    json_decref(named);
    return NULL;
}

static dq_status print_row(void *context, const json_t *row, struct dq_error *err)
{
    struct row_printer *printer = context;
    struct buffer text = {0};
    if (format_is(printer->call, "csv")) {
        if (printer->printed == 0)
            export_csv_header(&text, printer->run);
        export_csv_row(&text, row);
    } else if (format_is(printer->call, "json")) {
        json_t *named = row_to_json(printer->run, row);
        text.failed = !named;
        buffer_puts(&text, printer->printed ? ",\n  " : "[\n  ");
        dq_json_write(&text, named, DQ_JSON_COMPACT);
        json_decref(named);
    } else {
        DQ_TRY(list_row(printer, row, err));
    }
    printer->printed++;
    return print_buffer(&text, err);
}

static dq_status finish(struct row_printer *printer, struct dq_error *err)
{
    struct buffer text = {0};
    if (format_is(printer->call, "json"))
        buffer_puts(&text, printer->printed ? "\n]\n" : "[]\n");
    else if (format_is(printer->call, "csv") && printer->printed == 0)
        export_csv_header(&text, printer->run);
    else if (printer->listing.headings)
        return listing_print(&printer->listing, err);
    return print_buffer(&text, err);
}

static void note_coverage(const struct rule_result *rule, size_t printed)
{
    if (rule->failed == COUNT_UNKNOWN || rule->failed == 0)
        print_note("%s has no failing rows: it %s%s%s", rule->id,
                   rule->status == RULE_SKIPPED ? "was skipped" : rule_status_name(rule->status),
                   rule->reason ? ": " : "", rule->reason ? rule->reason : "");
    else if ((int64_t)printed < rule->failed)
        print_note(
            "%s of %s failing rows are stored; --all reads them all from an unchanged source",
            format_count((int64_t)printed).text, format_count(rule->failed).text);
}

static dq_status print_rows(struct row_printer *printer, const char *id, struct dq_error *err)
{
    const struct run *run = printer->run;
    const struct rule_result *rule = run_find_rule(run, id);
    if (!rule) {
        struct nearest nearest = {.typed = id};
        for (size_t i = 0; i < run->n_rules; i++)
            nearest_offer(&nearest, run->rules[i].id);
        return nearest_fail(&nearest, "rule", err);
    }
    const json_t *stored = rule->evidence ? rule->evidence->rows : NULL;
    if (option_given(printer->call, "all") && rule->failed > 0) {
        DQ_TRY(replay_failing_rows(run, id, printer->call->history, printer->call->progress,
                                   print_row, printer, err));
    } else {
        for (size_t i = 0; i < json_array_size(stored); i++)
            DQ_TRY(print_row(printer, json_array_get(stored, i), err));
    }
    DQ_TRY(finish(printer, err));
    note_coverage(rule, printer->printed);
    return DQ_OK;
}

static dq_status rows(const struct invocation *call, enum exit_code *code, struct dq_error *err)
{
    (void)code;
    struct history *history = NULL;
    struct run *run = NULL;
    DQ_TRY(command_open_history(call, HISTORY_READ, &history, err));
    dq_status rc = command_load_run(history, call->arguments[0], HISTORY_ROWS, &run, err);
    history_close(history);
    struct row_printer printer = {.call = call, .run = run};
    if (rc == DQ_OK)
        rc = print_rows(&printer, call->arguments[1], err);
    listing_free(&printer.listing);
    arena_free(&printer.arena);
    run_free(run);
    return rc;
}

const struct command rows_command = {
    .name = "rows",
    .usage = "RUN RULE",
    .summary = "Show the rows that fail a rule.",
    .min_arguments = 2,
    .max_arguments = 2,
    .options =
        (const struct option_spec[]){
            {.name = "all",
             .help = "all of them, not the stored sample; the source must be unchanged"},
            {0}},
    .formats = "csv",
    .run = rows,
};
