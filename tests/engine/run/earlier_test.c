/* unique_across_partitions, as a user meets it. */
#include <sqlite3.h>

#include "engine/formats/parquet/writer.h"
#include "model/base/members.h"
#include "tests/support/frame.h"
#include "tests/support/projects.h"
#include "tests/support/screen.h"

#define RULE "unique_across_partitions"
#define ID "{'name': 'id', 'type': 'Int64', 'nullable': true}"
#define ON_ID "'columns': ['id'], 'within': 2"

/* `keys` are those of the check. */
static void write_schema(const char *columns, const char *keys)
{
    test_write_json("s.json", test_printf("{'name': 'o', 'extra_columns': 'keep', 'columns': [%s],"
                                          " 'checks': [{'rule': '" RULE "', %s}]}",
                                          columns, keys));
}

static void start(const char *columns, const char *keys)
{
    test_shell("rm -rf history.db in");
    write_schema(columns, keys);
}

/* "failed 2: REASON". The rule must not pass unless the command does. */
static const char *verdict(const char *command)
{
    struct outcome outcome = test_shell("%s --format json", command);
    const json_t *rule = test_rule_json(outcome_json(outcome), RULE);
    const char *status = member_text(rule, "status"), *reason = member_text(rule, "reason");
    const json_t *failed = dq_json_member(rule, "failed");
    assert_true(outcome.code != 0 || !strcmp(status, "passed") || !strcmp(status, "warned"));
    return test_printf("%s%s%s%s", status,
                       json_integer_value(failed) ? test_printf(" %lld", json_integer_value(failed))
                                                  : "",
                       reason ? ": " : "", reason ? reason : "");
}

static const char *check(const char *label, const char *options)
{
    return verdict(test_printf("dqview validate in/%s.csv --schema s.json --partition %s %s", label,
                               label, options));
}

static const char *deliver(const char *label, const char *csv)
{
    test_write(test_printf("in/%s.csv", label), csv);
    return check(label, "");
}

static void rows_fail_whose_key_is_in_the_window(void)
{
    start(ID, ON_ID);
    assert_string_equal(deliver("p8", "id\n1\n2\n2\n"), "passed");
    assert_string_equal(deliver("p9", "id\n3\n4\n4\n"), "passed");
    assert_string_equal(deliver("p10", "id\n2\n5\n"), "failed 1: 1 key is in p8");
    assert_string_equal(deliver("p11", "id\n1\n2\n3\n4\n4\n6\n"),
                        "failed 4: 1 key is in p10, 2 in p9");
    const json_t *run = outcome_json(test_shell("dqview show 4 --format json"));
    assert_json(dq_json_member(test_rule_json(run, RULE), "observed"), "{'p10': 1, 'p9': 2}");
    assert_int_equal(test_number(test_rule_json(run, RULE), "tested"), 6);
    assert_int_equal(test_number(run, "failed_rows"), 4);
    assert_string_equal(test_shell("dqview rows 4 " RULE " --all --format csv | cut -d, -f1").out,
                        "id\n2\n3\n4\n4\n");
    assert_contains(test_shell("dqview validate in/p11.csv --schema s.json --partition p11").out,
                    RULE ": 1 key is in p10, 2 in p9\n");
    assert_contains(test_shell("dqview show 4").out, "4 of 6 rows (66.7%); 1 key is in p10, 2 in");
    screen_open(test_path("history.db"), 110, 30);
    assert_contains(screen_press("<Enter><Enter>"), "1 key is in p10, 2 in p9");
    assert_contains(screen_press("i"), "p10, p9, for " RULE);
}

static void a_partition_never_meets_itself_or_a_later_one(void)
{
    start(ID, ON_ID);
    assert_string_equal(deliver("2026-12-03", "id\n1\n"), "passed");
    assert_string_equal(check("2026-12-03", ""), "passed");
    assert_string_equal(deliver("2026-12-02", "id\n1\n"), "passed");
    assert_int_equal(test_shell("dqview revalidate o 2026-12-02").code, 0);
    assert_string_equal(check("2026-12-03", "--replace"), "failed 1: 1 key is in 2026-12-02");
}

