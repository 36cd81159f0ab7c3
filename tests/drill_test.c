/* An on-call engineer's drill on the demo shop. The producer writes down what it planted, so every
 * answer is known by construction. The tests are steps, in order, on one history. */
#include <stdlib.h>

#include "tests/support/runs.h"

#define BUG "amount|min_exclusive"

enum planted { NEGATIVE = 2, REPEATED, FIXED, STILL, OTHER, GONE };

/* The sum of one column of truth.csv from the partition `first` on. */
static int64_t truth(enum planted column, const char *first)
{
    struct outcome sum = test_shell(
        "awk -F, 'NR > 1 && $1 >= \"%s\" {n += $%d} END {print n}' truth.csv", first, column);
    return strtoll(sum.out, NULL, 10);
}

static json_t *incident(const char *kind, const char *rule)
{
    json_t *incidents =
        dq_json_member(outcome_json(test_shell("dqview status --format json")), "incidents");
    for (size_t i = 0; i < json_array_size(incidents); i++) {
        json_t *found = json_array_get(incidents, i);
        if (bytes_equal(dq_json_bytes(dq_json_member(found, "kind")), bytes_of(kind)) &&
            bytes_equal(dq_json_bytes(dq_json_member(found, "rule")), bytes_of(rule)))
            return found;
    }
    return NULL;
}

static void assert_span(const json_t *found, const char *first, const char *last)
{
    assert_non_null(found);
    assert_string_equal(dq_json_text(dq_json_member(found, "first")), first);
    assert_string_equal(dq_json_text(dq_json_member(found, "last")), last);
}

static int run_of(const char *partition, size_t attempts_back)
{
    json_t *runs =
        outcome_json(test_shell("dqview runs orders --partition %s --format json", partition));
    return (int)test_number(json_array_get(runs, attempts_back), "run");
}

static void what_is_broken_and_since_when(void)
{
    struct outcome demo =
        test_shell("\"$ROOT\"/examples/shop/demo.sh \"$(command -v dqview)\" . 0.25");
    assert_int_equal(demo.code, 0);
    assert_contains(demo.out, "2026-12-03T23");
    assert_int_equal(test_shell("dqview status").code, 1);

    /* The thin hour passes the rule, and does not end its incident. */
    json_t *bug = incident("rule", BUG);
    assert_span(bug, "2026-12-02T08", "2026-12-03T23");
    assert_int_equal(test_number(bug, "partitions"), 39);
    assert_int_equal(test_number(bug, "failed"), truth(NEGATIVE, ""));
    assert_int_equal(test_number(incident("rule", "primary_key"), "failed"), truth(REPEATED, ""));
    assert_span(incident("rule", "quantity|dtype"), "2026-12-01T20", "2026-12-01T20");
    assert_span(incident("missing", ""), "2026-12-01T05", "2026-12-01T05");
    assert_span(incident("thin", ""), "2026-12-02T23", "2026-12-02T23");
    assert_span(incident("rule_changed", "quantity|max"), "2026-12-01T09", "2026-12-01T10");
}

static void what_the_rows_share_and_what_to_send(void)
{
    int run = run_of("2026-12-02T14", 0);
    const char *report = test_shell("dqview show %d --format markdown", run).out;
    assert_contains(report, "platform = 'android'");
    assert_contains(report, "2026-12-02T08 to 2026-12-03T23, 39 partitions");
    assert_contains(report, "app_version = '4.2.0'");
    assert_contains(test_shell("dqview show %d", run_of("2026-12-01T14", 0)).out,
                    "primary_key fails when ");
    struct outcome rows =
        test_shell("dqview rows %d '" BUG "' --all --format csv | grep -c android", run);
    assert_int_equal(strtoll(rows.out, NULL, 10),
                     truth(NEGATIVE, "2026-12-02T14") - truth(NEGATIVE, "2026-12-02T15"));
    assert_int_equal(test_shell("grep -c -a 'user[0-9]*@example.com' history.db").code, 1);
}

static void did_the_fix_work(void)
{
    assert_int_equal(test_shell("dqview gate orders --from 2026-12-03T12 --to 2026-12-03T19").code,
                     1);
    assert_int_equal(test_shell("dqview revalidate orders $(seq -f 2026-12-03T%%g 12 23)").code, 1);
    int64_t sums[GONE + 1] = {0};
    static const char *const fates[] = {[FIXED] = "fixed",
                                        [STILL] = "still_failing",
                                        [OTHER] = "fails_another_rule",
                                        [GONE] = "gone"};
    for (int hour = 18; hour < 24; hour++) {
        const char *partition = test_printf("2026-12-03T%d", hour);
        json_t *diff = outcome_json(test_shell("dqview diff %d %d --format json",
                                               run_of(partition, 1), run_of(partition, 0)));
        json_t *rule = test_rule_json(diff, BUG);
        assert_json(dq_json_member(rule, "change"), hour < 20 ? "'fixed'" : "'improved'");
        for (int fate = FIXED; fate <= GONE; fate++)
            sums[fate] += test_number(dq_json_member(rule, "rows"), fates[fate]);
    }
    for (int fate = FIXED; fate <= GONE; fate++) {
        assert_true(sums[fate] > 0);
        assert_int_equal(sums[fate], truth(fate, "2026-12-03T18"));
    }
}

static void can_downstream_work_start(void)
{
    const char *gate = "dqview gate orders --from 2026-12-03T12 --to 2026-12-03T";
    assert_int_equal(test_shell("%s19", gate).code, 0);
    assert_int_equal(test_shell("%s23", gate).code, 1);
    assert_int_equal(test_shell("dqview waive orders --from 2026-12-03T20 --to 2026-12-03T23 "
                                "--reason 'refunded by hand'")
                         .code,
                     0);
    assert_int_equal(test_shell("%s23", gate).code, 0);

    /* A bad file is put back, with the good one's size and time. */
    test_shell("cd landing/orders; cp -p 2026-12-03T15.csv ../good; sed -i '2s/,[0-9]/,-/' "
               "2026-12-03T15.csv; touch -r ../good 2026-12-03T15.csv");
    assert_int_equal(test_shell("%s19", gate).code, 1);
}

TESTS(TEST(what_is_broken_and_since_when), TEST(what_the_rows_share_and_what_to_send),
      TEST(did_the_fix_work), TEST(can_downstream_work_start))
