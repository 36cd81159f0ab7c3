#include "engine/execute/shape.h"

#include <math.h>
#include <stdlib.h>

#include "engine/expr/cast.h"
#include "engine/expr/value.h"

dq_status shaper_open(struct shaper *shaper, const struct plan *plan, const struct source *source,
                      const bool *needed, struct dq_error *err)
{
    *shaper = (struct shaper){.plan = plan,
                              .source = source,
                              .needed = needed,
                              .wanted = calloc(source->n_columns + 1, sizeof(bool)),
                              .evaluator = evaluator_new(),
                              .columns = calloc(plan->n_columns + 1, sizeof(struct vector))};
    if (!shaper->wanted || !shaper->evaluator || !shaper->columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < plan->n_columns; i++) {
        const struct shaped_column *column = &plan->columns[i];
        if (needed[i] && column->parse)
            expr_mark_columns(column->parse, shaper->wanted);
        if (needed[i] && column->typed)
            expr_mark_columns(column->typed, shaper->wanted);
        if (needed[i] && column->source != NO_COLUMN)
            shaper->wanted[column->source] = true;
    }
    return source->ops->open_cursor(source, shaper->wanted, &shaper->cursor, err);
}

void shaper_close(struct shaper *shaper)
{
    if (shaper->cursor)
        shaper->source->ops->close_cursor(shaper->cursor);
    if (shaper->evaluator)
        evaluator_free(shaper->evaluator);
    free(shaper->wanted);
    free(shaper->columns);
    arena_free(&shaper->arena);
    *shaper = (struct shaper){0};
}

/* Where parsing left nothing because a value could not be read, says what the column held. */
static dq_status explain_parse(struct arena *arena, const struct vector *raw, struct vector *parsed,
                               struct dq_error *err)
{
    uint8_t *unreadable = ARENA_NEW(arena, uint8_t, parsed->length);
    struct bytes *originals = ARENA_NEW(arena, struct bytes, parsed->length);
    if (!unreadable || !originals)
        return dq_no_memory(err);
    for (size_t i = 0; i < parsed->length; i++) {
        bool unread = raw->unreadable && raw->unreadable[i] && vector_is_null(parsed, i);
        unreadable[i] = unread || (parsed->unreadable && parsed->unreadable[i]);
        if (unread && raw->originals)
            originals[i] = raw->originals[i];
        else if (unreadable[i] && type_is_text(raw->type))
            originals[i] = raw->texts[i];
        else if (unreadable[i] && parsed->originals)
            originals[i] = parsed->originals[i];
    }
    parsed->unreadable = unreadable;
    parsed->originals = originals;
    return DQ_OK;
}

static dq_status parse_column(struct shaper *shaper, const struct shaped_column *column,
                              const struct expr_input *input, struct vector *out,
                              struct dq_error *err)
{
    DQ_TRY(expr_evaluate(column->parse, input, shaper->evaluator, out, err));
    const struct vector *raw = column->source == NO_COLUMN ? NULL : &input->columns[column->source];
    if (!raw || (!raw->unreadable && !out->unreadable))
        return DQ_OK;
    return explain_parse(&shaper->arena, raw, out, err);
}

static dq_status nan_to_null(struct arena *arena, struct vector *vector, struct dq_error *err)
{
    const double *reals = vector->reals;
    size_t rows = vector->length, first = 0;
    while (first < rows && !isnan(reals[first]))
        first++;
    if (first == rows)
        return DQ_OK;
    uint8_t *valid = ARENA_RAW(arena, uint8_t, rows);
    if (!valid)
        return dq_no_memory(err);
    for (size_t i = 0; i < rows; i++)
        valid[i] = !isnan(reals[i]) && !vector_is_null(vector, i);
    vector->valid = valid;
    return DQ_OK;
}

