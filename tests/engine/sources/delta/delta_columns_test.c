/* The table's schema decides the columns, whatever each file stores. */
#include "tests/support/delta.h"

#define FIELD(name, type) "{'name': '" name "', 'type': " type "}"
#define MAPPED(name, stored, id, type)                                                             \
    "{'name': '" name "', 'type': " type ", 'metadata': {'delta.columnMapping.id': " #id           \
    ", 'delta.columnMapping.physicalName': '" stored "'}}"
#define STRUCT(fields) "{'type': 'struct', 'fields': [" fields "]}"
#define ARRAY(type) "{'type': 'array', 'elementType': " type "}"
#define MAP(type) "{'type': 'map', 'keyType': 'string', 'valueType': " type "}"

static struct table_read read_as(const char *fields, const char *mapping, const char *more)
{
    delta_commit(0, WITH_FEATURES("'columnMapping'") ", %s, %s",
                 delta_metadata(fields, "", mapping), more);
    return delta_read("", NULL);
}

static struct table_read read_stored(const char *fields, const char *type, const char *rows)
{
    delta_new();
    delta_parquet("a.parquet", type, rows);
    return read_as(fields, "none", delta_add("a.parquet", ""));
}

static const char *add_copy(const char *name)
{
    delta_new();
    test_shell("cp \"$ROOT\"/tests/data/parquet/%s.parquet %s", name, delta_at("a.parquet"));
    return delta_add("a.parquet", "");
}

static void a_table_without_files_has_its_columns(void)
{
    delta_new();
    struct table_read read =
        read_as(FIELD("b", "'decimal(5, 2)'") "," FIELD("a", MAP("'timestamp'")) "," FIELD(
                    "v", "{'type': 'udt', 'sqlType': 'byte'}"),
                "none", "{}");
    assert_rows(read, "[]");
    assert_string_equal(read.columns,
                        "b Decimal(precision=5, scale=2); a List(Struct({'key': String, 'value': "
                        "Datetime(time_unit='us', time_zone='UTC')})); v Int8");
}

static void what_a_file_lacks_is_null_and_no_fault(void)
{
    struct table_read read = read_stored(
        FIELD("new", "'date'") "," FIELD(
            "s", ARRAY(STRUCT(FIELD("z", ARRAY("'long'")) "," FIELD("x", "'long'")))) "," COLUMN_N,
        "Struct({'N': Int64, 'dropped': String, 's': List(Struct({'x': Int64, 'y': Int64}))})",
        "[{'N': 1, 's': [{'x': 2, 'y': 3}, null]}, {'N': 4}]");
    assert_rows(read, "[[null, [{'z': null, 'x': 2}, null], 1], [null, null, 4]]");
    test_write_json("new.json", "{'columns': [{'name': 'new', 'type': 'Date', 'nullable': true}], "
                                "'extra_columns': 'keep'}");
    assert_int_equal(
        test_shell("dqview validate %s --schema new.json --no-record", delta_at("")).code, 0);
}

static void a_name_in_another_case_is_not_taken_from_its_owner(void)
{
    assert_rows(
        read_stored(FIELD("N", "'long'") "," COLUMN_N, "Struct({'n': Int64})", "[{'n': 1}]"),
        "[[null, 1]]");
}

static void values_take_the_tables_types(void)
{
    struct table_read read =
        read_stored(FIELD("b", "'byte'") "," FIELD("t", "'timestamp'") "," FIELD("s", "'string'"),
                    "Struct({'b': Int32, 't': Datetime('ms'), 's': Binary})",
                    "[{'b': -128, 't': '2026-12-01T03:00:00.5', 's': 'é'}]");
    assert_rows(read, "[[-128, '2026-12-01T03:00:00.500Z', 'é']]");
    assert_string_equal(read.columns,
                        "b Int8; t Datetime(time_unit='us', time_zone='UTC'); s String");
    read = read_as(FIELD("far", "'timestamp'"), "none", add_copy("int96"));
    assert_rows(read, "[['2026-12-01T12:00:00.250Z'], ['9999-12-31T00:00:00Z']]");
    assert_string_equal(read.notes, "");
}

static void a_file_that_contradicts_the_schema_is_an_error(void)
{
    assert_contains(read_stored(COLUMN_N, "Struct({'n': String})", "[{'n': '1'}]").error,
                    "a.parquet: column 'n': the file has String where the table has Int64");
    assert_contains(
        read_stored(FIELD("b", ARRAY("'byte'")), "Struct({'b': List(Int32)})", "[{'b': [128]}]")
            .error,
        "a.parquet: column 'b': it holds a value that is no Int8");
    assert_contains(
        read_stored(FIELD("m", MAP("'long'")), "Struct({'m': List(Struct({'k': String}))})", "[]")
            .error,
        "does not store it as a map");
}

