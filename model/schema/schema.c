#include "model/schema/schema.h"

#include <stdlib.h>

const char *const extra_columns_names[] = {"drop", "keep", "fail", NULL};

const struct schema_column *schema_find_column(const struct schema *schema, const char *name)
{
    const json_t *position = name ? json_object_get(schema->positions, name) : NULL;
    return position ? &schema->columns[json_integer_value(position)] : NULL;
}

void schema_format_types(struct buffer *out, const struct schema_column *column)
{
    for (size_t i = 0; i < column->n_types; i++) {
        buffer_puts(out, i ? " or " : "");
        type_format(out, &column->types[i]);
    }
}

bool schema_accepts(const struct schema_column *column, const struct type *type)
{
    for (size_t i = 0; i < column->n_types; i++) {
        if (type_accepts(&column->types[i], type))
            return true;
    }
    return false;
}

bool schema_may_hold_nan(const struct schema_column *column)
{
    return column->type.id == TYPE_ANY || column->n_types > 1 || column->cast ||
           type_is_float(&column->type);
}

bool schema_adds_if_missing(const struct schema *schema, const struct schema_column *column)
{
    return schema->add_missing_columns && !column->is_index && (column->fill || column->nullable);
}

bool schema_demands(const struct schema *schema, const struct schema_column *column)
{
    bool is_added = !column->pattern && schema_adds_if_missing(schema, column);
    return column->required && !is_added && column->index_level == INDEX_BY_NAME;
}

static bool set_flag(json_t *object, const char *key, bool flag)
{
    return !flag || json_object_set_new(object, key, json_true()) == 0;
}

static bool define_conversion(const struct schema_column *column, json_t *definition)
{
    return dq_json_put_text(definition, "parse", column->parse_meaning) &&
           dq_json_put_text(definition, "format", column->format) &&
           set_flag(definition, "lenient", column->casts_leniently);
}

dq_status schema_define_reading(const struct schema_column *column, json_t *definition,
                                struct dq_error *err)
{
    bool done = define_conversion(column, definition) &&
                set_flag(definition, "null_fails_cast", column->null_fails_cast);
    return done ? DQ_OK : dq_no_memory(err);
}

dq_status schema_define_shaping(const struct schema_column *column, json_t *definition,
                                struct dq_error *err)
{
    bool nan_matters = schema_may_hold_nan(column);
    bool done =
        define_conversion(column, definition) &&
        set_flag(definition, "nan_is_null", nan_matters && column->nan == NAN_IS_NULL) &&
        set_flag(definition, "nan_fails_nullability",
                 nan_matters && column->nan == NAN_FAILS_NULLABILITY) &&
        (!column->fill || json_object_set(definition, "default", (json_t *)column->fill) == 0);
    return done ? DQ_OK : dq_no_memory(err);
}

void schema_free(struct schema *schema)
{
    if (schema)
        arena_free(&schema->arena);
    free(schema);
}
