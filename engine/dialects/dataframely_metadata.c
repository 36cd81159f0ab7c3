/* The `dataframely/schema` metadata: read as a schema, and written for a run. */
#include "engine/dialects/dialect.h"
#include "engine/rules/native/native.h"
#include "model/base/literal.h"
#include "model/base/members.h"

/* --- Reading. It is a native schema, but for a few of the ways in which rivers spells things. */

/* dy.Any is given the type Null. Quoted text is the name of a field or a category. */
static json_t *loosened_type(struct bytes text)
{
    struct buffer type = {0};
    while (text.size > 0) {
        struct bytes rest = text, name = literal_take_name(&rest);
        struct dq_error ignored;
        json_t *quoted = NULL;
        bool is_quote = text.data[0] == '\'' || text.data[0] == '"';
        if (is_quote && literal_take(&rest, &quoted, &ignored) == DQ_OK)
            json_decref(quoted);
        size_t size = DQ_MAX(text.size - rest.size, 1);
        if (bytes_are(name, "Null")) {
            buffer_append(&type, text.data, size - name.size);
            buffer_puts(&type, "Any");
        } else {
            buffer_append(&type, text.data, size);
        }
        bytes_skip(&text, size);
    }
    return dq_json_from_buffer(&type);
}

static json_t *skipped(struct bytes name, const char *reason)
{
    return json_pack("{so ss}", "name", dq_json_from_bytes(name), "skip", reason);
}

/* Python shows an object that has no literal as Class(...) or <...>. */
static bool shows_object(struct bytes bound)
{
    struct dq_error ignored;
    json_t *value = NULL;
    if (literal_parse(bound, &value, &ignored) == DQ_OK) {
        json_decref(value);
        return false;
    }
    return bound.size > 0 &&
           (memchr(bound.data, '(', bound.size) || memchr(bound.data, '<', bound.size));
}

/* `NAME=BOUND` has the repr of whatever the column keeps under that name. NULL if memory runs out.
 */
static json_t *read_check(json_t *written, const char *type)
{
    struct bytes bound = dq_json_bytes(written), name = literal_take_keyword(&bound);
    if (bytes_are(name, "check") && shows_object(bound))
        return dq_json_from_bytes(name);
    if (bytes_are(name, "primary_key") && strstr(type, "(Struct("))
        return skipped(name, "the metadata does not say which fields are the key");
    if (name.size == 0 || !shows_object(bound))
        return json_deep_copy(written);
    struct bytes rest = bound;
    bool is_naive = !memchr(bound.data, ',', bound.size) && bound.data[bound.size - 1] == ')';
    if (!is_naive || !bytes_are(literal_take_name(&rest), "Timestamp") ||
        !literal_take_char(&rest, '('))
        return skipped(name, "the metadata does not spell its bound as a literal");
    struct buffer text = {0};
    buffer_printf(&text, "%.*s=%.*s", (int)name.size, name.data, (int)rest.size - 1, rest.data);
    return dq_json_from_buffer(&text);
}

/* What is malformed is left for the native reader to refuse. */
static dq_status read_column(json_t *column, struct dq_error *err)
{
    json_t *checks = dq_json_member(column, "checks"), *check = NULL;
    const char *type = dq_json_text(dq_json_member(column, "type"));
    size_t i = 0;
    if (!type)
        return DQ_OK;
    json_array_foreach (checks, i, check) {
        if (dq_json_is_text(check) && json_array_set_new(checks, i, read_check(check, type)) != 0)
            return dq_no_memory(err);
    }
    return dq_json_put(column, "type", loosened_type(dq_json_bytes(dq_json_member(column, "type"))),
                       err);
}

static dq_status translate(const json_t *document, json_t **native, struct dq_error *err)
{
    dq_status rc = (*native = json_deep_copy(document)) ? DQ_OK : dq_no_memory(err);
    const json_t *columns = dq_json_member(*native, "columns");
    for (size_t i = 0; rc == DQ_OK && i < json_array_size(columns); i++)
        rc = read_column(json_array_get(columns, i), err);
    if (rc != DQ_OK) {
        json_decref(*native);
        *native = NULL;
    }
    return rc;
}

static bool has_exactly(const json_t *object, const char *const *keys)
{
    size_t count = 0;
    while (keys[count] && json_object_get(object, keys[count]))
        count++;
    return !keys[count] && json_object_size(object) == count;
}

/* Metadata has every one of its keys, also where a person would leave it out. */
static bool recognises(const json_t *document)
{
    static const char *const schema_keys[] = {"name", "description", "columns", "checks", NULL};
    static const char *const column_keys[] = {
        "name", "type", "nullable", "primary_key", "unique", "description", "checks", NULL,
    };
    const json_t *columns = dq_json_member(document, "columns");
    bool fits = has_exactly(document, schema_keys);
    for (size_t i = 0; fits && i < json_array_size(columns); i++)
        fits = has_exactly(json_array_get(columns, i), column_keys);
    return fits;
}

const struct dialect dataframely_dialect = {
    .name = "dataframely",
    .recognises = recognises,
    .translate = translate,
};

/* --- Writing */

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
