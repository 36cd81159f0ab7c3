#include "engine/dialects/gx_condition.h"

#include <math.h>

#include "engine/dialects/gx.h"
#include "engine/dialects/translate.h"

const char *const condition_comparisons[] = {"==", "!=", "<=", ">=", "<", ">", NULL};

void gx_write_name(struct buffer *out, struct bytes name)
{
    buffer_put_quoted(out, name, '"');
}

void gx_write_value(struct buffer *out, const json_t *value)
{
    if (dq_json_is_text(value)) {
        buffer_put_quoted(out, dq_json_bytes(value), '\'');
    } else if (json_is_array(value)) {
        buffer_putc(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            buffer_puts(out, i ? ", " : "");
            gx_write_value(out, json_array_get(value, i));
        }
        buffer_putc(out, ']');
    } else if (dq_json_is_numeric(value) && !isfinite(dq_json_to_double(value))) {
        buffer_printf(out, "CAST('%g' AS Float64)", dq_json_to_double(value));
    } else {
        dq_json_write(out, value, DQ_JSON_COMPACT);
    }
}

dq_status condition_keep(struct condition *c, const char *part, const char **out)
{
    *out = part;
    if (!part)
        return dq_no_memory(c->err);
    c->written += strlen(part);
    if (c->written > 64 * (size_t)CONDITION_SIZE_LIMIT)
        return dq_fail(c->err, "it is too long");
    return DQ_OK;
}

dq_status condition_name(struct condition *c, struct bytes name, const char **out)
{
    struct buffer text = {0};
    gx_write_name(&text, name);
    return condition_keep(c, arena_take_text(&c->arena, &text), out);
}

dq_status condition_value(struct condition *c, const json_t *value, const char **out)
{
    struct buffer text = {0};
    gx_write_value(&text, value);
    return condition_keep(c, arena_take_text(&c->arena, &text), out);
}

dq_status condition_negate(struct condition *c, const char **part)
{
    return COMPOSE(c, part, "(%s IS NOT TRUE)", *part);
}

dq_status condition_member(struct condition *c, const char *left, const json_t *list,
                           const char **out)
{
    const char *members = NULL;
    bool holds_null = false;
    for (size_t i = 0; i < json_array_size(list); i++)
        holds_null = holds_null || json_is_null(json_array_get(list, i));
    DQ_TRY(condition_value(c, list, &members));
    if (holds_null)
        return COMPOSE(c, out, "(%s IS NULL OR is_member(%s, %s))", left, left, members);
    return COMPOSE(c, out, "is_member(%s, %s)", left, members);
}

dq_status condition_compare(struct condition *c, const char *left, const char *sign,
                            const char *right, const char **out)
{
    bool differs = strcmp(sign, "!=") == 0;
    DQ_TRY(COMPOSE(c, out, "(%s %s %s)", left, differs || !strcmp(sign, "==") ? "=" : sign, right));
    return differs ? condition_negate(c, out) : DQ_OK;
}

/* --- The structured form */

static dq_status read_condition(struct condition *c, const json_t *condition, const char **out);

static dq_status read_column(struct condition *c, const json_t *condition, const char *key,
                             const char **out)
{
    const json_t *name = dq_json_member(dq_json_member(condition, key), "name");
    if (!dq_json_is_text(name))
        return dq_fail(c->err, "'%s' must be {\"name\": COLUMN}", key);
    return condition_name(c, dq_json_bytes(name), out);
}

static dq_status read_comparison(struct condition *c, const json_t *condition, const char **out)
{
    const char *sign = dq_json_text(dq_json_member(condition, "operator")), *left = NULL,
               *right = NULL;
    const json_t *parameter = dq_json_member(condition, "parameter");
    DQ_TRY(read_column(c, condition, "column", &left));
    if (sign && json_is_array(parameter) && (!strcmp(sign, "IN") || !strcmp(sign, "NOT_IN"))) {
        DQ_TRY(condition_member(c, left, parameter, out));
        return *sign == 'N' ? condition_negate(c, out) : DQ_OK;
    }
    if (!sign || !is_among(sign, condition_comparisons))
        return dq_fail(c->err, "'operator' must be ==, !=, <, <=, >, >=, or IN or NOT_IN a list");
    if (json_is_object(parameter) || json_is_array(parameter))
        return dq_fail(c->err, "the 'parameter' of %s must be one value", sign);
    DQ_TRY(parameter ? condition_value(c, parameter, &right)
                     : read_column(c, condition, "other_column", &right));
    return condition_compare(c, left, sign, right, out);
}

static dq_status read_group(struct condition *c, const json_t *condition, const char *joint,
                            const char **out)
{
    const json_t *parts = dq_json_member(condition, "conditions");
    const char *joined = "", *part = NULL;
    if (json_array_size(parts) == 0)
        return dq_fail(c->err, "'conditions' must be a list of conditions");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        DQ_TRY(read_condition(c, json_array_get(parts, i), &part));
        DQ_TRY(COMPOSE(c, &joined, "%s%s%s", joined, i ? joint : "", part));
    }
    return COMPOSE(c, out, "(%s)", joined);
}

static dq_status read_condition(struct condition *c, const json_t *condition, const char **out)
{
    static const char *const types[] = {
        "comparison", "column_comparison", "nullity", "and", "or", "pass_through", NULL,
    };
    const char *type = dq_json_text(dq_json_member(condition, "type"));
    if (!json_is_object(condition))
        return condition_parse_query(c, condition, out);
    if (!type || !is_among(type, types)) {
        struct nearest nearest = {.typed = type ? type : ""};
        nearest_offer_all(&nearest, types);
        return nearest_fail(&nearest, "condition type", c->err);
    }
    if (strcmp(type, "pass_through") == 0)
        return condition_parse_query(c, dq_json_member(condition, "pass_through_filter"), out);
    if (strcmp(type, "and") == 0 || strcmp(type, "or") == 0)
        return read_group(c, condition, *type == 'a' ? " AND " : " OR ", out);
    if (strcmp(type, "nullity") != 0)
        return read_comparison(c, condition, out);
    const json_t *is_null = dq_json_member(condition, "is_null");
    if (!json_is_boolean(is_null))
        return dq_fail(c->err, "'is_null' must be true or false");
    DQ_TRY(read_column(c, condition, "column", out));
    return COMPOSE(c, out, "(%s IS %sNULL)", *out, json_is_true(is_null) ? "" : "NOT ");
}

dq_status gx_translate_condition(const json_t *condition, struct buffer *out, bool *unsupported,
                                 struct dq_error *err)
{
    struct condition state = {.unsupported = unsupported, .err = err};
    const char *sql = NULL;
    *unsupported = false;
    dq_status rc = read_condition(&state, condition, &sql);
    if (rc == DQ_OK) {
        buffer_puts(out, sql);
        rc = buffer_status(out, err);
    }
    arena_free(&state.arena);
    return rc;
}
