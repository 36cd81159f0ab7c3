/* Failing rows that go away unrepaired. */
#include "tests/support/orders.h"

static void deletion_and_nulling_are_not_repair(void)
{
    orders_start("repair");
    deliver("p", "1,-1 2,-1 3,-1 4,5");
    deliver("p", "4,5 3,1 9,1 2,");
    assert_json(
        test_rule_json(json_of("diff 1 2"), RULE),
        "{'id': 'amount|min', 'change': 'improved', 'before': 3, 'after': 0, 'rows': {'fixed': 1,"
        "'still_failing': 0, 'fails_another_rule': 0, 'gone': 2, 'newly_failing': 0}}");
    const char *text = dqview("diff 1 2").out;
    assert_contains(text, "1 row that failed before is no longer in the data");
    assert_contains(text, "1 more value is null");

    deliver("p", "1,1 2,1 3,1 4,5"); /* the row comes back, mended */
    assert_string_equal(change_between(1, 3), "fixed");
    assert_int_equal(dqview("prune --evidence --keep 1").code, 0);
    assert_contains(dqview("diff 1 3").out, "pruned");
}

static void without_a_key_only_counts_are_compared(void)
{
    orders_start("keyless");
    orders_schema("false", "'min=0'");
    deliver("p", "1,-1 2,5");
    deliver("p", "2,5");
    assert_string_equal(change_between(1, 2), "improved");
    assert_contains(dqview("diff 1 2").out, "no primary key");
}

static void assert_lost(const char *key, const char *before, const char *after, const char *options)
{
    static int cases;
    orders_start(test_printf("lost%d", cases++));
    orders_schema(key, "'min=0'");
    deliver("p", before);
    assert_int_equal(validate_with("p", after, options), 0);
    assert_gate("", "rows_lost");
    if (!strstr(options, "--replace"))
        assert_string_equal(change_between(1, 2), "improved");
    validate_with("p", after, options);
    assert_int_equal(dqview("prune --keep 1 --rebuild").code, 0);
    assert_status("rows_lost");
    deliver("p", "1,1 2,5");
    assert_status("");
}

static void failing_rows_that_go_away_are_an_incident_until_they_return(void)
{
    for (int keyed = 0; keyed < 2; keyed++) {
        const char *key = keyed ? "true" : "false";
        assert_lost(key, "1,-1 2,5", "2,5", "");
        assert_lost(key, "1,-1 2,5", "1, 2,5", "");
        assert_lost(key, "1,-1 2,5", "1,-1 2,5", "--where 'amount >= 0'");
        assert_lost(key, "1,x 2,5", "2,5", "--replace");
        assert_lost(key, "1,x 2,5", "1, 2,5", "--replace");
    }
}

static void keys_show_a_loss_that_counts_hide(void)
{
    assert_lost("true", "1,-1 2,5", "2,5 3,5 4,5", "");
    assert_lost("true", "1,-1 2,5", "2,5 3,5 4,5", "--replace");
    assert_lost("true", "1,-1 2,", "1, 2,5", "");
}

static void a_loss_outlasts_the_repair_of_the_other_rows_and_its_evidence(void)
{
    orders_start("outlasts");
    deliver("p", "1,-1 2,-1 3,5");
    deliver("p", "2,-1 3,5 4,5");
    assert_status("rule rows_lost");
    assert_int_equal(dqview("prune --evidence").code, 0);
    deliver("p", "2,1 3,5 4,5");
    assert_contains(dqview("status").out, "p: 1 row that failed is gone or null");
    deliver("p", "1,1 2,1 3,5 4,5");
    assert_status("");
}

static void a_loss_outlasts_an_edit_of_its_rule(void)
{
    orders_start("edited");
    deliver("p", "1,-1 2,5");
    deliver("p", "2,5");
    orders_schema("true", "'min=-9'");
    deliver("p", "2,5");
    assert_status("rows_lost");
    deliver("p", "1,-1 2,5"); /* as bad as it was */
    assert_status("rows_lost");
    assert_gate("", "rows_lost");
    assert_contains(dqview("status").out, "went unrepaired, and the rule has changed since");
    orders_schema("true", "'min=0'");
    deliver("p", "1,1 2,5");
    assert_status("");
}

