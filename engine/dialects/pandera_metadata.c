/* `pandera/schema` metadata, in which a check is only its error text: read as a schema, by way of
 * the schema file that says the same, and written for a run. */
#include "engine/dialects/pandera.h"

#include "engine/dialects/dialect.h"
#include "engine/dialects/pandera_check.h"
#include "engine/dialects/translate.h"
#include "engine/formats/cells/spelling.h"
#include "model/base/literal.h"

static const char *const schema_keys[] = {"name", "description", "columns", "checks", NULL};
static const char *const column_keys[] = {
    "name", "type", "nullable", "unique", "description", "checks", NULL,
};

/* --- Error texts */

struct printed_call {
    const struct pandera_check *check; /* NULL if the text is no call of a built-in check */
    struct bytes arguments;
};

static struct printed_call split_call(const json_t *error_text)
{
    struct bytes text = dq_json_bytes(error_text);
    const struct pandera_check *check = pandera_check_find(literal_take_name(&text));
    if (!check || text.size < 2 || text.data[0] != '(' || text.data[text.size - 1] != ')')
        return (struct printed_call){0};
    return (struct printed_call){check, {text.data + 1, text.size - 2}};
}

/* Each reader leaves `*out` NULL if the text is not what pandera would have printed. */
static dq_status read_literal(struct bytes text, json_t **out, struct dq_error *err)
{
    dq_status rc = literal_parse(text, out, err);
    if (rc == DQ_INVALID)
        *out = NULL;
    return rc == DQ_INVALID ? DQ_OK : rc;
}

/* Only the column's type can tell the text 10 from the number. */
static dq_status read_value(struct bytes text, enum type_id id, json_t **out, struct dq_error *err)
{
    struct type type = {.id = id};
    struct moment moment = {0};
    int64_t nanos = 0;
    wide_int length = 0;
    bool is_time = ((id == TYPE_DATE || id == TYPE_DATETIME) && parse_moment(text, &moment)) ||
                   (id == TYPE_TIME && parse_time_of_day(text, &nanos));
    if (id == TYPE_DURATION && spelling_duration(text, &length))
        *out = dq_json_from_wide(length);
    else if (is_time || type_is_text(&type))
        *out = dq_json_from_bytes(text);
    else
        return read_literal(text, out, err);
    return *out ? DQ_OK : dq_no_memory(err);
}

/* Adds the argument to `check`, or clears `*understood`. */
static dq_status add_value(json_t *check, const char *param, struct bytes text, enum type_id id,
                           bool *understood, struct dq_error *err)
{
    json_t *value = NULL;
    DQ_TRY(read_value(text, id, &value, err));
    *understood = *understood && value;
    return value ? dq_json_put(check, param, value, err) : DQ_OK;
}

static dq_status add_range(json_t *check, struct bytes text, enum type_id id, bool *understood,
                           struct dq_error *err)
{
    /* "1 day, 0:00:00" has a comma of its own. */
    const char *split = NULL;
    for (size_t i = 1; i + 1 < text.size; i++) {
        bool inside = id == TYPE_DURATION && (text.data[i - 1] == 'y' || text.data[i - 1] == 's');
        if (text.data[i] != ',' || text.data[i + 1] != ' ' || inside)
            continue;
        *understood = *understood && !split;
        split = text.data + i;
    }
    *understood = *understood && split;
    if (!*understood)
        return DQ_OK;
    struct bytes low = {text.data, (size_t)(split - text.data)};
    bytes_skip(&text, low.size + 2);
    DQ_TRY(add_value(check, "min_value", low, id, understood, err));
    return add_value(check, "max_value", text, id, understood, err);
}

static dq_status add_arguments(json_t *check, struct printed_call call, enum type_id id,
                               bool *understood, struct dq_error *err)
{
    static const char compiled[] = "'re.compile(";
    struct bytes text = call.arguments;
    switch (call.check->arguments) {
    case PANDERA_VALUE:
        return add_value(check, "value", text, id, understood, err);
    case PANDERA_RANGE:
        return add_range(check, text, id, understood, err);
    case PANDERA_LENGTH:
        if (memchr(text.data, ',', text.size))
            return add_range(check, text, TYPE_ANY, understood, err);
        return add_value(check, "value", text, TYPE_ANY, understood, err);
    case PANDERA_LIST:
        return add_value(check, "value", text, TYPE_ANY, understood, err);
    case PANDERA_TEXT:
    case PANDERA_REGEX:
        break;
    }
    *understood = text.size >= 2 && text.data[0] == '\'' && text.data[text.size - 1] == '\'';
    if (!*understood)
        return DQ_OK;
    size_t lead = sizeof compiled - 1;
    if (text.size > lead + 2 && memcmp(text.data, compiled, lead) == 0) {
        struct bytes pattern = {text.data + lead, text.size - lead - 2};
        return add_value(check, "value", pattern, TYPE_ANY, understood, err);
    }
    text = (struct bytes){text.data + 1, text.size - 2};
    return add_value(check, "value", text, TYPE_STRING, understood, err);
}

