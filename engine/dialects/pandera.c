/* pandera's JSON and YAML schema files, for pandas and for polars, to the native schema. */
#include "engine/dialects/pandera.h"

#include <math.h>

#include "engine/dialects/dialect.h"
#include "engine/dialects/translate.h"

static const char *const schema_keys[] = {
    "schema_type",
    "version",
    "api",
    "dataframe_library",
    "columns",
    "checks",
    "index",
    "multiindex",
    "dtype",
    "coerce",
    "strict",
    "name",
    "ordered",
    "unique",
    "report_duplicates",
    "unique_column_names",
    "add_missing_columns",
    "title",
    "description",
    "metadata",
    "drop_invalid_rows",
    NULL,
};
static const char *const column_keys[] = {
    "title",
    "description",
    "dtype",
    "nullable",
    "checks",
    "name",
    "unique",
    "coerce",
    "required",
    "regex",
    "default",
    "report_duplicates",
    "drop_invalid_rows",
    "metadata",
    "pandas_dtype",
    "allow_duplicates",
    NULL,
};

struct translation {
    struct arena arena;
    const json_t *document;
    json_t *native, *columns, *checks;
    size_t first_level; /* where the index starts among the columns */
    bool polars, coerce;
    bool objects_hold_text;
    struct dq_error *err;
};

/* Sets the key only if it departs from the native default, which is the opposite. */
static dq_status copy_flag(json_t *to, const json_t *from, const char *key, bool departure,
                           struct dq_error *err)
{
    bool flag = !departure;
    DQ_TRY(translate_flag(from, key, &flag, err));
    return flag == departure ? dq_json_put(to, key, json_boolean(flag), err) : DQ_OK;
}

static dq_status copy_description(json_t *to, const json_t *from, struct dq_error *err)
{
    json_t *text = dq_json_member(from, "description");
    text = text ? text : dq_json_member(from, "title");
    return text ? dq_json_put(to, "description", json_incref(text), err) : DQ_OK;
}

/* The copy of a repeated key that passes: "first", "last" or NULL. polars ignores the option. */
static dq_status read_spare(const struct translation *t, const json_t *owner, const char **spare)
{
    static const char *const choices[] = {"all", "exclude_first", "exclude_last", NULL};
    const json_t *given = dq_json_member(owner, "report_duplicates");
    const char *choice = given ? dq_json_text(given) : choices[0];
    if (!choice || !is_among(choice, choices))
        return dq_fail(t->err, "'report_duplicates' must be all, exclude_first or exclude_last");
    const char *underscore = strchr(choice, '_');
    *spare = underscore && !t->polars ? underscore + 1 : NULL;
    return DQ_OK;
}

/* --- Columns and indexes */

/* The native key `type` of a column that is not coerced. */
static json_t *accepted_types(const struct pandera_type *type, bool filled)
{
    if (!type->precision && (!type->takes_untyped || filled))
        return json_incref(type->native);
    if (type->precision && !filled)
        return json_pack("[Oss]", type->native, "Decimal", "Null");
    return json_pack("[Os]", type->native, type->precision ? "Decimal" : "Null");
}

static dq_status add_coercion(struct translation *t, const struct pandera_type *type, bool filled,
                              json_t *column)
{
    if (type->is_object)
        return DQ_OK;
    DQ_TRY(dq_json_put(column, "type", json_incref(type->native), t->err));
    DQ_TRY(dq_json_put(column, "cast", t->polars ? json_true() : json_string("lenient"), t->err));
    if (type->lacks_null && !filled) /* pandas fills, then coerces */
        return dq_json_put(column, "null_fails_cast", json_true(), t->err);
    return DQ_OK;
}

/* pandas holds decimals as Python objects, so each value is measured against the dtype. */
static json_t *decimal_fit(const struct pandera_type *type)
{
    struct buffer test = {0};
    buffer_printf(&test, "abs({column}) < 1e%d AND round({column}, %d) = {column}",
                  type->precision - type->scale, type->scale);
    return json_pack("{ss so}", "name", PANDERA_FITS_DTYPE, "expr", dq_json_from_buffer(&test));
}

