#include "engine/execute/keys/lookup.h"

#include "engine/expr/cast.h"
#include "engine/expr/value.h"

/* Those of `rows` that have a key. A foreign key needs every part of it, as in SQL. A new key needs
 * one, and its nulls equal each other as in a primary key. */
static const uint8_t *keyed_rows(const struct rule *rule, struct key_columns key,
                                 const uint8_t *rows, size_t count, uint8_t *space)
{
    if (rule->primitive == PRIMITIVE_FOREIGN_KEY) {
        for (size_t i = 0; i < key.count; i++)
            rows = masks_and(rows, key.vectors[key.positions[i]].valid, count, space);
        return rows;
    }
    uint8_t some[BATCH_ROWS] = {0};
    for (size_t i = 0; i < key.count; i++) {
        const uint8_t *valid = key.vectors[key.positions[i]].valid;
        if (!valid)
            return rows;
        for (size_t row = 0; row < count; row++)
            some[row] |= valid[row];
    }
    return memmove(space, masks_and(rows, some, count, some), count);
}

/* Leaves out of `*rows` those that have the key of the row before, which is among them, and marks
 * them in `repeats`. It looks no further if the first rows have none. */
static dq_status leave_out_repeats(const struct chunk *chunk, struct key_columns key,
                                   const uint8_t **rows, uint8_t *restrict repeats,
                                   struct dq_error *err)
{
    enum { FIRST_ROWS = 64 };
    size_t length = chunk->batch.rows;
    int8_t steps[BATCH_ROWS];
    memset(repeats, 0, length);
    key_steps(key, DQ_MIN(length, FIRST_ROWS), steps);
    if (!memchr(steps, 0, DQ_MIN(length, FIRST_ROWS)))
        return DQ_OK;
    uint8_t *restrict left = ARENA_RAW(evaluator_arena(chunk->evaluator), uint8_t, length);
    const uint8_t *given = *rows;
    if (!left)
        return dq_no_memory(err);
    key_steps(key, length, steps);
    for (size_t i = 1; i < length; i++)
        repeats[i] = (steps[i] == 0) & (given ? given[i] & given[i - 1] : 1);
    for (size_t i = 0; i < length; i++)
        left[i] = (repeats[i] ^ 1) & (given ? given[i] : 1);
    *rows = left;
    return DQ_OK;
}

dq_status lookup_start(struct task *task, bool *used, struct dq_error *err)
{
    DQ_TRY(piece_marks_init(&task->repeats, &task->arena, task->setting->source->n_pieces, err));
    return keys_start(task, used, err);
}

dq_status lookup_own_rows(const struct task *task, const struct chunk *chunk, const uint8_t **rows,
                          uint8_t *space, struct dq_error *err)
{
    struct key_columns key = rule_key(task->rule, chunk);
    DQ_TRY(leave_out_unreadable(chunk, key.positions, key.count, rows, err));
    *rows = keyed_rows(task->rule, key, *rows, chunk->batch.rows, space);
    return DQ_OK;
}

dq_status lookup_add_own(struct task *task, const struct chunk *chunk, size_t piece,
                         const uint8_t *rows, struct dq_error *err)
{
    uint8_t space[BATCH_ROWS], repeats[BATCH_ROWS];
    struct key_columns key = rule_key(task->rule, chunk);
    if (chunk->batch.rows > 0) {
        DQ_TRY(lookup_own_rows(task, chunk, &rows, space, err));
        DQ_TRY(leave_out_repeats(chunk, key, &rows, repeats, err));
        DQ_TRY(piece_marks_put(&task->repeats, chunk, repeats, err));
    }
    return keys_add(&task->records, chunk, piece, key, rows, err);
}

void lookup_fail(const struct task *task, struct record record)
{
    do {
        marks_set(&task->failing, record_row(task, &record));
    } while (piece_marks_have(&task->repeats, record.piece, ++record.tag));
}

dq_status lookup_judge(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                       struct verdicts *out, struct dq_error *err)
{
    DQ_TRY(judge_by_marks(task, chunk, rows, out, err));
    out->tested = keyed_rows(task->rule, rule_key(task->rule, chunk), NULL, chunk->batch.rows,
                             out->tested_space);
    return DQ_OK;
}

