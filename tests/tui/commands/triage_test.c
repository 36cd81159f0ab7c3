/* The ways in which a history could mislead, through the real commands. */
#include "tests/support/runs.h"

#define RULE "amount|min"

static const char *folder;

static struct outcome dqview(const char *arguments)
{
    return test_shell("cd %s && dqview %s", folder, arguments);
}

static json_t *json_of(const char *arguments)
{
    return outcome_json(dqview(test_printf("%s --format json", arguments)));
}

static void write_schema(const char *key, const char *checks)
{
    test_write_json(
        test_printf("%s/orders.json", folder),
        test_printf("{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': %s},"
                    "{'name': 'amount', 'type': 'Int64', 'nullable': true, 'checks': [%s]}]}",
                    key, checks));
}

static void start(const char *name)
{
    folder = name;
    write_schema("true", "'min=0'");
}

/* `rows` has spaces for line ends. */
static void write_data(const char *partition, const char *rows)
{
    char *text = arena_printf(test_arena(), "id,amount %s ", rows);
    for (char *space = text; (space = strchr(space, ' '));)
        *space = '\n';
    test_write(test_printf("%s/%s.csv", folder, partition), text);
}

static int validate_with(const char *partition, const char *rows, const char *options)
{
    write_data(partition, rows);
    return dqview(test_printf("validate %s.csv --schema orders.json --partition %s %s", partition,
                              partition, options))
        .code;
}

static int deliver(const char *partition, const char *rows)
{
    return validate_with(partition, rows, "");
}

static const char *change_between(int before, int after)
{
    return dq_json_text(dq_json_member(
        test_rule_json(json_of(test_printf("diff %d %d", before, after)), RULE), "change"));
}

/* The kinds of the items under `key`, with spaces between. */
static const char *kinds(const char *arguments, const char *key)
{
    struct outcome outcome = dqview(test_printf("%s --format json", arguments));
    json_t *items = dq_json_member(outcome_json(outcome), key);
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(items); i++)
        buffer_printf(&text, "%s%s", i ? " " : "",
                      dq_json_text(dq_json_member(json_array_get(items, i), "kind")));
    assert_int_equal(outcome.code, json_array_size(items) > 0);
    return arena_take_text(test_arena(), &text);
}

#define assert_status(expected) assert_string_equal(kinds("status", "incidents"), expected)
#define assert_gate(range, expected)                                                               \
    assert_string_equal(kinds("gate orders " range, "blockers"), expected)

static void deletion_and_nulling_are_not_repair(void)
{
    start("repair");
    deliver("p", "1,-1 2,-1 3,-1 4,5");
    deliver("p", "4,5 3,1 9,1 2,");
    assert_json(
        test_rule_json(json_of("diff 1 2"), RULE),
        "{'id': 'amount|min', 'change': 'improved', 'before': 3, 'after': 0, 'rows': {'fixed': 2,"
        "'still_failing': 0, 'fails_another_rule': 0, 'gone': 1, 'newly_failing': 0}}");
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
    start("keyless");
    write_schema("false", "'min=0'");
    deliver("p", "1,-1 2,5");
    deliver("p", "2,5");
    assert_string_equal(change_between(1, 2), "improved");
    assert_contains(dqview("diff 1 2").out, "no primary key");
}

static void a_loosened_rule_needs_a_waiver(void)
{
    start("loosened");
    deliver("p", "1,-1");
    write_schema("true", "'min=-9'");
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
    start("renumbered");
    write_schema("true", "'min=-9', 'min=0'");
    deliver("p", "1,-1");
    write_schema("true", "'min=0', 'min=-9'");
    deliver("p", "1,1");
    assert_string_equal(change_between(1, 2), "fixed");
    assert_status("");
}

