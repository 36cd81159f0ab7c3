/* Planning against a source that is made up from the schema, to find its mistakes. */
#include "engine/rules/planner.h"

static bool is_open(const struct type *type)
{
    bool is_nested = type_storage(type) == STORAGE_LIST || type->id == TYPE_STRUCT;
    return (is_nested && type->n_fields == 0) ||
           (type->id == TYPE_DATETIME && type->unit == UNIT_ANY);
}

dq_status plan_rehearsal_type(struct arena *arena, const struct schema_column *column,
                              struct type *out, struct dq_error *err)
{
    bool is_one_kind = true;
    for (size_t i = 1; i < column->n_types; i++)
        is_one_kind &= column->types[i].id == column->type.id;
    *out = (struct type){.id = TYPE_ANY};
    return is_one_kind && !is_open(&column->type) ? type_concrete(arena, &column->type, out, err)
                                                  : DQ_OK;
}

/* A source with the declared columns. What `parse` starts from may have any type. */
static dq_status make_stand_in(const struct schema *schema, struct source *source,
                               struct dq_error *err)
{
    source->n_columns = schema->n_columns;
    if (!(source->columns = ARENA_NEW(&source->arena, struct source_column, schema->n_columns)))
        return dq_no_memory(err);
    for (size_t i = 0; i < schema->n_columns; i++) {
        const struct schema_column *column = &schema->columns[i];
        source->columns[i] = (struct source_column){.name = column->name, .untyped = true};
        if (!column->parse)
            DQ_TRY(plan_rehearsal_type(&source->arena, column, &source->columns[i].type, err));
    }
    return DQ_OK;
}

static bool more_rows_are_stricter(const struct rule *rule)
{
    if (rule->primitive == PRIMITIVE_ROW)
        return !has_aggregates(rule->test);
    return rule->primitive == PRIMITIVE_KEY || rule->primitive == PRIMITIVE_FOREIGN_KEY ||
           rule->primitive == PRIMITIVE_NEW_KEY;
}

dq_status rehearsal_learn(struct planner *planner, const struct schema_check *planned,
                          const struct rule *rule)
{
    struct arena *arena = planner->rehearsal;
    struct schema_check *check = (struct schema_check *)planned; /* plan_rehearse may change it */
    if (check->mostly < 1 &&
        (rule->primitive == PRIMITIVE_AGGREGATE || rule->primitive == PRIMITIVE_SQL))
        return dq_fail(planner->err, "'mostly' needs a rule that tests rows one by one");
    check->more_rows_are_stricter = more_rows_are_stricter(rule);
    check->id = arena_strdup(arena, rule->result.id);
    check->reads = arena_keep(arena, json_incref(rule->result.columns));
    return check->id && check->reads ? DQ_OK : dq_no_memory(planner->err);
}

dq_status plan_rehearse(struct schema *schema, struct dq_error *err)
{
    struct source source = {0};
    struct plan *plan = NULL;
    struct planner planner = {.schema = schema,
                              .source = &source,
                              .options = &(struct plan_options){0},
                              .err = err,
                              .rehearsal = &schema->arena};
    dq_status rc = make_stand_in(schema, &source, err);
    if (rc == DQ_OK)
        rc = planner_run(&planner, &plan);
    plan_free(plan);
    arena_free(&source.arena);
    return rc;
}
