/* A precedence parser. After the first failure every step yields NULL and reads no further. */
#include "engine/expr/syntax.h"

#include <ctype.h>

#include "engine/expr/clock.h"
#include "engine/expr/lexer.h"
#include "model/base/encodings.h"

enum precedence { LOOSEST, OR, AND, NOT, IS, COMPARISON, JOIN, SUM, PRODUCT, SIGN };

struct parser {
    struct arena *arena, *tree;
    const char *text;
    struct token token;
    int depth;
    dq_status status;
    struct dq_error *err;
};

static const struct syntax *parse(struct parser *parser, enum precedence above);

void syntax_locate_error(const char *text, const char *at, struct dq_error *err)
{
    size_t place = 1;
    for (; text < at; text++)
        place += (*text & 0xC0) != 0x80;
    struct dq_error cause = *err;
    dq_error_set(err, "%s (at character %zu)", cause.message, place);
}

/* Takes the status of a step whose message is set. */
static void *stop(struct parser *parser, dq_status status)
{
    if (status == DQ_INVALID)
        syntax_locate_error(parser->text, parser->token.text.data, parser->err);
    parser->status = status;
    parser->token = (struct token){TOKEN_END, bytes_of("")};
    return NULL;
}

static void *expected(struct parser *parser, const char *what)
{
    struct token found = parser->token;
    struct dq_error *err = parser->err;
    int shown =
        (int)utf8_valid_prefix((struct bytes){found.text.data, DQ_MIN(found.text.size, 40)});
    if (parser->status != DQ_OK)
        return NULL;
    if (found.kind == TOKEN_UNCLOSED)
        return stop(parser, dq_fail(err, "this %c is never closed", *found.text.data));
    if (found.kind == TOKEN_END)
        return stop(parser, dq_fail(err, "expected %s, but the expression ends", what));
    return stop(parser, dq_fail(err, "expected %s, but found %.*s", what, shown, found.text.data));
}

static void *allocated(struct parser *parser, void *memory)
{
    if (parser->status != DQ_OK)
        return NULL;
    return memory ? memory : stop(parser, dq_no_memory(parser->err));
}

static void *too_deep(struct parser *parser)
{
    return stop(parser, dq_fail(parser->err, "the expression is nested more than %d deep",
                                SYNTAX_DEPTH_LIMIT));
}

static bool accept(struct parser *parser, const char *spelling)
{
    bool found = token_is(parser->token, spelling);
    if (found)
        parser->token = token_after(parser->token);
    return found;
}

static void expect(struct parser *parser, const char *spelling)
{
    if (!accept(parser, spelling))
        expected(parser, spelling);
}

static struct syntax *make(struct parser *parser, enum syntax_kind kind, const char *text,
                           const char *at)
{
    struct syntax *made = text ? ARENA_NEW(parser->tree, struct syntax, 1) : NULL;
    if (!allocated(parser, made) || !made)
        return NULL;
    *made = (struct syntax){.kind = kind, .text = text, .at = at};
    return made;
}

/* The current token, which it moves past. */
static struct syntax *take(struct parser *parser, enum syntax_kind kind)
{
    struct token token = parser->token;
    parser->token = token_after(token);
    return make(parser, kind, token_value(parser->arena, token).data, token.text.data);
}

static struct syntax *add(struct parser *parser, struct syntax *call, const struct syntax *arg)
{
    if (!call || !arg)
        return NULL;
    if (arg->depth >= SYNTAX_DEPTH_LIMIT)
        return too_deep(parser);
    size_t count = call->n_args;
    if ((count & (count - 1)) == 0) { /* the array is full at each power of two */
        const struct syntax **args = ARENA_NEW(parser->tree, const struct syntax *, 2 * count + 1);
        if (!allocated(parser, args))
            return NULL;
        for (size_t i = 0; i < count; i++)
            args[i] = call->args[i];
        call->args = args;
    }
    call->args[call->n_args++] = arg;
    call->depth = DQ_MAX(call->depth, arg->depth + 1);
    return call;
}

static struct syntax *apply(struct parser *parser, const char *name, const char *at,
                            const struct syntax *first)
{
    return add(parser, make(parser, SYNTAX_CALL, name, at), first);
}

