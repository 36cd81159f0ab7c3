/* `dqview schedule`, and what follows from it in the other commands and the browser. */
#include "tests/support/projects.h"
#include "tests/support/screen.h"

#define VALIDATE "dqview validate 'in/{partition}.csv' --schema s.json --asset a"

/* The weekdays from Monday 2020-02-03 to Thursday the 20th, loaded as an archive. */
static void start(void)
{
    assert_int_equal(test_shell("rm -rf in history.db").code, 0);
    test_write_json("s.json", "{'columns': [{'name': 'id', 'type': 'Int64'}]}");
    for (int day = 3; day <= 20; day++) {
        if ((day - 3) % 7 < 5)
            test_write(test_printf("in/2020-02-%02d.csv", day), test_printf("id\n%d\n", day));
    }
    assert_int_equal(test_shell(VALIDATE).code, 0);
}

static const char *run(int code, const char *arguments)
{
    struct outcome outcome = test_shell("dqview %s", arguments);
    if (outcome.code != code)
        fail_msg("%s exited %d: %s%s", arguments, outcome.code, outcome.out, outcome.err);
    return code == 2 ? outcome.err : outcome.out;
}

static void it_shows_declares_amends_and_drops(void)
{
    start();
    assert_contains(run(0, "schedule a"),
                    "a: every 1d on mon-fri, within 1d (inferred)\nIt has not");
    run(0, "status");
    assert_string_equal(run(0, "schedule a --every 1d --zone Asia/Tokyo --except 2020-02-21"),
                        "a: every 1d in Asia/Tokyo, within 1d, except 2020-02-21 (declared)\n"
                        "2020-02-22 was due by 2020-02-23T15:00:00Z.\n");
    assert_contains(run(1, "status"), "missing  2020-02-15 to 2020-02-16");
    run(0, "schedule a --days mon-fri --within 6h --except 2020-02-24 --except 2020-02-25");
    assert_json(outcome_json(test_shell("dqview schedule a --format json")),
                "{'asset': 'a', 'every': '1d', 'days': 'mon-fri', 'zone': 'Asia/Tokyo',"
                " 'within': '6h', 'except': ['2020-02-21', '2020-02-24', '2020-02-25'],"
                " 'until': null, 'declared': true, 'live': true, 'last': '2020-02-20',"
                " 'next': '2020-02-26', 'deadline': '2020-02-26T21:00:00Z'}");
    assert_contains(run(1, "status a"), "late  2020-02-26 to ");
    assert_contains(run(0, "schedule a --until 2020-02-20"), "Nothing more is due.");
    run(0, "status");
    assert_contains(run(0, "schedule a --drop"), "dropped");
    assert_contains(run(0, "schedule a"), "(inferred)");
}

static void what_is_refused_changes_nothing(void)
{
    start();
    assert_contains(run(2, "schedule a --every often --history new.db"), "'often' is no period");
    assert_contains(run(2, "schedule '' --every 1d"), "name");
    assert_int_equal(test_shell("test -e new.db").code, 1);
    assert_contains(run(2, "schedule a --zone Nowhere"), "unknown time zone 'Nowhere'");
    assert_contains(run(2, "schedule a --drop --every 1d"), "goes alone");
    assert_contains(run(2, "schedule b"), "'b'");
    assert_contains(run(2, "schedule b --drop"), "'b'");
    assert_contains(run(0, "schedule a"), "(inferred)");
}

static void a_zone_that_is_gone_is_named_and_can_be_dropped(void)
{
    start();
    run(0, "schedule a --every 1d --zone Asia/Tokyo");
    struct outcome outcome = test_shell("TZDIR=$PWD dqview status");
    assert_int_equal(outcome.code, 2);
    assert_contains(outcome.err, "the schedule of a");
    assert_contains(outcome.err, "unknown time zone 'Asia/Tokyo'");
    assert_int_equal(
        test_shell("export TZDIR=$PWD; dqview schedule a --drop && dqview status").code, 0);
}

