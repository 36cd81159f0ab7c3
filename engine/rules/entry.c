#include "engine/rules/entry.h"

#include <math.h>

#include "model/base/literal.h"
#include "model/base/nearest.h"

enum { LISTED_VALUES = 8 };

const char *const entry_categories[] = {"column", "aggregation", NULL};
const char *const entry_subcategories[] = {"numerical", "string", "any_value", "unique", NULL};
const char *const entry_scopes[] = {"column", "frame", "both", NULL};

static const char *const primitives[] = {"row",     "aggregate", "key",       "foreign_key",
                                         "new_key", "order",     "structure", NULL};
static const char *const directions[] = {"lower", "higher", "more", "fewer", "true", "false", NULL};

const struct member check_members[] = {
    {.key = "rule", .kind = MEMBER_TEXT},
    {.key = "expr", .kind = MEMBER_TEXT},
    {.key = "sql", .kind = MEMBER_TEXT},
    {.key = "skip", .kind = MEMBER_TEXT},
    {.key = "name", .kind = MEMBER_TEXT},
    {.key = "description", .kind = MEMBER_TEXT},
    {.key = "expects", .kind = MEMBER_TEXT},
    {.key = "meta", .kind = MEMBER_ANY},
    {.key = "column", .kind = MEMBER_TEXT},
    {.key = "column_name", .kind = MEMBER_TEXT},
    {.key = "each_column", .kind = MEMBER_FLAG},
    {.key = "severity",
     .kind = MEMBER_TEXT,
     .choices = (const char *const[]){"error", "warn", NULL}},
    {.key = "mostly", .kind = MEMBER_NUMBER},
    {.key = "where", .kind = MEMBER_TEXT},
    {.key = "group_by", .kind = MEMBER_TEXTS},
    {.key = "nulls", .kind = MEMBER_TEXT},
    {.key = "observed", .kind = MEMBER_TEXT},
    {.key = "tags", .kind = MEMBER_TEXTS},
    {0},
};

static const struct member entry_members[] = {
    {.key = "name", .kind = MEMBER_TEXT, .required = true},
    {.key = "doc", .kind = MEMBER_TEXT},
    {.key = "category", .kind = MEMBER_TEXT, .choices = entry_categories},
    {.key = "subcategory", .kind = MEMBER_TEXT, .choices = entry_subcategories},
    {.key = "library", .kind = MEMBER_TEXT},
    {.key = "scope", .kind = MEMBER_TEXT, .choices = entry_scopes},
    {.key = "types", .kind = MEMBER_TEXTS},
    {.key = "params", .kind = MEMBER_OBJECT},
    {.key = "primitive", .kind = MEMBER_TEXT, .choices = primitives},
    {.key = "expr", .kind = MEMBER_TEXT},
    {.key = "tested", .kind = MEMBER_TEXT},
    {.key = "observed", .kind = MEMBER_TEXT},
    {.key = "descending", .kind = MEMBER_FLAG},
    {.key = "cases", .kind = MEMBER_LIST},
    {.key = "expects", .kind = MEMBER_ANY},
    {.key = "example", .kind = MEMBER_OBJECT},
    {0},
};

static const struct member case_members[] = {
    {.key = "types", .kind = MEMBER_TEXTS, .required = true},
    {.key = "primitive", .kind = MEMBER_TEXT, .choices = primitives},
    {.key = "expr", .kind = MEMBER_TEXT},
    {.key = "tested", .kind = MEMBER_TEXT},
    {.key = "observed", .kind = MEMBER_TEXT},
    {0},
};

static const struct member param_members[] = {
    {.key = "type", .kind = MEMBER_TEXT, .required = true},
    {.key = "doc", .kind = MEMBER_TEXT},
    {.key = "required", .kind = MEMBER_FLAG},
    {.key = "default", .kind = MEMBER_ANY},
    {.key = "min", .kind = MEMBER_NUMBER},
    {.key = "max", .kind = MEMBER_NUMBER},
    {.key = "choices", .kind = MEMBER_LIST},
    {.key = "looser", .kind = MEMBER_TEXT, .choices = directions},
    {0},
};

static const struct {
    const char *name;
    bool (*holds)(const struct type *type);
} families[] = {
    {"integer", type_is_integer}, {"float", type_is_float},       {"numeric", type_is_numeric},
    {"text", type_is_text},       {"temporal", type_is_temporal},
};

