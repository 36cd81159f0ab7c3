/* What a history concludes from its runs. */
#include "tests/support/histories.h"

static struct history *history;

static void start(void)
{
    static int histories;
    history_close(history);
    history = test_history(test_printf("%d.db", histories++));
}

/* Partitions p1, p2 and so on, of 100 rows each, until a NULL. */
static void start_with(const char *rules, ...)
{
    start();
    va_list more;
    va_start(more, rules);
    for (int number = 1; rules; rules = va_arg(more, const char *))
        test_record(history, test_printf("p%d", number++), 100, rules);
    va_end(more);
}

static void start_with_hours(const int *hours, size_t count)
{
    start();
    for (size_t i = 0; i < count; i++)
        test_record(history, test_hour(hours[i]), 100, "min=0");
}

#define START_WITH_HOURS(...)                                                                      \
    start_with_hours((int[]){__VA_ARGS__}, DQ_COUNT(((int[]){__VA_ARGS__})))
#define assert_incidents(expected) assert_string_equal(test_incidents(history), expected)

static void a_pass_splits_an_incident_and_a_backfill_can_join_it(void)
{
    start_with("min=1", "min=2", "min=4", "min=0", NULL);
    assert_incidents("rule min p1..p3 x3 =7");
    test_record(history, "p2", 100, "min=0");
    assert_incidents("rule min p3 =4; rule min p1 =1");
    test_record(history, "p2", 100, "min=8");
    test_record(history, "p10", 100, "min=16");
    assert_incidents("rule min p10 =16; rule min p1..p3 x3 =13");
}

static void a_count_that_overflowed_comes_back(void)
{
    struct dq_error err;
    struct incident_list open;
    start_with("min=5", "min=9223372036854775806", "min=2", NULL);
    assert_ok(history_incidents(history, test_arena(), &(struct incident_filter){0}, &open, &err));
    assert_int_equal(open.items[0].failed, INT64_MAX);
    test_record(history, "p2", 100, "min=1");
    assert_incidents("rule min p1..p3 x3 =8");
}

static void the_unnamed_partition_stands_alone(void)
{
    start_with("min=1", NULL);
    test_record(history, NULL, 100, "min=2");
    assert_incidents("rule min p1 =1; rule min - =2");
}

static void a_whole_run_without_an_optional_column_clears_its_rules(void)
{
    start_with("min=1", NULL);
    struct run *run = test_made_run("p1", 100, "min=skip");
    run->rules[0].inapplicable = true;
    run->partial = false;
    test_record_run(history, run, false);
    assert_incidents("");
}

static void a_partial_run_can_show_that_a_rule_was_removed(void)
{
    start_with("min=1 custom=skip", NULL);
    test_record(history, "p1", 100, "custom=skip");
    assert_incidents("rule_changed min p1 =1");
}

static void what_did_not_run_clears_nothing(void)
{
    start_with("min=1 max=2", NULL);
    test_record(history, "p1", 100, "min=skip max=0");
    assert_incidents("rule min p1 =1");
    test_record(history, "p1", 100, "error");
    test_record(history, "p1", 100, "skipped");
    assert_incidents("rule min p1 =1; error p1");
    test_record_run(history, test_made_run("p1", 100, "min=skip max=0"), true);
    assert_incidents("rule min p1 =1");
    test_record(history, "p1", 100, "min=0 max=0");
    assert_incidents("");
}

static void silence_does_not_split_an_incident(void)
{
    start();
    for (int hour = 0; hour < 5; hour++)
        test_record(history, test_hour(hour), 100, "min=1");
    test_record(history, test_hour(5), 24, "min=0");
    test_record(history, test_hour(7), 100, "min=skip");
    test_record(history, test_hour(8), 100, "error");
    test_record(history, test_hour(9), 25, "min=1");
    assert_incidents("rule min 01T00..01T09 x6 =6; error 01T08; thin 01T05; missing 01T06");
}

static void thinness_needs_five_partitions_and_follows_backfills(void)
{
    start_with("min=0", "min=0", "min=0", "min=0", NULL);
    test_record(history, "p9", 0, "min=0");
    assert_incidents("");
    test_record(history, "p0", 100, "min=0");
    assert_incidents("thin p9");
}

static void gaps_need_a_rhythm(void)
{
    START_WITH_HOURS(0, 1, 4, 5);
    assert_incidents("missing 01T02..01T03 x2");
    test_record(history, test_hour(2), 100, "min=0");
    assert_incidents("missing 01T03");
    test_record(history, "adhoc", 100, "min=0");
    assert_incidents("");
    START_WITH_HOURS(0, 6, 12, 18, 24, 25, 30, 42);
    assert_incidents("missing 02T12");
    START_WITH_HOURS(0, 2, 5, 10, 17);
    assert_incidents("");
}

static void a_loosened_rule_stays_open_until_it_is_waived_or_restored(void)
{
    start_with("min=5", NULL);
    test_record_run(history, test_made_run("p1", 100, "min@2=0"), true);
    test_record(history, "p1", 100, "min@2=0");
    assert_incidents("rule_changed min p1 =5");
    test_record(history, "p1", 100, "min=0");
    assert_incidents("");

    start_with("min=5 max=0", NULL);
    test_record(history, "p1", 100, "max=0");
    assert_incidents("rule_changed min p1 =5");
    assert_int_equal(test_waive(history, "p1", "p1", "min"), 1);
    assert_incidents("");
}

