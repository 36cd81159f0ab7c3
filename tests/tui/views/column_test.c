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
    assert_screen(
        " history.db › flights › temp                             Float64, column 3 of 7\n"
        "\n"
        " Values  ╋ median  ┃ 25-75%  │ 5-95%  ░ usual\n"
        "      85.1 ┤╽   ╽   ╽   ╽░░░╽░░░╽░░░╽░░░╽░░░╽░░░╽░░░╽░░░╽░░░░░░░╽░░░╽░░░╽░░░\n"
        "           │╋   ╋   ╋   ╋░░░╋░░░╋░░░╋░░░╋░░░╋░░░╋░░░╋░░░╋░░░░░░░╋░░░╋░░░╋░░░\n"
        "      55.5 ┤│   ╵   ╵   ╵░░░╵░░░│░░░╵░░░╵░░░╵░░░│░░░╵░░░╵░░░░░░░╵░░░╵░░░╵░░░\n"
        "           │\n"
        "           │                                                ╷\n"
        "        14 ┤                                                ╋\n"
        "           └────────────────────────────────────────────────▲───────────────\n"
        "            01-05   01-07   01-09   01-11   01-13   01-15   01-17   01-19\n"
        "     nulls  none\n"
        "\n"
        "   PARTITION   ROWS  NULLS  DISTINCT    5%  MEDIAN   95%  COMMONEST\n"
        "   2026-01-18   296      0       191  56.6    70.2  82.9\n"
        " ◆ 2026-01-17   303      0       193    14    21.1  28.9\n"
        "\n"
        " ─ ◆ temp: the median is 21.1 (usually 68.8 to 71.2) ──────────────────────────\n"
        "                                           ▃▃██\n"
        "                         ▂▂▅▅▅▅▂▂          ████▆▆\n"
        "                   ▁▁▄▄▇▇████████▇▇▅▅    ▇▇██████▅▅\n"
        " 11.6            usual             87    11.6          2026-01-17          87\n"
        "                                                                           4/16\n"
        " Enter run  ] next column  m measure  p columns  E edit  : try  ? help  q back\n");
    assert_int_equal(screen_style("▲"), STYLE_WARN | STYLE_BOLD);
    assert_contains(screen_press("<Left>"), "temp in 2026-01-16");
    assert_contains(screen_line("└"), "▲───◆");
    assert_contains(screen_press("<Enter>"), "2026-01-16 › run 12");
}

static void the_chart_is_of_the_measure_that_was_unusual(void)
{
    open_anomaly("origin");
    assert_screen(
        " history.db › flights › origin                            String, column 2 of 7\n"
        "\n"
        " Share of \\x1b[2J  ░ usual\n"
        "       34% ┤                                                    ▀\n"
        "           │\n"
        "       20% ┤\n"
        "           │\n"
        "           │\n"
        "        0% ┤▄   ▄   ▄   ▄░░░▄░░░▄░░░▄░░░▄░░░▄░░░▄░░░▄░░░▄░░░▄░░░░░░░▄░░░▄░░░\n"
        "           └────────────────────────────────────────────────────▲───────────\n"
        "            01-05   01-07   01-09   01-11   01-13   01-15   01-17   01-19\n"
        "     nulls  none\n"
        "\n"
        "   PARTITION   ROWS  NULLS  DISTINCT  5%  LENGTH  95%  COMMONEST\n"
        "   2026-01-19   301      0         3   3       3    3  EWR 36%, LGA 33%, JFK 3…\n"
        " ◆ 2026-01-18   296      0         3   3       3    4  \\x1b[2J 34%, EWR 34%, J…\n"
        "\n"
        " ─ ◆ origin: 34% of values have digits (usually none) ─────────────────────────\n"
        "                usual                              2026-01-18\n"
        " \\x1b[2…      -                                34% █████████████████████████▍\n"
        " LGA        31% ██████████████████████▉          -\n"
        " EWR        37% ███████████████████████████    34% █████████████████████████▏\n"
        "                                                                           3/16\n"
        " Enter run  ] next column  m measure  p columns  E edit  : try  ? help  q back\n");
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
    assert_screen(
        " history.db > flights > temp                             Float64, column 3 of 7\n"
        "\n"
        " Values  + median  # 25-75%  | 5-95%  . usual\n"
        "      85.1 |#   #   #   #...#...#...#...#...#...#...#...#.......#...#...#...\n"
        "           |+   +   +   +...+...+...+...+...+...+...+...+.......+...+...+...\n"
        "      55.5 ||   |   |   |...|...|...|...|...|...|...|...|.......|...|...|...\n"
        "           |\n"
        "           |                                                |\n"
        "        14 |                                                +\n"
        "           +--------------------------------------------^---A---------------\n"
        "            01-05   01-07   01-09   01-11   01-13   01-15   01-17   01-19\n"
        "     nulls  none\n"
        "\n"
        "   PARTITION   ROWS  NULLS  DISTINCT    5%  MEDIAN   95%  COMMONEST\n"
        " A 2026-01-17   303      0       193    14    21.1  28.9\n"
        "   2026-01-16   299      0       192  57.6    71.1  83.4  74.5 2.0%\n"
        "\n"
        " - temp in 2026-01-16 ---------------------------------------------------------\n"
        "               __..__                                      __  ##\n"
        "       __....##########::....__                ....##::..::##::##::::____\n"
        " ##::############################::::    ..::############################::::\n"
        " 53             usual              87    53           2026-01-16           87\n"
        "                                                                           5/16\n"
        " Enter run  ] next column  m measure  p columns  E edit  : try  ? help  q back\n");
}

