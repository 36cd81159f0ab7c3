#include "engine/dialects/dialects.h"
#include "tests/support/failures.h"
#include "tests/support/schemas.h"

/* Validates the CSV or JSON Lines `data`, and expects these rules to fail: {id: rows}. */
static void assert_fails(const char *schema, const char *data, const char *expected)
{
    const char *path = test_write(data[0] == '{' ? "data.jsonl" : "data.csv", data);
    assert_json(test_failures(path, schema), expected);
}

static void assert_schema_refused(const char *text, const char *words)
{
    assert_contains(test_schema_mistake(text), words);
}

static void every_layout_of_a_check_means_the_same(void)
{
    static const char *const layouts[] = {
        "'greater_than': 1",
        "'gt': {'min_value': 1, 'n_failure_cases': 1}",
        "'checks': {'greater_than': 1}",
        "'checks': {'greater_than': {'value': 1, 'options': {'ignore_na': true}}}",
        "'checks': [{'value': 1, 'options': {'check_name': 'greater_than'}}]",
    };
    for (size_t i = 0; i < DQ_COUNT(layouts); i++)
        assert_fails(test_printf("{'columns': {'a': {'dtype': 'int64', %s}}}", layouts[i]),
                     "a\n0\n1\n2\n", "{'a|greater_than': 2}");
}

static void nan_is_null_on_pandas_and_a_number_on_polars(void)
{
    const char *schema = "{'schema_type': '%s', 'columns': {'a': {'dtype': 'Float64', 'le': 9}}}";
    const char *data = "{\"a\": NaN}\n{\"a\": 1.5}\n";
    assert_fails(test_printf(schema, "dataframe"), data, "{'a|nullability': 1}");
    assert_fails(test_printf(schema, "polars_dataframe"), data,
                 "{'a|nullability': 1, 'a|less_than_or_equal_to': 1}");
}

static void each_backend_has_its_own_patterns(void)
{
    const char *schema = "{'schema_type': '%s', 'columns': {'a': {'dtype': '%s',"
                         " 'str_matches': 'ab|cd', 'str_contains': '^\\\\w+$'}}}";
    const char *data = "a\nxcd\nabö\n";
    assert_fails(test_printf(schema, "dataframe", "str"), data, "{'a|str_matches': 1}");
    assert_fails(test_printf(schema, "dataframe", "string[pyarrow]"), data,
                 "{'a|str_matches': 1, 'a|str_contains': 1}");
    assert_fails(test_printf(schema, "polars_dataframe", "String"), data, "{}");
}

static void ignore_na_false_tests_nulls(void)
{
    const char *schema = "{'schema_type': '%s', 'columns': {'a': {'dtype': '%s', 'nullable': true,"
                         " 'gt': {'value': 0, 'ignore_na': false},"
                         " 'ne': {'value': 0, 'ignore_na': false}}}}";
    const char *data = "a,b\n1,1\n,1\n", *both = "{'a|greater_than': 1, 'a|not_equal_to': 1}";
    assert_fails(test_printf(schema, "dataframe", "float64"), data, "{'a|greater_than': 1}");
    assert_fails(test_printf(schema, "dataframe", "Int64"), data, both);
    assert_fails(test_printf(schema, "polars_dataframe", "Float64"), data, both);
}

static void patterns_name_columns(void)
{
    const char *schema = "{'schema_type': '%s', 'strict': true, 'columns': {'q1': {},"
                         " 'q\\\\d': {'regex': true, 'gt': 5}, 'z.': {'regex': true}}}";
    const char *data = "q1,q2,q3_net\n1,1,1\n";
    assert_fails(test_printf(schema, "dataframe"), data,
                 "{'q1|greater_than': 1, 'q2|greater_than': 1, 'q3_net|greater_than': 1,"
                 " 'z.|missing': null}");
    assert_fails(test_printf(schema, "polars_dataframe"), data,
                 "{'q2|greater_than': 1, 'q3_net|extra': null, 'z.|missing': null}");
}

static void a_frame_check_sees_the_columns_that_strict_leaves(void)
{
    const char *schema = "{'columns': {'a': {'dtype': 'int64'}}, 'strict': %s,"
                         " 'checks': [{'min_value': 0, 'options': {'check_name': 'ge'}}]}";
    const char *data = "a,b\n-1,-1\n1,-1\n1,1\n";
    assert_fails(test_printf(schema, "false"), data, "{'greater_than_or_equal_to': 2}");
    assert_fails(test_printf(schema, "'filter'"), data, "{'greater_than_or_equal_to': 1}");
}

