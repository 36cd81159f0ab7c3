/* Every path that starts threads, under ThreadSanitizer, with the answer that one thread gives. */
#include "tests/faults/faults.h"
#include "tests/support/lake.h"

/* The sanitizer cannot start where the kernel spreads addresses over more bits than it knows. */
#define UNSPREAD "$(setarch -R true 2>/dev/null && echo setarch -R) "
#define SUPPRESSED "TSAN_OPTIONS=\"suppressions='$ROOT/tests/faults/tsan.supp'\" "
#define WATCHED SUPPRESSED UNSPREAD "\"$ROOT/build/tsan/dqview\""

static void assert_clean(const char *arguments)
{
    struct outcome one = test_shell(FAST " %s --threads 1", arguments);
    struct outcome four = test_shell(WATCHED " %s --threads 4", arguments);
    assert_lacks(four.err, "ThreadSanitizer");
    assert_int_equal(four.code, one.code);
    assert_string_equal(four.out, one.out);
    assert_true(one.out[0] != '\0');
}

/* A rule of each kind that workers share state for. */
static void write_schema(void)
{
    test_write("parents.csv", "amount\n1\n2\n3\n");
    test_write_json(
        "all.json",
        "{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': true},"
        " {'name': 'amount', 'type': 'Int64', 'unique': true, 'checks': ['min=0']},"
        " {'name': 'platform', 'type': 'String', 'checks': ['regex=`\\\\\\\\bweb`']}],"
        " 'checks': [{'name': 'groups', 'expr': 'count(*) < 200', 'group_by': ['amount']},"
        " {'name': 'runs', 'expr': 'median(amount) > 3', 'group_by': ['id']},"
        " {'name': 'spread', 'expr': 'median(amount) > count(DISTINCT amount) + avg(amount)'},"
        " {'name': 'query', 'sql': 'SELECT id FROM data WHERE amount = -1'},"
        " {'rule': 'expect_column_values_to_be_increasing', 'column': 'amount'},"
        " {'rule': 'foreign_key', 'columns': ['amount'],"
        "  'references': {'source': 'parents.csv', 'columns': ['amount']}}]}");
}

static void a_folder_with_every_kind_of_rule(void)
{
    write_schema();
    fault_write_orders(5000, true);
    test_shell("mkdir parts; for i in 1 2 3 4 5 6; do cp orders.csv parts/$i.csv; done");
    assert_clean("validate parts --schema all.json --no-record --memory 1M");
    assert_clean("profile parts");
}

static void text_files_in_several_pieces(void)
{
    fault_write_orders(250000, true);
    test_shell("awk -F, 'NR > 1 && NR < 80000 { printf \"{\\\"id\\\": %%s, \\\"amount\\\": %%s,"
               " \\\"platform\\\": \\\"%%s\\\"}\\n\", $1, $2, $3 }' orders.csv > orders.jsonl");
    assert_clean("validate orders.csv --schema orders.json --no-record");
    assert_clean("validate orders.jsonl --schema orders.json --no-record");
}

static void parquet_files(void)
{
    test_shell("mkdir lake; for i in 1 2 3 4 5 6 7 8; do"
               " cp \"$ROOT\"/tests/data/parquet/series-fallback.parquet lake/$i.parquet; done");
    assert_clean("profile lake");
}

static void storing_a_row_group_and_reading_it_ahead(void)
{
    fault_write_orders(200000, false);
    test_write_json("dqview.json", "{'assets': [{'name': 'orders', 'source': 'orders.csv',"
                                   " 'schema': 'orders.json', 'store': 'orders.parquet'}]}");
    struct outcome stored = test_shell(WATCHED " materialize --threads 4");
    assert_lacks(stored.err, "ThreadSanitizer");
    assert_int_equal(stored.code, 0);
    assert_clean("validate orders.parquet --schema orders.json --no-record");
}

