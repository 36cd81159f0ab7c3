/* A check's definition: all that decides its verdict, in one spelling.
 *
 * Histories compare rules by the hash of this object, so its form is frozen. Whatever has its
 * default is left out, which lets a later release add an option without redefining every rule. */
#include <stdlib.h>

#include "engine/expr/expr.h"
#include "engine/rules/entry.h"
#include "engine/rules/native/native.h"

static const char *const null_words[] = {
    [NULLS_SKIP] = "skip", [NULLS_PASS] = "pass", [NULLS_FAIL] = "fail"};

const char *code_meaning(struct loader *loader, const char *code)
{
    struct buffer text = {0};
    expr_normalise(&text, code);
    return arena_take_text(loader->arena, &text);
}

/* The functions that return JSON give a new reference, or NULL if memory runs out. */

/* 1, 1.0 and 1e0 are one number. */
static json_t *plain_number(const json_t *number)
{
    struct buffer text = {0};
    wide_int digits = 0;
    bool exact = false;
    int scale = 0;
    dq_json_write_number(&text, number);
    while (scale <= DECIMAL_MAX_PRECISION &&
           parse_decimal(buffer_bytes(&text), scale, &digits, &exact) && !exact)
        scale++;
    text.size = 0;
    if (exact)
        format_decimal(&text, digits, scale);
    json_t *plain = text.failed ? NULL
                    : exact     ? dq_json_from_number_text(buffer_bytes(&text))
                                : dq_json_from_double(dq_json_to_double(number));
    buffer_free(&text);
    return plain;
}

/* Text that a temporal column reads becomes nanoseconds, under a key that says from when. */
static json_t *plain_text(const json_t *text, const struct type *type)
{
    struct moment moment;
    int64_t of_day = 0;
    wide_int nanos = 0;
    if (type->id == TYPE_DURATION && parse_duration(dq_json_bytes(text), &nanos))
        return json_pack("{so}", "duration", dq_json_from_wide(nanos));
    if (type->id == TYPE_TIME && parse_time_of_day(dq_json_bytes(text), &of_day))
        return json_pack("{so}", "time", dq_json_from_wide(of_day));
    if ((type->id != TYPE_DATE && type->id != TYPE_DATETIME) ||
        !parse_moment(dq_json_bytes(text), &moment))
        return json_incref((json_t *)text);
    bool is_instant = moment.has_offset || text_equal(type->zone, "UTC");
    nanos = (wide_int)(moment.seconds - moment.offset) * NANOS_PER_SECOND + moment.nanos;
    return json_pack("{so}", is_instant ? "instant" : "clock", dq_json_from_wide(nanos));
}

static json_t *plain_value(const json_t *value, const struct type *type)
{
    if (dq_json_is_text(value))
        return plain_text(value, type);
    if (dq_json_is_numeric(value) && !json_is_integer(value))
        return plain_number(value);
    if (!json_is_array(value))
        return json_incref((json_t *)value);
    json_t *items = json_array();
    for (size_t i = 0; items && i < json_array_size(value); i++) {
        if (json_array_append_new(items, plain_value(json_array_get(value, i), type))) {
            json_decref(items);
            return NULL;
        }
    }
    return items;
}

struct set_member {
    const char *text;
    json_t *value;
};

static int compare_members(const void *a, const void *b)
{
    return strcmp(((const struct set_member *)a)->text, ((const struct set_member *)b)->text);
}

/* Takes over `list`, and gives its members sorted and without repeats. */
static json_t *plain_set(json_t *list)
{
    struct arena arena = {0};
    size_t count = json_array_size(list);
    struct set_member *members = ARENA_NEW(&arena, struct set_member, count);
    json_t *set = json_array();
    bool made = list && members && set;
    for (size_t i = 0; made && i < count; i++) {
        struct buffer text = {0};
        members[i].value = json_array_get(list, i);
        dq_json_write(&text, members[i].value, DQ_JSON_SORTED);
        made = (members[i].text = arena_take_text(&arena, &text)) != NULL;
    }
    if (made)
        qsort(members, count, sizeof *members, compare_members);
    for (size_t i = 0; made && i < count; i++) {
        if (i == 0 || compare_members(&members[i - 1], &members[i]) != 0)
            made = json_array_append(set, members[i].value) == 0;
    }
    arena_free(&arena);
    json_decref(list);
    if (!made)
        json_decref(set);
    return made ? set : NULL;
}

static json_t *plain_param(const struct schema_check *check, const json_t *declaration,
                           const json_t *value, const struct type *type)
{
    static const struct type any = {.id = TYPE_ANY};
    bool is_set = param_is(declaration, "set");
    bool holds_values = is_set || param_is(declaration, "value") || param_is(declaration, "list");
    enum entry_primitive primitive = entry_primitive(check->entry);
    bool is_key =
        param_is(declaration, "columns") && (primitive == ENTRY_KEY || primitive == ENTRY_NEW_KEY);
    json_t *plain = plain_value(value, holds_values && type ? type : &any);
    return is_set || is_key ? plain_set(plain) : plain;
}

static dq_status set_in(json_t *definition, const char *section, const char *key, json_t *value,
                        struct dq_error *err)
{
    dq_status rc = json_object_get(definition, section)
                       ? DQ_OK
                       : dq_json_put(definition, section, json_object(), err);
    if (rc == DQ_OK)
        return dq_json_put(json_object_get(definition, section), key, value, err);
    json_decref(value);
    return rc;
}

