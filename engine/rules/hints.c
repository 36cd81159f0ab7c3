#include "engine/rules/hints.h"

#include "engine/expr/expr.h"

/* `parse` gets the column as its declared type if it can take that, else as text. */
static dq_status hint_parsed(struct arena *arena, const struct schema_column *column,
                             struct column_hint *hint, struct dq_error *err)
{
    struct field field = {.name = column->name};
    struct expr_scope scope = {.columns = &field, .n_columns = 1, .open = true};
    struct expr *parse = NULL;
    DQ_TRY(type_concrete(arena, &column->type, &field.type, err));
    dq_status rc = expr_compile(column->parse, &scope, &parse, err);
    if (rc == DQ_INVALID)
        *hint = (struct column_hint){
            .name = column->name, .type.id = TYPE_STRING, .sensitive = column->sensitive};
    expr_free(parse);
    return rc == DQ_INVALID ? DQ_OK : rc;
}

/* A column that accepts several kinds of value is read as whichever it turns out to hold. */
static struct type hinted_type(const struct schema_column *column)
{
    for (size_t i = 1; i < column->n_types; i++) {
        if (column->types[i].id != column->type.id && column->types[i].id != TYPE_NULL)
            return (struct type){.id = TYPE_ANY};
    }
    return column->type;
}

static bool wants_text(const struct schema_check *check)
{
    const json_t *types = json_object_get(check->entry, "types");
    return check->column && !check->inner && json_array_size(types) == 1 &&
           dq_json_is_word(json_array_get(types, 0), "text");
}

/* Adds to `names` the columns that these checks can only read as text. */
static dq_status find_texts(const struct schema_check *checks, size_t count, json_t *names,
                            struct dq_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (wants_text(&checks[i]))
            DQ_TRY(dq_json_put(names, checks[i].column, json_true(), err));
    }
    return DQ_OK;
}

static dq_status hint_declared(struct arena *arena, const struct schema_column *column,
                               json_t *texts, struct column_hint *hint, struct dq_error *err)
{
    DQ_TRY(find_texts(column->checks, column->n_checks, texts, err));
    *hint = (struct column_hint){.name = column->name,
                                 .type = hinted_type(column),
                                 .format = column->format,
                                 .sensitive = column->sensitive};
    if (column->parse)
        return hint_parsed(arena, column, hint, err);
    if (column->type.id == TYPE_ANY && json_object_get(texts, column->name))
        hint->type.id = TYPE_STRING;
    return DQ_OK;
}

/* A column with no declared type is inferred, unless a rule needs its text as it was written. */
dq_status schema_hints(struct arena *arena, const struct schema *schema,
                       struct source_request *request, struct dq_error *err)
{
    const json_t *timeless = dq_json_member(schema->document, "times_as_text");
    size_t room = schema->n_columns + schema->n_checks + json_array_size(timeless);
    struct column_hint *hints = ARENA_NEW(arena, struct column_hint, room);
    json_t *texts = arena_keep(arena, json_object()), *unused = NULL;
    const char *name = NULL;
    if (!hints || !texts)
        return dq_no_memory(err);
    request->hints = hints;
    request->n_hints = 0;
    request->only_hinted_columns = schema->extra_columns == EXTRA_DROP;
    DQ_TRY(find_texts(schema->checks, schema->n_checks, texts, err));
    json_object_foreach (texts, name, unused) {
        if (!schema_find_column(schema, name))
            hints[request->n_hints++] = (struct column_hint){.name = name, .type.id = TYPE_STRING};
    }
    for (size_t i = 0; i < json_array_size(timeless); i++) {
        name = dq_json_text(json_array_get(timeless, i));
        if (!schema_find_column(schema, name) && !json_object_get(texts, name))
            hints[request->n_hints++] = (struct column_hint){.name = name, .times_as_text = true};
    }
    for (size_t i = 0; i < schema->n_columns; i++) {
        const struct schema_column *column = &schema->columns[i];
        bool is_named = !column->pattern && column->index_level == INDEX_BY_NAME;
        request->only_hinted_columns &= is_named && !column->parse;
        request->quotes_no_values |= column->sensitive && !is_named;
        if (is_named)
            DQ_TRY(hint_declared(arena, column, texts, &hints[request->n_hints++], err));
    }
    return DQ_OK;
}
