/* What a report finds in a history of made-up runs. */
#include "engine/workflows/report/gather.h"

#include <unistd.h>

#include "db/late.h"
#include "db/queries.h"
#include "tests/support/histories.h"

#define NOW INT64_C(1798761600) /* 2027-01-01 */

static struct history *history;

static void start(void)
{
    history_close(history);
    unlink(test_path("history.db"));
    history = test_history("history.db");
    history_set_clock(history, NOW);
}

static void record_in(const char *asset, const char *label, const char *rules, int64_t time)
{
    struct run *run = test_made_run(label, 100, rules);
    run->asset = asset;
    run->time = time ? time : run->time;
    test_record_run(history, run, false);
}

static void record_hours(int first, int last, const char *rules)
{
    for (int hour = first; hour <= last; hour++)
        test_record(history, test_hour(hour), 100, rules);
}

static struct report gathered(struct report_request request)
{
    struct dq_error err;
    struct report report;
    assert_ok(report_gather(history, test_arena(), &request, NULL, &report, &err));
    return report;
}

static struct report of_period(const char *from, const char *to)
{
    return gathered((struct report_request){.from = from, .to = to});
}

static const char *written(struct report report, const struct markup *markup)
{
    struct buffer text = {0};
    export_report(&text, markup, &report);
    return arena_take_text(test_arena(), &text);
}

static const char *markdown(void)
{
    return written(of_period(NULL, NULL), &markdown_markup);
}

static const struct report_asset *asset_in(struct report report, const char *name)
{
    for (size_t i = 0; i < report.n_assets; i++) {
        if (strcmp(report.assets[i].name, name) == 0)
            return &report.assets[i];
    }
    fail_with(name, __FILE__, __LINE__);
}

static void only_passes_are_called_healthy(void)
{
    static const char *const cases[][2] = {
        {"min=0", "✓ Every partition passed** — 6 of 6 partitions passed."},
        {"min=3", "✗ 1 open incident** — 5 of 6 partitions passed; 1 failed."},
        {"error", "E 1 open incident** — 5 of 6 partitions passed; 1 with an error."},
        {"min=skip",
         "? No open incident, but not all is well** — 5 of 6 partitions passed; 1 partial."},
        {"skipped", "5 of 6 partitions passed; 1 partial."},
        {NULL, "M 1 open incident** — 5 of 6 partitions passed; 1 missing."},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        start();
        record_hours(0, 3, "min=0");
        if (cases[i][0])
            record_hours(4, 4, cases[i][0]);
        record_hours(5, 5, "min=0");
        assert_contains(markdown(), cases[i][1]);
    }
    start();
    assert_contains(markdown(), "? Nothing was validated");
}

static void a_waived_incident_has_its_waiver_and_is_no_pass(void)
{
    start();
    record_hours(0, 1, "min=4");
    assert_int_equal(test_waive(history, NULL, NULL, NULL), 1);
    const char *text = markdown();
    assert_contains(
        text, "~ No open incident, but not all is well** — 0 of 2 partitions passed; 2 waived");
    assert_contains(text, "## Waived incidents");
    assert_contains(text, "8 failing rows; expected `min` — Waived on ");
    assert_contains(text, ": `known` |");

    record_hours(0, 1, "min=0");
    text = markdown();
    assert_lacks(text, "## Waived incidents");
    assert_contains(strstr(text, "## Closed incidents"), "`known`");
}

static void a_closed_incident_has_its_widest_span_its_rows_and_its_duration(void)
{
    start();
    for (int hour = 0; hour < 3; hour++) {
        struct run *run = test_made_run(test_hour(hour), 100, hour == 1 ? "min=20" : "min=5");
        run->time = 1600000000 + hour;
        run->rules[0].cause = test_json(test_printf("[{'column': 'shop', 'value': %d}]", hour));
        test_record_run(history, run, false);
    }
    record_in("a", test_hour(1), "min=0", 1600000000 + 3600);
    assert_int_equal(of_period(NULL, NULL).counts.incidents[GROUP_CLOSED], 0);
    record_in("a", test_hour(0), "min=0", 1600000000 + 7200);
    record_in("a", test_hour(2), "min=0", 1600000000 + 9000);
    assert_contains(markdown(),
                    "| 3 partitions — `2026-12-01T00` to `2026-12-01T02` | 30 failing rows; "
                    "expected `min` — Cause: `shop = 1` | 2 h 30 min — from 2020-09-13 12:26 |");
    assert_int_equal(of_period("2026-12-01T02", NULL).counts.incidents[GROUP_CLOSED], 1);
    assert_int_equal(of_period("2026-12-01T03", NULL).counts.incidents[GROUP_CLOSED], 0);
}