static bool is_whole(const json_t *value)
{
    double number = dq_json_to_double(value);
    return isfinite(number) && number == floor(number);
}

static bool is_scalar(const json_t *value)
{
    return !json_is_array(value) && !json_is_object(value);
}

static const struct param_type {
    const char *name, *words;
    enum member_kind kind;
    bool (*holds)(const json_t *value); /* beyond the kind */
} param_types[] = {
    {"integer", "a whole number", MEMBER_NUMBER, is_whole},
    {"number", "a number", MEMBER_NUMBER, NULL},
    {"string", "text", MEMBER_ANY, dq_json_is_text},
    {"boolean", "true or false", MEMBER_FLAG, NULL},
    {"value", "a single value", MEMBER_ANY, is_scalar},
    {"list", "a list", MEMBER_LIST, NULL},
    {"set", "a list", MEMBER_LIST, NULL},
    {"column", "a column's name", MEMBER_TEXT, NULL},
    {"columns", "a list of columns' names", MEMBER_TEXTS, NULL},
    {"any", "anything", MEMBER_ANY, NULL},
};

bool param_is(const json_t *declaration, const char *type)
{
    return strcmp(member_text(declaration, "type"), type) == 0;
}

static dq_status find_param_type(const json_t *declaration, const struct param_type **out,
                                 struct dq_error *err)
{
    for (*out = param_types; *out < param_types + DQ_COUNT(param_types); ++*out) {
        if (param_is(declaration, (*out)->name))
            return DQ_OK;
    }
    struct nearest nearest = {.typed = member_text(declaration, "type")};
    for (size_t i = 0; i < DQ_COUNT(param_types); i++)
        nearest_offer(&nearest, param_types[i].name);
    return nearest_fail(&nearest, "type", err);
}

static dq_status check_choices(const char *name, const json_t *choices, const json_t *value,
                               struct dq_error *err)
{
    for (size_t i = 0; i < json_array_size(choices); i++) {
        if (json_equal(json_array_get(choices, i), value))
            return DQ_OK;
    }
    struct buffer listed = {0};
    literal_format(&listed, choices);
    dq_error_set(err, "'%s' must be one of %s", name, buffer_text(&listed));
    buffer_free(&listed);
    return DQ_INVALID;
}

static dq_status check_value(const char *name, const json_t *declaration, const json_t *value,
                             struct dq_error *err)
{
    const struct param_type *type = NULL;
    const json_t *least = dq_json_member(declaration, "min"),
                 *most = dq_json_member(declaration, "max");
    const json_t *choices = dq_json_member(declaration, "choices");
    DQ_TRY(find_param_type(declaration, &type, err));
    if (!value)
        return DQ_OK;
    if (!member_is(value, type->kind) || (type->holds && !type->holds(value)))
        return dq_fail(err, "'%s' must be %s", name, type->words);
    if (dq_json_member(declaration, "looser") && dq_json_is_numeric(value) &&
        isnan(dq_json_to_double(value)))
        return dq_fail(err, "'%s' is a bound, so it cannot be NaN", name);
    if (least && !(dq_json_to_double(value) >= dq_json_to_double(least)))
        return dq_fail(err, "'%s' must be at least %g", name, dq_json_to_double(least));
    if (most && !(dq_json_to_double(value) <= dq_json_to_double(most)))
        return dq_fail(err, "'%s' must be at most %g", name, dq_json_to_double(most));
    return choices ? check_choices(name, choices, value, err) : DQ_OK;
}

static bool is_name(const char *text)
{
    struct bytes rest = bytes_of(text);
    return *text && literal_take_name(&rest).size == strlen(text);
}

static dq_status check_declaration(const char *name, const json_t *declaration,
                                   struct dq_error *err)
{
    if (!is_name(name) || members_include(check_members, name))
        return dq_fail(err, "a parameter cannot have this name");
    DQ_TRY(members_check(declaration, param_members, NULL, err));
    return check_value("default", declaration, dq_json_member(declaration, "default"), err);
}

static dq_status check_type_word(const char *word, struct dq_error *err)
{
    struct nearest nearest = {.typed = word};
    for (size_t i = 0; i < DQ_COUNT(families) + TYPE_STRUCT + 1; i++) {
        const char *known = i <= TYPE_STRUCT ? type_name(i) : families[i - TYPE_STRUCT - 1].name;
        if (strcmp(known, word) == 0)
            return DQ_OK;
        nearest_offer(&nearest, known);
    }
    return nearest_fail(&nearest, "type", err);
}

