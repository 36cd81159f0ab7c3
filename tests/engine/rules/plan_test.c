/* What is settled from a source's columns alone. */
#include "engine/rules/plan.h"

#include "model/schema/type.h"
#include "tests/support/schemas.h"

/* `columns` is an object of types by name. */
static struct source source_of(const char *columns)
{
    struct dq_error err;
    json_t *types = test_json(columns), *type = NULL;
    const char *name = NULL;
    struct source source = {
        .columns = ARENA_NEW(test_arena(), struct source_column, json_object_size(types))};
    assert_non_null(source.columns);
    json_object_foreach (types, name, type) {
        source.columns[source.n_columns].name = name;
        assert_ok(type_parse(test_arena(), dq_json_text(type),
                             &source.columns[source.n_columns++].type, &err));
    }
    return source;
}

/* The verdicts that are not passes with their reasons, and the casts; or the error. */
static const char *settled_with(const char *json, struct source source, struct plan_options options)
{
    struct dq_error err;
    struct buffer text = {0};
    struct schema *schema = test_schema(json);
    struct plan *plan = NULL;
    if (plan_build(schema, &source, &options, &plan, &err) != DQ_OK)
        buffer_puts(&text, err.message);
    for (size_t i = 0; plan && i < plan->n_rules; i++) {
        const struct rule_result *result = &plan->rules[i].result;
        if (plan->rules[i].primitive == PRIMITIVE_CAST)
            buffer_printf(&text, "%s%s casts", text.size ? ", " : "", result->id);
        test_describe_verdict(&text, result);
        buffer_puts(&text, result->inapplicable ? " as optional" : "");
        if (result->status == RULE_FAILED && result->reason)
            buffer_printf(&text, " (%s)", result->reason);
    }
    plan_free(plan);
    schema_free(schema);
    return arena_take_text(test_arena(), &text);
}

static const char *settled(const char *json, const char *columns)
{
    return settled_with(json, source_of(columns), (struct plan_options){0});
}

static const char pair[] = "{'columns': [{'name': 'left', 'type': 'Int64'}, {'name': 'right', "
                           "'type': 'Int64', 'nullable': true}],"
                           " 'checks': [{'name': 'sum', 'expr': '\\'left\\' + \\'right\\' > 0', "
                           "'tags': ['a:1', ' b : 2']},"
                           "            {'name': 'q', 'sql': 'SELECT 1 FROM data WHERE \\'right\\' "
                           "< 0', 'tags': ['a:1']}]}";

static void a_broken_column_skips_only_the_rules_that_read_it(void)
{
    assert_string_equal(settled(pair, "{'left': 'Int64', 'right': 'Int64', 'more': 'Date'}"), "");
    assert_string_equal(settled(pair, "{'left': 'Int64', 'Right': 'Int64'}"),
                        "sum skipped, q skipped, right|dtype skipped, "
                        "right|missing failed (the data has no such column, but it has 'Right')");
    assert_string_equal(
        settled(pair, "{'left': 'String', 'right': 'Int64'}"),
        "sum skipped, left|nullability skipped, left|dtype failed (it is String, not Int64)");
}

static void only_columns_of_another_type_are_cast(void)
{
    struct source source = source_of("{'left': 'String', 'right': 'Int64'}");
    assert_string_equal(settled_with(pair, source, (struct plan_options){.cast = true}),
                        "left|dtype casts");
    source = source_of("{'left': 'Int64', 'right': 'Int64'}");
    source.columns[1].untyped = true;
    assert_string_equal(settled_with(pair, source, (struct plan_options){0}), "right|dtype casts");
    assert_string_equal(
        settled("{'columns': [{'name': 'a', 'type': ['Date', 'String']}]}", "{'a': 'String'}"), "");
}

static void every_files_structure_counts(void)
{
    struct source source = source_of("{'left': 'Int64', 'right': 'Int64'}");
    source.columns[1].other_type_in = "2.parquet";
    source.columns[1].other_type.id = TYPE_INT32;
    assert_contains(settled_with(pair, source, (struct plan_options){0}),
                    "right|dtype failed (it is Int32 in 2.parquet, not Int64)");
    assert_string_equal(settled_with(pair, source, (struct plan_options){.cast = true}),
                        "right|dtype casts");
    source.columns[0].absent_from = "3.parquet";
    assert_contains(settled_with(pair, source, (struct plan_options){0}),
                    "left|missing failed (3.parquet has no such column)");
}

