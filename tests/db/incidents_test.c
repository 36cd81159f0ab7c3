/* What a history concludes from its runs. */
#include <time.h>

#include "db/prune.h"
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

static void an_optional_column_that_goes_takes_its_failing_rows_along(void)
{
    start_with("min=1", NULL);
    struct run *run = test_made_run("p1", 100, "min=skip");
    run->rules[0].inapplicable = true;
    run->partial = false;
    test_record_run(history, run, false);
    assert_incidents("rows_lost min p1 =1");
    test_record(history, "p1", 100, "min=0");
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
    assert_incidents("missing 01T03");
    START_WITH_HOURS(0, 6, 12, 18, 24, 25, 30, 42);
    assert_incidents("missing 02T12");
    START_WITH_HOURS(0, 2, 5, 10, 17);
    assert_incidents("");
}

static void start_with_labels(const char *label, ...)
{
    start();
    va_list more;
    va_start(more, label);
    for (; label; label = va_arg(more, const char *))
        test_record(history, label, 100, "min=0");
    va_end(more);
}

static void gaps_show_in_every_calendar(void)
{
    start_with_labels("2024-W51", "2024-W52", "2025-W02", NULL);
    assert_incidents("missing 2025-W01");
    start_with_labels("2026-01-31", "2026-02-28", "2026-03-31", "2026-05-31", NULL);
    assert_incidents("missing 2026-04-30");
    start_with_labels("t=2026-01-01 00%3A00", "t=2026-01-01 01%3A00", "t=2026-01-01 03%3A00", NULL);
    assert_incidents("missing t=2026-01-01 02%3A00");
    start_with_labels("2025-03-28T00+01", "2025-03-29T00+01", "2025-03-31T00+02", NULL);
    assert_incidents("missing 2025-03-30T00+01");
    start_with_labels("2025-11-01T04Z", "2025-11-02T04Z", "2025-11-05T05Z", NULL);
    assert_incidents("missing 2025-11-03T04Z..2025-11-04T04Z x2");
    test_record(history, "2025-11-03T05Z", 100, "min=0");
    test_record(history, "2025-11-04T05Z", 100, "min=0");
    assert_incidents("");
}

static void odd_labels_stand_aside(void)
{
    start_with_labels("test", "20261201", "0", "20261202", "20261204",
                      "d=__HIVE_DEFAULT_PARTITION__", NULL);
    assert_incidents("missing 20261203");
    test_record(history, "test", 100, "min=1");
    test_record(history, "20261201", 100, "min=2");
    assert_incidents("rule min 20261201 =2; rule min test =1; missing 20261203");
    /* Among the numbers of stores, these are no years. */
    start_with_labels("2001", "2002", "2009", "7", "12", "480", "3105", "9000", NULL);
    assert_incidents("");
}

static void a_range_stands_for_each_partition_in_it(void)
{
    START_WITH_HOURS(0, 1, 2, 9);
    test_record(history, test_hour(4), 100, "min=1");
    test_record(history, "2026-12-01T03..2026-12-01T07", 500, "min@2=0");
    assert_incidents("rule min 01T04 =1; missing 01T08");
    test_record(history, "2026-12-01T03..2026-12-01T07", 501, "min=0");
    assert_incidents("missing 01T08");
    test_record(history, test_hour(5), 100, "min=2");
    assert_incidents("rule min 01T05 =2; missing 01T08");
}

static void backfill(int first, int count, int64_t rows, const char *rules)
{
    test_record_run(history, test_backfill(test_made_run(NULL, rows, rules), first, count, 1),
                    false);
}

static void a_failed_range_ends_once_each_partition_in_it_has_run(void)
{
    START_WITH_HOURS(0, 1, 2, 3, 4);
    test_record(history, "2026-12-01T01..2026-12-01T06", 500, "min=9");
    backfill(1, 2, 200, "min=0");
    test_record(history, test_hour(4), 100, "min=0");
    test_record(history, test_hour(6), 100, "min=2");
    test_record(history, test_hour(3), 100, "min=0");
    assert_contains(test_incidents(history), "rule min 01T01..2026-12-01T06 =9");
    test_record(history, test_hour(5), 100, "min=skip");
    assert_contains(test_incidents(history), "rule min 01T01..2026-12-01T06 =9");
    test_record(history, test_hour(5), 100, "min=0");
    assert_incidents("rule min 01T06 =2");
}

