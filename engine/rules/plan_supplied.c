/* Verdicts that were reached elsewhere, in place of a rule's own. */
#include "engine/rules/planner.h"
#include "model/base/members.h"

enum { VERDICT_ERROR = RULE_SKIPPED + 1 }; /* supplied for a rule that could not be evaluated */

static const char *const statuses[] = {
    [RULE_PASSED] = "passed",   [RULE_WARNED] = "warned",  [RULE_FAILED] = "failed",
    [RULE_SKIPPED] = "skipped", [VERDICT_ERROR] = "error", NULL};

static const struct member verdict_members[] = {
    {.key = "status", .kind = MEMBER_TEXT, .required = true, .choices = statuses},
    {.key = "failed", .kind = MEMBER_NUMBER},
    {.key = "tested", .kind = MEMBER_NUMBER},
    {.key = "observed", .kind = MEMBER_ANY},
    {.key = "reason", .kind = MEMBER_TEXT},
    {0},
};

/* The name of a column of verdicts, as an expression. */
static dq_status quote_verdicts(struct planner *planner, const char *name, const char **out)
{
    int source = planner_find_source(planner, name);
    if (source == NO_COLUMN || planner->source->columns[source].type.id != TYPE_BOOLEAN)
        return dq_fail(planner->err, "the data has no Boolean column '%s'", name);
    struct buffer text = {0};
    buffer_put_name(&text, name);
    *out = arena_take_text(&planner->arena, &text);
    return *out ? DQ_OK : dq_no_memory(planner->err);
}

static dq_status supply_column(struct planner *planner, const char *name, struct rule *rule)
{
    const char *test = NULL;
    DQ_TRY(quote_verdicts(planner, name, &test));
    int source = planner_find_source(planner, name);
    size_t slot = planner_find_slot(planner, name);
    if (slot == NO_SLOT)
        DQ_TRY(plan_helper_column(planner, planner->source->columns[source].name, source, NULL,
                                  &slot));
    const char *tested = arena_printf(&planner->arena, "%s IS NOT NULL", test);
    if (!tested)
        return dq_no_memory(planner->err);
    rule->primitive = PRIMITIVE_ROW;
    rule->n_columns = 0;
    rule->result.status = RULE_PASSED;
    rule->result.reason = NULL;
    rule->result.observed = NULL;
    DQ_TRY(planner_compile(planner, tested, &planner->scope, &rule->filter));
    return planner_compile(planner, test, &planner->scope, &rule->test);
}

static int64_t supplied_count(const json_t *verdict, const char *key)
{
    const json_t *count = dq_json_member(verdict, key);
    return json_is_integer(count) ? DQ_MAX(json_integer_value(count), COUNT_UNKNOWN)
                                  : COUNT_UNKNOWN;
}

dq_status rule_supply(struct planner *planner, const json_t *verdict, size_t slot,
                      struct rule *rule)
{
    if (slot != NO_SLOT)
        DQ_TRY(rule_note_read(planner, rule, slot));
    if (member_text(verdict, "column"))
        return supply_column(planner, member_text(verdict, "column"), rule);
    DQ_TRY(members_check(verdict, verdict_members, NULL, planner->err));
    int status = member_choice(verdict, "status", statuses, RULE_SKIPPED);
    rule_settle(rule, status == VERDICT_ERROR ? rule_unevaluated(rule) : (enum rule_status)status,
                member_text(verdict, "reason"));
    rule->result.failed = supplied_count(verdict, "failed");
    rule->result.tested = supplied_count(verdict, "tested");
    rule->result.observed = dq_json_member(verdict, "observed");
    return DQ_OK;
}

dq_status planner_type_verdict(struct planner *planner, const char *column, const json_t **out)
{
    *out = NULL;
    if (json_object_size(planner->options->supplied) == 0)
        return DQ_OK;
    const char *id = arena_printf(&planner->arena, "%s|dtype", column);
    if (!id)
        return dq_no_memory(planner->err);
    *out = json_object_get(planner->options->supplied, id);
    return DQ_OK;
}

dq_status planner_supply_typed_rows(struct planner *planner, const char *name, size_t slot)
{
    const char *test = NULL;
    DQ_TRY(quote_verdicts(planner, name, &test));
    planner->slots[slot].casts = true;
    return planner_compile(planner, test, &planner->source_scope,
                           &planner->plan->columns[slot].typed);
}
