/* The history as a file: what it keeps, what it refuses, and many processes at once. */
#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "db/prune.h"
#include "db/sql.h"
#include "tests/support/histories.h"

static struct dq_error err;

/* The first value of the last statement, through a connection of its own. */
static int keep_value(void *out, int count, char **values, char **names)
{
    (void)count, (void)names;
    *(const char **)out = test_printf("%s", values[0] ? values[0] : "NULL");
    return 0;
}

static const char *ask(const char *name, const char *sql)
{
    sqlite3 *db = NULL;
    const char *value = "";
    assert_int_equal(sqlite3_open(test_path(name), &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, keep_value, &value, NULL), SQLITE_OK);
    sqlite3_close(db);
    return value;
}

static struct run *whole_run(void)
{
    static const char *keys[] = {"1", "2"}, *gone[] = {"7"};
    struct run *run = test_made_run("p1", 3, "min=2 max=skip");
    run->duration_ms = 12;
    run->version = "1.2";
    run->labels = test_json("{'job': 'x'}");
    run->notes = test_json("['n']");
    run->options = test_json("{'cast': true}");
    run->extra = test_json("{'dropped_rows': 0}");
    run->schema_path = "/s.json";
    run->metadata = test_json("{'z': 1, 'a': Infinity}");
    run->report = "two\nlines";
    run->source =
        (struct source_record){test_json("['/d.csv']"), test_json("{'table': 't'}"), 9, "ab", "v1"};
    run->key = test_json("[['id', 'integer']]");
    run->gone = (struct key_set){gone, 1, true};
    run->watched_through = 4;
    struct rule_result *rule = &run->rules[0];
    rule->column = "amount";
    rule->columns = test_json("['amount']");
    rule->definition = test_json("{'min': 0.10000000000000000001}");
    rule->observed = test_json("18446744073709551616");
    rule->cause = rule->second_cause = test_json("[{'column': 'c', 'value': null}]");
    rule->cause_share_of_rows = 0.1;
    rule->evidence = ARENA_NEW(&run->arena, struct rule_evidence, 1);
    *rule->evidence = (struct rule_evidence){.rows = test_json("[{'values': ['secret\\u0000']}]"),
                                             .values = test_json("[{'value': -1}]"),
                                             .keys = {keys, 2, true}};
    run->rules[1].reason = "";
    run->rules[1].inapplicable = true;
    run->columns = ARENA_NEW(&run->arena, struct column_profile, run->n_columns = 1);
    *run->columns = (struct column_profile){"amount", "Float64", COUNT_UNKNOWN, test_json("-1e999"),
                                            NULL,     true};
    return run;
}

static const char *text_of(const struct run *run)
{
    const struct rule_result *rule = run->rules;
    json_t *json =
        json_pack("[oOOOOOOO]", run_to_json(run, RUN_WHOLE), run->options, run->schema, run->key,
                  rule->columns, rule->definition, rule->evidence->rows, run->extra);
    struct buffer text = {0};
    dq_json_write(&text, json, DQ_JSON_COMPACT);
    json_decref(json);
    key_set_pack(&text, &rule->evidence->keys);
    key_set_pack(&text, &run->gone);
    buffer_printf(&text, "%s %llx %a %d %d %d %d %d", rule->column,
                  (unsigned long long)rule->definition_hash, rule->cause_share_of_rows,
                  rule->evidence->keys.capped, run->gone.capped, (int)run->watched_through,
                  run->rules[1].inapplicable, run->columns[0].sensitive);
    return arena_take_text(test_arena(), &text);
}

static void a_run_comes_back_as_it_went_in(void)
{
    struct history *history = test_history("whole.db");
    struct run *run = whole_run(), *loaded = NULL;
    assert_ok(history_record(history, run, false, &err));
    assert_ok(history_load_run(history, run->id, HISTORY_EVIDENCE, &loaded, &err));
    assert_string_equal(text_of(loaded), text_of(run));
    run_free(loaded);
    assert_refused(history_load_run(history, 9, HISTORY_RESULTS, &loaded, &err), "no run 9");
    test_record_run(history, run, false);
    history_close(history);
    assert_string_equal(ask("whole.db", "SELECT count(*) FROM documents"), "2");
    assert_string_equal(
        ask("whole.db",
            "SELECT printf('%s %s %s', partition, status, quote(failed_rows)) FROM v_runs"),
        "p1 failed NULL");
    assert_string_equal(
        ask("whole.db",
            "SELECT group_concat(rule || ' ' || status) FROM v_rule_results WHERE run = 1"),
        "min failed,max skipped");
}

