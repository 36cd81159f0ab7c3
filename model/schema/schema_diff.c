/* The difference of two schemas' options and columns. Their checks: schema_diff_checks.c. */
#include "model/base/literal.h"
#include "model/schema/schema_changes.h"

static const char *copy(struct differ *differ, const char *text)
{
    differ->changes.failed |= !arena_own_text(differ->arena, &text);
    return text;
}

const char *differ_take(struct differ *differ, struct buffer *text)
{
    const char *kept = arena_take_text(differ->arena, text);
    differ->changes.failed |= !kept;
    return kept ? kept : "";
}

void differ_add(struct differ *differ, const char *what, const char *before, const char *after,
                enum strictness strictness)
{
    if (text_equal(before, after))
        return;
    struct schema_change change = {
        .column = copy(differ, differ->column),
        .rule = copy(differ, differ->rule),
        .what = copy(differ, what),
        .before = copy(differ, before),
        .after = copy(differ, after),
        .strictness = strictness,
    };
    buffer_append(&differ->changes, &change, sizeof change);
}

static const char *literal(struct differ *differ, const json_t *value)
{
    struct buffer text = {0};
    if (!value)
        return "none";
    literal_format(&text, value);
    return differ_take(differ, &text);
}

void differ_add_values(struct differ *differ, const char *what, const json_t *before,
                       const json_t *after, enum strictness strictness)
{
    differ_add(differ, what, literal(differ, before), literal(differ, after), strictness);
}

void differ_add_flag(struct differ *differ, const char *what, bool before, bool after,
                     enum strictness if_set)
{
    bool is_looser = after == (if_set == STRICTNESS_LOOSER);
    differ_add(differ, what, before ? "true" : "false", after ? "true" : "false",
               if_set == STRICTNESS_SAME ? if_set : strictness_of_sets(is_looser, !is_looser));
}

enum strictness strictness_of_sets(bool after_holds_before, bool before_holds_after)
{
    if (after_holds_before)
        return before_holds_after ? STRICTNESS_SAME : STRICTNESS_LOOSER;
    return before_holds_after ? STRICTNESS_STRICTER : STRICTNESS_UNKNOWN;
}

static const char *types_text(struct differ *differ, const struct schema_column *column)
{
    struct buffer text = {0};
    schema_format_types(&text, column);
    return differ_take(differ, &text);
}

static bool accepts_all(const struct schema_column *wide, const struct schema_column *narrow)
{
    for (size_t i = 0; i < narrow->n_types; i++) {
        if (!schema_accepts(wide, &narrow->types[i]))
            return false;
    }
    return true;
}

/* A cast changes the values that checks see, so under one no type is surely stricter. */
static void compare_types(struct differ *differ, const struct schema_column *before,
                          const struct schema_column *after)
{
    enum strictness strictness =
        strictness_of_sets(accepts_all(after, before), accepts_all(before, after));
    if (after->cast && strictness != STRICTNESS_LOOSER)
        strictness = STRICTNESS_UNKNOWN;
    differ_add(differ, "type", types_text(differ, before), types_text(differ, after), strictness);
}

static const char *nan_words(enum nan_policy nan)
{
    return nan == NAN_IS_VALUE ? "false" : nan == NAN_IS_NULL ? "true" : "nullability";
}

static const char *index_words(struct differ *differ, const struct schema_column *column)
{
    return column->is_index ? literal(differ, json_object_get(column->written, "index")) : NULL;
}

static void compare_shaping(struct differ *differ, const struct schema_column *before,
                            const struct schema_column *after)
{
    differ_add(differ, "pattern", before->pattern, after->pattern, STRICTNESS_UNKNOWN);
    differ_add(differ, "index", index_words(differ, before), index_words(differ, after),
               STRICTNESS_UNKNOWN);
    if (!text_equal(before->parse_meaning, after->parse_meaning))
        differ_add(differ, "parse", before->parse, after->parse, STRICTNESS_UNKNOWN);
    differ_add_flag(differ, "cast", before->cast, after->cast, STRICTNESS_LOOSER);
    if (before->cast && after->cast)
        differ_add(differ, "cast", before->casts_leniently ? "lenient" : "true",
                   after->casts_leniently ? "lenient" : "true", STRICTNESS_UNKNOWN);
    differ_add_flag(differ, "null_fails_cast", before->null_fails_cast, after->null_fails_cast,
                    STRICTNESS_STRICTER);
    differ_add(differ, "format", before->format, after->format, STRICTNESS_UNKNOWN);
    if (schema_may_hold_nan(before) || schema_may_hold_nan(after))
        differ_add(differ, "nan_is_null", nan_words(before->nan), nan_words(after->nan),
                   STRICTNESS_UNKNOWN);
    differ_add_values(differ, "default", before->fill, after->fill,
                      before->fill ? STRICTNESS_UNKNOWN : STRICTNESS_LOOSER);
}

static void compare_column(struct differ *differ, const struct schema_column *before,
                           const struct schema_column *after)
{
    compare_types(differ, before, after);
    differ_add_flag(differ, "required", schema_demands(differ->before, before),
                    schema_demands(differ->after, after), STRICTNESS_STRICTER);
    compare_shaping(differ, before, after);
    differ_add_flag(differ, "drop_invalid_rows", before->drops, after->drops, STRICTNESS_LOOSER);
    differ_add_flag(differ, "sensitive", before->sensitive, after->sensitive, STRICTNESS_SAME);
    differ_add(differ, "description", before->description, after->description, STRICTNESS_SAME);
    differ_compare_checks(differ, before->checks, before->n_checks, after->checks, after->n_checks);
}

