/* One check: what its templates can name, which rows it covers, and who reduces it. */
#include "engine/rules/reduction.h"
#include "model/base/nearest.h"

enum { IMPLICIT_BINDINGS = 5 };

/* --- Bindings and expressions */

static void bind(struct reduction *r, const char *name, int kind, const json_t *value)
{
    r->bindings[r->scope.n_bindings++] = (struct expr_binding){name, kind, value};
}

dq_status reduction_bind(struct reduction *r, const char *name, int kind, json_t *value)
{
    bind(r, name, kind, arena_keep(&r->arena, value));
    return r->bindings[r->scope.n_bindings - 1].value ? DQ_OK : dq_no_memory(r->err);
}

static dq_status bind_column_facts(struct reduction *r)
{
    const struct planner *planner = r->planner;
    const struct shaped_column *column =
        r->slot == NO_SLOT ? NULL : &planner->plan->columns[r->slot];
    int source = planner_find_source(planner, r->column);
    const struct type *type = column && planner->slots[r->slot].found ? &column->type
                              : source != NO_COLUMN ? &planner->source->columns[source].type
                                                    : NULL;
    struct buffer text = {0};
    if (type)
        type_format(&text, type);
    DQ_TRY(reduction_bind(r, "column_type", BIND_VALUE,
                          type ? dq_json_from_buffer(&text) : json_null()));
    DQ_TRY(reduction_bind(r, "column_kind", BIND_VALUE,
                          dq_json_from_text(type ? type_name(type->id) : NULL)));
    return reduction_bind(r, "column_position", BIND_VALUE,
                          source == NO_COLUMN ? json_null()
                                              : json_integer(planner->table_positions[source]));
}

static dq_status bind_all(struct reduction *r)
{
    json_t *declarations = json_object_get(r->check->entry, "params"), *declaration = NULL;
    const char *name = NULL;
    size_t room = json_object_size(declarations) + IMPLICIT_BINDINGS;
    r->scope = r->planner->scope;
    if (!(r->scope.bindings = r->bindings = ARENA_NEW(&r->arena, struct expr_binding, room)))
        return dq_no_memory(r->err);
    json_object_foreach (declarations, name, declaration) {
        const json_t *value = json_object_get(r->check->params, name);
        bool names = value && (param_is(declaration, "column") || param_is(declaration, "columns"));
        bind(r, name, names ? BIND_COLUMNS : BIND_VALUE, value);
    }
    if (r->primitive == ENTRY_STRUCTURE)
        bind(r, "table_columns", BIND_VALUE,
             r->planner->rehearsal ? NULL : r->planner->table_columns);
    if (!r->column)
        return DQ_OK;
    DQ_TRY(reduction_bind(r, "column", BIND_COLUMNS, dq_json_from_text(r->column)));
    return bind_column_facts(r);
}

static dq_status note_reads(struct reduction *r, const struct expr *expr)
{
    const size_t *slots = NULL;
    size_t count = expr_columns(expr, &slots);
    for (size_t i = 0; i < count; i++)
        DQ_TRY(rule_note_read(r->planner, r->rule, slots[i]));
    return DQ_OK;
}

dq_status reduction_compile(struct reduction *r, const char *text, const struct expr **out)
{
    DQ_TRY(planner_compile(r->planner, text, &r->scope, out));
    return note_reads(r, *out);
}

dq_status reduction_condition(struct reduction *r, const char *text, const struct expr **out)
{
    if (!text)
        return dq_no_memory(r->err);
    DQ_TRY(reduction_compile(r, text, out));
    enum type_id id = expr_type(*out)->id;
    if (id != TYPE_BOOLEAN && id != TYPE_NULL && id != TYPE_ANY)
        return dq_fail(r->err, "expected a condition, but the expression gives %s", type_name(id));
    return DQ_OK;
}

/* --- Which rows take part */

const char *reduction_tested(const struct reduction *r, bool is_row_test)
{
    const char *tested = member_text(r->templates, "tested");
    if (r->check->nulls != NULLS_AS_RULE_SAYS)
        return r->check->nulls == NULLS_SKIP ? NOT_NULL : NULL;
    if (tested)
        return strcmp(tested, "TRUE") == 0 ? NULL : tested;
    return is_row_test && r->templates && (r->column || r->check->each_column) ? NOT_NULL : NULL;
}

dq_status reduction_filter(struct reduction *r, const char *tested)
{
    const char *where = r->check->where;
    const struct expr **filter = &r->rule->filter;
    dq_status rc = where ? reduction_condition(r, where, filter) : DQ_OK;
    if (rc == DQ_OK && where && has_aggregates(*filter))
        rc = dq_fail(r->err, "it cannot hold an aggregate");
    if (rc != DQ_OK)
        dq_error_prefix(r->err, "where");
    if (rc != DQ_OK || !tested)
        return rc;
    DQ_TRY(reduction_condition(
        r, where ? arena_printf(&r->arena, "(%s\n) AND (%s\n)", where, tested) : tested, filter));
    return has_aggregates(*filter) ? dq_fail(r->err, "'tested' cannot hold an aggregate") : DQ_OK;
}

