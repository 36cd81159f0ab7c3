/* A schema file of any dialect, as JSON or YAML, planned and run against FUZZ_TABLE. */
#include <stdlib.h>

#include "engine/dialects/schema_text.h"
#include "tests/fuzz/targets.h"

/* Such rules would open whatever file the input names, or run for as long as it says. */
static bool reaches_outside(const struct plan *plan)
{
    for (size_t i = 0; i < plan->n_rules; i++) {
        enum primitive primitive = plan->rules[i].primitive;
        if (primitive == PRIMITIVE_FOREIGN_KEY || primitive == PRIMITIVE_SQL)
            return true;
    }
    return false;
}

/* Its text must stay JSON when a check is added, if it was an object in JSON. */
static void edit_text(struct bytes text)
{
    struct dq_error err;
    struct buffer edited = {0};
    json_t *before = NULL, *after = NULL, *check = json_pack("[{ss}]", "expr", "true");
    bool is_object = dq_json_parse(text, &before, &err) == DQ_OK && json_is_object(before);
    const json_t *checks = dq_json_member(before, "checks");
    schema_text_find(text, "id|min__1");
    if (is_object && (!checks || json_is_array(checks)) && !memchr(text.data, '\\', text.size)) {
        schema_text_add_checks(&edited, text, check);
        if (dq_json_parse(buffer_bytes(&edited), &after, &err) != DQ_OK ||
            json_array_size(dq_json_member(after, "checks")) != json_array_size(checks) + 1)
            abort();
    } else if (is_object) {
        schema_text_add_checks(&edited, text, check);
    }
    json_decref(before);
    json_decref(after);
    json_decref(check);
    buffer_free(&edited);
}

bool fuzz_schema(struct fuzz_input input)
{
    edit_text(input.bytes);
    static const char *const path = FUZZ_TABLE;
    struct request request = {.source = {.paths = &path, .n_paths = 1},
                              .schema_path = fuzz_write("schema", input.bytes),
                              .threads = 1};
    struct dq_error err = {0};
    struct validation validation;
    dq_status rc = validation_begin(&validation, &request, &(struct run_context){0}, &err);
    bool planned = fuzz_accepted(rc, &err);
    if (planned && input.thorough && !reaches_outside(validation.plan))
        rc = validation_execute(&validation, &err);
    else if (planned)
        rc = dq_fail(&err, "only planned");
    struct run *run = NULL;
    if (fuzz_accepted(validation_end(&validation, rc, &run, &err), &err))
        fuzz_render(run);
    run_free(run);
    return planned;
}
