/* What is wrong now, with one asset or with all. */
#pragma once

#include "db/queries.h"

struct status_request {
    const char *asset; /* NULL: all */
    bool with_waived;
    bool anomalies_fail;
};

struct status_report {
    struct incident_list incidents, anomalies;
    int64_t open_incidents, open_anomalies; /* how many of them no waiver accepts */
    bool success;
};

/* The report is in `arena`. */
DQ_CHECKED dq_status status_check(struct history *history, struct arena *arena,
                                  const struct status_request *request, struct status_report *out,
                                  struct dq_error *err);

/* Owned by the caller; NULL if memory runs out. */
json_t *status_report_to_json(const struct status_report *report);
