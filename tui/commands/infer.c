#include "engine/workflows/profile.h"
#include "tui/commands/print.h"
#include "tui/commands/profile.h"

/* A file's name is mostly a partition's, so only a table lends the schema its name. */
static dq_status print_schema(const struct invocation *call, const struct profile *profile,
                              struct dq_error *err)
{
    return print_json(infer_schema(profile, option_text(call, "table")), err);
}

static dq_status run_infer(const struct invocation *call, enum exit_code *code,
                           struct dq_error *err)
{
    (void)code;
    return command_profile(call, print_schema, err);
}

const struct command infer_command = {
    .name = "infer",
    .usage = "DATA...",
    .summary = "Write a first schema that this data passes.",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .request_options = OPTIONS_READER | OPTIONS_RESOURCES,
    .run = run_infer,
};
