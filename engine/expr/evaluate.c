#include "engine/expr/evaluate.h"

#include <stdlib.h>

#include "engine/expr/regex.h"

struct evaluator *evaluator_new(void)
{
    return calloc(1, sizeof(struct evaluator));
}

void evaluator_reset(struct evaluator *evaluator)
{
    arena_reset(&evaluator->results);
}

struct arena *evaluator_arena(struct evaluator *evaluator)
{
    return &evaluator->results;
}

void evaluator_free(struct evaluator *evaluator)
{
    if (!evaluator)
        return;
    arena_free(&evaluator->results);
    buffer_free(&evaluator->scratch);
    regex_matcher_free(evaluator->matcher);
    if (evaluator->unicode)
        freelocale(evaluator->unicode);
    entry_results_free(evaluator);
    free(evaluator);
}

void *call_values(struct call *call)
{
    size_t size = storage_size(type_storage(call->out->type));
    void *values = arena_alloc_raw(call->arena, call->rows, size);
    call->out->values = values;
    return values;
}

dq_status call_reject(struct call *call, size_t row, const char *reason)
{
    if (call->wanted && !call->wanted[row])
        return DQ_OK;
    const struct eval_frame *frame = call->frame;
    for (; frame->outer; frame = frame->outer)
        row = frame->outer_rows[row];
    if (!frame->faults)
        return dq_fail(call->err, "%s", reason);
    frame->faults[row] = 1;
    return DQ_OK;
}

dq_status call_rows_where(struct call *call, const struct vector *condition, bool truth,
                          uint8_t **out)
{
    size_t rows = condition->length;
    const uint8_t *values = condition->booleans, *valid = condition->valid;
    uint8_t *mask = *out = ARENA_RAW(call->arena, uint8_t, rows), flip = !truth;
    if (!mask)
        return dq_no_memory(call->err);
    for (size_t i = 0; i < rows; i++)
        mask[i] = values[i] ^ flip;
    for (size_t i = 0; valid && i < rows; i++)
        mask[i] &= valid[i];
    return DQ_OK;
}

static bool run_scalar_row(struct call *call, const union value *in, enum storage storage,
                           union value *out)
{
    call->text->size = 0;
    call->fault = NULL;
    if (!call->node->scalar(call, in, out))
        return false;
    if (storage == STORAGE_BYTES && !out->text.data) {
        out->text = (struct bytes){arena_copy(call->arena, call->text->data, call->text->size),
                                   call->text->size};
        call->text->failed |= !out->text.data;
    }
    return true;
}

static dq_status run_scalar(struct call *call)
{
    size_t n_args = call->node->n_args;
    enum storage storages[PARAMETERS_LIMIT], storage = type_storage(call->out->type);
    void *values = call_values(call);
    uint8_t *valid = ARENA_RAW(call->arena, uint8_t, call->rows);
    if (!values || !valid)
        return dq_no_memory(call->err);
    for (size_t i = 0; i < n_args; i++)
        storages[i] = type_storage(call->args[i].type);
    for (size_t row = 0; row < call->rows; row++) {
        union value in[PARAMETERS_LIMIT], out = {0};
        for (size_t i = 0; i < n_args; i++)
            in[i] = value_load(call->args[i].values, storages[i], operand_row(&call->args[i], row));
        bool has_arguments = !vector_is_null(call->out, row);
        valid[row] = has_arguments && run_scalar_row(call, in, storage, &out);
        value_store(values, storage, row, valid[row] ? out : (union value){0});
        if (has_arguments && call->fault)
            DQ_TRY(call_reject(call, row, call->fault));
    }
    call->out->valid = mask_count(valid, call->rows) < call->rows ? valid : NULL;
    return buffer_status(call->text, call->err);
}

static dq_status evaluate_arguments(struct call *call)
{
    const struct node *node = call->node;
    struct vector *args = ARENA_RAW(call->arena, struct vector, node->n_args);
    if (!args)
        return dq_no_memory(call->err);
    call->args = args;
    for (size_t i = 0; i < node->n_args; i++) {
        DQ_TRY(evaluate(node->args[i], call->frame, call->wanted, &args[i]));
        /* A constant is not null here, or the whole call would have become one. */
        if (node->nulls == NULLS_PROPAGATE && !node->args[i]->constant)
            DQ_TRY(mask_both(call->arena, call->out->valid, args[i].valid, call->rows,
                             &call->out->valid, call->err));
    }
    return DQ_OK;
}

static dq_status fetch_leaf(const struct node *node, const struct eval_frame *frame,
                            struct vector *out)
{
    if (frame->subject &&
        (frame->level == 0 || (node->kind == NODE_VARIABLE && node->index == frame->level))) {
        *out = *frame->subject;
        return DQ_OK;
    }
    if (frame->outer) {
        DQ_TRY(fetch_leaf(node, frame->outer, out));
        return vector_take(frame->arena, out, frame->outer_rows, frame->rows, out, frame->err);
    }
    const struct expr_input *input = frame->input;
    *out = (node->kind == NODE_COLUMN ? input->columns : input->aggregates)[node->index];
    return DQ_OK;
}

dq_status evaluate(const struct node *node, const struct eval_frame *frame, const uint8_t *wanted,
                   struct vector *out)
{
    if (node->constant) {
        *out = *node->constant;
        return DQ_OK;
    }
    if (node->kind != NODE_CALL)
        return fetch_leaf(node, frame, out);
    *out = (struct vector){.type = &node->type, .length = frame->rows};
    struct call call = {.node = node,
                        .frame = frame,
                        .arena = frame->arena,
                        .err = frame->err,
                        .rows = frame->rows,
                        .wanted = wanted,
                        .out = out,
                        .text = &frame->evaluator->scratch};
    if (node->nulls == NULLS_LAZY)
        return node->kernel(&call);
    DQ_TRY(evaluate_arguments(&call));
    return node->kernel ? node->kernel(&call) : run_scalar(&call);
}

dq_status evaluate_rows(const struct node *node, const struct eval_frame *frame,
                        const uint8_t *wanted, struct vector *out)
{
    DQ_TRY(evaluate(node, frame, wanted, out));
    return vector_spread(frame->arena, out, frame->rows, out, frame->err);
}

static dq_status mark_faults(const struct eval_frame *frame, struct vector *out)
{
    uint8_t *valid = ARENA_RAW(frame->arena, uint8_t, frame->rows);
    if (!valid)
        return dq_no_memory(frame->err);
    for (size_t i = 0; i < frame->rows; i++)
        valid[i] = !frame->faults[i] && !vector_is_null(out, i);
    out->valid = valid;
    out->unreadable = frame->faults;
    return DQ_OK;
}

dq_status expr_evaluate(const struct expr *expr, const struct expr_input *input,
                        struct evaluator *evaluator, struct vector *out, struct dq_error *err)
{
    struct eval_frame frame = {.evaluator = evaluator,
                               .arena = &evaluator->results,
                               .err = err,
                               .rows = input->rows,
                               .input = input};
    if (input->marks_unreadable && !(frame.faults = ARENA_NEW(frame.arena, uint8_t, frame.rows)))
        return dq_no_memory(err);
    DQ_TRY(evaluate_rows(expr->root, &frame, input->wanted, out));
    out->unreadable = NULL;
    out->originals = NULL;
    return frame.faults && mask_count(frame.faults, frame.rows) > 0 ? mark_faults(&frame, out)
                                                                    : DQ_OK;
}
