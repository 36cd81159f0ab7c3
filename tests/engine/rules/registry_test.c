#include "engine/rules/registry.h"

#include <unistd.h>

#include "engine/rules/entry.h"
#include "engine/rules/reference.h"
#include "tests/support/schemas.h"

static json_t *builtin_entries(void)
{
    struct dq_error err;
    struct registry registry = {.arena = test_arena()};
    json_t *entries = NULL;
    assert_ok(registry_list(&registry, &entries, &err));
    return entries;
}

static json_t *example_rows(const json_t *table)
{
    json_t *rows = arena_keep(test_arena(), json_array());
    for (size_t i = 0; i < json_array_size(table); i++) {
        json_t *item = json_array_get(table, i);
        json_array_append_new(rows, json_is_object(item) ? json_incref(item)
                                                         : json_pack("{sO}", "x", item));
    }
    return rows;
}

static json_t *example_schema(const json_t *entry)
{
    const json_t *type = dq_json_member(json_object_get(entry, "example"), "type");
    json_t *check = reference_example_check(entry);
    json_t *schema =
        json_pack("{ss s[] s[o]}", "extra_columns", "keep", "columns", "checks", check);
    if (entry_scope(entry) != SCOPE_FRAME)
        json_object_set_new(check, "column", json_string("x"));
    if (type)
        json_array_append_new(json_object_get(schema, "columns"),
                              json_pack("{ss sO sb}", "name", "x", "type", type, "nullable", true));
    return arena_keep(test_arena(), schema);
}

/* An example must fail on its values, not because its rule could not run. */
static void try_example(struct buffer *faults, const json_t *entry, const char *table,
                        enum rule_status expected)
{
    struct dq_error err;
    struct buffer schema = {0};
    struct run *run = NULL;
    const json_t *rows = json_object_get(json_object_get(entry, "example"), table);
    const json_t *earlier = json_object_get(json_object_get(entry, "example"), "earlier");
    const char *data = NULL, *name = member_text(entry, "name");
    dq_json_write(&schema, example_schema(entry), DQ_JSON_COMPACT);
    struct request request = {
        .source = {.paths = &data, .n_paths = 1},
        .schema_path = test_write("example.json", arena_take_text(test_arena(), &schema)),
        .threads = 1,
    };
    struct run_context context = {0};
    if (earlier) {
        assert_ok(history_open(test_path("history.db"), HISTORY_CREATE, &context.history, &err));
        data = test_path("earlier.jsonl");
        assert_int_equal(rename(test_write_rows(example_rows(earlier)), data), 0);
        request.partition = "1";
        assert_ok(validate(&request, &context, &run, &err));
        run_free(run);
        request.partition = "2";
    }
    data = test_write_rows(example_rows(rows));
    assert_ok(validate_unrecorded(&request, &context, &run, &err));
    history_close(context.history);
    const struct rule_result *rule = &run->rules[0];
    bool ran = !rule->reason || rule->failed > 0 || entry_primitive(entry) == ENTRY_STRUCTURE;
    if (json_array_size(rows) == 0 || rule->status != expected || !ran ||
        (expected == RULE_PASSED && run->status != RUN_PASSED))
        buffer_printf(faults, "%s: its '%s' example is %s: %s\n", name, table,
                      rule_status_name(rule->status), rule->reason ? rule->reason : "");
    run_free(run);
}

static void every_builtin_entry_is_sound_and_its_examples_hold(void)
{
    struct dq_error err;
    json_t *entries = builtin_entries(), *entry = NULL, *contents = NULL;
    const char *name = NULL, *file = NULL;
    struct buffer faults = {0};
    json_object_foreach (entries, name, entry) {
        assert_ok(entry_check(entry, &err));
        if (!member_text(entry, "doc") || !member_text(entry, "category") ||
            !member_text(entry, "subcategory") || !dq_json_member(entry, "example"))
            fail_with(test_printf("%s needs a doc, categories and an example", name), __FILE__,
                      __LINE__);
        json_object_foreach (json_object_get(json_object_get(entry, "example"), "files"), file,
                             contents)
            test_write(file, dq_json_text(contents));
        try_example(&faults, entry, "passes", RULE_PASSED);
        try_example(&faults, entry, "fails", RULE_FAILED);
    }
    assert_string_equal(arena_take_text(test_arena(), &faults), "");
}

static void the_reference_page_is_current(void)
{
    struct buffer page = {0};
    reference_markdown(&page, arena_keep(test_arena(), reference_list(builtin_entries())));
    bool is_current = bytes_equal(buffer_bytes(&page), test_read("docs/rules.md"));
    buffer_free(&page);
    if (!is_current)
        fail_with("run: build/dqview rules --format markdown > docs/rules.md", __FILE__, __LINE__);
}