/* The documents are broken, so whatever parses one fails. */
static void a_header_and_a_schema_number_need_no_document(void)
{
    struct history *history = test_history("header.db");
    struct run *run = whole_run(), *loaded = NULL;
    int64_t number = -1, used = -1;
    assert_ok(history_find_schema(history, run->schema, &number, &err));
    assert_int_equal(number, 0);
    assert_string_equal(ask("header.db", "SELECT count(*) FROM documents"), "0");
    assert_ok(history_record(history, run, false, &err));
    assert_ok(history_find_schema(history, run->schema, &number, &err));
    run_free(run);
    test_record(history, "p2", 3, "min=0 max=0");
    test_record(history, "p3", 3, "min@2=0 max=0");
    test_record(history, "p4", 3, "error");
    assert_ok(sql_script(history, "UPDATE documents SET json = '{'", &err));
    for (int64_t id = 0; id <= 5; id++) {
        assert_ok(history_run_schema(history, id, &used, &err));
        assert_int_equal(used == number, id == 1 || id == 2);
        assert_int_equal(used != 0, id >= 1 && id <= 3);
    }
    assert_refused(history_load_run(history, 1, HISTORY_SUMMARY, &loaded, &err), "damaged");
    assert_ok(history_set_extra(history, 1, "stored", json_true(), &err));
    assert_ok(history_load_run(history, 1, HISTORY_HEADER, &loaded, &err));
    assert_true(!loaded->schema && !loaded->metadata && loaded->n_rules == 0);
    assert_int_equal(json_object_size(loaded->extra), 2);
    assert_string_equal(loaded->source.hash, "ab");
    assert_string_equal(loaded->source.version, "v1");
    run_free(loaded);
    history_close(history);
}

static void imports_and_stored_runs_are_found_again(void)
{
    struct history *history = test_history("import.db");
    int64_t newer = test_record(history, "p1", 3, "min=0"), id = 0;
    for (int again = 0; again < 2; again++) {
        struct run *old = test_made_run("p1", COUNT_UNKNOWN, "min=1");
        old->time = 5;
        old->extra = test_json("{'imported': {'id': 'store/1'}}");
        assert_int_equal(test_record_run(history, old, false), 2);
    }
    assert_ok(history_newest_run(history, "a", "p1", 0, &id, &err));
    assert_int_equal(id, newer);
    assert_ok(history_newest_run(history, "a", "p1", newer, &id, &err));
    assert_int_equal(id, 2);
    assert_ok(history_newest_stored_run(history, "a", "p1", &id, &err));
    assert_int_equal(id, 0);
    assert_ok(history_set_extra(history, 2, "stored", test_json("{'rows': 3}"), &err));
    assert_ok(history_newest_stored_run(history, "a", "p1", &id, &err));
    assert_int_equal(id, 2);
    assert_ok(history_find_import(history, "store/1", &id, &err));
    assert_int_equal(id, 2);
    history_close(history);
}

static void runs_come_in_pages(void)
{
    struct history *history = test_history("pages.db");
    struct run_list page;
    for (int i = 0; i < 5; i++)
        test_record(history, i % 2 ? "odd" : NULL, 3, "min=1 max=1");
    struct run_filter filter = {.asset = "a", .one_partition = true, .limit = 2};
    assert_ok(history_runs(history, test_arena(), &filter, &page, &err));
    assert_true(page.count == 2 && page.items[0].id == 5 && page.items[1].id == 3);
    filter.older_than = 3;
    assert_ok(history_runs(history, test_arena(), &filter, &page, &err));
    assert_true(page.count == 1 && page.items[0].id == 1);
    assert_string_equal(page.items[0].failing_rules, "min, max");
    history_close(history);
}

static void assert_refused_untouched(const char *name, const char *words)
{
    struct bytes before = test_read(test_path(name));
    struct history *history = NULL;
    for (int mode = HISTORY_READ; mode <= HISTORY_CREATE; mode++)
        assert_refused(history_open(test_path(name), mode, &history, &err), words);
    assert_true(bytes_equal(test_read(test_path(name)), before));
    assert_int_equal(test_shell("ls %s-*", name).code, 2);
}

