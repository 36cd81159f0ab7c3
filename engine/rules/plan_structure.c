/* The rules about columns themselves. Those that pass are listed too, so that a repair shows. */
#include "engine/rules/planner.h"
#include "model/base/nearest.h"

/* How many missing columns get a look for a misspelt one, and how far off that may be. */
enum { SUGGESTION_LIMIT = 20, SUGGESTION_DISTANCE = 2 };

static dq_status add_structure(struct planner *planner, const char *column, const char *name,
                               const char *expects, struct rule **out)
{
    DQ_TRY(planner_add_rule(planner, column, name, out));
    struct rule_result *result = &(*out)->result;
    result->expects = expects;
    result->definition = arena_keep(plan_arena(planner), json_pack("{ss}", "rule", name));
    if (!expects || !result->definition)
        return dq_no_memory(planner->err);
    return column
               ? dq_json_put(result->definition, "column", dq_json_from_text(column), planner->err)
               : DQ_OK;
}

static const char *expected_types(struct planner *planner, const struct match *match)
{
    struct buffer text = {0};
    if (match->declared)
        schema_format_types(&text, match->declared);
    else
        buffer_puts(&text, "one type in every file");
    return arena_take_text(plan_arena(planner), &text);
}

static dq_status define_dtype(struct planner *planner, const struct schema_column *declared,
                              struct rule *rule)
{
    json_t *definition = rule->result.definition;
    rule->drops = declared->drops;
    DQ_TRY(dq_json_put(definition, "type", dq_json_from_text(rule->result.expects), planner->err));
    if (planner_casts(planner, declared))
        DQ_TRY(dq_json_put(definition, "cast", json_true(), planner->err));
    if (declared->drops)
        DQ_TRY(dq_json_put(definition, "drops", json_true(), planner->err));
    return schema_define_reading(declared, definition, planner->err);
}

static dq_status fail_dtype(struct planner *planner, const struct slot *slot, struct rule *rule)
{
    rule_settle(rule, RULE_FAILED, slot->reason ? slot->reason : "it has another type");
    const char *found = slot->found ? type_text(plan_arena(planner), slot->found) : "";
    rule->result.observed =
        found ? arena_keep(plan_arena(planner), dq_json_from_text(found)) : NULL;
    return rule->result.observed ? DQ_OK : dq_no_memory(planner->err);
}

static dq_status add_dtype(struct planner *planner, const struct match *match)
{
    const struct slot *slot = &planner->slots[match->slot];
    const struct shaped_column *column = &planner->plan->columns[match->slot];
    struct rule *rule = NULL;
    bool takes_any = !match->declared || match->declared->type.id == TYPE_ANY;
    const json_t *verdict = NULL;
    DQ_TRY(planner_type_verdict(planner, column->name, &verdict));
    if (takes_any && slot->state != SLOT_MISTYPED && !verdict &&
        !(slot->casts && column->source != NO_COLUMN &&
          column_has_strays(&planner->source->columns[column->source])))
        return DQ_OK;
    DQ_TRY(add_structure(planner, column->name, "dtype", expected_types(planner, match), &rule));
    if (match->declared)
        DQ_TRY(define_dtype(planner, match->declared, rule));
    DQ_TRY(rule_note_read(planner, rule, match->slot));
    bool shaped_by_another = slot->state == SLOT_READY && match->declared != slot->declared;
    if (slot->state == SLOT_MISTYPED ||
        (shaped_by_another && !schema_accepts(match->declared, &column->type)))
        return fail_dtype(planner, slot, rule);
    if (slot->casts) {
        rule->primitive = PRIMITIVE_CAST;
        rule->columns = (const void *)arena_copy(plan_arena(planner), &match->slot, sizeof(size_t));
        rule->n_columns = 1;
        if (!rule->columns)
            return dq_no_memory(planner->err);
    }
    return rule_skip_if_blocked(planner, rule);
}

