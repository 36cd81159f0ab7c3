/* Running a command that the user has just given. */
#pragma once

#include "engine/io/patience.h"
#include "model/base/buffer.h"

struct shell_call {
    const char *command; /* for /bin/sh */
    struct bytes input;
    int output;               /* the descriptor that becomes its standard output */
    struct patience patience; /* when that ends, it is killed with all that it started */
};

/* Succeeds if it exits 0. An error does not repeat the command. */
DQ_CHECKED dq_status shell_run(const struct shell_call *call, bool *has_stalled,
                               struct dq_error *err);

/* The same on this process's terminal, for as long as it takes. It gets two texts as $1 and $2. */
DQ_CHECKED dq_status shell_run_attached(const char *command, const char *first, const char *second,
                                        struct dq_error *err);
