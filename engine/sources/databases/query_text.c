#include "engine/sources/databases/query_text.h"

#include <ctype.h>

#include "engine/sources/pattern.h"
#include "model/base/encodings.h"

const char *sql_unquote(const char *text, struct buffer *out)
{
    for (const char *at = text + 1; *at; at++) {
        if (*at == *text && *++at != *text)
            return at;
        if (out)
            buffer_putc(out, *at);
    }
    return NULL;
}

static bool is_letter(char c)
{
    return !isascii(c) || isalnum((uint8_t)c) || c == '_';
}

/* Each of these finds the end of what starts at `text`; NULL if there is none. */
static const char *end_of_escaped(const char *text)
{
    for (const char *at = text + 2; *at; at++) {
        if (*at == '\'' && *++at != '\'')
            return at;
        at += *at == '\\' && at[1];
    }
    return NULL;
}

static const char *end_of_comment(const char *text, bool nests)
{
    size_t depth = 0;
    for (const char *at = text; *at; at++) {
        if (at[0] == '/' && at[1] == '*' && (nests || depth == 0)) {
            depth++;
            at++;
        } else if (at[0] == '*' && at[1] == '/') {
            if (--depth == 0)
                return at + 2;
            at++;
        }
    }
    return NULL;
}

/* $tag$ text $tag$, or else the dollar alone. */
static const char *end_of_dollars(const char *text)
{
    size_t size = 1;
    while (is_letter(text[size]))
        size++;
    if (text[size++] != '$' || isdigit((uint8_t)text[1]))
        return text + 1;
    const char *at = text + size;
    while ((at = strchr(at, '$')) && strncmp(at, text, size) != 0)
        at++;
    return at ? at + size : NULL;
}

static const char *end_of_token(const char *text, bool is_postgres)
{
    if (*text == '\'' || *text == '"' || (*text == '`' && !is_postgres))
        return sql_unquote(text, NULL);
    if (*text == '[' && !is_postgres)
        return strchr(text, ']') ? strchr(text, ']') + 1 : NULL;
    if (text[0] == '-' && text[1] == '-')
        return text + strcspn(text, is_postgres ? "\r\n" : "\n");
    if (text[0] == '/' && text[1] == '*')
        return end_of_comment(text, is_postgres);
    if (is_postgres && *text == '$')
        return end_of_dollars(text);
    if (is_postgres && (*text == 'E' || *text == 'e') && text[1] == '\'')
        return end_of_escaped(text);
    if (strncmp(text, PATTERN_MARKER, strlen(PATTERN_MARKER)) == 0)
        return text + strlen(PATTERN_MARKER);
    const char *end = text + 1;
    while (is_letter(*text) && (is_letter(*end) || *end == '$'))
        end++;
    return end;
}

size_t sql_token_size(const char *text, enum sql_dialect dialect)
{
    const char *end = end_of_token(text, dialect == SQL_POSTGRES);
    return end ? (size_t)(end - text) : strlen(text);
}

struct query_reading {
    struct arena *arena;
    const struct location *location;
    enum sql_dialect dialect;
    const char **parts, **values;
    size_t count;
    struct buffer part;
    struct bytes last; /* the last token that is no space or comment */
    size_t last_at;    /* in `part` */
};

static bool is_blank(struct bytes token)
{
    return isspace((uint8_t)*token.data) ||
           (token.size > 1 && (*token.data == '-' || *token.data == '/'));
}

/* DATE '2026-12-01' is a form that only a literal can have, so it becomes a cast. */
static bool follows_type(const struct query_reading *reading)
{
    static const char *const types[] = {"date", "time", "timestamp", "timestamptz", "interval"};
    bool follows = false;
    for (size_t i = 0; reading->dialect == SQL_POSTGRES && i < DQ_COUNT(types); i++)
        follows |= bytes_are_caseless(reading->last, types[i]);
    return follows;
}

static dq_status add_value(struct query_reading *reading, struct bytes token, struct dq_error *err)
{
    const struct location *location = reading->location;
    bool is_bare = *token.data == '{', is_cast = follows_type(reading);
    bool follows_name = token.data > location->query && is_letter(token.data[-1]);
    if (is_bare ? follows_name || is_letter(token.data[token.size])
                : *token.data != '\'' || !sql_unquote(token.data, NULL))
        return dq_fail(err, "the query's " PATTERN_MARKER " is a value, so it stands alone or in a "
                            "plain 'text', and cannot be part of a name");
    if (!location->query_partition)
        return dq_fail(err,
                       "the query holds " PATTERN_MARKER ", which needs a value: give the option "
                       "'partition' or, to profile or infer, the option 'query_partition'");
    struct buffer text = {0};
    if (is_bare)
        buffer_puts(&text, PATTERN_MARKER);
    else
        sql_unquote(token.data, &text);
    const char *value = arena_take_text(reading->arena, &text);
    value = value ? pattern_expand(reading->arena, value, location->query_partition) : NULL;
    if (is_cast && !reading->part.failed)
        reading->part.size = reading->last_at;
    buffer_puts(&reading->part, is_cast ? "CAST(" : " ");
    reading->values[reading->count] = value;
    if (!value ||
        !(reading->parts[reading->count++] = arena_take_text(reading->arena, &reading->part)))
        return dq_no_memory(err);
    if (is_cast)
        buffer_printf(&reading->part, " AS %.*s)", (int)reading->last.size, reading->last.data);
    buffer_putc(&reading->part, ' ');
    return DQ_OK;
}

static dq_status read_tokens(struct query_reading *reading, struct dq_error *err)
{
    bool has_ended = false;
    const char *query = reading->location->query;
    for (const char *at = query + byte_order_mark_size(bytes_of(query)); *at;) {
        struct bytes token = {at, sql_token_size(at, reading->dialect)};
        size_t start = reading->part.size;
        at += token.size;
        has_ended |= *token.data == ';';
        if (has_ended && *token.data != ';' && !is_blank(token))
            return dq_fail(err, "the query must be one SELECT");
        if (!is_blank(token) &&
            memmem(token.data, token.size, PATTERN_MARKER, strlen(PATTERN_MARKER)))
            DQ_TRY(add_value(reading, token, err));
        else if (!has_ended)
            buffer_append(&reading->part, token.data, token.size);
        if (!is_blank(token) && !has_ended) {
            reading->last = token;
            reading->last_at = start;
        }
    }
    if (reading->last.size == 0)
        return dq_fail(err, "the query must be one SELECT");
    reading->parts[reading->count] = arena_take_text(reading->arena, &reading->part);
    return reading->parts[reading->count] ? DQ_OK : dq_no_memory(err);
}

dq_status query_text_read(struct arena *arena, const struct location *location,
                          enum sql_dialect dialect, struct query_text *out, struct dq_error *err)
{
    size_t room = strlen(location->query) / strlen(PATTERN_MARKER) + 1;
    struct query_reading reading = {.arena = arena,
                                    .location = location,
                                    .dialect = dialect,
                                    .parts = ARENA_NEW(arena, const char *, room),
                                    .values = ARENA_NEW(arena, const char *, room)};
    dq_status rc = reading.parts && reading.values ? read_tokens(&reading, err) : dq_no_memory(err);
    buffer_free(&reading.part);
    *out = (struct query_text){reading.parts, reading.values, reading.count};
    return rc;
}

void query_text_write(struct buffer *out, const struct query_text *query, const char *before,
                      const char *after)
{
    for (size_t i = 0; i < query->n_values; i++)
        buffer_printf(out, "%s%s%zu%s", query->parts[i], before, i + 1, after);
    buffer_puts(out, query->parts[query->n_values]);
}
