#include "model/export/export.h"
#include "tests/support/support.h"

static const char hostile[] = "<b>`x`</b>&\x1b[2J\n# heading";

static const char *exported(void (*export)(struct buffer *, const struct run *))
{
    struct rule_evidence evidence = {.values = test_json("[{'value': '[a](b)', 'share': 0.5}]"),
                                     .keys = {.keys = (const char *[]){"17"}, .count = 1}};
    struct rule_result rules[] = {
        {.id = hostile,
         .status = RULE_FAILED,
         .failed = 1,
         .tested = 4,
         .expects = "> 0",
         .evidence = &evidence},
        {.id = "fine", .status = RULE_PASSED, .tested = 4},
        {.id = "later", .status = RULE_SKIPPED, .failed = COUNT_UNKNOWN, .reason = "not selected"},
    };
    struct run run = {.asset = "orders",
                      .status = RUN_FAILED,
                      .rows = 4,
                      .failed_rows = 1,
                      .rules = rules,
                      .n_rules = DQ_COUNT(rules),
                      .key = test_json("[['id', 'integer']]"),
                      .schema_path = "/s.json",
                      .source.paths = test_json("['/it`s.csv']")};
    struct buffer text = {0};
    export(&text, &run);
    return arena_take_text(test_arena(), &text);
}

static void markdown_holds_no_markup_of_the_data(void)
{
    const char *text = exported(export_markdown);
    assert_contains(text, "\n## `` <b>`x`</b>&\\x1b[2J\\x0a# heading `` failed\n");
    assert_contains(text, "- Found: `1 of 4 rows (25.0%)`\n");
    assert_contains(text, "- Commonest values: `[a](b)` (50%)\n- Failing keys (`id`): `17`\n");
    assert_contains(text, "## `later` skipped");
    assert_contains(
        text, "`dqview validate '/it'\\''s.csv' --schema '/s.json' --asset 'orders' --no-record`");
}

static void junit_counts_and_escapes(void)
{
    const char *text = exported(export_junit);
    assert_contains(text, "tests=\"3\" failures=\"1\" errors=\"0\" skipped=\"1\"");
    assert_contains(text, "name=\"&#60;b&#62;`x`&#60;/b&#62;&#38;\\x1b[2J&#10;# heading\"><failure "
                          "message=\"1 of 4 rows (25.0%); expects &#62; 0\"/>");
    assert_contains(text, "<skipped message=\"not selected\"/>");
}

static void csv_holds_no_formula(void)
{
    struct buffer text = {0};
    export_csv_row(
        &text,
        test_json(
            "{'line': 7, 'file': 'a.csv', 'values': [-1.5, '-1.5', ' =1+1', '@x', 'say \\'hi\\'',"
            " '', null, {'unreadable': '+cmd'}, {'masked': true}, '\\u001b[0m']}"));
    assert_string_equal(arena_take_text(test_arena(), &text),
                        "-1.5,\"'-1.5\",\"' =1+1\",\"'@x\",\"say "
                        "\"\"hi\"\"\",\"\",,\"'+cmd\",\"(sensitive)\",\"\\x1b[0m\",\"a.csv\",7,\n");
}

TESTS(TEST(markdown_holds_no_markup_of_the_data), TEST(junit_counts_and_escapes),
      TEST(csv_holds_no_formula))
