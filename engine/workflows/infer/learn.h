/* A stricter schema from what an asset's good partitions have always kept: docs/infer.md. */
#pragma once

#include "db/queries.h"
#include "engine/io/parallel.h"

enum { LEARN_FEWEST = 7, LEARN_MOST = 1000 }; /* good partitions; of more, the last count */

struct learn_request {
    struct history *history; /* only read */
    struct label_range range;
    size_t threads, memory; /* as in struct execute_options */
    struct progress *progress;
};

struct learned {
    /* The asset's present schema as a native one, with checks added and nothing else changed. */
    json_t *schema;
    json_t *notes;     /* texts for people, of which the first sums it up. Not escaped */
    size_t partitions; /* that it was learned from */
    size_t checks;     /* that were added, which may be none */
};

/* Reads each good partition's data twice, where that is unchanged, and records nothing. Fewer than
 * LEARN_FEWEST are an error that says why the others do not count. `arena` keeps `*out`. */
DQ_CHECKED dq_status learn_schema(const struct learn_request *request, struct arena *arena,
                                  struct learned *out, struct dq_error *err);