static void optional_and_added_columns_are_not_missing(void)
{
    assert_string_equal(
        settled("{'add_missing_columns': true, 'columns': [{'name': 'a', 'required': false},"
                " {'name': 'b', 'default': 1}, {'name': 'c', 'nullable': true}, {'name': 'd'}]}",
                "{}"),
        "a|nullability skipped as optional, d|nullability skipped, "
        "d|missing failed (the data has no such column)");
}

static void extra_columns_and_order(void)
{
    const char *strict =
        "{'extra_columns': 'fail', 'ordered': true, 'columns': [{'name': 'a'}, {'name': 'b'}]}";
    struct source source = source_of("{'a': 'Int8', 'index': 'Int8', 'b': 'Int8'}");
    source.columns[1].is_index = true;
    assert_string_equal(settled_with(strict, source, (struct plan_options){0}), "");
    assert_string_equal(settled(strict, "{'b': 'Int8', 'z': 'Int8', 'a': 'Int8'}"),
                        "z|extra failed (the schema does not declare it), column_order failed ('b' "
                        "comes before 'a')");
}

static void a_pattern_stands_for_every_match(void)
{
    const char *schema = "{'columns': [{'name': 'quarters', 'pattern': '^q(?!0)', 'type': 'Int8', "
                         "'nullable': true}]}";
    assert_string_equal(settled(schema, "{'q0': 'Date', 'q1': 'Int8', 'q2': 'Date'}"),
                        "q2|dtype failed (it is Date, not Int8)");
    assert_contains(settled(schema, "{'q0': 'Int8'}"),
                    "quarters|missing failed (no column's name matches");
}

static void without_declared_columns_a_rule_that_cannot_run_fails(void)
{
    assert_string_equal(settled("{'checks': [{'rule': 'regex', 'pattern': 'a', 'column_name': 'n'},"
                                " {'rule': 'nan', 'column': 'gone'}, {'rule': 'nan', 'column': "
                                "'gone', 'severity': 'warn'},"
                                " {'rule': 'nan', 'column': 'n'}]}",
                                "{'n': 'Float64'}"),
                        "n|regex failed (the rule is for text columns, not Float64), "
                        "gone|nan failed (the data has no column 'gone'), gone|nan__1 skipped");
}

static void checks_known_by_name_are_skipped(void)
{
    assert_string_equal(
        settled("{'columns': [{'name': 'a', 'checks': ['check__even', 'inner_min']}],"
                " 'checks': ['min_rows', {'name': 'n', 'skip': 'it needs Python'}]}",
                "{'a': 'Int8'}"),
        "min_rows skipped, n skipped, a|check__even skipped, a|inner_min skipped");
}

static void at_depth_schema_only_structure_is_judged(void)
{
    assert_string_equal(settled_with(pair, source_of("{'left': 'Int64', 'right': 'Date'}"),
                                     (struct plan_options){.structure_only = true}),
                        "sum skipped, q skipped, left|nullability skipped, right|dtype failed (it "
                        "is Date, not Int64)");
}

static const char *with_tags(const char *tags, bool all)
{
    return settled_with(pair, source_of("{'left': 'Int64', 'right': 'Int64'}"),
                        (struct plan_options){.tags = test_json(tags), .all_tags = all});
}

static void tags_select_with_any_or_all(void)
{
    assert_string_equal(with_tags("['a: 1', 'b:2']", false), "left|nullability skipped");
    assert_string_equal(with_tags("['a: 1', 'b:2']", true), "q skipped, left|nullability skipped");
    assert_string_equal(with_tags("['A:1']", false), "the tags select no check of the schema");
    assert_string_equal(with_tags("['a:']", false), "the tag 'a:' is not written key:value");
}

static const char *with_supplied(const char *supplied)
{
    return settled_with(
        "{'extra_columns': 'fail', 'columns': [{'name': 'a'}], 'checks': ['custom']}",
        source_of("{'a': 'Int8', 'ok': 'Boolean'}"),
        (struct plan_options){.supplied = test_json(supplied)});
}

