#include "engine/batch/derived.h"

#include <stdlib.h>

struct derived_cursor {
    struct cursor base;
    struct cursor *inner;
    struct derivation at;
    struct arena arena;
    bool wanted[]; /* for each inner column */
};

static dq_status open_cursor(const struct source *base, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    const struct derived_source *source = (const struct derived_source *)base;
    const struct source *inner = source->inner;
    struct derived_cursor *cursor = calloc(1, sizeof *cursor + inner->n_columns);
    if (!cursor)
        return dq_no_memory(err);
    cursor->base.source = base;
    cursor->at = (struct derivation){source->context, cursor->wanted, .arena = &cursor->arena};
    for (size_t i = 0; i < inner->n_columns; i++)
        cursor->wanted[i] = i >= base->n_columns || wanted[i];
    dq_status rc = inner->ops->open_cursor(inner, cursor->wanted, &cursor->inner, err);
    if (rc == DQ_OK)
        *out = &cursor->base;
    else
        free(cursor);
    return rc;
}

static dq_status seek(struct cursor *base, size_t piece, struct dq_error *err)
{
    struct derived_cursor *cursor = (struct derived_cursor *)base;
    cursor->at.piece = piece;
    cursor->at.first_row = 0;
    return cursor->inner->source->ops->seek(cursor->inner, piece, err);
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct derived_cursor *cursor = (struct derived_cursor *)base;
    const struct derived_source *source = (const struct derived_source *)base->source;
    do {
        DQ_TRY(source->inner->ops->next(cursor->inner, batch, err));
        size_t rows = batch->rows;
        if (rows == 0)
            break;
        arena_reset(&cursor->arena);
        struct vector *columns = ARENA_RAW(&cursor->arena, struct vector, batch->n_columns);
        if (!columns)
            return dq_no_memory(err);
        for (size_t i = 0; i < batch->n_columns; i++)
            columns[i] = batch->columns[i];
        batch->columns = columns;
        DQ_TRY(source->derive(&cursor->at, batch, columns, err));
        batch->n_columns = source->base.n_columns;
        cursor->at.first_row += (int64_t)rows;
    } while (batch->rows == 0);
    return DQ_OK;
}

static void close_cursor(struct cursor *base)
{
    struct derived_cursor *cursor = (struct derived_cursor *)base;
    cursor->inner->source->ops->close_cursor(cursor->inner);
    arena_free(&cursor->arena);
    free(cursor);
}

static void close_source(struct source *base)
{
    struct derived_source *source = (struct derived_source *)base;
    if (source->owns_inner)
        source_close(source->inner);
}

struct derived_source *derived_source_new(struct source *inner, batch_deriver *derive)
{
    static const struct source_ops ops = {.open_cursor = open_cursor,
                                          .seek = seek,
                                          .next = next,
                                          .close_cursor = close_cursor,
                                          .close = close_source};
    struct derived_source *source = malloc(sizeof *source);
    if (!source)
        return NULL;
    *source = (struct derived_source){{&ops, .n_columns = inner->n_columns, .range = inner->range,
                                       .n_pieces = inner->n_pieces, .rows = inner->rows},
                                      .inner = inner,
                                      .derive = derive};
    source->base.columns = ARENA_NEW(&source->base.arena, struct source_column, inner->n_columns);
    if (!source->base.columns) {
        source_close(&source->base);
        return NULL;
    }
    for (size_t i = 0; i < inner->n_columns; i++)
        source->base.columns[i] = inner->columns[i];
    return source;
}
