/* A Delta table under the commands, as it changes. */
#include "tests/support/delta.h"

#define VALIDATE "dqview validate 't/day={partition}' --schema ../n.json"

/* In the table's parent folder, which has a history of its own. */
static struct outcome run(const char *command)
{
    return test_shell("cd %s/.. && export DQVIEW_HISTORY=history.db && %s", delta_at(""), command);
}

static const char *day(int number, const char *name, int first, int last)
{
    return delta_numbers(name, first, last, test_printf("'day': '2026-12-0%d'", number));
}

static const char *start(void)
{
    return test_printf(PROTOCOL ", %s", delta_metadata(COLUMN_N ", {'name': 'day', 'type': 'date'}",
                                                       "'day'", "none"));
}

/* The first day passes, and the second has two rows that fail. */
static void write_table(void)
{
    test_write_json("n.json", "{'extra_columns': 'keep', 'columns': [{'name': 'n', 'type': "
                              "'Int64', 'checks': ['max=5']}]}");
    delta_new();
    delta_commit(0, "%s, %s", start(), day(1, "a.parquet", 1, 3));
    delta_commit(1, "%s", day(2, "b.parquet", 4, 7));
}

static void repair_second_day(void)
{
    delta_commit(2, "%s, %s", delta_remove("b.parquet", ""), day(2, "c.parquet", 4, 5));
}

static json_t *table_version(const char *command)
{
    json_t *shown = outcome_json(run(command));
    assert_null(json_object_get(shown, "table_version"));
    return json_object_get(json_object_get(shown, "source"), "table_version");
}

static void a_backlog_validates_only_the_partitions_that_changed(void)
{
    write_table();
    assert_int_equal(run(VALIDATE).code, 1);
    assert_json(table_version("dqview show 1 --format json"), "1");
    assert_contains(run("dqview show 1").out, "table version  1\n");
    repair_second_day();
    assert_int_equal(run("dqview gate n --to 2026-12-01").code, 0);
    assert_int_equal(run(VALIDATE).code, 0);
    assert_int_equal(json_array_size(outcome_json(run("dqview runs --format json"))), 3);
    assert_json(table_version("dqview show 3 --format json"), "2");
}

static void a_pass_of_an_old_version_says_nothing_of_the_table_now(void)
{
    write_table();
    assert_int_equal(run("dqview validate t --schema ../n.json --at-version 0").code, 0);
    assert_contains(run("dqview show 1").out, "version 0 was asked for");
    struct outcome gate = run("dqview gate n");
    assert_int_equal(gate.code, 1);
    assert_contains(gate.out, "changed");
    assert_int_equal(run("dqview revalidate n").code, 1);
    assert_json(table_version("dqview show 2 --format json"), "1");
}

static void a_run_is_read_again_after_an_overwrite(void)
{
    write_table();
    run(VALIDATE);
    const char *rows = run("dqview rows 2 'n|max' --all").out;
    assert_contains(rows, "b.parquet");
    repair_second_day();
    assert_string_equal(run("dqview rows 2 'n|max' --all").out, rows);
    struct outcome tried = run("dqview backtest n --expr 'n != 7'");
    assert_lacks(tried.out, "changed");
    assert_contains(tried.out, "2026-12-02");
    delta_commit(3, "%s", delta_remove("c.parquet", ""));
    assert_string_equal(run("dqview rows 2 'n|max' --all").out, rows);
    assert_contains(run("rm t/b.parquet; dqview rows 2 'n|max' --all").err,
                    "version 1 needs this file");
}

static void an_unchanged_partition_outlasts_its_version(void)
{
    write_table();
    run(VALIDATE);
    delta_log("00000000000000000005.checkpoint.parquet",
              test_printf("%s, %s", start(), day(2, "b.parquet", 4, 7)));
    assert_contains(run("rm t/_delta_log/*.json; dqview rows 2 'n|max' --all").out, "b.parquet");
}

static void a_table_that_was_made_anew_is_not_the_runs(void)
{
    write_table();
    run(VALIDATE);
    delta_commit(1, "%s", day(2, "other.parquet", 5, 7));
    assert_contains(run("dqview rows 2 'n|max' --all").err, "has changed since run 2");
}

static void a_table_is_a_parent_and_a_projects_source(void)
{
    write_table();
    test_write("child.csv", "n\n1\n7\n");
    test_write_json(
        "child.json",
        test_printf("{'columns': [{'name': 'n', 'type': 'Int64', 'checks': [{'rule': "
                    "'foreign_key', 'references': {'source': '%s', 'columns': ['n']}}]}]}",
                    delta_at("")));
    test_write_json(
        "dqview.json",
        test_printf("{'history': 'project.db', 'quarantine': 'rejected', 'assets': [{'name': 'n', "
                    "'source': '%s', 'schema': 'n.json', 'store': 'out/{partition}.parquet'}]}",
                    delta_at("day={partition}")));
    assert_int_equal(run("dqview validate ../child.csv --schema ../child.json").code, 0);
    assert_contains(test_shell("dqview materialize").out, "quarantined as");
    repair_second_day();
    assert_int_equal(run("dqview gate child").code, 1);
    assert_int_equal(run("dqview revalidate child").code, 1);
    assert_int_equal(test_shell("dqview materialize").code, 0);
    assert_rows(read_file(test_path("out"), ""),
                "[[1, '2026-12-01'], [2, '2026-12-01'], [3, '2026-12-01'], [4, '2026-12-02'], [5, "
                "'2026-12-02']]");
    assert_contains(run("dqview infer t").out, "\"Date\"");
    assert_contains(run("dqview profile t --at-version 1").out, "7 rows");
}

TESTS(TEST(a_backlog_validates_only_the_partitions_that_changed),
      TEST(a_pass_of_an_old_version_says_nothing_of_the_table_now),
      TEST(a_run_is_read_again_after_an_overwrite),
      TEST(an_unchanged_partition_outlasts_its_version),
      TEST(a_table_that_was_made_anew_is_not_the_runs),
      TEST(a_table_is_a_parent_and_a_projects_source))
