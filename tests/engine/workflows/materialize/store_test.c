/* What the stores hold. */
#include <sqlite3.h>

#include "engine/workflows/materialize/materialize.h"
#include "model/base/hash.h"
#include "tests/support/projects.h"

#define KEYED "{'name': 'id', 'type': 'Int64', 'primary_key': true}"
#define ORDERS                                                                                     \
    "{'name': 'orders', 'source': 'in/{partition}.csv', 'schema': 's.json', 'store': 'w.db'}"
#define IN_BOTH(source)                                                                            \
    "{'name': 'a', 'source': '" source "', 'schema': 's.json', 'store': 'w.db'},"                  \
    "{'name': 'b', 'source': '" source "', 'schema': 's.json', 'store': 'b.parquet'}"

static void what_is_stored_is_shaped(void)
{
    project_start(IN_BOTH("in.csv"), "");
    test_write_json(
        "p/s.json",
        "{'add_missing_columns': true, 'columns': ["
        "{'name': 'n', 'type': 'Int32', 'checks': ['min=0'], 'drop_invalid_rows': true},"
        "{'name': 'code', 'type': 'String', 'parse': 'upper(code)', 'default': '-'},"
        "{'name': 'added', 'type': 'Boolean', 'default': true}]}");
    test_write("p/in.csv", "extra,code,n\nx,ab,1\ny,cd,-1\nz,,2.0\n");
    struct outcome outcome = project_materialize("", 0, "a warned stored; b warned stored");
    const json_t *run = json_array_get(outcome_json(outcome), 0);
    assert_int_equal(test_number(run, "dropped_rows"), 1);
    assert_int_equal(test_number(dq_json_member(run, "stored"), "rows"), 2);
    assert_json(project_rows("a", NULL, NULL), "[[1, 'AB', true], [2, '-', true]]");
    assert_json(project_rows("b", NULL, NULL), "[[1, 'AB', true], [2, '-', true]]");
    project_materialize("", 0, "");
}

static void every_type_comes_back_the_same_from_both(void)
{
    static const char *const samples[][2] = {
        {"UInt64", "18446744073709551615"},
        {"Decimal(38, 10)", "1234567890123456789.0123456789"},
        {"Decimal(38, 10)", "0.0000001000"},
        {"Decimal(10, 2)", "19.90"},
        {"Float64", "NaN"},
        {"Float64", "-Infinity"},
        {"Float32", "0.1"},
        {"String", "'007'"},
        {"String", "''"},
        {"Binary", "'ab'"},
        {"Boolean", "false"},
        {"Date", "'2026-02-28'"},
        {"Time", "'23:59:01.5'"},
        {"Datetime(`ns`, `Europe/Paris`)", "'2026-07-01T10:00:00.000000001+02:00'"},
        {"Duration(`ms`)", "'1d12h'"},
        {"Enum([`s`, `m`])", "'m'"},
        {"List(Int64)", "[1, null]"},
        {"Struct({`on`: Date})", "{'on': '2026-01-02'}"},
    };
    const char *columns = "", *row = "";
    for (size_t i = 0; i < DQ_COUNT(samples); i++) {
        columns = test_printf("%s%s{'name': 'c%zu', 'type': '%s'}", columns, i ? ", " : "", i,
                              samples[i][0]);
        row = test_printf("%s%s'c%zu': %s", row, i ? ", " : "", i, samples[i][1]);
    }
    project_start(IN_BOTH("in.jsonl"), columns);
    test_write_json("p/in.jsonl", test_printf("{%s}", row));
    project_materialize("", 0, "a passed stored; b passed stored");
    const char *sqlite_types = NULL, *parquet_types = NULL;
    struct buffer from_sqlite = {0}, from_parquet = {0};
    dq_json_write(&from_sqlite, project_rows("a", NULL, &sqlite_types), DQ_JSON_COMPACT);
    dq_json_write(&from_parquet, project_rows("b", NULL, &parquet_types), DQ_JSON_COMPACT);
    assert_string_equal(buffer_text(&from_sqlite), buffer_text(&from_parquet));
    assert_contains(buffer_text(&from_sqlite),
                    "18446744073709551615,1234567890123456789.0123456789");
    assert_string_equal(sqlite_types, parquet_types);
    buffer_free(&from_sqlite);
    buffer_free(&from_parquet);
}