/* Several pieces, which are more than a SQLite store stages in memory. */
static void write_project_of_both_stores(void)
{
    fault_write_orders(30000, false);
    test_shell("rm -rf pieces; mkdir pieces; awk 'NR == 1 { head = $0; next }"
               " { file = \"pieces/\" NR %% 6 \".csv\" } NR < 8 { print head > file }"
               " { print > file }' orders.csv");
    test_write_json(
        "dqview.json",
        "{'history': 'out/history.db', 'assets': ["
        " {'name': 'a', 'source': 'pieces', 'schema': 'orders.json', 'store': 'out/w.db'},"
        " {'name': 'b', 'source': 'pieces', 'schema': 'orders.json',"
        "  'store': 'out/b.parquet'}]}");
}

#define EMPTY_STORES "rm -rf out; mkdir out"

static void workers_take_turns_at_a_store(void)
{
    write_project_of_both_stores();
    struct outcome stored = test_shell(EMPTY_STORES "; " WATCHED " materialize --threads 4");
    assert_lacks(stored.err, "ThreadSanitizer");
    assert_int_equal(stored.code, 0);
}

/* `timeout` turns a deadlock into another exit code. */
static void check_stored_or_refused(struct outcome outcome, struct outcome unharmed)
{
    assert_int_equal(unharmed.code, 0);
    assert_lacks(outcome.err, "Sanitizer");
    if (outcome.code == 0)
        assert_int_equal(test_shell("cmp out/w.db w.db && cmp out/b.parquet b.parquet").code, 0);
    else
        assert_int_equal(outcome.code, 2);
}

static void no_worker_waits_for_one_that_has_failed(void)
{
    static const char *const faults[] = {"memory", "disk", "interrupt"};
    write_project_of_both_stores();
    test_shell(EMPTY_STORES "; " FAST " materialize --threads 1; mv out/w.db out/b.parquet .");
    for (size_t i = 0; i < DQ_COUNT(faults); i++) {
        struct trial trial = {faults[i], EMPTY_STORES,
                              "timeout -s KILL 60 " FAST " materialize --threads 4", 10,
                              check_stored_or_refused};
        assert_true(fault_try(&trial) > 0);
    }
}

static void partitions_side_by_side(void)
{
    lake_fill(30, 0);
    lake_write_schema(
        0, "{'name': 'digits', 'expr': 'regexp_matches(CAST(n AS VARCHAR), `^[0-9]+$`)'}");
    for (uint64_t seed = 1; seed <= 2; seed++) {
        struct outcome loaded = test_shell(
            WATCHED " validate 'lake/{partition}.csv' --schema n.json --threads 4 --memory 2M");
        assert_lacks(loaded.err, "ThreadSanitizer");
        assert_contains(loaded.out, "n: 29 partitions");
        lake_fill(30, seed);
    }
    assert_clean("backtest n --expr 'n < 40'");
    assert_clean("revalidate n --all --no-record");
}

static void an_error_stops_every_thread(void)
{
    fault_write_orders(250000, true);
    struct outcome outcome =
        test_shell("echo 1,2 >> orders.csv; " WATCHED VALIDATE_ORDERS " --threads 4");
    assert_lacks(outcome.err, "ThreadSanitizer");
    assert_could_not_run(outcome, "line 250002");
}

static void the_jobs_of_the_browser(void)
{
    struct outcome outcome = test_shell("cd \"$ROOT\" && " UNSPREAD "build/tsan/tasks_test");
    assert_lacks(outcome.err, "ThreadSanitizer");
    assert_int_equal(outcome.code, 0);
}

TESTS(TEST(a_folder_with_every_kind_of_rule), TEST(text_files_in_several_pieces),
      TEST(parquet_files), TEST(storing_a_row_group_and_reading_it_ahead),
      TEST(workers_take_turns_at_a_store), TEST(no_worker_waits_for_one_that_has_failed),
      TEST(partitions_side_by_side), TEST(an_error_stops_every_thread),
      TEST(the_jobs_of_the_browser))