static void a_waiver_accepts_one_loss_and_not_the_next(void)
{
    orders_start("waived_loss");
    deliver("p", "1,-1 2,5 3,5");
    assert_contains(in_folder("sed -i 2d p.csv; dqview revalidate orders").err, "rows_lost");
    assert_contains(dqview("waive orders --rule rows_lost --reason test").out, "Waived 1 incident");
    deliver("p", "2,6 3,5");
    assert_gate("", "");
    deliver("p", "2,-1 3,5");
    deliver("p", "3,5");
    assert_gate("", "rows_lost");
}

static void assert_repair(const char *columns, const char *before, const char *after)
{
    static int cases;
    orders_start(test_printf("repaired%d", cases++));
    orders_file("orders.json", test_printf("{'columns': [%s]}", columns));
    assert_int_equal(deliver("p", before), 1);
    assert_int_equal(deliver("p", after), 0);
    assert_gate("", "");
}

#define KEY "{'name': 'id', 'type': 'Int64', 'primary_key': true, 'checks': ['min=0']}, "
#define NO_KEY "{'name': 'id', 'type': 'Int64'}, "
#define AMOUNT(more) "{'name': 'amount', 'type': 'Int64', 'checks': ['min=0'], " more "}"

static void a_true_repair_loses_nothing(void)
{
    assert_repair(KEY AMOUNT("'nullable': true"), "1,-1 1,2 1,2 2,5", "1,2 2,5");
    assert_repair(KEY AMOUNT("'nullable': true"), "1,-1 2,5 3,5", "1,1 4, 5,");
    assert_repair(KEY AMOUNT("'nullable': true"), "-1,-1 2,5", "1,1 2,5");
    assert_repair(KEY AMOUNT("'nullable': false"), "1, 2,5", "1,1 2,5");
    assert_repair(KEY AMOUNT("'unique': true"), "1,5 2,5 3,6", "1,5 3,6");
    assert_repair(NO_KEY AMOUNT("'unique': true"), "1,5 2,5 3,6 4,6", "1,5 3,6");
    assert_repair(NO_KEY AMOUNT("'nullable': true"), "1,x 2,5", "1,1 2,5");
}

static void removing_every_copy_of_a_key_is_no_repair(void)
{
    orders_start("copies");
    deliver("p", "1,1 1,1 2,5 2,5");
    deliver("p", "2,5");
    assert_status("rows_lost");
}

static void an_aggregate_can_lose_its_rows_too(void)
{
    orders_start("aggregate");
    orders_file(
        "orders.json",
        "{'columns': [" NO_KEY "{'name': 'amount', 'type': 'Int64'}], 'checks': ["
        "{'name': 'low', 'expr': 'max(amount) < 9'}, {'name': 'few', 'expr': 'count(*) < 2'}]}");
    deliver("p", "1,9 2,5");
    deliver("p", "2,5");
    assert_status("rows_lost");
    assert_contains(dqview("status").out, "low");
}

static void a_comparison_tells_a_filter_from_the_data(void)
{
    orders_start("filtered");
    deliver("p", "1,-1 2,5");
    validate_with("p", "1,-1 2,5", "--where 'amount >= 0'");
    assert_contains(dqview("diff 1 2").out, "Same data, filter changed, same schema");
}

TESTS(TEST(a_loss_outlasts_an_edit_of_its_rule), TEST(deletion_and_nulling_are_not_repair),
      TEST(without_a_key_only_counts_are_compared),
      TEST(failing_rows_that_go_away_are_an_incident_until_they_return),
      TEST(keys_show_a_loss_that_counts_hide),
      TEST(a_loss_outlasts_the_repair_of_the_other_rows_and_its_evidence),
      TEST(a_waiver_accepts_one_loss_and_not_the_next), TEST(a_true_repair_loses_nothing),
      TEST(removing_every_copy_of_a_key_is_no_repair), TEST(an_aggregate_can_lose_its_rows_too),
      TEST(a_comparison_tells_a_filter_from_the_data))