/* --- Reading */

struct metadata_reading {
    struct arena arena;
    bool polars;
    struct dq_error *err;
};

/* A text that cannot be read becomes a check with that name and no check_name, which is skipped. */
static dq_status add_checks(struct metadata_reading *reading, const json_t *from, enum type_id id,
                            json_t *to)
{
    json_t *texts = dq_json_member(from, "checks"), *checks = json_array(), *text = NULL;
    size_t i = 0;
    DQ_TRY(dq_json_put(to, "checks", checks, reading->err));
    if (texts && !json_is_array(texts))
        return dq_fail(reading->err, "'checks' must be a list of texts");
    json_array_foreach (texts, i, text) {
        if (!dq_json_is_text(text))
            return dq_fail(reading->err, "check %zu must be text", i + 1);
        struct printed_call call = split_call(text);
        bool understood = call.check != NULL;
        json_t *check = json_object();
        DQ_TRY(dq_json_push(checks, check, reading->err));
        if (understood)
            DQ_TRY(add_arguments(check, call, id, &understood, reading->err));
        json_t *options = understood ? json_pack("{ss}", "check_name", call.check->name)
                                     : json_pack("{sO}", "name", text);
        DQ_TRY(dq_json_put(check, "options", options, reading->err));
    }
    return DQ_OK;
}

static dq_status describe_column(struct metadata_reading *reading, const json_t *given,
                                 json_t *column)
{
    struct pandera_type type = {0};
    json_t *spelled = dq_json_member(given, "type");
    DQ_TRY(translate_known_keys(given, column_keys, reading->err));
    DQ_TRY(translate_copy(column, given, "name", reading->err));
    DQ_TRY(translate_copy(column, given, "nullable", reading->err));
    DQ_TRY(translate_copy(column, given, "unique", reading->err));
    DQ_TRY(translate_copy(column, given, "description", reading->err));
    if (spelled && !dq_json_is_text(spelled))
        return dq_fail(reading->err, "'type' must be text");
    if (spelled && strcmp(dq_json_text(spelled), "None") != 0) {
        DQ_TRY(pandera_read_type(&reading->arena, dq_json_text(spelled), reading->polars, true,
                                 &type, reading->err));
        DQ_TRY(dq_json_put(column, "dtype", json_incref(spelled), reading->err));
    }
    return add_checks(reading, given, type.id, column);
}

static bool has_pandas_type(const json_t *column)
{
    const char *type = dq_json_text(dq_json_member(column, "type"));
    return type && pandera_is_pandas_type(type);
}

static dq_status build_file(struct metadata_reading *reading, const json_t *document, json_t *file)
{
    json_t *columns = dq_json_member(document, "columns"), *given = NULL;
    size_t i = 0;
    if (!json_is_array(columns))
        return dq_fail(reading->err, "'columns' must be a list");
    DQ_TRY(translate_known_keys(document, schema_keys, reading->err));
    reading->polars = true;
    json_array_foreach (columns, i, given)
        reading->polars = reading->polars && !has_pandas_type(given);
    json_t *listed = json_array();
    DQ_TRY(dq_json_put(file, "columns", listed, reading->err));
    json_array_foreach (columns, i, given) {
        json_t *column = json_object();
        DQ_TRY(dq_json_push(listed, column, reading->err));
        dq_status rc = describe_column(reading, given, column);
        if (rc != DQ_OK) {
            const char *name = dq_json_text(dq_json_member(given, "name"));
            dq_error_prefix(reading->err, "column '%s'", name ? name : "");
            return rc;
        }
    }
    DQ_TRY(
        dq_json_put(file, "api", json_string(reading->polars ? "polars" : "pandas"), reading->err));
    DQ_TRY(translate_copy(file, document, "name", reading->err));
    DQ_TRY(translate_copy(file, document, "description", reading->err));
    return add_checks(reading, document, TYPE_ANY, file);
}

static dq_status translate(const json_t *document, json_t **native, struct dq_error *err)
{
    struct metadata_reading reading = {.err = err};
    json_t *file = arena_keep(&reading.arena, json_object());
    dq_status rc = file ? build_file(&reading, document, file) : dq_no_memory(err);
    *native = NULL;
    if (rc == DQ_OK)
        rc = pandera_translate(file, true, native, err);
    arena_free(&reading.arena);
    return rc;
}

