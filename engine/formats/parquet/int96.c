#include "engine/formats/parquet/codings.h"
#include "engine/formats/reader.h"

/* Whether the values of `leaf` within `vector`, in microseconds, go beyond nanoseconds' range. */
static bool is_far(const struct vector *vector, const struct leaf *leaf)
{
    bool far = false;
    for (size_t i = 0; i < vector->type->n_fields; i++)
        far |= is_far(&vector->children[i], leaf);
    for (size_t i = 0; vector->type == leaf->type && i < vector->length; i++)
        far |= (vector->ints[i] >= INT64_MAX / 1000) | (vector->ints[i] < INT64_MIN / 1000);
    return far;
}

static dq_status scan(struct cursor *cursor, const struct leaf *leaf, struct progress *progress,
                      bool *far, struct dq_error *err)
{
    const struct source *source = cursor->source;
    for (size_t piece = 0; piece < source->n_pieces && !*far; piece++) {
        struct batch batch;
        DQ_TRY(source->ops->seek(cursor, piece, err));
        do {
            DQ_TRY(progress_check(progress, err));
            DQ_TRY(source->ops->next(cursor, &batch, err));
            *far = batch.rows > 0 && is_far(&batch.columns[leaf->column], leaf);
        } while (batch.rows > 0 && !*far);
    }
    return DQ_OK;
}

static dq_status choose_unit(struct source *source, const struct leaf *leaf, bool *wanted,
                             struct progress *progress, struct dq_error *err)
{
    struct cursor *cursor = NULL;
    bool far = false;
    leaf->type->unit = UNIT_MICRO;
    wanted[leaf->column] = true;
    DQ_TRY(source->ops->open_cursor(source, wanted, &cursor, err));
    dq_status rc = scan(cursor, leaf, progress, &far, err);
    source->ops->close_cursor(cursor);
    wanted[leaf->column] = false;
    if (rc == DQ_OK && far)
        return source_add_note(source, err,
                               "column '%s' has timestamps outside the years 1677 to 2262, so it "
                               "is read in microseconds",
                               source->columns[leaf->column].name);
    leaf->type->unit = UNIT_NANO;
    return rc;
}

dq_status int96_choose_units(struct source *source, const struct parquet_file *file,
                             struct progress *progress, struct dq_error *err)
{
    bool *wanted = ARENA_NEW(&source->arena, bool, source->n_columns);
    if (!wanted)
        return dq_no_memory(err);
    for (size_t i = 0; i < file->schema.n_leaves; i++) {
        const struct leaf *leaf = &file->schema.leaves[i];
        if (leaf->physical == PHYSICAL_INT96 && leaf->type->unit == UNIT_NANO)
            DQ_TRY(choose_unit(source, leaf, wanted, progress, err));
    }
    return DQ_OK;
}
