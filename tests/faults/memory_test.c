/* The Nth allocation fails: the answer is the right one, or an error that says so. */
#include "tests/faults/faults.h"
#include "tests/support/delta.h"

#define FUZZ "\"$ROOT\"/tests/fuzz/"
#define UNRECORDED " --no-record --threads 1 --format json"

/* Drops the members that differ from one run to the next. */
static const char *timeless(const char *output)
{
    static const char *const keys[] = {"\n  \"time\": ", "\n  \"duration_ms\": "};
    for (size_t i = 0; i < DQ_COUNT(keys); i++) {
        const char *start = strstr(output, keys[i]);
        if (start)
            output =
                test_printf("%.*s%s", (int)(start - output), output, strchrnul(start + 1, '\n'));
    }
    return output;
}

static void check_answer(struct outcome outcome, struct outcome unharmed)
{
    assert_in_range(unharmed.code, 0, 1);
    if (outcome.code == unharmed.code)
        assert_string_equal(timeless(outcome.out), timeless(unharmed.out));
    else
        assert_could_not_run(outcome, "memory");
}

static void starve(const char *prepare, const char *arguments)
{
    const char *command = fault_starved(arguments);
    assert_true(fault_try(&(struct trial){"memory", prepare, command, 20, check_answer}) > 0);
}

static void reading_each_format(void)
{
    test_write_json("nested.json", "{'name': 'n', 'extra_columns': 'keep', 'columns': [],"
                                   " 'checks': [{'name': 'first', 'expr': 'row_number() = 0'}]}");
    starve(NULL,
           "validate \"$ROOT\"/tests/data/parquet/nested.parquet --schema nested.json" UNRECORDED);
    starve(NULL, "validate " FUZZ "inputs/csv/table.csv --schema " FUZZ "table.json" UNRECORDED);
    starve(NULL, "validate " FUZZ "inputs/json/table.jsonl --schema " FUZZ "table.json" UNRECORDED);
}

static void reading_a_delta_table(void)
{
    const char *root = delta_new(), *vector = delta_inline(delta_bitmap((const int[]){1, -1}), 1);
    const char *metadata =
        delta_metadata(COLUMN_N ", {'name': 'k', 'type': 'string'}", "'k'", "none");
    delta_log(
        "00000000000000000001.checkpoint.parquet",
        test_printf(PROTOCOL ", %s, %s", metadata, delta_numbers("a.parquet", 1, 3, "'k': 'a'")));
    delta_commit(2, "%s, %s", delta_remove("a.parquet", ""),
                 delta_add("a.parquet", test_printf("'partitionValues': {'k': 'a'}, %s", vector)));
    test_write_json("delta.json", "{'checks': [{'name': 'small', 'expr': 'n < 3'}]}");
    starve(NULL, test_printf("validate %s/k=a --schema delta.json" UNRECORDED, root));
}

static void reading_each_dialect(void)
{
    fault_write_orders(12, true);
    test_write("pandera.yaml", "schema_type: dataframe\ncolumns:\n"
                               "  id: {dtype: int64, unique: true, checks: {greater_than: 0}}\n"
                               "  platform: {dtype: str, checks: {str_matches: 'w.b'}}\n");
    test_write_json("suite.json",
                    "{'expectations': [{'type': 'expect_column_median_to_be_between', 'kwargs':"
                    " {'column': 'amount', 'min_value': 50, 'condition_parser': 'pandas',"
                    " 'row_condition': 'id > 2'}}]}");
    starve(NULL, "validate orders.csv --schema pandera.yaml" UNRECORDED);
    starve(NULL, "validate orders.csv --schema suite.json" UNRECORDED);
}

/* Keys in order and not, groups that fold and that do not, and a parent in a table. */
static void judging_keys_on_each_way(void)
{
    fault_write_orders(12, true);
    test_write("parents.csv", "platform\nweb\n");
    test_write_json("ways.json",
                    "{'checks': [{'rule': 'unique', 'columns': ['amount', 'platform']},"
                    " {'name': 'a', 'expr': 'amount < avg(amount)', 'group_by': ['platform']},"
                    " {'name': 'b', 'expr': 'median(amount) > 3', 'group_by': ['id']},"
                    " {'name': 'c', 'expr': 'count(DISTINCT id) > 3', 'group_by': ['platform']},"
                    " {'rule': 'foreign_key', 'columns': ['platform'],"
                    "  'references': {'source': 'parents.csv', 'columns': ['platform']}}]}");
    starve(NULL, "validate orders.csv --schema ways.json" UNRECORDED);
}

