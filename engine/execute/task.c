#include "engine/execute/task.h"

#include <assert.h>
#include <stdlib.h>

static const struct primitive_ops *choose_ops(const struct rule *rule)
{
    static const struct primitive_ops *const ops[] = {
        [PRIMITIVE_SETTLED] = NULL,         [PRIMITIVE_CAST] = &cast_ops,
        [PRIMITIVE_ROW] = &row_ops,         [PRIMITIVE_AGGREGATE] = &frame_ops,
        [PRIMITIVE_KEY] = &unique_ops,      [PRIMITIVE_FOREIGN_KEY] = &foreign_key_ops,
        [PRIMITIVE_ORDER] = &order_ops,     [PRIMITIVE_SQL] = &sql_ops,
        [PRIMITIVE_NEW_KEY] = &new_key_ops,
    };
    if (rule->primitive == PRIMITIVE_ROW && count_aggregates(rule->test) > 0)
        return rule->n_columns > 0 ? &group_ops : &frame_row_ops;
    return ops[rule->primitive];
}

bool rule_uses_row_number(const struct rule *rule)
{
    return (rule->filter && expr_uses_row_number(rule->filter)) ||
           (rule->test && expr_uses_row_number(rule->test)) ||
           (rule->observed && expr_uses_row_number(rule->observed));
}

bool shaping_uses_row_number(const struct plan *plan)
{
    for (size_t i = 0; i < plan->n_columns; i++) {
        if (plan->columns[i].parse && expr_uses_row_number(plan->columns[i].parse))
            return true;
    }
    return false;
}

static bool has_quantile(const struct expr *expr)
{
    const struct expr_aggregate *aggregates = NULL;
    size_t count = expr ? expr_aggregates(expr, &aggregates) : 0;
    for (size_t i = 0; i < count; i++) {
        if (aggregates[i].kind == AGGREGATE_QUANTILE)
            return true;
    }
    return false;
}

static const char *why_not_in_shares(const struct rule *rule, const struct primitive_ops *ops)
{
    if (ops->needs_all_rows)
        return ops->needs_all_rows;
    if (has_quantile(rule->test) || has_quantile(rule->observed))
        return "a quantile cannot be distributed";
    return rule_uses_row_number(rule) ? "row_number() cannot be distributed" : NULL;
}

static dq_status list_reads(struct task *task, bool *used, struct dq_error *err)
{
    const struct rule *rule = task->rule;
    const struct expr *exprs[] = {rule->filter, rule->test, rule->observed};
    size_t n_columns = task->setting->plan->n_columns;
    for (size_t i = 0; i < DQ_COUNT(exprs); i++) {
        if (exprs[i])
            expr_mark_columns(exprs[i], used);
    }
    for (size_t i = 0; i < rule->n_columns; i++)
        used[rule->columns[i]] = true;
    size_t *reads = ARENA_RAW(&task->arena, size_t, mask_count((uint8_t *)used, n_columns));
    if (!reads)
        return dq_no_memory(err);
    for (bool *at = used; (at = memchr(at, true, n_columns - (size_t)(at - used))); at++)
        reads[task->n_reads++] = (size_t)(at - used);
    task->reads = reads;
    return DQ_OK;
}

static dq_status start_primitive(struct task *task, bool *used, struct dq_error *err)
{
    struct task_setting *setting = task->setting;
    bool test_needs_frame = task->ops == &frame_row_ops || task->ops == &frame_ops;
    struct aggregation_request request = {.first = test_needs_frame ? task->rule->test : NULL,
                                          .second = task->rule->observed,
                                          .spill = &setting->spill,
                                          .pieces =
                                              setting->source ? setting->source->n_pieces : 1};
    if (request.first || request.second)
        DQ_TRY(aggregation_new(&request, &task->frame, err));
    if (task->ops->start)
        DQ_TRY(task->ops->start(task, used, err));
    return list_reads(task, used, err);
}

dq_status task_start(struct task *task, const struct rule *rule, struct task_setting *setting,
                     bool is_share, struct dq_error *err)
{
    const struct primitive_ops *ops = choose_ops(rule);
    *task = (struct task){.rule = rule, .setting = setting, .way = WAY_STORE};
    if (ops && !setting->plan->reads_rows)
        task->skipped = "no rows are read at depth 'schema'";
    else if (ops && is_share)
        task->skipped = why_not_in_shares(rule, ops);
    else if (ops == &new_key_ops && !setting->earlier.read)
        task->skipped = setting->earlier.why_not ? setting->earlier.why_not : EARLIER_NEED_HISTORY;
    if (!ops || task->skipped)
        return DQ_OK;
    task->ops = ops;
    bool *used = calloc(setting->plan->n_columns + 1, sizeof *used);
    dq_status rc = used ? start_primitive(task, used, err) : dq_no_memory(err);
    free(used);
    return task_absorb(task, 0, rc, err);
}

