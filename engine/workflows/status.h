/* What is wrong now, with one asset or with all. */
#pragma once

#include "db/queries.h"

struct status_report {
    struct incident_list incidents;
    int64_t open; /* how many of them no waiver accepts */
};

/* A NULL `asset` means all. The report is in `arena`. */
DQ_CHECKED dq_status status_check(struct history *history, struct arena *arena, const char *asset,
                                  bool with_waived, struct status_report *out,
                                  struct dq_error *err);

/* Owned by the caller; NULL if memory runs out. */
json_t *status_report_to_json(const struct status_report *report);