static const char *write_pack(const char *entries)
{
    return test_write_json("pack.json", test_printf("{'rules': [%s]}", entries));
}

static void a_schema_keeps_the_entries_that_it_uses(void)
{
    const char *pack = write_pack(
        "{'name': 'is_divisible', 'params': {'value': {'type': 'integer', 'default': 2}},"
        " 'expr': '{column} % {value} = 0'}, {'name': 'unused', 'expr': 'TRUE'}");
    struct schema *schema = test_schema("{'rule_packs': ['pack.json'], 'columns': [{'name': 'x', "
                                        "'checks': ['is_divisible', 'is_divisible=3']}]}");
    struct buffer stored = {0};
    dq_json_write(&stored, schema->document, DQ_JSON_COMPACT);
    schema_free(schema);
    const char *text = arena_take_text(test_arena(), &stored);
    assert_int_equal(unlink(pack), 0);
    assert_lacks(text, "unused");
    assert_string_equal(test_verdicts(text, "[{'x': 3}, {'x': 6}, {'x': 5}]"),
                        "x|is_divisible failed 2, x|is_divisible__1 failed 1");
}

static void parameters_are_values_not_code(void)
{
    assert_string_equal(
        test_verdicts("{'rules': [{'name': 'is', 'params': {'v': {'type': 'string'}}, 'expr': "
                      "'{column} = {v}'}],"
                      " 'checks': [{'rule': 'is', 'column': 'x', 'v': 'b` OR `` = `'}]}",
                      "[{'x': 'a'}]"),
        "x|is failed 1");
}

static void a_pack_can_use_every_primitive(void)
{
    assert_string_equal(
        test_verdicts("{'rules': ["
                      " {'name': 'falls', 'primitive': 'order', 'descending': true},"
                      " {'name': 'small', 'expr': 'sum({column}) < 5'},"
                      " {'name': 'first', 'primitive': 'structure', 'scope': 'column', 'expr': "
                      "'{column_position} = 0'},"
                      " {'name': 'short', 'expr': '{column} < 3', 'cases': [{'types': ['text'], "
                      "'expr': 'length({column}) < 3'}]}],"
                      " 'columns': [{'name': 'n', 'checks': ['falls', 'small', 'first', 'short']},"
                      "             {'name': 's', 'checks': ['first', 'short']}]}",
                      "[{'n': 2, 's': 'abc'}, {'n': 3, 's': 'abc'}, {'n': 1, 's': 'a'}]"),
        "n|falls failed 1, n|small failed, n|short failed 1, s|first failed, s|short failed 2");
}

static void mistakes_in_a_pack(void)
{
    static const char *const pairs[][2] = {
        {"{'name': 'min', 'expr': 'TRUE'}", "pack.json: the rule 'min' is built in"},
        {"{'name': 'r', 'expr': 'TRUE'}, {'name': 'r', 'expr': 'TRUE'}", "defined twice"},
        {"{'expr': 'TRUE'}", "rule 1: the key 'name' is missing"},
        {"{'name': 'r'}", "rule 'r': the key 'expr' is missing"},
        {"{'name': 'r', 'exp': 'TRUE'}", "did you mean 'expr'?"},
        {"{'name': 'r', 'expr': 'TRUE', 'category': 'colum'}", "did you mean 'column'?"},
        {"{'name': 'r', 'expr': 'TRUE', 'types': ['txt']}", "did you mean 'text'?"},
        {"{'name': 'r', 'expr': 'TRUE', 'params': {'p': {'type': 'intger'}}}",
         "parameter 'p': unknown type 'intger'; did you mean 'integer'?"},
        {"{'name': 'r', 'expr': 'TRUE', 'params': {'where': {'type': 'any'}}}",
         "cannot have this name"},
        {"{'name': 'r', 'expr': 'TRUE', 'params': {'p': {'type': 'integer', 'default': 'x'}}}",
         "'default' must be a whole number"},
        {"{'name': 'r', 'expr': '{column} > {typo}'}", "column 'x': check 'r': "},
    };
    for (size_t i = 0; i < DQ_COUNT(pairs); i++) {
        write_pack(pairs[i][0]);
        assert_contains(
            test_schema_mistake(
                "{'rule_packs': ['pack.json'], 'columns': [{'name': 'x', 'checks': ['r']}]}"),
            pairs[i][1]);
    }
}

TESTS(TEST(every_builtin_entry_is_sound_and_its_examples_hold), TEST(the_reference_page_is_current),
      TEST(a_schema_keeps_the_entries_that_it_uses), TEST(parameters_are_values_not_code),
      TEST(a_pack_can_use_every_primitive), TEST(mistakes_in_a_pack))