static dq_status check_templates(const json_t *holder, struct dq_error *err)
{
    const json_t *types = json_object_get(holder, "types");
    for (size_t i = 0; i < json_array_size(types); i++)
        DQ_TRY(check_type_word(dq_json_text(json_array_get(types, i)), err));
    enum entry_primitive primitive = entry_primitive(holder);
    bool has_test = primitive < ENTRY_KEY || primitive > ENTRY_ORDER;
    if (has_test != (member_text(holder, "expr") != NULL))
        return dq_fail(err,
                       has_test ? "the key 'expr' is missing" : "this primitive takes no 'expr'");
    return DQ_OK;
}

dq_status entry_check(const json_t *entry, struct dq_error *err)
{
    const json_t *cases = dq_json_member(entry, "cases"),
                 *expects = dq_json_member(entry, "expects");
    const char *name = NULL;
    json_t *declaration = NULL;
    DQ_TRY(members_check(entry, entry_members, NULL, err));
    if (!is_name(member_text(entry, "name")))
        return dq_fail(err, "a rule's name is made of letters, digits and underscores");
    if (expects && !member_is(expects, MEMBER_TEXT) && !member_is(expects, MEMBER_TEXTS))
        return dq_fail(err, "'expects' must be text or a list of texts");
    json_object_foreach (json_object_get(entry, "params"), name, declaration) {
        dq_status rc = check_declaration(name, declaration, err);
        if (rc != DQ_OK) {
            dq_error_prefix(err, "parameter '%s'", name);
            return rc;
        }
    }
    for (size_t i = 0; i < json_array_size(cases); i++) {
        DQ_TRY(members_check(json_array_get(cases, i), case_members, NULL, err));
        DQ_TRY(check_templates(json_array_get(cases, i), err));
    }
    return check_templates(entry, err);
}

enum entry_scope entry_scope(const json_t *entry)
{
    const char *test = member_text(entry, "expr"), *observed = member_text(entry, "observed");
    bool of_column =
        !test || strstr(test, "{column}") || (observed && strstr(observed, "{column}"));
    return member_choice(entry, "scope", entry_scopes, of_column ? SCOPE_COLUMN : SCOPE_FRAME);
}

enum entry_primitive entry_primitive(const json_t *entry_or_case)
{
    return member_choice(entry_or_case, "primitive", primitives, ENTRY_AS_ITS_TEST);
}

static bool types_include(const json_t *types, const struct type *type)
{
    for (size_t i = 0; i < json_array_size(types); i++) {
        const char *word = dq_json_text(json_array_get(types, i));
        if (strcmp(word, type_name(type->id)) == 0)
            return true;
        for (size_t j = 0; j < DQ_COUNT(families); j++) {
            if (strcmp(word, families[j].name) == 0 && families[j].holds(type))
                return true;
        }
    }
    return false;
}

const json_t *entry_case(const json_t *entry, const struct type *type)
{
    const json_t *cases = json_object_get(entry, "cases");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        if (types_include(json_object_get(json_array_get(cases, i), "types"), type))
            return json_array_get(cases, i);
    }
    return entry;
}

dq_status entry_check_type(const json_t *entry, const struct type *type, struct dq_error *err)
{
    const json_t *types = dq_json_member(entry, "types");
    if (!types || type->id == TYPE_ANY || type->id == TYPE_NULL || types_include(types, type))
        return DQ_OK;
    struct buffer listed = {0};
    for (size_t i = 0; i < json_array_size(types); i++)
        buffer_printf(&listed, "%s%s", i ? " or " : "", dq_json_text(json_array_get(types, i)));
    dq_error_set(err, "the rule is for %s columns, not %s", buffer_text(&listed),
                 type_name(type->id));
    buffer_free(&listed);
    return DQ_INVALID;
}

bool entry_requires_params(const json_t *entry)
{
    const char *name = NULL;
    json_t *declaration = NULL;
    json_object_foreach (json_object_get(entry, "params"), name, declaration) {
        if (member_flag(declaration, "required", false))
            return true;
    }
    return false;
}

const json_t *entry_key_names(const json_t *entry, const json_t *params)
{
    const char *name = NULL;
    json_t *declaration = NULL;
    json_object_foreach (json_object_get(entry, "params"), name, declaration) {
        if (param_is(declaration, "columns"))
            return json_object_get(params, name);
    }
    return NULL;
}

