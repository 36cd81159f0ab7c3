/* The `dataframely/schema` metadata, which can itself be loaded as a schema. */
#include "engine/dialects/dialect.h"
#include "engine/rules/native/native.h"
#include "model/base/literal.h"
#include "model/base/members.h"

/* Whether `NAME=LITERAL` names this check's rule. */
static bool has_literal_form(const struct schema_check *check)
{
    if (!check->is_builtin || !check->written || json_object_size(check->params) == 0)
        return false;
    const char *name = member_text(check->written, "name");
    return !name || strcmp(name, member_text(check->entry, "name")) == 0;
}

static json_t *check_text(const struct schema_check *check)
{
    json_t *declarations = json_object_get(check->entry, "params");
    struct buffer text = {0};
    buffer_puts(&text, check->name);
    if (has_literal_form(check) && dq_json_is_text(check->written)) {
        buffer_puts(&text, strchr(dq_json_text(check->written), '=')
                               ? strchr(dq_json_text(check->written), '=')
                               : "");
    } else if (has_literal_form(check)) {
        buffer_putc(&text, '=');
        literal_format(&text, json_object_size(declarations) > 1
                                  ? check->params
                                  : json_object_iter_value(json_object_iter(check->params)));
    }
    return dq_json_from_buffer(&text);
}

/* What `nullable` and `unique` imply is said by those fields. */
static bool is_listed(const struct schema_check *check)
{
    return check->written || check->inner || strcmp(check->name, "primary_key") == 0;
}

static json_t *column_metadata(const struct schema_column *column)
{
    struct buffer type = {0};
    json_t *checks = json_array();
    for (size_t i = 0; checks && i < column->n_checks; i++) {
        if (is_listed(&column->checks[i]) &&
            json_array_append_new(checks, check_text(&column->checks[i]))) {
            json_decref(checks);
            return NULL;
        }
    }
    type_format(&type, &column->type);
    return json_pack("{ss so sb sb sb ss? so}", "name", column->name, "type",
                     dq_json_from_buffer(&type), "nullable", column->nullable, "primary_key",
                     column->primary_key, "unique", column->unique, "description",
                     column->description, "checks", checks);
}

static bool add_frame_check(const struct schema *schema, const struct schema_check *check,
                            json_t *metadata)
{
    const struct schema_column *column = schema_find_column(schema, check->column);
    json_t *columns = json_object_get(metadata, "columns");
    json_t *holder = column ? json_array_get(columns, column - schema->columns) : metadata;
    return !check->written ||
           json_array_append_new(json_object_get(holder, "checks"),
                                 column ? check_text(check) : dq_json_from_text(check->id)) == 0;
}

dq_status dataframely_metadata(const struct schema *schema, json_t **out, struct dq_error *err)
{
    *out = json_pack("{s{ss? ss? s[] s[]}}", "dataframely/schema", "name", schema->name,
                     "description", schema->description, "columns", "checks");
    json_t *metadata = json_object_get(*out, "dataframely/schema");
    bool made = metadata != NULL;
    for (size_t i = 0; made && i < schema->n_columns; i++)
        made = json_array_append_new(json_object_get(metadata, "columns"),
                                     column_metadata(&schema->columns[i])) == 0;
    for (size_t i = 0; made && i < schema->n_checks; i++)
        made = add_frame_check(schema, &schema->checks[i], metadata);
    if (made)
        return DQ_OK;
    json_decref(*out);
    *out = NULL;
    return dq_no_memory(err);
}