struct column_hint lookup_hint(const struct shaped_column *own, const char *name)
{
    struct column_hint hint = {.name = name, .type = own->type, .sensitive = own->sensitive};
    if (own->type.id == TYPE_NULL)
        hint.type.id = TYPE_ANY;
    return hint;
}

/* --- The other side */

/* Whether equal values of the two types have the same encoding. */
static bool encoded_alike(const struct type *a, const struct type *b)
{
    if (type_storage(a) != type_storage(b))
        return false;
    return type_equal(a, b) || (type_is_text(a) && type_is_text(b)) ||
           (type_is_integer(a) && type_is_integer(b)) || (type_is_float(a) && type_is_float(b));
}

static bool comparable(const struct type *a, const struct type *b)
{
    bool moments = type_has_date(a) && type_has_date(b);
    bool related = moments || (type_is_numeric(a) && type_is_numeric(b)) ||
                   (a->id == b->id && type_is_temporal(a));
    return encoded_alike(a, b) || a->id == TYPE_NULL || b->id == TYPE_NULL ||
           (related && cast_is_possible(a, b) && cast_is_possible(b, a));
}

/* Their values in our type. One that does not survive the way there and back equals none of ours,
 * and its row leaves `*rows`. */
static dq_status convert(struct arena *arena, const struct vector *theirs, const struct type *type,
                         struct vector *out, const uint8_t **rows, struct dq_error *err)
{
    struct vector back;
    *out = *theirs;
    if (encoded_alike(theirs->type, type))
        return DQ_OK;
    if (type->id == TYPE_NULL || theirs->type->id == TYPE_NULL) {
        DQ_TRY(vector_nulls(arena, type, theirs->length, out, err));
        back = *out;
    } else {
        DQ_TRY(cast_vector(arena, theirs, type, NULL, out, err));
        DQ_TRY(cast_vector(arena, out, theirs->type, NULL, &back, err));
    }
    uint8_t *same = ARENA_RAW(arena, uint8_t, theirs->length);
    if (!same)
        return dq_no_memory(err);
    for (size_t i = 0; i < theirs->length; i++)
        same[i] = vector_is_null(theirs, i) ||
                  (!vector_is_null(&back, i) && rows_compare(theirs, i, &back, i) == 0);
    *rows = masks_and(same, *rows, theirs->length, same);
    return DQ_OK;
}

struct holder_reading {
    struct task *task;
    const struct key_holder *holder;
    size_t piece;
    size_t *positions;     /* 0, 1, 2 and so on */
    int64_t *piece_starts; /* only if row_number() is used; one worker then fills it as it goes */
    _Atomic int64_t rows, keys, unreadable;
    atomic_bool is_broken;
};

static int64_t count_rows(const uint8_t *mask, size_t rows)
{
    return (int64_t)(mask ? mask_count(mask, rows) : rows);
}

/* Sets `*rows` to those with a key that one of ours could equal, and fills `vectors` with it. */
static dq_status take_keys(struct holder_reading *reading, const struct chunk *chunk,
                           struct vector *vectors, const uint8_t **rows, struct dq_error *err)
{
    const struct rule *theirs = reading->holder->rule;
    size_t length = chunk->batch.rows;
    uint8_t *space = ARENA_RAW(chunk->arena, uint8_t, length);
    if (!space)
        return dq_no_memory(err);
    if (theirs->filter)
        DQ_TRY(chunk_where(chunk, theirs->filter, NULL, rows, err));
    int64_t chosen = count_rows(*rows, length);
    DQ_TRY(leave_out_unreadable(chunk, theirs->columns, theirs->n_columns, rows, err));
    reading->rows += (int64_t)length;
    reading->unreadable += chosen - count_rows(*rows, length);
    *rows = keyed_rows(reading->task->rule, rule_key(theirs, chunk), *rows, length, space);
    reading->keys += count_rows(*rows, length);
    for (size_t i = 0; i < theirs->n_columns; i++)
        DQ_TRY(convert(chunk->arena, &chunk->batch.columns[theirs->columns[i]],
                       &lookup_column(reading->task, i)->type, &vectors[i], rows, err));
    return DQ_OK;
}