/* A NULL member would turn every FALSE of `IN` into NULL, which passes. */
static json_t *without_nulls(const json_t *set)
{
    json_t *values = json_array();
    for (size_t i = 0; values && i < json_array_size(set); i++) {
        json_t *value = json_array_get(set, i);
        if (!json_is_null(value) && json_array_append(values, value) != 0) {
            json_decref(values);
            return NULL;
        }
    }
    return values;
}

static json_t *bound_value(const json_t *declaration, json_t *value)
{
    if (param_is(declaration, "set"))
        return without_nulls(value);
    if (param_is(declaration, "integer") && json_is_real(value) &&
        fabs(json_real_value(value)) < 1e15)
        return json_integer((json_int_t)json_real_value(value));
    return json_incref(value);
}

dq_status entry_read_params(const json_t *entry, const json_t *given, json_t *params,
                            struct dq_error *err)
{
    const char *name = NULL;
    json_t *declaration = NULL;
    json_object_foreach (json_object_get(entry, "params"), name, declaration) {
        json_t *value = dq_json_member(given, name);
        if (!value && member_flag(declaration, "required", false))
            return dq_fail(err, "the parameter '%s' is missing", name);
        DQ_TRY(check_value(name, declaration, value, err));
        value = value ? value : dq_json_member(declaration, "default");
        if (value)
            DQ_TRY(dq_json_put(params, name, bound_value(declaration, value), err));
    }
    return DQ_OK;
}

/* As a literal, but a long list is cut short and columns' names are bare. */
static void describe_value(struct buffer *out, const json_t *declaration, const json_t *value)
{
    bool names = param_is(declaration, "columns") || param_is(declaration, "column");
    void (*write)(struct buffer *, const json_t *) = names ? dq_json_write_plain : literal_format;
    if (!json_is_array(value)) {
        write(out, value);
        return;
    }
    size_t count = json_array_size(value);
    buffer_puts(out, names ? "(" : "[");
    for (size_t i = 0; i < DQ_MIN(count, LISTED_VALUES); i++) {
        buffer_puts(out, i ? ", " : "");
        write(out, json_array_get(value, i));
    }
    if (count > LISTED_VALUES)
        buffer_printf(out, " and %zu more", count - LISTED_VALUES);
    buffer_puts(out, names ? ")" : "]");
}

/* False if a parameter rules this text out. */
static bool describe_part(struct buffer *out, const char *text, const json_t *declarations,
                          const json_t *params)
{
    bool applies = true;
    while (*text) {
        const char *end = *text == '{' ? strchr(text, '}') : NULL;
        const char *name = text + 1 + (end && (text[1] == '?' || text[1] == '!'));
        const json_t *declaration = end ? json_object_getn(declarations, name, end - name) : NULL;
        if (!declaration) {
            buffer_putc(out, *text++);
            continue;
        }
        const json_t *value = json_object_getn(params, name, end - name);
        bool is_set = value && !json_is_false(value);
        if (name == text + 1)
            describe_value(out, declaration, value);
        applies &= text[1] == '!' ? !is_set : is_set;
        text = end + 1;
    }
    return applies;
}

static void describe_call(struct buffer *out, const json_t *entry, const json_t *params)
{
    const char *name = NULL, *separator = "(";
    json_t *value = NULL;
    buffer_puts(out, member_text(entry, "name"));
    json_object_foreach ((json_t *)params, name, value) {
        buffer_puts(out, separator);
        if (json_object_size(json_object_get(entry, "params")) > 1)
            buffer_printf(out, "%s=", name);
        describe_value(out, json_object_get(json_object_get(entry, "params"), name), value);
        separator = ", ";
    }
    buffer_puts(out, json_object_size(params) ? ")" : "");
}

void entry_describe(struct buffer *out, const json_t *entry, const json_t *params)
{
    const json_t *expects = json_object_get(entry, "expects");
    const json_t *declarations = json_object_get(entry, "params");
    size_t start = out->size;
    if (dq_json_is_text(expects))
        describe_part(out, dq_json_text(expects), declarations, params);
    for (size_t i = 0; i < json_array_size(expects); i++) {
        size_t before = out->size;
        buffer_puts(out, before > start ? ", " : "");
        if (!describe_part(out, dq_json_text(json_array_get(expects, i)), declarations, params))
            out->size = before;
    }
    if (out->size == start)
        describe_call(out, entry, params);
}
