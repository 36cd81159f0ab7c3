/* The gate fails closed. */
#include "tests/support/orders.h"

static void the_gate_needs_every_partition(void)
{
    orders_start("gaps");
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
    orders_start("young");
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
    orders_start("month_ends");
    static const char *const days[] = {"01-31", "02-28", "03-31", "04-30", "05-31", "07-31"};
    for (size_t i = 0; i < DQ_COUNT(days); i++)
        deliver(test_printf("2026-%s", days[i]), "1,1");
    assert_gate("--to 2026-05-31", "");
    assert_gate("", "missing");
}

static void the_gate_can_be_told_the_pace(void)
{
    orders_start("told");
    deliver("2026-12-01T00", "1,1");
    deliver("2026-12-01T02", "1,1");
    deliver("2026-12-01T04", "1,1");
    assert_gate("--from 2026-12-01T00 --to 2026-12-01T04", "");
    assert_gate("--from 2026-12-01T00 --to 2026-12-01T04 --every 1h", "missing missing");
    assert_contains(dqview("gate orders --every often").err, "'often' is no period");
    deliver("backfill", "1,1");
    assert_gate("--every 1h", "missing missing");
    assert_contains(dqview("gate orders --from backfill --to backfill --every 1h").err,
                    "not times");
    assert_contains(dqview("gate orders --from 2026-13-01").err, "does not read as a time");
}

static void the_gate_trusts_only_content(void)
{
    orders_start("content");
    test_write("content/customers.csv", "id\n1\n2\n");
    test_write_json(
        "content/orders.json",
        "{'columns': [{'name': 'id', 'type': 'Int64'}], 'checks': [{'name': 'known', 'rule': "
        "'foreign_key',"
        "'columns': ['id'], 'references': {'source': 'customers.csv', 'columns': ['id']}}]}");
    assert_int_equal(deliver("p", "1,1"), 0);
    orders_data("p", "1,1");
    assert_gate("--from p --to p", "");
    assert_gate("--from p --to q", "missing");
    test_write("content/customers.csv", "id\n3\n2\n");
    assert_gate("", "changed");
    assert_contains(dqview("gate orders").out, "the lookup table");
    orders_data("p", "2,1");
    assert_gate("", "changed changed");
    test_shell("rm content/p.csv");
    assert_gate("", "unreachable changed");
}

static void deliver_all(const char *prefix, const char *labels)
{
    char *rest = arena_strdup(test_arena(), labels);
    for (const char *label; (label = strsep(&rest, " "));)
        assert_int_equal(deliver(test_printf("%s%s", prefix, label), "1,1"), 0);
}

static void a_manual_run_stands_for_no_scheduled_one(void)
{
    orders_start("manual");
    deliver_all("2026-12-0", "1T00:00 2T00:00 3T00:00 4T00:00 4T13:22 6T00:00 7T00:00");
    assert_gate("--to 2026-12-04", "");
    assert_gate("", "missing");
}

static void a_stray_month_hides_no_missing_day(void)
{
    orders_start("month");
    deliver_all("2026-1", "1-29 1-30 2 2-03 2-04 2-05 2-07");
    assert_status("missing");
    assert_gate("--from 2026-12-01 --to 2026-12-05", "missing");
}

static void what_cannot_be_judged_stays_shut(void)
{
    orders_start("irregular");
    deliver_all("2026-12-01T", "00:00:07 01:00:02 02:00:31 03:00:11 06:00:48");
    assert_gate("", "unjudged");
    assert_gate("--to 2026-12-01T03 --every 1h", "");
    assert_gate("--every 1h", "missing");
    orders_start("named");
    deliver_all("eu_2026-12-0", "1 2 4");
    assert_gate("--from eu_2026-12-01 --to eu_2026-12-04", "unjudged");
    assert_gate("--from eu_2026-12-04 --to eu_2026-12-04", "");
    deliver_all("eu_2026-12-0", "3");
    assert_gate("--from eu_2026-12-01 --to eu_2026-12-04", "");
    orders_start("regions");
    deliver_all("2026-12-0", "1_us 2_eu 2_us 3_eu 4_eu");
    assert_gate("--from 2026-12-01_us --to 2026-12-03_eu", "");
    assert_gate("--from 2026-12-01_us --to 2026-12-04_eu", "unjudged");
    orders_start("hours");
    deliver_all("eu_2026-12-0", "1T03 2T03 3T03");
    assert_gate("--from eu_2026-12-01T03 --to eu_2026-12-03T03", "unjudged");
}