static void a_closed_incident_says_what_is_not_known_and_what_was_not_repaired(void)
{
    start();
    record_hours(0, 0, "min=5");
    test_record_run(history, test_made_run(test_hour(0), 100, "min=0"), true);
    assert_contains(markdown(), "| failing rows not known |");
    assert_lacks(markdown(), "Not repaired");
    record_hours(1, 1, "min=5");
    record_hours(1, 1, "min@2=0");
    assert_contains(markdown(), "5 failing rows; expected `min` — Not repaired: it goes on as ");
}

static void a_period_takes_labels_of_any_grain(void)
{
    start();
    record_hours(0, 71, "min=0");
    for (int day = 1; day <= 3; day++)
        record_in("days", test_printf("2026-12-%02d", day), "min=0", 0);
    record_in("months", "2026-11", "min=0", 0);
    record_in("months", "2026-12", "min=0", 0);
    record_in("dated", "2026-12-01|eu", "min=0", 0);
    record_in("dated", "2026-12-02|eu", "min=0", 0);
    record_in("batches", "batch-1", "min=0", 1796083200); /* 2026-12-01 */
    record_in("batches", "batch-2", "min=0", 1796083200 + 86400 + 9 * 3600);
    record_in("table", NULL, "min=0", 0);
    static const struct {
        const char *asset, *first;
        int partitions;
    } expected[] = {{"a", "2026-12-02T08", 16}, {"days", "2026-12-02", 1},
                    {"months", "2026-12", 1},   {"dated", "2026-12-02|eu", 1},
                    {"batches", "batch-2", 1},  {"table", NULL, 1}};
    struct report report = of_period("2026-12-02T08", "2026-12-02");
    for (size_t i = 0; i < DQ_COUNT(expected); i++) {
        const struct report_asset *asset = asset_in(report, expected[i].asset);
        assert_true(text_equal(asset->first, expected[i].first));
        assert_int_equal(asset->counts.partitions, expected[i].partitions);
        assert_int_equal(asset->mark, MARK_PASSED);
    }
    assert_int_equal(asset_in(of_period("2026-12-02", NULL), "days")->counts.partitions, 2);
    assert_int_equal(asset_in(of_period("2026-12-01", NULL), "months")->counts.partitions, 1);
}

static void ends_that_are_no_times_need_their_asset(void)
{
    struct dq_error err;
    struct report report;
    start();
    for (int part = 1; part <= 12; part++)
        record_in("a", test_printf("part-%d", part), part == 11 ? "min=1" : "min=0", 0);
    struct report_request request = {.from = "part-2", .to = "part-10"};
    assert_refused(report_gather(history, test_arena(), &request, NULL, &report, &err),
                   "'part-2' does not read as a time");
    request.asset = "a";
    assert_contains(written(gathered(request), &markdown_markup),
                    "9 of 9 partitions passed. 1 other incident is open, outside the period.");
    request = (struct report_request){.from = "2026-12-02", .to = "2026-12-01"};
    assert_refused(report_gather(history, test_arena(), &request, NULL, &report, &err), "is empty");
    request = (struct report_request){.asset = "b"};
    assert_refused(report_gather(history, test_arena(), &request, NULL, &report, &err), "'b'");
}

static void what_a_period_lacks_has_not_passed(void)
{
    start();
    record_hours(6, 17, "min=0");
    struct report report = of_period("2026-12-01", "2026-12-01");
    assert_int_equal(report.mark, MARK_PARTIAL);
    assert_contains(written(report, &markdown_markup),
                    "12 of 24 partitions passed; 12 never validated");
    assert_contains(written(of_period("2026-11", "2026-11"), &markdown_markup), "? no data");
    assert_int_equal(of_period("2026-12-01T06", "2027-06").mark, MARK_PASSED);
    record_in("b", "2026-11-01", "min=0", 0);
    assert_contains(
        written(of_period("2026-12-01T06", NULL), &markdown_markup),
        "not all is well in 1 of 2 assets** — 12 of 12 partitions passed. 1 asset has no data.");
}

