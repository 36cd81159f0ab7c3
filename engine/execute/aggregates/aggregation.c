#include "engine/execute/aggregates/aggregation.h"

#include <stdlib.h>

#include "engine/execute/aggregates/aggregator.h"
#include "engine/execute/saved.h"

struct aggregation {
    struct arena arena;
    struct aggregator *aggregators;
    size_t count, workers;
};

static const uint32_t ONE_GROUP[BATCH_ROWS];

static const struct aggregate_ops *choose_ops(enum aggregate_kind kind, enum storage storage)
{
    static const struct aggregate_ops *const ops[] = {
        [AGGREGATE_COUNT] = &count_ops,         [AGGREGATE_COUNT_DISTINCT] = &distinct_count_ops,
        [AGGREGATE_SUM] = &exact_sum_ops,       [AGGREGATE_AVG] = &real_sum_ops,
        [AGGREGATE_MIN] = &extreme_ops,         [AGGREGATE_MAX] = &extreme_ops,
        [AGGREGATE_VARIANCE] = &variance_ops,   [AGGREGATE_STDDEV] = &variance_ops,
        [AGGREGATE_QUANTILE] = &quantile_ops,   [AGGREGATE_BOOL_AND] = &extreme_ops,
        [AGGREGATE_BOOL_OR] = &extreme_ops,     [AGGREGATE_DISTINCT_VALUES] = &distinct_list_ops,
        [AGGREGATE_MODES] = &distinct_list_ops,
    };
    return kind == AGGREGATE_SUM && storage == STORAGE_REAL ? &real_sum_ops : ops[kind];
}

size_t count_aggregates(const struct expr *expr)
{
    const struct expr_aggregate *aggregates = NULL;
    return expr ? expr_aggregates(expr, &aggregates) : 0;
}

bool aggregates_merge(const struct expr *expr)
{
    const struct expr_aggregate *aggregates = NULL;
    bool merge = true;
    for (size_t i = 0, count = expr_aggregates(expr, &aggregates); i < count; i++)
        merge &= !choose_ops(aggregates[i].kind, STORAGE_NONE)->keeps_values;
    return merge;
}

size_t aggregation_group_size(const struct expr *expr)
{
    enum { RESULT_AND_SEARCH = 160 }; /* at most: a quantile's histogram and target */
    return count_aggregates(expr) * (sizeof(struct cell) + RESULT_AND_SEARCH);
}

static struct aggregator *find_owner(struct aggregation *aggregation,
                                     const struct expr_aggregate *aggregate)
{
    struct aggregator *other = aggregation->aggregators;
    while (other->aggregate->kind != aggregate->kind ||
           !expr_equal(other->aggregate->argument, aggregate->argument) ||
           !expr_equal(other->aggregate->filter, aggregate->filter))
        other++;
    return other;
}

static dq_status grow_cells(struct aggregator *aggregator, size_t count, struct dq_error *err)
{
    size_t more = (count - aggregator->n_cells) * sizeof *aggregator->cells;
    void *added = buffer_extend(&aggregator->cell_space, more);
    if (!added)
        return dq_no_memory(err);
    memset(added, 0, more);
    aggregator->cells = (struct cell *)aggregator->cell_space.data;
    aggregator->n_cells = count;
    return DQ_OK;
}

dq_status aggregation_grow(struct aggregation *aggregation, size_t groups, struct dq_error *err)
{
    for (size_t i = 0; i < aggregation->count; i++) {
        struct aggregator *aggregator = &aggregation->aggregators[i];
        if (aggregator->owner == aggregator)
            DQ_TRY(grow_cells(aggregator, groups, err));
    }
    return DQ_OK;
}

