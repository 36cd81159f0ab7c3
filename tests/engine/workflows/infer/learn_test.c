#include "engine/workflows/infer/learn.h"

#include "tests/support/feed.h"

#define USUAL "290 + 20 * random()"

/* Leaves the schema in learned.json. */
static struct outcome learn(const char *options)
{
    struct outcome outcome = test_shell("dqview infer --asset flights %s", options);
    if (outcome.code != 0)
        fail_with(outcome.err, __FILE__, __LINE__);
    test_write("learned.json", outcome.out);
    return outcome;
}

/* The rules that a file fails under the learned schema, each followed by a space. */
static const char *failing_in(const char *path)
{
    json_t *run = outcome_json(
        test_shell("dqview validate %s --schema learned.json --no-record --format json", path));
    json_t *rules = dq_json_member(run, "rules");
    const char *ids = "";
    assert_true(json_array_size(rules) > 0);
    for (size_t i = 0; i < json_array_size(rules); i++) {
        json_t *rule = json_array_get(rules, i);
        if (!dq_json_is_word(dq_json_member(rule, "status"), "passed"))
            ids = test_printf("%s%s ", ids, dq_json_text(dq_json_member(rule, "id")));
    }
    return ids;
}

/* The same of a much later partition, which is then removed. */
static const char *failing(const char *size, const char *change)
{
    feed_write(200, 200, size, change);
    assert_int_equal(test_shell("mv feed/%s.csv later.csv", feed_label(200)).code, 0);
    return failing_in("later.csv");
}

static void edit_schema(const char *substitution)
{
    test_write("edit.sed", substitution);
    assert_int_equal(test_shell("sed -i -f edit.sed flights.json").code, 0);
}

static void later_partitions_pass_and_faults_do_not(void)
{
    feed_start(false);
    feed_deliver(0, 19, "");
    struct outcome outcome = learn("");
    assert_contains(outcome.err, "from 20 good partitions, 2026-01-05 to 2026-01-24.");
    assert_contains(outcome.err, "what moves with the label: id, at\n");
    assert_contains(outcome.out, "values were among these 3 in 20 good partitions, 2026-01-05 to");
    assert_int_equal(test_shell("dqview schema learned.json --diff flights.json").code, 0);
    feed_write(20, 39, USUAL, "");
    assert_int_equal(
        test_shell("dqview validate 'feed/{partition}.csv' --schema learned.json --no-record").code,
        0);
    assert_string_equal(failing(USUAL, ""), "");
    assert_string_equal(failing(USUAL, "if (!row) origin = \"SWF\""), "origin|learned_set ");
    assert_contains(failing(USUAL, "fare *= 1.609"), "fare|learned_median");
    assert_string_equal(failing(USUAL, "fare /= 1.609"), "fare|learned_median ");
    assert_string_equal(failing(USUAL, "if (!row) temp = -999"), "temp|learned_range ");
    assert_string_equal(failing(USUAL, "if (!row) temp = \"\""), "temp|learned_nulls ");
    assert_string_equal(failing(USUAL, "if (!row) tail = \"n/a\""), "tail|learned_pattern ");
    assert_string_equal(failing(USUAL, "if (!row) copies = 2"), "id|learned_key ");
    assert_string_equal(failing("150", ""), "learned_min_rows ");
    assert_string_equal(failing("600", ""), "learned_max_rows ");
}

static void nulls_nan_and_signed_numbers_get_their_own_bounds(void)
{
    const char *usual = "temp -= 70; if (row % 10 == 0) tail = \"\"; if (row == 5) fare = \"nan\"";
    feed_start(false);
    feed_deliver(0, 13, usual);
    learn("");
    assert_string_equal(failing(USUAL, usual), "");
    assert_string_equal(failing(USUAL, "temp = (temp - 70) / 60"), "temp|learned_spread ");
    assert_string_equal(failing(USUAL, "temp -= 70; if (row % 3 == 0) tail = \"\""),
                        "tail|learned_nulls ");
    assert_contains(failing(USUAL, "temp -= 70; fare *= 100"), "fare|learned_range");
}

static void bad_partitions_teach_nothing(void)
{
    feed_start(false);
    edit_schema("s/\"name\": \"id\",/& \"checks\": [\"min=0\"],/");
    feed_write(
        0, 23, "p == 14 ? 20 : 300",
        "if (p == 2 || p == 18) fare *= 100; if (p == 4) temp *= 2; if (p == 21) tail = \"\";"
        "if (p == 10 || p == 12) id = -id;"
        "if (!row && p ~ /^(2|10|12|14|16|18)$/) origin = \"BAD\"");
    test_shell("dqview validate 'feed/{partition}.csv' --schema flights.json");
    test_shell("dqview waive flights --from %s --to %s --reason known", feed_label(12),
               feed_label(12));
    test_shell("dqview validate feed/%s.csv --partition %s --schema flights.json --depth schema",
               feed_label(16), feed_label(16));
    struct outcome outcome = learn("");
    assert_contains(outcome.err, "left out: 1 failing, 1 waived, 1 thin, 1 not wholly checked, "
                                 "1 anomalous, 3 far from the others\n");
    assert_lacks(outcome.out, "BAD");
    assert_contains(failing(USUAL, "fare *= 100"), "fare|learned_range");
}