static void what_cannot_be_checked_is_skipped(void)
{
    start(ID, ON_ID);
    test_write("in/1.csv", "id\n1\n");
    assert_contains(check("1", "--no-record"), "skipped: there is no history");
    assert_int_not_equal(test_shell("test -e history.db").code, 0);
    assert_contains(verdict("dqview validate in/1.csv --schema s.json"),
                    "skipped: the run has no partition");
    assert_string_equal(deliver("2026-12-01", "id\n1\n"), "passed");
    assert_contains(deliver("latest", "id\n1\n"), "skipped: its label is no time");
    assert_contains(deliver("2026-12-02..2026-12-03", "id\n2\n"), "skipped: a run of several");
    assert_int_equal(
        test_shell("dqview validate 'in/{partition}.csv' --schema s.json --no-record").code, 2);
}

static void no_record_reads_the_history_and_leaves_it_alone(void)
{
    start(ID, ON_ID);
    deliver("1", "id\n1\n");
    test_write("in/2.csv", "id\n1\n");
    test_shell("cp history.db before.db");
    assert_string_equal(check("2", "--no-record"), "failed 1: 1 key is in 1");
    assert_int_equal(test_shell("cmp history.db before.db").code, 0);
}

static void a_partition_that_cannot_be_read_is_named(void)
{
    static const char *const cases[][2] = {
        {"rm in/1.csv", "No such file"},
        {"rm in/1.csv && mkfifo in/1.csv", "not a regular file"},
        {"printf 'id\\n2\\n' > in/1.csv", "1.csv has changed since run 1"},
        {"printf 'id\\n2\\n\"' > in/1.csv", "1.csv has changed since run 1"},
        {"printf 'n\\n1\\n' > in/1.csv; dqview revalidate o 1", "column 'id' is missing"},
        {"printf 'id\\nA1\\n' > in/1.csv; dqview revalidate o 1",
         "none of its keys is of the type"},
        {"dqview validate - --schema s.json --partition 1 < in/1.csv", "a frame, a pipe"},
        {"rm history.db; dqview validate no.csv --schema s.json --partition 1", "none of its runs"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        start(ID, ON_ID);
        deliver("1", "id\n1\n");
        test_shell("%s", cases[i][0]);
        const char *said = deliver("2", "id\n2\n3\n");
        assert_contains(said, "failed: cannot read 1: ");
        assert_contains(said, cases[i][1]);
        assert_contains(deliver("3", "id\n3\n"), "failed 1: 1 key is in 2; cannot read 1: ");
        assert_string_equal(deliver("4", "id\n4\n"), "passed");
    }
}

static void no_modifier_passes_what_was_not_read(void)
{
    start(ID, ON_ID ", 'mostly': 0.5");
    deliver("1", "id\n1\n");
    assert_string_equal(deliver("2", "id\n1\n2\n3\n"), "passed 1: 1 key is in 1");
    test_shell("rm in/1.csv");
    assert_contains(deliver("3", "id\n3\n4\n5\n"), "failed 1: 1 key is in 2; cannot read 1");
    write_schema(ID, ON_ID ", 'severity': 'warn'");
    assert_contains(check("3", ""), "skipped: 1 key is in 2; cannot read 1");
    assert_string_equal(deliver("4", "id\n5\n"), "warned 1: 1 key is in 3");
}

static void one_path_for_every_delivery_is_not_taken_for_the_old_data(void)
{
    start(ID, ON_ID);
    test_write("in/today.csv", "id\n1\n");
    assert_string_equal(verdict("dqview validate in/today.csv --schema s.json --partition 1"),
                        "passed");
    test_write("in/today.csv", "id\n2\n");
    const char *said = verdict("dqview validate in/today.csv --schema s.json --partition 2");
    assert_contains(said, "failed: cannot read 1: ");
    assert_lacks(said, "key is");
}

static void an_error_hides_no_finished_run_and_no_rows_need_no_file(void)
{
    start(ID, ON_ID);
    deliver("1", "id\n1\n");
    test_shell("dqview validate no.csv --schema s.json --partition 1");
    deliver("2", "id\n");
    test_shell("rm in/2.csv");
    assert_string_equal(deliver("3", "id\n1\n"), "failed 1: 1 key is in 1");
}

static void a_key_needs_one_value_and_its_nulls_are_equal(void)
{
    start(ID ", {'name': 'part', 'type': 'String', 'nullable': true}",
          "'columns': ['id', 'part'], 'within': 1");
    deliver("1", "id,part\n1,a\n2,\n,\n,b\nbad,c\n");
    assert_string_equal(deliver("2", "id,part\n1,b\n,\n,c\nbad,b\n"), "passed");
    assert_string_equal(deliver("2", "id,part\n1,a\n2,\n2,a\n,\n,b\n"),
                        "failed 3: 3 keys are in 1");
}

static void both_sides_are_shaped_and_filtered(void)
{
    start("{'name': 'id', 'type': 'String', 'parse': 'lower(id)'}",
          ON_ID ", 'where': 'kind = `sale` AND row_number() < 4'");
    test_write("in/1.csv",
               "id;kind;day\nA;sale;1\nB;refund;1\nC;sale;0\nD;sale;1\nE;sale;1\nF;sale;1\n");
    assert_string_equal(check("1", "--delimiter ';' --where 'day = 1'"), "passed");
    assert_string_equal(deliver("2", "id,kind\nb,sale\nc,sale\nf,sale\nd,refund\n"), "passed");
    assert_string_equal(deliver("2", "id,kind\na,sale\nE,sale\n"), "failed 2: 2 keys are in 1");
}

static void an_untyped_key_is_read_as_it_is_here(void)
{
    start("", ON_ID);
    deliver("1", "id\n7\n8\n");
    assert_string_equal(deliver("2", "id\n7\nx\n"), "failed 1: 1 key is in 1");
    assert_string_equal(deliver("3", "id\n8\n"), "failed 1: 1 key is in 1");
}

static const char *deliver_parquet(const char *label, const char *type, const char *values)
{
    struct dq_error err;
    struct frame *frame = frame_new();
    struct field column = {"id", frame_column(frame, "p", type, values)->type};
    struct parquet_writer *writer = NULL;
    const char *path = test_path(test_printf("%s.parquet", label));
    assert_ok(parquet_writer_open(NULL, path, (struct audience){0}, &column, 1, &writer, &err));
    assert_ok(parquet_writer_add(writer, frame->vectors, frame->end_row, &err));
    assert_ok(parquet_writer_commit(writer, &err));
    parquet_writer_close(writer);
    frame_free(frame);
    return verdict(test_printf("dqview validate %s --schema s.json --partition %s", path, label));
}

static void keys_of_another_type_compare_by_value_or_not_at_all(void)
{
    start(ID, ON_ID);
    deliver_parquet("1", "Float64", "[1.5, 2.0]");
    deliver_parquet("2", "Int32", "[3]");
    assert_string_equal(deliver("3", "id\n1\n2\n3\n"), "failed 2: 1 key is in 2, 1 in 1");
    deliver_parquet("2", "String", "['3']");
    assert_contains(deliver("3", "id\n3\n"), "is String, which cannot be compared");
}

static void a_query_is_run_again(void)
{
    start(ID, ON_ID);
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(test_path("source.db"), &db), SQLITE_OK);
    for (int day = 1; day <= 2; day++) {
        assert_int_equal(sqlite3_exec(db,
                                      test_printf("CREATE TABLE IF NOT EXISTS t (id, day); INSERT"
                                                  " INTO t VALUES (0, %1$d), (%1$d, %1$d)",
                                                  day),
                                      NULL, NULL, NULL),
                         SQLITE_OK);
        assert_string_equal(verdict(test_printf("dqview validate source.db --schema s.json"
                                                " --partition %1$d --query"
                                                " 'SELECT id FROM t WHERE day = %1$d'",
                                                day)),
                            day == 1 ? "passed" : "failed 1: 1 key is in 1");
    }
    sqlite3_close(db);
}