/* In a file without a header, the names are a row's values. */
static bool may_name_others(const struct schema *schema)
{
    for (size_t i = 0; i < schema->n_columns; i++) {
        if (schema->columns[i].sensitive)
            return false;
    }
    return true;
}

/* A column that was renamed is among those that the schema does not declare. */
static const char *name_others(struct planner *planner, const char *reason)
{
    enum { NAMED = 3 };
    struct buffer text = {0};
    size_t count = 0;
    buffer_puts(&text, reason);
    for (size_t i = 0; i < planner->source->n_columns; i++) {
        if (!planner->claimed[i] && ++count <= NAMED)
            buffer_printf(&text, "%s'%s'", count == 1 ? "; it has the undeclared " : ", ",
                          planner->source->columns[i].name);
    }
    if (count > NAMED)
        buffer_printf(&text, " and %zu more", count - NAMED);
    return arena_take_text(plan_arena(planner), &text);
}

static const char *suggest(struct planner *planner, const char *name, const char *reason)
{
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < planner->source->n_columns; i++) {
        if (!planner->claimed[i])
            nearest_offer(&nearest, planner->source->columns[i].name);
    }
    if (!nearest.best || nearest.distance > DQ_MIN(SUGGESTION_DISTANCE, strlen(name) / 3))
        return may_name_others(planner->schema) ? name_others(planner, reason) : reason;
    return arena_printf(plan_arena(planner), "%s, but it has '%s'", reason, nearest.best);
}

static dq_status add_missing(struct planner *planner, const struct match *match, size_t *n_failed)
{
    const struct schema_column *declared = match->declared;
    const struct slot *slot = &planner->slots[match->slot];
    struct rule *rule = NULL;
    if (slot->state != SLOT_MISSING && !schema_demands(planner->schema, declared))
        return DQ_OK;
    DQ_TRY(add_structure(planner, declared->name, "missing", "present", &rule));
    if (declared->pattern)
        DQ_TRY(dq_json_put(rule->result.definition, "pattern", dq_json_from_text(declared->pattern),
                           planner->err));
    if (slot->state != SLOT_MISSING)
        return DQ_OK;
    bool may_be_misspelt = !slot->found && !declared->pattern && ++*n_failed <= SUGGESTION_LIMIT;
    rule_settle(rule, RULE_FAILED,
                may_be_misspelt ? suggest(planner, declared->name, slot->reason) : slot->reason);
    return rule->result.reason ? DQ_OK : dq_no_memory(planner->err);
}

/* One rule for each declared entry: a pattern fails if any of its columns is missing anywhere. */
static dq_status add_all_missing(struct planner *planner)
{
    size_t count = 0, n_failed = 0;
    const struct match *matches = planner_matches(planner, &count);
    for (size_t i = 0; i < count;) {
        const struct match *worst = &matches[i];
        for (; i < count && matches[i].declared == worst->declared; i++)
            worst = planner->slots[matches[i].slot].state == SLOT_MISSING ? &matches[i] : worst;
        DQ_TRY(add_missing(planner, worst, &n_failed));
    }
    return DQ_OK;
}

static dq_status add_extra(struct planner *planner, size_t source)
{
    struct rule *rule = NULL;
    DQ_TRY(add_structure(planner, planner->source->columns[source].name, "extra", "absent", &rule));
    rule_settle(rule, RULE_FAILED, "the schema does not declare it");
    return DQ_OK;
}

static dq_status define_order(struct planner *planner, json_t *definition)
{
    const struct schema *schema = planner->schema;
    DQ_TRY(dq_json_put(definition, "columns", json_array(), planner->err));
    for (size_t i = 0; i < schema->n_columns; i++) {
        if (!schema->columns[i].is_index &&
            json_array_append_new(json_object_get(definition, "columns"),
                                  dq_json_from_text(schema->columns[i].name)))
            return dq_no_memory(planner->err);
    }
    return DQ_OK;
}

