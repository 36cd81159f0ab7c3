/* Work in a forked process, for a library that cannot share this one. Its crashes, its memory and
 * its locks on files are its own, and a cancel ends it at once. */
#pragma once

#include "engine/io/parallel.h"
#include "model/base/buffer.h"

struct apart_call {
    /* Runs in the child, which has one thread, no terminal and no descriptor but `channel`. It need
     * free nothing. */
    dq_status (*work)(void *context, int channel, struct dq_error *err);
    /* Runs here, for each message that the child sends. A failure ends the child. */
    dq_status (*receive)(void *context, uint32_t tag, struct bytes message, struct dq_error *err);
    void *context;
    struct progress *progress;
};

/* Returns what `work` did, or an error if the child died before it had returned. */
DQ_CHECKED dq_status apart_run(const struct apart_call *call, struct dq_error *err);

DQ_CHECKED dq_status apart_send(int channel, uint32_t tag, struct bytes message,
                                struct dq_error *err);
