/* A sensitive value stays out of every output, whatever name it comes under. */
#include "tests/support/runs.h"

#define ID "{'name': 'id', 'type': 'Int64', 'checks': ['min=5']}"
#define EMAIL "{'name': 'email', 'type': 'String', 'sensitive': true}"

/* All that is printed of a run, which must not hold the value. Its stored rows are among that. */
static const char *everything_said(const char *data, const char *schema)
{
    test_write_json("schema.json", schema);
    const char *said =
        test_shell("rm -f history.db; exec 2>&1; dqview validate %s --schema schema.json"
                   " --format json; dqview rows 1 'id|min' --format csv; tr -d '\\0' < history.db",
                   data)
            .out;
    assert_lacks(said, "secret");
    return said;
}

static void parse_hands_sensitivity_on(void)
{
    test_write("a.csv", "id,email,city\n1,secret@x,Bonn\n");
    assert_contains(everything_said("a.csv", "{'columns': [" ID ", " EMAIL
                                             ", {'name': 'user', 'parse': 'lower(email)'}, "
                                             "{'name': 'town', 'parse': 'upper(city)'}]}"),
                    "BONN");
    assert_contains(
        everything_said("a.csv",
                        "{'extra_columns': 'keep', 'columns': [" ID
                        ", {'name': 'user', 'parse': 'lower(email)', 'sensitive': true}]}"),
        "Bonn");
}

static void a_renamed_column_is_masked(void)
{
    test_write("a.csv", "id,mail\n1,secret@x\n");
    assert_contains(
        everything_said("a.csv", "{'extra_columns': 'fail', 'columns': [" ID ", " EMAIL "]}"),
        "mail|extra");
}

static void a_first_row_is_not_quoted_as_a_header(void)
{
    test_write("a.csv", "1,secret@x,secret@x\n2,secret@y,secret@y\n");
    assert_contains(
        everything_said("a.csv", "{'extra_columns': 'fail', 'columns': [" ID ", " EMAIL "]}"),
        "column_2|extra");
}

static void folder_names_are_masked(void)
{
    const char *schema = "{'columns': [" ID ", " EMAIL "]}";
    test_write("lake/email=secret%40x/day=1/a.csv", "id\n1\n");
    assert_contains(everything_said("lake", schema), "lake/email=*/day=1/a.csv\",2");
    test_write("lake/email=secret%40y/day=1/a.csv", "other\n1\n");
    assert_contains(everything_said("lake", schema), "email=*/day=1/a.csv has no such column");
    test_write("lake/email=secret%40y/day=1/a.csv", "id\n1,2\n");
    assert_contains(everything_said("lake", schema), "email=*/day=1/a.csv: line 2");
    test_write("lake/email=secret%40y/day=1/a.csv", "");
    assert_contains(everything_said("lake", schema), "email=*/day=1/a.csv: the file is empty");
}

static void keys_inside_a_value_are_not_shown_as_its_type(void)
{
    test_write("a.jsonl", "{\"id\": 1, \"friends\": {\"secret\": 1}}\n");
    assert_contains(
        everything_said("a.jsonl", "{'columns': [" ID ", {'name': 'friends', 'sensitive': true}]}"),
        "\"Struct\"");
}

static void a_column_that_a_pattern_matches_is_not_quoted(void)
{
    const char *schema =
        "{'columns': [" ID ", {'name': 'born', 'pattern': '^born', 'sensitive': true}]}";
    test_write("a.csv", "id,born_on\n1,03/04/1987\n");
    const char *said = everything_said("a.csv", schema);
    assert_contains(said, "column 'born_on': a value can be read");
    assert_lacks(said, "04/1987");
    test_write("towns/born_in=secret/a.csv", "id\n1\n");
    assert_contains(everything_said("towns", schema), "born_in=*/a.csv");
}

static void only_counts_are_observed(void)
{
    test_write("a.csv", "id,email\n1,secret@x\n");
    everything_said("a.csv", "{'columns': [" ID ", " EMAIL "], 'checks': ["
                             "{'name': 'last', 'expr': 'max(email) < `a`'},"
                             "{'name': 'some', 'expr': 'count(DISTINCT email) > 5'},"
                             "{'name': 'ids', 'expr': 'max(id) > 5', 'where': 'email IS NOT NULL'},"
                             "{'name': 'all', 'sql': 'SELECT email FROM data'}]}");
    const json_t *run = outcome_json(test_shell("dqview show 1 --format json"));
    assert_json(dq_json_member(test_rule_json(run, "last"), "observed"), "{'masked': true}");
    assert_json(dq_json_member(test_rule_json(run, "some"), "observed"), "1");
    assert_json(dq_json_member(test_rule_json(run, "ids"), "observed"), "1");
    assert_null(dq_json_member(test_rule_json(run, "all"), "observed"));
}

TESTS(TEST(a_column_that_a_pattern_matches_is_not_quoted), TEST(parse_hands_sensitivity_on),
      TEST(a_renamed_column_is_masked), TEST(a_first_row_is_not_quoted_as_a_header),
      TEST(folder_names_are_masked), TEST(keys_inside_a_value_are_not_shown_as_its_type),
      TEST(only_counts_are_observed))
