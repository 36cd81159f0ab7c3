/* How a declared column is shaped: its parse, its cast and its default. */
#include <inttypes.h>

#include "engine/expr/cast.h"
#include "engine/rules/planner.h"
#include "model/base/members.h"

dq_status planner_block(struct planner *planner, size_t slot, enum slot_state state,
                        const char *reason)
{
    planner->slots[slot].state = state;
    planner->slots[slot].reason = reason;
    return reason ? DQ_OK : dq_no_memory(planner->err);
}

static dq_status block_mistyped(struct planner *planner, size_t slot, const struct type *found,
                                const char *file)
{
    struct buffer reason = {0};
    buffer_puts(&reason, "it is ");
    type_format(&reason, found);
    buffer_printf(&reason, "%s%s, not ", file ? " in " : "", file ? file : "");
    schema_format_types(&reason, planner->slots[slot].declared);
    planner->slots[slot].found = found;
    return planner_block(planner, slot, SLOT_MISTYPED,
                         arena_take_text(plan_arena(planner), &reason));
}

bool planner_casts(const struct planner *planner, const struct schema_column *declared)
{
    return declared->cast || planner->options->cast;
}

static dq_status cast_to_declared(struct planner *planner, size_t slot)
{
    planner->slots[slot].casts = true;
    return type_concrete(plan_arena(planner), &planner->slots[slot].declared->type,
                         &planner->plan->columns[slot].type, planner->err);
}

static dq_status shape_stored(struct planner *planner, size_t slot)
{
    const struct schema_column *declared = planner->slots[slot].declared;
    struct shaped_column *column = &planner->plan->columns[slot];
    const struct source_column *stored = &planner->source->columns[column->source];
    bool may_cast = planner_casts(planner, declared) || stored->untyped ||
                    (stored->type.id == TYPE_NULL && declared->fill);
    if (stored->absent_from && declared->required &&
        !schema_adds_if_missing(planner->schema, declared))
        return planner_block(
            planner, slot, SLOT_MISSING,
            arena_printf(plan_arena(planner), "%s has no such column", stored->absent_from));
    if (!may_cast && planner->options->shaping == SHAPE_IN_ANY_TYPE &&
        !schema_accepts(declared, &stored->type))
        return DQ_OK;
    if (!may_cast && !schema_accepts(declared, &stored->type))
        return block_mistyped(planner, slot, &stored->type, NULL);
    if (!may_cast && stored->other_type_in && !schema_accepts(declared, &stored->other_type))
        return block_mistyped(planner, slot, &stored->other_type, stored->other_type_in);
    column->null_fails = declared->null_fails_cast;
    planner->slots[slot].casts |=
        stored->untyped || column_has_strays(stored) || column->null_fails;
    for (size_t i = 0; !planner->rehearsal && i < declared->n_types; i++) {
        if (type_accepts(&declared->types[i], &stored->type))
            return type_as_accepted(plan_arena(planner), &declared->types[i], &stored->type,
                                    &column->type, planner->err);
    }
    return planner->rehearsal ? DQ_OK : cast_to_declared(planner, slot);
}

static dq_status shape_parsed(struct planner *planner, size_t slot, const char *parse)
{
    struct shaped_column *column = &planner->plan->columns[slot];
    const struct schema_column *declared = planner->slots[slot].declared;
    dq_status rc = planner_compile(planner, parse, &planner->source_scope, &column->parse);
    if (rc == DQ_OK && has_aggregates(column->parse))
        rc = dq_fail(planner->err, "it cannot hold an aggregate");
    if (rc != DQ_OK)
        dq_error_prefix(planner->err, "parse");
    if (rc == DQ_INVALID && !planner->rehearsal) {
        enum slot_state absent = declared->required ? SLOT_MISSING : SLOT_ABSENT;
        return planner_block(planner, slot, column->source == NO_COLUMN ? absent : SLOT_MISTYPED,
                             arena_strdup(plan_arena(planner), planner->err->message));
    }
    DQ_TRY(rc);
    planner->slots[slot].found = expr_type(column->parse);
    column->null_fails = declared->null_fails_cast;
    planner->slots[slot].casts = true;
    if (planner->rehearsal)
        return plan_rehearsal_type(plan_arena(planner), declared, &column->type, planner->err);
    if (!schema_accepts(declared, expr_type(column->parse)))
        return cast_to_declared(planner, slot);
    return type_concrete(plan_arena(planner), expr_type(column->parse), &column->type,
                         planner->err);
}

