/* What each kind of silent fault is called, and that it is told once. */
#include "tests/support/feed.h"

enum { TODAY = 21 };

static void start_usual(void)
{
    feed_start(false);
    feed_deliver(0, TODAY - 1, "");
    assert_string_equal(feed_unusual(), "");
}

static void each_fault_is_one_anomaly_in_words(void)
{
    static const struct {
        const char *change, *words;
    } faults[] = {
        {"if (origin == \"LGA\") copies = 0", "origin: 'LGA' is gone (usually 2"},
        {"if (origin == \"JFK\") copies = 0", "origin: 'JFK' is gone"},
        {"if (origin == \"JFK\") origin = \"KJFK\"", "'KJFK' is new"},
        {"if (random() < 0.2) origin = \"TEB\"", "origin: 'TEB' is "},
        {"if (random() < 0.76) tail = \"\"", "% null (usually none)"},
        {"if (random() < 0.4) tail = fare = \"\"", "% null (usually none); also in tail"},
        {"temp = (temp - 32) / 1.8", "temp: the median is 2"},
        {"if (random() < 0.2) temp = -999", "temp: -999.0 is "},
        {"if (random() < 0.3) fare = 0", "fare: 0.0 is "},
        {"if (origin == \"LGA\") fare *= 100", "fare: the 75th percentile is "},
        {"luck = temp; temp = fare; fare = luck", "it looks swapped with temp"},
        {"if (random() < 0.4) origin = tolower(origin)", " letters (usually "},
        {"if (random() < 0.4) tail = \"\\\"\" tail \" \\\"\"", "start or end with a space"},
        {"tail = substr(tail, 1, 4) \"-AA\"", "tail: the "},
        {"at += 5 * 3600", "from the label"},
        {"copies += row % 5 == 0", "% of rows are copies of another (usually none)"},
        {"copies = row % 2", " rows (usually "},
        {"copies = row < 5", "thin: 5 rows"},
        {"id = p * 10000 + int(row / 3)", " distinct values (usually 29"},
        {"if (random() < 0.5) email = toupper(email)", "email: "},
    };
    start_usual();
    for (size_t i = 0; i < DQ_COUNT(faults); i++) {
        feed_deliver(TODAY, TODAY, faults[i].change);
        const char *found = feed_anomalies(TODAY);
        assert_contains(found, faults[i].words);
        assert_lacks(found, "\n");
    }
    feed_deliver(TODAY, TODAY, "");
    assert_string_equal(feed_anomalies(TODAY), "");
}

static void two_faults_are_two_anomalies(void)
{
    start_usual();
    feed_deliver(TODAY, TODAY,
                 "if (origin == \"LGA\") copies = 0; if (random() < 0.5) tail = \"\"");
    assert_contains(feed_anomalies(TODAY), "'LGA' is gone");
    assert_contains(feed_anomalies(TODAY), "\ntail: ");
}

static void copies_that_an_emptied_column_makes_are_no_second_anomaly(void)
{
    feed_start(false);
    test_write_json(
        "flights.json",
        "{'name': 'flights', 'columns': [{'name': 'id', 'type': 'Int64', 'nullable': true}]}");
    feed_deliver(0, 10, "if (p == 10 && row % 4) id = \"\"");
    assert_string_equal(feed_anomalies(10), "id: 75% null (usually none)");
}

static void a_delivery_is_known_again_in_any_order(void)
{
    start_usual();
    for (int day = TODAY; day < TODAY + 5; day++) {
        test_shell(
            "{ head -1 feed/2026-01-25.csv; sed 1d feed/2026-01-25.csv | sort -r; } > feed/%s.csv",
            feed_label(day));
        feed_validate();
        assert_string_equal(feed_anomalies(day), "the same rows as 2026-01-25, delivered again");
    }
}

static void a_table_that_seldom_changes_may_repeat(void)
{
    feed_start(false);
    feed_write(0, 0, "100", "");
    test_shell("for day in $(seq -w 06 25); do cp feed/2026-01-05.csv feed/2026-01-$day.csv; done");
    feed_validate();
    assert_string_equal(feed_unusual(), "");
}

