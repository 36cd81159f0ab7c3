/* Checks that compare a row with others: keys, order and queries. */
#include "engine/rules/reduction.h"
#include "engine/rules/sql_sandbox.h"
#include "engine/rules/template.h"

static dq_status set_key(struct reduction *r, enum primitive primitive)
{
    const json_t *names = entry_key_names(r->check->entry, r->check->params);
    size_t *slots = NULL;
    r->rule->primitive = primitive;
    if (json_array_size(names) > 0) {
        DQ_TRY(reduction_set_columns(r, names));
    } else if (names) {
        DQ_TRY(reduction_all_columns(r, &slots, &r->rule->n_columns));
        r->rule->columns = slots;
    } else if (r->column) {
        DQ_TRY(reduction_new_columns(r, 1, &slots));
        slots[0] = r->slot;
    } else {
        return dq_fail(r->err, "the rule needs its columns");
    }
    return reduction_filter(r, reduction_tested(r, false));
}

/* A struct's field is unique among all rows, as a column of its own. */
static dq_status reduce_field_key(struct reduction *r)
{
    struct buffer text = {0};
    size_t *slots = NULL;
    template_write_subject(&text, r->column, r->check->inner);
    const char *field = arena_take_text(plan_arena(r->planner), &text);
    if (!field)
        return dq_no_memory(r->err);
    r->rule->primitive = PRIMITIVE_KEY;
    DQ_TRY(reduction_new_columns(r, 1, &slots));
    DQ_TRY(plan_helper_column(r->planner, field, NO_COLUMN, field, &slots[0]));
    r->planner->plan->columns[slots[0]].sensitive = r->planner->plan->columns[r->slot].sensitive;
    return reduction_filter(r, NOT_NULL);
}

dq_status reduce_key(struct reduction *r)
{
    static const char *const copies[] = {"first", "last", NULL};
    struct buffer text = {0};
    r->rule->spare = SPARE_FIRST + member_choice(r->check->params, "spare", copies, -1);
    if (!r->check->inner)
        return set_key(r, PRIMITIVE_KEY);
    if (!template_last_list(r->check->inner))
        return reduce_field_key(r);
    template_unique_within(&text, r->column, r->check->inner);
    return reduce_inner_text(r, &text);
}

static dq_status set_lookup_key(struct reduction *r, enum primitive primitive)
{
    const json_t *names = entry_key_names(r->check->entry, r->check->params);
    if (names && json_array_size(names) == 0)
        return dq_fail(r->err, "the rule needs its columns");
    return set_key(r, primitive);
}

dq_status reduce_foreign_key(struct reduction *r)
{
    const json_t *references = json_object_get(r->check->params, "references");
    const json_t *theirs = dq_json_member(references, "columns"),
                 *ours = entry_key_names(r->check->entry, r->check->params);
    struct rule *rule = r->rule;
    DQ_TRY(set_lookup_key(r, PRIMITIVE_FOREIGN_KEY));
    if (theirs && json_array_size(theirs) != rule->n_columns)
        return dq_fail(r->err, "the key has %zu columns but references %zu", rule->n_columns,
                       json_array_size(theirs));
    const char **names = ARENA_NEW(plan_arena(r->planner), const char *, rule->n_columns);
    if (!names)
        return dq_no_memory(r->err);
    for (size_t i = 0; i < rule->n_columns; i++)
        names[i] =
            theirs || ours ? dq_json_text(json_array_get(theirs ? theirs : ours, i)) : r->column;
    rule->parent.path = member_text(references, "source");
    rule->parent.table = member_text(references, "table");
    rule->parent.columns = names;
    return DQ_OK;
}

dq_status reduce_new_key(struct reduction *r)
{
    json_int_t within = json_integer_value(json_object_get(r->check->params, "within"));
    if (within < 1 || within > WITHIN_LIMIT)
        return dq_fail(r->err, "'within' must be a whole number from 1 to %d", WITHIN_LIMIT);
    r->rule->within = (size_t)within;
    return set_lookup_key(r, PRIMITIVE_NEW_KEY);
}

dq_status reduce_order(struct reduction *r)
{
    r->rule->descending = member_flag(r->check->entry, "descending", false);
    r->rule->strict = member_flag(r->check->params, "strictly", false);
    return set_key(r, PRIMITIVE_ORDER);
}

/* --- SQL */

/* `states` has a bit for each enum slot_state whose columns the query may read. */
static dq_status check_query(struct reduction *r, unsigned states)
{
    const struct planner *planner = r->planner;
    const char **names = ARENA_NEW(&r->arena, const char *, planner->plan->n_columns);
    size_t count = 0;
    if (!names)
        return dq_no_memory(r->err);
    for (size_t i = 0; i < planner->plan->n_columns; i++) {
        if (states & 1U << planner->slots[i].state)
            names[count++] = planner->plan->columns[i].name;
    }
    return sql_rule_check(r->check->text, names, count, r->err);
}

dq_status reduce_query(struct reduction *r)
{
    if (r->check->where)
        return dq_fail(r->err, "put the condition of a 'sql' check in its query, not in 'where'");
    r->rule->primitive = PRIMITIVE_SQL;
    r->rule->sql = r->check->text;
    dq_status rc = check_query(r, 1U << SLOT_READY);
    if (rc != DQ_INVALID)
        return rc;
    /* The data may yet bring a column that the schema does not declare. */
    if (r->planner->scope.open && strstr(r->err->message, "no such column"))
        return DQ_OK;
    DQ_TRY(check_query(r, ~0U));
    rc = check_query(r, 1U << SLOT_READY | 1U << SLOT_ABSENT);
    rule_settle(r->rule, RULE_SKIPPED,
                rc == DQ_OK ? "it reads a column that is optional and absent"
                            : "it reads a column that is missing or has another type");
    r->rule->result.inapplicable = rc == DQ_OK;
    return rc == DQ_INVALID ? DQ_OK : rc;
}