static dq_status fill_nulls(struct arena *arena, const json_t *value, struct vector *vector,
                            struct dq_error *err)
{
    if (!vector->valid || !memchr(vector->valid, 0, vector->length))
        return DQ_OK;
    struct vector sources[2] = {*vector};
    struct pick *picks = ARENA_RAW(arena, struct pick, vector->length);
    if (!picks)
        return dq_no_memory(err);
    DQ_TRY(cast_constant(arena, value, vector->type, 1, &sources[1], err));
    for (uint32_t i = 0; i < vector->length; i++) {
        bool filled = !vector->valid[i] && !(vector->unreadable && vector->unreadable[i]);
        picks[i] = filled ? (struct pick){.source = 1} : (struct pick){.row = i};
    }
    DQ_TRY(vector_pick(arena, sources->type, sources, picks, sources->length, vector, err));
    vector->unreadable = sources->unreadable;
    vector->originals = sources->originals;
    return DQ_OK;
}

static dq_status fail_nulls(struct arena *arena, struct vector *vector, struct dq_error *err)
{
    uint8_t *unreadable = ARENA_RAW(arena, uint8_t, vector->length);
    struct bytes *originals = ARENA_NEW(arena, struct bytes, vector->length);
    if (!unreadable || !originals)
        return dq_no_memory(err);
    for (size_t i = 0; i < vector->length; i++) {
        unreadable[i] = !vector->valid[i];
        if (vector->unreadable && vector->unreadable[i] && vector->originals)
            originals[i] = vector->originals[i];
    }
    vector->unreadable = unreadable;
    vector->originals = originals;
    return DQ_OK;
}

static dq_status shape_column(struct shaper *shaper, const struct shaped_column *column,
                              const struct expr_input *input, struct vector *out,
                              struct dq_error *err)
{
    struct arena *arena = &shaper->arena;
    if (column->parse)
        DQ_TRY(parse_column(shaper, column, input, out, err));
    else if (column->source == NO_COLUMN)
        DQ_TRY(vector_nulls(arena, &column->type, input->rows, out, err));
    else
        *out = input->columns[column->source];
    if (!type_equal(out->type, &column->type)) {
        struct vector uncast = *out;
        /* Where NaN stands for null, it is no value that could fail a cast to an integer. */
        if (column->nan_is_null && type_is_float(uncast.type))
            DQ_TRY(nan_to_null(arena, &uncast, err));
        DQ_TRY(column->lenient
                   ? cast_vector_leniently(arena, &uncast, &column->type, column->format,
                                           column->whole_only, out, err)
                   : cast_vector(arena, &uncast, &column->type, column->format, out, err));
    }
    if (column->typed) {
        struct vector fits;
        DQ_TRY(expr_evaluate(column->typed, input, shaper->evaluator, &fits, err));
        DQ_TRY(cast_fail_rows(arena, &fits, out, err));
    }
    if (column->nan_is_null && type_is_float(out->type))
        DQ_TRY(nan_to_null(arena, out, err));
    if (column->fill)
        DQ_TRY(fill_nulls(arena, column->fill, out, err));
    if (column->null_fails && out->valid)
        DQ_TRY(fail_nulls(arena, out, err));
    if (out->unreadable && !memchr(out->unreadable, 1, out->length))
        out->unreadable = NULL;
    return DQ_OK;
}

dq_status shaper_next(struct shaper *shaper, int64_t row_number, struct batch *out,
                      struct dq_error *err)
{
    const struct plan *plan = shaper->plan;
    arena_reset(&shaper->arena);
    evaluator_reset(shaper->evaluator);
    DQ_TRY(shaper->source->ops->next(shaper->cursor, out, err));
    struct expr_input input = {.rows = out->rows,
                               .columns = out->columns,
                               .first_row = row_number,
                               .marks_unreadable = true};
    for (size_t i = 0; out->rows > 0 && i < plan->n_columns; i++) {
        if (!shaper->needed[i])
            continue;
        dq_status rc = shape_column(shaper, &plan->columns[i], &input, &shaper->columns[i], err);
        if (rc == DQ_INVALID)
            dq_error_prefix(err, "column '%s'", plan->columns[i].name);
        DQ_TRY(rc);
    }
    out->columns = shaper->columns;
    out->n_columns = plan->n_columns;
    return DQ_OK;
}
