/* The main job through the real program: validate, show, rows, revalidate. */
#include "tests/support/runs.h"

#define VALIDATE "dqview validate orders.csv --schema orders.json --partition p1"

static const char schema[] =
    "{'name': 'Orders', 'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': true},"
    " {'name': 'amount', 'type': 'Int64', 'checks': ['min=%d']}, {'name': 'note', 'type': "
    "'String'}]}";

static void write_schema(int least)
{
    test_write_json("orders.json", test_printf(schema, least));
}

/* A new history whose run 1 fails amount|min for the ids 2 and 3. */
static struct outcome first_run(void)
{
    write_schema(0);
    test_write("orders.csv", "id,amount,note\n1,5,a\n2,-5,\x1b[2J\n3,-7,=1+1\n");
    struct outcome outcome = test_shell("rm -f history.db; " VALIDATE " --label job=7");
    assert_int_equal(outcome.code, 1);
    return outcome;
}

static json_t *only_run(struct outcome outcome)
{
    assert_int_equal(json_array_size(outcome_json(outcome)), 1);
    return json_array_get(outcome_json(outcome), 0);
}

static void a_failure_is_reported_and_recorded(void)
{
    struct outcome outcome = first_run();
    assert_string_equal(
        outcome.out,
        "1 rules failed validation:\n * Column 'amount' failed validation for 1 rules:\n"
        "   - 'min' failed for 2 rows\n\nOrders p1: failed, 2 of 3 rows (run 1)\n");
    assert_contains(outcome.err, test_path("history.db"));
    json_t *run = outcome_json(test_shell("dqview --history history.db show 1 --format json"));
    assert_json(dq_json_member(run, "labels"), "{'job': '7'}");
    assert_non_null(dq_json_member(dq_json_member(run, "metadata"), "dataframely/schema"));
    assert_int_equal(test_number(test_rule_json(run, "amount|min"), "failed"), 2);
    assert_contains(test_shell("dqview show 1").out, "2 of 3 rows (66.7%)");
    assert_contains(test_shell("dqview history.db").out, "amount|min");
}

static void show_gives_what_validate_gave(void)
{
    first_run();
    struct outcome validated = test_shell(VALIDATE " --format json --report out/report.json");
    assert_string_equal(validated.out, test_shell("dqview show 2 --format json").out);
    assert_string_equal(validated.out, test_read(test_path("out/report.json")).data);
}

static void a_report_never_replaces_an_input(void)
{
    first_run();
    assert_contains(test_shell(VALIDATE " --report ./orders.csv").err, "would overwrite the data");
    assert_contains(test_shell(VALIDATE " --report orders.json").err, "would overwrite the schema");
    assert_int_equal(test_shell(VALIDATE " --report history.db").code, 2);
    assert_int_equal(test_shell(VALIDATE).code, 1);
}

static void a_run_outlives_the_folder_that_it_started_in(void)
{
    first_run();
    test_shell("mkdir -p job/7 && cd job/7 && dqview validate ../../orders.csv --partition p1"
               " --schema ./../../orders.json --history ../../history.db; cd ../..; rm -r job");
    struct outcome again = test_shell("dqview revalidate Orders p1");
    assert_contains(again.out, "failed, 2 of 3 rows (run 3)");
    assert_string_equal(again.err, "");
}

static void rows_stay_text_and_come_only_from_an_unchanged_source(void)
{
    first_run();
    assert_string_equal(
        test_shell("dqview rows 1 'amount|min'").out,
        "LINE  id  amount  note\n   3   2      -5  \\x1b[2J\n   4   3      -7  =1+1\n");
    const char *stored = test_shell("dqview rows 1 'amount|min' --format csv").out;
    assert_contains(stored, "3,-7,\"'=1+1\"");
    assert_string_equal(stored, test_shell("dqview rows 1 'amount|min' --format csv --all").out);
    json_t *rows = outcome_json(test_shell("dqview rows 1 'amount|min' --format json"));
    assert_json(dq_json_member(json_array_get(rows, 1), "values"),
                "{'id': 3, 'amount': -7, 'note': '=1+1'}");
    assert_contains(test_shell("dqview rows 1 amount_min").err, "did you mean 'amount|min'");

    struct outcome changed = test_shell("cp -p orders.csv old; sed -i s/-7/-8/ orders.csv; touch "
                                        "-r old orders.csv; dqview rows 1 'amount|min' --all");
    assert_int_equal(changed.code, 2);
    assert_contains(changed.err, "has changed since run 1");
}

static void a_run_that_cannot_finish_is_recorded_and_reported(void)
{
    first_run();
    struct outcome outcome =
        test_shell("rm orders.csv; " VALIDATE " --replace --report report.json");
    assert_int_equal(outcome.code, 2);
    assert_contains(outcome.err, "orders.csv: No such file");
    json_t *runs = outcome_json(test_shell("dqview runs --format json"));
    assert_int_equal(json_array_size(runs), 2);
    assert_json(dq_json_member(json_array_get(runs, 0), "status"), "'error'");
    assert_json(json_object_get(json_array_get(runs, 0), "rows"), "null");

    assert_int_equal(test_shell("echo '{' >orders.json; echo old >report.json; " VALIDATE
                                " --report report.json")
                         .code,
                     2);
    assert_contains(test_read(test_path("report.json")).data, "orders.json: line 2");
}

