#include "engine/workflows/backtest/trial.h"

#include "engine/dialects/dialects.h"
#include "engine/run/rerun.h"
#include "model/run/inputs.h"
#include "model/run/rule_match.h"

dq_status schema_with_check(const json_t *document, const json_t *check, struct schema **out,
                            struct dq_error *err)
{
    const json_t *earlier = dq_json_member(document, "checks");
    json_t *copy = dq_json_copy(document);
    json_t *checks = earlier ? dq_json_copy(earlier) : json_array();
    dq_json_collect(&checks, json_incref((json_t *)check));
    dq_status rc = dq_json_put(copy, "checks", checks, err);
    if (rc == DQ_OK)
        rc = schema_from_json(copy, "native", NULL, out, err);
    json_decref(copy);
    /* Its name is made up, and would only be in the way of the cause. */
    const char *cause = rc == DQ_INVALID ? strstr(err->message, "': ") : NULL;
    if (cause && strncmp(err->message, "check '", strlen("check '")) == 0)
        memmove(err->message, cause + strlen("': "), strlen(cause + strlen("': ")) + 1);
    return rc;
}

/* With it, the trials of a Delta table's partitions replay its log once. NULL if memory runs out.
 */
static struct vfs *shared_vfs(const struct trial_request *request)
{
    return standing_vfs(request->lookups, request->progress);
}

static void release_schema(void *schema)
{
    schema_free(schema);
}

/* The run's own schema with the request's check, which is made once for all runs that had it. */
static dq_status amend_schema(const struct trial_request *request, struct trial *trial,
                              struct dq_error *err)
{
    struct vfs *vfs = shared_vfs(request);
    struct schema *amended = NULL;
    int64_t number = 0;
    DQ_TRY(history_run_schema(request->history, trial->recorded->id, &number, err));
    if (number == 0)
        return dq_fail(err, "run %lld has just been dropped", (long long)trial->recorded->id);
    const char *key = arena_printf(&trial->recorded->arena, "amended %lld", (long long)number);
    if (!vfs || !key)
        return dq_no_memory(err);
    if ((trial->tried = vfs_recall(vfs, key)))
        return DQ_OK;
    DQ_TRY(schema_with_check(trial->recorded->schema, request->check, &amended, err));
    trial->tried = amended;
    return vfs_remember(vfs, key, amended, release_schema, err);
}

dq_status trial_begin(const struct trial_request *request, const struct trial *trial,
                      enum side side, struct rerun *rerun, struct dq_error *err)
{
    struct run_context context = {.progress = request->progress,
                                  .schema = side == AFTER ? trial->tried : NULL,
                                  .consulted = history_path(request->history),
                                  .vfs = shared_vfs(request),
                                  .last_plan = request->last_plan};
    DQ_TRY(rerun_begin(rerun, trial->recorded, trial->copy, &request->resources, &context, err));
    rerun->validation.plan->source = NULL; /* nothing is recorded, so no measures are taken */
    return DQ_OK;
}

static dq_status set_apart(struct trial *trial, enum trial_state state, const char *reason,
                           struct dq_error *err)
{
    trial->state = state;
    trial->reason = arena_strdup(&trial->recorded->arena, reason);
    return trial->reason ? DQ_OK : dq_no_memory(err);
}

/* --- Judging */

static dq_status match(struct arena *arena, const struct run *before, const struct run *after,
                       struct rule_identity *out[SIDES], struct dq_error *err)
{
    if (!(out[BEFORE] = rule_identities(arena, before)) ||
        !(out[AFTER] = rule_identities(arena, after)))
        return dq_no_memory(err);
    DQ_TRY(rules_match(out[BEFORE], before->n_rules, out[AFTER], after->n_rules, err));
    return DQ_OK;
}

/* A rule that is as it was keeps its result. That saves its work, and keeps a parent table that has
 * changed since, or a check that only its library can run, from passing for an effect. */
static dq_status carry_results(const struct run *before, struct validation *validation,
                               struct dq_error *err)
{
    struct plan *plan = validation->plan;
    struct rule_identity *identities[SIDES];
    struct run planned = {.schema = validation->run->schema,
                          .rules = ARENA_NEW(&plan->arena, struct rule_result, plan->n_rules),
                          .n_rules = plan->n_rules};
    if (!planned.rules)
        return dq_no_memory(err);
    for (size_t i = 0; i < plan->n_rules; i++)
        planned.rules[i] = plan->rules[i].result;
    DQ_TRY(match(&plan->arena, before, &planned, identities, err));
    for (size_t i = 0; i < plan->n_rules; i++) {
        struct rule *rule = &plan->rules[i];
        size_t at = identities[AFTER][i].match;
        bool is_structure = rule->primitive == PRIMITIVE_SETTLED &&
                            !dq_json_member(rule->result.definition, "skip");
        if (at == NO_MATCH || is_structure || rule->primitive == PRIMITIVE_CAST ||
            before->rules[at].status == RULE_SKIPPED ||
            identities[BEFORE][at].definition != identities[AFTER][i].definition)
            continue;
        rule->primitive = PRIMITIVE_SETTLED;
        rule->result.status = before->rules[at].status;
        rule->result.failed = before->rules[at].failed;
        rule->result.tested = before->rules[at].tested;
    }
    return DQ_OK;
}