static dq_status add_type(struct translation *t, const json_t *given, json_t *column,
                          json_t *checks, struct pandera_type *type)
{
    json_t *dtype = dq_json_member(t->document, "dtype"); /* the frame's overrides its columns' */
    dtype = dtype && !dq_json_member(column, "index") ? dtype : dq_json_member(given, "dtype");
    dtype = dtype ? dtype : dq_json_member(given, "pandas_dtype");
    bool coerce = false, filled = dq_json_member(column, "default") != NULL;
    DQ_TRY(translate_flag(given, "coerce", &coerce, t->err));
    if (!dtype)
        return DQ_OK;
    if (!dq_json_is_text(dtype))
        return dq_fail(t->err, "'dtype' must be text");
    DQ_TRY(pandera_read_type(&t->arena, dq_json_text(dtype), t->polars, t->objects_hold_text, type,
                             t->err));
    /* A file without `api` is from the time of pandas 3.0, which left patterns to Arrow. */
    type->ascii_patterns =
        strcmp(dq_json_text(dtype), "string[pyarrow]") == 0 && !dq_json_member(t->document, "api");
    DQ_TRY(dq_json_put(column, "meta", json_pack("{sO}", "dtype", dtype), t->err));
    if (type->has_typed_elements)
        DQ_TRY(dq_json_put(column, "inner", json_pack("{sb}", "nullable", false), t->err));
    if (coerce || t->coerce)
        return add_coercion(t, type, filled, column);
    if (type->precision)
        DQ_TRY(dq_json_push(checks, decimal_fit(type), t->err));
    return dq_json_put(column, "type", accepted_types(type, filled), t->err);
}

static dq_status add_uniqueness(struct translation *t, const json_t *given, json_t *column,
                                json_t *checks)
{
    bool unique = false, allow_duplicates = true;
    const char *spare = NULL;
    DQ_TRY(translate_flag(given, "unique", &unique, t->err));
    DQ_TRY(translate_flag(given, "allow_duplicates", &allow_duplicates, t->err));
    DQ_TRY(read_spare(t, given, &spare));
    if (!unique && allow_duplicates)
        return DQ_OK;
    if (!spare)
        return dq_json_put(column, "unique", json_true(), t->err);
    return dq_json_push(checks, json_pack("{ss ss}", "rule", "unique", "spare", spare), t->err);
}

static dq_status describe_column(struct translation *t, const json_t *given, json_t *column)
{
    struct pandera_type type = {0};
    struct pandera_site site = {.arena = &t->arena, .polars = t->polars, .type = &type};
    bool nullable = false;
    if (!json_is_object(given) && !json_is_null(given))
        return dq_fail(t->err, "must be a mapping, such as {\"dtype\": \"int64\"}");
    const json_t *fill = dq_json_member(given, "default");
    if (!dq_json_is_numeric(fill) || !isnan(dq_json_to_double(fill)))
        DQ_TRY(translate_copy(column, given, "default", t->err));
    json_t *checks = arena_keep(&t->arena, json_array());
    if (!checks)
        return dq_no_memory(t->err);
    DQ_TRY(add_type(t, given, column, checks, &type));
    DQ_TRY(translate_flag(given, "nullable", &nullable, t->err));
    DQ_TRY(dq_json_put(column, "nullable", json_boolean(nullable), t->err));
    DQ_TRY(copy_flag(column, given, "required", false, t->err));
    DQ_TRY(copy_flag(column, given, "drop_invalid_rows", true, t->err));
    DQ_TRY(copy_description(column, given, t->err));
    DQ_TRY(add_uniqueness(t, given, column, checks));
    DQ_TRY(pandera_translate_checks(&site, given, column_keys, checks, t->err));
    if (json_array_size(checks) == 0)
        return DQ_OK;
    return dq_json_put(column, "checks", json_incref(checks), t->err);
}

