/* One run that counts for several partitions, as the commands then see it. */
#include "engine/dqview.h"
#include "tests/support/runs.h"
#include "tests/support/screen.h"

static const char *const days[] = {"2026-12-01", "2026-12-02", "2026-12-03"};
static const char *const regions[] = {"us", "eu", "uk"};
static const char *const pairs[] = {"2026-12-01|eu", "2026-12-01|us", "2026-12-02|eu"};

static void start(void)
{
    assert_int_equal(test_shell("rm -f history.db").code, 0);
    test_write_json("a.json", "{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': true},"
                              "{'name': 'n', 'type': 'Int64', 'checks': ['min=0']}]}");
    test_write("one.csv", "id,n\n1,1\n");
    test_write("bad.csv", "id,n\n1,-1\n");
}

/* Validates all.csv, whose second row has `n`. Returns the error, or "". */
static const char *call(int n, const char *keys)
{
    struct buffer text = {0};
    const char *data = test_write("all.csv", test_printf("id,n\n1,1\n2,%d\n3,1\n", n));
    dq_json_write(&text,
                  test_json(test_printf("{'data': ['%s'], 'asset': 'a', 'schema_path': '%s',"
                                        " 'history': '%s', %s}",
                                        data, test_path("a.json"), test_path("history.db"), keys)),
                  DQ_JSON_COMPACT);
    const char *request = arena_take_text(test_arena(), &text);
    struct dqview *handle = dqview_new();
    if (strstr(keys, "'error'"))
        dqview_record_error(handle, request);
    else
        dqview_validate(handle, request, NULL);
    const char *error = test_printf("%s", dqview_error(handle));
    dqview_free(handle);
    return error;
}

static void backfill(const char *const labels[3], int n, const char *more)
{
    const char *keys =
        test_printf("'partitions': ['%s', '%s', '%s']%s", labels[0], labels[1], labels[2], more);
    assert_string_equal(call(n, keys), "");
}

static void validate_alone(const char *label, const char *file, const char *options)
{
    assert_in_range(
        test_shell("dqview validate %s --schema a.json --partition '%s' %s", file, label, options)
            .code,
        0, 1);
}

/* The gate's exit code for each, which a rebuild must not change. */
static void assert_gates(const char *const labels[3], const char *codes)
{
    for (int round = 0; round < 2; round++) {
        char found[4] = {0};
        for (int i = 0; i < 3; i++)
            found[i] =
                (char)('0' + test_shell("dqview gate a --from '%s' --to '%s'", labels[i], labels[i])
                                 .code);
        assert_string_equal(found, codes);
        assert_int_equal(test_shell("dqview prune --rebuild").code, 0);
    }
}

static size_t count_runs(const char *options)
{
    return json_array_size(outcome_json(test_shell("dqview runs a --format json %s", options)));
}

static void it_counts_for_each_partition_whatever_the_labels(void)
{
    const char *const *const kinds[] = {days, regions, pairs};
    for (size_t i = 0; i < DQ_COUNT(kinds); i++) {
        const char *const *labels = kinds[i];
        start();
        validate_alone(labels[0], "bad.csv", "");
        backfill(labels, 1, "");
        assert_gates(labels, "000");
        backfill(labels, -1, "");
        assert_gates(labels, "111");
        assert_contains(test_shell("dqview status").out, "3 partitions, 1 row, counting a whole");
        validate_alone(labels[1], "one.csv", "");
        assert_gates(labels, "101");
        validate_alone(labels[0], "one.csv", "");
        validate_alone(labels[2], "one.csv", "");
        assert_int_equal(test_shell("dqview status").code, 0);
        backfill(labels, 1, ", 'error': 'no frame'");
        assert_gates(labels, "111");
        assert_int_equal(count_runs(""), 7);
        assert_int_equal(count_runs(test_printf("--partition '%s'", labels[1])), 4);
    }
}

static void it_is_one_run_that_lists_its_partitions(void)
{
    start();
    backfill(regions, 1, "");
    const json_t *run = outcome_json(test_shell("dqview show 1 --format json"));
    assert_json(dq_json_member(run, "partition"), "'us..uk'");
    assert_json(dq_json_member(run, "partitions"), "['us', 'eu', 'uk']");
    assert_contains(test_shell("dqview show 1").out, "us, eu, uk");
    assert_string_equal(call(1, "'partitions': ['eu']"), "");
    run = outcome_json(test_shell("dqview show 2 --format json"));
    assert_json(dq_json_member(run, "partition"), "'eu'");
    assert_null(dq_json_member(run, "partitions"));
    test_write("all.csv", "id,n\n");
    assert_contains(test_shell("dqview gate a --from uk --to uk").out, "has changed");
}