static void report_duplicates_spares_a_row_on_pandas_only(void)
{
    const char *schema = "{'schema_type': '%s', 'columns': {'a': {'unique': true}, 'b':"
                         " {'unique': true, 'report_duplicates': 'exclude_last'}},"
                         " 'unique': ['a', 'b'], 'report_duplicates': 'exclude_first'}";
    const char *data = "a,b\n1,1\n1,1\n1,1\n";
    assert_fails(test_printf(schema, "dataframe"), data,
                 "{'a|unique': 3, 'b|unique': 2, 'unique': 2}");
    assert_fails(test_printf(schema, "polars_dataframe"), data,
                 "{'a|unique': 3, 'b|unique': 3, 'unique': 3}");
}

static void defaults_fill_nulls_and_absent_columns(void)
{
    assert_fails("{'add_missing_columns': true, 'columns': {"
                 "'a': {'dtype': 'int64', 'default': 0, 'gt': 0},"
                 "'b': {'dtype': 'int64', 'default': 7, 'lt': 7}, 'c': {'dtype': 'int64'}}}",
                 "a,x\n1,1\n,1\n", "{'a|greater_than': 1, 'b|less_than': 2, 'c|missing': null}");
}

static void warnings_and_dropped_rows_do_not_fail(void)
{
    assert_fails("{'columns': {'a': {'gt': {'value': 5, 'raise_warning': true}},"
                 " 'b': {'gt': 5, 'drop_invalid_rows': true}}}",
                 "a,b\n1,1\n", "{}");
}

static void a_null_cannot_be_coerced_to_a_numpy_integer(void)
{
    assert_fails("{'coerce': true, 'columns': {'a': {'dtype': 'int64', 'nullable': true},"
                 " 'b': {'dtype': 'Int64', 'nullable': true}}}",
                 "a,b,c\n1,1,1\n,,1\n", "{'a|dtype': 1}");
}

static void a_range_index_is_the_row_number(void)
{
    assert_fails("{'columns': {'a': {}}, 'index': [{'dtype': 'int64', 'le': 1.0}], 'strict': true}",
                 "a\n9\n9\n9\n", "{'index|less_than_or_equal_to': 1}");
}

static void dtypes_become_native_types(void)
{
    static const char *const pairs[][2] = {
        {"uint8[pyarrow]", "'UInt8'"},
        {"float[pyarrow]", "'Float32'"},
        {"string[python]", "['String', 'Null']"},
        {"timedelta64[ns]", "'Duration'"},
        {"datetime64[us, Europe/Berlin]", "'Datetime(`us`, `Europe/Berlin`)'"},
        {"timestamp[ms, tz=UTC][pyarrow]", "'Datetime(`ms`, `UTC`)'"},
        {"Decimal(10, 2)", "['Decimal(10, 2)', 'Decimal', 'Null']"},
        {"list[int]", "['List(Integer)', 'List(Boolean)', 'List(Null)']"},
        {"list[dict]", "'List'"},
    };
    for (size_t i = 0; i < DQ_COUNT(pairs); i++) {
        struct schema *schema =
            test_schema(test_printf("{'columns': {'a': {'dtype': '%s'}}}", pairs[i][0]));
        assert_json(dq_json_member(schema->columns[0].written, "type"), pairs[i][1]);
        schema_free(schema);
    }
}

static void object_held_text_before_pandas_3(void)
{
    const char *text = "{'version': '%s', 'columns': {'a': {'dtype': 'object'}}}";
    struct schema *older = test_schema(test_printf(text, "0.18.3"));
    struct schema *newer = test_schema(test_printf(text, "0.31.1"));
    assert_int_equal(older->columns[0].type.id, TYPE_STRING);
    for (size_t i = 0; i < newer->columns[0].n_types; i++)
        assert_int_not_equal(newer->columns[0].types[i].id, TYPE_STRING);
    schema_free(older);
    schema_free(newer);
}

static void a_registered_check_is_skipped_by_name(void)
{
    struct run *run = test_validate(test_write("data.csv", "a\n1\n"),
                                    "{'columns': {'a': {'is_prime': {'below': 9}}}}", 1);
    assert_int_equal(test_rule(run, "a|is_prime")->status, RULE_SKIPPED);
    assert_true(run->partial);
    run_free(run);
}