static void other_files_are_refused_untouched(void)
{
    struct history *history = NULL;
    test_write("text.db", "id,amount\n1,2\n");
    assert_refused_untouched("text.db", "not a dqview history");
    ask("foreign.db", "PRAGMA journal_mode = WAL; CREATE TABLE runs (id)");
    assert_refused_untouched("foreign.db", "not a dqview history");
    history_close(test_history("newer.db"));
    ask("newer.db", "PRAGMA user_version = 99");
    assert_refused_untouched("newer.db", "a newer dqview");
    assert_refused(history_open(test_path("none.db"), HISTORY_WRITE, &history, &err),
                   "no such history");
    assert_int_equal(access(test_path("none.db"), F_OK), -1);
}

static void a_history_is_only_data(void)
{
    struct history *history = test_history("hostile.db");
    struct run *run = NULL;
    ask("hostile.db", "CREATE TRIGGER t AFTER INSERT ON runs BEGIN DELETE FROM runs; END");
    test_record_run(history, whole_run(), false);
    ask("hostile.db", "UPDATE evidence SET keys = substr(keys, 1, 9) || '3' || substr(keys, 11)");
    assert_ok(history_load_run(history, 1, HISTORY_ROWS, &run, &err));
    run_free(run);
    assert_refused(history_load_run(history, 1, HISTORY_EVIDENCE, &run, &err), "damaged");
    ask("hostile.db", "UPDATE results SET status = 9");
    assert_refused(history_load_run(history, 1, HISTORY_RESULTS, &run, &err), "damaged");
    history_close(history);
}

static void a_copy_opens_from_a_read_only_folder(void)
{
    struct history *history = test_history("live.db"), *copy = NULL;
    test_record(history, "p1", 3, "min=1");
    test_shell("mkdir laptop && cp live.db laptop && chmod -R a-w laptop");
    assert_ok(history_open(test_path("laptop/live.db"), HISTORY_READ, &copy, &err));
    assert_string_equal(test_incidents(copy), "rule min p1 =1");
    struct run *run = test_made_run("p2", 3, "min=0");
    assert_refused(history_record(copy, run, false, &err), "read-only");
    run_free(run);
    history_close(copy);
    history_close(history);
    test_shell("chmod -R u+w laptop");
}