/* Whether the run has read this column of the same data as the plan would. */
static bool was_read_alike(const struct run *run, size_t guess, const struct shaped_column *column,
                           struct arena *arena)
{
    const struct column_profile *was = find_column_near(run, guess, column->name);
    return was && !column->parse && !column->fill && was->sensitive == column->sensitive &&
           text_equal(was->type, type_text(arena, &column->type));
}

/* Leaves out of the result the columns that can tell nothing new, so that only rules read them. A
 * filter goes by the columns of the result. */
static void drop_known_columns(const struct run *before, struct validation *validation)
{
    struct plan *plan = validation->plan;
    plan->n_key = 0;
    for (size_t i = 0; !filter_is_set(&validation->request->filter) && i < plan->n_columns; i++)
        plan->columns[i].kept &= !was_read_alike(before, i, &plan->columns[i], &plan->arena);
}

/* A run that ends in an error is a result too. */
static dq_status judge(const struct trial_request *request, struct trial *trial, enum side side,
                       bool carries, struct dq_error *err)
{
    struct rerun rerun;
    struct run *run = NULL;
    dq_status rc = trial_begin(request, trial, side, &rerun, err);
    if (rc == DQ_OK && carries)
        rc = carry_results(trial->sides[BEFORE], &rerun.validation, err);
    if (rc == DQ_OK && carries && request->only_counts)
        drop_known_columns(trial->sides[BEFORE], &rerun.validation);
    if (rc == DQ_OK)
        rc = validation_execute(&rerun.validation, err);
    rc = rerun_end(&rerun, rc, &run, err);
    run_free(trial->sides[side] == trial->recorded ? NULL : trial->sides[side]);
    trial->sides[side] = run;
    return run ? DQ_OK : rc;
}

static bool has_failed_cast(const struct run *run)
{
    for (size_t i = 0; i < run->n_rules; i++) {
        if (run->rules[i].failed > 0 && rule_is_cast(run->rules[i].id))
            return true;
    }
    return false;
}

/* A definition leaves out the rows that a filter or a failed cast hides, and inferred types. */
static bool rules_saw_the_same(const struct run *before, const struct run *after)
{
    for (size_t i = 0; i < after->n_columns; i++) {
        const struct column_profile *was = find_column_near(before, i, after->columns[i].name);
        if (was && !text_equal(was->type, after->columns[i].type))
            return false;
    }
    return before->rows == after->rows && !has_failed_cast(before) && !has_failed_cast(after);
}

static bool left_rules_out(const struct run *run)
{
    return dq_json_member(run->options, "tags") || dq_json_member(run->options, "depth");
}

static dq_status judge_both(const struct trial_request *request, struct trial *trial,
                            struct dq_error *err)
{
    trial->sides[BEFORE] = trial->recorded;
    if (left_rules_out(trial->recorded))
        DQ_TRY(judge(request, trial, BEFORE, false, err));
    if (!run_finished(trial->sides[BEFORE]->status))
        return set_apart(trial, TRIAL_UNREADABLE, trial->sides[BEFORE]->error, err);
    DQ_TRY(judge(request, trial, AFTER, true, err));
    if (run_finished(trial->sides[AFTER]->status) &&
        !rules_saw_the_same(trial->sides[BEFORE], trial->sides[AFTER]))
        return judge(request, trial, AFTER, false, err);
    return DQ_OK;
}

/* --- Whether it was the same data */

static dq_status find_data(const struct trial_request *request, struct trial *trial,
                           struct dq_error *err)
{
    const struct run *run = trial->recorded;
    enum source_state state = SOURCE_NONE;
    struct dq_error why;
    if (!run_finished(run->status)) {
        dq_error_set(&why, "its newest run judged nothing: %s", run->error ? run->error : "");
        return set_apart(trial, TRIAL_UNREADABLE, why.message, err);
    }
    DQ_TRY(rerun_find_data(run, shared_vfs(request), request->progress, &state, &trial->copy, err));
    if (state == SOURCE_UNCHANGED)
        return DQ_OK;
    rerun_explain(run, state, &why);
    return set_apart(trial, state == SOURCE_CHANGED ? TRIAL_CHANGED : TRIAL_UNREADABLE, why.message,
                     err);
}

