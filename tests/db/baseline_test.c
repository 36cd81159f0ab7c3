/* What a run is held against: hours, weekdays, drift, one-offs and steps. */
#include "tests/support/feed.h"
#include "tests/support/runs.h"

#define CELSIUS "temp = (temp - 32) / 1.8"
#define NO_LGA "if (origin == \"LGA\") copies = 0"

static json_t *open_anomalies(void)
{
    return dq_json_member(outcome_json(test_shell("dqview status --format json")), "anomalies");
}

static void a_one_off_never_becomes_usual(void)
{
    feed_start(false);
    feed_deliver(0, 30, "if (p >= 20 && p % 2 == 0) " CELSIUS);
    assert_string_equal(feed_unusual(), "20 22 24 26 28 30");
}

static void a_superseded_run_is_not_in_the_baseline(void)
{
    feed_start(false);
    feed_deliver(0, 9, CELSIUS);
    feed_deliver(0, 10, "");
    feed_deliver(11, 11, CELSIUS);
    assert_string_equal(feed_unusual(), "11");
}

static void slow_drift_is_followed_and_a_fault_on_it_is_seen(void)
{
    feed_start(false);
    feed_write(0, 70, "200 * 1.02 ^ p * (p == 65 ? 0.55 : 1)",
               "temp += p / 2; fare *= 1.01 ^ p; if (random() < p / 200) tail = \"\"");
    feed_validate();
    assert_string_equal(feed_unusual(), "65");
}

static void a_step_is_one_finding_and_hides_no_later_fault(void)
{
    feed_start(false);
    feed_deliver(0, 45,
                 "if (p >= 20) " CELSIUS "; if (p == 25 || p == 40) temp *= 10;"
                 " if (p == 27) " NO_LGA);
    assert_string_equal(feed_unusual(), "20 21 22 25 27 40");
    json_t *anomalies = open_anomalies();
    size_t steps = 0;
    assert_int_equal(json_array_size(anomalies), 4);
    for (size_t i = 0; i < json_array_size(anomalies); i++)
        steps += dq_json_is_word(dq_json_member(json_array_get(anomalies, i), "first"),
                                 feed_label(20)) &&
                 test_number(json_array_get(anomalies, i), "partitions") == 3;
    assert_int_equal(steps, 1);
    assert_int_equal(test_shell("dqview prune --rebuild").code, 0);
    assert_int_equal(json_array_size(open_anomalies()), 4);
}

static void a_lost_category_that_lasts_hides_no_other(void)
{
    feed_start(false);
    feed_deliver(0, 40, "if (p >= 20) " NO_LGA "; if (p == 26 && origin == \"JFK\") copies = 0");
    assert_string_equal(feed_unusual(), "20 21 22 26");
    assert_contains(feed_anomalies(26), "'JFK' is gone");
}

static void the_end_of_a_short_fault_is_quiet_and_of_a_new_level_is_not(void)
{
    feed_start(false);
    feed_deliver(0, 50, "if ((p >= 15 && p < 21) || (p >= 30 && p < 49)) " CELSIUS);
    assert_string_equal(feed_unusual(), "15 16 17 30 31 32 49 50");
}

static void a_thin_feed_never_becomes_usual(void)
{
    feed_start(false);
    feed_write(0, 85, "p < 15 || p == 85 ? 300 : p % 2 ? 0 : 10", "");
    feed_validate();
    assert_contains(feed_anomalies(84), "thin: 10 rows");
    assert_contains(feed_anomalies(83), "thin: 0 rows");
    assert_string_equal(feed_anomalies(85), "");
}

static void a_daily_total_and_long_texts_are_watched(void)
{
    feed_start(false);
    feed_write(0, 21, "1",
               "origin = \"EWR\"; fare = p == 20 ? 1e5 : 1000 + 50 * random(); tail = sprintf(p == "
               "21 ? \"%010d\" : \"%02000d\", p)");
    feed_validate();
    assert_string_equal(feed_unusual(), "20 21");
}

static void weekends_are_held_against_weekends(void)
{
    feed_start(false);
    feed_write(0, 34, "(weekday >= 5 && p != 33) || p == 30 ? 200 : 500",
               "if (weekday >= 5) fare *= 2");
    feed_validate();
    assert_string_equal(feed_unusual(), "30 33");
}

static void hours_are_held_against_their_hour_and_a_step_is_told_once(void)
{
    feed_start(true);
    feed_write(0, 24 * 12,
               "(hour < 6 || p == 24 * 9 + 12 ? 60 : 150) * (p >= 24 * 10 + 15 ? 2 : 1)", "");
    feed_validate();
    assert_string_equal(feed_unusual(), "228 255 256 257");
}