static void the_table_declares_the_schemas_keys(void)
{
    project_start("{'name': 'a \\'b', 'source': 'a.csv', 'schema': 'a.json', 'store': 'w.db'},"
                  "{'name': 'parent', 'source': 'b.csv', 'schema': 's.json', 'store': 'w.db'}",
                  KEYED);
    test_write_json("p/a.json", "{'columns': [{'name': 'select \\'', 'type': 'Int64', 'checks': [{"
                                "'rule': 'foreign_key', 'references': {'source': 'b.csv',"
                                " 'columns': ['id']}}]},"
                                "{'name': 'maybe', 'type': 'Date', 'required': false}]}");
    test_write("p/a.csv", "\"select \"\"\"\n1\n");
    test_write("p/b.csv", "id\n1\n");
    project_materialize("", 0, "a \"b passed stored; parent passed stored");
    assert_string_equal(
        project_select("SELECT sql FROM sqlite_master"),
        "CREATE TABLE \"a \"\"b\" (\"select \"\"\" INTEGER NOT NULL, \"maybe\" TEXT,"
        " FOREIGN KEY (\"select \"\"\") REFERENCES \"parent\" (\"id\"))");
    assert_string_equal(project_select("SELECT pk FROM pragma_table_info('parent')"), "1");
}

static void a_key_of_another_partition_stores_nothing(void)
{
    project_start(ORDERS, KEYED);
    test_write("p/in/a.csv", "id\n1\n2\n");
    test_write("p/in/b.csv", "id\n3\n");
    project_materialize("", 0, "orders/a passed stored; orders/b passed stored");
    test_write("p/in/b.csv", "id\n4\n2\n");
    assert_contains(project_materialize("", 2, "orders/b error").err,
                    "the partition a of orders already holds 1 of these primary keys");
    assert_json(project_rows("orders", NULL, NULL), "[[1], [2], [3]]");
}

static void a_table_of_another_shape_is_left_alone(void)
{
    project_start(ORDERS, KEYED ", {'name': 'n', 'type': 'String'}");
    test_write("p/in/a.csv", "id,n\n1,2\n");
    project_materialize("", 0, "orders/a passed stored");
    project_write_schema(KEYED);
    assert_contains(project_materialize("", 2, "orders/a error").err, "has the column n TEXT");
    project_write_schema(KEYED ", {'name': 'n', 'type': 'Int64'}");
    assert_contains(project_materialize("", 2, "orders/a error").err, "lacks the column n INTEGER");
    assert_string_equal(project_select("SELECT quote(n) FROM orders"), "'2'");
    project_select("ALTER TABLE orders RENAME TO old");
    project_materialize("", 0, "orders/a passed stored");
    assert_string_equal(project_select("SELECT count(*) FROM pragma_index_list('orders')"), "1");
}

static void views_and_queries_are_validated_and_replaced(void)
{
    static const char assets[] =
        ORDERS ", {'name': 'v', 'view': '%s', 'store': 'w.db', 'schema': 's.json'},"
               "{'name': 'q', 'query': 'SELECT `2026-01-01 10:00` AS t UNION ALL SELECT 1',"
               " 'store': 'w.db'}";
    static const char *const views[][2] = {
        {"SELECT id + 1 AS id FROM orders -- next", "v passed stored"},
        {"SELECT 1 AS id FROM orders", "v failed"},
        {"SELECT * FROM v", "v error"},
        {"DELETE FROM orders RETURNING id", "v error"},
    };
    project_start(test_printf(assets, "SELECT * FROM orders"), KEYED);
    test_write("p/in/a.csv", "id\n1\n2\n");
    project_materialize("", 0, "orders/a passed stored; v passed stored; q passed stored");
    assert_string_equal(project_select("SELECT group_concat(quote(t)) FROM q"),
                        "'2026-01-01 10:00',1");
    assert_int_equal(test_shell("cd p; dqview revalidate v && dqview revalidate q").code, 0);
    for (int i = 0; i < (int)DQ_COUNT(views); i++) {
        test_write_json("p/dqview.json",
                        test_printf("{'assets': [%s]}", test_printf(assets, views[i][0])));
        project_materialize("", DQ_MIN(i, 2), views[i][1]);
        assert_json(project_rows("v", NULL, NULL), "[[2], [3]]");
    }
}