static void each_absent_partition_is_a_problem(void)
{
    orders_start("counted");
    deliver_all("2026-12-", "05 06 07 18");
    assert_contains(dqview("gate orders").out, "closed (10 problems)");
    assert_contains(dqview("gate orders --from 2026-12-01 --to 2026-12-20").out, "(16 problems)");
    assert_contains(dqview("gate orders --from 2027-01-01 --to 2027-01-10").out, "(10 problems)");
}

static void an_end_without_an_offset_is_said_to_be_in_utc(void)
{
    orders_start("local");
    deliver_all("2026-12-01T", "00:00-05 01:00-05 02:00-05");
    assert_contains(dqview("gate orders --from 2026-12-01").out, "in UTC");
    assert_gate("--from 2026-12-01T00:00-05", "");
}

static void a_backfill_answers_for_the_days_in_it(void)
{
    orders_start("backfill");
    deliver_all("2026-12-", "01 02 03 09");
    deliver("2026-12-04..2026-12-08", "1,-1");
    assert_gate("--from 2026-12-06 --to 2026-12-06", "rule");
    assert_contains(dqview("waive orders --to 2026-12-04 --reason x").err, "Nothing was waived");
    deliver("2026-12-04..2026-12-08", "1,1");
    assert_gate("--from 2026-12-06 --to 2026-12-06", "");
    assert_gate("--from 2026-12-01 --to 2026-12-09", "");
    orders_data("2026-12-04..2026-12-08", "1,2");
    assert_gate("--from 2026-12-07", "changed");
}

static void a_waived_hour_covers_none_beside_it(void)
{
    orders_start("beside");
    deliver_all("2026-12-01T", "00 02 04 08");
    dqview("waive orders --reason outage");
    assert_gate("--from 2026-12-01T04", "");
    assert_gate("--from 2026-12-01T04 --every 1h", "missing missing");
    orders_data("2026-12-01T06", "1,-1");
    assert_gate("--from 2026-12-01T04", "changed");
}

static void a_waiver_ends_when_the_file_arrives(void)
{
    orders_start("late");
    assert_int_equal(dqview("validate p.csv --schema orders.json --partition p").code, 2);
    dqview("waive orders --reason 'no data'");
    assert_gate("", "");
    orders_data("p", "1,-1");
    assert_gate("", "changed");
    deliver("p", "1,\"open");
    dqview("waive orders --reason torn");
    deliver("p", "2,\"open");
    assert_gate("", "error");
}

static void a_waiver_ends_when_the_parent_changes(void)
{
    orders_start("orphans");
    orders_file("orders.json",
                "{'columns': [{'name': 'id', 'type': 'Int64'}], 'checks': [{'name': 'known', "
                "'rule': 'foreign_key',"
                "'columns': ['id'], 'references': {'source': 'parent.csv', 'columns': ['id']}}]}");
    deliver("p", "1,1 2,1");
    dqview("waive orders --reason 'no parent yet'");
    assert_gate("", "");
    orders_data("parent", "1,0");
    assert_gate("", "changed");
    dqview("revalidate orders; dqview waive orders --reason known; dqview revalidate orders");
    assert_gate("", "");
    orders_data("parent", "2,0");
    dqview("revalidate orders");
    assert_gate("", "rule");
    assert_contains(dqview("diff 3 4").out, "Same data, lookup table changed, same schema");
}

TESTS(TEST(a_stray_month_hides_no_missing_day), TEST(the_gate_needs_every_partition),
      TEST(a_few_partitions_do_not_set_the_pace), TEST(the_gate_finds_holes_off_the_beat),
      TEST(the_gate_can_be_told_the_pace), TEST(the_gate_trusts_only_content),
      TEST(a_manual_run_stands_for_no_scheduled_one), TEST(what_cannot_be_judged_stays_shut),
      TEST(each_absent_partition_is_a_problem), TEST(an_end_without_an_offset_is_said_to_be_in_utc),
      TEST(a_backfill_answers_for_the_days_in_it), TEST(a_waived_hour_covers_none_beside_it),
      TEST(a_waiver_ends_when_the_file_arrives), TEST(a_waiver_ends_when_the_parent_changes))