static void the_gate_asks_for_what_is_due(void)
{
    start();
    run(0, "gate a --from 2020-02-01 --to 2020-02-16");
    run(0, "gate a --from 2020-02-08 --to 2020-02-09");
    run(1, "gate a --from 2020-02-22");
    run(1, "gate a --from 2020-02-23T23 --to 2020-02-24T05");
    assert_contains(run(1, "gate a --from 2020-02-20 --to 2020-02-24"), "2 partitions never");
    run(0, "gate a");
    run(0, "schedule a --every 1d --days mon-fri --until 2020-02-25");
    assert_contains(run(1, "gate a"), "2020-02-21  late     3 partitions through 2020-02-25");
    run(0, "gate a --to 2020-02-20");
    assert_contains(run(1, "gate a --from 2020-02-24 --to 2020-02-24"), "(1 problem)");
    run(0, "waive a --rule late --reason known");
    assert_contains(run(0, "gate a --to 2020-02-25"), "3 problems waived");
    assert_contains(run(1, "gate a --to 2020-02-26"), "missing");
    test_write("in/2020-02-24.csv", "id\n1\n");
    assert_contains(run(1, "gate a"), "is there now, and was never validated");
    /* A newer run without a file does not hide where the files are. */
    test_shell(
        "dqview validate - --schema s.json --asset a --partition 2020-02-20 <in/2020-02-20.csv");
    assert_contains(run(1, "gate a"), "is there now, and was never validated");
}

static void an_asset_may_have_a_schedule_before_it_runs(void)
{
    assert_contains(run(0, "schedule b --every 1d --history first.db"), "The first run is due by");
    run(0, "status b --history first.db");
    assert_contains(run(1, "gate b --history first.db"), "never validated");
    assert_contains(run(2, "revalidate b --history first.db"), "b");
    screen_open(test_path("first.db"), 80, 24);
    assert_contains(screen_line(" b "), "never");
    for (const char *key = "vVcstwea"; *key; key++) {
        screen_press(test_printf("%c<Esc>1<Enter>%c<Esc>1", *key, *key));
        assert_contains(screen_text(), "It has a schedule, and no run yet.");
    }
}

static void a_project_declares_and_takes_back_only_its_own(void)
{
    static const char asset[] =
        "{'name': 'a', 'source': 'a.csv', 'schema': 's.json', 'store': 'w.db'%s}";
    project_start(test_printf(asset, ", 'schedule': {'every': '1d', 'days': 'never'}"),
                  "{'name': 'id', 'type': 'Int64'}");
    test_write("p/a.csv", "id\n1\n");
    assert_contains(test_shell("cd p && dqview materialize").err,
                    "asset 'a': schedule: 'never' is no list of days");
    static const char *const steps[][3] = {
        {", 'schedule': '1h'", "true", "every 1h, within 1h (declared)"},
        {", 'schedule': {'every': '1d', 'within': '6h'}", "true", "within 6h (declared)"},
        {"", "true", "no schedule is declared"},
        {"", "dqview schedule a --every 1w >/dev/null", "every 1w, within 1w (declared)"},
    };
    for (size_t i = 0; i < DQ_COUNT(steps); i++) {
        test_write_json("p/dqview.json",
                        test_printf("{'assets': [%s]}", test_printf(asset, steps[i][0])));
        assert_contains(
            test_shell("cd p && %s && dqview materialize && dqview schedule a", steps[i][1]).out,
            steps[i][2]);
    }
    assert_int_equal(json_array_size(outcome_json(test_shell("cd p && dqview runs --format json"))),
                     1);
}

static void the_browser_shows_age_and_lateness_as_the_clock_passes(void)
{
    start();
    run(0, "schedule a --every 1d --days mon-fri --within 9d");
    screen_open(test_path("history.db"), 80, 24);
    assert_contains(screen_line("ASSET"), "AGE");
    assert_contains(screen_line("2020-02-20"), " 9d ");
    assert_contains(screen_text(), "no open incident");
    screen_wait(4 * 86400);
    assert_contains(screen_line("2020-02-20"), "L a ");
    assert_contains(screen_line("2020-02-20"), " 13d ");
    assert_contains(screen_line("late"), "2020-02-21 to 2020-02-24, 2 partitions");
    screen_press("<Enter>");
    assert_contains(screen_cursor(), "2020-02-20");
    assert_contains(screen_line("2020-02-24"), "late");
    assert_contains(screen_line("status"), "L  L");
    assert_lacks(screen_text(), "2020-02-22");
}

TESTS(TEST(it_shows_declares_amends_and_drops), TEST(what_is_refused_changes_nothing),
      TEST(a_zone_that_is_gone_is_named_and_can_be_dropped), TEST(the_gate_asks_for_what_is_due),
      TEST(an_asset_may_have_a_schedule_before_it_runs),
      TEST(a_project_declares_and_takes_back_only_its_own),
      TEST(the_browser_shows_age_and_lateness_as_the_clock_passes))
