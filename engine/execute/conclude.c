/* From a task's counts and aggregates to its rule's result. */
#include <stdlib.h>

#include "engine/execute/task.h"

enum { OBSERVED_LIST_LIMIT = 1000 };

/* Whether `observed` could show a value of a sensitive column. Counts do not. */
static dq_status reveals_secret(const struct task *task, bool *out, struct dq_error *err)
{
    const struct plan *plan = task->setting->plan;
    const struct expr_aggregate *aggregates = NULL;
    size_t count = expr_aggregates(task->rule->observed, &aggregates);
    bool *used = calloc(plan->n_columns + 1, sizeof *used);
    if (!used)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (aggregates[i].kind != AGGREGATE_COUNT && aggregates[i].kind != AGGREGATE_COUNT_DISTINCT)
            expr_mark_columns(aggregates[i].argument, used);
    }
    *out = false;
    for (size_t i = 0; i < task->n_reads; i++)
        *out |= used[task->reads[i]] && plan->columns[task->reads[i]].sensitive;
    free(used);
    return DQ_OK;
}

static dq_status observe(const struct task *task, struct vector value, struct run *run,
                         struct rule_result *result, struct dq_error *err)
{
    bool masked = false;
    int64_t shortened[2];
    DQ_TRY(reveals_secret(task, &masked, err));
    bool is_list = type_storage(value.type) == STORAGE_LIST && !vector_is_null(&value, 0);
    int64_t length = is_list ? value.offsets[1] - value.offsets[0] : 0;
    if (length > OBSERVED_LIST_LIMIT && !masked) {
        shortened[0] = value.offsets[0];
        shortened[1] = value.offsets[0] + OBSERVED_LIST_LIMIT;
        value.offsets = shortened;
        DQ_TRY(run_add_note(run, err, "%s observed %s values; the first %s are kept", result->id,
                            format_count(length).text, format_count(OBSERVED_LIST_LIMIT).text));
    }
    json_t *json = masked ? masked_json() : vector_to_json(&value, 0);
    if (!arena_keep(&run->arena, json))
        return dq_no_memory(err);
    result->observed = json_is_null(json) ? NULL : json;
    return DQ_OK;
}

/* Evaluates what depends on the frame's aggregates alone: an aggregate's test, and `observed`. */
static dq_status evaluate_frame(struct task *task, struct evaluator *evaluator, struct run *run,
                                struct rule_result *result, struct dq_error *err)
{
    const struct rule *rule = task->rule;
    if (!task->frame_values)
        DQ_TRY(aggregation_finish(task->frame, &task->frame_values, err));
    struct expr_input input = {.rows = 1, .aggregates = task->frame_values};
    struct vector value;
    if (task->ops == &frame_ops) {
        DQ_TRY(expr_evaluate(rule->test, &input, evaluator, &value, err));
        task->failed = !vector_is_null(&value, 0) && !value.booleans[0];
    }
    if (task->ops == &frame_ops || task->ops == &frame_row_ops)
        input.aggregates += count_aggregates(rule->test);
    if (!rule->observed)
        return DQ_OK;
    DQ_TRY(expr_evaluate(rule->observed, &input, evaluator, &value, err));
    return observe(task, value, run, result, err);
}

static dq_status conclude_frame(struct task *task, struct run *run, struct rule_result *result,
                                struct dq_error *err)
{
    struct evaluator *evaluator = evaluator_new();
    if (!evaluator)
        return dq_no_memory(err);
    dq_status rc = evaluate_frame(task, evaluator, run, result, err);
    evaluator_free(evaluator);
    return task_absorb(task, 0, rc, err);
}

static enum rule_status status_by_counts(const struct task *task)
{
    const struct rule *rule = task->rule;
    bool drops = rule->drops && task->ops->judge;
    if (task->failed == 0)
        return RULE_PASSED;
    if (drops)
        return RULE_WARNED;
    if (task->tested > 0 &&
        (double)(task->tested - task->failed) / (double)task->tested >= rule->mostly)
        return RULE_PASSED;
    return rule->warns ? RULE_WARNED : RULE_FAILED;
}

/* Rows that were found to fail stand. Anything less is no verdict if more may fail unseen. */
static dq_status conclude_live(const struct task *task, struct run *run, struct rule_result *result,
                               struct dq_error *err)
{
    const char *finding = task->failed > 0 ? task->finding : NULL;
    result->status = status_by_counts(task);
    result->may_fail_more = finding && task->unseen;
    if (task->finding && !finding)
        result->observed = NULL;
    if (task->unseen && result->status != RULE_FAILED) {
        result->status = rule_unevaluated(task->rule);
        if (!finding || result->status == RULE_SKIPPED)
            result->failed = result->tested = COUNT_UNKNOWN;
    }
    if (!finding && !task->unseen)
        return DQ_OK;
    result->reason =
        arena_printf(&run->arena, "%s%s%s", finding ? finding : "",
                     finding && task->unseen ? "; " : "", task->unseen ? task->unseen : "");
    return result->reason ? DQ_OK : dq_no_memory(err);
}

dq_status task_conclude(struct task *task, struct run *run, struct rule_result *result,
                        struct dq_error *err)
{
    if (!task->ops && !task->skipped)
        return DQ_OK;
    if (task_is_live(task) && task->observed &&
        !(result->observed = arena_keep(&run->arena, json_incref(task->observed))))
        return dq_no_memory(err);
    if (task_is_live(task) && task->frame)
        DQ_TRY(conclude_frame(task, run, result, err));
    bool counts = task_is_live(task) && task->ops != &frame_ops;
    result->failed = counts ? task->failed : COUNT_UNKNOWN;
    result->tested = counts ? task->tested : COUNT_UNKNOWN;
    if (task_is_live(task))
        return conclude_live(task, run, result, err);
    result->status = task->skipped ? RULE_SKIPPED : rule_unevaluated(task->rule);
    result->reason =
        arena_strdup(&run->arena, task->skipped ? task->skipped : task->refusal->message);
    return result->reason ? DQ_OK : dq_no_memory(err);
}