static json_t *name_pattern(const struct translation *t, const char *name, const json_t *given)
{
    const json_t *levels = dq_json_member(given, "name");
    if (t->polars)
        return pandera_polars_pattern(name, dq_json_member(t->document, "columns"));
    return json_is_array(levels) ? pandera_levels_pattern(levels) : json_sprintf("^(?:%s)", name);
}

static dq_status add_column(struct translation *t, const char *name, const json_t *given)
{
    size_t size = strlen(name);
    bool regex = t->polars && size > 1 && name[0] == '^' && name[size - 1] == '$';
    json_t *column = json_pack("{ss}", "name", name);
    DQ_TRY(dq_json_push(t->columns, column, t->err));
    dq_status rc = regex ? DQ_OK : translate_flag(given, "regex", &regex, t->err);
    if (rc == DQ_OK && regex)
        rc = dq_json_put(column, "pattern", name_pattern(t, name, given), t->err);
    if (rc == DQ_OK)
        rc = describe_column(t, given, column);
    if (rc != DQ_OK)
        dq_error_prefix(t->err, "column '%s'", name);
    return rc;
}

static dq_status read_label(struct translation *t, const json_t *given, const char **out)
{
    dq_status rc = pandera_label(&t->arena, dq_json_member(given, "name"), out, t->err);
    if (rc != DQ_OK)
        dq_error_prefix(t->err, "a listed column needs a 'name'");
    return rc;
}

static dq_status add_columns(struct translation *t)
{
    json_t *columns = dq_json_member(t->document, "columns"), *given = NULL;
    const char *name = NULL;
    size_t i = 0;
    if (columns && !json_is_object(columns) && !json_is_array(columns))
        return dq_fail(t->err, "'columns' must map each name to its options");
    json_object_foreach (columns, name, given)
        DQ_TRY(add_column(t, name, given));
    json_array_foreach (columns, i, given) {
        DQ_TRY(read_label(t, given, &name));
        DQ_TRY(add_column(t, name, given));
    }
    if (json_array_size(t->columns) > 0 || !dq_json_member(t->document, "dtype"))
        return DQ_OK;
    given = arena_keep(&t->arena, json_pack("{sb sb}", "regex", true, "required", false));
    return given ? add_column(t, ".*", given) : dq_no_memory(t->err);
}

static bool is_declared(const struct translation *t, const char *name)
{
    size_t i = 0;
    const json_t *column = NULL;
    json_array_foreach (t->columns, i, column) {
        if (dq_json_is_word(dq_json_member(column, "name"), name))
            return true;
    }
    return false;
}

/* A level goes by its position if it has no name, or one that is taken. */
static dq_status add_index(struct translation *t, const json_t *given, size_t level, size_t levels)
{
    const char *name = "index";
    bool by_name = dq_json_member(given, "name") != NULL;
    if (by_name)
        DQ_TRY(read_label(t, given, &name));
    if (is_declared(t, name) || (!by_name && levels > 1)) {
        by_name = false;
        name = arena_printf(&t->arena, "level_%zu", level); /* as reset_index would call it */
    }
    json_t *index = by_name ? json_true() : json_integer((json_int_t)level);
    json_t *column = json_pack("{ss so}", "name", name, "index", index);
    DQ_TRY(dq_json_push(t->columns, column, t->err));
    dq_status rc = describe_column(t, given, column);
    if (rc != DQ_OK)
        dq_error_prefix(t->err, "index '%s'", name);
    return rc;
}