static void memory_and_threads_change_nothing(void)
{
    start("{'name': 'id', 'type': 'String', 'sensitive': true}", ON_ID);
    test_shell("mkdir in; (echo id; seq -f secret%%g 1 60000) > in/1.csv;"
               "(echo id; seq -f secret%%g 50001 110000) > in/2.csv;"
               "(echo id; seq -f secret%%g 1 2 120000; echo secret1) > in/3.csv");
    check("1", "");
    check("2", "");
    static const char *const options[] = {"--threads 1", "--threads 4 --memory 64K"};
    for (size_t i = 0; i < DQ_COUNT(options); i++)
        assert_string_equal(check("3", options[i]),
                            "failed 55001: 30,000 keys are in 2, 30,000 in 1");
    assert_lacks(test_shell("dqview rows 4 " RULE "; dqview show 4 --format json").out, "secret1");
    /* Keys that cannot be spilled are no fault of the partition that they are from. */
    test_write("in/4.csv", "id\nnew\n");
    struct outcome outcome =
        test_shell("TMPDIR=$PWD/none dqview validate in/4.csv --schema s.json --partition 4"
                   " --memory 64K");
    assert_int_equal(outcome.code, 2);
    assert_lacks(outcome.err, "cannot read");
}

static const char *backlog(void)
{
    return test_shell("dqview validate 'in/{partition}.csv' --schema s.json | tail -1").out;
}

