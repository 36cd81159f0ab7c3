/* The ways in which a history could mislead, through the real commands. */
#include "tests/support/orders.h"

static void a_loosened_rule_needs_a_waiver(void)
{
    orders_start("loosened");
    deliver("p", "1,-1");
    orders_schema("true", "'min=-9'");
    assert_int_equal(dqview("revalidate orders --failing").code, 0);
    assert_string_equal(change_between(1, 2), "rule_changed");
    assert_contains(dqview("diff 1 2").out, "Same data, schema changed");
    assert_int_equal(dqview("prune --keep 1 --rebuild").code, 0);
    assert_status("rule_changed");
    assert_gate("--from p --to p", "rule_changed");
    assert_int_equal(dqview("waive orders --from p --to p --reason ' '").code, 2);
    assert_int_equal(dqview("waive orders --from p --to p --reason refunds --by ann").code, 0);
    assert_status("");
    assert_gate("--from p --to p", "");
    assert_contains(dqview("status --waived").out, "waived by ann");
}

static void renumbered_rules_are_still_the_same(void)
{
    orders_start("renumbered");
    orders_schema("true", "'min=-9', 'min=0'");
    deliver("p", "1,-1");
    orders_schema("true", "'min=0', 'min=-9'");
    deliver("p", "1,1");
    assert_string_equal(change_between(1, 2), "fixed");
    assert_status("");
}

static void a_partial_or_broken_run_is_no_recovery(void)
{
    orders_start("partial");
    deliver("p", "1,-1");
    assert_int_equal(validate_with("p", "1,-1", "--depth schema"), 0);
    assert_string_equal(change_between(1, 2), "not_compared");
    assert_int_equal(deliver("p", "1,\"open"), 2);
    assert_status("rule error");
    deliver("p", "1,1");
    assert_gate("", "");
    validate_with("p", "1,1", "--depth schema");
    assert_status("");
    assert_gate("", "partial");
}

static void runs_are_listed_newest_first_and_readers_create_nothing(void)
{
    orders_start("listed");
    assert_int_equal(dqview("runs").code, 2);
    assert_int_equal(dqview("prune").code, 2);
    assert_int_equal(test_shell("test -e listed/history.db").code, 1);
    deliver("p2", "1,-1");
    deliver("p1", "1,1");
    assert_contains(dqview("runs orders --partition p2").out, RULE);
    json_t *runs = json_of("runs --limit 1");
    assert_int_equal(json_array_size(runs), 1);
    assert_int_equal(test_number(json_array_get(runs, 0), "run"), 2);
    assert_null(json_object_get(json_array_get(runs, 0), "rules"));
}

static void prune_forgets_a_partition_only_when_asked(void)
{
    orders_start("pruned");
    deliver("p1", "1,-1");
    deliver("p1", "1,1");
    deliver("p2", "1,1");
    assert_int_equal(test_number(json_of("prune --before 2199-01-01"), "runs_left"), 2);
    assert_int_equal(test_number(json_of("prune --keep 0"), "runs_left"), 2);
    assert_contains(dqview("prune --partitions").err, "goes with --before");
    assert_int_equal(test_number(json_of("prune --partitions --before 2199-01-01"), "runs_left"),
                     0);
}

static void a_revoked_waiver_closes_the_gate_again(void)
{
    orders_start("revoked");
    deliver("2026-12-01", "1,-1");
    deliver("2026-12-02", "1,1");
    deliver("2026-12-04", "1,-1");
    assert_contains(dqview("waive orders --to 2026-12-03 --reason refunds").out, "as waiver 1.");
    assert_contains(dqview("waive orders --reason late").out, "as waiver 2.");
    assert_gate("", "");
    assert_contains(dqview("waive orders --revoke 1 --from 2026-12-01 --reason x").err,
                    "whole waiver");
    assert_contains(dqview("waive orders --revoke 1 --reason mistaken --by ann").out,
                    "reopens 2 incidents");
    assert_gate("", "missing rule");
    assert_gate("--from 2026-12-04", "");
    assert_int_equal(dqview("prune --rebuild").code, 0);
    assert_status("rule missing");
    assert_contains(dqview("waive orders --revoke 1 --reason again").err, "no waiver 1 in force");
    assert_contains(dqview("waive orders --reason agreed").out, "as waiver 3.");
    assert_status("");
}

static void assert_silencing(const char *before, const char *after, const char *rows)
{
    static int edits;
    orders_start(test_printf("silenced%d", edits++));
    orders_file("orders.json", before);
    assert_int_equal(deliver("p1", "1,-1 2,2"), 1);
    orders_file("orders.json", after);
    assert_int_equal(deliver("p1", rows), 0);
    assert_contains(dqview("diff 1 2").out, "rule changed");
    deliver("p1", "1,-1 2,4");
    assert_status("rule_changed");
    orders_file("orders.json", before);
    deliver("p1", "1,1 2,2");
    assert_lacks(kinds_under("status", "incidents"), "rule_changed");
}