static void a_column_that_no_schema_names_comes_and_goes(void)
{
    start_usual();
    feed_write(TODAY, TODAY + 9, "300", "");
    test_shell("sed -i '1s/$/,gate/; 2,$s/$/,7/' feed/2026-01-2[6-9].csv feed/2026-01-3*.csv "
               "feed/2026-02-0[12].csv");
    feed_validate();
    assert_string_equal(feed_anomalies(TODAY), "gate: a new column");
    assert_string_equal(feed_anomalies(TODAY + 8), "gate: the column is gone");
    assert_string_equal(feed_unusual(), "21 22 23 29 30");
}

static void a_wide_table_has_a_bounded_report(void)
{
    feed_start(false);
    test_write_json("flights.json", "{'name': 'flights', 'columns': []}");
    test_shell("for day in 5 6 7 8; do { seq -s, -f \"c$((day / 8))_%%g\" 80; seq -s, 80; } > "
               "feed/2026-01-0$day.csv; done");
    feed_validate();
    assert_contains(feed_anomalies(3), "c0_1: the column is gone");
    assert_contains(feed_anomalies(3), "\n60 more columns are unusual");
}

static void a_retyped_column_is_one_anomaly(void)
{
    feed_start(false);
    test_write_json("flights.json", "{'name': 'flights', 'extra_columns': 'keep', 'columns': "
                                    "[{'name': 'id', 'type': 'Int64'}]}");
    feed_deliver(0, 9, "");
    feed_deliver(10, 10, "temp = int(temp)");
    assert_lacks(feed_anomalies(10), "type");
    feed_deliver(11, 11, "temp = temp \"F\"");
    assert_string_equal(feed_anomalies(11), "temp: the type is String (usually Int64)");
}

static void columns_that_repeat_the_label_or_turn_over_are_quiet(void)
{
    feed_start(false);
    feed_deliver(0, 60,
                 "origin = strftime(\"%B\", 1767571200 + p * 86400, 1); tail = \"run\" (p * 7717 % "
                 "1000 + 1000);"
                 "temp = strftime(\"%d\", 1767571200 + p * 86400, 1) + 0");
    assert_string_equal(feed_unusual(), "");
}

static void a_sensitive_column_leaves_only_shares_and_counts(void)
{
    start_usual();
    feed_deliver(TODAY, TODAY, "email = \"leaked@example.com\"");
    assert_contains(feed_anomalies(TODAY), "email: ");
    assert_int_equal(test_shell("grep -a -c -e leaked -e example.com history.db").code, 1);
}

/* The names of the columns that a comparison lists, in its order. */
static const char *changed_columns(int before, int after)
{
    json_t *diff = outcome_json(test_shell("dqview diff %d %d --format json", before, after));
    json_t *columns = dq_json_member(diff, "columns");
    const char *names = "";
    for (size_t i = 0; i < json_array_size(columns); i++)
        names = test_printf("%s%s ", names,
                            dq_json_text(dq_json_member(json_array_get(columns, i), "name")));
    return names;
}

static void a_comparison_ranks_a_vanished_category_first(void)
{
    feed_start(false);
    feed_deliver(0, 0, "");
    feed_deliver(0, 0,
                 "if (origin == \"LGA\") copies = 0; if (row % 10 == 0) tail = \"\"; temp += 30");
    assert_string_equal(changed_columns(1, 2), "origin temp tail ");
    assert_contains(test_shell("dqview diff 1 2").out, "'LGA' is gone (was 3");
}

static void chance_alone_changes_no_column(void)
{
    feed_start(false);
    feed_deliver(0, 12, "id = row");
    for (int run = 1; run <= 12; run++)
        assert_string_equal(changed_columns(run, run + 1), "");
}

TESTS(TEST(a_wide_table_has_a_bounded_report),
      TEST(copies_that_an_emptied_column_makes_are_no_second_anomaly),
      TEST(each_fault_is_one_anomaly_in_words), TEST(two_faults_are_two_anomalies),
      TEST(a_delivery_is_known_again_in_any_order), TEST(a_table_that_seldom_changes_may_repeat),
      TEST(a_column_that_no_schema_names_comes_and_goes), TEST(a_retyped_column_is_one_anomaly),
      TEST(columns_that_repeat_the_label_or_turn_over_are_quiet),
      TEST(a_sensitive_column_leaves_only_shares_and_counts),
      TEST(a_comparison_ranks_a_vanished_category_first), TEST(chance_alone_changes_no_column))
