/* Which of the keys that failed before are still in the data. Keys are matched by their 64-bit
 * codes, which for one integer column is exact. */
#pragma once

#include "engine/rules/plan.h"

struct watch_list {
    const struct key_set *keys;
    uint8_t *seen; /* for each key */
    /* Optional: for each key, the watch_bit of each of `columns` that is null in its row. */
    uint64_t *nulls;
    size_t *columns, n_columns;
    /* Nearly every row is turned away by two bits of `filter`, which stays in cache. */
    uint64_t *filter;
    int filter_shift;
    size_t slot_mask;
    struct watch_slot *slots;
};

DQ_CHECKED dq_status watch_list_init(struct watch_list *list, struct arena *arena,
                                     const struct plan *plan, const struct key_set *keys,
                                     struct dq_error *err);

static inline uint64_t watch_bit(size_t position)
{
    return UINT64_C(1) << position % 64;
}

/* `codes` are the batch's, from row_keys_code. */
void watch_list_see(struct watch_list *list, const uint64_t *codes, const struct batch *batch);

/* Copies the keys that were never seen into `arena`. */
DQ_CHECKED dq_status watch_list_gone(const struct watch_list *list, struct arena *arena,
                                     struct key_set *out, struct dq_error *err);