static void a_column_shows_its_worst_partition(void)
{
    start();
    record_hours(0, 100, "min=0 max@1=0");
    record_hours(101, 101, "min=60 max@1=0");
    record_hours(102, 143, "min=0 max@1=0");
    const struct report_asset *asset = asset_in(of_period(NULL, NULL), "a");
    assert_int_equal(asset->timeline.per_column, 3);
    assert_int_equal(asset->heat_map.count, 1);
    for (size_t i = 0; i < TIMELINE_COLUMNS; i++) {
        assert_int_equal(asset->timeline.marks[i], i == 33 ? MARK_FAILED : MARK_PASSED);
        assert_int_equal(asset->heat_map.items[0].cells[i].heat,
                         i == 33 ? HEAT_FAILED : HEAT_PASSED);
    }
    assert_contains(markdown(), "✓█✓");
    assert_contains(markdown(), "| 0% — 0% to 60.0% |");
}

static void a_long_gap_is_counted_whole_and_drawn_short(void)
{
    start();
    record_hours(0, 9, "min=0");
    test_record(history, "2036-12-01T00", 100, "min=0");
    const struct report_asset *asset = asset_in(of_period(NULL, NULL), "a");
    assert_int_equal(asset->counts.marks[MARK_MISSING], 3653 * 24 - 10);
    assert_int_equal(asset->timeline.per_column, 1);
    assert_contains(markdown(), "A long absence is drawn shorter");
}

static void long_lists_are_cut_and_say_so(void)
{
    start();
    record_hours(0, 0, "min=0 rare@1=1");
    for (int hour = 1; hour <= 260; hour++)
        record_hours(hour, hour, hour % 2 ? "min=9 rare@1=0" : "min=0 rare@1=0");
    for (int i = 0; i < 14; i++)
        record_in(test_printf("other%d", i), NULL, "min=0", 0);
    const char *text = markdown();
    assert_contains(text, "131 open incidents in 1 of 15 assets");
    assert_contains(text, "Not listed: 31 more.");
    assert_contains(text, "| `rare` — in `a` |");
    assert_contains(text, "Only the worst 12 assets have a heat map");
    assert_true(strlen(written(of_period(NULL, NULL), &html_markup)) < 100000);
}

static void a_focus_takes_every_incident_of_its_series_within_its_span(void)
{
    struct dq_error err;
    struct incident_list open;
    struct report report;
    start();
    for (int hour = 0; hour < 8; hour++)
        record_hours(hour, hour, hour % 2 ? "min=2 max@1=0" : "min=0 max@1=1");
    assert_ok(history_incidents(history, test_arena(), &(struct incident_filter){0}, &open, &err));
    struct incident group = open.items[0];
    assert_string_equal(group.rule, "min");
    group.id = 0;
    group.first = test_hour(3);
    const char *text =
        written(gathered((struct report_request){.focus = &group}), &markdown_markup);
    assert_contains(text, "3 open incidents on 3 partitions** — 5 other incidents are open");
    assert_contains(text, "| `2026-12-01T05` | 2 failing rows | 6 |");
    assert_lacks(text, "2026-12-01T01");

    record_hours(3, 7, "min=0 max@1=0");
    assert_refused(report_gather(history, test_arena(), &(struct report_request){.focus = &group},
                                 NULL, &report, &err),
                   "has closed");
    history_close(history);
    history = NULL;
}

TESTS(TEST(only_passes_are_called_healthy), TEST(a_waived_incident_has_its_waiver_and_is_no_pass),
      TEST(a_closed_incident_has_its_widest_span_its_rows_and_its_duration),
      TEST(a_closed_incident_says_what_is_not_known_and_what_was_not_repaired),
      TEST(a_period_takes_labels_of_any_grain), TEST(ends_that_are_no_times_need_their_asset),
      TEST(what_a_period_lacks_has_not_passed), TEST(a_column_shows_its_worst_partition),
      TEST(a_long_gap_is_counted_whole_and_drawn_short), TEST(long_lists_are_cut_and_say_so),
      TEST(a_focus_takes_every_incident_of_its_series_within_its_span))
