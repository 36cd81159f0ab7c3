/* The rules of a plan, in the report's order, and the verdicts that need no row. */
#include <stdlib.h>

#include "engine/rules/plan.h"
#include "engine/rules/planner.h"
#include "engine/rules/template.h"

dq_status planner_own(struct planner *planner, struct expr *expr)
{
    planner->plan->reads_clock |= expr && expr_reads_clock(expr);
    buffer_append(&planner->plan->exprs, &expr, sizeof expr);
    if (planner->plan->exprs.failed)
        expr_free(expr);
    return buffer_status(&planner->plan->exprs, planner->err);
}

/* Those that were added since the buffer had this size. */
static void free_exprs(struct plan *plan, size_t size)
{
    struct expr **exprs = (void *)plan->exprs.data;
    for (size_t i = size / sizeof *exprs; i < plan->exprs.size / sizeof *exprs; i++)
        expr_free(exprs[i]);
    plan->exprs.size = size;
}

dq_status planner_compile(struct planner *planner, const char *text, const struct expr_scope *scope,
                          const struct expr **out)
{
    struct expr *expr = NULL;
    DQ_TRY(expr_compile(text, scope, &expr, planner->err));
    DQ_TRY(planner_own(planner, expr));
    *out = expr;
    return DQ_OK;
}

static dq_status claim_id(struct planner *planner, const char *wanted, const char **id)
{
    json_t *repeats = wanted ? json_object_get(planner->ids, wanted) : NULL;
    for (*id = wanted; *id && json_object_get(planner->ids, *id);) {
        json_integer_set(repeats, json_integer_value(repeats) + 1);
        *id = arena_printf(plan_arena(planner), "%s__%lld", wanted, json_integer_value(repeats));
    }
    if (!*id || json_object_set_new_nocheck(planner->ids, *id, json_integer(0)))
        return dq_no_memory(planner->err);
    return DQ_OK;
}

dq_status planner_add_rule(struct planner *planner, const char *column, const char *name,
                           struct rule **out)
{
    struct arena *arena = plan_arena(planner);
    struct rule *rule = *out = &planner->plan->rules[planner->plan->n_rules++];
    planner->blocker = NO_SLOT;
    rule->mostly = 1;
    rule->result.column = column;
    rule->result.failed = rule->result.tested = COUNT_UNKNOWN;
    if (!(rule->result.columns = arena_keep(arena, json_array())))
        return dq_no_memory(planner->err);
    return claim_id(planner, column ? arena_printf(arena, "%s|%s", column, name) : name,
                    &rule->result.id);
}

dq_status rule_note_read(struct planner *planner, struct rule *rule, size_t slot)
{
    struct slot *read = &planner->slots[slot];
    if (read->last_reader == rule)
        return DQ_OK;
    read->last_reader = rule;
    /* A required column weighs more than an optional one, which leaves the run whole. */
    if (read->state != SLOT_READY && (planner->blocker == NO_SLOT || read->state != SLOT_ABSENT))
        planner->blocker = slot;
    json_t *name = dq_json_from_text(planner->plan->columns[slot].name);
    return dq_json_push(rule->result.columns, name, planner->err);
}

void rule_settle(struct rule *rule, enum rule_status status, const char *reason)
{
    *rule = (struct rule){.result = rule->result, .mostly = 1, .warns = rule->warns};
    rule->result.status = status == RULE_FAILED && rule->warns ? RULE_WARNED : status;
    rule->result.reason = reason;
}

static void leave_out(struct rule *rule, const char *reason)
{
    rule_settle(rule, RULE_SKIPPED, reason);
    rule->result.left_out = true;
}

