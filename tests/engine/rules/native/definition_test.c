#include "tests/support/schemas.h"

/* Of the last check of a column x, which has these keys. */
static const char *definition(const char *keys)
{
    struct buffer text = {0};
    struct schema *schema =
        test_schema(test_printf("{'columns': [{'name': 'x', %s}, {'name': 'y'}]}", keys));
    const struct schema_column *column = &schema->columns[0];
    dq_json_write(&text, column->checks[column->n_checks - 1].definition, DQ_JSON_SORTED);
    schema_free(schema);
    return arena_take_text(test_arena(), &text);
}

static void spelling_and_commentary_do_not_count(void)
{
    static const char *const pairs[][2] = {
        {"'checks': ['min=0']",
         "'checks': [{'rule': 'min', 'value': 0.0, 'description': 'd', 'name': 'n',"
         " 'tags': ['a:b'], 'mostly': 1, 'severity': 'error', 'meta': 1}]"},
        {"'checks': ['max=1500']", "'checks': ['max=1.5e3']"},
        {"'checks': ['max=0.1']", "'checks': ['max=0.10000000000000000000']"},
        {"'checks': ['is_in=[1, 2]']", "'checks': ['is_in=(2.0, 1, 2, None)']"},
        {"'unique': true", "'checks': ['unique']"},
        {"'type': 'Duration', 'checks': ['max=`1h`']",
         "'type': 'Duration', 'checks': ['max=`60m`']"},
        {"'type': 'Datetime(`us`, `UTC`)', 'checks': ['min=`2026-01-01`']",
         "'type': 'Datetime(`us`, `UTC`)', 'checks': ['min=`2026-01-01T01:00:00+01:00`']"},
        {"'checks': [{'expr': 'abs(x) <> 1 and y is null'}]",
         "'checks': [{'expr': 'ABS( x )!=1  AND y IS NULL -- why'}]"},
        {"'checks': [{'expr': 'count(*) > 1', 'group_by': ['x', 'y']}]",
         "'checks': [{'expr': 'count(*) > 1', 'group_by': ['y', 'x']}]"},
    };
    for (size_t i = 0; i < DQ_COUNT(pairs); i++)
        assert_string_equal(definition(pairs[i][0]), definition(pairs[i][1]));
}

static void whatever_can_change_a_verdict_counts(void)
{
    static const char *const variants[] = {
        "'checks': ['min=0']",
        "'checks': ['min=1']",
        "'checks': ['min=9007199254740993']",
        "'checks': ['min=9007199254740992']",
        "'checks': ['min_exclusive=0']",
        "'checks': [{'rule': 'min', 'value': 0, 'mostly': 0.9}]",
        "'checks': [{'rule': 'min', 'value': 0, 'severity': 'warn'}]",
        "'checks': [{'rule': 'min', 'value': 0, 'where': 'y > 0'}]",
        "'checks': [{'rule': 'min', 'value': 0, 'nulls': 'fail'}]",
        "'checks': ['min=0'], 'default': 0",
        "'checks': ['min=0'], 'parse': 'abs(x)'",
        "'checks': ['min=0'], 'nan_is_null': true",
        "'checks': ['min=0'], 'drop_invalid_rows': true",
        "'type': 'List', 'inner': {'checks': ['min=0']}",
    };
    json_t *seen = arena_keep(test_arena(), json_object());
    for (size_t i = 0; i < DQ_COUNT(variants); i++)
        json_object_set_new(seen, definition(variants[i]), json_true());
    assert_int_equal(json_object_size(seen), DQ_COUNT(variants));
}

/* Changing these would make every recorded rule read as redefined. */
static void the_form_is_frozen(void)
{
    assert_json(test_json(definition(
                    "'type': 'Date', 'default': '1970-01-03', 'checks': ['min=`1970-01-02`']")),
                "{'rule': 'min', 'column': 'x', 'params': {'value': {'clock': 86400000000000}},"
                " 'shaping': {'x': {'default': '1970-01-03'}}}");
    assert_json(test_json(definition("'checks': [{'rule': 'is_in', 'values': ['b', 'a'], 'mostly': "
                                     "0.5, 'severity': 'warn'}]")),
                "{'rule': 'is_in', 'column': 'x', 'params': {'values': ['a', 'b']}, 'mostly': 0.5, "
                "'severity': 'warn'}");
}

TESTS(TEST(spelling_and_commentary_do_not_count), TEST(whatever_can_change_a_verdict_counts),
      TEST(the_form_is_frozen))