static bool has_check_of_all_columns(const struct schema *schema)
{
    for (size_t i = 0; i < schema->n_checks; i++) {
        if (schema->checks[i].reads_all_columns)
            return true;
    }
    return false;
}

static void compare_columns(struct differ *differ)
{
    const struct schema *before = differ->before, *after = differ->after;
    /* A new column was refused before, or it widens a key over all columns. */
    bool new_may_loosen = before->extra_columns == EXTRA_FAIL || has_check_of_all_columns(before);
    for (const struct schema_column *old = before->columns;
         old < before->columns + before->n_columns; old++) {
        const struct schema_column *new = schema_find_column(after, old->name);
        differ->column = old->name;
        differ->rule = NULL;
        if (new)
            compare_column(differ, old, new);
        else
            differ_add(differ, "column", types_text(differ, old), NULL, STRICTNESS_LOOSER);
    }
    differ->rule = NULL;
    for (const struct schema_column *new = after->columns; new < after->columns + after->n_columns;
         new ++) {
        differ->column = new->name;
        bool excuses = before->extra_columns == EXTRA_KEEP &&
                       (new->cast || new->parse || new->fill || !new->required);
        if (!schema_find_column(before, new->name))
            differ_add(differ, "column", NULL, types_text(differ, new),
                       new_may_loosen || excuses ? STRICTNESS_UNKNOWN : STRICTNESS_STRICTER);
    }
}

/* The names, in order, that `schema` shares with `other`. */
static const char *shared_names(struct differ *differ, const struct schema *schema,
                                const struct schema *other)
{
    struct buffer text = {0};
    for (size_t i = 0; i < schema->n_columns; i++) {
        if (schema_find_column(other, schema->columns[i].name))
            buffer_printf(&text, "%s%s", text.size ? ", " : "", schema->columns[i].name);
    }
    return differ_take(differ, &text);
}

static void compare_extra_columns(struct differ *differ)
{
    enum extra_columns before = differ->before->extra_columns, after = differ->after->extra_columns;
    enum strictness strictness = strictness_of_sets(after != EXTRA_FAIL, before != EXTRA_FAIL);
    if (strictness == STRICTNESS_SAME && has_check_of_all_columns(differ->before))
        strictness = STRICTNESS_UNKNOWN;
    differ_add(differ, "extra_columns", extra_columns_names[before], extra_columns_names[after],
               strictness);
    if (after != EXTRA_DROP)
        differ_add(differ, "nan_is_null", nan_words(differ->before->nan),
                   nan_words(differ->after->nan), STRICTNESS_UNKNOWN);
}

static void compare_options(struct differ *differ)
{
    const struct schema *before = differ->before, *after = differ->after;
    differ_add(differ, "name", before->name, after->name, STRICTNESS_SAME);
    differ_add(differ, "description", before->description, after->description, STRICTNESS_SAME);
    compare_extra_columns(differ);
    differ_add_flag(differ, "ordered", before->ordered, after->ordered, STRICTNESS_STRICTER);
    if (before->ordered && after->ordered)
        differ_add(differ, "column order", shared_names(differ, before, after),
                   shared_names(differ, after, before), STRICTNESS_UNKNOWN);
    differ_add_flag(differ, "index_ordered", before->index_ordered, after->index_ordered,
                    STRICTNESS_STRICTER);
    differ_add_flag(differ, "index_strict", before->index_strict, after->index_strict,
                    STRICTNESS_STRICTER);
    differ_add_flag(differ, "failed_cast_hides_row", before->failed_cast_hides_row,
                    after->failed_cast_hides_row, STRICTNESS_LOOSER);
}

dq_status schema_diff(const struct schema *before, const struct schema *after,
                      struct schema_diff *out, struct dq_error *err)
{
    *out = (struct schema_diff){0};
    struct differ differ = {.before = before, .after = after, .arena = &out->arena};
    compare_options(&differ);
    differ_compare_checks(&differ, before->checks, before->n_checks, after->checks,
                          after->n_checks);
    compare_columns(&differ);
    size_t count = differ.changes.size / sizeof *out->changes;
    if (!(out->changes = (void *)arena_take_text(&out->arena, &differ.changes)))
        return dq_no_memory(err);
    out->n_changes = count;
    for (size_t i = 0; i < count; i++)
        out->may_be_looser |= out->changes[i].strictness >= STRICTNESS_LOOSER;
    return DQ_OK;
}

void schema_diff_free(struct schema_diff *diff)
{
    arena_free(&diff->arena);
    *diff = (struct schema_diff){0};
}

const char *strictness_name(enum strictness strictness)
{
    static const char *const names[] = {"same", "stricter", "looser", "unknown"};
    return names[strictness];
}

void schema_change_describe(struct buffer *out, const struct schema_change *change,
                            const char *arrow)
{
    static const char *const endings[] = {"", ", stricter", ", looser", ", may be looser"};
    if (change->column)
        buffer_printf(out, "%s: ", change->column);
    if (change->before && change->after)
        buffer_printf(out, "%s %s %s %s", change->what, change->before, arrow, change->after);
    else
        buffer_printf(out, "%s %s (%s)", change->after ? "added" : "removed", change->what,
                      change->after ? change->after : change->before);
    buffer_puts(out, endings[change->strictness]);
}
