/* Changing an asset's schedule, and telling what is in force. */
#pragma once

#include "db/schedules.h"

/* `changes` has keys of a schedule. With "every" it is the whole new schedule. Without, it amends
 * the one in force, and its "except" adds dates. */
DQ_CHECKED dq_status schedule_change(struct history *history, struct arena *arena,
                                     const char *asset, json_t *changes, struct dq_error *err);

struct schedule_report {
    const char *asset;
    struct asset_timing timing;
    const char *next; /* the label that is due after the last; NULL if labels are no times */
    int64_t deadline; /* when that is or was late; INT64_MAX if nothing can be */
};

/* The report borrows from `arena` and `history`. */
DQ_CHECKED dq_status schedule_report(struct history *history, struct arena *arena,
                                     const char *asset, struct schedule_report *out,
                                     struct dq_error *err);

/* Owned by the caller; NULL if memory runs out. */
json_t *schedule_report_to_json(const struct schedule_report *report);
