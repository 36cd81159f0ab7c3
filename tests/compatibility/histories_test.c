/* A history that an earlier version wrote opens whole, and gives the answers that it gave then.
 * write-history.sh made each history-N.db and history-N.json. */
#include <sqlite3.h>

#include "db/migrations.h"
#include "db/queries.h"
#include "tests/support/support.h"

static void make_copy(int64_t version)
{
    test_write_bytes("history.db",
                     test_read(test_printf("tests/compatibility/history-%d.db", (int)version)));
}

/* A command that writes brings the copy's tables up to date. This one drops no run. */
static void open_copy(int64_t version)
{
    make_copy(version);
    assert_int_equal(test_shell("dqview prune --keep 1000").code, 0);
}

/* Objects may have gained keys. */
static void assert_still_says(const json_t *now, json_t *then, const char *place)
{
    const char *key = NULL;
    json_t *item = NULL;
    size_t i = 0;
    if (json_is_object(then) && json_is_object(now)) {
        json_object_foreach (then, key, item)
            assert_still_says(json_object_get(now, key), item, test_printf("%s.%s", place, key));
    } else if (json_array_size(then) > 0 && json_array_size(then) == json_array_size(now)) {
        json_array_foreach (then, i, item)
            assert_still_says(json_array_get(now, i), item, test_printf("%s[%zu]", place, i));
    } else if (!json_equal(now, then)) {
        fail_with(test_printf("the answer has changed at %s", place), __FILE__, __LINE__);
    }
}

static void assert_same_answers(int64_t version)
{
    struct dq_error err;
    json_t *answers = NULL, *answer = NULL;
    const char *path = test_printf("tests/compatibility/history-%d.json", (int)version);
    const char *question = NULL;
    assert_ok(dq_json_parse(test_read(path), &answers, &err));
    assert_true(json_object_size(arena_keep(test_arena(), answers)) > 0);
    json_object_foreach (answers, question, answer) {
        struct outcome outcome = test_shell("words='%s'; dqview $words --format json", question);
        assert_still_says(outcome_json(outcome), answer, question);
    }
}

static void every_version_has_a_history_that_gives_its_answers(void)
{
    for (int64_t version = 1; version <= migrations_latest(); version++) {
        make_copy(version);
        assert_same_answers(version);
        assert_int_equal(test_shell("dqview prune --rebuild").code, 0);
        assert_same_answers(version);
    }
}