static void a_bad_schema_is_refused_with_its_place(void)
{
    static const char *const cases[][3] = {
        {FIELD("s", STRUCT(FIELD("v", "'variant'"))), "none",
         "column 's': field 'v': dqview does not read the type 'variant'"},
        {FIELD("d", "'decimal(2,5)'"), "none", "column 'd'"},
        {COLUMN_N "," COLUMN_N, "none", "two fields are named 'n'"},
        {COLUMN_N, "name",
         "column 'n': the table maps its columns, and this one lacks its physical name"},
        {COLUMN_N, "hash", "the column mapping mode 'hash'"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        delta_new();
        assert_contains(read_as(cases[i][0], cases[i][1], "{}").error, cases[i][2]);
    }
}

/* Its columns are a (id 1), b (2) and m (3), a map whose values have x (4) and y (5). */
static const char swapped[] = MAPPED("a", "b", 1, "'long'") "," MAPPED(
    "b", "c", 9, "'long'") "," MAPPED("map", "m", 3, MAP(STRUCT(MAPPED("x", "y", 4, "'long'"))));

static void columns_are_mapped_by_name_or_by_id(void)
{
    assert_rows(read_as(swapped, "name", add_copy("field-ids")),
                "[[20, null, [{'key': 'k', 'value': {'x': 50}}]]]");
    assert_rows(read_as(swapped, "id", add_copy("field-ids")),
                "[[10, null, [{'key': 'k', 'value': {'x': 40}}]]]");
    assert_contains(read_as(swapped, "id", add_copy("int96")).error,
                    "by id, and the file has no ids");
}

static void mapping_counts_only_if_the_protocol_has_it(void)
{
    const char *add = add_copy("field-ids");
    delta_commit(0, PROTOCOL ", %s, %s", delta_metadata(swapped, "", "name"), add);
    delta_commit(1, "{'protocol': {'minReaderVersion': 2}}");
    assert_rows(delta_read("", "0"), "[[10, 20, null]]");
    assert_rows(delta_read("", "1"), "[[20, null, [{'key': 'k', 'value': {'x': 50}}]]]");
}

static struct table_read read_partitioned(const char *type, const char *value)
{
    delta_new();
    delta_commit(0, PROTOCOL ", %s, %s",
                 delta_metadata(test_printf(FIELD("n", "'%s'"), type), "'n'", "none"),
                 delta_numbers("n=7/a.parquet", 8, 8, value ? test_printf("'n': %s", value) : ""));
    return delta_read("", NULL);
}

static void partition_values_come_typed_from_the_log(void)
{
    static const char *const cases[][3] = {
        {"string", "'null'", "'null'"},
        {"string", "' 1%20'", "' 1%20'"},
        {"string", "''", "null"},
        {"long", "null", "null"},
        {"long", NULL, "null"},
        {"long", "'-9223372036854775808'", "-9223372036854775808"},
        {"integer", "'2021.0'", "2021"},
        {"float", "'0.1'", "0.1"},
        {"double", "'1.0E10'", "10000000000.0"},
        {"decimal(20,2)", "'1.20025E+3'", "1200.25"},
        {"boolean", "'false'", "false"},
        {"binary", "'\\u0000\\u0001a'", "'000161'"},
        {"date", "'0001-01-01'", "'0001-01-01'"},
        {"date", "'__HIVE_DEFAULT_PARTITION__'", "null"},
        {"timestamp", "'2026-12-01 03:00:00.000001'", "'2026-12-01T03:00:00.000001Z'"},
        {"timestamp", "'2026-12-01T03:00:00+01:00'", "'2026-12-01T02:00:00Z'"},
        {"timestamp_ntz", "'1969-12-31 23:59:59'", "'1969-12-31T23:59:59'"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        assert_rows(read_partitioned(cases[i][0], cases[i][1]), test_printf("[[%s]]", cases[i][2]));
    static const char *const wrong[][2] = {
        {"byte", "'128'"},         {"long", "'1.5'"},        {"long", "1"},
        {"decimal(3,1)", "'100'"}, {"date", "'2026-02-30'"}, {"boolean", "'1'"}};
    for (size_t i = 0; i < DQ_COUNT(wrong); i++)
        assert_contains(read_partitioned(wrong[i][0], wrong[i][1]).error,
                        "the partition column 'n' of the file a.parquet: the value is no");
}

TESTS(TEST(a_table_without_files_has_its_columns), TEST(what_a_file_lacks_is_null_and_no_fault),
      TEST(a_name_in_another_case_is_not_taken_from_its_owner), TEST(values_take_the_tables_types),
      TEST(a_file_that_contradicts_the_schema_is_an_error),
      TEST(a_bad_schema_is_refused_with_its_place), TEST(columns_are_mapped_by_name_or_by_id),
      TEST(mapping_counts_only_if_the_protocol_has_it),
      TEST(partition_values_come_typed_from_the_log))