static void a_wrong_list_is_refused(void)
{
    start();
    assert_contains(call(1, "'partitions': []"), "names no partition");
    assert_contains(call(1, "'partitions': ['a', 'b', 'a']"), "'a' twice");
    assert_contains(call(1, "'partitions': ['a', 'b'], 'partition': 'a'"), "contradict");
    assert_contains(call(1, "'partitions': ['a', 1], 'error': 'x'"), "'partitions' must be");
    assert_int_equal(test_shell("test -e history.db").code, 1);
}

static void a_replay_runs_once_and_spares_what_ran_since(void)
{
    start();
    backfill(days, -1, "");
    validate_alone(days[1], "bad.csv", "");
    test_write("all.csv", "id,n\n1,1\n2,1\n3,1\n");
    struct outcome replay = test_shell("dqview revalidate a %s %s --format json", days[0], days[2]);
    assert_int_equal(json_array_size(outcome_json(replay)), 1);
    assert_contains(replay.err, "it counts for 2 of its 3 partitions");
    assert_gates(days, "010");
    assert_int_equal(test_shell("dqview revalidate a %s --source bad.csv", days[2]).code, 1);
    assert_gates(days, "011");
    assert_int_equal(
        test_shell("dqview revalidate a %s..%s --source all.csv", days[0], days[2]).code, 0);
    assert_gates(days, "000");
}

static void the_same_backfill_follows_its_failing_keys(void)
{
    start();
    backfill(days, -1, "");
    test_write("all.csv", "id,n\n1,1\n4,1\n3,1\n");
    assert_contains(test_shell("dqview revalidate a --failing").err, "a rows_lost incident");
    assert_gates(days, "111");
    backfill(days, 1, "");
    assert_gates(days, "000");
}

static void it_is_dropped_only_with_its_last_partition(void)
{
    start();
    backfill(regions, -1, "");
    validate_alone("eu", "one.csv", "--replace");
    validate_alone("us", "one.csv", "");
    assert_int_equal(count_runs("--partition eu"), 1);
    assert_int_equal(test_shell("dqview prune --keep 1").code, 0);
    assert_int_equal(count_runs(""), 3);
    assert_gates(regions, "001");
    validate_alone("uk", "one.csv", "");
    assert_int_equal(test_shell("dqview prune --keep 1").code, 0);
    assert_int_equal(count_runs(""), 3);
    backfill(regions, 1, ", 'replace': true");
    backfill(regions, 1, ", 'replace': true");
    assert_int_equal(count_runs(""), 1);
    assert_gates(regions, "000");
    validate_alone("uk", "bad.csv", "");
    validate_alone("a", "one.csv", "");
    assert_int_equal(test_shell("dqview prune --partitions --before 2199-01-01").code, 0);
    assert_gates(regions, "001");
}

static void the_browser_shows_and_repeats_it(void)
{
    start();
    backfill(regions, -1, "");
    validate_alone("uk", "one.csv", "");
    screen_open(test_path("history.db"), 120, 30);
    assert_contains(screen_press("<Enter>"), "eu uk us");
    assert_contains(screen_line("n|min (backfill)"), "us");
    assert_contains(screen_press("<Enter>"), "us..uk");
    test_write("all.csv", "id,n\n1,1\n2,1\n3,1\n");
    assert_contains(screen_press("v"), "fixed");
    assert_int_equal(count_runs(""), 3);
    assert_int_equal(count_runs("--partition uk"), 2);
    assert_gates(regions, "000");
}

TESTS(TEST(the_browser_shows_and_repeats_it),
      TEST(it_counts_for_each_partition_whatever_the_labels),
      TEST(it_is_one_run_that_lists_its_partitions), TEST(a_wrong_list_is_refused),
      TEST(a_replay_runs_once_and_spares_what_ran_since),
      TEST(the_same_backfill_follows_its_failing_keys),
      TEST(it_is_dropped_only_with_its_last_partition))
