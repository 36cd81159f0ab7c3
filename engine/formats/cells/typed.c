#include "engine/formats/reader.h"

#include <pthread.h>
#include <stdlib.h>

#include "engine/expr/cast.h"
#include "engine/formats/cells/columns.h"

struct typed_source {
    struct source base;
    struct source *cells;
    pthread_mutex_t lock; /* over `typed`, which cursors change */
    struct typed_columns typed;
};

struct typed_cursor {
    struct cursor base;
    struct typed_source *source;
    struct cursor *cells;
    const bool *wanted;
    struct typed_column *columns; /* as they were when this cursor last held the lock */
    struct vector *vectors;
    struct arena arena; /* of one batch */
};

static void close_cursor(struct cursor *base)
{
    struct typed_cursor *cursor = (struct typed_cursor *)base;
    if (cursor->cells)
        cursor->source->cells->ops->close_cursor(cursor->cells);
    arena_free(&cursor->arena);
    free(cursor->columns);
    free(cursor->vectors);
    free(cursor);
}

static dq_status open_cursor(const struct source *base, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    struct typed_source *source = (struct typed_source *)base;
    struct typed_cursor *cursor = malloc(sizeof *cursor);
    if (!cursor)
        return dq_no_memory(err);
    *cursor =
        (struct typed_cursor){.base = {base},
                              .source = source,
                              .wanted = wanted,
                              .columns = calloc(base->n_columns + 1, sizeof *cursor->columns),
                              .vectors = calloc(base->n_columns + 1, sizeof *cursor->vectors)};
    dq_status rc = cursor->columns && cursor->vectors
                       ? source->cells->ops->open_cursor(source->cells, wanted, &cursor->cells, err)
                       : dq_no_memory(err);
    if (rc != DQ_OK) {
        close_cursor(&cursor->base);
        return rc;
    }
    pthread_mutex_lock(&source->lock);
    memcpy(cursor->columns, source->typed.columns, base->n_columns * sizeof *cursor->columns);
    pthread_mutex_unlock(&source->lock);
    *out = &cursor->base;
    return DQ_OK;
}

static dq_status seek(struct cursor *base, size_t piece, struct dq_error *err)
{
    struct typed_cursor *cursor = (struct typed_cursor *)base;
    return cursor->source->cells->ops->seek(cursor->cells, piece, err);
}

static dq_status report(struct typed_cursor *cursor, size_t i, unsigned findings,
                        struct dq_error *err)
{
    struct typed_source *source = cursor->source;
    pthread_mutex_lock(&source->lock);
    dq_status rc = typed_columns_report(&source->typed, i, findings, err);
    cursor->columns[i] = source->typed.columns[i];
    pthread_mutex_unlock(&source->lock);
    return rc;
}

static dq_status read_column(struct typed_cursor *cursor, size_t i, const struct vector *cells,
                             struct dq_error *err)
{
    const struct typed_column *column = &cursor->columns[i];
    struct cell_reading reading = column->reading;
    DQ_TRY(cells_read(&cursor->arena, cells, &reading, &cursor->vectors[i], err));
    if (reading.findings & FOUND_DOUBT && !column->is_final) {
        DQ_TRY(report(cursor, i, FOUND_DOUBT, err));
        return read_column(cursor, i, cells, err);
    }
    unsigned findings = reading.findings & ~(unsigned)FOUND_DOUBT;
    return findings == column->reading.findings ? DQ_OK : report(cursor, i, findings, err);
}

static dq_status convert_column(struct typed_cursor *cursor, size_t i, const struct vector *from,
                                struct dq_error *err)
{
    const struct cell_reading *reading = &cursor->columns[i].reading;
    struct vector *to = &cursor->vectors[i];
    if (from->type == &cell_type)
        return read_column(cursor, i, from, err);
    if (from->type->id == TYPE_NULL)
        return vector_nulls(&cursor->arena, reading->type, from->length, to, err);
    if (!type_equal(from->type, reading->type))
        return cast_vector(&cursor->arena, from, reading->type, reading->format, to, err);
    *to = *from;
    return DQ_OK;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct typed_cursor *cursor = (struct typed_cursor *)base;
    DQ_TRY(cursor->source->cells->ops->next(cursor->cells, batch, err));
    arena_reset(&cursor->arena);
    for (size_t i = 0; batch->rows > 0 && i < batch->n_columns; i++) {
        if (cursor->wanted[i])
            DQ_TRY(convert_column(cursor, i, &batch->columns[i], err));
    }
    batch->columns = cursor->vectors;
    return DQ_OK;
}

static void close_source(struct source *base)
{
    struct typed_source *source = (struct typed_source *)base;
    source_close(source->cells);
    pthread_mutex_destroy(&source->lock);
}

dq_status typed_open(struct source *cells, const struct source_request *request,
                     struct source **out, struct dq_error *err)
{
    static const struct source_ops ops = {.open_cursor = open_cursor,
                                          .seek = seek,
                                          .next = next,
                                          .close_cursor = close_cursor,
                                          .close = close_source};
    struct typed_source *source = malloc(sizeof *source);
    if (!source) {
        source_close(cells);
        return dq_no_memory(err);
    }
    *source = (struct typed_source){
        .base = {.ops = &ops,
                 .range = cells->range,
                 .n_pieces = cells->n_pieces,
                 .rows = cells->rows},
        .cells = cells,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .typed = {.source = &source->base, .cells = cells, .request = request}};
    return source_finish(&source->base, typed_columns_prepare(&source->typed, err), out);
}
