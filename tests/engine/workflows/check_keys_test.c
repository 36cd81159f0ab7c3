#include "tests/support/reading.h"
#include "tests/support/runs.h"

static struct outcome check(const char *sql)
{
    test_shell("rm -f d.db history.db");
    write_database("d.db", sql);
    return test_shell("dqview check-keys d.db --format json");
}

static json_t *keys_of(struct outcome outcome, size_t run)
{
    return dq_json_member(json_array_get(outcome_json(outcome), run), "foreign_keys");
}

static void two_keys_to_one_parent_are_two_rules(void)
{
    struct outcome outcome =
        check("CREATE TABLE p (id INTEGER PRIMARY KEY); INSERT INTO p VALUES (1);"
              "CREATE TABLE c (a REFERENCES p, b REFERENCES p (id), secret);"
              "INSERT INTO c (rowid, a, b, secret) VALUES"
              " (10, 1, NULL, 'x'), (20, 7, 8, 'hidden'), (30, 7, 1, 'x')");
    assert_int_equal(outcome.code, 1);
    assert_json(keys_of(outcome, 0),
                "[{'rule': 'a -> p(id)', 'child': 'c', 'columns': ['a'], 'parent': 'p',"
                "  'parent_columns': ['id'], 'count': 2, 'rowids': [20, 30], 'values': [7]},"
                " {'rule': 'b -> p(id)', 'child': 'c', 'columns': ['b'], 'parent': 'p',"
                "  'parent_columns': ['id'], 'count': 1, 'rowids': [20], 'values': [8]}]");
    const json_t *run = json_array_get(outcome_json(outcome), 0);
    assert_int_equal(json_array_size(dq_json_member(run, "rules")), 2);
    assert_int_equal(test_number(test_rule_json(run, "b -> p(id)"), "tested"), 2);
    assert_lacks(test_shell("dqview rows 1 'a -> p(id)' --all").out, "hidden");
    assert_int_equal(test_shell("dqview revalidate d.c").code, 1);
    write_database("d.db", "INSERT INTO p VALUES (7), (8)");
    assert_int_equal(test_shell("dqview revalidate d.c").code, 0);
}

static void a_table_without_rowid_lists_its_primary_keys(void)
{
    const json_t *key = json_array_get(
        keys_of(
            check("CREATE TABLE p (x, y, PRIMARY KEY (y, x)); INSERT INTO p VALUES (1, 'a');"
                  "CREATE TABLE \"c\"\"\" (k PRIMARY KEY, a, b,"
                  " FOREIGN KEY (a, b) REFERENCES p) WITHOUT ROWID;"
                  "INSERT INTO \"c\"\"\" VALUES ('k', 'a', 1), ('l', 'a', 2), ('m', 'z', NULL)"),
            0),
        0);
    assert_json(dq_json_member(key, "primary_keys"), "['l']");
    assert_json(dq_json_member(key, "values"), "[['a', 2]]");
}

static void values_compare_as_sqlite_compares_them(void)
{
    struct outcome outcome =
        check("CREATE TABLE p (t TEXT COLLATE NOCASE UNIQUE, n INTEGER UNIQUE);"
              "INSERT INTO p VALUES ('abc', 1), ('01', 2);"
              "CREATE TABLE c (t INTEGER REFERENCES p (t), n TEXT REFERENCES p (n), rowid);"
              "INSERT INTO c VALUES ('ABC', '1', 0), (1, '02', 0), (x'ff', 'x', 0);"
              "CREATE TABLE empty (a REFERENCES p (n));"
              "CREATE TABLE lost (a REFERENCES gone); INSERT INTO lost VALUES (1), (NULL)");
    assert_json(dq_json_member(json_array_get(keys_of(outcome, 0), 0), "rowids"), "[2, 3]");
    assert_json(dq_json_member(json_array_get(keys_of(outcome, 0), 1), "rowids"), "[3]");
    assert_int_equal(test_number(json_array_get(keys_of(outcome, 1), 0), "count"), 0);
    assert_int_equal(test_number(json_array_get(keys_of(outcome, 2), 0), "count"), 1);
}

static void a_key_that_cannot_be_checked_is_an_error(void)
{
    struct outcome outcome = check("CREATE TABLE p (id); CREATE TABLE a (x REFERENCES p);"
                                   "CREATE TABLE b (x REFERENCES p (nope));"
                                   "CREATE TABLE c (x REFERENCES p (id))");
    assert_int_equal(outcome.code, 2);
    assert_contains(outcome.err, "does not fit");
    assert_contains(outcome.err, "no such column: p.nope");
    assert_int_equal(json_array_size(keys_of(outcome, 2)), 1);
    assert_contains(check("CREATE TABLE p (id)").err, "declares no foreign key");
    assert_contains(test_shell("dqview check-keys nope.db; ls nope.db").err, "No such file");
    assert_contains(test_shell("echo a > a.csv; dqview check-keys a.csv").err, "not a SQLite");
}

TESTS(TEST(two_keys_to_one_parent_are_two_rules),
      TEST(a_table_without_rowid_lists_its_primary_keys),
      TEST(values_compare_as_sqlite_compares_them), TEST(a_key_that_cannot_be_checked_is_an_error))