static void the_stored_rows_are_the_judged_ones_even_of_a_random_query(void)
{
    project_start(ORDERS ", {'name': 'q', 'query': 'SELECT random() AS id', 'store': 'w.db',"
                         " 'schema': 's.json'}",
                  KEYED);
    test_write("p/in/a.csv", "id\n1\n");
    json_t *runs =
        outcome_json(project_materialize("", 0, "orders/a passed stored; q passed stored"));
    json_t *id = json_array_get(json_object_get(json_array_get(runs, 1), "columns"), 0);
    assert_string_equal(project_select(test_printf("SELECT id = %lld FROM q",
                                                   json_integer_value(json_object_get(id, "min")))),
                        "1");
}

static void a_view_without_a_schema_keeps_values_out_of_the_history(void)
{
    project_start(ORDERS ", {'name': 'v', 'view': 'SELECT * FROM orders', 'store': 'w.db'}",
                  "{'name': 'who', 'type': 'String', 'sensitive': true}");
    test_write("p/in/a.csv", "who\nsecret\n");
    assert_lacks(project_materialize("", 0, "orders/a passed stored; v passed stored").out,
                 "secret");
}

static void an_empty_partition_is_told_from_an_absent_one(void)
{
    struct dq_error err;
    struct source *source = NULL;
    project_start(ORDERS, KEYED);
    test_write("p/in/a.csv", "id\n");
    project_materialize("", 0, "orders/a passed stored");
    assert_json(project_rows("orders", "a", NULL), "[]");
    assert_refused(
        stored_asset_open(test_arena(), test_path("p/dqview.json"), "orders", "b", &source, &err),
        "orders b has no rows in its store");
}