static dq_status define_params(struct loader *loader, struct schema_check *check)
{
    const struct schema_column *column = schema_find_column(loader->schema, check->column);
    const struct type *type = check->inner ? check->inner->type : column ? &column->type : NULL;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (check->params, name, value) {
        const json_t *declaration = json_object_get(json_object_get(check->entry, "params"), name);
        if (!check->is_builtin || !json_equal(value, json_object_get(declaration, "default")))
            DQ_TRY(set_in(check->definition, "params", name,
                          plain_param(check, declaration, value, type), loader->err));
    }
    return DQ_OK;
}

static dq_status set_code(struct loader *loader, json_t *object, const char *key, const char *code)
{
    const char *meaning = code ? code_meaning(loader, code) : NULL;
    return code ? dq_json_put(object, key, meaning ? dq_json_from_text(meaning) : NULL, loader->err)
                : DQ_OK;
}

/* A built-in rule is its name, whatever its template; a user's rule is its templates. */
static dq_status define_entry(struct loader *loader, struct schema_check *check)
{
    static const char *const keys[] = {"primitive", "descending", "cases"};
    const json_t *entry = check->entry;
    json_t *definition = check->definition;
    DQ_TRY(
        dq_json_put(definition, "rule", json_incref(json_object_get(entry, "name")), loader->err));
    DQ_TRY(define_params(loader, check));
    if (check->is_builtin)
        return DQ_OK;
    const char *test = member_text(entry, "expr");
    DQ_TRY(set_code(loader, definition, "expr", test));
    DQ_TRY(set_code(loader, definition, "tested", member_text(entry, "tested")));
    if (test && strstr(test, "{observed}"))
        DQ_TRY(set_code(loader, definition, "observed", member_text(entry, "observed")));
    for (size_t i = 0; i < DQ_COUNT(keys); i++) {
        if (dq_json_member(entry, keys[i]))
            DQ_TRY(dq_json_put(definition, keys[i], json_incref(dq_json_member(entry, keys[i])),
                               loader->err));
    }
    return DQ_OK;
}

static dq_status define_test(struct loader *loader, struct schema_check *check)
{
    switch (check->kind) {
    case CHECK_RULE:
        return define_entry(loader, check);
    case CHECK_EXPR:
        return set_code(loader, check->definition, "expr", check->text);
    case CHECK_SQL:
        return dq_json_put(check->definition, "sql", dq_json_from_text(check->text), loader->err);
    default:
        return dq_json_put(check->definition, "named", dq_json_from_text(check->name), loader->err);
    }
}

/* A field's name, or null for a list's elements. */
static dq_status define_steps(json_t *definition, const struct inner_step *step,
                              struct dq_error *err)
{
    if (!step)
        return dq_json_put(definition, "inner", json_array(), err);
    DQ_TRY(define_steps(definition, step->outer, err));
    json_t *steps = json_object_get(definition, "inner");
    return dq_json_push(steps, dq_json_from_text(step->field), err);
}

static dq_status define_modifiers(struct loader *loader, struct schema_check *check)
{
    json_t *definition = check->definition;
    struct dq_error *err = loader->err;
    if (check->column)
        DQ_TRY(dq_json_put(definition, "column", dq_json_from_text(check->column), err));
    if (check->inner)
        DQ_TRY(define_steps(definition, check->inner, err));
    if (check->each_column)
        DQ_TRY(dq_json_put(definition, "each_column", json_true(), err));
    if (check->group_by)
        DQ_TRY(dq_json_put(definition, "group_by",
                           plain_set(json_incref((json_t *)check->group_by)), err));
    if (check->nulls != NULLS_AS_RULE_SAYS)
        DQ_TRY(dq_json_put(definition, "nulls", json_string(null_words[check->nulls]), err));
    if (check->mostly < 1)
        DQ_TRY(dq_json_put(definition, "mostly", json_real(check->mostly), err));
    if (check->warns)
        DQ_TRY(dq_json_put(definition, "severity", json_string("warn"), err));
    if (check->drops)
        DQ_TRY(dq_json_put(definition, "drops", json_true(), err));
    return set_code(loader, definition, "where", check->where);
}

/* A default that fills the nulls changes what a rule means as surely as a new bound does. */
static dq_status define_shaping(struct loader *loader, struct schema_check *check)
{
    for (size_t i = 0; i < json_array_size(check->reads); i++) {
        const char *name = dq_json_text(json_array_get(check->reads, i));
        const struct schema_column *column = schema_find_column(loader->schema, name);
        json_t *shaping = json_object();
        dq_status rc = shaping ? DQ_OK : dq_no_memory(loader->err);
        if (rc == DQ_OK && column)
            rc = schema_define_shaping(column, shaping, loader->err);
        if (rc == DQ_OK && json_object_size(shaping) > 0)
            rc = set_in(check->definition, "shaping", name, json_incref(shaping), loader->err);
        json_decref(shaping);
        DQ_TRY(rc);
    }
    return DQ_OK;
}

dq_status check_define(struct loader *loader, struct schema_check *check)
{
    if (!(check->definition = arena_keep(loader->arena, json_object())))
        return dq_no_memory(loader->err);
    DQ_TRY(define_test(loader, check));
    DQ_TRY(define_modifiers(loader, check));
    return define_shaping(loader, check);
}