static void using_the_history(void)
{
    fault_write_orders(30, true);
    test_shell(FAST VALIDATE_ORDERS);
    fault_write_orders(12, true);
    test_shell(FAST VALIDATE_ORDERS "; cp history.db used.db");
    starve(NULL, "show 1");
    starve(NULL, "diff 1 2");
    starve(NULL, "status");
    starve(NULL, "gate orders");
    starve("cp used.db history.db", VALIDATE_ORDERS " --threads 1 --format json");
}

static void looking_into_earlier_partitions(void)
{
    fault_write_orders(12, false);
    test_write_json("back.json", "{'checks': [{'rule': 'unique_across_partitions',"
                                 " 'columns': ['id', 'platform'], 'within': 2}]}");
    test_shell("for p in 1 2 3; do " FAST " validate orders.csv --schema back.json"
               " --history back.db --partition $p --where 'id > 3'; done");
    starve(NULL,
           "validate orders.csv --schema back.json --history back.db --partition 3" UNRECORDED);
    starve(NULL, "gate back --history back.db");
}

static void learning(void)
{
    fault_write_orders(12, false);
    test_shell("for p in 1 2 3 4 5 6 7; do head -n $((5 + p)) orders.csv > part$p.csv; " FAST
               " validate part$p.csv --schema orders.json --history parts.db --partition p$p; done;"
               " rm part7.csv");
    starve(NULL, "infer --asset orders --history parts.db --threads 1");
}

static void testing_a_schema_and_looking_back(void)
{
    fault_write_orders(12, true);
    test_write_json("tried.json", "{'columns': [{'name': 'amount', 'type': 'Float64',"
                                  " 'checks': ['min=-5', 'max=7']}]}");
    test_shell("sed 's/-5/3/; s/max=7/max=9/' tried.json > first.json; for p in 1 2; do " FAST
               " validate orders.csv --schema first.json --history past.db --partition $p; done");
    starve(NULL, "backtest first --schema tried.json --history past.db --threads 1 --format json");
    starve(NULL, "backtest first --expr 'amount != 4' --history past.db --threads 1");
    starve(NULL, "column first amount --history past.db --format json");
    starve(NULL, "report --history past.db");
}

static void storing(void)
{
    fault_write_orders(12, true);
    test_shell("mv orders.csv bad.csv");
    fault_write_orders(12, false);
    test_write_json(
        "dqview.json",
        "{'history': 'out/history.db', 'quarantine': 'out/rejected', 'assets': ["
        " {'name': 'table', 'source': 'orders.csv', 'schema': 'orders.json', 'store': 'out/w.db'},"
        " {'name': 'file', 'source': 'orders.csv', 'schema': 'orders.json',"
        "  'store': 'out/orders.parquet'},"
        " {'name': 'bad', 'source': 'bad.csv', 'schema': 'orders.json', 'store': 'out/w.db'}]}");
    starve("rm -rf out; mkdir out", "materialize --threads 1");
}

static void importing(void)
{
    starve("rm -f imported.db", "import --history imported.db " FUZZ "inputs/import/result-1.x");
}

static void going_through_an_outbox(void)
{
    fault_write_orders(12, true);
    starve("rm -rf outbox", VALIDATE_ORDERS " --threads 1 --outbox outbox");
    test_shell(FAST VALIDATE_ORDERS " --outbox arrived");
    starve("rm -f imported.db", "import --history imported.db arrived --format json");
}

TESTS(TEST(reading_each_format), TEST(reading_a_delta_table), TEST(reading_each_dialect),
      TEST(judging_keys_on_each_way), TEST(using_the_history),
      TEST(looking_into_earlier_partitions), TEST(learning),
      TEST(testing_a_schema_and_looking_back), TEST(storing), TEST(importing),
      TEST(going_through_an_outbox))
