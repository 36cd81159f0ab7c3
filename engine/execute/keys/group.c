/* A group rule takes the cheapest way that its data allows. Few groups are folded. Of many in the
 * order of their key, those within one batch are judged there. All other rows are stored. */
#include "engine/execute/keys/group.h"

dq_status groups_aggregation(const struct task *task, struct spill *spill, struct aggregation **out,
                             struct dq_error *err)
{
    /* One group can be any size, so its distinct values and quantiles spill in their turn. */
    const struct spill *outer = &task->setting->spill;
    spill_init(spill, spill_allowance(outer), 1, outer->progress);
    return aggregation_new(
        &(struct aggregation_request){.first = task->rule->test, .spill = spill, .grouped = true},
        out, err);
}

dq_status groups_settle(const struct task *task, struct aggregation *aggregation, size_t count,
                        struct evaluator *evaluator, struct settled_groups *out,
                        struct dq_error *err)
{
    const struct expr *test = task->rule->test;
    *out = (struct settled_groups){0};
    DQ_TRY(aggregation_finish(aggregation, &out->aggregates, err));
    if (expr_reads_rows(test) || expr_uses_row_number(test))
        return DQ_OK;
    struct expr_input input = {.rows = count, .aggregates = out->aggregates};
    DQ_TRY(expr_evaluate(test, &input, evaluator, &out->results, err));
    bool has_nulls = out->results.valid && memchr(out->results.valid, 0, count);
    out->all_pass = !has_nulls && !memchr(out->results.booleans, 0, count);
    return DQ_OK;
}

dq_status groups_judge(const struct task *task, const struct settled_groups *groups,
                       const struct chunk *chunk, const uint32_t *numbers, const uint8_t *rows,
                       struct verdicts *out, struct dq_error *err)
{
    struct arena *arena = evaluator_arena(chunk->evaluator);
    struct expr_input input = chunk_input(chunk, rows);
    struct vector results;
    if (groups->results.type) {
        DQ_TRY(vector_take(arena, &groups->results, numbers, input.rows, &results, err));
    } else {
        DQ_TRY(aggregates_for_rows(arena, task->rule->test, groups->aggregates, numbers, input.rows,
                                   &input.aggregates, err));
        DQ_TRY(expr_evaluate(task->rule->test, &input, chunk->evaluator, &results, err));
    }
    verdicts_of_test(&results, out);
    return DQ_OK;
}

/* --- Groups that lie within one batch */

/* Numbers the runs of equal keys that have one of `rows`, and returns how many there are. */
static size_t number_runs(const int8_t *steps, const uint8_t *rows, size_t length,
                          uint32_t *restrict numbers)
{
    uint32_t count = 0, is_new = 0;
    for (size_t i = 0; i < length; i++) {
        is_new |= (uint32_t)steps[i];
        count += is_new & rows[i];
        is_new &= rows[i] ^ 1U;
        numbers[i] = count - (count > 0);
    }
    return count;
}

static dq_status mark_verdicts(const struct grouping *grouping, const struct chunk *chunk,
                               const uint8_t *rows, struct verdicts *verdicts, struct dq_error *err)
{
    size_t length = chunk->batch.rows;
    if (verdicts->failed)
        DQ_TRY(piece_marks_put(&grouping->failing, chunk,
                               masks_and(verdicts->failed, rows, length, verdicts->failed_space),
                               err));
    if (!verdicts->tested)
        return DQ_OK;
    for (size_t i = 0; i < length; i++)
        verdicts->tested_space[i] = rows[i] & (verdicts->tested[i] ^ 1);
    return piece_marks_put(&grouping->untested, chunk, verdicts->tested_space, err);
}

static dq_status judge_runs(const struct task *task, struct chunk chunk, const int8_t *steps,
                            const uint8_t *rows, struct aggregation *aggregation,
                            struct dq_error *err)
{
    uint32_t numbers[BATCH_ROWS];
    size_t count = number_runs(steps, rows, chunk.batch.rows, numbers);
    struct settled_groups groups;
    struct verdicts verdicts;
    if (count == 0)
        return DQ_OK;
    chunk.worker = 0; /* the aggregation's only one */
    DQ_TRY(aggregation_grow(aggregation, count, err));
    DQ_TRY(aggregation_add(aggregation, &chunk, rows, numbers, err));
    DQ_TRY(groups_settle(task, aggregation, count, chunk.evaluator, &groups, err));
    if (groups.all_pass)
        return DQ_OK;
    DQ_TRY(groups_judge(task, &groups, &chunk, numbers, rows, &verdicts, err));
    return mark_verdicts(task->state, &chunk, rows, &verdicts, err);
}

