/* Few groups, whose aggregates are folded as their rows arrive. Each piece folds its own, and adds
 * them to the total in its turn, so that a sum of floats does not depend on the threads. The last
 * pass looks each row's group up. */
#include "engine/execute/keys/group.h"

/* Among all rules. It does not follow the budget, since the way decides how floats are summed. */
enum { FOLDED_AGGREGATES = 1 << 16 };

struct folded_groups {
    struct key_table keys;
    struct aggregation *aggregation; /* NULL until there is a row */
    struct spill spill;
};

struct fold {
    struct folded_groups total, *pieces; /* one for each worker */
    struct evaluator *evaluator;
    struct settled_groups settled;
};

static struct fold *fold_of(const struct task *task)
{
    return ((const struct grouping *)task->state)->fold;
}

static void forget(struct folded_groups *groups)
{
    key_table_clear(&groups->keys);
    aggregation_free(groups->aggregation);
    groups->aggregation = NULL;
}

dq_status fold_start(struct task *task, struct dq_error *err)
{
    struct fold *fold = ARENA_NEW(&task->arena, struct fold, 1);
    if (!fold || !(fold->pieces =
                       ARENA_NEW(&task->arena, struct folded_groups, task->setting->spill.workers)))
        return dq_no_memory(err);
    ((struct grouping *)task->state)->fold = fold;
    task->way = WAY_FOLD;
    task->setting->folded_aggregates += count_aggregates(task->rule->test);
    return DQ_OK;
}

void fold_release(struct task *task)
{
    struct fold *fold = fold_of(task);
    for (size_t i = 0; fold && i <= task->setting->spill.workers; i++) {
        struct folded_groups *groups = i > 0 ? &fold->pieces[i - 1] : &fold->total;
        aggregation_free(groups->aggregation);
        key_table_free(&groups->keys);
    }
    if (fold)
        evaluator_free(fold->evaluator);
    ((struct grouping *)task->state)->fold = NULL;
}

static bool are_too_many(const struct task *task, const struct folded_groups *groups)
{
    enum { USUAL_KEY = 64 }; /* bytes */
    size_t most = FOLDED_AGGREGATES / task->setting->folded_aggregates;
    return groups->keys.count > most || groups->keys.bodies.size > most * USUAL_KEY;
}

/* Small groups in order are likely to be too many in the end, and are cheap on the next way. */
static bool start_in_order(const struct task *task, const struct folded_groups *groups,
                           const struct chunk *chunk)
{
    int8_t steps[BATCH_ROWS];
    if (chunk->first_row > 0 || groups->keys.count < BATCH_ROWS / 8)
        return false;
    key_steps(rule_key(task->rule, chunk), chunk->batch.rows, steps);
    return !memchr(steps, -1, chunk->batch.rows);
}

static dq_status make_room(const struct task *task, struct folded_groups *groups,
                           struct dq_error *err)
{
    if (!groups->aggregation)
        DQ_TRY(groups_aggregation(task, &groups->spill, &groups->aggregation, err));
    return aggregation_grow(groups->aggregation, groups->keys.count, err);
}

static dq_status add_rows(struct task *task, struct folded_groups *groups, struct chunk chunk,
                          const uint8_t *rows, struct dq_error *err)
{
    uint32_t numbers[BATCH_ROWS];
    DQ_TRY(chunk_number_keys(&chunk, rule_key(task->rule, &chunk), rows, &groups->keys, NULL,
                             numbers, err));
    if (are_too_many(task, groups) || start_in_order(task, groups, &chunk))
        return task_leave_way(task, &chunk);
    chunk.worker = 0; /* the aggregation's only one */
    DQ_TRY(make_room(task, groups, err));
    return aggregation_add(groups->aggregation, &chunk, rows, numbers, err);
}

static dq_status add_to_total(struct task *task, const struct folded_groups *groups,
                              const struct chunk *end, struct dq_error *err)
{
    struct folded_groups *total = &fold_of(task)->total;
    size_t count = groups->keys.count;
    uint32_t *numbers = ARENA_RAW(evaluator_arena(end->evaluator), uint32_t, count);
    if (!numbers)
        return dq_no_memory(err);
    DQ_TRY(turn_await(end->turn, err));
    for (size_t i = 0; i < count; i++) {
        struct key_entry *entry = key_table_add(&total->keys, groups->keys.entries[i].hash,
                                                key_table_body(&groups->keys, i));
        if (!entry)
            return dq_no_memory(err);
        numbers[i] = (uint32_t)(entry - total->keys.entries);
    }
    if (are_too_many(task, total))
        return task_leave_way(task, end);
    DQ_TRY(make_room(task, total, err));
    return aggregation_merge(total->aggregation, groups->aggregation, numbers, err);
}

dq_status fold_survey(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                      struct dq_error *err)
{
    struct folded_groups *groups = &fold_of(task)->pieces[chunk->worker];
    if (chunk->first_row == 0)
        forget(groups);
    dq_status rc = chunk->batch.rows > 0    ? add_rows(task, groups, *chunk, rows, err)
                   : groups->keys.count > 0 ? add_to_total(task, groups, chunk, err)
                                            : DQ_OK;
    /* Only the last way refuses, so that no message depends on how far another has come. */
    return rc == DQ_INVALID ? task_leave_way(task, chunk) : rc;
}

dq_status fold_resolve(struct task *task, struct dq_error *err)
{
    struct fold *fold = fold_of(task);
    for (size_t i = 0; i < task->setting->spill.workers; i++) {
        forget(&fold->pieces[i]);
        key_table_free(&fold->pieces[i].keys);
    }
    if (fold->total.keys.count == 0) {
        fold->settled.all_pass = true;
        return DQ_OK;
    }
    if (!(fold->evaluator = evaluator_new()))
        return dq_no_memory(err);
    return groups_settle(task, fold->total.aggregation, fold->total.keys.count, fold->evaluator,
                         &fold->settled, err);
}

dq_status fold_judge(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                     struct verdicts *out, struct dq_error *err)
{
    struct fold *fold = fold_of(task);
    uint32_t numbers[BATCH_ROWS];
    bool absent = false;
    if (fold->settled.all_pass)
        return DQ_OK;
    DQ_TRY(chunk_number_keys(chunk, rule_key(task->rule, chunk), rows, &fold->total.keys, &absent,
                             numbers, err));
    if (absent)
        return source_changed(err);
    return groups_judge(task, &fold->settled, chunk, numbers, rows, out, err);
}