static void a_lasting_fault_is_not_learned_until_it_is_waived(void)
{
    feed_start(false);
    feed_deliver(0, 29, "if (p >= 12) fare *= 100");
    struct outcome outcome = learn("");
    assert_contains(outcome.err, "from 12 good partitions");
    assert_contains(outcome.err, "a change of fare had lasted by 2026-01-19");
    assert_contains(failing(USUAL, "fare *= 100"), "fare|learned_median");
    test_shell("dqview waive flights --from %s --reason cents", feed_label(12));
    assert_contains(learn("").err, "from 27 good partitions");
    learn(test_printf("--from %s", feed_label(15)));
    assert_string_equal(failing(USUAL, "fare *= 100"), "");
    assert_contains(failing(USUAL, ""), "fare|learned_median");
}

static void the_schema_file_counts_as_it_is_now(void)
{
    feed_start(false);
    feed_deliver(0, 9, "if (p == 8 && !row) temp = 49");
    edit_schema("s/\"name\": \"origin\",/& \"sensitive\": true,/;"
                "s/\"name\": \"temp\",/& \"checks\": [\"min=50\"],/");
    struct outcome outcome = learn("");
    assert_contains(outcome.err, "1 failing the present schema");
    assert_contains(outcome.err, "sensitive: origin, email\n");
    assert_contains(outcome.out, "\"min=50\"");
    assert_lacks(outcome.out, "JFK");
    assert_lacks(outcome.out, "@");
    assert_int_equal(test_shell("dqview schema learned.json --diff flights.json").code, 0);

    /* The history knows the values, under a name that is no longer declared. */
    test_write_json("flights.json", "{'name': 'flights', 'extra_columns': 'keep', 'columns':"
                                    " [{'name': 'place', 'pattern': '^ori', 'sensitive': true}]}");
    assert_lacks(learn("").out, "JFK");
    test_shell("rm -r feed");
    assert_lacks(learn("").out, "JFK");
}

static void learning_twice_changes_nothing(void)
{
    feed_start(false);
    feed_deliver(0, 7, "");
    const char *first = learn("").out;
    test_write("flights.json", first);
    struct outcome again = learn("");
    assert_string_equal(again.out, first);
    assert_contains(again.err, "Learned 0 checks");
    assert_contains(again.err, "remove one");
}

/* One row in 5,000 is mostly not in a sample. */
static void a_set_is_of_every_row_or_says_that_it_is_not(void)
{
    feed_start(false);
    feed_write(0, 6, "5000", "if (!row && p < 2) origin = \"R\" p");
    feed_validate();
    struct outcome outcome = learn("");
    assert_contains(outcome.out, "[\"EWR\", \"JFK\", \"LGA\", \"R0\", \"R1\"]");
    assert_lacks(outcome.out, "mostly");

    feed_write(0, 0, "5000", "origin = \"NEW\"");
    outcome = learn("");
    assert_contains(outcome.err, "1 of them cannot be read again");
    assert_contains(outcome.out, "\"mostly\": 0.9");
    assert_contains(outcome.out, "sampled values were among");
    assert_lacks(outcome.out, "NEW");
    assert_lacks(outcome.out, "regex");
    assert_lacks(outcome.out, "learned_key");
}

static void the_history_alone_gives_bounds_and_short_lists(void)
{
    const char *usual = "tail = \"a text that is longer than a list keeps: \" row % 2";
    feed_start(false);
    feed_deliver(0, 9, usual);
    test_shell("mv feed gone; mkdir feed; rm flights.json");
    struct outcome outcome = learn("");
    assert_contains(outcome.err, "10 of them cannot be read again");
    assert_contains(outcome.err, "flights.json is gone");
    assert_int_equal(
        test_shell("dqview validate 'gone/{partition}.csv' --schema learned.json --no-record").code,
        0);
    assert_string_equal(failing(USUAL, "if (!row) origin = \"SWF\""), "origin|learned_set ");
    assert_string_equal(failing(USUAL, "fare /= 1.609"), "fare|learned_median ");
}

static void write_odd_day(int day, const char *path, const char *last_word)
{
    static const char *const words[] = {"it's",     "a \\\"b\\\"", "c:\\\\d",
                                        "[^.*]{x}", "\\n\\u00e9",  ""};
    struct buffer text = {0};
    for (size_t row = 0; row < 30; row++)
        buffer_printf(
            &text,
            "{\"a|b \\\"{c}\\\" %%s\": \"%s\", \"month\": %d, \"day\": %d, \"status\": %d, "
            "\"batch\": \"b%d\", \"it's\": %zu, \"path\": \"\\\\%d[%zu]\"}\n",
            row == 29 ? last_word : words[row % DQ_COUNT(words)], 1 + (20 + day) / 31,
            1 + (20 + day) % 31, row % 4 ? 200 : 404, day * 7 % 5, row * row % 23, day, row);
    test_write(path, arena_take_text(test_arena(), &text));
}

