/* Which partitions run, and what a failure holds back. */
#include "tests/support/projects.h"

#define COLUMNS                                                                                    \
    "{'name': 'id', 'type': 'Int64', 'primary_key': true},"                                        \
    "{'name': 'n', 'type': 'Int64', 'checks': ['min=0']}"
#define ORDERS                                                                                     \
    "{'name': 'orders', 'source': 'in/{partition}.csv', 'schema': 's.json', 'store': 'w.db'}"
#define TOTAL                                                                                      \
    "{'name': 'total', 'query': 'SELECT sum(n) AS n FROM orders', 'store': 'w.db',"                \
    " 'deps': ['orders']}"
#define LAKE                                                                                       \
    "{'name': 'lake', 'source': 'in/{partition}.csv', 'schema': 's.json',"                         \
    " 'store': 'lake/{partition}.parquet'}"

static void only_what_is_new_or_changed_runs(void)
{
    project_start(TOTAL "," ORDERS, COLUMNS);
    test_write("p/in/p10.csv", "id,n\n1,5\n");
    test_write("p/in/p2.csv", "id,n\n2,6\n3,7\n");
    test_write("p/in/_draft.csv", "id,n\n");
    project_materialize("", 0,
                        "orders/p2 passed stored; orders/p10 passed stored; total passed stored");
    test_write("p/in/p10.csv", "id,n\n1,5\n");
    assert_contains(project_materialize("", 0, "").err, "orders is up to date");
    test_write("p/in/p2.csv", "id,n\n3,1\n");
    project_materialize("", 0, "orders/p2 passed stored; total passed stored");
    assert_json(project_rows("orders", NULL, NULL), "[[1, 5], [3, 1]]");
    assert_json(project_rows("orders", "p10", NULL), "[[1, 5]]");
    assert_json(project_rows("total", NULL, NULL), "[[6]]");
    project_materialize("orders --partition p10", 0, "orders/p10 passed stored");
}

static void a_new_schema_or_a_lost_store_counts_as_a_change(void)
{
    project_start(ORDERS "," LAKE, COLUMNS);
    test_write("p/in/a.csv", "id,n\n1,5\n");
    const char *both = "orders/a passed stored; lake/a passed stored";
    project_materialize("", 0, both);
    test_shell("rm p/w.db p/lake/a.parquet");
    project_materialize("", 0, both);
    project_select("DELETE FROM orders");
    project_materialize("", 0, "orders/a passed stored");
    project_write_schema("{'name': 'id', 'type': 'Int64', 'primary_key': true},"
                         "{'name': 'n', 'type': 'Int64', 'checks': ['min=1']}");
    project_materialize("", 0, both);
}

static void a_failure_stores_nothing_and_holds_back_dependants(void)
{
    project_start(ORDERS "," TOTAL "," LAKE, COLUMNS);
    test_write("p/in/a.csv", "id,n\n1,5\n");
    project_materialize("", 0, "orders/a passed stored; total passed stored; lake/a passed stored");
    test_write("p/in/a.csv", "id,n\n1,9\n2,-1\n");
    test_write("p/in/b.csv", "id,n\n7,7\n");
    project_materialize("", 1,
                        "orders/a failed; orders/b passed stored; total skipped;"
                        " lake/a failed; lake/b passed stored");
    assert_json(project_rows("orders", "a", NULL), "[[1, 5]]");
    assert_json(project_rows("lake", NULL, NULL), "[[1, 5], [7, 7]]");
    assert_string_equal(test_shell("ls -A p/lake").out, "a.parquet\nb.parquet\n");
    project_materialize("orders total", 1, "orders/a failed; total skipped");
    project_materialize("total", 1, "total skipped");
    assert_json(project_rows("total", NULL, NULL), "[[5]]");

    /* The stored data is back, but the history must hear that it passes. */
    test_write("p/in/a.csv", "id,n\n1,5\n");
    project_materialize("orders total", 0, "orders/a passed stored; total passed stored");
}

static void a_current_dependant_is_skipped_without_losing_its_verdict(void)
{
    project_start(ORDERS "," TOTAL, COLUMNS);
    test_write("p/in/a.csv", "id,n\n1,5\n");
    project_materialize("", 0, "orders/a passed stored; total passed stored");
    test_write("p/in/b.csv", "id,n\n\"");
    struct outcome outcome = project_materialize("", 2, "orders/b error; total skipped");
    assert_null(dq_json_member(json_array_get(outcome_json(outcome), 1), "run"));
}

static void mistakes_are_found_before_anything_is_written(void)
{
    project_start(ORDERS "," TOTAL, COLUMNS);
    test_write("p/in/a.csv", "id,n\n1,5\n");
    assert_contains(project_materialize("order", 2, "").err, "did you mean 'orders'");
    assert_contains(project_materialize("--partition ../../x", 2, "").err, "hold a /");
    project_write_schema("{'name': 'id', 'type': 'Int46'}");
    assert_contains(project_materialize("", 2, "").err, "s.json");
    assert_string_equal(test_shell("ls -A p").out, "dqview.json\nin\ns.json\n");
}

static void the_pudl_example_does_what_its_page_says(void)
{
    assert_int_equal(test_shell("rm -rf p; cp -r \"$ROOT\"/examples/pudl p").code, 0);
    project_materialize("", 0,
                        "plants/2021 passed stored; plants/2022 passed stored;"
                        " utilities passed stored; capacity_by_year passed stored");
    assert_json(project_rows("capacity_by_year", NULL, NULL),
                "[['Harbour Light', 2021, 45.5], ['Harbour Light', 2022, null],"
                " ['Upper Valley Energy', 2020, 110.0], ['Upper Valley Energy', 2021, 120.0],"
                " ['Upper Valley Energy', 2022, 125.0]]");
    struct outcome keys = test_shell("cd p && dqview check-keys pudl.sqlite");
    assert_int_equal(keys.code, 1);
    assert_contains(keys.out, "utility_id -> utilities(id): 1 orphan");
    assert_contains(keys.out, "\"C003\"");
}

TESTS(TEST(only_what_is_new_or_changed_runs), TEST(a_new_schema_or_a_lost_store_counts_as_a_change),
      TEST(a_failure_stores_nothing_and_holds_back_dependants),
      TEST(a_current_dependant_is_skipped_without_losing_its_verdict),
      TEST(mistakes_are_found_before_anything_is_written),
      TEST(the_pudl_example_does_what_its_page_says))
