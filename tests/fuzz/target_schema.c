/* A schema file of any dialect, as JSON or YAML, planned and run against FUZZ_TABLE. */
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

bool fuzz_schema(struct fuzz_input input)
{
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