static dq_status add_indexes(struct translation *t)
{
    json_t *levels = dq_json_member(t->document, "index"), *given = NULL;
    const json_t *options = dq_json_member(t->document, "multiindex");
    size_t i = 0, count = json_array_size(levels);
    bool strict = count == 1 && !options, ordered = !strict;
    if (levels && !json_is_array(levels))
        return dq_fail(t->err, "'index' must be a list");
    t->coerce |= json_is_true(dq_json_member(options, "coerce"));
    t->first_level = json_array_size(t->columns);
    json_array_foreach (levels, i, given)
        DQ_TRY(add_index(t, given, i, count));
    DQ_TRY(translate_flag(options, "strict", &strict, t->err));
    DQ_TRY(translate_flag(options, "ordered", &ordered, t->err));
    if (count > 0 && ordered)
        DQ_TRY(dq_json_put(t->native, "index_ordered", json_true(), t->err));
    return count > 0 && strict ? dq_json_put(t->native, "index_strict", json_true(), t->err)
                               : DQ_OK;
}

/* --- The frame */

/* Takes over `columns`. */
static dq_status add_key(struct translation *t, json_t *columns, const char *spare)
{
    json_t *check = json_pack("{ss so}", "rule", "unique", "columns", columns);
    DQ_TRY(dq_json_push(t->checks, check, t->err));
    return dq_json_put_text(check, "spare", spare) ? DQ_OK : dq_no_memory(t->err);
}

static dq_status add_joint_key(struct translation *t, json_t *labels, const char *spare)
{
    if (!json_is_array(labels) && !dq_json_is_text(labels))
        return dq_fail(t->err, "'unique' must be a list of columns, or a list of such lists");
    json_t *names = json_array();
    DQ_TRY(add_key(t, names, spare));
    for (size_t i = 0; i < (json_is_array(labels) ? json_array_size(labels) : 1); i++) {
        const char *name = NULL;
        DQ_TRY(pandera_label(&t->arena, json_is_array(labels) ? json_array_get(labels, i) : labels,
                             &name, t->err));
        DQ_TRY(dq_json_push(names, dq_json_from_text(name), t->err));
    }
    return DQ_OK;
}

/* A file writes a label of several levels as a list, which is also how it writes a key. */
static dq_status add_joint_keys(struct translation *t)
{
    json_t *unique = dq_json_member(t->document, "unique"), *labels = NULL;
    const json_t *first = json_array_get(unique, 0);
    const char *spare = NULL, *name = NULL;
    struct dq_error ignored;
    size_t i = 0;
    DQ_TRY(read_spare(t, t->document, &spare));
    if (!unique || json_is_false(unique) || (json_is_array(unique) && !first))
        return DQ_OK;
    if (!json_is_array(first) ||
        (pandera_label(&t->arena, first, &name, &ignored) == DQ_OK && is_declared(t, name)))
        return add_joint_key(t, unique, spare);
    json_array_foreach (unique, i, labels)
        DQ_TRY(add_joint_key(t, labels, spare));
    return DQ_OK;
}

static bool names_level(const json_t *unique, const json_t *level, size_t position)
{
    const json_t *name = dq_json_member(level, "name"), *item = NULL;
    size_t i = 0;
    json_array_foreach (unique, i, item) {
        if (json_is_integer(item) ? (size_t)json_integer_value(item) == position
                                  : json_equal(item, name))
            return true;
    }
    return json_is_true(unique) || json_equal(unique, name);
}

/* A MultiIndex's `unique` is true, or has names and positions. pandera passes over unknown ones. */
static dq_status add_index_key(struct translation *t)
{
    const json_t *unique = dq_json_member(dq_json_member(t->document, "multiindex"), "unique");
    json_t *names = arena_keep(&t->arena, json_array()), *level = NULL;
    size_t i = 0;
    json_array_foreach (dq_json_member(t->document, "index"), i, level) {
        json_t *name = dq_json_member(json_array_get(t->columns, t->first_level + i), "name");
        if (names_level(unique, level, i))
            DQ_TRY(dq_json_push(names, json_incref(name), t->err));
    }
    return json_array_size(names) > 0 ? add_key(t, json_incref(names), NULL) : DQ_OK;
}

