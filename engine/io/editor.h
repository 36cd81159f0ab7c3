/* Handing text to the user's editor. */
#pragma once

#include "model/base/buffer.h"

struct editing {
    const char *name; /* of the file that the editor sees, which tells it the syntax */
    struct bytes text;
    size_t line;  /* from 1 */
    size_t limit; /* of the bytes that are taken back */
};

/* Runs $VISUAL, else $EDITOR, else vi, on this process's terminal, and appends what it saved to
 * `out`. The file is in a private folder, which is removed again. */
DQ_CHECKED dq_status editor_run(const struct editing *editing, struct buffer *out,
                                struct dq_error *err);
