/* Sending a destination the news that it has not had, one message an asset. */
#pragma once

#include "db/history.h"
#include "engine/io/patience.h"

struct notify_request {
    const char *webhook, *command; /* one of them */
    int command_output;            /* the descriptor for the command's standard output */
    struct patience patience;      /* for each message, and for another call to the same place */
};

struct delivery {
    const char *asset;
    size_t events;
    const char *failure; /* NULL if it arrived */
};

struct notify_report {
    struct delivery *items;
    size_t count, failed;
};

/* A message that did not arrive is a result, and the next call sends it. No lock of SQLite's is
 * held while one is on its way. `history` is open for writing, and the report is in `arena`. */
DQ_CHECKED dq_status notify(struct history *history, struct arena *arena,
                            const struct notify_request *request, struct notify_report *out,
                            struct dq_error *err);

/* Owned by the caller; NULL if memory runs out. */
json_t *notify_report_to_json(const struct notify_report *report);
