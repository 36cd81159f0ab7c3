#include "engine/workflows/check_keys.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"

enum { MOST_SHOWN = 10 };

static const struct option_spec options[] = {
    {.name = "no-record", .help = "record nothing in the history"},
    {0},
};

struct inspection {
    const struct invocation *call;
    struct keyed_database database;
    struct request request;
    struct run_context context;
    json_t *runs; /* for --format json */
    enum exit_code code;
};

static dq_status print_some(const char *heading, const json_t *values, struct dq_error *err)
{
    struct buffer line = {0};
    for (size_t i = 0; i < DQ_MIN(json_array_size(values), MOST_SHOWN); i++) {
        buffer_puts(&line, i ? ", " : "");
        dq_json_write(&line, json_array_get(values, i), DQ_JSON_COMPACT);
    }
    if (line.size > 0)
        print_line(TONE_PLAIN, "    %s: %s%s", heading, printable(&line),
                   json_array_size(values) > MOST_SHOWN ? ", ..." : "");
    dq_status rc = buffer_status(&line, err);
    buffer_free(&line);
    return rc;
}

static dq_status print_keys(const struct run *run, struct dq_error *err)
{
    const json_t *keys = dq_json_member(run->extra, "foreign_keys");
    print_run_headline(run);
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        int64_t count = json_integer_value(dq_json_member(key, "count"));
        if (count == 0)
            continue;
        print_line(TONE_BAD, "  %s: %s orphan%s", dq_json_text(dq_json_member(key, "rule")),
                   format_count(count).text, count == 1 ? "" : "s");
        DQ_TRY(print_some("row ids", dq_json_member(key, "rowids"), err));
        DQ_TRY(print_some("primary keys", dq_json_member(key, "primary_keys"), err));
        DQ_TRY(print_some("values", dq_json_member(key, "values"), err));
    }
    return DQ_OK;
}

/* A table that cannot be checked is named, and the others go on. */
static dq_status inspect_table(struct inspection *inspection, const struct child_table *table,
                               struct dq_error *err)
{
    struct run *run = NULL;
    dq_status rc = check_keys(&inspection->database, table, inspection->request.labels,
                              &inspection->context, &run, err);
    enum exit_code code = rc == DQ_OK ? run_exit_code(run) : EXIT_COULD_NOT_RUN;
    inspection->code = DQ_MAX(inspection->code, code);
    if (rc == DQ_INVALID || rc == DQ_IO) {
        print_note("dqview: %s: %s", table->name, err->message);
        rc = DQ_OK;
    }
    if (rc == DQ_OK && run && format_is(inspection->call, "json"))
        rc = json_array_append_new(inspection->runs, run_to_json(run, RUN_WHOLE))
                 ? dq_no_memory(err)
                 : DQ_OK;
    else if (rc == DQ_OK && run && run->status != RUN_ERROR)
        rc = print_keys(run, err);
    run_free(run);
    return rc;
}

static dq_status inspect(struct inspection *inspection, struct dq_error *err)
{
    const struct invocation *call = inspection->call;
    struct keyed_database *database = &inspection->database;
    inspection->context.progress = call->progress;
    inspection->runs = arena_keep(call->arena, json_array());
    DQ_TRY(option_request(call, &inspection->request, err));
    DQ_TRY(keyed_database_read(call->arena, call->arguments[0], database, err));
    if (database->n_tables == 0)
        print_note("%s declares no foreign key.", database->path);
    else if (!option_given(call, "no-record"))
        DQ_TRY(command_open_history(call, HISTORY_CREATE, &inspection->context.history, err));
    for (size_t i = 0; i < database->n_tables; i++)
        DQ_TRY(inspect_table(inspection, &database->tables[i], err));
    return format_is(call, "json") ? print_json(json_incref(inspection->runs), err) : DQ_OK;
}

static dq_status run_check_keys(const struct invocation *call, enum exit_code *code,
                                struct dq_error *err)
{
    struct inspection inspection = {.call = call};
    dq_status rc = inspect(&inspection, err);
    *code = inspection.code;
    history_close(inspection.context.history);
    return rc;
}

const struct command check_keys_command = {
    .name = "check-keys",
    .usage = "DATABASE",
    .summary = "Check the foreign keys that a SQLite database declares.",
    .details = "Exit 1 if a row has no parent.",
    .min_arguments = 1,
    .max_arguments = 1,
    .request_options = OPTIONS_LABELS,
    .options = options,
    .run = run_check_keys,
};
