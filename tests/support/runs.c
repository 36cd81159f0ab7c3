#include "tests/support/runs.h"

struct run *test_validate(const char *path, const char *schema, size_t threads)
{
    struct request request = {.source = {.paths = &path, .n_paths = 1},
                              .schema = test_json(schema),
                              .asset = "test",
                              .threads = threads};
    struct dq_error err;
    struct run *run = NULL;
    assert_ok(validate(&request, &(struct run_context){0}, &run, &err));
    return run;
}

const struct rule_result *test_rule(const struct run *run, const char *id)
{
    const struct rule_result *rule = run_find_rule(run, id);
    if (!rule)
        fail_with(test_printf("there is no rule %s", id), __FILE__, __LINE__);
    return rule;
}

json_t *test_rule_json(const json_t *holder, const char *id)
{
    const json_t *rules = dq_json_member(holder, "rules");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        if (bytes_equal(dq_json_bytes(dq_json_member(json_array_get(rules, i), "id")),
                        bytes_of(id)))
            return json_array_get(rules, i);
    }
    fail_with(test_printf("there is no rule %s", id), __FILE__, __LINE__);
}

int64_t test_number(const json_t *object, const char *key)
{
    if (!json_is_integer(dq_json_member(object, key)))
        fail_with(test_printf("%s is no whole number", key), __FILE__, __LINE__);
    return json_integer_value(dq_json_member(object, key));
}