static void later_partitions_under_a_loosened_rule_are_an_incident(void)
{
    start_with("min=5", "min@2=0", "min@2=0", "min@2=0", NULL);
    assert_incidents("rule min p1 =5; rule_changed min p2..p4 x3");
    test_record(history, "p1", 100, "min=0");
    test_record(history, "p2", 100, "min=0");
    assert_incidents("rule_changed min p3..p4 x2");
    test_waive(history, "p3", "p4", NULL);
    test_record(history, "p5", 100, "min@2=0");
    assert_incidents("");
}

static void an_edit_to_a_passing_rule_is_no_incident(void)
{
    start_with("min=5", NULL);
    test_record(history, "p1", 100, "min=0");
    test_record(history, "p2", 100, "min@2=0");
    assert_incidents("");
    test_record(history, "p1", 100, "min@2=0 new=3"); /* p2 is only older than the new rule */
    assert_incidents("rule new p1 =3");
}

static void rules_match_by_definition_before_id(void)
{
    start_with("regex@a=0 regex__1@b=5", "regex@b=2", NULL);
    assert_incidents("rule regex p1..p2 x2 =7");
    test_record(history, "p1", 100, "regex@b=0");
    assert_incidents("rule regex p2 =2");
    start_with("regex@a=5 regex__1@b=0", NULL);
    test_record(history, "p1", 100, "regex@b=0");
    assert_incidents("rule_changed regex p1 =5");
    start_with("min=1 min__1=1", NULL);
    assert_incidents("rule min p1 =1; rule min__1 p1 =1");
}

static void removing_an_extra_column_is_a_repair(void)
{
    start_with("x|extra=1 min=0", "min=0", NULL);
    test_record(history, "p1", 100, "min=0");
    assert_incidents("");
}

static void a_waiver_covers_no_other_failure(void)
{
    start_with("min=1 max=1", "min=2 max=0", NULL);
    assert_int_equal(test_waive(history, "p1", "p9", "min"), 1);
    assert_int_equal(test_waive(history, "p1", "p9", "min"), 0);
    test_record(history, "p1", 100, "min=1 max=1"); /* the same data again */
    assert_incidents("rule max p1 =1");
    test_record(history, "p2", 101, "min=2 max=0");
    test_record(history, "p3", 100, "min=4 max=0");
    test_record(history, "p1", 100, "min=0 max=0");
    test_record(history, "p1", 100, "min=1 max=0");
    assert_incidents("rule min p1..p3 x3 =7");
}

static void a_waiver_can_take_part_of_a_gap(void)
{
    START_WITH_HOURS(0, 1, 2, 8);
    assert_int_equal(test_waive(history, test_hour(4), test_hour(5), NULL), 1);
    assert_incidents("missing 01T06..01T07 x2; missing 01T03");
    assert_int_equal(test_waive(history, "2026-12-01", "2026-12-01", "missing"), 2);
    test_record(history, test_hour(4), 100, "min=1");
    test_record(history, test_hour(10), 100, "min=0");
    assert_incidents("rule min 01T04 =1; missing 01T09");
}

static void an_old_import_hides_no_newer_run(void)
{
    start_with("min=5", NULL);
    struct run *old = test_made_run("p1", 100, "min=0");
    old->time = 1000;
    test_record_run(history, old, false);
    assert_incidents("rule min p1 =5");
}

static void assets_show_their_recent_partitions(void)
{
    struct dq_error err;
    struct asset_list assets;
    START_WITH_HOURS(0, 1, 2, 3, 4);
    test_record(history, test_hour(6), 100, "min=3");
    test_record(history, test_hour(7), 1, "min=0");
    struct run *other = test_made_run(NULL, 5, "min=0");
    other->asset = "A first by name";
    test_record_run(history, other, false);
    assert_ok(history_assets(history, test_arena(), 4, &assets, &err));
    const struct asset_summary *worst = &assets.items[0];
    assert_int_equal(assets.count, 2);
    assert_string_equal(worst->name, "a");
    assert_true(worst->partitions == 7 && worst->failing == 1 && worst->incidents == 3);
    static const enum mark marks[] = {MARK_PASSED, MARK_MISSING, MARK_FAILED, MARK_THIN};
    assert_int_equal(worst->recent.count, 4);
    struct partition_list listed;
    assert_ok(history_partitions(history, test_arena(), "a", 4, &listed, &err));
    for (int i = 0; i < 4; i++) {
        assert_int_equal(worst->recent.items[i].mark, marks[i]);
        assert_string_equal(listed.items[i].label, test_hour(4 + i));
    }
    assert_int_equal(partition_verdict(&listed.items[2], "min")->failed, 3);
    history_close(history);
}

TESTS(TEST(a_pass_splits_an_incident_and_a_backfill_can_join_it),
      TEST(a_count_that_overflowed_comes_back), TEST(the_unnamed_partition_stands_alone),
      TEST(what_did_not_run_clears_nothing),
      TEST(a_whole_run_without_an_optional_column_clears_its_rules),
      TEST(a_partial_run_can_show_that_a_rule_was_removed),
      TEST(silence_does_not_split_an_incident),
      TEST(thinness_needs_five_partitions_and_follows_backfills), TEST(gaps_need_a_rhythm),
      TEST(a_loosened_rule_stays_open_until_it_is_waived_or_restored),
      TEST(later_partitions_under_a_loosened_rule_are_an_incident),
      TEST(an_edit_to_a_passing_rule_is_no_incident), TEST(rules_match_by_definition_before_id),
      TEST(removing_an_extra_column_is_a_repair), TEST(a_waiver_covers_no_other_failure),
      TEST(a_waiver_can_take_part_of_a_gap), TEST(an_old_import_hides_no_newer_run),
      TEST(assets_show_their_recent_partitions))