static void a_writer_gives_up_at_its_timeout(void)
{
    project_start(ORDERS, KEYED);
    test_write("p/in/a.csv", "id\n1\n");
    sqlite3 *other = NULL;
    assert_int_equal(sqlite3_open(test_path("p/w.db"), &other), SQLITE_OK);
    assert_int_equal(sqlite3_exec(other, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    assert_contains(project_materialize("--timeout 0", 2, "orders/a error").err, "still in use");
    sqlite3_close(other);
}

static void parallel_writers_wait_their_turn(void)
{
    project_start(ORDERS, KEYED);
    for (int i = 0; i < 4; i++)
        test_write(test_printf("p/in/%d.csv", i), test_printf("id\n%d\n", i));
    struct outcome outcome = test_shell("cd p; for i in 0 1 2 3 3; do (dqview materialize "
                                        "--partition $i || echo lost) & done; wait");
    assert_lacks(outcome.out, "lost");
    assert_json(project_rows("orders", NULL, NULL), "[[0], [1], [2], [3]]");
    project_materialize("", 0, "");
}

static void a_reader_of_sqlite_gives_up_at_the_same_timeout(void)
{
    project_start("{'name': 'orders', 'source': 'in.db', 'schema': 's.json', 'store': 'w.db'}",
                  KEYED);
    sqlite3 *other = NULL;
    assert_int_equal(sqlite3_open(test_path("p/in.db"), &other), SQLITE_OK);
    const char *locking = "CREATE TABLE t (id); BEGIN EXCLUSIVE";
    assert_int_equal(sqlite3_exec(other, locking, NULL, NULL, NULL), SQLITE_OK);
    assert_contains(project_materialize("--timeout 1", 2, "orders error").err,
                    "in.db is still in use by another process after 1 s");
    sqlite3_close(other);
}

static void a_misspelt_name_in_a_query_is_no_text(void)
{
    project_start(ORDERS
                  ", {'name': 'ids', 'query': 'SELECT \\'idd\\' FROM orders', 'store': 'w.db',"
                  " 'deps': ['orders']}",
                  KEYED);
    test_write("p/in/a.csv", "id\n1\n");
    assert_contains(project_materialize("", 2, "orders/a passed stored; ids error").err,
                    "no such column: idd");
}

/* Files of very different sizes, with keys in no order and some rows longer than a block. */
static void write_shuffled_files(void)
{
    static const size_t sizes[] = {2500, 0, 3, 1, 1500, 40, 900};
    for (size_t file = 0, n = 0; file < DQ_COUNT(sizes); file++) {
        struct buffer text = {0};
        buffer_puts(&text, "word,real,n,note\n");
        for (size_t end = n + sizes[file]; n < end; n++) {
            uint64_t hash = hash_mix(n);
            buffer_printf(&text, "one long stem%.*s,%d.5,%d,x%*s\n", (int)(hash % 4), "abc",
                          (int)(hash >> 8 & 15) - 8, (int)(n * 7919 % 10007) - 5000,
                          n % 700 == 1 ? 200000 : (int)(hash >> 16 & 255), "y");
        }
        test_write_bytes(test_printf("p/in/%zu.csv", file), buffer_bytes(&text));
        buffer_free(&text);
    }
}

static void no_stored_byte_depends_on_the_threads(void)
{
    project_start(IN_BOTH("in"), "{'name': 'word', 'type': 'String', 'primary_key': true},"
                                 "{'name': 'real', 'type': 'Float64', 'primary_key': true},"
                                 "{'name': 'n', 'type': 'Int64', 'primary_key': true},"
                                 "{'name': 'note', 'type': 'String'}");
    write_shuffled_files();
    project_materialize("--threads 1", 0, "a passed stored; b passed stored");
    test_shell("mv p/w.db p/b.parquet .");
    project_materialize("--threads 4", 0, "a passed stored; b passed stored");
    assert_int_equal(test_shell("cmp w.db p/w.db && cmp b.parquet p/b.parquet").code, 0);
    assert_string_equal(
        project_select("SELECT count(*) FROM (SELECT rowid AS id, row_number()"
                       " OVER (ORDER BY word, real, n) AS at FROM a) WHERE id = at"),
        "4944");
    const json_t *table = project_rows("a", NULL, NULL), *file = project_rows("b", NULL, NULL);
    assert_int_equal(json_array_size(file), 4944);
    for (size_t i = 0; i < json_array_size(table); i++) {
        const json_t *row = json_array_get(table, i);
        /* 7919 * 8967 is 1 modulo 10007, so this is the row's number in the source. */
        size_t n = (size_t)(json_integer_value(json_array_get(row, 2)) + 5000) * 8967 % 10007;
        assert_true(json_equal(row, json_array_get(file, n)));
    }
}

static void rows_without_a_key_keep_the_order_of_the_source(void)
{
    project_start(IN_BOTH("in"),
                  "{'name': 'n', 'type': 'Int64'}, {'name': 'note', 'type': 'String'}");
    write_shuffled_files();
    project_materialize("--threads 4", 0, "a passed stored; b passed stored");
    assert_true(json_equal(project_rows("a", NULL, NULL), project_rows("b", NULL, NULL)));
}

TESTS(TEST(what_is_stored_is_shaped), TEST(every_type_comes_back_the_same_from_both),
      TEST(the_table_declares_the_schemas_keys), TEST(a_key_of_another_partition_stores_nothing),
      TEST(a_table_of_another_shape_is_left_alone),
      TEST(views_and_queries_are_validated_and_replaced),
      TEST(the_stored_rows_are_the_judged_ones_even_of_a_random_query),
      TEST(a_view_without_a_schema_keeps_values_out_of_the_history),
      TEST(an_empty_partition_is_told_from_an_absent_one), TEST(a_writer_gives_up_at_its_timeout),
      TEST(parallel_writers_wait_their_turn), TEST(a_reader_of_sqlite_gives_up_at_the_same_timeout),
      TEST(a_misspelt_name_in_a_query_is_no_text), TEST(no_stored_byte_depends_on_the_threads),
      TEST(rows_without_a_key_keep_the_order_of_the_source))