static dq_status add_frame_options(struct translation *t)
{
    const json_t *strict = dq_json_member(t->document, "strict");
    bool filters = dq_json_is_word(strict, "filter");
    if (strict && !filters && !json_is_boolean(strict))
        return dq_fail(t->err, "'strict' must be true, false or filter");
    const char *extra = filters ? "drop" : json_is_true(strict) ? "fail" : "keep";
    json_t *nan = t->polars ? json_string("nullability") : json_true();
    DQ_TRY(dq_json_put(t->native, "nan_is_null", nan, t->err));
    DQ_TRY(dq_json_put(t->native, "extra_columns", json_string(extra), t->err));
    DQ_TRY(dq_json_put(t->native, "failed_cast_hides_row", json_false(), t->err));
    DQ_TRY(copy_flag(t->native, t->document, "ordered", true, t->err));
    DQ_TRY(copy_flag(t->native, t->document, "add_missing_columns", true, t->err));
    DQ_TRY(copy_flag(t->native, t->document, "drop_invalid_rows", true, t->err));
    return translate_flag(t->document, "coerce", &t->coerce, t->err);
}

static dq_status read_backend(struct translation *t)
{
    static const char *const types[] = {"dataframe", "polars_dataframe", NULL};
    const json_t *given = dq_json_member(t->document, "schema_type");
    const char *api = dq_json_text(dq_json_member(t->document, "api"));
    const char *type = given ? dq_json_text(given) : types[text_equal(api, "polars")];
    if (!type || !is_among(type, types))
        return dq_fail(t->err, "'schema_type' must be dataframe (pandas) or polars_dataframe");
    t->polars = strcmp(type, types[1]) == 0;
    return DQ_OK;
}

static dq_status translate_document(struct translation *t)
{
    if (!json_is_object(t->document))
        return dq_fail(t->err, "a pandera schema must be a mapping");
    DQ_TRY(read_backend(t));
    DQ_TRY(translate_known_keys(t->document, schema_keys, t->err));
    DQ_TRY(translate_copy(t->native, t->document, "name", t->err));
    DQ_TRY(copy_description(t->native, t->document, t->err));
    DQ_TRY(add_frame_options(t));
    DQ_TRY(dq_json_put(t->native, "columns", t->columns = json_array(), t->err));
    DQ_TRY(dq_json_put(t->native, "checks", t->checks = json_array(), t->err));
    DQ_TRY(add_columns(t));
    DQ_TRY(add_indexes(t));
    DQ_TRY(add_joint_keys(t));
    DQ_TRY(add_index_key(t));
    struct pandera_site frame = {.arena = &t->arena, .polars = t->polars};
    return pandera_translate_checks(&frame, t->document, NULL, t->checks, t->err);
}

dq_status pandera_translate(const json_t *document, bool objects_hold_text, json_t **native,
                            struct dq_error *err)
{
    struct translation t = {
        .document = document, .objects_hold_text = objects_hold_text, .err = err};
    t.native = arena_keep(&t.arena, json_pack("{ss}", "library", "pandera"));
    dq_status rc = t.native ? translate_document(&t) : dq_no_memory(err);
    *native = rc == DQ_OK ? json_incref(t.native) : NULL;
    arena_free(&t.arena);
    return rc;
}

static dq_status translate(const json_t *document, json_t **native, struct dq_error *err)
{
    /* pandera 0.30 is the first for pandas 3, where text has a dtype of its own. */
    bool before_pandas_3 =
        translate_version(dq_json_member(document, "version")) < VERSION(0, 30, 0);
    return pandera_translate(document, before_pandas_3, native, err);
}

static bool recognises(const json_t *document)
{
    return dq_json_member(document, "schema_type") ||
           json_is_object(dq_json_member(document, "columns"));
}

const struct dialect pandera_dialect = {
    .name = "pandera",
    .recognises = recognises,
    .translate = translate,
    .library = "pandera",
    .metadata = pandera_write_metadata,
};
