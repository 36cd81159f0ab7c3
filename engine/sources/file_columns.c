#include "engine/sources/file_columns.h"

/* A column while the files' columns are being matched. */
struct merged_column {
    struct source_column column;
    const char *typed_in; /* a file that stores it as `column.type` */
    size_t next_part;     /* the first that has not been searched for it */
};

/* Of the types that files give a column, it takes the one that ranks highest: one that the schema
 * accepts, and then the one that holds most. The lowest is reported as the other. */
static int rank(const struct column_hint *hint, const struct type *type)
{
    enum { UNITS = UNIT_NANO + 1, TYPES = TYPE_STRUCT + 1 };
    bool accepted = hint && type_accepts(&hint->type, type);
    return (accepted * TYPES + (int)type->id) * UNITS + (int)type->unit;
}

static void merge_type(struct merged_column *merged, const struct column_hint *hint,
                       struct type type, const char *path)
{
    struct source_column *column = &merged->column;
    bool is_known = merged->typed_in && type_equal(&type, &column->type) &&
                    type_may_be_naive(&type) == type_may_be_naive(&column->type);
    if (type.id == TYPE_ANY || (type.id == TYPE_NULL && merged->typed_in) || is_known)
        return;
    if (column->type.id <= TYPE_NULL || rank(hint, &type) > rank(hint, &column->type)) {
        struct merged_column outranked = *merged;
        column->type = type;
        merged->typed_in = path;
        type = outranked.column.type;
        path = outranked.typed_in;
    }
    if (type.id > TYPE_NULL &&
        (!column->other_type_in || rank(hint, &type) < rank(hint, &column->other_type))) {
        column->other_type = type;
        column->other_type_in = path;
    }
}

/* Notes which of the parts before `end` is the first to lack the column. */
static void pass_parts(const struct file_set *set, struct merged_column *merged, size_t end)
{
    for (size_t i = merged->next_part; i < end && !merged->column.absent_from; i++) {
        if (set->parts[i].has_fixed_columns)
            merged->column.absent_from = set->parts[i].path;
    }
    merged->next_part = end + 1;
}

/* Adds the column if it is new. `*out` is valid until the next call. */
static dq_status find_column(json_t *names, struct buffer *columns,
                             const struct source_column *from, struct merged_column **out,
                             struct dq_error *err)
{
    size_t number = name_find(names, bytes_of(from->name));
    if (number != NAME_UNKNOWN && columns->data) {
        *out = (struct merged_column *)columns->data + number;
        return DQ_OK;
    }
    if (!(*out = buffer_extend(columns, sizeof **out)))
        return dq_no_memory(err);
    **out = (struct merged_column){.column = {.name = from->name, .is_index = from->is_index}};
    return name_put(names, bytes_of(from->name), json_object_size(names), err);
}

static dq_status merge_column(struct file_set *set, struct buffer *columns, size_t part,
                              const struct source_column *from, struct dq_error *err)
{
    const char *path = set->parts[part].path;
    struct merged_column *merged = NULL;
    DQ_TRY(find_column(set->names, columns, from, &merged, err));
    if (json_object_size(set->names) > SOURCE_COLUMN_LIMIT)
        return dq_fail(err, "%s: more than the limit of %d columns", path, SOURCE_COLUMN_LIMIT);
    if (merged->next_part > part)
        return dq_fail(err, "%s: two columns are named '%s'", path, from->name);
    pass_parts(set, merged, part);
    merged->column.untyped |= from->untyped;
    merged->column.suggests_decimal_comma |= from->suggests_decimal_comma;
    merge_type(merged, hint_find(&set->hints, from->name), from->type, path);
    return DQ_OK;
}

static dq_status merge_part(struct file_set *set, struct buffer *columns, size_t number,
                            struct dq_error *err)
{
    const struct member_file *part = &set->parts[number];
    for (size_t i = 0; i < part->source->n_columns; i++) {
        DQ_TRY(merge_column(set, columns, number, &part->source->columns[i], err));
        json_object_del(part->folder_values, part->source->columns[i].name);
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (part->folder_values, key, value) {
        struct source_column column = {.name = key, .untyped = true};
        DQ_TRY(merge_column(set, columns, number, &column, err));
    }
    return DQ_OK;
}

/* Files that have neither rows nor a header, such as [], lack no column. */
static dq_status merge_hints(struct file_set *set, struct buffer *columns, struct dq_error *err)
{
    for (size_t i = 0; i < set->n_parts; i++) {
        if (set->parts[i].has_fixed_columns || set->parts[i].source->rows != 0)
            return DQ_OK;
    }
    const char *name = NULL;
    json_t *unused = NULL;
    json_object_foreach (set->hints.names, name, unused) {
        struct merged_column *merged = NULL;
        DQ_TRY(
            find_column(set->names, columns, &(struct source_column){.name = name}, &merged, err));
        merged->column.untyped = true;
    }
    return DQ_OK;
}

static dq_status merge_parts(struct file_set *set, struct buffer *columns, struct dq_error *err)
{
    struct source *source = &set->base;
    for (size_t i = 0; i < set->n_parts; i++)
        DQ_TRY(merge_part(set, columns, i, err));
    DQ_TRY(merge_hints(set, columns, err));
    if (set->n_parts == 1)
        source->range = set->parts->source->range;
    struct merged_column *merged = (struct merged_column *)columns->data;
    source->n_columns = columns->size / sizeof *merged;
    if (!(source->columns = ARENA_NEW(&source->arena, struct source_column, source->n_columns)))
        return dq_no_memory(err);
    for (size_t i = 0; merged && i < source->n_columns; i++) {
        pass_parts(set, &merged[i], set->n_parts);
        source->columns[i] = merged[i].column;
        if (merged[i].column.untyped && merged[i].column.type.id == TYPE_NULL)
            source->columns[i].type.id = TYPE_ANY;
    }
    return DQ_OK;
}

static bool has_any_of(const struct source *source, const json_t *names)
{
    for (size_t i = 0; i < source->n_columns; i++) {
        if (json_object_get(names, source->columns[i].name))
            return true;
    }
    return false;
}

/* A key that a JSON row lacks is null, so a stray document would pass for rows of nulls. */
static dq_status refuse_strangers(struct file_set *set, struct dq_error *err)
{
    json_t *known = arena_keep(&set->base.arena, json_object());
    if (!known)
        return dq_no_memory(err);
    for (const struct member_file *part = set->parts; part < set->parts + set->n_parts; part++) {
        bool is_data = part->has_fixed_columns || has_any_of(part->source, set->hints.names);
        for (size_t i = 0; is_data && i < part->source->n_columns; i++)
            DQ_TRY(name_put(known, bytes_of(part->source->columns[i].name), 0, err));
    }
    for (size_t i = 0; json_object_size(known) > 0 && i < set->n_parts; i++) {
        if (set->parts[i].source->n_columns > 0 && !has_any_of(set->parts[i].source, known))
            return dq_fail(err,
                           "%s: the file has none of the other files' columns; if it is no data, "
                           "move it or start its name with _",
                           set->parts[i].path);
    }
    return DQ_OK;
}

dq_status file_set_match_columns(struct file_set *set, struct dq_error *err)
{
    DQ_TRY(refuse_strangers(set, err));
    struct buffer columns = {0}; /* of struct merged_column */
    dq_status rc = merge_parts(set, &columns, err);
    buffer_free(&columns);
    return rc;
}