static dq_status add_column(struct reduction *r, const char *name, size_t *slot)
{
    const struct planner *planner = r->planner;
    *slot = planner_find_slot(planner, name);
    if (*slot != NO_SLOT)
        return rule_note_read(r->planner, r->rule, *slot);
    if (planner->scope.open)
        return DQ_OK;
    if (!planner->rehearsal)
        return dq_fail(r->err, "the data has no column '%s'", name);
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < planner->schema->n_columns; i++)
        nearest_offer(&nearest, planner->schema->columns[i].name);
    return nearest_fail(&nearest, "column", r->err);
}

dq_status reduction_new_columns(struct reduction *r, size_t count, size_t **slots)
{
    r->rule->columns = *slots = ARENA_NEW(plan_arena(r->planner), size_t, count);
    r->rule->n_columns = count;
    return *slots ? DQ_OK : dq_no_memory(r->err);
}

dq_status reduction_set_columns(struct reduction *r, const json_t *names)
{
    size_t *slots = NULL;
    DQ_TRY(reduction_new_columns(r, json_array_size(names), &slots));
    for (size_t i = 0; i < json_array_size(names); i++)
        DQ_TRY(add_column(r, dq_json_text(json_array_get(names, i)), &slots[i]));
    return DQ_OK;
}

dq_status reduction_all_columns(struct reduction *r, size_t **slots, size_t *count)
{
    const struct planner *planner = r->planner;
    if (!(*slots = ARENA_NEW(plan_arena(planner), size_t, planner->plan->n_columns)))
        return dq_no_memory(r->err);
    for (size_t i = *count = 0; i < planner->plan->n_columns; i++) {
        const struct schema_column *declared = planner->slots[i].declared;
        if (planner->plan->columns[i].kept && !(declared && declared->is_index)) {
            (*slots)[(*count)++] = i;
            DQ_TRY(rule_note_read(r->planner, r->rule, i));
        }
    }
    return DQ_OK;
}

/* --- The check as a whole */

static const struct type *type_after(const struct type *type, const struct inner_step *step)
{
    static const struct type any = {.id = TYPE_ANY};
    if (!step)
        return type;
    type = type_after(type, step->outer);
    for (size_t i = 0; i < type->n_fields; i++) {
        if (!step->field || strcmp(type->fields[i].name, step->field) == 0)
            return &type->fields[i].type;
    }
    return &any;
}

static dq_status check_fit(struct reduction *r)
{
    const struct schema_check *check = r->check;
    bool has_subject = r->column || check->each_column;
    bool is_test =
        check->kind != CHECK_SQL && (r->primitive < ENTRY_KEY || r->primitive == ENTRY_AS_ITS_TEST);
    if (check->entry && !has_subject && entry_scope(check->entry) == SCOPE_COLUMN)
        return dq_fail(r->err, "the rule is for a column: put it there, or give it a 'column'");
    if (!is_test && (check->group_by || check->each_column || check->nulls >= NULLS_PASS))
        return dq_fail(r->err, "'group_by', 'each_column' and 'nulls' are for tests of values");
    if (check->nulls != NULLS_AS_RULE_SAYS && !has_subject)
        return dq_fail(r->err, "'nulls' is for a check of a column");
    if (check->group_by && (check->inner || check->each_column))
        return dq_fail(r->err, "this check cannot have a 'group_by'");
    if (check->inner && !is_test && r->primitive != ENTRY_KEY)
        return dq_fail(r->err, "this cannot be an inner check");
    return check->entry ? entry_check_type(check->entry, r->type, r->err) : DQ_OK;
}

static dq_status reduce(struct reduction *r)
{
    static reducer *const reducers[] = {
        [ENTRY_ROW] = reduce_test,         [ENTRY_AGGREGATE] = reduce_test,
        [ENTRY_AS_ITS_TEST] = reduce_test, [ENTRY_KEY] = reduce_key,
        [ENTRY_ORDER] = reduce_order,      [ENTRY_FOREIGN_KEY] = reduce_foreign_key,
        [ENTRY_NEW_KEY] = reduce_new_key,  [ENTRY_STRUCTURE] = reduce_structure,
    };
    DQ_TRY(check_fit(r));
    if (r->column && r->primitive != ENTRY_STRUCTURE) {
        DQ_TRY(r->slot == NO_SLOT ? add_column(r, r->column, &r->slot)
                                  : rule_note_read(r->planner, r->rule, r->slot));
        if (r->slot != NO_SLOT && r->planner->slots[r->slot].state != SLOT_READY)
            return DQ_OK;
    }
    DQ_TRY(bind_all(r));
    return r->check->kind == CHECK_SQL ? reduce_query(r) : reducers[r->primitive](r);
}

dq_status plan_check(struct planner *planner, const struct schema_check *check, size_t slot,
                     struct rule *rule)
{
    static const struct type any = {.id = TYPE_ANY};
    struct reduction r = {
        .planner = planner,
        .err = planner->err,
        .check = check,
        .rule = rule,
        .column = rule->result.column,
        .slot = slot,
        .type = slot == NO_SLOT ? &any : type_after(&planner->fields[slot].type, check->inner),
    };
    r.templates = check->entry ? entry_case(check->entry, r.type) : NULL;
    r.primitive = entry_primitive(r.templates);
    dq_status rc = reduce(&r);
    arena_free(&r.arena);
    return rc;
}