static void the_gate_and_a_backlog_see_earlier_partitions_come_and_change(void)
{
    start(ID, ON_ID);
    test_write("in/2.csv", "id\n2\n");
    test_write("in/4.csv", "id\n4\n");
    assert_contains(backlog(), "2 partitions: 2 passed");
    assert_contains(backlog(), "2 partitions: 2 unchanged");
    assert_string_equal(deliver("3", "id\n4\n"), "passed");
    assert_contains(test_shell("dqview gate o --from 4").out, "earlier partition 3 has come");
    assert_contains(backlog(), "1 failed, 2 unchanged");
    test_write("in/3.csv", "id\n3\n");
    assert_contains(backlog(), "2 passed, 1 unchanged");
    assert_int_equal(test_shell("dqview gate o").code, 0);
    test_write("in/2.csv", "id\n4\n");
    assert_contains(test_shell("dqview gate o --from 4").out, "earlier partition 2 has come");
    test_shell("rm in/2.csv");
    assert_int_equal(test_shell("dqview gate o --from 3").code, 0);
    assert_contains(backlog(), "2 partitions: 2 unchanged");
    test_write("in/5.csv", "id\n5\n");
    test_shell("mv in/3.csv aside.csv");
    assert_contains(backlog(), "1 failed, 1 unchanged");
    assert_contains(backlog(), "2 unchanged; 1 failing now");
    test_shell("mv aside.csv in/3.csv");
    assert_contains(backlog(), "1 passed, 2 unchanged");
}

static void removing_the_repeats_is_a_repair_and_a_waiver_holds(void)
{
    start("{'name': 'id', 'type': 'Int64', 'primary_key': true}", ON_ID);
    deliver("1", "id\n1\n");
    deliver("2", "id\n1\n2\n");
    assert_string_equal(deliver("2", "id\n2\n"), "passed");
    assert_int_equal(test_shell("dqview status").code, 0);
    deliver("3", "id\n2\n");
    assert_int_equal(test_shell("dqview waive o --from 3 --to 3 --reason known").code, 0);
    test_shell("dqview revalidate o --all");
    assert_int_equal(test_shell("dqview gate o").code, 0);
}

static void record_backfill(const char *labels, const char *csv)
{
    struct dq_error err;
    struct run_context context = {0};
    struct run *run = NULL;
    const char *path = test_write("in/all.csv", csv);
    struct request request = {.source = {.paths = &path, .n_paths = 1},
                              .schema_path = test_path("s.json"),
                              .partitions = test_json(labels)};
    assert_ok(history_open(test_path("history.db"), HISTORY_CREATE, &context.history, &err));
    assert_ok(validate(&request, &context, &run, &err));
    assert_int_equal(run->status, RUN_INCOMPLETE);
    run_free(run);
    history_close(context.history);
}

