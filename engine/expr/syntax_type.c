/* The types of CAST. */
#include "engine/expr/lexer.h"
#include "engine/expr/syntax.h"
#include "model/schema/type.h"

static const struct {
    const char *sql, *type;
} sql_names[] = {
    {"TINYINT", "Int8"},       {"SMALLINT", "Int16"},
    {"INT", "Int64"},          {"INTEGER", "Int64"},
    {"BIGINT", "Int64"},       {"REAL", "Float64"},
    {"FLOAT", "Float64"},      {"DOUBLE", "Float64"},
    {"NUMERIC", "Decimal"},    {"TEXT", "String"},
    {"VARCHAR", "String"},     {"BLOB", "Binary"},
    {"BOOL", "Boolean"},       {"INTERVAL", "Duration"},
    {"TIMESTAMP", "Datetime"}, {"TIMESTAMPTZ", "Datetime('us', 'UTC')"},
};

/* How a schema spells the name; NULL if it is none. */
static const char *schema_name(struct token name)
{
    for (size_t i = 0; i < DQ_COUNT(sql_names); i++) {
        if (token_is(name, sql_names[i].sql))
            return sql_names[i].type;
    }
    for (enum type_id id = TYPE_BOOLEAN; id <= TYPE_STRUCT; id++) {
        if (token_is(name, type_name(id)))
            return type_name(id);
    }
    return NULL;
}

/* The end of the parentheses that follow `name`, or of `name` if none do. */
static const char *end_of_parameters(struct token name)
{
    struct token last = name, next = token_after(name);
    for (int open = 0; next.kind != TOKEN_END && (open > 0 || token_is(next, "("));) {
        open += token_is(next, "(") - token_is(next, ")");
        last = next;
        next = token_after(next);
    }
    return last.text.data + last.text.size;
}

dq_status syntax_take_type(struct arena *arena, const char **text, struct type *out,
                           struct dq_error *err)
{
    struct token name = token_at(*text);
    const char *known = schema_name(name), *parameters = name.text.data + name.text.size;
    struct bytes rest = bytes_of(name.text.data);
    struct type declared;
    if (known) {
        *text = end_of_parameters(name);
        const char *spelled =
            arena_printf(arena, "%s%.*s", known, (int)(*text - parameters), parameters);
        DQ_TRY(spelled ? type_parse(arena, spelled, &declared, err) : dq_no_memory(err));
    } else {
        DQ_TRY(type_take(arena, &rest, &declared, err));
        *text = rest.data;
    }
    struct token next = token_at(*text);
    if (token_is(name, "DOUBLE") && token_is(next, "PRECISION"))
        *text = next.text.data + next.text.size;
    return type_concrete(arena, &declared, out, err);
}
