#include "tests/support/frame.h"

#include <stdlib.h>

#include "engine/expr/cast.h"
#include "model/schema/type.h"

struct frame_cursor {
    struct cursor cursor;
    const bool *wanted;
    size_t at, end;
    struct arena arena;
};

static dq_status open_cursor(const struct source *source, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    struct frame_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return dq_no_memory(err);
    *cursor = (struct frame_cursor){.cursor.source = source, .wanted = wanted};
    for (size_t i = 0; i < source->n_columns; i++)
        ((struct frame *)source)->times_read[i] += wanted[i];
    *out = &cursor->cursor;
    return DQ_OK;
}

static dq_status seek(struct cursor *base, size_t piece, struct dq_error *err)
{
    (void)err;
    struct frame_cursor *cursor = (struct frame_cursor *)base;
    const struct frame *frame = (const struct frame *)base->source;
    cursor->at = frame->first_row + piece * frame->piece_rows;
    cursor->end = DQ_MIN(cursor->at + frame->piece_rows, frame->end_row);
    return DQ_OK;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct frame_cursor *cursor = (struct frame_cursor *)base;
    const struct frame *frame = (const struct frame *)base->source;
    size_t count = DQ_MIN(cursor->end - cursor->at, frame->batch_rows);
    arena_reset(&cursor->arena);
    uint32_t *rows = ARENA_NEW(&cursor->arena, uint32_t, count);
    struct vector *columns = ARENA_NEW(&cursor->arena, struct vector, frame->source.n_columns);
    if (!rows || !columns)
        return dq_no_memory(err);
    *batch = (struct batch){count, columns, frame->source.n_columns,
                            .first_place = (int64_t)cursor->at + 1};
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)cursor->at++;
    for (size_t i = 0; i < frame->source.n_columns; i++) {
        if (cursor->wanted[i])
            DQ_TRY(vector_take(&cursor->arena, &frame->vectors[i], rows, count, &columns[i], err));
    }
    return DQ_OK;
}

static void close_cursor(struct cursor *cursor)
{
    arena_free(&((struct frame_cursor *)cursor)->arena);
    free(cursor);
}

struct frame *frame_new(void)
{
    static const struct source_ops ops = {
        .open_cursor = open_cursor, .seek = seek, .next = next, .close_cursor = close_cursor};
    struct frame *frame = ARENA_NEW(test_arena(), struct frame, 1);
    frame->source.ops = &ops;
    frame->source.columns = ARENA_NEW(test_arena(), struct source_column, FRAME_LIMIT);
    frame->plan.columns = ARENA_NEW(test_arena(), struct shaped_column, FRAME_LIMIT);
    frame->plan.rules = ARENA_NEW(test_arena(), struct rule, FRAME_LIMIT);
    frame->plan.reads_rows = true;
    frame->piece_rows = 3;
    frame->batch_rows = 2;
    return frame;
}

void frame_free(struct frame *frame)
{
    void *owned = NULL;
    for (struct bytes left = buffer_bytes(&frame->exprs); bytes_take(&left, &owned, sizeof owned);)
        expr_free(owned);
    for (struct bytes left = buffer_bytes(&frame->runs); bytes_take(&left, &owned, sizeof owned);)
        run_free(owned);
    buffer_free(&frame->exprs);
    buffer_free(&frame->runs);
}

struct type *frame_type(const char *text)
{
    struct dq_error err;
    struct type *type = ARENA_NEW(test_arena(), struct type, 1);
    assert_ok(type_parse(test_arena(), text, type, &err));
    return type;
}

struct shaped_column *frame_vector(struct frame *frame, const char *name, struct vector vector)
{
    size_t at = frame->source.n_columns++;
    assert_true(frame->plan.n_columns < FRAME_LIMIT);
    frame->vectors[at] = vector;
    frame->end_row = vector.length;
    frame->source.columns[at] = (struct source_column){.name = name, .type = *vector.type};
    struct shaped_column *column = &frame->plan.columns[frame->plan.n_columns++];
    *column = (struct shaped_column){name, *vector.type, .source = (int)at, .kept = true};
    return column;
}

struct shaped_column *frame_column(struct frame *frame, const char *name, const char *type,
                                   const char *values)
{
    struct dq_error err;
    struct vector list;
    assert_ok(cast_constant(test_arena(), test_json(values),
                            frame_type(test_printf("List(%s)", type)), 1, &list, &err));
    return frame_vector(frame, name, list.children[0]);
}