static void anomalies_fail_only_those_who_ask(void)
{
    static const char *const asking[] = {"status", "gate flights"};
    feed_start(false);
    feed_deliver(0, 14, "");
    feed_write(15, 15, "300", NO_LGA);
    struct outcome run = test_shell(
        "dqview validate feed/2026-01-20.csv --schema flights.json --partition 2026-01-20");
    assert_int_equal(run.code, 0);
    assert_contains(run.out, "anomaly: origin: 'LGA' is gone");
    assert_contains(test_shell("dqview status").out, "'LGA' is gone");
    assert_contains(test_shell("dqview show 16 --format markdown").out, "'LGA' is gone");
    for (size_t i = 0; i < DQ_COUNT(asking); i++) {
        assert_int_equal(test_shell("dqview %s", asking[i]).code, 0);
        assert_int_equal(test_shell("dqview %s --anomalies", asking[i]).code, 1);
    }
    assert_int_equal(test_shell("dqview waive flights --from 2026-01-20 --reason closed").code, 0);
    for (size_t i = 0; i < DQ_COUNT(asking); i++)
        assert_int_equal(test_shell("dqview %s --anomalies", asking[i]).code, 0);
}

static void what_a_rule_names_is_no_second_incident_and_its_repair_is_quiet(void)
{
    feed_start(false);
    test_shell("sed -i 's/\"name\": \"fare\",/& \"checks\": [\"min=0\"],/' flights.json");
    feed_write(0, 36, "300",
               "if (p >= 15 && p < 35 && row % 3 == 0) fare = -fare; if (p == 36) fare = row ? "
               "fare * 100 : -1");
    assert_int_equal(
        test_shell("dqview validate 'feed/{partition}.csv' --schema flights.json").code, 1);
    assert_string_equal(feed_unusual(), "15 16 17 36");
    assert_int_equal(json_array_size(open_anomalies()), 1);
    assert_json(dq_json_member(json_array_get(open_anomalies(), 0), "first"), "'2026-02-10'");
}

static void the_rows_and_nulls_of_a_first_version_history_are_a_baseline(void)
{
    feed_start(false);
    test_write_bytes("history.db", test_read("tests/db/flights-1.db"));
    feed_write(14, 14, "300", "if (row % 2) tail = \"\"");
    feed_write(15, 15, "150", "");
    feed_write(16, 16, "300", "");
    feed_validate();
    assert_string_equal(feed_anomalies(14), "tail: 50% null (usually none)");
    assert_string_equal(feed_anomalies(15), "150 rows (usually 300)");
    assert_string_equal(feed_anomalies(16), "");
}

static const char *validate_whole(int day)
{
    return test_shell("dqview validate feed/%s.csv --schema flights.json", feed_label(day)).out;
}

static void an_asset_without_partitions_is_held_against_its_runs(void)
{
    feed_start(false);
    feed_write(0, 17, "p == 10 ? 3 : 300", "if (p >= 11) " CELSIUS);
    for (int day = 0; day < 10; day++)
        assert_lacks(validate_whole(day), "anomaly");
    assert_contains(validate_whole(10), "thin: 3 rows");
    for (int again = 0; again < 5; again++)
        assert_contains(validate_whole(11), "anomaly: temp");
    for (int day = 12; day <= 17; day++)
        assert_int_equal(strstr(validate_whole(day), "anomaly") != NULL, day <= 13);
    assert_int_equal(json_array_size(open_anomalies()), 1);
    assert_int_equal(test_shell("dqview waive flights --reason 'Celsius now'").code, 0);
    validate_whole(16);
    assert_int_equal(json_array_size(open_anomalies()), 0);
}

static void a_label_with_a_region_is_held_against_that_region(void)
{
    feed_start(false);
    feed_write(0, 12, "300", "");
    test_shell("cd feed; for file in *; do day=${file%%.csv}; for n in 1 2 3 4 5 6 7 8 9; do"
               " head -$((n * 15 + 100)) $file > \"$day|r$n.csv\"; done; rm $file; done;"
               " sed -i /LGA/d '2026-01-17|r5.csv'");
    feed_validate();
    assert_int_equal(json_array_size(open_anomalies()), 1);
    assert_contains(test_shell("dqview status").out, "2026-01-17|r5");
}

TESTS(TEST(a_daily_total_and_long_texts_are_watched),
      TEST(what_a_rule_names_is_no_second_incident_and_its_repair_is_quiet),
      TEST(the_rows_and_nulls_of_a_first_version_history_are_a_baseline),
      TEST(a_one_off_never_becomes_usual), TEST(a_superseded_run_is_not_in_the_baseline),
      TEST(slow_drift_is_followed_and_a_fault_on_it_is_seen),
      TEST(a_step_is_one_finding_and_hides_no_later_fault),
      TEST(a_lost_category_that_lasts_hides_no_other),
      TEST(the_end_of_a_short_fault_is_quiet_and_of_a_new_level_is_not),
      TEST(a_thin_feed_never_becomes_usual), TEST(weekends_are_held_against_weekends),
      TEST(hours_are_held_against_their_hour_and_a_step_is_told_once),
      TEST(anomalies_fail_only_those_who_ask),
      TEST(an_asset_without_partitions_is_held_against_its_runs),
      TEST(a_label_with_a_region_is_held_against_that_region))