static void a_partial_or_broken_run_is_no_recovery(void)
{
    start("partial");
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

static void the_gate_needs_every_partition(void)
{
    start("gaps");
    deliver("2026-12-01T04", "1,1");
    deliver("2026-12-01T01", "1,1");
    deliver("2026-12-01T02", "1,1");
    assert_gate("--from 2026-12-01T01 --to 2026-12-01T02", "");
    assert_gate("--from 2026-12-01T00 --to 2026-12-01T02", "missing");
    assert_gate("--from 2026-12-01T02 --to 2026-12-01T03", "missing");
    assert_gate("--from 2026-12-01T04 --to 2026-12-01T05", "missing");
    assert_gate("--from 2026-12-02T00 --to 2026-12-02T00", "missing");
    dqview("waive orders --from 2026-12-01 --to 2026-12-01 --reason outage");
    assert_gate("--from 2026-12-01T01 --to 2026-12-01T04", "");
    assert_gate("--from 2026-12-01T01 --to 2026-12-01", "missing"); /* the rest of that day */
    assert_contains(dqview("gate orders --from 2026-12-01T02 --to 2026-12-01T01").err,
                    "comes after");
    assert_contains(dqview("gate order").err, "did you mean 'orders'");
}

static void a_few_partitions_do_not_set_the_pace(void)
{
    start("young");
    deliver("2026-12-01T00", "1,1");
    deliver("2026-12-01T23", "1,1");
    assert_status("");
    assert_gate("--from 2026-12-01T00 --to 2026-12-01T23", "missing");
    assert_contains(dqview("gate orders").out, "2026-12-01T01");
    assert_gate("--every 1d", "");
    deliver("2026-12-01T12", "1,1");
    assert_gate("--from 2026-12-01 --to 2026-12-01", "missing missing");
}

static void the_gate_finds_holes_off_the_beat(void)
{
    start("month_ends");
    static const char *const days[] = {"01-31", "02-28", "03-31", "04-30", "05-31", "07-31"};
    for (size_t i = 0; i < DQ_COUNT(days); i++)
        deliver(test_printf("2026-%s", days[i]), "1,1");
    assert_gate("--to 2026-05-31", "");
    assert_gate("", "missing");
}

static void the_gate_can_be_told_the_pace(void)
{
    start("told");
    deliver("2026-12-01T00", "1,1");
    deliver("2026-12-01T02", "1,1");
    deliver("2026-12-01T04", "1,1");
    assert_gate("--from 2026-12-01T00 --to 2026-12-01T04", "");
    assert_gate("--from 2026-12-01T00 --to 2026-12-01T04 --every 1h", "missing missing");
    assert_contains(dqview("gate orders --every often").err, "'often' is no period");
    deliver("backfill", "1,1");
    assert_contains(dqview("gate orders --every 1h").err, "not all times");
}

static void the_gate_trusts_only_content(void)
{
    start("content");
    test_write("content/customers.csv", "id\n1\n2\n");
    test_write_json(
        "content/orders.json",
        "{'columns': [{'name': 'id', 'type': 'Int64'}], 'checks': [{'name': 'known', 'rule': "
        "'foreign_key',"
        "'columns': ['id'], 'references': {'source': 'customers.csv', 'columns': ['id']}}]}");
    assert_int_equal(deliver("p", "1,1"), 0);
    write_data("p", "1,1");
    assert_gate("--from p --to p", "");
    assert_gate("--from p --to q", "missing");
    test_write("content/customers.csv", "id\n3\n2\n");
    assert_gate("", "changed");
    write_data("p", "2,1");
    assert_gate("", "changed changed");
    test_shell("rm content/p.csv");
    assert_gate("", "unreachable changed");
}

static void runs_are_listed_newest_first_and_readers_create_nothing(void)
{
    start("listed");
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
    start("pruned");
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
    start("revoked");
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

TESTS(TEST(prune_forgets_a_partition_only_when_asked), TEST(deletion_and_nulling_are_not_repair),
      TEST(without_a_key_only_counts_are_compared), TEST(a_loosened_rule_needs_a_waiver),
      TEST(renumbered_rules_are_still_the_same), TEST(a_partial_or_broken_run_is_no_recovery),
      TEST(the_gate_needs_every_partition), TEST(a_few_partitions_do_not_set_the_pace),
      TEST(the_gate_finds_holes_off_the_beat), TEST(the_gate_can_be_told_the_pace),
      TEST(the_gate_trusts_only_content),
      TEST(runs_are_listed_newest_first_and_readers_create_nothing),
      TEST(a_revoked_waiver_closes_the_gate_again))
