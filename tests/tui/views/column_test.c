/* A column through time, on the screen and from its command. */
#include <locale.h>

#include "tests/support/feed.h"
#include "tests/support/screen.h"

/* Day 12 has its temperatures in Celsius, day 13 no LGA, and day 14 many null fares. */
static void open_feed(int width, int height)
{
    static struct bytes recorded;
    if (!recorded.data) {
        feed_start(false);
        feed_deliver(
            0, 15,
            "if (p == 12) temp = (temp - 32) / 1.8; if (p == 13 && origin == \"LGA\") origin ="
            " \"\\033[2J\"; if (p == 14 && row % 2) fare = \"\"");
        recorded = test_read(test_path("history.db"));
    }
    screen_open(test_write_bytes("history.db", recorded), width, height);
}

static void open_anomaly(const char *id)
{
    open_feed(80, 24);
    screen_press(test_printf("<Tab>/%s<Enter>C", id));
}

static void an_anomaly_opens_its_column_outside_the_usual_band(void)
{
    open_anomaly("temp");
    assert_screen("TEMP");
    assert_int_equal(screen_style("▲"), STYLE_WARN | STYLE_BOLD);
    assert_contains(screen_press("<Left>"), "temp in 2026-01-16");
    assert_contains(screen_line("└"), "▲──◆");
    assert_contains(screen_press("<Enter>"), "2026-01-16 › run 12");
}

static void the_chart_is_of_the_measure_that_was_unusual(void)
{
    open_anomaly("origin");
    assert_screen("ORIGIN");
    open_anomaly("fare");
    assert_contains(screen_text(), "Share of nulls");
    assert_contains(screen_press("m"), "Values");
    assert_contains(screen_press("m"), "Distinct values");
}

static void an_asset_a_run_and_a_profile_lead_to_columns(void)
{
    open_feed(80, 24);
    assert_contains(screen_press("C"), "flights › fare");
    assert_contains(screen_press("]"), "flights › tail");
    assert_contains(screen_text(), "Lengths");
    assert_contains(screen_press("]]"), "Time from the label");
    assert_contains(screen_press("]"), "column 1 of 7");
    assert_contains(screen_press("pjj<Enter>"), "flights › temp");
    assert_contains(screen_press("1<Enter>/01-17<Enter><Enter>C"), "flights › temp");
    assert_contains(screen_press("q/origin<Enter>C"), "flights › origin");
}

static void it_falls_back_to_ascii(void)
{
    open_anomaly("temp");
    assert_non_null(setlocale(LC_CTYPE, "C"));
    screen_press("<Left>");
    assert_screen("ASCII");
}

static void before_and_after_has_the_same_histograms(void)
{
    open_feed(80, 24);
    screen_press("<Enter>/01-17<Enter>c");
    assert_contains(screen_line("temp before"), "temp after");
    screen_press("C");
    assert_screen("CHANGES");
    assert_contains(screen_press("/email<Enter>"), "It is sensitive");
}

static void a_column_that_became_sensitive_shows_no_earlier_value(void)
{
    open_feed(200, 50);
    test_shell("sed 's/\"origin\", /&\"sensitive\": true, /' flights.json > hidden.json;"
               " dqview revalidate flights 2026-01-05 --schema hidden.json");
    assert_contains(screen_press("C[[G"), "It is sensitive");
    assert_lacks(screen_text(), "JFK");
    assert_lacks(screen_press("/01-18<Enter>"), "LGA");
    const char *json = test_shell("dqview column flights origin --format json").out;
    assert_contains(json, "\"anomaly\": \"digit_share\"");
    assert_lacks(json, "LGA");
}

static void the_command_gives_each_partition_and_what_was_usual(void)
{
    open_feed(80, 24);
    json_t *series = outcome_json(
        test_shell("dqview column flights temp --from 2026-01-17 --to 2026-01-18 --format json"));
    json_t *points = dq_json_member(series, "partitions");
    assert_int_equal(json_array_size(points), 2);
    for (size_t i = 0; i < 2; i++) {
        json_t *point = json_array_get(points, i), *usual = dq_json_member(point, "usual");
        assert_in_range(dq_json_to_double(dq_json_member(point, "p50")), i ? 68 : 19, i ? 72 : 22);
        assert_in_range(dq_json_to_double(json_array_get(usual, 0)), 54, 57);
        assert_in_range(dq_json_to_double(json_array_get(usual, 1)), 82, 86);
        assert_int_equal(dq_json_member(point, "anomaly") != NULL, i == 0);
    }
    assert_contains(test_shell("dqview column flights origin").out, "\\x1b[2J");
    assert_contains(test_shell("dqview column flights tmp").err, "did you mean 'temp'?");
}

TESTS(TEST(an_anomaly_opens_its_column_outside_the_usual_band),
      TEST(the_chart_is_of_the_measure_that_was_unusual),
      TEST(an_asset_a_run_and_a_profile_lead_to_columns), TEST(it_falls_back_to_ascii),
      TEST(before_and_after_has_the_same_histograms),
      TEST(a_column_that_became_sensitive_shows_no_earlier_value),
      TEST(the_command_gives_each_partition_and_what_was_usual))