static const struct syntax *parse_argument(struct parser *parser)
{
    if (parser->token.kind != TOKEN_WORD || !token_is(token_after(parser->token), "->"))
        return parse(parser, LOOSEST);
    struct syntax *lambda = take(parser, SYNTAX_LAMBDA);
    expect(parser, "->");
    return add(parser, lambda, parse(parser, LOOSEST));
}

static struct syntax *parse_arguments(struct parser *parser, struct syntax *call,
                                      const char *closer)
{
    if (accept(parser, closer))
        return call;
    do
        call = add(parser, call, parse_argument(parser));
    while (call && accept(parser, ","));
    expect(parser, closer);
    return call;
}

static struct syntax *parse_type(struct parser *parser, struct syntax *cast)
{
    const char *text = parser->token.text.data;
    struct type *type = allocated(parser, ARENA_NEW(parser->arena, struct type, 1));
    if (!cast || !type || parser->token.kind != TOKEN_WORD)
        return expected(parser, "a type");
    dq_status rc = syntax_take_type(parser->arena, &text, type, parser->err);
    if (rc != DQ_OK)
        return stop(parser, rc);
    parser->token = token_at(text);
    cast->type = type;
    return cast;
}

static struct syntax *parse_function_name(struct parser *parser)
{
    struct syntax *call = take(parser, SYNTAX_CALL);
    for (char *c = call ? (char *)call->text : ""; *c; c++)
        *c = (char)tolower((uint8_t)*c);
    return call;
}

/* CAST(x AS TYPE) and EXTRACT(part FROM x) */
static const struct syntax *parse_worded_call(struct parser *parser)
{
    struct token name = parser->token;
    struct syntax *call = NULL;
    parser->token = token_after(token_after(name));
    if (token_is(name, "EXTRACT")) {
        call = parser->token.kind == TOKEN_WORD ? parse_function_name(parser)
                                                : expected(parser, "a part of a date");
        expect(parser, "FROM");
        call = add(parser, call, parse(parser, LOOSEST));
    } else {
        const char *cast = token_is(name, "CAST") ? "CAST" : "TRY_CAST";
        call = apply(parser, cast, name.text.data, parse(parser, LOOSEST));
        expect(parser, "AS");
        call = parse_type(parser, call);
    }
    expect(parser, ")");
    return call;
}

static const struct syntax *parse_call(struct parser *parser)
{
    struct token name = parser->token;
    if (token_is(name, "CAST") || token_is(name, "TRY_CAST") || token_is(name, "EXTRACT"))
        return parse_worded_call(parser);
    struct syntax *call = parse_function_name(parser);
    expect(parser, "(");
    if (call && token_is(name, "count") && accept(parser, "DISTINCT"))
        call->text = "DISTINCT";
    else if (token_is(name, "count"))
        accept(parser, "*");
    call = parse_arguments(parser, call, ")");
    if (call && accept(parser, "FILTER")) {
        expect(parser, "(");
        expect(parser, "WHERE");
        call->filter = parse(parser, LOOSEST);
        expect(parser, ")");
    }
    return call;
}

/* The arguments are each condition and its value, then perhaps the value for ELSE. */
static const struct syntax *parse_case(struct parser *parser, const char *at)
{
    struct syntax *call = make(parser, SYNTAX_CALL, "CASE", at);
    const struct syntax *subject = token_is(parser->token, "WHEN") ? NULL : parse(parser, LOOSEST);
    expect(parser, "WHEN");
    do {
        const struct syntax *condition = parse(parser, LOOSEST);
        if (subject && condition)
            condition = add(parser, apply(parser, "=", condition->at, subject), condition);
        expect(parser, "THEN");
        call = add(parser, call, condition);
        call = add(parser, call, parse(parser, LOOSEST));
    } while (accept(parser, "WHEN"));
    if (accept(parser, "ELSE"))
        call = add(parser, call, parse(parser, LOOSEST));
    expect(parser, "END");
    return call;
}

static const struct syntax *parse_interval(struct parser *parser, const char *at)
{
    struct syntax *length = take(parser, SYNTAX_TEXT);
    struct period period;
    if (length && parser->token.kind == TOKEN_WORD &&
        !parse_period(bytes_of(length->text), &period)) {
        const struct syntax *unit = parse_function_name(parser);
        length =
            make(parser, SYNTAX_TEXT,
                 unit ? arena_printf(parser->arena, "%s %s", length->text, unit->text) : NULL, at);
    }
    return apply(parser, "INTERVAL", at, length);
}

