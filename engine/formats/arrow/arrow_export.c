#include "engine/formats/arrow/arrow_export.h"

#include <errno.h>
#include <stdlib.h>

struct exporter {
    struct source *source;
    struct arena arena;
    struct type table; /* a struct with a field for each column */
    struct cursor *cursor;
    size_t next_piece;
    bool in_piece;
    dq_status status; /* a failure is final */
    struct dq_error error;
};

static int error_code(dq_status status)
{
    return status == DQ_OK ? 0 : status == DQ_NO_MEMORY ? ENOMEM : EIO;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    struct exporter *exporter = stream->private_data;
    if (arrow_export_schema("", &exporter->table, out))
        return 0;
    if (out->release)
        out->release(out);
    return error_code(dq_no_memory(&exporter->error));
}

/* `batch->rows` is 0 after the last piece. */
static dq_status next_batch(struct exporter *exporter, struct batch *batch, struct dq_error *err)
{
    const struct source *source = exporter->source;
    *batch = (struct batch){0};
    while (batch->rows == 0 && (exporter->in_piece || exporter->next_piece < source->n_pieces)) {
        if (!exporter->in_piece)
            DQ_TRY(source->ops->seek(exporter->cursor, exporter->next_piece++, err));
        DQ_TRY(source->ops->next(exporter->cursor, batch, err));
        exporter->in_piece = batch->rows > 0;
    }
    return DQ_OK;
}

static dq_status refuse_unreadable(const struct source *source, const struct batch *batch,
                                   struct dq_error *err)
{
    for (size_t i = 0; i < batch->n_columns; i++) {
        const uint8_t *unreadable = batch->columns[i].unreadable;
        const uint8_t *first = unreadable ? memchr(unreadable, 1, batch->rows) : NULL;
        if (first)
            return dq_fail(err, "column '%s', row %lld: the value is not of type %s",
                           source->columns[i].name,
                           (long long)batch_place(batch, (size_t)(first - unreadable)),
                           type_name(source->columns[i].type.id));
    }
    return DQ_OK;
}

static dq_status export_batch(struct exporter *exporter, struct ArrowArray *out,
                              struct dq_error *err)
{
    struct batch batch;
    DQ_TRY(next_batch(exporter, &batch, err));
    if (batch.rows == 0)
        return DQ_OK;
    DQ_TRY(refuse_unreadable(exporter->source, &batch, err));
    struct vector table = {
        .type = &exporter->table, .length = batch.rows, .children = batch.columns};
    if (arrow_export_array(&table, out))
        return DQ_OK;
    if (out->release)
        out->release(out);
    return dq_no_memory(err);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct exporter *exporter = stream->private_data;
    *out = (struct ArrowArray){0};
    if (exporter->status == DQ_OK)
        exporter->status = export_batch(exporter, out, &exporter->error);
    return error_code(exporter->status);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return ((struct exporter *)stream->private_data)->error.message;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    struct exporter *exporter = stream->private_data;
    if (exporter->cursor)
        exporter->source->ops->close_cursor(exporter->cursor);
    source_close(exporter->source);
    arena_free(&exporter->arena);
    free(exporter);
    stream->release = NULL;
}

static dq_status open_table(struct exporter *exporter, struct dq_error *err)
{
    const struct source *source = exporter->source;
    struct field *fields = ARENA_NEW(&exporter->arena, struct field, source->n_columns);
    bool *wanted = ARENA_NEW(&exporter->arena, bool, source->n_columns);
    if (!fields || !wanted)
        return dq_no_memory(err);
    for (size_t i = 0; i < source->n_columns; i++) {
        fields[i] = (struct field){source->columns[i].name, source->columns[i].type};
        wanted[i] = true;
    }
    exporter->table =
        (struct type){.id = TYPE_STRUCT, .fields = fields, .n_fields = source->n_columns};
    return source->ops->open_cursor(source, wanted, &exporter->cursor, err);
}

dq_status arrow_export(export_opener *open_source, const void *context,
                       struct ArrowArrayStream *out, struct dq_error *err)
{
    struct exporter *exporter = calloc(1, sizeof *exporter);
    *out = (struct ArrowArrayStream){0};
    if (!exporter)
        return dq_no_memory(err);
    *out =
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, exporter};
    dq_status rc = open_source(context, &exporter->arena, &exporter->source, err);
    if (rc == DQ_OK)
        rc = open_table(exporter, err);
    if (rc != DQ_OK)
        release_stream(out);
    return rc;
}
