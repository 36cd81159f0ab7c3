/* An imported run's rules come from a real plan, so that they have the ids and definitions that a
 * later validation will give them. */
#include <math.h>

#include "engine/dialects/dialects.h"
#include "engine/rules/plan.h"
#include "engine/workflows/import/readers.h"
#include "model/base/url.h"

static const char not_known[] = "the imported file does not say";

/* A source with no rows and exactly the schema's columns. */
static dq_status imagine_source(const struct schema *schema, struct source *source,
                                struct dq_error *err)
{
    source->columns = ARENA_NEW(&source->arena, struct source_column, schema->n_columns);
    if (!source->columns)
        return dq_no_memory(err);
    for (; source->n_columns < schema->n_columns; source->n_columns++) {
        const struct schema_column *declared = &schema->columns[source->n_columns];
        struct source_column *column = &source->columns[source->n_columns];
        column->name = declared->name;
        DQ_TRY(type_concrete(&source->arena, &declared->type, &column->type, err));
        column->type.id = column->type.id == TYPE_ANY ? TYPE_STRING : column->type.id;
    }
    return DQ_OK;
}

static bool share_json(struct arena *arena, json_t *json)
{
    return !json || arena_keep(arena, json_incref(json));
}

static dq_status copy_rules(struct run *run, const struct plan *plan, struct dq_error *err)
{
    struct arena *arena = &run->arena;
    run->rules = ARENA_NEW(arena, struct rule_result, plan->n_rules);
    if (!run->rules)
        return dq_no_memory(err);
    for (run->n_rules = 0; run->n_rules < plan->n_rules; run->n_rules++) {
        struct rule_result *rule = &run->rules[run->n_rules];
        *rule = plan->rules[run->n_rules].result;
        rule->status = RULE_SKIPPED;
        rule->failed = rule->tested = COUNT_UNKNOWN;
        rule->observed = NULL;
        rule->reason = not_known;
        if (!arena_own_text(arena, &rule->id) || !arena_own_text(arena, &rule->column) ||
            !arena_own_text(arena, &rule->expects) || !share_json(arena, rule->columns) ||
            !share_json(arena, rule->definition))
            return dq_no_memory(err);
    }
    return DQ_OK;
}

dq_status imported_set_schema(struct run *run, const json_t *document, const char *dialect,
                              struct dq_error *err)
{
    struct schema *schema = NULL;
    struct source source = {0};
    struct plan *plan = NULL;
    json_t *metadata = NULL;
    DQ_TRY(schema_from_json(document, dialect, NULL, &schema, err));
    dq_status rc = imagine_source(schema, &source, err);
    if (rc == DQ_OK)
        rc = plan_build(schema, &source, &(struct plan_options){0}, &plan, err);
    if (rc == DQ_OK)
        rc = copy_rules(run, plan, err);
    if (rc == DQ_OK)
        rc = schema_metadata(schema, &metadata, err);
    run->metadata = arena_keep(&run->arena, metadata);
    run->schema = arena_keep(&run->arena, json_incref(schema->document));
    if (rc == DQ_OK && (!run->metadata || !run->schema))
        rc = dq_no_memory(err);
    plan_free(plan);
    arena_free(&source.arena);
    schema_free(schema);
    return rc;
}

dq_status imported_add_rule(struct run *run, const char *column, const char *name,
                            struct rule_result **out, struct dq_error *err)
{
    struct rule_result *rules = ARENA_NEW(&run->arena, struct rule_result, run->n_rules + 1);
    if (!rules)
        return dq_no_memory(err);
    for (size_t i = 0; i < run->n_rules; i++)
        rules[i] = run->rules[i];
    run->rules = rules;
    *out = &rules[run->n_rules++];
    **out = (struct rule_result){
        .id = arena_printf(&run->arena, "%s%s%s", column ? column : "", column ? "|" : "", name),
        .column = column,
        .definition =
            arena_keep(&run->arena, json_pack("{so so}", "column", dq_json_from_text(column),
                                              "name", dq_json_from_text(name))),
        .status = RULE_SKIPPED,
        .failed = COUNT_UNKNOWN,
        .tested = COUNT_UNKNOWN,
        .reason = not_known,
    };
    if (!(*out)->id || !(*out)->definition || !arena_own_text(&run->arena, &(*out)->column))
        return dq_no_memory(err);
    return dq_json_hash((*out)->definition, &(*out)->definition_hash, err);
}

dq_status imported_set_origin(struct run *run, const char *id, const char *from, const char *path,
                              struct dq_error *err)
{
    if (!id || !(path = url_concealed(&run->arena, path)))
        return dq_no_memory(err);
    return dq_json_put(
        run->extra, "imported",
        json_pack("{ss ss so}", "id", id, "from", from, "file", dq_json_from_text(path)), err);
}

int64_t imported_count(const json_t *json)
{
    if (json_is_integer(json))
        return json_integer_value(json) >= 0 ? json_integer_value(json) : COUNT_UNKNOWN;
    double real = dq_json_to_double(json);
    return real >= 0 && real < 0x1p53 && real == floor(real) ? (int64_t)real : COUNT_UNKNOWN;
}
