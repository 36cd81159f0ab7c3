/* Exact quantiles without sorting or holding the values: a radix selection, in which each scan of
 * the stored values fixes some more of the wanted one's bits, for all groups at once.
 *
 * A record's tag is its group. Its hash is its value as an integer that sorts the same way, turned
 * so that its second byte, where values of one magnitude begin to differ, chooses the bucket. Once
 * that byte is fixed, scans pass over the other buckets. */
#include <math.h>
#include <stdlib.h>

#include "engine/execute/aggregates/aggregator.h"

#define SIGN_BIT (UINT64_C(1) << 63)

static uint64_t to_sortable(double value)
{
    uint64_t bits = 0;
    value = isnan(value) ? NAN : value + 0.0;
    memcpy(&bits, &value, sizeof bits);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static double from_sortable(uint64_t sortable)
{
    uint64_t bits = sortable & SIGN_BIT ? sortable & ~SIGN_BIT : ~sortable;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t turned_left(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static inline uint64_t record_value(const struct record *record)
{
    return turned_left(record->hash, 64 - BUCKET_BITS);
}

static dq_status add_values(struct aggregator *aggregator, const struct addition *addition,
                            struct dq_error *err)
{
    const double *values = addition->values->reals;
    const uint32_t *groups = addition->groups;
    size_t count = addition->count;
    char *heads = lane_add_heads(&aggregator->values.lanes[addition->worker], count);
    for (size_t i = 0; heads && i < count; i++)
        record_write_head(heads + i * RECORD_HEAD, turned_left(to_sortable(values[i]), BUCKET_BITS),
                          groups[i]);
    return count_ops.add(aggregator, addition, err);
}

/* The search for one group's value. */
struct target {
    uint64_t found; /* its bits so far, from the top; the others are 0 */
    int64_t rank;   /* its position among the values that start with those bits */
    int64_t ties;   /* how many do */
    double weight;  /* of the value after it in the result; 0 if that one plays no part */
    uint64_t above; /* the least greater value */
};

struct selection {
    struct target *targets;
    int64_t *histograms; /* one for each group, of the `bits` bits above the lowest `shift` */
    unsigned bits, shift;
    bool skips[BUCKETS]; /* in the next scan */
};

static struct target aim(const struct expr_aggregate *aggregate, int64_t count)
{
    double position = aggregate->quantile * (double)DQ_MAX(count - 1, 0);
    double rank = floor(position), weight = position - rank;
    enum quantile_method method = aggregate->method;
    if (method == QUANTILE_NEAREST)
        rank = round(position);
    else if (method == QUANTILE_NEAREST_EVEN)
        rank = nearbyint(position);
    else if (method == QUANTILE_HIGHER)
        rank = ceil(position);
    if (method != QUANTILE_LINEAR)
        weight = method == QUANTILE_MIDPOINT && weight > 0 ? 0.5 : 0;
    return (struct target){.rank = (int64_t)rank, .weight = weight, .above = UINT64_MAX};
}

static dq_status count_digits(void *context, struct bucket_reader *reader, struct dq_error *err)
{
    (void)err;
    const struct selection *selection = context;
    unsigned bits = selection->bits, shift = selection->shift;
    const struct target *targets = selection->targets;
    size_t bin = 0;
    int64_t run = 0; /* a bucket's first digits are mostly one, and adding to memory would wait */
    for (struct bytes slice;
         !selection->skips[reader->bucket] && bucket_next_slice(reader, &slice);) {
        for (const char *at = slice.data; at < slice.data + slice.size; at += RECORD_HEAD) {
            struct record record;
            record_read_head(at, &record);
            uint64_t digit = (record_value(&record) ^ targets[record.tag].found) >> shift;
            size_t next = ((size_t)record.tag << bits) + digit;
            if (digit >> bits != 0)
                continue;
            if (next != bin && run > 0) {
                selection->histograms[bin] += run;
                run = 0;
            }
            bin = next;
            run++;
        }
    }
    if (run > 0)
        selection->histograms[bin] += run;
    return DQ_OK;
}

static dq_status find_above(void *context, struct bucket_reader *reader, struct dq_error *err)
{
    (void)err;
    const struct selection *selection = context;
    for (struct record record; !selection->skips[reader->bucket] && bucket_next(reader, &record);) {
        struct target *target = &selection->targets[record.tag];
        uint64_t value = record_value(&record);
        target->above = DQ_MIN(target->above, value > target->found ? value : UINT64_MAX);
    }
    return DQ_OK;
}

static void choose_digits(const struct selection *selection, size_t n_groups)
{
    size_t n_digits = (size_t)1 << selection->bits;
    for (size_t i = 0; i < n_groups; i++) {
        struct target *target = &selection->targets[i];
        const int64_t *histogram = &selection->histograms[i * n_digits];
        uint64_t digit = 0;
        while (digit + 1 < n_digits && target->rank >= histogram[digit])
            target->rank -= histogram[digit++];
        target->found |= digit << selection->shift;
        target->ties = histogram[digit];
    }
    memset(selection->histograms, 0, n_groups * n_digits * sizeof *selection->histograms);
}

/* Wide digits need fewer scans, but their histograms must not outweigh the values. */
static unsigned digit_bits(const struct shuffle *values, size_t n_groups)
{
    size_t room = DQ_MIN(values->size, spill_allowance(values->spill)) / sizeof(int64_t) / n_groups;
    return room >= 1 << 16 ? 16 : room >= 1 << 8 ? 8 : 4;
}

static bool needs_above(const struct target *target)
{
    return target->weight != 0 && target->rank + 1 >= target->ties;
}

/* Whether a target's next value may be in another bucket than its own. */
static bool may_leave_bucket(const struct target *target)
{
    return needs_above(target) && (target->above ^ target->found) >> (64 - 2 * BUCKET_BITS) != 0;
}

static dq_status select_values(const struct shuffle *values, struct selection *selection,
                               size_t n_groups, struct dq_error *err)
{
    for (selection->shift = 64; selection->shift > 0;) {
        selection->shift -= selection->bits;
        /* A digit that holds the bucket's byte has bins of its own in each bucket. */
        bool are_apart = selection->shift == 64 - 2 * BUCKET_BITS && selection->bits >= BUCKET_BITS;
        DQ_TRY(shuffle_each_bucket(values, are_apart ? values->spill->workers : 1, count_digits,
                                   selection, err));
        choose_digits(selection, n_groups);
        if (selection->shift != 64 - 2 * BUCKET_BITS)
            continue;
        memset(selection->skips, true, sizeof selection->skips);
        for (size_t i = 0; i < n_groups; i++)
            selection->skips[(uint8_t)(selection->targets[i].found >> selection->shift)] = false;
    }
    DQ_TRY(shuffle_each_bucket(values, 1, find_above, selection, err));
    bool is_done = true;
    for (size_t i = 0; i < n_groups; i++)
        is_done &= !may_leave_bucket(&selection->targets[i]);
    for (size_t i = 0; i < BUCKETS; i++)
        selection->skips[i] = !selection->skips[i];
    return is_done ? DQ_OK : shuffle_each_bucket(values, 1, find_above, selection, err);
}

static double interpolate(const struct target *target)
{
    long double value = from_sortable(target->found);
    if (!needs_above(target))
        return (double)value;
    long double weight = target->weight;
    return (double)(value * (1 - weight) + from_sortable(target->above) * weight);
}

static dq_status finish_quantiles(const struct aggregator *aggregator, struct arena *arena,
                                  struct vector *out, struct dq_error *err)
{
    const struct aggregator *owner = aggregator->owner;
    struct selection selection = {.targets = ARENA_RAW(arena, struct target, out->length),
                                  .bits = digit_bits(&owner->values, out->length)};
    if (!selection.targets)
        return dq_no_memory(err);
    for (size_t i = 0; i < out->length; i++)
        selection.targets[i] = aim(aggregator->aggregate, owner->cells[i].count);
    selection.histograms = calloc(out->length << selection.bits, sizeof *selection.histograms);
    if (!selection.histograms)
        return dq_no_memory(err);
    dq_status rc = select_values(&owner->values, &selection, out->length, err);
    free(selection.histograms);
    for (size_t i = 0; rc == DQ_OK && i < out->length; i++) {
        if (owner->cells[i].count > 0)
            result_set(out, i, &(double){interpolate(&selection.targets[i])}, sizeof(double));
    }
    return rc;
}

const struct aggregate_ops quantile_ops = {
    .keeps_values = true, .add = add_values, .finish = finish_quantiles};