static const struct syntax *parse_word(struct parser *parser)
{
    static const char *const keywords[] = {"TRUE", "FALSE", "NULL"};
    static const char *const typed[] = {"date", "time", "TIMESTAMP"};
    const char *at = parser->token.text.data;
    struct token next = token_after(parser->token);
    for (size_t i = 0; i < DQ_COUNT(keywords); i++) {
        if (accept(parser, keywords[i]))
            return make(parser, SYNTAX_KEYWORD, keywords[i], at);
    }
    for (size_t i = 0; next.kind == TOKEN_TEXT && i < DQ_COUNT(typed); i++) {
        if (accept(parser, typed[i]))
            return apply(parser, typed[i], at, take(parser, SYNTAX_TEXT));
    }
    if ((next.kind == TOKEN_TEXT || next.kind == TOKEN_NUMBER) && accept(parser, "INTERVAL"))
        return parse_interval(parser, at);
    if (accept(parser, "CURRENT_DATE"))
        return make(parser, SYNTAX_CALL, "today", at);
    if (accept(parser, "CURRENT_TIMESTAMP"))
        return make(parser, SYNTAX_CALL, "now", at);
    if (accept(parser, "CASE"))
        return parse_case(parser, at);
    if (token_is_reserved(parser->token))
        return expected(parser, "a value");
    return token_is(next, "(") ? parse_call(parser) : take(parser, SYNTAX_NAME);
}

static const struct syntax *parse_primary(struct parser *parser)
{
    const char *at = parser->token.text.data;
    switch (parser->token.kind) {
    case TOKEN_WORD:
        return parse_word(parser);
    case TOKEN_QUOTED_NAME:
        return take(parser, SYNTAX_NAME);
    case TOKEN_NUMBER:
        return take(parser, SYNTAX_NUMBER);
    case TOKEN_TEXT:
        return take(parser, SYNTAX_TEXT);
    case TOKEN_PARAMETER:
        return take(parser, SYNTAX_PARAMETER);
    default:
        break;
    }
    if (accept(parser, "["))
        return parse_arguments(parser, make(parser, SYNTAX_CALL, "[", at), "]");
    if (!accept(parser, "("))
        return expected(parser, "a value");
    const struct syntax *inner = parse(parser, LOOSEST);
    expect(parser, ")");
    return inner;
}

static const struct syntax *parse_operand(struct parser *parser)
{
    const char *at = parser->token.text.data;
    if (accept(parser, "NOT"))
        return apply(parser, "NOT", at, parse(parser, NOT));
    if (accept(parser, "-"))
        return apply(parser, "-x", at, parse(parser, SIGN));
    if (accept(parser, "+"))
        return parse(parser, SIGN);
    for (const struct syntax *value = parse_primary(parser);;) {
        at = parser->token.text.data;
        if (accept(parser, "::")) {
            value = parse_type(parser, apply(parser, "CAST", at, value));
        } else if (accept(parser, "[")) {
            value = parse_arguments(parser, apply(parser, "list_get", at, value), "]");
        } else if (accept(parser, ".")) {
            bool named =
                parser->token.kind == TOKEN_WORD || parser->token.kind == TOKEN_QUOTED_NAME;
            const struct syntax *name =
                named ? take(parser, SYNTAX_TEXT) : expected(parser, "a field");
            value = add(parser, apply(parser, "field", at, value), name);
        } else {
            return value;
        }
    }
}

static const struct syntax *parse_is(struct parser *parser, const struct syntax *left,
                                     const char *at)
{
    static const char *const tests[] = {"NULL", "TRUE", "FALSE"};
    bool negated = accept(parser, "NOT");
    const struct syntax *test = NULL;
    for (size_t i = 0; !test && i < DQ_COUNT(tests); i++)
        test = accept(parser, tests[i]) ? apply(parser, tests[i], at, left) : NULL;
    if (!test && accept(parser, "DISTINCT")) {
        expect(parser, "FROM");
        const struct syntax *right = parse(parser, IS);
        test = add(parser, apply(parser, "DISTINCT FROM", at, left), right);
    }
    if (!test)
        return expected(parser, "NULL, TRUE, FALSE or DISTINCT FROM");
    return negated ? apply(parser, "NOT", at, test) : test;
}

