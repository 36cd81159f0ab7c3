#include "tests/support/support.h"

static void a_profile_counts_each_column(void)
{
    test_write("data.csv", "id;price;zip\n1;0,5;01067\n2;;01067\n3;0,5;4109\n");
    struct outcome outcome = test_shell("cat data.csv | dqview profile - --format json");
    json_t *profile = outcome_json(outcome);
    assert_json(dq_json_member(profile, "rows"), "3");
    assert_json(
        dq_json_member(profile, "columns"),
        "[{'name': 'id', 'type': 'Int64', 'nulls': 0, 'distinct': 3, 'min': 1, 'max': 3},"
        " {'name': 'price', 'type': 'Float64', 'nulls': 1, 'distinct': 1, 'min': 0.5, 'max': 0.5},"
        " {'name': 'zip', 'type': 'String', 'nulls': 0, 'distinct': 2, 'min': '01067', 'max': "
        "'4109'}]");
    assert_contains(outcome.err, "numbers were read with a decimal comma");
    assert_contains(test_shell("dqview profile data.csv").out, "3 rows\n");
}

static void parquet_can_come_through_a_pipe(void)
{
    test_write_bytes("a.parquet", test_read("tests/data/parquet/polars.parquet"));
    struct outcome piped = test_shell("cat a.parquet | dqview profile -");
    assert_int_equal(piped.code, 0);
    assert_string_equal(piped.out, test_shell("dqview profile a.parquet").out);
}

static void distinct_counts_are_exact_when_they_spill(void)
{
    struct buffer text = {0};
    buffer_puts(&text, "a,b\n");
    for (int row = 0; row < 120000; row++)
        buffer_printf(&text, "%d,key %d\n", row % 50021, row % 70001);
    test_write("many.csv", arena_take_text(test_arena(), &text));
    json_t *columns = dq_json_member(
        outcome_json(test_shell("dqview profile many.csv --memory 1M --format json")), "columns");
    assert_json(dq_json_member(json_array_get(columns, 0), "distinct"), "50021");
    assert_json(dq_json_member(json_array_get(columns, 1), "distinct"), "70001");
}

static void an_inferred_schema_is_short(void)
{
    struct buffer text = {0};
    buffer_puts(&text, ",paid,order_id,status,change,note\n");
    for (int row = 0; row < 20; row++)
        buffer_printf(&text, "%d,%d,%d,%s,%s,\n", row, -row, row, row % 2 ? "open" : "closed",
                      row ? "-0.5" : "");
    test_write("orders.csv", arena_take_text(test_arena(), &text));
    assert_json(
        outcome_json(test_shell("dqview infer orders.csv")),
        "{'columns': [{'name': 'paid', 'type': 'Int64'},"
        " {'name': 'order_id', 'type': 'Int64', 'primary_key': true, 'checks': ['min=0']},"
        " {'name': 'status', 'type': 'String', 'checks': ['is_in=[`closed`, `open`]']},"
        " {'name': 'change', 'type': 'Float64', 'nullable': true, 'checks': ['inf', 'nan']},"
        " {'name': 'note', 'type': 'Any', 'nullable': true}]}");
}

static void data_passes_its_inferred_schema(void)
{
    test_write("odd/1.csv", "id,day,x,big,it's|odd\n1,03/04/2024,nan,-18446744073709551615,\n"
                            "1,05/04/2024,inf,NA,\"\"\n");
    test_write_json("odd/2.jsonl", "{'id': 2, 'tags': ['a', null], 'at': {'x': null}, 'mixed': 1}\n"
                                   "{'id': 3, 'at': {'x': 1}, 'mixed': [1], 'empty': {}}\n");
    static const char *const sources[] = {"odd/1.csv", "odd/2.jsonl", "odd"};
    for (size_t i = 0; i < DQ_COUNT(sources); i++) {
        struct outcome outcome = test_shell("dqview infer %s > s.json && dqview validate %s "
                                            "--schema s.json --no-record --format json",
                                            sources[i], sources[i]);
        assert_json(dq_json_member(outcome_json(outcome), "status"), "'passed'");
    }
}

TESTS(TEST(a_profile_counts_each_column), TEST(parquet_can_come_through_a_pipe),
      TEST(distinct_counts_are_exact_when_they_spill), TEST(an_inferred_schema_is_short),
      TEST(data_passes_its_inferred_schema))