static void verdicts_can_come_from_elsewhere(void)
{
    assert_string_equal(with_supplied("{'custom': {'column': 'ok'}}"), "");
    assert_contains(with_supplied("{'custom': {'status': 'failed', 'failed': 3}}"),
                    "custom failed 3");
    assert_contains(with_supplied("{'custom': {'column': 'a'}}"), "no Boolean column 'a'");
    assert_contains(with_supplied("{'costum': {'status': 'passed'}}"),
                    "'costum', which is no check");
}

static void so_can_the_verdict_on_a_type(void)
{
    static const char schema[] =
        "{'columns': [{'name': 'a', 'type': 'Int8', 'checks': ['min=0']}]}";
    struct plan_options passes = {.supplied = test_json("{'a|dtype': {'status': 'passed'}}")};
    struct plan_options fails = {.supplied = test_json("{'a|dtype': {'status': 'failed'}}")};
    assert_lacks(settled_with(schema, source_of("{'a': 'Int64'}"), passes), "failed");
    assert_lacks(settled_with(schema, source_of("{'a': 'Int64'}"), passes), "skipped");
    assert_contains(settled_with(schema, source_of("{'a': 'Int8'}"), fails), "a|dtype failed");
    assert_contains(settled_with(schema, source_of("{'a': 'Int8'}"), fails), "a|min skipped");
}

static const char *with_levels(const char *options, const char *columns)
{
    struct source source = source_of(columns);
    for (size_t i = 0; i < source.n_columns; i++)
        source.columns[i].is_index = true;
    return settled_with(test_printf("{%s, 'columns': [{'name': 'i', 'index': true}, "
                                    "{'name': 'j', 'index': true}]}",
                                    options),
                        source, (struct plan_options){0});
}

static void an_index_may_be_ordered_and_strict(void)
{
    const char *swapped = "{'j': 'Int8', 'i': 'Int8'}",
               *more = "{'i': 'Int8', 'j': 'Int8', 'k': 'Int8'}";
    assert_contains(with_levels("'index_ordered': true", swapped), "index_levels failed");
    assert_lacks(with_levels("'index_ordered': true", more), "failed");
    assert_contains(with_levels("'index_strict': true", more), "index_levels failed");
    assert_lacks(with_levels("'index_strict': true", swapped), "failed");
}

static void a_star_is_any_zone_but_not_none(void)
{
    static const char schema[] = "{'columns': [{'name': 'a', 'type': 'Datetime(`us`, `*`)'}]}";
    struct plan_options none = {0};
    assert_lacks(settled_with(schema, source_of("{'a': 'Datetime(`us`, `Asia/Tokyo`)'}"), none),
                 "failed");
    assert_contains(settled_with(schema, source_of("{'a': 'Datetime(`us`)'}"), none),
                    "a|dtype failed");
    assert_contains(settled_with(schema, source_of("{'a': 'Datetime(`ms`, `UTC`)'}"), none),
                    "a|dtype failed");
}

static void a_column_of_verdicts_is_not_one_of_the_datas(void)
{
    static const char schema[] =
        "{'columns': [{'name': 'all', 'pattern': '.', 'type': 'Int8'}], 'checks': ['custom',"
        " {'rule': 'expect_table_column_count_to_equal', 'value': 1}]}";
    struct plan_options options = {.supplied = test_json("{'custom': {'column': 'ok'}}")};
    const char *settled =
        settled_with(schema, source_of("{'a': 'Int8', 'ok': 'Boolean'}"), options);
    assert_lacks(settled, "failed");
    assert_lacks(settled, "ok|");
}

TESTS(TEST(so_can_the_verdict_on_a_type), TEST(an_index_may_be_ordered_and_strict),
      TEST(a_star_is_any_zone_but_not_none), TEST(a_column_of_verdicts_is_not_one_of_the_datas),
      TEST(a_broken_column_skips_only_the_rules_that_read_it),
      TEST(only_columns_of_another_type_are_cast), TEST(every_files_structure_counts),
      TEST(optional_and_added_columns_are_not_missing), TEST(extra_columns_and_order),
      TEST(a_pattern_stands_for_every_match),
      TEST(without_declared_columns_a_rule_that_cannot_run_fails),
      TEST(checks_known_by_name_are_skipped), TEST(at_depth_schema_only_structure_is_judged),
      TEST(tags_select_with_any_or_all), TEST(verdicts_can_come_from_elsewhere))
