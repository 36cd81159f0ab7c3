/* The primitives that need no key: casts, row tests, and tests with the frame's aggregates. */
#include "engine/execute/task.h"

static dq_status judge_cast(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                            struct verdicts *out, struct dq_error *err)
{
    (void)rows, (void)err;
    out->failed = chunk->batch.columns[task->rule->columns[0]].unreadable;
    return DQ_OK;
}

const struct primitive_ops cast_ops = {.judge = judge_cast};

void verdicts_of_test(const struct vector *result, struct verdicts *out)
{
    const uint8_t *holds = result->booleans;
    uint8_t *failed = out->failed_space;
    size_t rows = result->length;
    out->tested = result->valid;
    out->failed = NULL;
    if (result->type->id != TYPE_BOOLEAN || !memchr(holds, 0, rows))
        return;
    for (size_t i = 0; i < rows; i++)
        failed[i] = holds[i] ^ 1;
    out->failed = masks_and(failed, result->valid, rows, failed);
}

static dq_status judge_rows(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                            struct verdicts *out, struct dq_error *err)
{
    struct expr_input input = chunk_input(chunk, rows);
    if (task->broadcast) {
        size_t count = count_aggregates(task->rule->test);
        struct vector *aggregates = ARENA_RAW(chunk->arena, struct vector, count);
        if (!aggregates)
            return dq_no_memory(err);
        for (size_t i = 0; i < count; i++) {
            aggregates[i] = task->broadcast[i];
            aggregates[i].length = input.rows;
        }
        input.aggregates = aggregates;
    }
    struct vector result;
    DQ_TRY(expr_evaluate(task->rule->test, &input, chunk->evaluator, &result, err));
    verdicts_of_test(&result, out);
    return DQ_OK;
}

const struct primitive_ops row_ops = {.judge = judge_rows};

static dq_status survey_frame(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                              struct dq_error *err)
{
    return aggregation_add(task->frame, chunk, rows, NULL, err);
}

static dq_status broadcast_frame(struct task *task, struct dq_error *err)
{
    uint32_t *groups = ARENA_NEW(&task->arena, uint32_t, BATCH_ROWS);
    if (!groups)
        return dq_no_memory(err);
    DQ_TRY(aggregation_finish(task->frame, &task->frame_values, err));
    return aggregates_for_rows(&task->arena, task->rule->test, task->frame_values, groups,
                               BATCH_ROWS, &task->broadcast, err);
}

const struct primitive_ops frame_row_ops = {
    .needs_all_rows = "a rule that compares rows with the whole frame cannot be distributed",
    .survey = survey_frame,
    .resolve = broadcast_frame,
    .judge = judge_rows,
};

/* It has no verdict for any row. The last pass gathers every task's unfinished aggregates. */
const struct primitive_ops frame_ops = {0};