/* The query gives one JSON value. */
static json_t *ask(const char *sql)
{
    sqlite3 *db = NULL;
    sqlite3_stmt *query = NULL;
    assert_int_equal(sqlite3_open(test_path("history.db"), &db), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &query, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    json_t *answer = test_json((const char *)sqlite3_column_text(query, 0));
    sqlite3_finalize(query);
    sqlite3_close(db);
    return answer;
}

static void the_views_show_the_first_history(void)
{
    open_copy(1);
    assert_json(
        ask("SELECT json_group_array(json_array(run, asset, partition, status, partial, rows,"
            " failed_rows)) FROM (SELECT * FROM v_runs ORDER BY run)"),
        "[[1, 'orders', '2026-12-01T00', 'passed', 0, 60, 0],"
        " [2, 'orders', '2026-12-01T01', 'failed', 0, 60, 15],"
        " [3, 'orders', '2026-12-01T01', 'failed', 0, 57, 2],"
        " [4, 'orders', '2026-12-01T02', 'failed', 0, 60, 15],"
        " [5, 'orders', '2026-12-01T03', 'error', 0, null, null],"
        " [6, 'orders', '2026-12-01T05', 'passed', 1, null, null],"
        " [7, 'customers', null, 'passed', 0, 2, 0],"
        " [8, 'events', '2026-12-01', 'failed', 0, 5, null]]");
    assert_json(ask("SELECT json_group_array(json_array(waiver, asset, first_partition, "
                    "last_partition, rule,"
                    " reason, waived_by, revoked_reason, revoked_by, revoked_time >= time)) FROM "
                    "v_waivers"),
                "[[1, 'orders', '2026-12-01T02', '2026-12-01T02', null, 'Refunds, as agreed', "
                "'on-call', null, null, null],"
                " [2, 'orders', null, '2026-12-01T01', null, 'Only two rows', 'on-call', 'Both are "
                "large', 'finance', 1]]");
    assert_json(
        ask("SELECT json_array(json(labels), json(source_paths), schema_path, source_size > 0,"
            " length(source_hash) > 0, schema ->> '$.columns[1].type', json_valid(metadata),"
            " error, report, json(notes), unixepoch(time) > duration_ms, version)"
            " FROM v_runs WHERE run = 1"),
        "[{'team': 'shop'}, ['/srv/shop/orders-00.csv'], '/srv/shop/orders.json', 1, 1,"
        " 'Decimal(10, 2)', 1, null, null, [], 1, '0.1.0']");
    assert_json(
        ask("SELECT json_array(asset, partition, rule, column_name, failed, tested, observed,"
            " reason, json(cause), expects, json_valid(definition), time > '2026')"
            " FROM v_rule_results WHERE run = 2 AND status = 'failed'"),
        "['orders', '2026-12-01T01', 'amount|min_exclusive', 'amount', 15, 60, null, null,"
        " [{'column': 'platform', 'value': 'android'}], '> 0', 1, 1]");
}

static void the_first_history_keeps_its_keys_waiver_and_schemas(void)
{
    struct dq_error err;
    struct history *history = NULL;
    struct run *run = NULL;
    struct incident_list incidents;
    struct schema_version_list schemas;
    open_copy(1);
    assert_ok(history_open(test_path("history.db"), HISTORY_READ, &history, &err));
    assert_ok(history_load_run(history, 3, HISTORY_EVIDENCE, &run, &err));
    assert_int_equal(run->gone.count, 3);
    assert_true(key_set_contains(&run->gone, "12"));
    assert_true(
        key_set_contains(&run_find_rule(run, "amount|min_exclusive")->evidence->keys, "20"));
    run_free(run);

    struct incident_filter filter = {.asset = "orders", .with_waived = true};
    assert_ok(history_incidents(history, test_arena(), &filter, &incidents, &err));
    assert_string_equal(incidents.items[incidents.count - 1].waiver.reason, "Refunds, as agreed");
    assert_ok(history_schema_versions(history, test_arena(), "orders", &schemas, &err));
    assert_int_equal(schemas.count, 2);
    history_close(history);
}

/* The new run knows the rule and the keys of the old ones. */
static void a_new_run_is_compared_with_the_first_history(void)
{
    open_copy(1);
    test_write("fixed.csv", "id,amount,platform,email\n16,1.50,android,c16@example.com\n");
    struct outcome outcome = test_shell("dqview revalidate orders 2026-12-01T01 --source fixed.csv"
                                        " --recorded-schema >&2; dqview diff 3 9 --format json");
    assert_still_says(outcome_json(outcome), test_json("{'schema_changed': false}"), "diff");
    assert_still_says(json_array_get(dq_json_member(outcome_json(outcome), "rules"), 0),
                      test_json("{'id': 'amount|min_exclusive', 'change': 'improved',"
                                " 'rows': {'fixed': 1, 'gone': 1}}"),
                      "the rule");
    assert_contains(test_shell("dqview status").out, "T01: 1 row that failed is gone");
}

static void the_upgrade_dates_back_an_import_from_the_future(void)
{
    make_copy(1);
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(test_path("history.db"), &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, "UPDATE runs SET time = 7e9 WHERE id = 8", NULL, NULL, NULL),
                     SQLITE_OK);
    sqlite3_close(db);
    assert_int_equal(test_shell("dqview prune --keep 1000").code, 0);
    assert_json(ask("SELECT json_array(max(time) <= unixepoch()) FROM runs WHERE id = 8"), "[1]");
}

TESTS(TEST(the_upgrade_dates_back_an_import_from_the_future),
      TEST(every_version_has_a_history_that_gives_its_answers),
      TEST(the_views_show_the_first_history),
      TEST(the_first_history_keeps_its_keys_waiver_and_schemas),
      TEST(a_new_run_is_compared_with_the_first_history))
