/* Back-tests, through the command. */
#include "tests/support/support.h"

#define COLUMNS_WITH(checks)                                                                       \
    "{'name': 't', 'columns': [{'name': 'shop', 'type': 'String'},"                                \
    " {'name': 'n', 'type': 'Int64', 'nullable': true, 'checks': [" checks "]}]"

static void start(const char *schema)
{
    assert_int_equal(test_shell("rm -rf history.db d; mkdir d").code, 0);
    test_write_json("old.json", schema);
}

static void load(const char *options)
{
    assert_in_range(
        test_shell("dqview validate 'd/{partition}.csv' --schema old.json %s", options).code, 0, 1);
}

static json_t *try_schema(const char *schema, const char *options, int code)
{
    test_write_json("new.json", schema);
    struct outcome outcome =
        test_shell("dqview backtest t --schema new.json --format json %s", options);
    if (outcome.code != code)
        fail_with(test_printf("exit %d: %s%s", outcome.code, outcome.err, outcome.out), __FILE__,
                  __LINE__);
    return outcome_json(outcome);
}

/* By a path such as "rules/0/before". */
static json_t *at(json_t *json, const char *path)
{
    for (const char *end = path; *end; path = end + 1) {
        end = strchrnul(path, '/');
        json = json_is_array(json)
                   ? json_array_get(json, (size_t)(*path - '0'))
                   : json_object_get(json, test_printf("%.*s", (int)(end - path), path));
    }
    return json;
}

static int64_t count_at(json_t *json, const char *path)
{
    assert_true(json_is_integer(at(json, path)));
    return json_integer_value(at(json, path));
}

static void start_three(void)
{
    start(COLUMNS_WITH("'min=0'") "}");
    test_write("d/p1.csv", "shop,n\na,1\na,50\n");
    test_write("d/p2.csv", "shop,n\na,-1\nb,-20\nb,3\n");
    test_write("d/p3.csv", "shop,n\na,-2\na,4\n");
    load("");
}

static void each_edited_rule_has_its_counts_and_nothing_is_recorded(void)
{
    start_three();
    struct bytes history = test_read(test_path("history.db"));
    json_t *result = try_schema(COLUMNS_WITH("'min=-5', 'max=10'") "}", "", 1);
    assert_true(bytes_equal(history, test_read(test_path("history.db"))));
    assert_int_equal(count_at(result, "partitions"), 3);
    assert_int_equal(count_at(result, "newly_failing"), 1);
    assert_int_equal(count_at(result, "let_through"), 1);
    assert_int_equal(json_array_size(at(result, "rules")), 2);
    const char *const keys[] = {"before",
                                "after",
                                "partitions_before",
                                "partitions_after",
                                "let_through/rows",
                                "newly_failing/rows"};
    const int64_t expected[][DQ_COUNT(keys)] = {{3, 1, 2, 1, 2, 0}, {0, 1, 0, 1, 0, 1}};
    for (size_t rule = 0; rule < 2; rule++) {
        for (size_t i = 0; i < DQ_COUNT(keys); i++)
            assert_int_equal(count_at(result, test_printf("rules/%zu/%s", rule, keys[i])),
                             expected[rule][i]);
    }
    assert_json(at(result, "rules/0/id"), "'n|min'");
    assert_json(at(result, "rules/1/change"), "'new'");
    assert_json(at(result, "rules/0/let_through/samples/1/values"), "{'shop': 'a', 'n': -1}");
    assert_json(at(result, "rules/0/let_through/samples/1/partition"), "'p2'");
    assert_json(at(result, "verdicts/0/after"), "'failed'");

    result = try_schema(COLUMNS_WITH("") "}", "--from p3", 1);
    assert_json(at(result, "rules/0/change"), "'gone'");
    assert_int_equal(count_at(result, "rules/0/let_through/rows"), 1);
}

static void it_exits_0_only_if_no_verdict_would_change(void)
{
    start_three();
    assert_json(at(try_schema(COLUMNS_WITH("{'rule': 'min', 'value': 0}") "}", "", 0), "rules"),
                "[]");
    json_t *result = try_schema(
        COLUMNS_WITH("'min=0', {'rule': 'max', 'value': 9, 'severity': 'warn'}") "}", "", 0);
    assert_int_equal(count_at(result, "rules/0/warned_after"), 1);
    result = try_schema(COLUMNS_WITH("{'rule': 'min', 'value': 0, 'mostly': 0.5}") "}", "", 1);
    assert_int_equal(count_at(result, "rules/0/after"), 3);
    assert_int_equal(count_at(result, "rules/0/let_through/rows"), 1);
    result = try_schema(COLUMNS_WITH("'min=0', {'skip': 'its code is elsewhere'}") "}", "", 1);
    assert_json(at(result, "verdicts/0/after"), "'incomplete'");
    result =
        try_schema(COLUMNS_WITH("'min=0', {'name': 'few', 'expr': 'count(*) > 2'}") "}", "", 1);
    assert_json(at(result, "rules/0/after"), "null");
    assert_int_equal(count_at(result, "rules/0/newly_failing/partitions"), 2);
}

