/* From a postgresql:// address to what libpq connects with. */
#pragma once

#include "engine/batch/source.h"
#include "engine/sources/databases/libpq.h"

struct postgres_address {
    const char **keys, **values; /* each ends with NULL */
    size_t count;
    size_t n_hosts;
    int64_t connect_seconds; /* for each host */
};

/* Loads libpq too. The request's progress is asked about each host that may be contacted, wherever
 * that is named; nothing is contacted yet. No message holds a part of a password. `out` is in
 * `arena`. */
DQ_CHECKED dq_status postgres_address_read(struct arena *arena, struct libpq *pq,
                                           const struct source_request *request,
                                           struct postgres_address *out, struct dq_error *err);