/* A rule that looked a table up on both sides compares only if the table is as it was. */
static dq_status check_lookups(const struct trial_request *request, struct trial *trial,
                               struct dq_error *err)
{
    const json_t *lookups = dq_json_member(trial->sides[AFTER]->extra, "lookups");
    bool looks_again = false, stand = true;
    for (size_t i = 0; i < json_array_size(lookups); i++) {
        const char *rule = dq_json_text(dq_json_member(json_array_get(lookups, i), "rule"));
        looks_again |= rule && run_lookup_hash(trial->sides[BEFORE], rule) != 0;
    }
    if (looks_again)
        DQ_TRY(run_lookups_stand(request->lookups, request->history, trial->sides[BEFORE],
                                 request->progress, &stand, err));
    return stand ? DQ_OK
                 : set_apart(trial, TRIAL_CHANGED, "a table that it looked up has changed", err);
}

/* --- Rule by rule */

bool trial_rule_needs_sifting(const struct trial_rule *rule)
{
    const struct rule_result *before = rule->sides[BEFORE], *after = rule->sides[AFTER];
    return rule->edit != EDIT_NONE && before && after && rule_severity(before) > 0 &&
           rule_severity(before) == rule_severity(after) && before->failed > 0 && after->failed > 0;
}

static enum edit edit_of(const struct rule_result *before, const struct rule_result *after,
                         bool is_redefined)
{
    if (!before || !after)
        return before ? EDIT_GONE : EDIT_NEW;
    if (is_redefined)
        return EDIT_CHANGED;
    return before->status != after->status || before->failed != after->failed ? EDIT_AFFECTED
                                                                              : EDIT_NONE;
}

static void add_rule(struct trial *trial, const struct rule_result *before,
                     const struct rule_result *after, bool is_redefined)
{
    struct trial_rule *rule = &trial->rules[trial->n_rules++];
    *rule =
        (struct trial_rule){.edit = edit_of(before, after, is_redefined), .sides = {before, after}};
    for (enum side side = BEFORE; side < SIDES && rule->edit != EDIT_NONE; side++) {
        const struct rule_result *own = rule->sides[side];
        if (own && rule_severity(own) > rule_severity(rule->sides[!side]))
            rule->effects[side] = (struct trial_effect){own->failed, own, trial->sides[side]};
    }
}

static dq_status pair_rules(struct trial *trial, struct dq_error *err)
{
    const struct run *before = trial->sides[BEFORE], *after = trial->sides[AFTER];
    struct arena *arena = &trial->recorded->arena;
    struct rule_identity *identities[SIDES];
    DQ_TRY(match(arena, before, after, identities, err));
    if (!(trial->rules = ARENA_NEW(arena, struct trial_rule, before->n_rules + after->n_rules)))
        return dq_no_memory(err);
    for (size_t i = 0; i < after->n_rules; i++) {
        size_t at = identities[AFTER][i].match;
        add_rule(trial, at == NO_MATCH ? NULL : &before->rules[at], &after->rules[i],
                 at != NO_MATCH && definitions_differ(identities[BEFORE][at].definition,
                                                      identities[AFTER][i].definition));
    }
    for (size_t i = 0; i < before->n_rules; i++) {
        if (identities[BEFORE][i].match == NO_MATCH)
            add_rule(trial, &before->rules[i], NULL, false);
    }
    return DQ_OK;
}

static dq_status test(const struct trial_request *request, struct trial *trial,
                      struct dq_error *err)
{
    /* An older version of the schema may lack a column that the check reads. */
    if (!(trial->tried = request->schema))
        DQ_TRY(amend_schema(request, trial, err));
    DQ_TRY(judge_both(request, trial, err));
    if (trial->state == TRIAL_TESTED && run_finished(trial->sides[AFTER]->status)) {
        DQ_TRY(check_lookups(request, trial, err));
        DQ_TRY(pair_rules(trial, err));
    }
    if (trial->state == TRIAL_TESTED && !request->only_counts)
        DQ_TRY(trial_sift(request, trial, err));
    /* The data may have changed meanwhile, which would explain an error too. */
    return trial->state == TRIAL_TESTED ? find_data(request, trial, err) : DQ_OK;
}

dq_status trial_run(const struct trial_request *request, int64_t run, struct trial *out,
                    struct dq_error *err)
{
    *out = (struct trial){.state = TRIAL_TESTED};
    dq_status rc = history_load_run(request->history, run,
                                    request->only_counts ? HISTORY_RESULTS : HISTORY_ROWS,
                                    &out->recorded, err);
    if (rc == DQ_INVALID) /* another process has just dropped it */
        return (out->recorded = run_new()) ? set_apart(out, TRIAL_CHANGED, err->message, err)
                                           : dq_no_memory(err);
    DQ_TRY(rc);
    DQ_TRY(find_data(request, out, err));
    rc = out->state == TRIAL_TESTED ? test(request, out, err) : DQ_OK;
    return rc == DQ_INVALID || rc == DQ_IO ? set_apart(out, TRIAL_UNREADABLE, err->message, err)
                                           : rc;
}

void trial_free(struct trial *trial)
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        run_free(trial->sides[side] == trial->recorded ? NULL : trial->sides[side]);
        run_free(trial->sifted[side]);
    }
    run_free(trial->recorded);
    *trial = (struct trial){0};
}
