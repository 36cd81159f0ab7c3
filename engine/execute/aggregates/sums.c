/* The aggregates that need one cell and no more: counts, sums, moments and extremes. */
#include <math.h>

#include "engine/execute/aggregates/aggregator.h"

#define sum_overflows(err) dq_fail(err, "a sum is too large for its type")

static dq_status add_counts(struct aggregator *aggregator, const struct addition *addition,
                            struct dq_error *err)
{
    (void)err;
    if (!aggregator->grouped)
        addition->cells->count += (int64_t)addition->count;
    for (size_t i = 0; aggregator->grouped && i < addition->count; i++)
        addition->cells[addition->groups[i]].count++;
    return DQ_OK;
}

static dq_status finish_counts(const struct aggregator *aggregator, struct arena *arena,
                               struct vector *out, struct dq_error *err)
{
    (void)arena, (void)err;
    for (size_t i = 0; i < out->length; i++)
        result_set(out, i, &aggregator->owner->cells[i].count, sizeof(int64_t));
    return DQ_OK;
}

const struct aggregate_ops count_ops = {.add = add_counts, .finish = finish_counts};

static dq_status add_exact(struct aggregator *aggregator, const struct addition *addition,
                           struct dq_error *err)
{
    const struct vector *values = addition->values;
    bool overflows = false;
    for (size_t i = 0; i < addition->count; i++) {
        struct cell *cell = &addition->cells[addition->groups[i]];
        wide_int value = aggregator->storage == STORAGE_INT ? values->ints[i] : values->wides[i];
        overflows |= __builtin_add_overflow(cell->exact_sum, value, &cell->exact_sum);
        cell->count++;
    }
    return overflows ? sum_overflows(err) : DQ_OK;
}

static dq_status merge_exact(const struct aggregator *aggregator, struct cell *into,
                             const struct cell *from, struct dq_error *err)
{
    (void)aggregator;
    bool overflows = __builtin_add_overflow(into->exact_sum, from->exact_sum, &into->exact_sum);
    return overflows ? sum_overflows(err) : DQ_OK;
}

static dq_status finish_exact(const struct aggregator *aggregator, struct arena *arena,
                              struct vector *out, struct dq_error *err)
{
    (void)arena;
    bool narrow = type_storage(out->type) == STORAGE_INT;
    wide_int limit = power_of_ten(DECIMAL_MAX_PRECISION);
    for (size_t i = 0; i < out->length; i++) {
        const struct cell *cell = &aggregator->owner->cells[i];
        wide_int sum = cell->exact_sum;
        int64_t ticks = (int64_t)sum;
        if (narrow ? ticks != sum
                   : out->type->id == TYPE_DECIMAL && (sum >= limit || sum <= -limit))
            return sum_overflows(err);
        if (cell->count > 0 && narrow)
            result_set(out, i, &ticks, sizeof ticks);
        else if (cell->count > 0)
            result_set(out, i, &sum, sizeof sum);
    }
    return DQ_OK;
}

const struct aggregate_ops exact_sum_ops = {
    .add = add_exact, .merge = merge_exact, .finish = finish_exact};

/* Knuth's two-sum: the rounding error of each addition is itself a double. */
static inline void add_compensated(struct cell *cell, double value)
{
    double sum = cell->real.sum + value, taken = sum - cell->real.sum;
    cell->real.lost += (cell->real.sum - (sum - taken)) + (value - taken);
    cell->real.sum = sum;
}

static dq_status add_reals(struct aggregator *aggregator, const struct addition *addition,
                           struct dq_error *err)
{
    const double *values = addition->values->reals;
    for (size_t i = 0; aggregator->grouped && i < addition->count; i++)
        add_compensated(&addition->cells[addition->groups[i]], values[i]);
    if (!aggregator->grouped) {
        struct cell cell = *addition->cells; /* in registers */
        for (size_t i = 0; i < addition->count; i++)
            add_compensated(&cell, values[i]);
        *addition->cells = cell;
    }
    return add_counts(aggregator, addition, err);
}

static dq_status merge_reals(const struct aggregator *aggregator, struct cell *into,
                             const struct cell *from, struct dq_error *err)
{
    (void)aggregator, (void)err;
    add_compensated(into, from->real.sum);
    into->real.lost += from->real.lost;
    return DQ_OK;
}

static dq_status finish_reals(const struct aggregator *aggregator, struct arena *arena,
                              struct vector *out, struct dq_error *err)
{
    (void)arena, (void)err;
    bool averages = aggregator->aggregate->kind == AGGREGATE_AVG;
    for (size_t i = 0; i < out->length; i++) {
        const struct cell *cell = &aggregator->owner->cells[i];
        long double sum = cell->real.sum;
        sum += isfinite(cell->real.sum) ? cell->real.lost : 0;
        if (cell->count > 0)
            result_set(out, i, &(double){(double)(averages ? sum / cell->count : sum)},
                       sizeof(double));
    }
    return DQ_OK;
}

const struct aggregate_ops real_sum_ops = {
    .add = add_reals, .merge = merge_reals, .finish = finish_reals};