static dq_status add_chunk(void *context, const struct chunk *chunk, struct dq_error *err)
{
    struct holder_reading *reading = context;
    size_t count = reading->task->rule->n_columns;
    struct vector *vectors = ARENA_NEW(chunk->arena, struct vector, count);
    struct key_columns key = {vectors, reading->positions, count};
    const uint8_t *rows = NULL;
    uint8_t repeats[BATCH_ROWS];
    if (!vectors)
        return dq_no_memory(err);
    if (reading->piece_starts)
        reading->piece_starts[chunk->piece + 1] = chunk->row_number + (int64_t)chunk->batch.rows;
    if (chunk->batch.rows > 0) {
        DQ_TRY(take_keys(reading, chunk, vectors, &rows, err));
        DQ_TRY(leave_out_repeats(chunk, key, &rows, repeats, err));
    }
    struct chunk unnumbered = *chunk; /* their rows' numbers are never asked for */
    unnumbered.first_row = 0;
    dq_status rc = keys_add(&reading->task->records, &unnumbered, reading->piece, key, rows, err);
    if (rc != DQ_OK)
        reading->is_broken = true;
    return rc;
}

static dq_status check_types(const struct task *task, const struct key_holder *holder,
                             struct dq_error *err)
{
    for (size_t i = 0; i < task->rule->n_columns; i++) {
        const struct shaped_column *own = lookup_column(task, i),
                                   *theirs = &holder->plan->columns[holder->rule->columns[i]];
        if (!comparable(&theirs->type, &own->type))
            return dq_fail(err,
                           "%s: column '%s' is %s, which cannot be compared with the %s of '%s'",
                           holder->name, theirs->name, type_name(theirs->type.id),
                           type_name(own->type.id), own->name);
    }
    return DQ_OK;
}

static dq_status read_holder(struct holder_reading *reading, struct arena *arena,
                             struct dq_error *err)
{
    const struct key_holder *holder = reading->holder;
    const struct spill *spill = &reading->task->setting->spill;
    bool *needed = ARENA_NEW(arena, bool, holder->plan->n_columns);
    bool counts = rule_uses_row_number(holder->rule) || shaping_uses_row_number(holder->plan);
    reading->positions = ARENA_NEW(arena, size_t, holder->rule->n_columns);
    reading->piece_starts = counts ? ARENA_NEW(arena, int64_t, holder->source->n_pieces + 1) : NULL;
    if (!needed || !reading->positions || (counts && !reading->piece_starts))
        return dq_no_memory(err);
    for (size_t i = 0; i < holder->rule->n_columns; i++) {
        reading->positions[i] = i;
        needed[holder->rule->columns[i]] = true;
    }
    if (holder->rule->filter)
        expr_mark_columns(holder->rule->filter, needed);
    if (spill->progress)
        atomic_fetch_add(&spill->progress->total, (int64_t)holder->source->n_pieces);
    return pass_run(&(struct pass){.plan = holder->plan,
                                   .source = holder->source,
                                   .needed = needed,
                                   .piece_starts = reading->piece_starts,
                                   .workers = counts ? 1 : spill->workers,
                                   .progress = spill->progress,
                                   .visit = add_chunk,
                                   .context = reading},
                    err);
}

dq_status lookup_add_keys(struct task *task, const struct key_holder *holder, size_t piece,
                          struct holder_counts *out, struct dq_error *err)
{
    struct holder_reading reading = {.task = task, .holder = holder, .piece = piece};
    struct arena arena = {0};
    DQ_TRY(check_types(task, holder, err));
    dq_status rc = read_holder(&reading, &arena, err);
    arena_free(&arena);
    /* What a piece that broke off left behind would go under the next holder's number. */
    for (size_t i = 0; i < task->setting->spill.workers; i++)
        lane_discard(&task->records.lanes[i]);
    task->is_broken |= reading.is_broken;
    *out = (struct holder_counts){reading.rows, reading.keys, reading.unreadable};
    return rc;
}