void task_free(struct task *task)
{
    if (task->ops && task->ops->release)
        task->ops->release(task);
    aggregation_free(task->frame);
    shuffle_free(&task->records);
    key_order_free(&task->order);
    piece_marks_free(&task->repeats);
    marks_free(&task->failing);
    marks_free(&task->untested);
    free(task->refusal);
    json_decref(task->observed);
    json_decref(task->lookup);
    arena_free(&task->arena);
}

dq_status task_absorb(struct task *task, size_t piece, dq_status status, struct dq_error *err)
{
    if (status != DQ_INVALID)
        return status;
    if (task->refusal && task->refused_piece <= piece)
        return DQ_OK;
    if (!task->refusal && !(task->refusal = malloc(sizeof *task->refusal)))
        return dq_no_memory(err);
    *task->refusal = *err;
    task->refused_piece = piece;
    return DQ_OK;
}

void task_mark_columns(const struct task *task, bool *needed)
{
    for (size_t i = 0; i < task->n_reads; i++)
        needed[task->reads[i]] = true;
}

dq_status leave_out_unreadable(const struct chunk *chunk, const size_t *columns, size_t n_columns,
                               const uint8_t **rows, struct dq_error *err)
{
    size_t length = chunk->batch.rows;
    uint8_t *left = NULL;
    for (size_t i = 0; i < n_columns; i++) {
        const uint8_t *unreadable = chunk->batch.columns[columns[i]].unreadable;
        if (!unreadable)
            continue;
        if (!left && !(left = ARENA_RAW(chunk->arena, uint8_t, length)))
            return dq_no_memory(err);
        const uint8_t *before = *rows;
        for (size_t row = 0; row < length; row++)
            left[row] = (before ? before[row] : 1) & (unreadable[row] ^ 1);
        *rows = left;
    }
    return DQ_OK;
}

dq_status task_rows(const struct task *task, const struct chunk *chunk, const uint8_t **out,
                    struct dq_error *err)
{
    *out = NULL;
    if (chunk->batch.rows == 0)
        return DQ_OK;
    if (!task->setting->plan->failed_cast_hides_row && task->ops != &cast_ops)
        DQ_TRY(leave_out_unreadable(chunk, task->reads, task->n_reads, out, err));
    return task->rule->filter ? chunk_where(chunk, task->rule->filter, *out, out, err) : DQ_OK;
}

dq_status task_leave_way(struct task *task, const struct chunk *chunk)
{
    enum way way = task->piece_ways[chunk->piece];
    atomic_compare_exchange_strong(&task->way, &way, way + 1);
    task->piece_ways[chunk->piece] = WAY_UNSURVEYED;
    return DQ_OK;
}

/* A way that is ruled out by a piece's first rows, as most are, costs no second reading. */
dq_status task_survey(struct task *task, const struct chunk *chunk, struct dq_error *err)
{
    const uint8_t *rows = NULL;
    if (task->records.lanes && chunk->first_row > RECORD_TAG_LIMIT - BATCH_ROWS)
        return dq_fail(err, "one piece of the source has more than 2 billion rows");
    DQ_TRY(task_rows(task, chunk, &rows, err));
    if (!task->piece_ways || chunk->first_row > 0)
        return task_awaits_piece(task, chunk->piece) ? DQ_OK
                                                     : task->ops->survey(task, chunk, rows, err);
    assert(task->records.lanes);
    lane_discard(&task->records.lanes[chunk->worker]);
    do {
        task->piece_ways[chunk->piece] = task->way;
        DQ_TRY(task->ops->survey(task, chunk, rows, err));
    } while (task->piece_ways[chunk->piece] == WAY_UNSURVEYED);
    return DQ_OK;
}

dq_status judge_by_marks(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                         struct verdicts *out, struct dq_error *err)
{
    (void)rows, (void)err;
    out->failed = marks_read(&task->failing, chunk, out->failed_space);
    uint8_t *tested = marks_read(&task->untested, chunk, out->tested_space);
    for (size_t i = 0; tested && i < chunk->batch.rows; i++)
        tested[i] ^= 1;
    out->tested = tested;
    return DQ_OK;
}