static void a_backfill_counts_once_in_each_incident(void)
{
    START_WITH_HOURS(0, 1, 2, 9);
    test_record(history, test_hour(2), 100, "min=1");
    backfill(3, 3, 300, "min=20");
    backfill(6, 3, 300, "min=20");
    assert_incidents("rule min 01T02..01T08 x7 =41");
    test_record(history, test_hour(4), 100, "min=0");
    assert_incidents("rule min 01T05..01T08 x4 =40; rule min 01T02..01T03 x2 =21");
    test_waive(history, test_hour(5), test_hour(6), NULL);
    assert_incidents("rule min 01T07..01T08 x2 =20; rule min 01T02..01T03 x2 =21");
    backfill(2, 7, 650, "min=0");
    assert_incidents("");
}

static void a_backfill_loses_rows_only_against_itself(void)
{
    START_WITH_HOURS(0, 1, 2, 3);
    backfill(1, 3, 300, "min=20");
    backfill(1, 3, 280, "min=0");
    assert_incidents("rows_lost min 01T01..01T03 x3 =20");
    test_record(history, test_hour(1), 90, "min=0");
    assert_incidents("rows_lost min 01T02..01T03 x2 =20");
    backfill(1, 3, 300, "min=0");
    assert_incidents("");
    /* More rows in a backfill do not show that a partition's own came back. */
    test_record(history, test_hour(0), 100, "min=5");
    test_record(history, test_hour(0), 95, "min=0");
    backfill(0, 4, 400, "min=0");
    assert_incidents("rows_lost min 01T00 =5");
    test_record(history, test_hour(0), 100, "min=0");
    assert_incidents("");
}

static void a_backfill_is_thin_by_its_mean_and_sets_no_standard(void)
{
    START_WITH_HOURS(0, 1, 2, 3, 4, 5);
    backfill(6, 30, 300000, "min=0");
    test_record(history, test_hour(36), 100, "min=0");
    assert_incidents("");
    backfill(37, 4, 90, "min=0");
    assert_incidents("thin 02T13..02T16 x4");
    /* The counts that it covers remain the standard. */
    backfill(0, 41, 41, "min=0");
    assert_incidents("thin 01T05..02T16 x36");
    start();
    backfill(0, 3, 0, "min=0");
    assert_incidents("thin 01T00..01T02 x3");
}

static void a_gap_outlasts_the_rhythm_that_showed_it(void)
{
    struct dq_error err;
    START_WITH_HOURS(0, 1, 3, 5, 7);
    test_record(history, "2026-12-01T02:30", 100, "min=0");
    assert_incidents("missing 01T06; missing 01T04; missing 01T02");
    test_waive(history, NULL, test_hour(4), NULL);
    struct prune_request request = {.before = INT64_MAX, .rebuild = true};
    assert_ok(history_prune(history, &request, &(struct prune_outcome){0}, &err));
    assert_incidents("missing 01T06");

    /* Once its gaps are waived, the slower pace is the rhythm. */
    START_WITH_HOURS(0, 1, 3, 5, 7, 9);
    test_waive(history, NULL, NULL, NULL);
    test_record(history, test_hour(11), 100, "min=0");
    assert_incidents("");
}

static void a_waived_gap_covers_no_partition_between_its_own(void)
{
    START_WITH_HOURS(0, 2, 4, 10);
    test_waive(history, NULL, NULL, NULL);
    test_record(history, test_hour(11), 100, "min=0");
    test_record(history, test_hour(12), 100, "min=0");
    assert_incidents("missing 01T05..01T09 x5; missing 01T03; missing 01T01");
}

static void record_hours(int first, int last, int64_t rows)
{
    for (int hour = first; hour <= last; hour++)
        test_record(history, test_hour(hour), rows, "min=0");
}