/* Notes a call of a built-in check, and anything that only a native schema can hold. */
static void look_at_checks(const json_t *owner, bool *is_pandera, bool *is_native)
{
    json_t *check = NULL;
    size_t i = 0;
    json_array_foreach (dq_json_member(owner, "checks"), i, check) {
        struct bytes text = dq_json_bytes(check), rest = text;
        bool is_keyword =
            literal_take_keyword(&rest).size > 0 && !memchr(text.data, ' ', text.size - rest.size);
        *is_pandera = *is_pandera || split_call(check).check;
        *is_native = *is_native || !dq_json_is_text(check) || is_keyword;
    }
}

/* So a native schema with the type `int64` is told of `Int64`, and not read in another dialect. */
static bool recognises(const json_t *document)
{
    struct dq_error ignored;
    json_t *column = NULL;
    size_t i = 0;
    bool is_pandera = false;
    bool is_native = translate_known_keys(document, schema_keys, &ignored) != DQ_OK;
    look_at_checks(document, &is_pandera, &is_native);
    json_array_foreach (dq_json_member(document, "columns"), i, column) {
        is_pandera = is_pandera || has_pandas_type(column);
        is_native = is_native || translate_known_keys(column, column_keys, &ignored) != DQ_OK;
        look_at_checks(column, &is_pandera, &is_native);
    }
    return is_pandera && !is_native;
}

const struct dialect pandera_metadata_dialect = {
    .name = "pandera-metadata",
    .recognises = recognises,
    .translate = translate,
};

/* --- Writing */

static const char *rule_of(const struct schema_check *check)
{
    const char *name = dq_json_text(dq_json_member(check->entry, "name"));
    return name ? name : "";
}

/* Its description, else its error text, else its name. */
static json_t *check_text(const struct schema_check *check, const char *type)
{
    const struct pandera_check *known = pandera_check_find(bytes_of(rule_of(check)));
    const char *own = dq_json_text(dq_json_member(dq_json_member(check->written, "meta"), "error"));
    if (check->description || own || !known)
        return dq_json_from_text(check->description ? check->description : own ? own : check->name);
    struct buffer text = {0};
    pandera_check_format(&text, known, check->params, type);
    return dq_json_from_buffer(&text);
}

/* Options of a pandera schema are not among its checks. NULL if memory runs out. */
static json_t *check_texts(const struct schema_check *checks, size_t count, const char *type)
{
    json_t *texts = json_array();
    for (size_t i = 0; texts && i < count; i++) {
        if (!checks[i].written || strcmp(rule_of(&checks[i]), "unique") == 0 ||
            strcmp(checks[i].name, PANDERA_FITS_DTYPE) == 0)
            continue;
        if (json_array_append_new(texts, check_text(&checks[i], type)) != 0) {
            json_decref(texts);
            return NULL;
        }
    }
    return texts;
}

static json_t *column_metadata(const struct schema_column *column)
{
    json_t *spelled = dq_json_member(dq_json_member(column->written, "meta"), "dtype");
    struct buffer type = {0};
    bool unique = column->unique;
    for (size_t i = 0; i < column->n_checks; i++)
        unique = unique || strcmp(rule_of(&column->checks[i]), "unique") == 0;
    if (spelled)
        dq_json_write_plain(&type, spelled);
    else
        type_format(&type, &column->type);
    json_t *checks = check_texts(column->checks, column->n_checks, type_name(column->type.id));
    return json_pack("{ss so sb sb ss? so}", "name", column->name, "type",
                     dq_json_from_buffer(&type), "nullable", column->nullable, "unique", unique,
                     "description", column->description, "checks", checks);
}

dq_status pandera_write_metadata(const struct schema *schema, json_t **out, struct dq_error *err)
{
    json_t *columns = json_array();
    *out = json_pack("{s{ss? ss? so so}}", "pandera/schema", "name", schema->name, "description",
                     schema->description, "columns", columns, "checks",
                     check_texts(schema->checks, schema->n_checks, NULL));
    dq_status rc = *out ? DQ_OK : dq_no_memory(err);
    for (size_t i = 0; rc == DQ_OK && i < schema->n_columns; i++) {
        if (!schema->columns[i].is_index)
            rc = dq_json_push(columns, column_metadata(&schema->columns[i]), err);
    }
    if (rc != DQ_OK) {
        json_decref(*out);
        *out = NULL;
    }
    return rc;
}
