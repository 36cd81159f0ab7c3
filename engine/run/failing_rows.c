/* Reading every failing row of a recorded run again. */
#include "engine/execute/evidence/packed_rows.h"
#include "engine/run/rerun.h"

struct row_search {
    const struct plan *plan;
    size_t rule;
    row_visitor *visit;
    void *context;
};

static dq_status visit_batch(void *context, const struct judged_batch *judged, struct dq_error *err)
{
    const struct row_search *search = context;
    const uint8_t *fails = judged->failures[search->rule];
    for (size_t i = 0; fails && i < judged->batch->rows; i++) {
        if (!fails[i])
            continue;
        json_t *row = batch_row_json(search->plan, judged->batch, i);
        dq_status rc = row ? search->visit(search->context, row, err) : dq_no_memory(err);
        json_decref(row);
        DQ_TRY(rc);
    }
    return DQ_OK;
}

static dq_status find_rule(struct row_search *search, const char *id, struct dq_error *err)
{
    for (search->rule = 0; search->rule < search->plan->n_rules; search->rule++) {
        const struct rule *rule = &search->plan->rules[search->rule];
        if (strcmp(rule->result.id, id) != 0)
            continue;
        if (rule_names_rows(rule))
            return DQ_OK;
    }
    return dq_fail(err, "the rule %s cannot point at rows of the source", id);
}

static dq_status read_again(const struct run *run, const char *rule_id,
                            const struct run_context *consulting, row_visitor *visit, void *context,
                            struct dq_error *err)
{
    enum source_state state = SOURCE_NONE;
    const char *copy = NULL;
    DQ_TRY(rerun_find_data(run, consulting->vfs, consulting->progress, &state, &copy, err));
    if (state != SOURCE_UNCHANGED) {
        struct dq_error why;
        rerun_explain(run, state, &why);
        return dq_fail(err, "%s%s", why.message,
                       state == SOURCE_NONE ? "" : ", so only the stored rows are known");
    }
    struct rerun rerun;
    dq_status rc = rerun_begin(&rerun, run, copy, &(struct request){0}, consulting, err);
    struct row_search search = {.plan = rerun.validation.plan, .visit = visit, .context = context};
    rerun.validation.execute.visit = visit_batch;
    rerun.validation.execute.context = &search;
    if (rc == DQ_OK)
        rc = find_rule(&search, rule_id, err);
    if (rc == DQ_OK)
        rc = validation_execute(&rerun.validation, err);
    struct run *again = NULL;
    rc = rerun_end(&rerun, rc, &again, err);
    /* The same data can fail other rows if a table that the rule looks up has changed. */
    const struct rule_result *then = run_find_rule(run, rule_id);
    const struct rule_result *now = rc == DQ_OK ? run_find_rule(again, rule_id) : NULL;
    if (then && now && now->failed == COUNT_UNKNOWN && now->reason)
        rc = dq_fail(err, "%s cannot be checked again: %s", rule_id, now->reason);
    else if (then && now && then->failed != now->failed)
        rc = dq_fail(err, "%s now fails for %lld rows, not the %lld of run %lld", rule_id,
                     (long long)now->failed, (long long)then->failed, (long long)run->id);
    run_free(again);
    return rc;
}

dq_status replay_failing_rows(const struct run *run, const char *rule_id, const char *history,
                              struct progress *progress, row_visitor *visit, void *context,
                              struct dq_error *err)
{
    struct arena arena = {0};
    struct run_context consulting = {
        .progress = progress, .consulted = history, .vfs = vfs_new(&arena, NULL, progress)};
    dq_status rc = consulting.vfs ? read_again(run, rule_id, &consulting, visit, context, err)
                                  : dq_no_memory(err);
    arena_free(&arena);
    return rc;
}