static void what_was_not_tested_has_not_passed(void)
{
    start_three();
    test_write("d/p2.csv", "shop,n\na,1\n");
    test_shell("rm d/p3.csv; echo 'shop,n' | dqview validate - --schema old.json --partition p4");
    json_t *result = try_schema(COLUMNS_WITH("'min=-100'") "}", "", 2);
    assert_int_equal(count_at(result, "partitions"), 1);
    assert_int_equal(count_at(result, "changed"), 1);
    assert_int_equal(count_at(result, "unreadable"), 2);
    assert_int_equal(count_at(result, "let_through"), 0);
    assert_int_equal(count_at(result, "rules/0/before"), 0);
    assert_json(at(result, "verdicts/1/after"), "null");
    try_schema(COLUMNS_WITH("'min=-100'") "}", "--allow-untested", 0);
    try_schema(COLUMNS_WITH("'min=-100'") "}", "--allow-untested --from p2", 2);
    assert_contains(test_shell("dqview backtest t --schema new.json").out,
                    "p2.csv has changed since run 2");
}

/* Against a count in this test, on several batches, with no key and with rows that repeat. */
static void the_rows_that_move_are_counted_exactly(void)
{
    uint64_t seed = 16;
    for (int round = 0; round < 4; round++) {
        int low[2], high[2];
        int64_t only[2] = {0};
        const char *schemas[2];
        for (int side = 0; side < 2; side++) {
            low[side] = (int)(test_random(&seed) % 20);
            high[side] = 80 + (int)(test_random(&seed) % 20);
            schemas[side] =
                test_printf(COLUMNS_WITH("{'name': 'fits', 'expr': 'n BETWEEN %d AND %d'}") "}",
                            low[side], high[side]);
        }
        start(schemas[0]);
        for (int partition = 0; partition < 2; partition++) {
            struct buffer text = {0};
            buffer_puts(&text, "shop,n\n");
            for (int row = 0; row < 6000; row++) {
                int n = (int)(test_random(&seed) % 101);
                bool fails[2] = {n < low[0] || n > high[0], n < low[1] || n > high[1]};
                only[0] += fails[0] && !fails[1];
                only[1] += fails[1] && !fails[0];
                buffer_printf(&text, "s,%d\n", n);
            }
            test_write(test_printf("d/p%d.csv", partition), arena_take_text(test_arena(), &text));
        }
        load("");
        json_t *rule = at(try_schema(schemas[1], "", 0), "rules/0");
        assert_int_equal(count_at(rule, "let_through/rows"), only[0]);
        assert_int_equal(count_at(rule, "newly_failing/rows"), only[1]);
        for (int side = 0; side < 2; side++) {
            json_t *samples = at(rule, side ? "newly_failing/samples" : "let_through/samples");
            assert_int_equal(json_array_size(samples) > 0, only[side] > 0);
            for (size_t i = 0; i < json_array_size(samples); i++) {
                int64_t n = count_at(json_array_get(samples, i), "values/n");
                assert_true(n < low[side] || n > high[side]);
                assert_in_range(n, low[!side], high[!side]);
            }
        }
    }
}

static void the_cause_is_that_of_the_rows_that_move(void)
{
    start(COLUMNS_WITH("'min=0'") "}");
    test_shell(
        "awk 'BEGIN { print \"shop,n\"; for (i = 0; i < 900; i++)"
        " print i %% 9 == 0 ? \"near,-1\" : i %% 3 == 0 ? \"far,-99\" : \"fine,1\" }' > d/p1.csv");
    load("");
    json_t *result = try_schema(COLUMNS_WITH("'min=-5'") "}", "", 0);
    assert_json(at(result, "rules/0/let_through/cause"), "[{'column': 'shop', 'value': 'near'}]");
}

#define KNOWN_SHOP                                                                                 \
    ", 'checks': [{'rule': 'foreign_key', 'columns': ['shop'],"                                    \
    " 'references': {'source': 'shops.csv', 'columns': ['id']}"