/* A month is no Duration, so a sum with an interval of months is a function of its own. */
static const struct syntax *add_interval(struct parser *parser, struct syntax *sum,
                                         const struct syntax *right)
{
    struct period period;
    if (!sum || !right || right->kind != SYNTAX_CALL || strcmp(right->text, "INTERVAL") != 0 ||
        !parse_period(bytes_of(right->args[0]->text), &period) || !period.months || period.nanos)
        return add(parser, sum, right);
    long long months = *sum->text == '-' ? -period.months : period.months;
    sum->text = "add_months";
    return add(parser, sum,
               make(parser, SYNTAX_NUMBER, arena_printf(parser->arena, "%lld", months), right->at));
}

static const struct infix {
    const char *spelling, *function;
    enum precedence level;
} infixes[] = {
    {"OR", "OR", OR},
    {"AND", "AND", AND},
    {"IS", "IS", IS},
    {"=", "=", COMPARISON},
    {"==", "=", COMPARISON},
    {"!=", "!=", COMPARISON},
    {"<>", "!=", COMPARISON},
    {"<", "<", COMPARISON},
    {"<=", "<=", COMPARISON},
    {">", ">", COMPARISON},
    {">=", ">=", COMPARISON},
    {"BETWEEN", "BETWEEN", COMPARISON},
    {"IN", "IN", COMPARISON},
    {"LIKE", "LIKE", COMPARISON},
    {"ILIKE", "ILIKE", COMPARISON},
    {"||", "||", JOIN},
    {"+", "+", SUM},
    {"-", "-", SUM},
    {"*", "*", PRODUCT},
    {"/", "/", PRODUCT},
    {"//", "//", PRODUCT},
    {"%", "%", PRODUCT},
};

static const struct syntax *parse_infix(struct parser *parser, const struct infix *infix,
                                        struct token token, const struct syntax *left)
{
    const char *at = token.text.data;
    parser->token = token_after(token);
    if (infix->level == IS)
        return parse_is(parser, left, at);
    struct syntax *call = apply(parser, infix->function, at, left);
    if (token_is(token, "IN") && accept(parser, "("))
        return add(parser, call, parse_arguments(parser, make(parser, SYNTAX_CALL, "[", at), ")"));
    if (infix->level == SUM)
        return add_interval(parser, call, parse(parser, SUM));
    do /* a run of ANDs or ORs is one call, however long */
        call = add(parser, call, parse(parser, infix->level));
    while (infix->level <= AND && accept(parser, infix->spelling));
    if (token_is(token, "BETWEEN"))
        expect(parser, "AND");
    else if (!strstr(infix->function, "LIKE") || !accept(parser, "ESCAPE"))
        return call;
    return add(parser, call, parse(parser, COMPARISON));
}

/* Takes every operator that binds more tightly than `above`. */
static const struct syntax *parse(struct parser *parser, enum precedence above)
{
    if (parser->status != DQ_OK)
        return NULL;
    if (++parser->depth > SYNTAX_DEPTH_LIMIT)
        return too_deep(parser);
    const struct syntax *left = parse_operand(parser);
    while (left) {
        bool negated = token_is(parser->token, "NOT");
        struct token token = negated ? token_after(parser->token) : parser->token;
        const struct infix *infix = infixes, *end = infixes + DQ_COUNT(infixes);
        while (infix < end && !token_is(token, infix->spelling))
            infix++;
        if (infix == end || infix->level <= above ||
            (negated && (infix->level != COMPARISON || token.kind != TOKEN_WORD)))
            break;
        left = parse_infix(parser, infix, token, left);
        left = negated ? apply(parser, "NOT", token.text.data, left) : left;
    }
    parser->depth--;
    return parser->status == DQ_OK ? left : NULL;
}

dq_status syntax_parse(struct arena *arena, struct arena *tree, const char *text,
                       const struct syntax **out, struct dq_error *err)
{
    struct bytes all = bytes_of(text);
    if (all.size > SYNTAX_SIZE_LIMIT)
        return dq_fail(err, "the expression is longer than %d MB", SYNTAX_SIZE_LIMIT >> 20);
    if (utf8_valid_prefix(all) != all.size)
        return dq_fail(err, "the expression is not UTF-8");
    struct parser parser = {
        .arena = arena, .tree = tree, .text = text, .token = token_at(text), .err = err};
    *out = parse(&parser, LOOSEST);
    if (parser.token.kind != TOKEN_END)
        expected(&parser, "an operator");
    return parser.status;
}