static void an_outage_never_becomes_usual_by_itself(void)
{
    START_WITH_HOURS(0, 1, 2, 3, 4);
    record_hours(5, 34, 0);
    assert_incidents("thin 01T05..02T10 x30");
    test_waive(history, NULL, NULL, NULL);
    record_hours(35, 41, 3);
    assert_incidents("thin 02T11..02T17 x7");
    test_waive(history, NULL, NULL, NULL); /* accepts the lower level */
    record_hours(42, 42, 3);
    assert_incidents("");
}

static void a_thin_delivery_that_returns_is_not_the_one_that_was_waived(void)
{
    START_WITH_HOURS(0, 1, 2, 3, 4);
    record_hours(5, 5, 2);
    test_waive(history, NULL, NULL, NULL);
    record_hours(5, 5, 2);
    assert_incidents("");
    record_hours(5, 5, 100);
    record_hours(5, 5, 2);
    assert_incidents("thin 01T05");
}

static void a_slow_run_replaces_none_that_began_after_it(void)
{
    struct dq_error err;
    struct run_list runs;
    for (int same_second = 0; same_second < 2; same_second++) {
        start_with("min=0", NULL);
        struct run *slow = test_made_run("p1", 100, "min=0"),
                   *later = test_made_run("p1", 101, "min=5");
        later->time -= same_second;
        later->micros = 5;
        test_record_run(history, later, false);
        test_record_run(history, slow, true);
        assert_incidents("rule min p1 =5");
        assert_ok(history_runs(history, test_arena(), &(struct run_filter){0}, &runs, &err));
        assert_int_equal(runs.count, 2);
    }
}

static void a_run_from_the_future_hides_none(void)
{
    for (int real_is_first = 0; real_is_first < 2; real_is_first++) {
        start();
        struct run *real = test_made_run("p1", 100, "min=5"),
                   *imported = test_made_run("p1", 101, "min=0");
        real->time = time(NULL);
        imported->time = real->time + 9 * 3600;
        test_record_run(history, real_is_first ? real : imported, false);
        test_record_run(history, real_is_first ? imported : real, false);
        assert_incidents("rule min p1 =5");
    }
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
    test_record(history, "p1", 101, "regex@b=0");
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

TESTS(TEST(a_failed_range_ends_once_each_partition_in_it_has_run),
      TEST(a_backfill_counts_once_in_each_incident),
      TEST(a_backfill_loses_rows_only_against_itself),
      TEST(a_backfill_is_thin_by_its_mean_and_sets_no_standard), TEST(gaps_show_in_every_calendar),
      TEST(odd_labels_stand_aside), TEST(a_range_stands_for_each_partition_in_it),
      TEST(a_gap_outlasts_the_rhythm_that_showed_it),
      TEST(a_waived_gap_covers_no_partition_between_its_own),
      TEST(an_outage_never_becomes_usual_by_itself),
      TEST(a_thin_delivery_that_returns_is_not_the_one_that_was_waived),
      TEST(a_slow_run_replaces_none_that_began_after_it), TEST(a_run_from_the_future_hides_none),
      TEST(a_pass_splits_an_incident_and_a_backfill_can_join_it),
      TEST(a_count_that_overflowed_comes_back), TEST(the_unnamed_partition_stands_alone),
      TEST(what_did_not_run_clears_nothing),
      TEST(an_optional_column_that_goes_takes_its_failing_rows_along),
      TEST(a_partial_run_can_show_that_a_rule_was_removed),
      TEST(silence_does_not_split_an_incident),
      TEST(thinness_needs_five_partitions_and_follows_backfills), TEST(gaps_need_a_rhythm),
      TEST(a_loosened_rule_stays_open_until_it_is_waived_or_restored),
      TEST(later_partitions_under_a_loosened_rule_are_an_incident),
      TEST(an_edit_to_a_passing_rule_is_no_incident), TEST(rules_match_by_definition_before_id),
      TEST(removing_an_extra_column_is_a_repair), TEST(a_waiver_covers_no_other_failure),
      TEST(a_waiver_can_take_part_of_a_gap), TEST(an_old_import_hides_no_newer_run),
      TEST(assets_show_their_recent_partitions))