const struct expr *frame_expr(struct frame *frame, const char *text)
{
    struct dq_error err;
    struct field *fields = ARENA_NEW(test_arena(), struct field, frame->plan.n_columns);
    for (size_t i = 0; i < frame->plan.n_columns; i++)
        fields[i] = (struct field){frame->plan.columns[i].name, frame->plan.columns[i].type};
    struct expr_scope scope = {.columns = fields, .n_columns = frame->plan.n_columns};
    struct expr *expr = NULL;
    assert_ok(expr_compile(text, &scope, &expr, &err));
    buffer_append(&frame->exprs, &expr, sizeof expr);
    return expr;
}

struct rule *frame_rule(struct frame *frame, enum primitive primitive, const char *test,
                        const char *columns)
{
    size_t number = frame->plan.n_rules++, count = strlen(columns);
    size_t *positions = ARENA_NEW(test_arena(), size_t, count);
    assert_true(number < FRAME_LIMIT);
    for (size_t i = 0; i < count; i++) {
        while (frame->plan.columns[positions[i]].name[0] != columns[i])
            positions[i]++;
    }
    frame->plan.rules[number] = (struct rule){.result.id = test_printf("r%zu", number),
                                              .primitive = primitive,
                                              .test = test ? frame_expr(frame, test) : NULL,
                                              .columns = positions,
                                              .n_columns = count,
                                              .mostly = 1};
    return &frame->plan.rules[number];
}

const struct source *frame_source(struct frame *frame)
{
    size_t rows = frame->end_row - frame->first_row;
    frame->source.rows = (int64_t)rows;
    frame->source.n_pieces = (rows + frame->piece_rows - 1) / frame->piece_rows;
    return &frame->source;
}

struct run *frame_new_run(struct frame *frame)
{
    struct run *run = run_new();
    assert_non_null(run);
    buffer_append(&frame->runs, &run, sizeof run);
    return run;
}

struct run *frame_run(struct frame *frame, struct execute_options options)
{
    struct dq_error err;
    struct run *run = frame_new_run(frame);
    assert_ok(execute(&frame->plan, frame_source(frame), &options, run, &err));
    return run;
}

const struct rule_result *frame_result(struct frame *frame)
{
    return &frame_run(frame, (struct execute_options){.threads = 2})
                ->rules[frame->plan.n_rules - 1];
}

struct listing {
    size_t rule;
    struct buffer rows;
};

static dq_status list_failing(void *context, const struct judged_batch *judged,
                              struct dq_error *err)
{
    struct listing *listing = context;
    const uint8_t *failed = judged->failures[listing->rule];
    for (size_t i = 0; failed && i < judged->batch->rows; i++) {
        if (failed[i])
            buffer_printf(&listing->rows, "%s%lld", listing->rows.size ? " " : "",
                          (long long)batch_place(judged->batch, i) - 1);
    }
    return buffer_status(&listing->rows, err);
}

const char *frame_failing(struct frame *frame)
{
    struct listing listing = {.rule = frame->plan.n_rules - 1};
    struct run *run = frame_run(
        frame, (struct execute_options){.threads = 2, .visit = list_failing, .context = &listing});
    const char *rows = arena_take_text(test_arena(), &listing.rows);
    const char *reason = run->rules[listing.rule].reason;
    return reason ? test_printf("%s", reason) : rows;
}

json_t *frame_observe(struct frame *frame, const char *aggregate)
{
    frame_rule(frame, PRIMITIVE_AGGREGATE, "TRUE", "")->observed = frame_expr(frame, aggregate);
    const struct rule_result *result = frame_result(frame);
    frame->plan.n_rules--;
    if (result->reason)
        return arena_keep(test_arena(), json_string(result->reason));
    return result->observed ? result->observed : json_null();
}

static const char *run_text(const struct run *run)
{
    struct buffer text = {0};
    dq_json_write(&text, arena_keep(test_arena(), run_to_json(run, RUN_WHOLE)), DQ_JSON_SORTED);
    for (size_t i = 0; i < run->n_rules; i++) {
        if (run->rules[i].evidence)
            dq_json_write(&text, run->rules[i].evidence->rows, DQ_JSON_SORTED);
    }
    return arena_take_text(test_arena(), &text);
}

void assert_same_runs(const struct run *a, const struct run *b)
{
    assert_string_equal(run_text(a), run_text(b));
}