static void revalidate_works_from_any_folder_and_compares(void)
{
    first_run();
    test_write("orders.csv", "id,amount,note\n1,5,a\n2,5,b\n");
    struct outcome outcome = test_shell(
        "mkdir -p far; cd far; dqview revalidate Orders --failing --history ../history.db");
    assert_int_equal(outcome.code, 0);
    assert_contains(outcome.out, "Orders p1: passed, 2 rows (run 2)");
    assert_contains(outcome.out, "no longer in the data");
    test_write("orders.csv", "id,amount,note\n1,5,a\n2,5,b\n3,5,c\n");
    assert_contains(test_shell("dqview revalidate Orders --failing").out, "passed, 3 rows");
    assert_json(outcome_json(test_shell("dqview revalidate Orders --failing --format json")), "[]");
}

static void revalidate_says_which_schema_it_used(void)
{
    first_run();
    write_schema(-6);
    json_t *run =
        only_run(test_shell("dqview revalidate Orders p1 --recorded-schema --format json"));
    assert_int_equal(test_number(run, "failed_rows"), 2);
    struct outcome outcome = test_shell("dqview revalidate Orders p1 --format json");
    assert_int_equal(test_number(only_run(outcome), "failed_rows"), 1);
    assert_contains(outcome.err, "has changed since run 2");
    outcome = test_shell("rm orders.json; dqview revalidate Orders --format json");
    assert_int_equal(test_number(only_run(outcome), "failed_rows"), 1);
    assert_contains(outcome.err, "is gone: used the schema recorded with run 3");
}

static void a_run_without_a_source_needs_one(void)
{
    first_run();
    assert_int_equal(
        test_shell("dqview validate - --schema orders.json --partition piped <orders.csv").code, 1);
    assert_contains(test_shell("dqview revalidate Orders piped").err, "--source");
    assert_contains(test_shell("dqview revalidate Orders never").err, "--source");
    assert_contains(test_shell("dqview revalidate Orders").err, "several partitions");
    assert_contains(test_shell("dqview revalidate Orders never --source orders.csv").out,
                    "Orders never: failed, 2 of 3 rows");
}

static void no_record_and_replace_do_what_they_say(void)
{
    first_run();
    json_t *run =
        outcome_json(test_shell(VALIDATE " --no-record --history other.db --format json"));
    assert_json(json_object_get(run, "run"), "null");
    assert_int_not_equal(test_shell("test -e other.db").code, 0);
    assert_int_equal(test_shell(VALIDATE " --replace").code, 1);
    assert_int_equal(test_number(only_run(test_shell("dqview runs --format json")), "run"), 2);
}

static void a_missing_column_is_told_with_what_is_there_instead(void)
{
    test_write("renamed.csv", "id,total,a,b,c\n1,2,3,4,5\n");
    const char *command = "dqview validate renamed.csv --schema renamed.json --no-record";
    test_write_json("renamed.json", "{'columns': [{'name': 'id'}, {'name': 'amount'}]}");
    assert_contains(test_shell("%s", command).err,
                    "amount|missing: the data has no such column; it has the undeclared 'total', "
                    "'a', 'b' and 1 more");
    test_write_json("renamed.json",
                    "{'columns': [{'name': 'id'}, {'name': 'amount', 'sensitive': true}]}");
    assert_contains(test_shell("%s", command).err, "amount|missing: the data has no such column\n");
}

/* No such scheme is read, so nothing is contacted. */
static void a_label_that_quotes_an_address_loses_its_secret(void)
{
    static const char *const commands[] = {
        "validate 'none://me:s3cret@h/a/p1' --schema orders.json --partition p1",
        "validate 'none://me:s3cret@h/b/{partition}' 'none://me:s3cret@h/a/{partition}' --schema "
        "orders.json --partition p1",
    };
    first_run();
    for (size_t i = 0; i < DQ_COUNT(commands); i++) {
        test_shell(
            "dqview %s --label 'from=none://me:s3cret@h/a/{partition}, so none://me:s3cret@h/a/p1'",
            commands[i]);
        json_t *run = outcome_json(test_shell("dqview show %zu --format json", i + 2));
        assert_json(dq_json_member(run, "labels"),
                    "{'from': 'none://h/a/{partition}, so none://h/a/p1'}");
    }
    assert_int_equal(test_shell("grep -q s3cret history.db*").code, 1);
}

TESTS(TEST(a_label_that_quotes_an_address_loses_its_secret),
      TEST(a_failure_is_reported_and_recorded), TEST(show_gives_what_validate_gave),
      TEST(a_report_never_replaces_an_input), TEST(a_run_outlives_the_folder_that_it_started_in),
      TEST(rows_stay_text_and_come_only_from_an_unchanged_source),
      TEST(a_run_that_cannot_finish_is_recorded_and_reported),
      TEST(revalidate_works_from_any_folder_and_compares),
      TEST(revalidate_says_which_schema_it_used), TEST(a_run_without_a_source_needs_one),
      TEST(no_record_and_replace_do_what_they_say),
      TEST(a_missing_column_is_told_with_what_is_there_instead))