static void a_backfill_or_a_range_is_read_whole_if_all_of_it_is_earlier(void)
{
    start(ID, ON_ID);
    record_backfill("['1', '2', '3']", "id\n1\n2\n3\n");
    assert_string_equal(deliver("4", "id\n3\n"), "failed 1: 1 key is in 1..3");
    assert_contains(deliver("2", "id\n2\n"), "failed: cannot read 1..3: run 1 mixes its rows");
    start(ID, ON_ID);
    deliver("2026-12-01..2026-12-05", "id\n1\n");
    assert_contains(deliver("2026-12-02", "id\n2\n"), "mixes its rows");
    deliver("2026-12-03", "id\n3\n");
    assert_string_equal(deliver("2026-12-06", "id\n1\n"),
                        "failed 1: 1 key is in 2026-12-01..2026-12-05");
    deliver("2026-12-07", "id\n7\n");
    assert_string_equal(deliver("2026-12-08", "id\n3\n"), "passed");
}

static void a_store_or_a_quarantined_copy_stands_in(void)
{
    static const char *const stores[] = {"w.db", "lake/{partition}.parquet"};
    for (size_t i = 0; i < DQ_COUNT(stores); i++) {
        project_start("", "");
        test_write_json("p/dqview.json",
                        test_printf("{'quarantine': 'q', 'assets': [{'name': 'o', 'source':"
                                    " 'in/{partition}.csv', 'schema': 's.json', 'store': '%s'}]}",
                                    stores[i]));
        write_schema("{'name': 'id', 'type': 'Int64', 'parse': 'id + 100'},"
                     " {'name': 'day', 'type': 'Date', 'format': '%d.%m.%Y'}",
                     "'columns': ['id', 'day'], 'within': 3");
        test_shell("cp s.json p/");
        test_write("p/in/1.csv", "id,day\n1,02.12.2026\n");
        test_write("p/in/2.csv", "id,day\n1,02.12.2026\n2,02.12.2026\n");
        project_materialize("", 1, "o/1 passed stored; o/2 failed");
        test_shell("mv p/in/2.csv p/in/3.csv; rm p/in/1.csv");
        project_materialize("", 1, "o/3 failed");
        assert_contains(test_shell("cd p; dqview show 3").out, "; 2 keys are in 2, 1 in 1\n");
        test_write("p/in/3.csv", "id,day\n3,02.12.2026\n");
        project_materialize("", 0, "o/3 passed stored");
        assert_int_equal(test_shell("cd p; dqview materialize; dqview gate o --from 3").code, 0);
        test_shell("rm -r p/q");
        test_write("p/in/4.csv", "id,day\n4,02.12.2026\n");
        project_materialize("", 1, "o/4 failed");
    }
}

static void mistakes_are_refused_before_any_row(void)
{
    static const char *const cases[][2] = {
        {"'columns': ['id']", "the parameter 'within' is missing"},
        {"'columns': ['id'], 'within': 0", "'within' must be at least 1"},
        {"'columns': ['id'], 'within': 1001", "'within' must be at most 1000"},
        {"'columns': ['id'], 'within': '7d'", "'within' must be a whole number"},
        {"'columns': [], 'within': 1", "the rule needs its columns"},
        {"'within': 1", "the rule needs its columns"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        start(ID, cases[i][0]);
        struct outcome outcome = test_shell("dqview schema s.json");
        assert_int_equal(outcome.code, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
}

TESTS(TEST(rows_fail_whose_key_is_in_the_window),
      TEST(a_partition_never_meets_itself_or_a_later_one), TEST(what_cannot_be_checked_is_skipped),
      TEST(no_record_reads_the_history_and_leaves_it_alone),
      TEST(a_partition_that_cannot_be_read_is_named), TEST(no_modifier_passes_what_was_not_read),
      TEST(one_path_for_every_delivery_is_not_taken_for_the_old_data),
      TEST(an_error_hides_no_finished_run_and_no_rows_need_no_file),
      TEST(a_key_needs_one_value_and_its_nulls_are_equal), TEST(both_sides_are_shaped_and_filtered),
      TEST(an_untyped_key_is_read_as_it_is_here),
      TEST(keys_of_another_type_compare_by_value_or_not_at_all), TEST(a_query_is_run_again),
      TEST(memory_and_threads_change_nothing),
      TEST(the_gate_and_a_backlog_see_earlier_partitions_come_and_change),
      TEST(removing_the_repeats_is_a_repair_and_a_waiver_holds),
      TEST(a_backfill_or_a_range_is_read_whole_if_all_of_it_is_earlier),
      TEST(a_store_or_a_quarantined_copy_stands_in), TEST(mistakes_are_refused_before_any_row))