static dq_status add_aggregator(struct aggregation *aggregation,
                                const struct aggregation_request *request,
                                const struct expr_aggregate *aggregate, struct dq_error *err)
{
    enum storage storage =
        aggregate->argument ? type_storage(expr_type(aggregate->argument)) : STORAGE_NONE;
    struct aggregator *added = &aggregation->aggregators[aggregation->count++];
    *added = (struct aggregator){.aggregate = aggregate,
                                 .ops = choose_ops(aggregate->kind, storage),
                                 .storage = storage,
                                 .grouped = request->grouped};
    added->owner = find_owner(aggregation, aggregate);
    if (added->ops == &extreme_ops && storage_is_nested(storage))
        return dq_fail(err, "lists and structs have no least or greatest value");
    if (added->owner != added)
        return DQ_OK;
    DQ_TRY(grow_cells(added, request->grouped ? 0 : DQ_MAX(request->pieces, 1), err));
    if (!added->ops->keeps_values)
        return DQ_OK;
    if (!(added->recent = ARENA_NEW(&aggregation->arena, struct recent, aggregation->workers)))
        return dq_no_memory(err);
    return shuffle_init(&added->values, request->spill, err);
}

static dq_status add_aggregators(struct aggregation *aggregation,
                                 const struct aggregation_request *request, struct dq_error *err)
{
    const struct expr *exprs[] = {request->first, request->second};
    aggregation->workers = request->spill->workers;
    aggregation->aggregators = ARENA_NEW(&aggregation->arena, struct aggregator,
                                         count_aggregates(exprs[0]) + count_aggregates(exprs[1]));
    if (!aggregation->aggregators)
        return dq_no_memory(err);
    for (size_t i = 0; i < DQ_COUNT(exprs); i++) {
        const struct expr_aggregate *aggregates = NULL;
        size_t count = exprs[i] ? expr_aggregates(exprs[i], &aggregates) : 0;
        for (size_t j = 0; j < count; j++)
            DQ_TRY(add_aggregator(aggregation, request, &aggregates[j], err));
    }
    return DQ_OK;
}

dq_status aggregation_new(const struct aggregation_request *request, struct aggregation **out,
                          struct dq_error *err)
{
    struct aggregation *aggregation = calloc(1, sizeof *aggregation);
    dq_status rc = aggregation ? add_aggregators(aggregation, request, err) : dq_no_memory(err);
    if (rc != DQ_OK)
        aggregation_free(aggregation);
    *out = rc == DQ_OK ? aggregation : NULL;
    return rc;
}

void aggregation_free(struct aggregation *aggregation)
{
    if (!aggregation)
        return;
    for (size_t i = 0; i < aggregation->count; i++) {
        struct aggregator *aggregator = &aggregation->aggregators[i];
        bool has_bytes = aggregator->storage == STORAGE_BYTES || aggregator->ops->keeps_values;
        for (size_t j = 0; has_bytes && j < aggregator->n_cells; j++)
            buffer_free(&aggregator->cells[j].bytes);
        buffer_free(&aggregator->cell_space);
        for (size_t j = 0; aggregator->recent && j < aggregation->workers; j++)
            key_table_free(&aggregator->recent[j].counts);
        shuffle_free(&aggregator->values);
    }
    arena_free(&aggregation->arena);
    free(aggregation);
}

/* Leaves in `addition` only the rows of `mask` that hold a value. */
static dq_status narrow(const uint8_t *mask, struct vector *values, struct addition *addition,
                        struct dq_error *err)
{
    uint8_t both[BATCH_ROWS];
    uint32_t rows[BATCH_ROWS];
    mask = masks_and(mask, values->valid, addition->count, both);
    if (!mask || !memchr(mask, 0, addition->count))
        return DQ_OK;
    addition->count = mask_select(mask, addition->count, rows);
    if (addition->groups != ONE_GROUP) {
        uint32_t *groups = ARENA_RAW(addition->scratch, uint32_t, addition->count);
        if (!groups)
            return dq_no_memory(err);
        for (size_t i = 0; i < addition->count; i++)
            groups[i] = addition->groups[rows[i]];
        addition->groups = groups;
    }
    return values->type ? vector_take(addition->scratch, values, rows, addition->count, values, err)
                        : DQ_OK;
}

