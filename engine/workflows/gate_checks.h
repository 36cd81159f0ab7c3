/* One question to the gate, as its checks share it. */
#pragma once

#include "engine/run/standing.h"
#include "engine/workflows/gate.h"

struct gate {
    struct history *history;
    struct arena *arena;
    const struct gate_request *request;
    struct progress *progress;
    struct dq_error *err;
    struct range_survey survey;
    struct buffer blockers, readings;
    int64_t problems, waived;
    struct standing_cache cache;
    struct buffer backfills; /* gate_inputs.c's inspections, so that each is hashed once */
};

/* A NULL `description` means that memory ran out. */
DQ_CHECKED dq_status gate_add_blocker(struct gate *gate, struct gate_blocker blocker);
DQ_CHECKED dq_status gate_block(struct gate *gate, const char *partition, const char *kind,
                                const char *description);

/* Whether every partition that is due is there. */
DQ_CHECKED dq_status gate_check_holes(struct gate *gate);

/* Whether each is still as it was validated or waived. */
DQ_CHECKED dq_status gate_check_inputs(struct gate *gate);
