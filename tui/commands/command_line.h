/* From argv to a checked invocation, and the help that describes it. */
#pragma once

#include "tui/commands/command.h"

enum { OPTION_LIMIT = 40 };

/* A command's own options, then those that every command takes. */
struct option_table {
    struct option_spec specs[OPTION_LIMIT];
    size_t count, n_own;
    char formats[64]; /* the argument of --format */
};

void option_table_fill(struct option_table *table, const struct command *command);

/* `argv[0]` is skipped, and the rest may be reordered. With --help or --version nothing is
 * demanded. The caller releases `call->options`. */
DQ_CHECKED dq_status command_line_parse(const struct command *command, int argc, char **argv,
                                        struct invocation *call, struct dq_error *err);

/* For the browser's command, the overview of them all. */
DQ_CHECKED dq_status print_help(const struct command *command, struct dq_error *err);