static void mistakes_name_their_place_and_the_nearest_name(void)
{
    assert_schema_refused("{'columns': {'a': {'greater_then': 1}}}",
                          "column 'a': unknown key 'greater_then'; did you mean 'greater_than'?");
    assert_schema_refused("{'columns': {'a': {'nulable': true}}}", "did you mean 'nullable'?");
    assert_schema_refused("{'columns': {}, 'stict': true}", "did you mean 'strict'?");
    assert_schema_refused("{'columns': {'a': {'dtype': 'flaot64'}}}", "did you mean 'float64'?");
    assert_schema_refused("{'columns': {'a': {'in_range': {'min': 1}}}}",
                          "column 'a': check 'in_range': unknown parameter 'min'");
    assert_schema_refused("{'columns': {'a': {'nullable': 'yes'}}}", "must be true or false");
    assert_schema_refused("{'columns': {'a': {'str_length': {}}}}", "give a length");
    assert_schema_refused("{'columns': {'a': 'int64'}}", "column 'a': must be a mapping");
    assert_schema_refused("{'schema_type': 'data_array'}", "must be dataframe");
}

static void the_report_names_checks_as_pandera_does(void)
{
    struct run *run = test_validate(
        test_write("data.csv", "id,unit,wait,x\n1,g,2h,1\n1,kg,1h,1\nx,,1h,1\n"),
        "{'name': 'Loads', 'strict': true, 'columns': {'id': {'dtype': 'int64', 'unique': true},"
        " 'unit': {'dtype': 'str', 'eq': 'kg', 'isin': {'value': ['kg'], 'error': 'wrong unit'}},"
        " 'wait': {'dtype': 'timedelta64[ns]', 'le': 5400000000000}, 'gone': {}}}",
        1);
    assert_contains(run->report, "8 checks failed for schema 'Loads':\n");
    assert_contains(run->report, "'id': dtype('int64') failed for 1 row [WRONG_DATATYPE]");
    assert_contains(run->report, "'id': field_uniqueness failed for 2 rows");
    assert_contains(run->report, "'unit': not_nullable failed for 1 row [SERIES_CONTAINS_NULLS]");
    assert_contains(run->report, "'unit': equal_to(kg) failed for 1 row [DATAFRAME_CHECK]");
    assert_contains(run->report, "'unit': wrong unit failed");
    assert_contains(run->report, "'wait': less_than_or_equal_to(0 days 01:30:00) failed");
    assert_contains(run->report, "'gone': column_in_dataframe failed [COLUMN_NOT_IN_DATAFRAME]");
    assert_contains(run->report, "'x': column_in_schema failed [COLUMN_NOT_IN_SCHEMA]");
    run_free(run);
}

/* --- Metadata */

static const char metadata[] =
    "{'name': 'Loads', 'description': null, 'checks': ['balanced'], 'columns': ["
    "{'name': 'n', 'type': 'int64', 'nullable': false, 'unique': true, 'description': 'Count',"
    " 'checks': ['in_range(1, 5)', 'isin([1, 2])', '<lambda>', 'greater_than(the floor)']},"
    "{'name': 's', 'type': 'string[pyarrow]', 'nullable': true, 'unique': false,"
    " 'description': null, 'checks': ['equal_to(10)', 'str_matches(`\\\\d+`?`)',"
    " 'str_length(None, 2)', 'str_length(2)']},"
    "{'name': 'wait', 'type': 'timedelta64[ns]', 'nullable': false, 'unique': false,"
    " 'description': null, 'checks': ['in_range(-1 days +23:30:00, 1 days 00:00:00)']}]}";

static void error_texts_are_checks(void)
{
    assert_fails(metadata, "n,s,wait\n1,10,-30m\n9,abc,25h\n",
                 "{'n|in_range': 1, 'n|isin': 1, 's|equal_to': 1, 's|str_matches': 1,"
                 " 's|str_length': 1, 's|str_length__1': 1, 'wait|in_range': 1}");
}

static void metadata_comes_back_as_it_was_even_from_the_native_schema(void)
{
    struct dq_error err;
    struct schema *schema = test_schema(metadata), *native = NULL;
    json_t *written = NULL;
    assert_ok(schema_from_json(schema->document, NULL, NULL, &native, &err));
    assert_ok(schema_metadata(native, &written, &err));
    assert_json(dq_json_member(written, "pandera/schema"), metadata);
    json_decref(written);
    schema_free(schema);
    schema_free(native);
}

