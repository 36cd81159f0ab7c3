#include "tests/support/schemas.h"

struct schema *test_schema(const char *json)
{
    struct dq_error err;
    struct schema *schema = NULL;
    assert_ok(schema_from_json(test_json(json), NULL, test_path(""), &schema, &err));
    return schema;
}

const char *test_schema_mistake(const char *json)
{
    struct dq_error err;
    struct schema *schema = NULL;
    if (schema_from_json(test_json(json), NULL, test_path(""), &schema, &err) == DQ_OK)
        fail_with(test_printf("not refused: %s", json), __FILE__, __LINE__);
    return test_printf("%s", err.message);
}

const char *test_write_rows(const json_t *rows)
{
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        dq_json_write(&text, json_array_get(rows, i), DQ_JSON_COMPACT);
        buffer_putc(&text, '\n');
    }
    return test_write("rows.jsonl", arena_take_text(test_arena(), &text));
}

void test_describe_verdict(struct buffer *out, const struct rule_result *rule)
{
    if (rule->status == RULE_PASSED)
        return;
    buffer_printf(out, "%s%s %s", out->size ? ", " : "", rule->id, rule_status_name(rule->status));
    if (rule->failed != COUNT_UNKNOWN)
        buffer_printf(out, " %lld", (long long)rule->failed);
}

const char *test_verdicts(const char *schema, const char *rows)
{
    struct buffer text = {0};
    struct run *run = test_validate(test_write_rows(test_json(rows)), schema, 1);
    for (size_t i = 0; i < run->n_rules; i++)
        test_describe_verdict(&text, &run->rules[i]);
    run_free(run);
    return arena_take_text(test_arena(), &text);
}
