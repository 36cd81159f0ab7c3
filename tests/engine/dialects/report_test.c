#include "engine/dialects/report.h"

#include "tests/support/schemas.h"

static const char *report_of(const char *schema, const char *csv)
{
    struct run *run = test_validate(test_write("data.csv", csv), schema, 1);
    const char *report = test_printf("%s", run->report ? run->report : "(none)");
    run_free(run);
    return report;
}

static void the_frame_comes_first_and_casts_last(void)
{
    const char *schema = "{'columns': [{'name': 'id', 'type': 'Int8', 'primary_key': true, "
                         "'checks': ['min=0', 'max=5']},"
                         " {'name': 'a|b', 'type': 'Int8', 'checks': [{'rule': 'min', 'value': 9, "
                         "'severity': 'warn'}, 'max=1']}],"
                         " 'checks': [{'rule': 'max_rows', 'max_rows': 1}]}";
    assert_string_equal(report_of(schema, "id,a|b\n1,1\n"), "(none)");
    assert_string_equal(report_of(schema, "id,a|b\n-1,1\n7,2\n7,1\nx,1\n"),
                        "6 rules failed validation:\n"
                        " - 'max_rows' failed: expected at most 1 rows, observed 4\n"
                        " - 'primary_key' failed for 2 rows\n"
                        " * Column 'id' failed validation for 2 rules:\n"
                        "   - 'min' failed for 1 rows\n"
                        "   - 'max' failed for 2 rows\n"
                        " * Column 'a|b' failed validation for 1 rules:\n"
                        "   - 'max' failed for 1 rows\n"
                        " * Column 'id' failed validation for 1 rules:\n"
                        "   - 'dtype' failed for 1 rows");
}

static void structure_heads_the_report(void)
{
    struct dq_error err;
    struct rule_result rules[] = {
        {.id = "n|min", .column = "n", .failed = 1234},
        {.id = "f|dtype",
         .column = "f",
         .failed = COUNT_UNKNOWN,
         .observed = test_json("'Int8'"),
         .definition = test_json("{'rule': 'dtype', 'type': 'Boolean'}")},
        {.id = "z|missing",
         .column = "z",
         .failed = COUNT_UNKNOWN,
         .definition = test_json("{'rule': 'missing'}")},
        {.id = "a|missing",
         .column = "a",
         .failed = COUNT_UNKNOWN,
         .definition = test_json("{'rule': 'missing'}")},
    };
    struct run run = {
        .schema = test_json("{'name': 'S'}"), .rules = rules, .n_rules = DQ_COUNT(rules)};
    for (size_t i = 0; i < DQ_COUNT(rules); i++)
        rules[i].status = RULE_FAILED;
    assert_ok(report_compose(&run, &err));
    assert_string_equal(
        run.report,
        "2 missing columns for schema 'S': 'a', 'z'\n"
        "1 columns with invalid dtype for schema 'S':  - 'f', got: Int8, expected: bool\n"
        "1 rules failed validation:\n"
        " * Column 'n' failed validation for 1 rules:\n"
        "   - 'min' failed for 1,234 rows");
    arena_free(&run.arena);
}

TESTS(TEST(the_frame_comes_first_and_casts_last), TEST(structure_heads_the_report))