static enum type_id type_of_value(const json_t *value)
{
    if (dq_json_is_numeric(value))
        return json_is_integer(value) ? TYPE_INT64 : TYPE_FLOAT64;
    return json_is_boolean(value) ? TYPE_BOOLEAN : value ? TYPE_STRING : TYPE_NULL;
}

static bool is_range_index(const struct planner *planner, const struct schema_column *declared)
{
    if (declared->index_level == INDEX_BY_NAME)
        return declared->is_index && text_equal(planner->source->range.name, declared->name);
    for (size_t i = 0; i < planner->source->n_columns; i++) {
        if (planner->source->columns[i].is_index)
            return false;
    }
    return declared->index_level == 0;
}

static dq_status shape_range_index(struct planner *planner, size_t slot)
{
    static const struct type numbers = {.id = TYPE_INT64};
    const struct schema_column *declared = planner->slots[slot].declared;
    const struct range_index *range = &planner->source->range;
    if (!planner_casts(planner, declared) && !schema_accepts(declared, &numbers))
        return block_mistyped(planner, slot, &numbers, NULL);
    const char *labels =
        arena_printf(&planner->arena, "CAST(%" PRId64 " + %" PRId64 " * row_number() AS Int64)",
                     range->start, range->step ? range->step : 1);
    return labels ? shape_parsed(planner, slot, labels) : dq_no_memory(planner->err);
}

static dq_status shape_absent(struct planner *planner, size_t slot)
{
    const struct schema_column *declared = planner->slots[slot].declared;
    struct shaped_column *column = &planner->plan->columns[slot];
    if (is_range_index(planner, declared))
        return shape_range_index(planner, slot);
    if (!declared->required)
        return planner_block(planner, slot, SLOT_ABSENT, "the optional column is absent");
    if (!schema_adds_if_missing(planner->schema, declared))
        return planner_block(planner, slot, SLOT_MISSING, "the data has no such column");
    DQ_TRY(type_concrete(plan_arena(planner), &declared->type, &column->type, planner->err));
    if (column->type.id == TYPE_ANY)
        column->type.id = type_of_value(declared->fill);
    return DQ_OK;
}

static dq_status add_value_steps(struct planner *planner, size_t slot)
{
    const struct schema_column *declared = planner->slots[slot].declared;
    struct shaped_column *column = &planner->plan->columns[slot];
    struct vector unused;
    column->format = declared->format;
    column->lenient = declared->casts_leniently;
    /* pandas truncates only to NumPy's integers, which are those that cannot hold a null. */
    column->whole_only = !declared->null_fails_cast;
    column->fill = declared->fill;
    column->nan_is_null =
        declared->nan == NAN_IS_NULL || (declared->nan == NAN_FAILS_NULLABILITY && column->fill);
    if (!column->fill || column->type.id == TYPE_ANY)
        return DQ_OK;
    if (column->type.id == TYPE_NULL)
        column->type.id = type_of_value(column->fill);
    dq_status rc =
        cast_constant(&planner->arena, column->fill, &column->type, 1, &unused, planner->err);
    if (rc != DQ_OK)
        dq_error_prefix(planner->err, "default");
    return rc;
}

/* A type that was judged elsewhere is not judged again: a column that passed has been shaped there,
 * and so has one that some rows fail, unless it is still to be cast. */
dq_status plan_shape(struct planner *planner, size_t slot)
{
    const struct schema_column *declared = planner->slots[slot].declared;
    struct shaped_column *column = &planner->plan->columns[slot];
    const json_t *verdict = NULL;
    if (planner->options->shaping == SHAPE_NO_MORE)
        return column->source != NO_COLUMN
                   ? DQ_OK
                   : planner_block(planner, slot, SLOT_MISSING, "the store has no such column");
    if (column->source != NO_COLUMN)
        DQ_TRY(planner_type_verdict(planner, column->name, &verdict));
    const char *rows = member_text(verdict, "column");
    if (rows)
        DQ_TRY(planner_supply_typed_rows(planner, rows, slot));
    else if (verdict && !dq_json_is_word(dq_json_member(verdict, "status"), "passed"))
        return planner_block(planner, slot, SLOT_MISTYPED, "it has another type");
    if (verdict && (!rows || !planner_casts(planner, declared))) {
        column->nan_is_null = declared->nan == NAN_IS_NULL;
        return DQ_OK;
    }
    if (declared->parse)
        DQ_TRY(shape_parsed(planner, slot, declared->parse));
    else if (column->source == NO_COLUMN)
        DQ_TRY(shape_absent(planner, slot));
    else
        DQ_TRY(shape_stored(planner, slot));
    return planner->slots[slot].state == SLOT_READY ? add_value_steps(planner, slot) : DQ_OK;
}
