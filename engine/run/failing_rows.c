/* Reading every failing row of a recorded run again. */
#include "engine/execute/evidence/packed_rows.h"
#include "engine/run/quarantine.h"
#include "engine/run/repeat.h"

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

/* `*copy` stays NULL if the source itself is unchanged. */
static dq_status find_same_data(const struct run *run, struct progress *progress, const char **copy,
                                struct dq_error *err)
{
    enum source_state state = SOURCE_NONE;
    DQ_TRY(source_check(&run->source, progress, &state, err));
    const char *path = dq_json_text(json_array_get(run->source.paths, 0));
    if (state == SOURCE_NONE || !run->schema)
        return dq_fail(err, "run %lld has no source to read again", (long long)run->id);
    if (state != SOURCE_UNCHANGED && (*copy = quarantine_path(run)))
        return DQ_OK;
    if (state == SOURCE_UNREACHABLE)
        return dq_fail(err, "%s cannot be read here, so only the stored rows are known", path);
    if (state == SOURCE_CHANGED)
        return dq_fail(err, "%s %s changed since run %lld, so only the stored rows are known", path,
                       run->source.hash ? "has" : "may have", (long long)run->id);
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

dq_status replay_failing_rows(const struct run *run, const char *rule_id, const char *history,
                              struct progress *progress, row_visitor *visit, void *context,
                              struct dq_error *err)
{
    struct replay replay = {.recorded_schema = true,
                            .context = {.progress = progress, .consulted = history}};
    DQ_TRY(find_same_data(run, progress, &replay.source, err));
    struct row_search search = {.visit = visit, .context = context};
    struct repeat repeat = {
        &replay, {run->asset, run->partition}, .newest = run, .with_schema = run};
    struct validation validation = {0};
    dq_status rc = repeat_prepare(&repeat, err);
    if (rc == DQ_OK)
        rc = validation_begin(&validation, &repeat.request, &replay.context, err);
    validation.execute.visit = visit_batch;
    validation.execute.context = &search;
    search.plan = validation.plan;
    if (rc == DQ_OK)
        rc = find_rule(&search, rule_id, err);
    if (rc == DQ_OK)
        rc = validation_execute(&validation, err);
    struct run *again = NULL;
    rc = validation_end(&validation, rc, &again, err);
    /* The same data can fail other rows if a table that the rule looks up has changed. */
    const struct rule_result *then = run_find_rule(run, rule_id);
    const struct rule_result *now = rc == DQ_OK ? run_find_rule(again, rule_id) : NULL;
    if (then && now && now->failed == COUNT_UNKNOWN && now->reason)
        rc = dq_fail(err, "%s cannot be checked again: %s", rule_id, now->reason);
    else if (then && now && then->failed != now->failed)
        rc = dq_fail(err, "%s now fails for %lld rows, not the %lld of run %lld", rule_id,
                     (long long)now->failed, (long long)then->failed, (long long)run->id);
    run_free(again);
    arena_free(&repeat.arena);
    return rc;
}
