/* How much each destination of `notify` has been told. All need a history that is open for writing.
 */
#pragma once

#include "db/events.h"
#include "model/triage/news.h"

/* The history knows a destination only by a slow, salted digest of `address`, which may hold a
 * password. One that is new will get what is open, and the events from now on. */
DQ_CHECKED dq_status history_destination(struct history *history, const char *address,
                                         uint64_t *digest, struct dq_error *err);

struct news_list {
    struct news *items; /* by asset; none is empty */
    size_t count;
    int64_t through; /* the last event that they account for */
};

DQ_CHECKED dq_status history_news(struct history *history, struct arena *arena,
                                  uint64_t destination, struct news_list *out,
                                  struct dq_error *err);

/* Notes that it has had the asset's news, or with a NULL `asset`, all. */
DQ_CHECKED dq_status history_note_delivery(struct history *history, uint64_t destination,
                                           const char *asset, int64_t through,
                                           struct dq_error *err);