static void a_parent_that_has_changed_is_no_effect_of_the_schema(void)
{
    start(COLUMNS_WITH("") KNOWN_SHOP "}]}");
    test_write("shops.csv", "id\na\n");
    test_write("d/p1.csv", "shop,n\na,1\nb,1\n");
    load("");
    test_write("shops.csv", "id\na\nb\n");
    json_t *result = try_schema(COLUMNS_WITH("'min=0'") KNOWN_SHOP "}]}", "", 0);
    assert_int_equal(json_array_size(at(result, "rules")), 1);
    assert_json(at(result, "verdicts/0/after"), "'failed'");
    result = try_schema(COLUMNS_WITH("") KNOWN_SHOP ", 'mostly': 0.9}]}", "", 2);
    assert_int_equal(count_at(result, "changed"), 1);
}

static void a_rule_that_another_edit_silences_is_listed(void)
{
    start(COLUMNS_WITH("'min=0'") ", 'checks': [{'name': 'known', 'expr': 'n < 5'}]}");
    test_write("d/p1.csv", "shop,n\n1,1\nx,9\n");
    load("");
    json_t *result = try_schema(
        "{'name': 't', 'columns': [{'name': 'shop', 'type': 'Int64', 'drop_invalid_rows': true},"
        " {'name': 'n', 'type': 'Int64', 'nullable': true, 'checks': ['min=0']}],"
        " 'checks': [{'name': 'known', 'expr': 'n < 5'}]}",
        "", 1);
    assert_int_equal(count_at(result, "let_through"), 1);
    assert_contains(test_shell("dqview backtest t --schema new.json").out,
                    "known: 1 row let through");
}

static void a_partial_run_is_completed_before_it_is_compared(void)
{
    start(COLUMNS_WITH("'min=0'") "}");
    test_write("d/p1.csv", "shop,n\na,-1\n");
    load("--depth schema");
    json_t *result = try_schema(COLUMNS_WITH("'min=-5'") "}", "", 1);
    assert_json(at(result, "verdicts/0/before"), "'failed'");
}

static void a_column_that_is_sensitive_on_either_side_shows_no_value(void)
{
    const char *const flags[] = {"", ", 'sensitive': true"};
    const char *schema = "{'name': 't', 'columns': [{'name': 'shop', 'type': 'String'%s},"
                         " {'name': 'n', 'type': 'Int64', 'checks': [%s]}]}";
    for (int side = 0; side < 2; side++) {
        start(test_printf(schema, flags[side], "'min=0'"));
        test_shell("awk 'BEGIN { print \"shop,n\"; for (i = 0; i < 300; i++) print i %% 9 == 0 ?"
                   " \"SECRET,-1\" : i %% 9 == 1 ? \"SECRET2,99\" : \"fine,1\" }' > d/p1.csv");
        load("");
        json_t *result = try_schema(test_printf(schema, flags[!side], "'max=9'"), "", 0);
        assert_json(at(result, "rules/0/newly_failing/samples/0/values/shop"), "{'masked': true}");
        assert_lacks(test_shell("dqview backtest t --schema new.json --format json").out, "SECRET");
        assert_lacks(test_shell("dqview backtest t --schema new.json").out, "SECRET");
    }
}

static void an_expression_joins_the_schema_that_each_partition_had(void)
{
    start_three();
    struct outcome tried = test_shell("dqview backtest t --expr 'n < 10'");
    assert_int_equal(tried.code, 1);
    assert_contains(tried.out, "n_under_10: 1 row newly failing, in 1 partition");
    assert_contains(tried.out, "p1  passed ");
    tried = test_shell("dqview backtest t --expr 'm < 10'");
    assert_int_equal(tried.code, 2);
    assert_contains(tried.err, "unknown column 'm'");
    assert_contains(test_shell("dqview backtest t").err, "--schema FILE or --expr");
    assert_contains(test_shell("dqview backtest t --expr true --from p7").err,
                    "no partition of t ran");
}

TESTS(TEST(each_edited_rule_has_its_counts_and_nothing_is_recorded),
      TEST(it_exits_0_only_if_no_verdict_would_change), TEST(what_was_not_tested_has_not_passed),
      TEST(the_rows_that_move_are_counted_exactly), TEST(the_cause_is_that_of_the_rows_that_move),
      TEST(a_parent_that_has_changed_is_no_effect_of_the_schema),
      TEST(a_rule_that_another_edit_silences_is_listed),
      TEST(a_partial_run_is_completed_before_it_is_compared),
      TEST(a_column_that_is_sensitive_on_either_side_shows_no_value),
      TEST(an_expression_joins_the_schema_that_each_partition_had))
