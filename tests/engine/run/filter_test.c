#include "tests/support/projects.h"

#define ASSET(filter)                                                                              \
    "{'name': 'a', 'source': 'in.csv', 'schema': 's.json', 'store': 'a.parquet', " filter "}"
#define LATEST "'keep_latest': {'key': ['id'], 'by': 'at'}"
#define COLUMNS                                                                                    \
    "{'name': 'id', 'type': 'Int64', 'unique': true, 'nullable': true},"                           \
    "{'name': 'n', 'type': 'Int64', 'checks': ['min=0']}"

static json_t *first_run(struct outcome outcome)
{
    return json_array_get(outcome_json(outcome), 0);
}

static void the_newest_matching_row_of_each_key_is_kept(void)
{
    project_start(ASSET("'where': 'n < 100', " LATEST), COLUMNS);
    test_write("p/in.csv", "id,at,n\n"
                           "1,-1.5,1\n1,-2.5,-1\n1,9,100\n" /* where comes first */
                           "2,0.0,-1\n2,-0.0,2\n"           /* of equals, the last */
                           "3,,3\n3,5,-1\n"                 /* a null is newest */
                           ",1,-1\n,2,4\n");                /* null keys are one key */
    const json_t *run = first_run(project_materialize("", 0, "a passed stored"));
    assert_json(dq_json_member(run, "filtered"), "{'read': 9, 'where': 1, 'keep_latest': 4}");
    assert_json(project_rows("a", NULL, NULL), "[[1, 1], [2, 2], [3, 3], [null, 4]]");
}

static void later_commands_filter_alike_and_rows_keep_their_lines(void)
{
    project_start(ASSET("'where': 'n > -9', " LATEST), COLUMNS);
    test_write("p/in.csv", "id,at,n\n1,b,-9\n2,ab,-1\n2,b,-2\n2,a,-3\n3,a,1\n");
    const json_t *then = first_run(project_materialize("", 1, "a failed"));
    const json_t *now = first_run(test_shell("cd p; dqview revalidate a --format json"));
    assert_true(json_equal(dq_json_member(then, "rules"), dq_json_member(now, "rules")));
    const json_t *rows =
        outcome_json(test_shell("cd p; dqview rows 2 'n|min' --all --format json"));
    assert_int_equal(json_array_size(rows), 1);
    assert_int_equal(test_number(json_array_get(rows, 0), "line"), 4);
}

static void a_filter_hides_no_fault_in_what_it_reads(void)
{
    project_start(ASSET("'where': 'n > 0'"), COLUMNS);
    test_write("p/in.csv", "id,n\n1,abc\n2,0\n");
    const json_t *run = first_run(project_materialize("", 1, "a failed"));
    assert_int_equal(test_number(test_rule_json(run, "n|dtype"), "failed"), 1);
    test_write("p/in.csv", "id\n1\n");
    assert_non_null(test_rule_json(first_run(project_materialize("", 1, "a failed")), "n|missing"));
    project_start(ASSET(LATEST), COLUMNS);
    test_write("p/in.csv", "id,n,At\n1,1,1\n");
    assert_contains(project_materialize("", 2, "a error").err, "keep_latest: unknown column 'at'");
}

static void many_keys_spill_and_give_the_same_rows(void)
{
    enum { KEYS = 5000, ROWS = 30000 };
    static int newest[KEYS];
    struct buffer text = {0};
    uint64_t seed = 1;
    buffer_puts(&text, "id,at,n\n");
    for (int i = 0; i < ROWS; i++) {
        int id = i % KEYS, at = (int)(test_random(&seed) % 1000);
        newest[id] = DQ_MAX(newest[id], at);
        buffer_printf(&text, "%d,%d,%d\n", id, at - 500, at);
    }
    project_start(ASSET(LATEST), COLUMNS);
    test_write("p/in.csv", buffer_text(&text));
    buffer_free(&text);
    project_materialize("--memory 64K", 0, "a passed stored");
    const json_t *rows = project_rows("a", NULL, NULL);
    assert_int_equal(json_array_size(rows), KEYS);
    for (size_t i = 0; i < KEYS; i++) {
        const json_t *row = json_array_get(rows, i);
        assert_int_equal(json_integer_value(json_array_get(row, 1)),
                         newest[json_integer_value(json_array_get(row, 0))]);
    }
}

TESTS(TEST(the_newest_matching_row_of_each_key_is_kept),
      TEST(later_commands_filter_alike_and_rows_keep_their_lines),
      TEST(a_filter_hides_no_fault_in_what_it_reads), TEST(many_keys_spill_and_give_the_same_rows))
