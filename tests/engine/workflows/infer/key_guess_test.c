#include "tests/support/support.h"

/* The primary key that `infer` gives a table. `row` is awk for the cells of row `i`. */
static const char *key_of(const char *header, int rows, const char *row)
{
    test_write("table.awk", test_printf("BEGIN { OFS = \",\"; print \"%s\";"
                                        " for (i = 0; i < %d; i++) print %s }",
                                        header, rows, row));
    struct outcome outcome =
        test_shell("awk -f table.awk > t.csv && dqview infer t.csv > t.json && "
                   "dqview validate t.csv --schema t.json --no-record >&2 && cat t.json");
    json_t *columns = dq_json_member(outcome_json(outcome), "columns");
    const char *key = "";
    for (size_t i = 0; i < json_array_size(columns); i++) {
        json_t *column = json_array_get(columns, i);
        if (dq_json_member(column, "primary_key"))
            key = test_printf("%s%s%s", key, *key ? " " : "",
                              dq_json_text(dq_json_member(column, "name")));
    }
    return key;
}

static void a_key_is_found_by_its_values(void)
{
    assert_string_equal(key_of("lat,seats,tailnum", 100, "i / 7, i % 9, \"N\" i \"AA\""),
                        "tailnum");
    assert_string_equal(key_of("seats,number", 30, "i % 9, 500 + i"), "number");
    assert_string_equal(key_of("carrier,seats", 16, "sprintf(\"%cA\", 65 + i), i % 9"), "carrier");
    assert_string_equal(key_of("day,rain", 28, "sprintf(\"2026-02-%02d\", i + 1), i % 2"), "day");
}

static void a_name_still_comes_first(void)
{
    assert_string_equal(key_of("code,order_id", 100, "\"C\" i, i * 100003"), "order_id");
    assert_string_equal(key_of("id", 2, "i"), "id");
}

static void chance_makes_no_key(void)
{
    assert_string_equal(key_of("name,rank", 6, "\"n\" i, i"), "");
    assert_string_equal(key_of("weight", 500, "i + 0.5"), "");
    assert_string_equal(key_of("population", 500, "i * 104729"), "");
    assert_string_equal(key_of("remark", 500, "\"see page \" i"), "");
    assert_string_equal(key_of("price", 500, "\"$\" i \".50\""), "");
    assert_string_equal(key_of("code,n", 500, "(i ? \"C\" i : \"\"), 1"), "");
    assert_string_equal(key_of("at", 1000, "strftime(\"%FT%T\", 1e9 + 2 * i + i % 2, 1)"), "");
    /* One repeat is told apart by nearly any other column. */
    assert_string_equal(key_of("side,code", 500, "i % 2, \"C\" (i == 1 ? 0 : i)"), "");
}

static void a_pair_is_a_key_only_if_no_row_repeats_it(void)
{
    const char *row = "\"S\" (j = i < 300 ? i : 0) % 3, i % 7 / 2,"
                      " strftime(\"%FT%T\", 3600 * int(j / 3), 1)";
    assert_string_equal(key_of("station,temp,hour", 300, row), "station hour");
    assert_string_equal(key_of("station,temp,hour", 301, row), "");
}

TESTS(TEST(a_key_is_found_by_its_values), TEST(a_name_still_comes_first), TEST(chance_makes_no_key),
      TEST(a_pair_is_a_key_only_if_no_row_repeats_it))
