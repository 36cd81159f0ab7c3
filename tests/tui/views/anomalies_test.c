/* Anomalies in the browser. */
#include "tests/support/feed.h"
#include "tests/support/screen.h"

static void an_anomaly_shows_from_the_opening_screen_to_its_run(void)
{
    feed_start(false);
    feed_deliver(0, 11, "if (p == 10 && origin == \"LGA\") origin = \"\\033[2J\"");
    screen_open(test_path("history.db"), 120, 24);
    assert_contains(screen_line("flights  "), "◆ flights");
    assert_contains(screen_text(), "no open incident, 1 anomaly");
    assert_contains(screen_text(), "origin: ");
    assert_lacks(screen_text(), "\033");
    screen_press("<Enter>");
    assert_contains(screen_line("◆ origin"), "───◆◆◆───");
    assert_contains(screen_line("status"), "✓  ◆  ✓");
    assert_lacks(screen_press("g<Enter>"), "origin: ");
    assert_contains(screen_press("qj<Enter>"), "◆ origin: ");
}

TESTS(TEST(an_anomaly_shows_from_the_opening_screen_to_its_run))
