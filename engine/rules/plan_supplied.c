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

static dq_status supply_column(struct planner *planner, const char *name, struct rule *rule)
{
    int source = planner_find_source(planner, name);
    size_t slot = planner_find_slot(planner, name);
    if (source == NO_COLUMN || planner->source->columns[source].type.id != TYPE_BOOLEAN)
        return dq_fail(planner->err, "the data has no Boolean column '%s'", name);
    if (slot == NO_SLOT)
        DQ_TRY(plan_helper_column(planner, planner->source->columns[source].name, source, NULL,
                                  &slot));
    struct buffer text = {0};
    buffer_put_name(&text, name);
    const char *test = arena_take_text(&planner->arena, &text);
    const char *tested = test ? arena_printf(&planner->arena, "%s IS NOT NULL", test) : NULL;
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

dq_status planner_type_verdict(struct planner *planner, const char *column, enum type_verdict *out)
{
    *out = TYPE_UNJUDGED;
    if (json_object_size(planner->options->supplied) == 0)
        return DQ_OK;
    const char *id = arena_printf(&planner->arena, "%s|dtype", column);
    if (!id)
        return dq_no_memory(planner->err);
    const json_t *verdict = json_object_get(planner->options->supplied, id);
    if (member_text(verdict, "column"))
        *out = TYPE_FAILS_ROWS;
    else if (verdict)
        *out =
            dq_json_is_word(dq_json_member(verdict, "status"), "passed") ? TYPE_PASSES : TYPE_FAILS;
    return DQ_OK;
}
