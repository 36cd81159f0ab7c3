/* Where a run that a history did not see being made has come from: its extra "imported". */
#pragma once

#include "model/base/members.h"
#include "model/run/run.h"

#define FROM_OUTBOX "outbox"

/* dqview made it on another machine, so it lacks only what needs earlier runs. */
static inline bool run_is_from_outbox(const struct run *run)
{
    return text_equal(member_text(dq_json_member(run->extra, "imported"), "from"), FROM_OUTBOX);
}

static inline bool run_is_of_other_tool(const struct run *run)
{
    return dq_json_member(run->extra, "imported") && !run_is_from_outbox(run);
}

/* The id of the file that it was read from, or else written to; NULL if there is none. */
static inline const char *run_origin(const struct run *run)
{
    const json_t *imported = dq_json_member(run->extra, "imported");
    return member_text(imported ? imported : dq_json_member(run->extra, "outbox"), "id");
}
