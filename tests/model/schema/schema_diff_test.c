#include "model/schema/schema_diff.h"

#include "tests/support/schemas.h"

struct example {
    const char *before, *after, *words;
};

static const char *difference(const char *before_json, const char *after_json)
{
    struct dq_error err;
    struct schema *before = test_schema(before_json), *after = test_schema(after_json);
    struct schema_diff diff;
    struct buffer text = {0};
    assert_ok(schema_diff(before, after, &diff, &err));
    schema_free(before);
    schema_free(after);
    for (size_t i = 0; i < diff.n_changes; i++) {
        buffer_puts(&text, i ? "; " : "");
        schema_change_describe(&text, &diff.changes[i], "->");
    }
    assert_int_equal(diff.may_be_looser, strstr(buffer_text(&text), "looser") != NULL);
    schema_diff_free(&diff);
    return arena_take_text(test_arena(), &text);
}

static void assert_examples(const char *head, const char *tail, const struct example *examples,
                            size_t count)
{
    for (const struct example *example = examples; example < examples + count; example++)
        assert_string_equal(difference(test_printf("%s%s%s", head, example->before, tail),
                                       test_printf("%s%s%s", head, example->after, tail)),
                            example->words);
}

static void checks_move_with_their_parameters(void)
{
    static const struct example examples[] = {
        {"'min=0'", "'min=-1000'", "x: min 0 -> -1000, looser"},
        {"'max=9007199254740993'", "'max=9007199254740992'",
         "x: max 9007199254740993 -> 9007199254740992, stricter"},
        {"'is_in=[1, 2]'", "'is_in=[2]'", "x: is_in [1, 2] -> [2], stricter"},
        {"'is_in=[1, 2]'", "'is_in=[2, 3]'", "x: is_in [1, 2] -> [2, 3], may be looser"},
        {"'value_not_in=[1, 2]'", "'value_not_in=[2]'", "x: value_not_in [1, 2] -> [2], looser"},
        {"'regex=`a`'", "'regex=`ab`'", "x: regex 'a' -> 'ab', may be looser"},
        {"{'rule': 'value_between', 'min_value': 1, 'max_value': 5}",
         "{'rule': 'value_between', 'min_value': 2, 'max_value': 6}",
         "x: value_between min_value 1 -> 2, stricter; x: value_between max_value 5 -> 6, looser"},
        {"'min=0', 'max=1'", "'max=1.0', {'rule': 'min', 'value': 0}", ""},
        {"'min=0', 'min=1'", "'min=1'", "x: removed min (>= 0), looser"},
        {"", "'nan'", "x: added nan (not NaN), stricter"},
        {"{'expr': 'x > 0'}", "{'expr': 'x > 1'}", "x: check x > 0 -> x > 1, may be looser"},
        {"{'expr': 'x > 0'}", "{'expr': 'x>0', 'name': 'n'}", "x: name of a check check -> n"},
        {"{'expr': 'x > 0'}", "'check'", "x: check x > 0 -> check, looser"},
    };
    assert_examples("{'columns': [{'name': 'x', 'checks': [", "]}]}", examples, DQ_COUNT(examples));
}

static void checks_move_with_their_modifiers(void)
{
    static const struct example examples[] = {
        {"'nan'", "'nan', 'severity': 'warn'", "x: nan severity error -> warn, looser"},
        {"'nan', 'mostly': 0.9", "'nan', 'mostly': 0.99", "x: nan mostly 0.9 -> 0.99, stricter"},
        {"'nan'", "'nan', 'where': 'x > 0'", "x: added nan where (x > 0), looser"},
        {"'nan', 'where': 'x > 0'", "'nan'", "x: removed nan where (x > 0), stricter"},
        {"'min_rows', 'min_rows': 1, 'where': 'x > 0'", "'min_rows', 'min_rows': 1",
         "x: removed min_rows where (x > 0), may be looser"},
        {"'nan'", "'nan', 'tags': ['a:b']", "x: nan tags none -> ['a:b']"},
    };
    assert_examples("{'columns': [{'name': 'x', 'checks': [{'rule': ", "}]}]}", examples,
                    DQ_COUNT(examples));
}

static void columns_move_with_their_keys(void)
{
    static const struct example examples[] = {
        {"'type': 'Int8'", "'type': 'Integer'", "x: type Int8 -> Integer, looser"},
        {"'type': 'Integer'", "'type': 'Int8'", "x: type Integer -> Int8, stricter"},
        {"'type': 'Int8'", "'type': 'Int16'", "x: type Int8 -> Int16, may be looser"},
        {"'nullable': false", "'nullable': true", "x: removed nullability (not null), looser"},
        {"'required': true", "'required': false", "x: required true -> false, looser"},
        {"'cast': false", "'cast': true", "x: cast false -> true, looser"},
        {"'default': null", "'default': 0", "x: default none -> 0, looser"},
        {"'sensitive': false", "'sensitive': true", "x: sensitive false -> true"},
        {"'type': 'Duration', 'checks': ['max=`90m`']",
         "'type': 'Duration', 'checks': ['max=`1h`']", "x: max '90m' -> '1h', stricter"},
        {"'type': 'Date', 'checks': ['min=`2026-10-01`']",
         "'type': 'Date', 'checks': ['min=`2026-09-30`']",
         "x: min '2026-10-01' -> '2026-09-30', looser"},
    };
    assert_examples("{'columns': [{'name': 'x', ", "}]}", examples, DQ_COUNT(examples));
}

static void the_frame_moves_with_its_columns_and_options(void)
{
    static const struct example examples[] = {
        {"]", ", {'name': 'b'}]", "b: added column (Any), stricter"},
        {", {'name': 'b'}]", "]", "b: removed column (Any), looser"},
        {", {'name': 'b'}]", ", {'name': 'b', 'primary_key': true}]",
         "primary_key ['a'] -> ['a', 'b'], looser"},
        {"], 'extra_columns': 'fail'", "]", "extra_columns fail -> drop, looser"},
        {"], 'extra_columns': 'fail'", ", {'name': 'b'}], 'extra_columns': 'fail'",
         "b: added column (Any), may be looser"},
        {"]", "], 'ordered': true", "ordered false -> true, stricter"},
        {"]", "], 'drop_invalid_rows': true",
         "primary_key drops rows false -> true, looser; a: drop_invalid_rows false -> true, "
         "looser"},
    };
    assert_examples("{'columns': [{'name': 'a', 'primary_key': true}", "}", examples,
                    DQ_COUNT(examples));
}

static void a_users_rule_changes_with_its_template(void)
{
    static const struct example examples[] = {
        {"'{column} > 0', 'doc': 'a'", "'{column}>0', 'doc': 'b'", ""}};
    const char *head =
        "{'columns': [{'name': 'x', 'checks': ['r']}], 'rules': [{'name': 'r', 'expr': ";
    assert_examples(head, "}]}", examples, DQ_COUNT(examples));
    assert_contains(difference(test_printf("%s'{column} > 0'}]}", head),
                               test_printf("%s'{column} > -1'}]}", head)),
                    "may be looser");
}

TESTS(TEST(checks_move_with_their_parameters), TEST(checks_move_with_their_modifiers),
      TEST(columns_move_with_their_keys), TEST(the_frame_moves_with_its_columns_and_options),
      TEST(a_users_rule_changes_with_its_template))