dq_status rule_skip_if_blocked(struct planner *planner, struct rule *rule)
{
    static const char *const faults[] = {[SLOT_MISSING] = "is missing",
                                         [SLOT_MISTYPED] = "has another type",
                                         [SLOT_ABSENT] = "is optional and absent"};
    if (planner->blocker == NO_SLOT)
        return DQ_OK;
    enum slot_state state = planner->slots[planner->blocker].state;
    rule_settle(rule, RULE_SKIPPED,
                arena_printf(plan_arena(planner), "column '%s' %s",
                             planner->plan->columns[planner->blocker].name, faults[state]));
    rule->result.inapplicable = state == SLOT_ABSENT;
    return rule->result.reason ? DQ_OK : dq_no_memory(planner->err);
}

/* Under a pattern, each matching column's rule has its own definition. */
static dq_status describe(struct planner *planner, const struct schema_check *check,
                          struct rule *rule)
{
    struct rule_result *result = &rule->result;
    rule->mostly = check->mostly;
    rule->warns = check->warns;
    result->expects = check->expects;
    result->definition = check->definition;
    if (planner->rehearsal || !check->column || strcmp(check->column, result->column) == 0)
        return DQ_OK;
    result->definition = arena_keep(plan_arena(planner), json_object());
    if (json_object_update(result->definition, check->definition) != 0)
        return dq_no_memory(planner->err);
    return dq_json_put(result->definition, "column", dq_json_from_text(result->column),
                       planner->err);
}

static dq_status reduce(struct planner *planner, const struct schema_check *check, size_t slot,
                        struct rule *rule)
{
    dq_status rc = DQ_OK;
    if (check->kind == CHECK_SKIP)
        rule_settle(rule, RULE_SKIPPED, check->text);
    if (check->kind != CHECK_SKIP)
        rc = plan_check(planner, check, slot, rule);
    else if (slot != NO_SLOT)
        rc = rule_note_read(planner, rule, slot);
    if (rc == DQ_INVALID && !planner->rehearsal) {
        rule_settle(rule, rule_unevaluated(rule),
                    arena_strdup(plan_arena(planner), planner->err->message));
        rc = rule->result.reason ? DQ_OK : dq_no_memory(planner->err);
    }
    return rc == DQ_OK ? rule_skip_if_blocked(planner, rule) : rc;
}

/* `slot` is that of the column that the check stands under, if any. */
static dq_status add_check(struct planner *planner, const struct schema_check *check, size_t slot)
{
    const struct plan_options *options = planner->options;
    const char *column = slot == NO_SLOT ? check->column : planner->plan->columns[slot].name;
    struct rule *rule = NULL;
    if (column && slot == NO_SLOT)
        slot = planner_find_slot(planner, column);
    DQ_TRY(planner_add_rule(planner, column, check->name, &rule));
    DQ_TRY(describe(planner, check, rule));
    if (json_array_size(options->tags) &&
        !tags_select(options->tags, options->all_tags, check->tags)) {
        leave_out(rule, "the tags do not select it");
        return DQ_OK;
    }
    planner->n_selected++;
    size_t exprs_before = planner->plan->exprs.size;
    const json_t *verdict = json_object_get(options->supplied, rule->result.id);
    dq_status rc =
        verdict ? rule_supply(planner, verdict, slot, rule) : reduce(planner, check, slot, rule);
    rule->drops = check->drops && rule_names_rows(rule);
    if (rc == DQ_OK && planner->rehearsal) {
        rc = rehearsal_learn(planner, check, rule);
        free_exprs(planner->plan, exprs_before);
    }
    if (rc != DQ_OK && json_object_size(check->params) > 0)
        dq_error_prefix(planner->err, "%s", check->expects);
    if (rc != DQ_OK)
        dq_error_prefix(planner->err, "check '%s'", check->name);
    if (rc != DQ_OK && column)
        dq_error_prefix(planner->err, "column '%s'", column);
    return rc;
}