static void a_native_schema_with_a_pandas_type_is_not_taken_for_metadata(void)
{
    assert_schema_refused("{'columns': [{'name': 'a', 'type': 'int64', 'checks': ['min=0']}]}",
                          "did you mean 'Int64'?");
}

static void text_that_looks_like_numbers_is_read_as_text(void)
{
    assert_fails("{'columns': {'zip': {'dtype': 'str', 'isin': ['1.50', '2']}}}", "zip\n1.50\n2\n",
                 "{}");
}

static void only_a_numpy_integer_takes_a_fraction(void)
{
    const char *schema = "{'library': 'pandera', 'columns': [{'name': 'a', 'type': 'Int64', "
                         "'parse': 'b / 2', 'cast': 'lenient', 'null_fails_cast': %s}]}";
    assert_fails(test_printf(schema, "true"), "b\n2\n3\n", "{}");
    assert_fails(test_printf(schema, "false"), "b\n2\n3\n", "{'a|dtype': 1}");
}

static void a_period_is_the_count_that_parquet_stores(void)
{
    const char *schema = "{'columns': {'month': {'dtype': 'period[M]'}, 'rent': {'gt': 0}}}";
    assert_fails(schema, "month,rent\n660,700\n,0\n",
                 "{'month|nullability': 1, 'rent|greater_than': 1}");
}

static void a_name_of_several_levels_is_spelled_as_a_tuple(void)
{
    const char *schema = "{'schema_type': 'dataframe', 'columns': [{'name': %s, 'ge': 0}]}";
    assert_fails(test_printf(schema, "['rain', 2024]"), "\"('rain', '2024')\"\n-1\n",
                 "{'(`rain`, `2024`)|greater_than_or_equal_to': 1}");
    assert_fails(test_printf(schema, "['it`s']"), "\"(\"\"it's\"\",)\"\n1\n", "{}");
    assert_schema_refused(test_printf(schema, "[]"), "text or a number, or a list of those");
    assert_fails(test_printf(schema, "['a', '^b$'], 'regex': true"),
                 "\"('a1', 'b')\",\"('a1', 'bc')\",\"('ca', 'b')\"\n-1,-1,-1\n",
                 "{'(`a1`, `b`)|greater_than_or_equal_to': 1}");
}

static void a_key_may_have_numbers_as_labels_and_positions_as_levels(void)
{
    assert_fails("{'schema_type': 'dataframe', 'columns': [{'name': 0}], 'unique': [0, 1]}",
                 "0,1\n5,6\n5,6\n5,7\n", "{'unique': 2}");
    const char *levels = "{'columns': {}, 'index': [{'name': 'i'}, {'name': 'j'}], "
                         "'multiindex': {'unique': %s}}";
    assert_fails(test_printf(levels, "[0, 'absent']"), "i,j\n1,1\n1,2\n", "{'unique': 2}");
    assert_fails(test_printf(levels, "true"), "i,j\n1,1\n1,2\n", "{}");
}

TESTS(TEST(a_key_may_have_numbers_as_labels_and_positions_as_levels),
      TEST(only_a_numpy_integer_takes_a_fraction),
      TEST(text_that_looks_like_numbers_is_read_as_text),
      TEST(every_layout_of_a_check_means_the_same),
      TEST(nan_is_null_on_pandas_and_a_number_on_polars), TEST(each_backend_has_its_own_patterns),
      TEST(ignore_na_false_tests_nulls), TEST(patterns_name_columns),
      TEST(a_frame_check_sees_the_columns_that_strict_leaves),
      TEST(report_duplicates_spares_a_row_on_pandas_only),
      TEST(defaults_fill_nulls_and_absent_columns), TEST(warnings_and_dropped_rows_do_not_fail),
      TEST(a_null_cannot_be_coerced_to_a_numpy_integer), TEST(a_range_index_is_the_row_number),
      TEST(dtypes_become_native_types), TEST(object_held_text_before_pandas_3),
      TEST(a_registered_check_is_skipped_by_name),
      TEST(mistakes_name_their_place_and_the_nearest_name),
      TEST(the_report_names_checks_as_pandera_does), TEST(error_texts_are_checks),
      TEST(metadata_comes_back_as_it_was_even_from_the_native_schema),
      TEST(a_native_schema_with_a_pandas_type_is_not_taken_for_metadata),
      TEST(a_period_is_the_count_that_parquet_stores),
      TEST(a_name_of_several_levels_is_spelled_as_a_tuple))