static dq_status add_moments(struct aggregator *aggregator, const struct addition *addition,
                             struct dq_error *err)
{
    (void)aggregator, (void)err;
    for (size_t i = 0, end = 0; i < addition->count;) {
        /* Sums stay in registers while the group stays the same: storing them is slow. */
        struct cell *cell = &addition->cells[addition->groups[i]];
        while (end < addition->count && addition->groups[end] == addition->groups[i])
            end++;
        if (cell->count == 0)
            cell->moments.shift = addition->values->reals[i];
        cell->count += (int64_t)(end - i);
        long double sum = cell->moments.sum, squares = cell->moments.squares;
        for (long double shift = cell->moments.shift; i < end; i++) {
            long double distance = addition->values->reals[i] - shift;
            sum += distance;
            squares += distance * distance;
        }
        cell->moments.sum = sum;
        cell->moments.squares = squares;
    }
    return DQ_OK;
}

static dq_status merge_moments(const struct aggregator *aggregator, struct cell *into,
                               const struct cell *from, struct dq_error *err)
{
    (void)aggregator, (void)err;
    long double apart = from->moments.shift - into->moments.shift;
    into->moments.squares +=
        from->moments.squares + apart * (2 * from->moments.sum + apart * from->count);
    into->moments.sum += from->moments.sum + apart * from->count;
    return DQ_OK;
}

static dq_status finish_moments(const struct aggregator *aggregator, struct arena *arena,
                                struct vector *out, struct dq_error *err)
{
    (void)arena, (void)err;
    bool root = aggregator->aggregate->kind == AGGREGATE_STDDEV;
    for (size_t i = 0; i < out->length; i++) {
        const struct cell *cell = &aggregator->owner->cells[i];
        if (cell->count < 2)
            continue;
        long double spread =
            cell->moments.squares - cell->moments.sum * cell->moments.sum / cell->count;
        long double variance = (spread < 0 ? 0 : spread) / (cell->count - 1);
        result_set(out, i, &(double){(double)(root ? sqrtl(variance) : variance)}, sizeof(double));
    }
    return DQ_OK;
}

const struct aggregate_ops variance_ops = {
    .add = add_moments, .merge = merge_moments, .finish = finish_moments};

/* Of Booleans, AND is the least and OR the greatest. */
static bool seeks_greatest(const struct aggregator *aggregator)
{
    enum aggregate_kind kind = aggregator->aggregate->kind;
    return kind == AGGREGATE_MAX || kind == AGGREGATE_BOOL_OR;
}

static struct vector extreme_as_vector(const struct aggregator *aggregator, const struct cell *cell)
{
    return (struct vector){&aggregator->aggregate->type, 1, .values = &cell->extreme};
}

static inline bool beats(const struct aggregator *aggregator, bool greatest,
                         const struct vector *values, size_t row, const struct cell *cell)
{
    const union value *best = &cell->extreme;
    if (aggregator->storage == STORAGE_INT)
        return greatest ? values->ints[row] > best->integer : values->ints[row] < best->integer;
    if (aggregator->storage == STORAGE_REAL)
        return isnan(best->real) ||
               (greatest ? values->reals[row] > best->real : values->reals[row] < best->real);
    struct vector extreme = extreme_as_vector(aggregator, cell);
    int order = rows_compare(values, row, &extreme, 0);
    return greatest ? order > 0 : order < 0;
}

dq_status extreme_set(const struct aggregator *aggregator, struct cell *cell, union value value,
                      struct dq_error *err)
{
    cell->extreme = value;
    if (aggregator->storage != STORAGE_BYTES)
        return DQ_OK;
    cell->bytes.size = 0;
    buffer_append(&cell->bytes, value.text.data, value.text.size);
    cell->extreme.text = buffer_bytes(&cell->bytes);
    return buffer_status(&cell->bytes, err);
}

static dq_status add_extremes(struct aggregator *aggregator, const struct addition *addition,
                              struct dq_error *err)
{
    const struct vector *values = addition->values;
    bool greatest = seeks_greatest(aggregator);
    for (size_t i = 0; i < addition->count; i++) {
        struct cell *cell = &addition->cells[addition->groups[i]];
        if (cell->count++ == 0 || beats(aggregator, greatest, values, i, cell))
            DQ_TRY(extreme_set(aggregator, cell, value_load(values->values, aggregator->storage, i),
                               err));
    }
    return DQ_OK;
}

static dq_status merge_extremes(const struct aggregator *aggregator, struct cell *into,
                                const struct cell *from, struct dq_error *err)
{
    struct vector other = extreme_as_vector(aggregator, from);
    if (!beats(aggregator, seeks_greatest(aggregator), &other, 0, into))
        return DQ_OK;
    return extreme_set(aggregator, into, from->extreme, err);
}

static dq_status finish_extremes(const struct aggregator *aggregator, struct arena *arena,
                                 struct vector *out, struct dq_error *err)
{
    (void)arena, (void)err;
    for (size_t i = 0; i < out->length; i++) {
        if (aggregator->owner->cells[i].count > 0)
            result_set(out, i, &aggregator->owner->cells[i].extreme,
                       storage_size(aggregator->storage));
    }
    return DQ_OK;
}

const struct aggregate_ops extreme_ops = {
    .add = add_extremes, .merge = merge_extremes, .finish = finish_extremes};