static dq_status add_checks(struct planner *planner)
{
    const struct schema *schema = planner->schema;
    size_t count = 0, room = schema->n_checks + planner->source->n_columns + 2;
    const struct match *matches = planner_matches(planner, &count);
    for (size_t i = 0; i < count; i++)
        room += matches[i].declared->n_checks + 2;
    room += schema->extra_columns == EXTRA_FAIL ? planner->source->n_columns : 0;
    planner->plan->rules = ARENA_NEW(plan_arena(planner), struct rule, room);
    planner->ids = arena_keep(&planner->arena, json_object());
    if (!planner->plan->rules || !planner->ids)
        return dq_no_memory(planner->err);
    for (size_t i = 0; i < schema->n_checks; i++)
        DQ_TRY(add_check(planner, &schema->checks[i], NO_SLOT));
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < matches[i].declared->n_checks; j++)
            DQ_TRY(add_check(planner, &matches[i].declared->checks[j], matches[i].slot));
    }
    return DQ_OK;
}

static dq_status find_key(struct planner *planner)
{
    struct plan *plan = planner->plan;
    size_t *key = ARENA_NEW(&plan->arena, size_t, planner->schema->n_columns), count = 0;
    if (!key)
        return dq_no_memory(planner->err);
    for (size_t i = 0; i < planner->schema->n_columns; i++) {
        if (!planner->schema->columns[i].primary_key)
            continue;
        key[count] = planner_find_slot(planner, planner->schema->columns[i].name);
        if (planner->slots[key[count++]].state != SLOT_READY)
            return DQ_OK;
    }
    plan->key = key;
    plan->n_key = count;
    return DQ_OK;
}

static dq_status check_options_were_used(struct planner *planner)
{
    const char *id = NULL;
    json_t *verdict = NULL;
    if (json_array_size(planner->options->tags) && planner->n_selected == 0)
        return dq_fail(planner->err, "the tags select no check of the schema");
    json_object_foreach ((json_t *)planner->options->supplied, id, verdict) {
        if (!json_object_get(planner->ids, id))
            return dq_fail(planner->err, "a verdict was supplied for '%s', which is no check", id);
    }
    return DQ_OK;
}

static dq_status complete(struct planner *planner)
{
    struct plan *plan = planner->plan;
    DQ_TRY(plan_structure(planner));
    DQ_TRY(check_options_were_used(planner));
    plan->failed_cast_hides_row = planner->schema->failed_cast_hides_row;
    plan->reads_rows = !planner->options->structure_only;
    for (struct rule *rule = plan->rules; rule < plan->rules + plan->n_rules; rule++) {
        if (!plan->reads_rows && rule->primitive != PRIMITIVE_SETTLED)
            leave_out(rule, "no rows are read at depth schema");
        else if (!plan->reads_rows && rule->result.status == RULE_SKIPPED)
            leave_out(rule, rule->result.reason);
        DQ_TRY(dq_json_hash(rule->result.definition, &rule->result.definition_hash, planner->err));
    }
    return find_key(planner);
}

dq_status planner_run(struct planner *planner, struct plan **out)
{
    *out = NULL;
    if (!(planner->plan = calloc(1, sizeof *planner->plan)))
        return dq_no_memory(planner->err);
    dq_status rc = plan_columns(planner);
    if (rc == DQ_OK)
        rc = add_checks(planner);
    if (rc == DQ_OK && !planner->rehearsal)
        rc = complete(planner);
    buffer_free(&planner->matches);
    arena_free(&planner->arena);
    if (rc == DQ_OK)
        *out = planner->plan;
    else
        plan_free(planner->plan);
    return rc;
}

dq_status plan_build(const struct schema *schema, const struct source *source,
                     const struct plan_options *options, struct plan **out, struct dq_error *err)
{
    struct planner planner = {.schema = schema, .source = source, .options = options, .err = err};
    *out = NULL;
    DQ_TRY(tags_check(options->tags, err));
    DQ_TRY(planner_run(&planner, out));
    (*out)->source = source;
    (*out)->supplied = options->supplied;
    return DQ_OK;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    free_exprs(plan, 0);
    buffer_free(&plan->exprs);
    arena_free(&plan->arena);
    free(plan);
}