static dq_status judge_inner_runs(struct task *task, const struct chunk *chunk, const int8_t *steps,
                                  const uint8_t *rows, struct dq_error *err)
{
    struct spill spill;
    struct aggregation *aggregation = NULL;
    dq_status rc = groups_aggregation(task, &spill, &aggregation, err);
    if (rc == DQ_OK)
        rc = judge_runs(task, *chunk, steps, rows, aggregation, err);
    aggregation_free(aggregation);
    spill_close(&spill);
    return rc;
}

/* The first and the last run may go on in other batches, and are stored. */
static dq_status survey_in_order(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                                 struct dq_error *err)
{
    size_t length = chunk->batch.rows, start = 1, end = length - 1;
    int8_t steps[BATCH_ROWS];
    uint8_t space[BATCH_ROWS];
    bool holds = false;
    DQ_TRY(key_order_follow(&task->order, chunk, rule_key(task->rule, chunk), steps, &holds, err));
    if (!holds)
        return task_leave_way(task, chunk);
    while (start < length && steps[start] == 0)
        start++;
    while (end > start && steps[end] == 0)
        end--;
    end = DQ_MAX(end, start);
    memset(space, 0, length);
    memset(space + start, 1, end - start);
    dq_status rc = judge_inner_runs(task, chunk, steps, masks_and(space, rows, length, space), err);
    if (rc == DQ_INVALID) /* perhaps only for a part of a group, if the order is yet to break */
        return task_leave_way(task, chunk);
    DQ_TRY(rc);
    memset(space, 1, length);
    memset(space + start, 0, end - start);
    return group_rows_store(task, chunk, masks_and(space, rows, length, space), err);
}

/* --- The hooks */

static dq_status start(struct task *task, bool *used, struct dq_error *err)
{
    const struct task_setting *setting = task->setting;
    struct grouping *grouping = task->state = ARENA_NEW(&task->arena, struct grouping, 1);
    expr_mark_columns(task->rule->test, used);
    size_t count = mask_count((const uint8_t *)used, setting->plan->n_columns);
    if (!grouping || !(grouping->carried = ARENA_RAW(&task->arena, size_t, count)))
        return dq_no_memory(err);
    for (size_t i = 0; i < setting->plan->n_columns; i++) {
        if (used[i])
            grouping->carried[grouping->n_carried++] = i;
    }
    DQ_TRY(piece_marks_init(&grouping->failing, &task->arena, setting->source->n_pieces, err));
    DQ_TRY(piece_marks_init(&grouping->untested, &task->arena, setting->source->n_pieces, err));
    DQ_TRY(keys_start_in_order(task, used, err));
    return aggregates_merge(task->rule->test) ? fold_start(task, err) : DQ_OK;
}

static dq_status survey(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                        struct dq_error *err)
{
    enum way way = task->piece_ways[chunk->piece];
    if (way == WAY_FOLD)
        return fold_survey(task, chunk, rows, err);
    return way == WAY_ORDER && chunk->batch.rows > 0 ? survey_in_order(task, chunk, rows, err)
                                                     : group_rows_store(task, chunk, rows, err);
}

static dq_status resolve(struct task *task, struct dq_error *err)
{
    struct grouping *grouping = task->state;
    if (task->way == WAY_FOLD)
        return fold_resolve(task, err);
    fold_release(task);
    DQ_TRY(group_rows_resolve(task, err));
    if (task->way == WAY_ORDER) {
        piece_marks_copy(&grouping->failing, task->setting->piece_starts, &task->failing);
        piece_marks_copy(&grouping->untested, task->setting->piece_starts, &task->untested);
    }
    piece_marks_free(&grouping->failing);
    piece_marks_free(&grouping->untested);
    return DQ_OK;
}

static dq_status judge(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                       struct verdicts *out, struct dq_error *err)
{
    return (task->way == WAY_FOLD ? fold_judge : judge_by_marks)(task, chunk, rows, out, err);
}

static void release(struct task *task)
{
    struct grouping *grouping = task->state;
    if (!grouping)
        return;
    fold_release(task);
    piece_marks_free(&grouping->failing);
    piece_marks_free(&grouping->untested);
}

const struct primitive_ops group_ops = {
    .needs_all_rows = "a group rule cannot be distributed unless its verdicts are supplied",
    .start = start,
    .survey = survey,
    .resolve = resolve,
    .judge = judge,
    .release = release,
};
