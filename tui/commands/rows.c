#include "engine/run/replay.h"
#include "model/base/nearest.h"
#include "model/export/export.h"
#include "tui/commands/command.h"
#include "tui/commands/print_rows.h"

struct row_printer {
    const struct invocation *call;
    const struct run *run;
    struct row_listing listing;
    size_t printed;
};

static dq_status print_row(void *context, const json_t *row, struct dq_error *err)
{
    struct row_printer *printer = context;
    struct buffer text = {0};
    if (format_is(printer->call, "csv")) {
        if (printer->printed == 0)
            export_csv_header(&text, printer->run);
        export_csv_row(&text, row);
    } else if (format_is(printer->call, "json")) {
        json_t *named = run_row_to_json(printer->run, row);
        text.failed = !named;
        buffer_puts(&text, printer->printed ? ",\n  " : "[\n  ");
        dq_json_write(&text, named, DQ_JSON_COMPACT);
        json_decref(named);
    } else {
        DQ_TRY(row_listing_add(&printer->listing, row, err));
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
    return finish(printer, err);
}

static dq_status rows(const struct invocation *call, enum exit_code *code, struct dq_error *err)
{
    (void)code;
    struct history *history = NULL;
    struct run *run = NULL;
    DQ_TRY(command_open_history(call, HISTORY_READ, &history, err));
    dq_status rc = command_load_run(history, call->arguments[0], HISTORY_ROWS, &run, err);
    history_close(history);
    struct row_printer printer = {.call = call, .run = run, .listing.run = run};
    if (rc == DQ_OK)
        rc = print_rows(&printer, call->arguments[1], err);
    rc = row_listing_end(&printer.listing, rc, err);
    if (rc == DQ_OK)
        note_coverage(run_find_rule(run, call->arguments[1]), printer.printed);
    run_free(run);
    return rc;
}

const struct command rows_command = {
    .name = "rows",
    .usage = "RUN RULE",
    .summary = "Show the rows that fail a rule.",
    .details = "RULE is an id from `dqview show RUN`, such as 'amount|min'.",
    .min_arguments = 2,
    .max_arguments = 2,
    .options =
        (const struct option_spec[]){
            {.name = "all",
             .help = "read them all from the unchanged source, not the recorded sample"},
            {0}},
    .formats = "csv",
    .run = rows,
};