static dq_status add_order(struct planner *planner)
{
    const struct plan *plan = planner->plan;
    const struct shaped_column *last = NULL;
    struct rule *rule = NULL;
    DQ_TRY(add_structure(planner, NULL, "column_order", "columns in the schema's order", &rule));
    DQ_TRY(define_order(planner, rule->result.definition));
    for (size_t i = 0; i < plan->n_columns; i++) {
        const struct shaped_column *column = &plan->columns[i];
        const struct schema_column *declared = planner->slots[i].declared;
        if (!declared || declared->is_index || column->source == NO_COLUMN)
            continue;
        if (last && column->source < last->source) {
            rule_settle(rule, RULE_FAILED,
                        arena_printf(plan_arena(planner), "'%s' comes before '%s'", column->name,
                                     last->name));
            return rule->result.reason ? DQ_OK : dq_no_memory(planner->err);
        }
        last = column;
    }
    return DQ_OK;
}

/* Why the levels that pandas stored are not the declared ones; NULL if they are. A declared level
 * that is not among them is left to its own rule. */
static const char *index_fault(const struct planner *planner)
{
    const struct source *source = planner->source;
    size_t count = 0, next = 0, stored = 0, declared = 0;
    const struct match *matches = planner_matches(planner, &count);
    for (size_t i = 0; i < source->n_columns; i++)
        stored += source->columns[i].is_index;
    for (size_t i = 0; i < count; i++) {
        int level = planner->plan->columns[matches[i].slot].source;
        if (!matches[i].declared->is_index)
            continue;
        declared++;
        while (next < source->n_columns && !source->columns[next].is_index)
            next++;
        if (planner->schema->index_ordered && level != NO_COLUMN &&
            source->columns[level].is_index && (size_t)level != next)
            return "the index has its levels in another order";
        next++;
    }
    return planner->schema->index_strict && stored > declared ? "the index has further levels"
                                                              : NULL;
}

static dq_status add_index_levels(struct planner *planner)
{
    const struct schema *schema = planner->schema;
    struct rule *rule = NULL;
    DQ_TRY(add_structure(planner, NULL, "index_levels", "the schema's index levels", &rule));
    json_t *definition = rule->result.definition;
    DQ_TRY(dq_json_put(definition, "ordered", json_boolean(schema->index_ordered), planner->err));
    DQ_TRY(dq_json_put(definition, "strict", json_boolean(schema->index_strict), planner->err));
    const char *fault = index_fault(planner);
    if (fault)
        rule_settle(rule, RULE_FAILED, fault);
    return DQ_OK;
}

static dq_status add_structure_rules(struct planner *planner)
{
    size_t count = 0;
    const struct match *matches = planner_matches(planner, &count);
    for (size_t i = 0; i < count; i++)
        DQ_TRY(add_dtype(planner, &matches[i]));
    for (size_t i = 0; i < planner->plan->n_columns; i++) {
        if (!planner->slots[i].declared)
            DQ_TRY(add_dtype(planner, &(struct match){.slot = i}));
    }
    DQ_TRY(add_all_missing(planner));
    for (size_t i = 0; i < planner->source->n_columns; i++) {
        if (planner->schema->extra_columns == EXTRA_FAIL && !planner->claimed[i])
            DQ_TRY(add_extra(planner, i));
    }
    if (planner->schema->index_ordered || planner->schema->index_strict)
        DQ_TRY(add_index_levels(planner));
    return planner->schema->ordered ? add_order(planner) : DQ_OK;
}

dq_status plan_structure(struct planner *planner)
{
    struct plan *plan = planner->plan;
    size_t first = plan->n_rules;
    DQ_TRY(add_structure_rules(planner));
    for (struct rule *rule = plan->rules + first; rule < plan->rules + plan->n_rules; rule++) {
        const json_t *verdict = json_object_get(planner->options->supplied, rule->result.id);
        if (!verdict || (rule->primitive == PRIMITIVE_CAST && dq_json_member(verdict, "column")))
            continue;
        rule->drops = json_is_true(dq_json_member(rule->result.definition, "drops"));
        DQ_TRY(rule_supply(planner, verdict, NO_SLOT, rule));
    }
    return DQ_OK;
}
