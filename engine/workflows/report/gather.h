/* The facts of a period, or of one incident, from the history alone. */
#pragma once

#include "db/history.h"
#include "engine/io/parallel.h"
#include "model/export/report.h"

struct report_request {
    const char *asset;     /* NULL: all */
    const char *from, *to; /* NULL leaves an end open; without `asset` they must be times */
    /* In place of the three: the incidents that have its asset, series and waiver, within its span.
     * It is an error if there is none. */
    const struct incident *focus;
};

/* The report is in `arena`, and borrows from the request. */
DQ_CHECKED dq_status report_gather(struct history *history, struct arena *arena,
                                   const struct report_request *request, struct progress *progress,
                                   struct report *out, struct dq_error *err);