static dq_status add_rows(struct aggregator *aggregator, const struct chunk *chunk,
                          const uint8_t *mask, const uint32_t *groups, struct dq_error *err)
{
    const struct expr_aggregate *aggregate = aggregator->aggregate;
    struct vector values = {0};
    struct addition addition = {chunk->worker,     chunk->batch.rows,
                                &values,           groups ? groups : ONE_GROUP,
                                aggregator->cells, evaluator_arena(chunk->evaluator)};
    if (aggregate->filter)
        DQ_TRY(chunk_where(chunk, aggregate->filter, mask, &mask, err));
    struct expr_input input = chunk_input(chunk, mask);
    if (aggregate->argument)
        DQ_TRY(expr_evaluate(aggregate->argument, &input, chunk->evaluator, &values, err));
    DQ_TRY(narrow(mask, &values, &addition, err));
    if (groups)
        return aggregator->ops->add(aggregator, &addition, err);
    /* On a copy, because the cell next to it is another worker's and shares its cache line. */
    struct cell cell = aggregator->cells[chunk->piece];
    addition.cells = &cell;
    dq_status rc = aggregator->ops->add(aggregator, &addition, err);
    aggregator->cells[chunk->piece] = cell;
    return rc;
}

dq_status aggregation_add(struct aggregation *aggregation, const struct chunk *chunk,
                          const uint8_t *mask, const uint32_t *groups, struct dq_error *err)
{
    for (size_t i = 0; chunk->batch.rows > 0 && i < aggregation->count; i++) {
        struct aggregator *aggregator = &aggregation->aggregators[i];
        if (aggregator->owner == aggregator)
            DQ_TRY(add_rows(aggregator, chunk, mask, groups, err));
        if (aggregator->values.lanes)
            DQ_TRY(shuffle_flush(&aggregator->values, chunk->worker, 0, false, err));
    }
    return DQ_OK;
}

static dq_status merge_cell(const struct aggregator *aggregator, struct cell *into,
                            const struct cell *from, struct dq_error *err)
{
    if (from->count == 0)
        return DQ_OK;
    if (into->count == 0) {
        struct buffer own = into->bytes;
        *into = *from;
        into->bytes = own;
        return aggregator->ops == &extreme_ops ? extreme_set(aggregator, into, from->extreme, err)
                                               : DQ_OK;
    }
    if (aggregator->ops->merge)
        DQ_TRY(aggregator->ops->merge(aggregator, into, from, err));
    return __builtin_add_overflow(into->count, from->count, &into->count) ? saved_damaged(err)
                                                                          : DQ_OK;
}

dq_status aggregation_merge(struct aggregation *into, const struct aggregation *from,
                            const uint32_t *groups, struct dq_error *err)
{
    for (size_t i = 0; i < into->count; i++) {
        const struct aggregator *sum = &into->aggregators[i], *part = &from->aggregators[i];
        for (size_t j = 0; j < part->n_cells; j++)
            DQ_TRY(merge_cell(sum, &sum->cells[groups[j]], &part->cells[j], err));
    }
    return DQ_OK;
}

/* Ends the adding; a frame's pieces merge into the first. */
static dq_status seal(struct aggregator *aggregator, struct dq_error *err)
{
    for (size_t i = 1; !aggregator->grouped && i < aggregator->n_cells; i++)
        DQ_TRY(merge_cell(aggregator, aggregator->cells, &aggregator->cells[i], err));
    if (!aggregator->values.lanes)
        return DQ_OK;
    for (size_t i = 0; i < aggregator->values.spill->workers; i++) {
        if (aggregator->ops->store_held)
            aggregator->ops->store_held(aggregator, i);
        DQ_TRY(shuffle_flush(&aggregator->values, i, 0, true, err));
    }
    return shuffle_seal(&aggregator->values, err);
}

