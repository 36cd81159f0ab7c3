/* What materialize accepts, and what the gate then says. */
#include "tests/support/projects.h"

#define COLUMNS                                                                                    \
    "{'name': 'id', 'type': 'Int64', 'primary_key': true},"                                        \
    "{'name': 'n', 'type': 'Int64', 'checks': ['min=0']}"
#define UP(store) "{'name': 'up', 'source': 'up.csv', 'schema': 's.json'" store "}"
#define DOWN                                                                                       \
    "{'name': 'down', 'source': 'down.csv', 'schema': 's.json', 'store': 'w.db', 'deps': ['up']}"
#define IN_SQLITE ", 'store': 'w.db'"

static void start(const char *assets, const char *rows)
{
    project_start(assets, COLUMNS);
    test_write("p/up.csv", test_printf("id,n\n%s", rows));
    test_write("p/down.csv", "id,n\n1,1\n");
}

static struct outcome in_project(const char *command)
{
    return test_shell("cd p && %s", command);
}

static void assert_blocker(const char *kind)
{
    struct outcome outcome = in_project("dqview gate up --format json");
    const json_t *blockers = dq_json_member(outcome_json(outcome), "blockers");
    assert_int_equal(json_array_size(blockers), kind != NULL);
    assert_true(!kind ||
                dq_json_is_word(dq_json_member(json_array_get(blockers, 0), "kind"), kind));
}

static void a_partial_run_clears_no_upstream_asset(void)
{
    start(UP(IN_SQLITE) "," DOWN, "1,-1\n");
    project_materialize("up", 1, "up failed");
    in_project("dqview validate up.csv --schema s.json --asset up --depth schema");
    project_materialize("down", 1, "down skipped");
    test_write("p/up.csv", "id,n\n1,1\n");
    in_project("dqview revalidate up");
    assert_contains(project_materialize("down", 1, "down skipped").out, "up is not stored");

    start(UP("") "," DOWN, "1,-1\n");
    in_project("dqview validate up.csv --schema s.json --asset up --depth schema");
    assert_contains(project_materialize("down", 1, "down skipped").out, "up was not fully checked");
}

static void an_incomplete_run_is_neither_stored_nor_quarantined(void)
{
    start(UP(IN_SQLITE) "," DOWN, "1,1\n");
    project_write_schema("{'name': 'n', 'type': 'Int64', 'checks': ['min=0', 'n is odd']}");
    project_materialize("up", 2, "up incomplete");
    assert_int_equal(in_project("test -e rejected").code, 1);
    in_project("dqview waive up --reason x");
    project_materialize("down", 1, "down skipped");
    test_write("p/up.csv", "id,n\n1,-1\n");
    project_materialize("up", 1, "up failed");
    in_project("dqview waive up --reason x");
    project_materialize("up", 1, "up failed");
    project_materialize("up --allow-skipped", 0, "up failed stored");
    project_materialize("up", 1, "up failed");
}

static void the_gate_waits_for_the_store(void)
{
    start(UP(IN_SQLITE), "1,-1\n");
    project_materialize("", 1, "up failed");
    assert_blocker("rule");
    test_write("p/up.csv", "id,n\n1,1\n");
    in_project("dqview revalidate up");
    assert_blocker("not_stored");
    project_materialize("", 0, "up passed stored");
    in_project("dqview revalidate up; dqview prune --keep 1");
    assert_blocker(NULL);
    in_project("rm w.db");
    assert_blocker("not_stored");
    test_write_json("p/dqview.json", "{'assets': [" UP("") "]}");
    project_materialize("", 0, "");
    assert_blocker(NULL);
}

static void a_waived_partition_is_stored_while_its_waiver_holds(void)
{
    start(UP(IN_SQLITE) "," DOWN, "1,-1\n");
    project_materialize("", 1, "up failed; down skipped");
    in_project("dqview waive up --reason refund");
    assert_blocker("not_stored");
    project_materialize("", 0, "up failed stored; down passed stored");
    assert_string_equal(project_select("SELECT n FROM up"), "-1");
    assert_blocker(NULL);
    project_materialize("", 0, "");
    test_write("p/up.csv", "id,n\n1,-2\n");
    project_materialize("up", 1, "up failed");
    assert_string_equal(project_select("SELECT n FROM up"), "-1");

    start(UP("") "," DOWN, "1,-1\n");
    project_materialize("up", 1, "up failed");
    in_project("dqview waive up --reason refund");
    project_materialize("", 0, "down passed stored");
}

static void a_waiver_stores_nothing_that_the_store_would_alter(void)
{
    static const char *const unfit[] = {"1,1\n1,2\n", ",1\n", "1,\n", "1,x\n"};
    for (size_t i = 0; i < DQ_COUNT(unfit); i++) {
        start(UP(IN_SQLITE), unfit[i]);
        project_materialize("", 1, "up failed");
        in_project("dqview waive up --reason x");
        assert_contains(project_materialize("", 2, "up failed").err, "its store cannot hold it");
        assert_blocker("not_stored");
    }
    start(UP(", 'store': 'up.parquet'"), unfit[0]);
    project_materialize("", 1, "up failed");
    in_project("dqview waive up --reason x");
    project_materialize("", 0, "up failed stored");
    assert_json(project_rows("up", NULL, NULL), "[[1, 1], [1, 2]]");
}

static void a_quarantined_copy_speaks_for_no_new_delivery(void)
{
    start(UP(IN_SQLITE), "1,-1\n");
    project_materialize("", 1, "up failed");
    in_project("dqview waive up --reason refund; dqview materialize; rm up.csv");
    assert_contains(in_project("dqview revalidate up").out, "Same data");
    assert_blocker(NULL);
    test_write("p/up.csv", "id,n\n1,-5\n");
    assert_blocker("changed");
}

static void a_changed_parent_runs_its_stored_children_again(void)
{
    start(UP(IN_SQLITE), "1,1\n");
    test_write_json(
        "p/s.json",
        "{'columns': [" COLUMNS "], 'checks': [{'name': 'known', 'rule': 'foreign_key',"
        "'columns': ['id'], 'references': {'source': 'down.csv', 'columns': ['id']}}]}");
    project_materialize("", 0, "up passed stored");
    project_materialize("", 0, "");
    test_write("p/down.csv", "id,n\n2,1\n");
    project_materialize("", 1, "up failed");
}

TESTS(TEST(a_partial_run_clears_no_upstream_asset),
      TEST(an_incomplete_run_is_neither_stored_nor_quarantined), TEST(the_gate_waits_for_the_store),
      TEST(a_waived_partition_is_stored_while_its_waiver_holds),
      TEST(a_waiver_stores_nothing_that_the_store_would_alter),
      TEST(a_quarantined_copy_speaks_for_no_new_delivery),
      TEST(a_changed_parent_runs_its_stored_children_again))