static void odd_text_and_undeclared_columns_are_learned_too(void)
{
    feed_start(false);
    test_write_json("flights.json", "{'name': 'flights', 'columns': []}");
    for (int day = 0; day < 14; day++)
        write_odd_day(day, test_printf("feed/%s.jsonl", feed_label(16 + day)), "");
    test_shell("dqview validate 'feed/{partition}.jsonl' --schema flights.json");
    struct outcome outcome = learn("");
    assert_contains(outcome.err, "moves with the label: month, day, batch\n");
    assert_lacks(outcome.err, "left out");
    assert_contains(outcome.out, "[200, 404]");
    write_odd_day(40, "later.jsonl", "");
    assert_string_equal(failing_in("later.jsonl"), "");
    write_odd_day(40, "later.jsonl", "its");
    assert_string_equal(failing_in("later.jsonl"), "a|b \"{c}\" %s|learned_set ");
}

static void a_pair_is_a_key_if_every_partition_keeps_it(void)
{
    const char *grid = "id = int(row / 3); origin = \"S\" row % 3; tail = \"T\"";
    feed_start(false);
    feed_write(0, 7, "300", grid);
    feed_validate();
    learn("");
    assert_string_equal(failing("300", test_printf("%s; if (row == 7) id = 0", grid)),
                        "learned_key ");
    feed_write(8, 8, "300", test_printf("%s; if (row == 7) id = 0", grid));
    feed_validate();
    assert_lacks(learn("").out, "pair");
}

static void an_asset_without_partitions_has_its_runs(void)
{
    feed_start(false);
    feed_write(0, 7, USUAL, "");
    test_shell("for f in feed/*; do cp $f now.csv; dqview validate now.csv --schema flights.json;"
               " done; dqview validate now.csv --schema flights.json");
    assert_contains(learn("").err, "from 8 good partitions, run 1 to run 9.");
    assert_contains(failing(USUAL, "fare *= 100"), "fare|learned_range");
}

static void what_cannot_be_learned_is_refused(void)
{
    static const char *const refusals[][2] = {
        {"--asset flights --to 2026-01-10",
         "flights has 6 good partitions in that range, and it takes 7 to learn from"},
        {"--asset flight", "did you mean 'flights'?"},
        {"--asset flights feed", "not both"},
        {"--asset flights --delimiter ';'", "--delimiter is for DATA"},
        {"feed --from 2026-01-10", "need --asset"},
        {"", "an argument is missing"}};
    feed_start(false);
    feed_deliver(0, 6, "");
    for (size_t i = 0; i < DQ_COUNT(refusals); i++) {
        struct outcome outcome = test_shell("dqview infer %s", refusals[i][0]);
        assert_int_equal(outcome.code, 2);
        assert_string_equal(outcome.out, "");
        assert_contains(outcome.err, refusals[i][1]);
    }
}

static void the_engine_reports_its_progress_and_stops_when_asked(void)
{
    struct dq_error err;
    struct progress progress = {0};
    struct learn_request request = {.range.asset = "flights", .progress = &progress};
    struct learned learned;
    feed_start(false);
    feed_deliver(0, 6, "");
    assert_ok(history_open(test_path("history.db"), HISTORY_READ, &request.history, &err));
    assert_ok(learn_schema(&request, test_arena(), &learned, &err));
    assert_int_equal(learned.partitions, 7);
    assert_true(learned.checks > 0 && progress_share(&progress) > 0.9);
    progress.cancel = true;
    assert_int_equal(learn_schema(&request, test_arena(), &learned, &err), DQ_CANCELLED);
    history_close(request.history);
}

TESTS(TEST(later_partitions_pass_and_faults_do_not),
      TEST(nulls_nan_and_signed_numbers_get_their_own_bounds), TEST(bad_partitions_teach_nothing),
      TEST(a_lasting_fault_is_not_learned_until_it_is_waived),
      TEST(the_schema_file_counts_as_it_is_now), TEST(learning_twice_changes_nothing),
      TEST(a_set_is_of_every_row_or_says_that_it_is_not),
      TEST(the_history_alone_gives_bounds_and_short_lists),
      TEST(odd_text_and_undeclared_columns_are_learned_too),
      TEST(a_pair_is_a_key_if_every_partition_keeps_it),
      TEST(an_asset_without_partitions_has_its_runs), TEST(what_cannot_be_learned_is_refused),
      TEST(the_engine_reports_its_progress_and_stops_when_asked))
