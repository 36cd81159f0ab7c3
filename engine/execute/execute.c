#include "engine/execute/execute.h"

#include "engine/execute/execution.h"

dq_status execution_open_evidence(const struct execution *execution, struct judge *judge,
                                  struct dq_error *err)
{
    const struct task_setting *setting = &execution->setting;
    DQ_TRY(evidence_new(setting->plan, execution->options.watched,
                        setting->source ? setting->source->rows : COUNT_UNKNOWN, &judge->evidence,
                        err));
    return evidence_follow(judge->evidence, execution->options.previous, err);
}

static dq_status open_judges(struct execution *execution, struct dq_error *err)
{
    const struct task_setting *setting = &execution->setting;
    execution->judges = ARENA_NEW(&execution->arena, struct judge, setting->spill.workers);
    if (!execution->judges)
        return dq_no_memory(err);
    for (size_t i = 0; i < setting->spill.workers; i++) {
        struct judge *judge = &execution->judges[i];
        judge->idle = ARENA_NEW(&execution->arena, bool, setting->plan->n_rules);
        if (!judge->idle)
            return dq_no_memory(err);
        DQ_TRY(tally_init(&judge->tally, setting->plan, err));
    }
    if (!setting->plan->reads_rows)
        return DQ_OK;
    return execution_open_evidence(execution, execution->judges, err);
}

dq_status execution_open(struct execution *execution, const struct plan *plan,
                         const struct source *source, const struct execute_options *options,
                         bool is_share, struct dq_error *err)
{
    *execution = (struct execution){.setting = {.plan = plan,
                                                .source = source,
                                                .timeout = options->timeout,
                                                .vfs = options->vfs,
                                                .earlier = options->earlier},
                                    .options = *options,
                                    .is_share = is_share,
                                    .lock = PTHREAD_MUTEX_INITIALIZER};
    struct arena *arena = &execution->arena;
    spill_init(&execution->setting.spill,
               options->memory ? options->memory : EXECUTE_DEFAULT_MEMORY,
               parallel_workers(options->threads), options->progress);
    execution->tasks = ARENA_NEW(arena, struct task, plan->n_rules);
    execution->runs = ARENA_NEW(arena, bool, plan->n_rules);
    execution->hiding = ARENA_NEW(arena, size_t, plan->n_rules);
    execution->piece_rows = ARENA_NEW(arena, int64_t, source ? source->n_pieces : 0);
    if (!execution->tasks || !execution->runs || !execution->hiding || !execution->piece_rows)
        return dq_no_memory(err);
    for (size_t i = 0; i < plan->n_rules; i++) {
        const struct rule *rule = &plan->rules[i];
        execution->n_tasks++;
        DQ_TRY(task_start(&execution->tasks[i], rule, &execution->setting, is_share, err));
        if (rule->primitive == PRIMITIVE_CAST && plan->failed_cast_hides_row)
            execution->hiding[execution->n_hiding++] = rule->columns[0];
    }
    return open_judges(execution, err);
}

void execution_close(struct execution *execution)
{
    for (size_t i = 0; i < execution->n_tasks; i++)
        task_free(&execution->tasks[i]);
    for (size_t i = 0; execution->judges && i < execution->setting.spill.workers; i++) {
        arena_free(&execution->judges[i].scratch);
        tally_free(&execution->judges[i].tally);
        if (execution->judges[i].evidence)
            evidence_free(execution->judges[i].evidence);
    }
    spill_close(&execution->setting.spill);
    arena_free(&execution->arena);
}

static bool hold_json(struct arena *arena, json_t *json)
{
    return !json || arena_keep(arena, json_incref(json));
}

/* The run outlives the plan. */
static dq_status copy_result(struct arena *arena, const struct rule_result *from,
                             struct rule_result *to, struct dq_error *err)
{
    *to = *from;
    bool copied = arena_own_text(arena, &to->id) && arena_own_text(arena, &to->column) &&
                  arena_own_text(arena, &to->expects) && arena_own_text(arena, &to->reason) &&
                  hold_json(arena, to->columns) && hold_json(arena, to->definition) &&
                  hold_json(arena, to->observed);
    return copied ? DQ_OK : dq_no_memory(err);
}

static dq_status add_extras(const struct execution *execution, struct run *run,
                            struct dq_error *err)
{
    json_t *lookups = json_array();
    bool drops = false, failed = !lookups;
    int64_t copies = 0;
    for (size_t i = 0; i < execution->n_tasks; i++) {
        const struct task *task = &execution->tasks[i];
        drops |= task->ops && task->rule->drops;
        copies = DQ_MAX(copies, task->extra_copies);
        failed |= task->lookup && json_array_append(lookups, task->lookup) != 0;
    }
    failed |= json_array_size(lookups) > 0 && json_object_set(run->extra, "lookups", lookups) != 0;
    json_decref(lookups);
    failed |= copies > 0 && json_object_set_new(run->extra, "extra_copies", json_integer(copies));
    failed |= drops && json_object_set_new(run->extra, "dropped_rows",
                                           json_integer(execution->judges->tally.dropped_rows));
    return failed ? dq_no_memory(err) : DQ_OK;
}

dq_status execution_finish(struct execution *execution, struct run *run, struct dq_error *err)
{
    const struct task_setting *setting = &execution->setting;
    const struct tally *tally = &execution->judges->tally;
    struct rule_result *results = ARENA_NEW(&run->arena, struct rule_result, execution->n_tasks);
    if (!results)
        return dq_no_memory(err);
    for (size_t i = 0; i < execution->n_tasks; i++) {
        struct task *task = &execution->tasks[i];
        task->failed += tally->rules[i].failed;
        task->tested += tally->rules[i].tested;
        DQ_TRY(copy_result(&run->arena, &task->rule->result, &results[i], err));
        DQ_TRY(task_conclude(task, run, &results[i], err));
    }
    run->rules = results;
    run->n_rules = execution->n_tasks;
    if (!setting->plan->reads_rows) {
        run->rows = setting->source ? DQ_MAX(setting->source->rows, COUNT_UNKNOWN) : COUNT_UNKNOWN;
        run->failed_rows = COUNT_UNKNOWN;
        return DQ_OK;
    }
    run->rows = tally->rows;
    run->failed_rows = tally_failed_rows(tally, results);
    DQ_TRY(add_extras(execution, run, err));
    return evidence_finish(execution->judges->evidence, run, err);
}

dq_status execute(const struct plan *plan, const struct source *source,
                  const struct execute_options *options, struct run *run, struct dq_error *err)
{
    struct execution execution;
    dq_status rc = execution_open(&execution, plan, source, options, false, err);
    if (rc == DQ_OK && plan->reads_rows)
        rc = execution_read(&execution, err);
    if (rc == DQ_OK)
        rc = execution_finish(&execution, run, err);
    execution_close(&execution);
    return rc;
}