static int wait_for(pid_t child)
{
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void a_reader_undoes_a_killed_write(void)
{
    struct history *history = test_history("killed.db");
    test_record(history, "p1", 3, "min=1");
    history_close(history);
    pid_t child = fork();
    if (child == 0) {
        sqlite3 *db = NULL;
        sqlite3_open(test_path("killed.db"), &db);
        sqlite3_exec(db, "BEGIN; DELETE FROM incidents", NULL, NULL, NULL);
        sqlite3_db_cacheflush(db);
        raise(SIGKILL);
    }
    wait_for(child);
    assert_int_equal(access(test_path("killed.db-journal"), F_OK), 0);
    assert_ok(history_open(test_path("killed.db"), HISTORY_READ, &history, &err));
    assert_string_equal(test_incidents(history), "rule min p1 =1");
    history_close(history);
}

static void a_waiting_writer_can_be_cancelled(void)
{
    atomic_bool cancel = true;
    struct history *history = NULL;
    sqlite3 *holder = NULL;
    assert_ok(
        history_open_cancellable(test_path("held.db"), HISTORY_CREATE, &cancel, &history, &err));
    sqlite3_open(test_path("held.db"), &holder);
    assert_int_equal(sqlite3_exec(holder, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    struct run *run = test_made_run("p1", 3, "min=0");
    assert_int_equal(history_record(history, run, false, &err), DQ_CANCELLED);
    sqlite3_close(holder);
    assert_int_equal(test_record_run(history, run, false), 1);
    history_close(history);
}

enum { WRITERS = 32, RUNS_EACH = 20 };

static _Noreturn void write_runs(const char *path, int writer)
{
    for (int i = 0; i < RUNS_EACH; i++) {
        struct history *history = NULL;
        struct run *run = test_made_run(test_hour(writer * RUNS_EACH + i), 100, "min=1");
        if (history_open(path, HISTORY_CREATE, &history, &err) != DQ_OK ||
            history_record(history, run, false, &err) != DQ_OK) {
            print_error("%s\n", err.message);
            _exit(1);
        }
        history_close(history);
        run_free(run);
    }
    _exit(0);
}

static void many_processes_create_and_fill_one_history(void)
{
    const char *path = test_path("busy.db");
    for (int writer = 0; writer < WRITERS; writer++) {
        if (fork() == 0)
            write_runs(path, writer);
    }
    while (access(path, F_OK) != 0)
        usleep(100);
    struct history *history = NULL;
    assert_ok(history_open(path, HISTORY_READ, &history, &err));
    for (int running = WRITERS, status = 0; running > 0; usleep(5000)) {
        struct asset_list assets;
        assert_ok(history_assets(history, test_arena(), 1, &assets, &err));
        assert_true(assets.count == 0 || assets.items[0].failing == assets.items[0].runs);
        running -= waitpid(-1, &status, WNOHANG) > 0;
        assert_int_equal(status, 0);
    }
    assert_string_equal(test_incidents(history), "rule min 01T00..27T15 x640 =640");
    history_close(history);
    assert_string_equal(ask("busy.db", "PRAGMA integrity_check"), "ok");
}

static void pruning_keeps_what_verdicts_rest_on_and_erases_the_rest(void)
{
    struct history *history = test_history("prune.db");
    struct prune_outcome done;
    struct run *leaky = whole_run();
    leaky->report = test_printf("%100000s", "ann@example.com");
    test_record_run(history, leaky, false);
    test_record(history, "p1", 3, "min=1 max=0");
    test_record(history, "p1", 3, "min=skip max=0");
    test_record(history, "p1", 3, "min=skip max=0");
    test_record(history, "p2", 3, "min=0 max=0");
    assert_ok(history_prune(history, &(struct prune_request){.before = 0}, &done, &err));
    assert_int_equal(done.runs, 0);
    assert_ok(history_prune(history, &(struct prune_request){.before = INT64_MAX}, &done, &err));
    assert_true(done.runs == 2 && done.bytes_after < done.bytes_before - 90000);
    assert_string_equal(
        ask("prune.db", "SELECT group_concat(run) FROM (SELECT run FROM v_runs ORDER BY run)"),
        "2,4,5");
    assert_string_equal(ask("prune.db", "SELECT count(*) FROM evidence"), "0");
    assert_int_equal(test_shell("grep -q ann@example prune.db").code, 1);
    assert_string_equal(test_incidents(history), "rule min p1 =1");
    history_close(history);
}

static void old_partitions_go_whole_short_of_an_open_incident(void)
{
    struct history *history = test_history("expire.db");
    struct prune_outcome done;
    struct prune_request all = {.before = INT64_MAX};
    assert_ok(sql_script(history, "PRAGMA synchronous = OFF", &err));
    test_record(history, NULL, 100, "min=0");
    for (int hour = 0; hour < 30; hour++)
        test_record(history, test_hour(hour), hour == 27 ? 1 : 100, hour == 1 ? "min=1" : "min=0");
    test_waive(history, test_hour(1), test_hour(1), NULL);
    assert_ok(history_prune(history, &(struct prune_request){.keep = 1, .before = INT64_MAX}, &done,
                            &err));
    assert_int_equal(done.runs, 0);
    assert_ok(history_prune(history, &all, &done, &err));
    assert_int_equal(done.runs, 4);
    assert_string_equal(ask("expire.db", "SELECT min(partition) FROM v_runs"), test_hour(3));
    assert_string_equal(test_incidents(history), "thin 02T03");

    test_record(history, test_hour(27), 100, "min=0");
    struct run *backfill = test_made_run(test_hour(10), 100, "min=0");
    all.before = backfill->time;
    test_record_run(history, backfill, false);
    assert_ok(history_prune(history, &all, &done, &err));
    assert_string_equal(ask("expire.db", "SELECT min(partition) FROM v_runs"), test_hour(10));
    assert_int_equal(done.runs_left, 20);
    assert_string_equal(test_incidents(history), "");
    history_close(history);
}

TESTS(TEST(old_partitions_go_whole_short_of_an_open_incident), TEST(a_run_comes_back_as_it_went_in),
      TEST(a_header_and_a_schema_number_need_no_document),
      TEST(imports_and_stored_runs_are_found_again), TEST(runs_come_in_pages),
      TEST(other_files_are_refused_untouched), TEST(a_history_is_only_data),
      TEST(a_copy_opens_from_a_read_only_folder), TEST(a_reader_undoes_a_killed_write),
      TEST(a_waiting_writer_can_be_cancelled), TEST(many_processes_create_and_fill_one_history),
      TEST(pruning_keeps_what_verdicts_rest_on_and_erases_the_rest))
