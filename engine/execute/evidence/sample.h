/* Keeps the items with the smallest priorities. With hashes as priorities that is a uniform
 * sample, and samples of parts merge, in any order, into the sample of the whole. */
#pragma once

#include "model/base/buffer.h"

struct sample_item {
    uint64_t priority;
    uint32_t start, size; /* within `contents` */
};

/* Start with SAMPLE_OF(limit). Items of equal priority are one item. */
struct sample {
    size_t limit;     /* see sample_limit */
    uint64_t ceiling; /* no greater priority can be among the smallest */
    bool capped;      /* an item was left out */
    struct buffer items, contents;
};

#define SAMPLE_OF(most) ((struct sample){.limit = (most), .ceiling = UINT64_MAX})

static inline bool sample_wants(const struct sample *sample, uint64_t priority)
{
    return priority <= sample->ceiling;
}

/* Makes an item of what the caller appended to `contents` since its size was `start`. */
DQ_CHECKED dq_status sample_add(struct sample *sample, uint64_t priority, size_t start,
                                struct dq_error *err);

/* The limit may be lowered at any time, even to 0. */
DQ_CHECKED dq_status sample_limit(struct sample *sample, size_t limit, struct dq_error *err);

/* The most of a budget that one may take, when those that need less leave the rest to the others;
 * SIZE_MAX if it is enough for all. It never rises as needs do. */
size_t fair_share(const size_t *needs, size_t count, size_t budget);

/* Sorts the items by priority and cuts them to the limit. */
DQ_CHECKED dq_status sample_settle(struct sample *sample, struct dq_error *err);

size_t sample_count(const struct sample *sample);
struct bytes sample_contents(const struct sample *sample, size_t item);

void sample_save(struct buffer *out, const struct sample *sample);
DQ_CHECKED dq_status sample_merge_saved(struct sample *into, struct bytes *saved,
                                        struct dq_error *err);
DQ_CHECKED dq_status sample_merge(struct sample *into, const struct sample *from,
                                  struct dq_error *err);
void sample_free(struct sample *sample);
