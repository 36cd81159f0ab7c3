#include "tests/support/projects.h"
#include "tests/support/reading.h"
#include "tests/support/typed_source.h"

#define ASSET(source)                                                                              \
    "{'name': 'a', 'source': '" source "', 'schema': 's.json', 'store': 'a.parquet'}"
#define COLUMNS "{'name': 'n', 'type': 'Int64', 'nullable': true}, {'name': 'x', 'type': 'Float64'}"

static json_t *first_run(struct outcome outcome)
{
    return json_array_get(outcome_json(outcome), 0);
}

static struct outcome revalidate_a(const char *arguments)
{
    return test_shell("cd p; dqview revalidate a --format json %s", arguments);
}

static const char *reject(void)
{
    const json_t *run = first_run(project_materialize("", 1, "a failed"));
    return dq_json_text(dq_json_member(dq_json_member(run, "quarantine"), "path"));
}

static void assert_same_rules_without(const char *source, int64_t unreadable)
{
    const json_t *then = first_run(project_materialize("", 1, "a failed"));
    assert_int_equal(test_number(test_rule_json(then, "n|dtype"), "failed"), unreadable);
    test_shell("rm p/%s", source);
    struct outcome outcome = revalidate_a("");
    assert_contains(outcome.err, "the source is gone: read the quarantined copy");
    assert_true(
        json_equal(dq_json_member(then, "rules"), dq_json_member(first_run(outcome), "rules")));
    assert_true(
        json_equal(dq_json_member(then, "columns"), dq_json_member(first_run(outcome), "columns")));
}

static void the_copy_gives_the_same_verdict_in_every_format(void)
{
    project_start(ASSET("in.csv"), COLUMNS);
    test_write("p/in.csv", "N;x\nNA;1,250\nabc;2,5\n007;3\n");
    assert_same_rules_without("in.csv", 1);
    project_start(ASSET("in.jsonl"), COLUMNS);
    test_write_json("p/in.jsonl", "{'n': 'NA', 'x': 1.250}\n{'n': [1], 'x': 2}\n{'x': 3}\n");
    assert_same_rules_without("in.jsonl", 2);
    project_start(ASSET("in.db"), COLUMNS);
    write_database("p/in.db", "CREATE TABLE t (n, x); INSERT INTO t VALUES (x'ff31', 1), (2, 2)");
    assert_same_rules_without("in.db", 1);
}

static void the_copy_holds_the_values_as_they_arrived(void)
{
    project_start(ASSET("in.csv"), COLUMNS);
    test_write("p/in.csv", "n,x,extra\nabc,1.50,\n007,2,kept\n");
    const char *copy = reject();
    struct dq_error err;
    json_t *values = NULL;
    assert_ok(parquet_values(copy, NULL, &values, &err));
    assert_json(values,
                "{'n': ['abc', '007'], 'x': ['1.50', '2'], 'extra': [null, 'kept'],"
                " '_dqview_cells': [{'n': 1, 'x': 1, 'extra': 0}, {'n': 1, 'x': 1, 'extra': 1}]}");
    assert_rows(read_file(copy, "n String; x Float64"),
                "[['abc', 1.5, null], ['007', 2.0, 'kept']]");
    test_shell("rm p/in.csv");
    project_write_schema("{'name': 'n', 'type': 'String', 'checks': ['min_length=3']}");
    assert_int_equal(revalidate_a("").code, 0);
    test_write("p/in.csv", "n\nx\n");
    assert_int_equal(revalidate_a("").code, 1);
}

static void an_overwritten_source_is_read_and_the_copy_is_offered(void)
{
    project_start(ASSET("in.csv"), COLUMNS);
    test_write("p/in.csv", "n,x\nabc,1\n");
    const char *copy = reject();
    test_write("p/in.csv", "n,x\n1,1\n");
    assert_contains(test_shell("cd p; dqview rows 1 'n|dtype' --all").out, "abc");
    struct outcome repaired = revalidate_a("");
    assert_int_equal(repaired.code, 0);
    assert_contains(repaired.err, copy);
    assert_int_equal(revalidate_a(test_printf("--source %s", copy)).code, 1);
}

static void a_sensitive_column_is_never_quarantined(void)
{
    project_start(ASSET("in.csv"), "{'name': 'n', 'type': 'Int64', 'sensitive': true}");
    test_write("p/in.csv", "n\nsecret\n");
    assert_contains(project_materialize("", 1, "a failed").err, "'n' is sensitive");
    assert_string_equal(test_shell("grep -rl secret p; ls p | grep rejected").out, "p/in.csv\n");
}

TESTS(TEST(the_copy_gives_the_same_verdict_in_every_format),
      TEST(the_copy_holds_the_values_as_they_arrived),
      TEST(an_overwritten_source_is_read_and_the_copy_is_offered),
      TEST(a_sensitive_column_is_never_quarantined))
