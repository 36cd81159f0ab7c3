#include "engine/execute/keys/key_order.h"

#include "engine/expr/value.h"

/* A piece's first key and its last so far, encoded; empty until it has a row. */
struct key_span {
    struct buffer first, last;
};

dq_status key_order_init(struct key_order *order, struct arena *arena, size_t n_pieces,
                         struct dq_error *err)
{
    struct key_span *spans = ARENA_NEW(arena, struct key_span, n_pieces);
    if (!spans)
        return dq_no_memory(err);
    *order = (struct key_order){PTHREAD_MUTEX_INITIALIZER, spans, .n_pieces = n_pieces};
    return DQ_OK;
}

void key_order_free(struct key_order *order)
{
    for (size_t i = 0; i < order->n_pieces; i++) {
        buffer_free(&order->spans[i].first);
        buffer_free(&order->spans[i].last);
    }
    *order = (struct key_order){0};
}

/* `*out` stays 0 if `kept` is empty. */
static dq_status compare_kept(struct arena *arena, struct key_columns key, size_t row,
                              const struct buffer *kept, int *out, struct dq_error *err)
{
    struct bytes encoded = buffer_bytes(kept);
    for (size_t i = 0; *out == 0 && encoded.size > 0; i++) {
        const struct vector *column = &key.vectors[key.positions[i]];
        struct vector value;
        DQ_TRY(vector_decode(arena, column->type, &encoded, 1, &value, err));
        *out = rows_compare(column, row, &value, 0);
    }
    return DQ_OK;
}

static dq_status keep(struct key_columns key, size_t row, struct buffer *kept, struct dq_error *err)
{
    kept->size = 0;
    for (size_t i = 0; i < key.count; i++)
        vector_encode(kept, &key.vectors[key.positions[i]], row);
    return buffer_status(kept, err);
}

/* The spans are in order, so the nearest on each side speaks for the rest. */
static dq_status extend_span(struct key_order *order, const struct chunk *chunk,
                             struct key_columns key, bool *holds, struct dq_error *err)
{
    struct arena *arena = evaluator_arena(chunk->evaluator);
    struct key_span *own = &order->spans[chunk->piece], *before = own, *after = own + 1;
    size_t last = chunk->batch.rows - 1;
    int to_before = 0, to_after = 0;
    order->n_begun = DQ_MAX(order->n_begun, chunk->piece + 1);
    while (before > order->spans && before->last.size == 0)
        before--;
    while (after < order->spans + order->n_begun && after->first.size == 0)
        after++;
    DQ_TRY(compare_kept(arena, key, 0, &before->last, &to_before, err));
    if (after < order->spans + order->n_begun)
        DQ_TRY(compare_kept(arena, key, last, &after->first, &to_after, err));
    *holds = to_before >= 0 && to_after <= 0;
    if (own->first.size == 0)
        DQ_TRY(keep(key, 0, &own->first, err));
    return keep(key, last, &own->last, err);
}

dq_status key_order_follow(struct key_order *order, const struct chunk *chunk,
                           struct key_columns key, int8_t *steps, bool *holds, struct dq_error *err)
{
    key_steps(key, chunk->batch.rows, steps);
    *holds = !memchr(steps, -1, chunk->batch.rows);
    if (!*holds)
        return DQ_OK;
    pthread_mutex_lock(&order->lock);
    dq_status rc = extend_span(order, chunk, key, holds, err);
    pthread_mutex_unlock(&order->lock);
    return rc;
}
