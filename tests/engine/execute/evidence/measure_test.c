/* A run's measures: their accuracy, their size, and that threads have no say in them. */
#include <math.h>
#include <sqlite3.h>

#include "model/watch/measures.h"
#include "tests/support/runs.h"

#define SCHEMA "{'name': 't', 'extra_columns': 'keep', 'columns': []}"

/* `row` is awk that prints the row `i`. */
static const char *write_table(const char *header, int rows, const char *row)
{
    assert_int_equal(
        test_shell(
            "awk 'BEGIN { OFS = \",\"; print \"%s\"; for (i = 0; i < %d; i++) { %s } }' > t.csv",
            header, rows, row)
            .code,
        0);
    return test_path("t.csv");
}

static void assert_near(double found, double wanted, double share)
{
    if (fabs(found - wanted) > share * wanted)
        fail_msg("%g is not within %g of %g", found, share, wanted);
}

static struct bytes packed(const struct run *run)
{
    struct buffer out = {0};
    measures_pack(&out, run->measures);
    size_t size = out.size;
    return (struct bytes){arena_take_text(test_arena(), &out), size};
}

static void a_large_table_is_measured_closely_on_any_threads(void)
{
    const char *path = write_table("a_id,b_tenth,c_step,d_word,e_third", 400000,
                                   "j = i < 360000 ? i : i - 360000; print j, j % 10, j % 5000 * "
                                   "1024 \".5\", \"w\" j % 30000, j % 3 ? \"\" : \"x\"");
    struct run *one = test_validate(path, SCHEMA, 1), *three = test_validate(path, SCHEMA, 3);
    assert_true(bytes_equal(packed(one), packed(three)));
    const struct column_measures *columns = one->measures->columns;
    const double distinct[] = {360000, 10, 5000, 30000, 1};
    for (size_t i = 0; i < DQ_COUNT(distinct); i++)
        assert_near((double)columns[i].distinct, distinct[i], 0.1);
    assert_near((double)one->measures->repeated_rows, 40000, 0.15);
    assert_near(columns[2].quantiles[MEDIAN], 2500 * 1024, 0.06);
    assert_int_equal(columns[1].values.count, 10);
    assert_int_equal(columns[1].values.cutoff, 0);
    assert_int_equal(columns[4].nulls, 266666);
    run_free(one);
    run_free(three);
}

static void one_row_with_most_of_the_copies_is_counted(void)
{
    struct run *run =
        test_validate(write_table("a,b", 100000, "print i % 2 ? i : -1, 7"), SCHEMA, 2);
    assert_near((double)run->measures->repeated_rows, 50000, 0.08);
    run_free(run);
}

static void quantiles_of_a_small_table_are_exact(void)
{
    struct run *run =
        test_validate(write_table("a", 101, "print (i * 37 % 101 - 50) / 4"), SCHEMA, 1);
    for (size_t i = 0; i < QUANTILES; i++)
        assert_true(run->measures->columns->quantiles[i] ==
                    (round(100 * quantile_rank(i)) - 50) / 4);
    run_free(run);
}

static uint64_t digest_of(const char *row)
{
    struct run *run = test_validate(write_table("a,b,day", 50, row), SCHEMA, 1);
    uint64_t digest = run->measures->digest;
    run_free(run);
    return digest;
}

static void the_digest_ignores_order_and_constant_columns(void)
{
    uint64_t digest = digest_of("print i, i % 7, 1");
    assert_int_equal(digest_of("print 49 - i, (49 - i) % 7, 2"), digest);
    assert_int_not_equal(digest_of("print i == 30 ? 99 : i, i % 7, 1"), digest);
    assert_int_equal(digest_of("print i % 2, i % 3, 1"), 0);
}

static void every_type_survives_packing_and_no_cut_is_accepted(void)
{
    struct dq_error err;
    struct measures read;
    struct buffer again = {0};
    struct run *run = test_validate("tests/fuzz/inputs/json/table.jsonl", SCHEMA, 1);
    struct bytes whole = packed(run);
    assert_ok(measures_unpack(test_arena(), whole, &read, &err));
    measures_pack(&again, &read);
    assert_true(bytes_equal(buffer_bytes(&again), whole));
    for (size_t size = 0; size < whole.size; size++)
        assert_refused(measures_unpack(test_arena(), (struct bytes){whole.data, size}, &read, &err),
                       "unreadable");
    buffer_free(&again);
    run_free(run);
}

static double ask(const char *sql)
{
    sqlite3 *db = NULL;
    sqlite3_stmt *query = NULL;
    assert_int_equal(sqlite3_open(test_path("history.db"), &db), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &query, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    double answer = sqlite3_column_double(query, 0);
    sqlite3_finalize(query);
    sqlite3_close(db);
    return answer;
}

static void record(void)
{
    test_write_json("t.json", SCHEMA);
    assert_int_equal(
        test_shell("rm -f history.db; dqview validate t.csv --schema t.json --partition 2026-12-01")
            .code,
        0);
}

static void the_costliest_columns_take_under_a_kilobyte(void)
{
    static const char *const values[] = {"sprintf(\"%040d-x\", i % 32)", "\"code-\" i % 32",
                                         "1 / (3 + i % 32)", "i % 97 * 1.000001"};
    for (size_t i = 0; i < DQ_COUNT(values); i++) {
        write_table("a_column", 3000, test_printf("print %s", values[i]));
        record();
        assert_in_range(
            (int)ask("SELECT length(packed) + length(CAST(json AS BLOB)) FROM measures"), 100,
            1024);
    }
}

static void v_metrics_has_a_row_for_each_measure(void)
{
    write_table("n,word,at", 100,
                "print i < 10 ? \"\" : i, i < 25 ? \"a b\" : \"cc\", \"2026-12-01T06:00:00\"");
    record();
    static const struct {
        const char *column, *measure;
        double value;
    } metrics[] = {{"NULL", "rows", 100},
                   {"NULL", "repeated_rows", 9},
                   {"'n'", "null_share", 0.1},
                   {"'n'", "distinct", 90},
                   {"'n'", "p50", 55},
                   {"'word'", "share:a b", 0.25},
                   {"'word'", "length_p95", 3},
                   {"'word'", "lower_share", 1},
                   {"'at'", "offset_p50", 6 * 3600}};
    for (size_t i = 0; i < DQ_COUNT(metrics); i++)
        assert_near(ask(test_printf("SELECT value FROM v_metrics WHERE partition = '2026-12-01' "
                                    "AND column_name IS %s AND measure = '%s'",
                                    metrics[i].column, metrics[i].measure)),
                    metrics[i].value, 1e-9);
}

TESTS(TEST(quantiles_of_a_small_table_are_exact),
      TEST(a_large_table_is_measured_closely_on_any_threads),
      TEST(one_row_with_most_of_the_copies_is_counted),
      TEST(the_digest_ignores_order_and_constant_columns),
      TEST(every_type_survives_packing_and_no_cut_is_accepted),
      TEST(the_costliest_columns_take_under_a_kilobyte), TEST(v_metrics_has_a_row_for_each_measure))
