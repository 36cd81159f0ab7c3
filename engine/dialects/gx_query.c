/* A row condition as text: the syntax of pandas' DataFrame.query, with col("a") added. */
#include "engine/dialects/gx_condition.h"

#include <ctype.h>
#include <strings.h>

#include "model/base/literal.h"

#define unsupported(c, ...) (*(c)->unsupported = true, dq_fail((c)->err, __VA_ARGS__))

static void skip_spaces(struct condition *c)
{
    while (c->rest.size > 0 && isspace((unsigned char)c->rest.data[0]))
        bytes_skip(&c->rest, 1);
}

static char peek(struct condition *c)
{
    skip_spaces(c);
    return c->rest.size > 0 ? c->rest.data[0] : '\0';
}

static dq_status expected(struct condition *c, const char *what)
{
    skip_spaces(c);
    return dq_fail(c->err, "position %zu: expected %s", c->text.size - c->rest.size + 1, what);
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static struct bytes take_name(struct condition *c)
{
    skip_spaces(c);
    struct bytes name = {c->rest.data, 0};
    while (name.size < c->rest.size && is_name_byte(name.data[name.size]))
        name.size++;
    bytes_skip(&c->rest, name.size);
    return name;
}

/* A sign, or a whole word. */
static bool take(struct condition *c, const char *token)
{
    size_t size = strlen(token);
    skip_spaces(c);
    if (c->rest.size < size || memcmp(c->rest.data, token, size) != 0)
        return false;
    if (is_name_byte(token[0]) && c->rest.size > size && is_name_byte(c->rest.data[size]))
        return false;
    return bytes_skip(&c->rest, size);
}

static const char *take_any(struct condition *c, const char *const *tokens)
{
    while (*tokens && !take(c, *tokens))
        tokens++;
    return *tokens;
}

static dq_status expect(struct condition *c, const char *token)
{
    return take(c, token) ? DQ_OK : expected(c, token);
}

static dq_status take_literal(struct condition *c, json_t **out)
{
    struct bytes rest = c->rest;
    dq_status rc = literal_take(&rest, out, c->err);
    if (rc != DQ_OK)
        return rc == DQ_INVALID ? expected(c, "a value") : rc;
    c->rest = rest;
    if (!arena_keep(&c->arena, *out))
        return dq_no_memory(c->err);
    return DQ_OK;
}

static dq_status take_membership(struct condition *c, const char *left, const char **out)
{
    json_t *list = NULL;
    if (!strchr("[({", peek(c)) || !peek(c))
        return unsupported(c, "only a list can follow 'in'");
    DQ_TRY(take_literal(c, &list));
    if (!json_is_array(list) && !(list = arena_keep(&c->arena, json_pack("[O]", list))))
        return dq_no_memory(c->err);
    return condition_member(c, left, list, out);
}

static dq_status parse_or(struct condition *c, const char **out);

/* col("a") is a column, and date("2024-01-01") is its text. */
static dq_status parse_call(struct condition *c, struct bytes name, const char **out)
{
    json_t *argument = NULL;
    bool is_column = bytes_are(name, "col");
    if (bytes_are(name, "abs")) {
        DQ_TRY(parse_or(c, out));
        DQ_TRY(COMPOSE(c, out, "abs(%s)", *out));
    } else if (is_column || bytes_are(name, "date")) {
        DQ_TRY(take_literal(c, &argument));
        DQ_TRY(is_column ? condition_name(c, dq_json_bytes(argument), out)
                         : condition_value(c, argument, out));
    } else {
        return unsupported(c, "it calls %.*s()", (int)name.size, name.data);
    }
    return expect(c, ")");
}

static dq_status parse_atom(struct condition *c, const char **out)
{
    static const char *const constants[] = {"True", "False", "None", "inf", NULL};
    struct bytes start = c->rest;
    json_t *value = NULL;
    if (take(c, "@"))
        return unsupported(c, "it reads a Python variable");
    if (take(c, "(")) {
        DQ_TRY(parse_or(c, out));
        return expect(c, ")");
    }
    if (take(c, "`")) {
        const char *end = memchr(c->rest.data, '`', c->rest.size);
        if (!end)
            return expected(c, "a name and a closing `");
        struct bytes name = {c->rest.data, (size_t)(end - c->rest.data)};
        bytes_skip(&c->rest, name.size + 1);
        return condition_name(c, name, out);
    }
    bool is_name = is_name_byte(peek(c)) && !isdigit((unsigned char)peek(c));
    if (is_name && !take_any(c, constants)) {
        struct bytes name = take_name(c);
        if (peek(c) != '\'' && peek(c) != '"') /* else it is the r of r'text' */
            return take(c, "(") ? parse_call(c, name, out) : condition_name(c, name, out);
    }
    c->rest = start;
    DQ_TRY(take_literal(c, &value));
    return condition_value(c, value, out);
}

/* A method's SQL is `before`, the value, `between` and the argument if it takes one, and `after`.
 */
static const struct method {
    const char *name, *before, *between, *after;
} methods[] = {
    {"isnull", "(", NULL, " IS NULL)"},
    {"isna", "(", NULL, " IS NULL)"},
    {"notnull", "(", NULL, " IS NOT NULL)"},
    {"notna", "(", NULL, " IS NOT NULL)"},
    {"abs", "abs(", NULL, ")"},
    {"str.len", "length(", NULL, ")"},
    {"str.lower", "lower(", NULL, ")"},
    {"str.upper", "upper(", NULL, ")"},
    {"str.strip", "trim(", NULL, ")"},
    {"str.startswith", "starts_with(", ", ", ")"},
    {"str.endswith", "ends_with(", ", ", ")"},
    {"str.contains", "regexp_matches(", ", ", ", 'python')"},
    {"str.match", "regexp_starts(", ", ", ", 'python')"},
    {"str.fullmatch", "regexp_full_match(", ", ", ", 'python')"},
    {"dt.year", "year(", NULL, ")"},
    {"dt.quarter", "quarter(", NULL, ")"},
    {"dt.month", "month(", NULL, ")"},
    {"dt.day", "day(", NULL, ")"},
    {"dt.hour", "hour(", NULL, ")"},
    {"dt.minute", "minute(", NULL, ")"},
    {"dt.weekday", "(weekday(", NULL, ") - 1)"},
    {"dt.dayofweek", "(weekday(", NULL, ") - 1)"},
};

static dq_status parse_arguments(struct condition *c, const char *name, const char **part)
{
    const char *first = "", *second = NULL;
    if (strcmp(name, "isin") == 0)
        return take_membership(c, *part, part);
    if (strcmp(name, "between") == 0) {
        DQ_TRY(parse_or(c, &first));
        DQ_TRY(expect(c, ","));
        DQ_TRY(parse_or(c, &second));
        return COMPOSE(c, part, "(%s BETWEEN %s AND %s)", *part, first, second);
    }
    for (const struct method *m = methods; m < methods + DQ_COUNT(methods); m++) {
        if (strcasecmp(name, m->name) != 0)
            continue;
        if (m->between)
            DQ_TRY(parse_or(c, &first));
        struct bytes start = c->rest;
        if (m->between && !(take(c, ",") && take(c, "na") && take(c, "=") && take(c, "False")))
            c->rest = start;
        return COMPOSE(c, part, "%s%s%s%s%s", m->before, *part, m->between ? m->between : "", first,
                       m->after);
    }
    return unsupported(c, "it uses .%s", name);
}

static dq_status parse_method(struct condition *c, const char **part)
{
    const char *accessor = take(c, "str") ? "str." : take(c, "dt") ? "dt." : "", *name = NULL;
    if (*accessor)
        DQ_TRY(expect(c, "."));
    struct bytes word = take_name(c);
    if (word.size == 0)
        return expected(c, "a method");
    DQ_TRY(COMPOSE(c, &name, "%s%.*s", accessor, (int)word.size, word.data));
    bool called = take(c, "(");
    DQ_TRY(parse_arguments(c, name, part));
    if (called && !take(c, ")"))
        return peek(c) ? unsupported(c, "it gives .%s further arguments", name) : expected(c, ")");
    return DQ_OK;
}

static dq_status nested(struct condition *c, dq_status (*parse)(struct condition *, const char **),
                        const char **out)
{
    if (++c->depth > CONDITION_DEPTH_LIMIT)
        return dq_fail(c->err, "it is nested deeper than %d levels", CONDITION_DEPTH_LIMIT);
    dq_status rc = parse(c, out);
    c->depth--;
    return rc;
}

static dq_status parse_unary(struct condition *c, const char **out)
{
    static const char *const signs[] = {"~", "-", "+", NULL};
    const char *sign = take_any(c, signs), *exponent = NULL;
    if (sign) {
        DQ_TRY(nested(c, parse_unary, out));
        return *sign == '~'   ? condition_negate(c, out)
               : *sign == '-' ? COMPOSE(c, out, "(- %s)", *out)
                              : DQ_OK;
    }
    DQ_TRY(nested(c, parse_atom, out));
    while (take(c, "."))
        DQ_TRY(nested(c, parse_method, out));
    if (!take(c, "**"))
        return DQ_OK;
    DQ_TRY(nested(c, parse_unary, &exponent));
    return COMPOSE(c, out, "power(%s, %s)", *out, exponent);
}

/* Operands joined by any of `tokens`. `sql` replaces the token, if it is given. */
static dq_status parse_series(struct condition *c,
                              dq_status (*operand)(struct condition *, const char **),
                              const char *const *tokens, const char *sql, const char **out)
{
    struct buffer series = {0};
    const char *token = NULL;
    dq_status rc = operand(c, out);
    while (rc == DQ_OK && (token = take_any(c, tokens))) {
        buffer_printf(&series, "%s %s ", *out, sql ? sql : token);
        rc = operand(c, out);
    }
    if (rc == DQ_OK)
        rc = buffer_status(&series, c->err);
    if (rc == DQ_OK && series.size > 0)
        rc = COMPOSE(c, out, "(%s%s)", buffer_text(&series), *out);
    buffer_free(&series);
    return rc;
}

/* SQL ranks these signs as Python does. */
static dq_status parse_arithmetic(struct condition *c, const char **out)
{
    static const char *const signs[] = {"+", "-", "*", "//", "/", "%", NULL};
    return parse_series(c, parse_unary, signs, NULL, out);
}

/* One link of a chain such as 1 < a <= 5; `*out` is NULL at its end. `*left` moves along. */
static dq_status parse_link(struct condition *c, const char **left, const char **out)
{
    const char *sign = take_any(c, condition_comparisons), *before = *left;
    bool negated = sign ? *sign == '!' : take(c, "not");
    *out = NULL;
    if (sign && (peek(c) != '[' || !strchr("=!", *sign))) {
        DQ_TRY(parse_arithmetic(c, left));
        return condition_compare(c, before, sign, *left, out);
    }
    if (!sign && !take(c, "in"))
        return negated ? expected(c, "in") : DQ_OK;
    DQ_TRY(take_membership(c, before, out)); /* a == [1, 2] means `in` too */
    return negated ? condition_negate(c, out) : DQ_OK;
}

static dq_status parse_not(struct condition *c, const char **out)
{
    const char *left = NULL, *link = NULL;
    if (take(c, "not")) {
        DQ_TRY(nested(c, parse_not, out));
        return condition_negate(c, out);
    }
    DQ_TRY(parse_arithmetic(c, &left));
    *out = left;
    for (bool is_first = true;; is_first = false) {
        DQ_TRY(parse_link(c, &left, &link));
        if (!link)
            return DQ_OK;
        DQ_TRY(is_first ? condition_keep(c, link, out)
                        : COMPOSE(c, out, "(%s AND %s)", *out, link));
    }
}

/* In a query & and | bind as loosely as `and` and `or`. */
static dq_status parse_and(struct condition *c, const char **out)
{
    static const char *const tokens[] = {"and", "&", NULL};
    return parse_series(c, parse_not, tokens, "AND", out);
}

static dq_status parse_or(struct condition *c, const char **out)
{
    static const char *const tokens[] = {"or", "|", NULL};
    return parse_series(c, parse_and, tokens, "OR", out);
}

dq_status condition_parse_query(struct condition *c, const json_t *query, const char **out)
{
    if (!dq_json_is_text(query))
        return dq_fail(c->err, "a query must be text");
    c->text = c->rest = dq_json_bytes(query);
    if (c->text.size > CONDITION_SIZE_LIMIT)
        return dq_fail(c->err, "it is too long");
    DQ_TRY(parse_or(c, out));
    skip_spaces(c);
    return c->rest.size == 0 ? DQ_OK : expected(c, "an operator, such as == or and");
}
