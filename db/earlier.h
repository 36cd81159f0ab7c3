/* The partitions just before one, in the history's order. */
#pragma once

#include "db/history.h"

struct earlier_partition {
    const char *label; /* FIRST..LAST for those whose run is one backfill, which are listed once */
    int64_t run;       /* its newest that finished, or 0 */
    bool reaches_on; /* that run also holds the rows of the partition asked about, or later ones */
};

struct earlier_list {
    struct earlier_partition *items; /* the nearest first, and then the ranges */
    size_t count;
    bool is_range;  /* the label that was asked about is A..B */
    bool is_astray; /* it is no time and the first such, while other labels are times */
};

/* The `within` partitions before `label`, and the ranges A..B that reach in among them. Neither the
 * label nor the asset need be known. */
DQ_CHECKED dq_status history_earlier(struct history *history, struct arena *arena,
                                     const char *asset, const char *label, size_t within,
                                     struct earlier_list *out, struct dq_error *err);