#define ID "{'name': 'id', 'type': 'Int64'}"
#define AMOUNT "{'name': 'amount', 'type': 'Int64'"
#define SQL_RULE "'checks': [{'name': 'c', 'sql': 'select 1 from data where amount < 0'}]}"
#define TYPED_RULE "'checks': [{'name': 'c', 'sql': 'select 1 from data where +amount < 0'}]}"
#define EACH_RULE "'checks': [{'name': 'c', 'expr': '{column} >= 0', 'each_column': true}]}"
#define PATTERN(regex)                                                                             \
    "{'columns': [" AMOUNT ", 'pattern': '" regex                                                  \
    "', 'required': false, 'checks': ['min=0']}, " ID "]}"

static void an_edit_that_silences_a_rule_changes_it(void)
{
    static const char *const edits[][2] = {
        {"{'columns': [" ID ", " AMOUNT "}], " SQL_RULE,
         "{'columns': [" ID ", " AMOUNT ", 'parse': 'abs(amount)'}], " SQL_RULE},
        {"{'columns': [" ID ", " AMOUNT "}], " EACH_RULE, "{'columns': [" ID "], " EACH_RULE},
        {"{'columns': [" AMOUNT "}], 'checks': [{'name': 'c', 'expr': 'amount >= 0'}]}",
         "{'columns': [" AMOUNT "}, {'name': 'z', 'type': 'Int64', 'required': false}],"
         " 'checks': [{'name': 'c', 'expr': 'amount >= 0 AND z > 0'}]}"},
        {PATTERN("^amount$"), PATTERN("^amounts$")},
    };
    for (size_t i = 0; i < DQ_COUNT(edits); i++) {
        assert_silencing(edits[i][0], edits[i][1], "1,-1 2,2");
        assert_silencing(edits[i][0], edits[i][1], "1,-1 2,3");
    }
    /* No definition tells of this one, but the data is the same. */
    assert_silencing("{'columns': [" AMOUNT "}], " TYPED_RULE,
                     "{'columns': [{'name': 'amount', 'type': 'String'}], " TYPED_RULE, "1,-1 2,2");
}

static void a_silenced_rule_marks_the_partitions_after_it(void)
{
    orders_start("silenced_later");
    orders_file("orders.json", PATTERN("^amount$"));
    deliver("p1", "1,-1");
    orders_file("orders.json", PATTERN("^amounts$"));
    deliver("p2", "1,-1");
    assert_status("rule rule_changed");
}

static void an_import_from_the_future_says_so(void)
{
    orders_start("future");
    deliver("p", "1,-1");
    orders_file("m.json",
                "{'name': 'orders', 'description': null, 'columns': [" ID "], 'checks': []}");
    struct outcome outcome = dqview("import m.json --partition p --time 2199-01-01");
    assert_int_equal(outcome.code, 0);
    assert_contains(outcome.err, "2199-01-01T00:00:00Z, is in the future");
    assert_int_equal(test_number(json_array_get(json_of("runs"), 0), "run"), 1);
}

static void a_name_that_is_not_utf8_is_found_as_it_was_typed(void)
{
    orders_start("bytes");
    orders_data("p", "1,-1");
    orders_file("m.json", "{'name': 'orders', 'columns': [" ID "]}");
    assert_int_equal(dqview("import m.json --asset a\xff --partition o\xff").code, 0);
    assert_int_equal(
        dqview("validate p.csv --schema orders.json --asset a\xff --partition p\xff").code, 1);
    assert_int_equal(json_array_size(json_of("runs a\xff")), 2);
    assert_int_equal(dqview("revalidate a\xff p\xff").code, 1);
    assert_int_equal(dqview("waive a\xff --from p\xff --to p\xff --reason known").code, 0);
    assert_int_equal(dqview("gate a\xff --from p\xff --to p\xff").code, 0);
}

TESTS(TEST(a_loosened_rule_needs_a_waiver), TEST(renumbered_rules_are_still_the_same),
      TEST(a_partial_or_broken_run_is_no_recovery),
      TEST(runs_are_listed_newest_first_and_readers_create_nothing),
      TEST(prune_forgets_a_partition_only_when_asked), TEST(a_revoked_waiver_closes_the_gate_again),
      TEST(an_edit_that_silences_a_rule_changes_it),
      TEST(a_silenced_rule_marks_the_partitions_after_it), TEST(an_import_from_the_future_says_so),
      TEST(a_name_that_is_not_utf8_is_found_as_it_was_typed))