dq_status aggregation_finish(struct aggregation *aggregation, const struct vector **out,
                             struct dq_error *err)
{
    struct arena *arena = &aggregation->arena;
    struct vector *results = ARENA_NEW(arena, struct vector, aggregation->count);
    if (!results)
        return dq_no_memory(err);
    for (size_t i = 0; i < aggregation->count; i++) {
        struct aggregator *aggregator = &aggregation->aggregators[i];
        DQ_TRY(seal(aggregator, err));
        if (aggregator->owner == aggregator && aggregator->ops->settle)
            DQ_TRY(aggregator->ops->settle(aggregator, err));
        size_t length = aggregator->grouped ? aggregator->owner->n_cells : 1;
        DQ_TRY(vector_nulls(arena, &aggregator->aggregate->type, length, &results[i], err));
        DQ_TRY(aggregator->ops->finish(aggregator, arena, &results[i], err));
    }
    for (size_t i = 0; i < aggregation->count; i++)
        shuffle_free(&aggregation->aggregators[i].values);
    *out = results;
    return DQ_OK;
}

dq_status aggregates_for_rows(struct arena *arena, const struct expr *expr,
                              const struct vector *by_group, const uint32_t *groups, size_t rows,
                              const struct vector **out, struct dq_error *err)
{
    enum { LONGEST_LIST = 1000 }; /* each row gets its own copy */
    size_t count = count_aggregates(expr);
    struct vector *taken = ARENA_RAW(arena, struct vector, count);
    if (!taken)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        const int64_t *offsets = by_group[i].offsets;
        bool is_list = type_storage(by_group[i].type) == STORAGE_LIST;
        for (size_t row = 0; is_list && row < rows; row++) {
            if (offsets[groups[row] + 1] - offsets[groups[row]] > LONGEST_LIST)
                return dq_fail(err, "rows cannot be tested against a list of more than %s values",
                               format_count(LONGEST_LIST).text);
        }
        DQ_TRY(vector_take(arena, &by_group[i], groups, rows, &taken[i], err));
    }
    *out = taken;
    return DQ_OK;
}

dq_status aggregation_save(struct buffer *out, struct aggregation *aggregation,
                           struct dq_error *err)
{
    for (size_t i = 0; i < aggregation->count; i++) {
        struct aggregator *aggregator = &aggregation->aggregators[i];
        if (aggregator->owner != aggregator)
            continue;
        DQ_TRY(seal(aggregator, err));
        struct cell cell = aggregator->cells[0];
        if (aggregator->ops == &extreme_ops && aggregator->storage == STORAGE_BYTES)
            cell.extreme.text = (struct bytes){0};
        buffer_append(out, &cell, offsetof(struct cell, bytes));
        saved_put_bytes(out, buffer_bytes(&cell.bytes));
        if (aggregator->ops->keeps_values)
            DQ_TRY(distinct_save(out, aggregator, err));
    }
    return buffer_status(out, err);
}

dq_status aggregation_merge_saved(struct aggregation *aggregation, struct bytes *saved,
                                  struct dq_error *err)
{
    for (size_t i = 0; i < aggregation->count; i++) {
        struct aggregator *aggregator = &aggregation->aggregators[i];
        struct cell cell = {0};
        struct bytes text;
        if (aggregator->owner != aggregator)
            continue;
        if (!bytes_take(saved, &cell, offsetof(struct cell, bytes)) || cell.count < 0 ||
            !saved_take_bytes(saved, &text))
            return saved_damaged(err);
        if (aggregator->ops == &extreme_ops && aggregator->storage == STORAGE_BYTES)
            cell.extreme.text = text;
        DQ_TRY(aggregator->ops->keeps_values
                   ? distinct_merge_saved(aggregator, saved, err)
                   : merge_cell(aggregator, aggregator->cells, &cell, err));
    }
    return DQ_OK;
}
