#include "tests/support/projects.h"

#include <sqlite3.h>

#include "engine/batch/scan.h"
#include "engine/workflows/materialize/materialize.h"

void project_write_schema(const char *columns)
{
    test_write_json("p/s.json", test_printf("{'columns': [%s]}", columns));
}

void project_start(const char *assets, const char *columns)
{
    assert_int_equal(test_shell("rm -rf p").code, 0);
    test_write_json(
        "p/dqview.json",
        test_printf("{'history': 'history.db', 'quarantine': 'rejected', 'assets': [%s]}", assets));
    project_write_schema(columns);
}

struct outcome project_materialize(const char *arguments, int code, const char *runs)
{
    struct outcome outcome = test_shell("cd p && dqview materialize --format json %s", arguments);
    const json_t *printed = *outcome.out ? outcome_json(outcome) : NULL;
    const char *summary = "";
    for (size_t i = 0; i < json_array_size(printed); i++) {
        const json_t *run = json_array_get(printed, i);
        const char *partition = dq_json_text(dq_json_member(run, "partition"));
        summary =
            test_printf("%s%s%s%s%s %s%s", summary, i ? "; " : "",
                        dq_json_text(dq_json_member(run, "asset")), partition ? "/" : "",
                        partition ? partition : "", dq_json_text(dq_json_member(run, "status")),
                        dq_json_member(run, "stored") ? " stored" : "");
    }
    if (outcome.code != code || strcmp(summary, runs) != 0)
        fail_with(test_printf("exit %d, '%s', not exit %d, '%s': %s", outcome.code, summary, code,
                              runs, outcome.err),
                  __FILE__, __LINE__);
    return outcome;
}

static dq_status add_rows(void *rows, size_t worker, size_t piece, const struct batch *batch,
                          struct dq_error *err)
{
    (void)worker, (void)piece, (void)err;
    for (size_t row = 0; row < batch->rows; row++) {
        json_t *values = json_array();
        for (size_t i = 0; i < batch->n_columns; i++)
            json_array_append_new(values, vector_to_json(&batch->columns[i], row));
        json_array_append_new(rows, values);
    }
    return DQ_OK;
}

json_t *project_rows(const char *asset, const char *partition, const char **types)
{
    struct dq_error err;
    struct source *source = NULL;
    assert_ok(stored_asset_open(test_arena(), test_path("p/dqview.json"), asset, partition, &source,
                                &err));
    json_t *rows = test_json("[]");
    bool *wanted = ARENA_NEW(test_arena(), bool, source->n_columns);
    const char *listed = "";
    for (size_t i = 0; i < source->n_columns; i++) {
        wanted[i] = true;
        listed = test_printf("%s%s%s %s", listed, i ? "; " : "", source->columns[i].name,
                             type_text(test_arena(), &source->columns[i].type));
    }
    if (types)
        *types = listed;
    assert_ok(scan_source(
        source, &(struct scan){.wanted = wanted, .workers = 1, .visit = add_rows, .context = rows},
        &err));
    source_close(source);
    return rows;
}

const char *project_select(const char *sql)
{
    sqlite3 *db = NULL;
    sqlite3_stmt *query = NULL;
    assert_int_equal(sqlite3_open(test_path("p/w.db"), &db), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &query, NULL), SQLITE_OK);
    const char *value = sqlite3_step(query) == SQLITE_ROW && sqlite3_column_text(query, 0)
                            ? test_printf("%s", sqlite3_column_text(query, 0))
                            : "";
    sqlite3_finalize(query);
    sqlite3_close(db);
    return value;
}
