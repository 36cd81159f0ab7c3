#include "engine/run/last_plan.h"

#include <stdlib.h>

/* Whether `shell` can stand for all that a plan reads of the source. */
static bool is_plain(const struct source *source)
{
    for (size_t i = 0; i < source->n_columns; i++) {
        const struct source_column *column = &source->columns[i];
        if (column->absent_from || column->other_type_in || column->type.n_fields > 0)
            return false;
    }
    return !source->range.name && source->range.start == 0 && source->range.step == 0;
}

static bool is_same_column(const struct source_column *a, const struct source_column *b)
{
    return strcmp(a->name, b->name) == 0 && type_equal(&a->type, &b->type) &&
           text_equal(a->type.zone, b->type.zone) && a->type.may_be_naive == b->type.may_be_naive &&
           a->untyped == b->untyped && a->is_index == b->is_index && a->is_mixed == b->is_mixed &&
           a->has_unreadable == b->has_unreadable &&
           a->suggests_decimal_comma == b->suggests_decimal_comma;
}

static bool fits(const struct last_plan *last, const struct source *source,
                 const struct plan_options *options)
{
    bool is_same =
        last->plan && !last->plan->reads_clock && last->shell.n_columns == source->n_columns &&
        last->options.shaping == options->shaping && last->options.cast == options->cast &&
        last->options.structure_only == options->structure_only;
    for (size_t i = 0; is_same && i < source->n_columns; i++)
        is_same = is_same_column(&last->shell.columns[i], &source->columns[i]);
    return is_same;
}

static dq_status renew(struct last_plan *last, const struct source *source,
                       const struct plan_options *options, struct dq_error *err)
{
    struct source *shell = &last->shell;
    plan_free(last->plan);
    last->plan = NULL;
    last->options = *options;
    arena_reset(&shell->arena);
    shell->n_columns = source->n_columns;
    if (!(shell->columns = ARENA_RAW(&shell->arena, struct source_column, source->n_columns)))
        return dq_no_memory(err);
    for (size_t i = 0; i < source->n_columns; i++) {
        shell->columns[i] = source->columns[i];
        if (!arena_own_text(&shell->arena, &shell->columns[i].name))
            return dq_no_memory(err);
        DQ_TRY(type_copy(&shell->arena, &source->columns[i].type, &shell->columns[i].type, err));
    }
    return plan_build(last->schema, shell, &last->options, &last->plan, err);
}

static dq_status copy_plan(const struct plan *from, const struct source *source, struct plan **out,
                           struct dq_error *err)
{
    struct plan *plan = malloc(sizeof *plan);
    if (!plan)
        return dq_no_memory(err);
    *plan = *from;
    plan->arena = (struct arena){0};
    plan->exprs = (struct buffer){0};
    plan->source = source;
    plan->columns =
        (void *)arena_copy(&plan->arena, from->columns, from->n_columns * sizeof *from->columns);
    plan->rules =
        (void *)arena_copy(&plan->arena, from->rules, from->n_rules * sizeof *from->rules);
    if (!plan->columns || !plan->rules) {
        plan_free(plan);
        return dq_no_memory(err);
    }
    *out = plan;
    return DQ_OK;
}

dq_status last_plan_build(struct last_plan *last, const struct schema *schema,
                          const struct source *source, const struct plan_options *options,
                          struct plan **out, struct dq_error *err)
{
    *out = NULL;
    if (last->schema != schema) {
        last_plan_free(last);
        *last = (struct last_plan){.schema = schema};
    }
    if (options->tags || options->supplied || !is_plain(source))
        return plan_build(schema, source, options, out, err);
    if (!fits(last, source, options))
        DQ_TRY(renew(last, source, options, err));
    return copy_plan(last->plan, source, out, err);
}

void last_plan_free(struct last_plan *last)
{
    plan_free(last->plan);
    arena_free(&last->shell.arena);
}