static void before_and_after_has_the_same_histograms(void)
{
    open_feed(80, 24);
    screen_press("<Enter>/01-17<Enter>c");
    assert_contains(screen_line("temp before"), "temp after");
    screen_press("C");
    assert_screen(
        " history.db › flights › 2026-01-17 › run 12 → run 13 › columns\n"
        "\n"
        " COLUMN  CHANGE\n"
        " id      the median is 120,151 (was 110,149)\n"
        " temp    the median is 21.1 (was 71.1)\n"
        " origin\n"
        " fare\n"
        " tail\n"
        " email\n"
        " at\n"
        "\n"
        " ─ temp ───────────────────────────────────────────────────────────────────────\n"
        "                                             ██\n"
        "                                           ▁▁██\n"
        "                                           ████\n"
        "                               ▁▁          ████▂▂\n"
        "                             ▄▄██          ██████\n"
        "                         ▆▆▄▄████          ██████\n"
        "                       ▇▇████████▇▇▁▁    ▄▄██████▁▁\n"
        "                     ▂▂██████████████    ██████████\n"
        "                     ████████████████    ██████████\n"
        " 11.6        temp before         86.4    11.6         temp after         86.4\n"
        "\n"
        " Enter through time  / search  & filter  o order  ? help  q back\n");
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

static void a_table_without_partitions_has_its_runs_in_their_place(void)
{
    test_write_json("table.json", "{'columns': [{'name': 'n', 'type': 'Int64'}]}");
    test_shell("rm -f history.db; for n in 3 5 9; do printf 'n\\n%%s\\n' $n > table.csv;"
               " dqview validate table.csv --schema table.json; done");
    json_t *points = dq_json_member(outcome_json(test_shell("dqview column table n --format json")),
                                    "partitions");
    assert_int_equal(json_array_size(points), 3);
    assert_int_equal(dq_json_to_double(dq_json_member(json_array_get(points, 1), "p50")), 5);
    screen_open(test_path("history.db"), 80, 24);
    assert_contains(screen_press("C<Left><Enter>"), "run 2");
}

TESTS(TEST(a_table_without_partitions_has_its_runs_in_their_place),
      TEST(an_anomaly_opens_its_column_outside_the_usual_band),
      TEST(the_chart_is_of_the_measure_that_was_unusual),
      TEST(an_asset_a_run_and_a_profile_lead_to_columns), TEST(it_falls_back_to_ascii),
      TEST(before_and_after_has_the_same_histograms),
      TEST(a_column_that_became_sensitive_shows_no_earlier_value),
      TEST(the_command_gives_each_partition_and_what_was_usual))
