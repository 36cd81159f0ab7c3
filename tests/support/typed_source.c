#include "tests/support/typed_source.h"
#include "tests/support/reading.h"

json_t *typed_source_types(const struct source *source)
{
    json_t *types = arena_keep(test_arena(), json_object());
    for (size_t i = 0; i < source->n_columns; i++) {
        const char *type = type_text(test_arena(), &source->columns[i].type);
        json_object_set_new(types, source->columns[i].name, json_string(type));
    }
    return types;
}

static void append_values(json_t *values, const struct vector *vector, size_t rows)
{
    assert_int_equal(vector->length, rows);
    for (size_t row = 0; row < rows; row++) {
        assert_int_equal(json_array_append_new(values, vector_to_json(vector, row)), 0);
        if (!vector->dictionary)
            continue;
        assert_true(vector->codes[row] < vector->dictionary->length);
        assert_true(vector_is_null(vector, row) ||
                    bytes_equal(vector->texts[row], vector->dictionary->texts[vector->codes[row]]));
    }
}

static dq_status append_pieces(struct cursor *cursor, json_t *columns, struct dq_error *err)
{
    const struct source *source = cursor->source;
    int64_t rows = 0;
    for (size_t piece = 0; piece < source->n_pieces; piece++) {
        DQ_TRY(source->ops->seek(cursor, piece, err));
        for (struct batch batch;; rows += (int64_t)batch.rows) {
            DQ_TRY(source->ops->next(cursor, &batch, err));
            if (batch.rows == 0)
                break;
            assert_int_equal(batch_place(&batch, 0), rows + 1);
            for (size_t i = 0; i < source->n_columns; i++)
                append_values(json_object_get(columns, source->columns[i].name), &batch.columns[i],
                              batch.rows);
        }
    }
    assert_int_equal(rows, source->rows);
    return DQ_OK;
}

dq_status typed_source_values(const struct source *source, json_t **out, struct dq_error *err)
{
    bool *wanted = ARENA_NEW(test_arena(), bool, source->n_columns);
    struct cursor *cursor = NULL;
    *out = arena_keep(test_arena(), json_object());
    for (size_t i = 0; i < source->n_columns; i++) {
        wanted[i] = true;
        json_object_set_new(*out, source->columns[i].name, json_array());
    }
    DQ_TRY(source->ops->open_cursor(source, wanted, &cursor, err));
    dq_status rc = append_pieces(cursor, *out, err);
    source->ops->close_cursor(cursor);
    return rc;
}

dq_status parquet_values(const char *path, json_t **types, json_t **values, struct dq_error *err)
{
    struct source *source = NULL;
    DQ_TRY(parquet_open(test_blob(path), &(struct source_request){0}, &source, err));
    if (types)
        *types = typed_source_types(source);
    dq_status rc = typed_source_values(source, values, err);
    source_close(source);
    return rc;
}
