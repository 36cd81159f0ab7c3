#include "engine/sources/databases/tables.h"

#include "engine/sources/databases/query_text.h"
#include "model/base/nearest.h"

enum { TABLES_NAMED = 12 };

enum likeness { UNLIKE, BUT_FOR_CASE, EXACT };

static const char *table_text(const json_t *table, enum table_member member)
{
    return dq_json_raw(json_array_get(table, member));
}

const char *table_statement(struct arena *arena, const json_t *table)
{
    static const enum table_member parts[] = {TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME};
    struct buffer sql = {0};
    buffer_puts(&sql, "SELECT * FROM ");
    for (size_t i = 0; i < DQ_COUNT(parts); i++) {
        if (!table_text(table, parts[i]))
            continue;
        buffer_put_name(&sql, table_text(table, parts[i]));
        buffer_puts(&sql, parts[i] == TABLE_NAME ? "" : ".");
    }
    return arena_take_text(arena, &sql);
}

static enum likeness liken_word(struct bytes asked, const char *name)
{
    return bytes_are(asked, name) ? EXACT : bytes_are_caseless(asked, name) ? BUT_FOR_CASE : UNLIKE;
}

/* `asked` may be in quotes. */
static enum likeness liken_part(struct bytes asked, const char *name)
{
    struct bytes inside = asked;
    if (!bytes_take_char(&inside, '"'))
        return liken_word(asked, name);
    bool is_same = true;
    for (const char *c = name; is_same && *c; c++)
        is_same = bytes_take_char(&inside, *c) && (*c != '"' || bytes_take_char(&inside, '"'));
    return is_same && bytes_are(inside, "\"") ? EXACT : liken_word(asked, name);
}

static const char *shown_name(const json_t *table)
{
    return table_text(table, json_array_size(table) > TABLE_SHOWN ? TABLE_SHOWN : TABLE_NAME);
}

static enum likeness liken(const char *asked, const json_t *table)
{
    const char *name = table_text(table, TABLE_NAME), *schema = table_text(table, TABLE_SCHEMA);
    const char *dot = *asked == '"' ? sql_unquote(asked, NULL) : strchr(asked, '.');
    enum likeness alone =
        strcmp(shown_name(table), name) == 0 ? liken_part(bytes_of(asked), name) : UNLIKE;
    if (!schema || !dot || *dot != '.')
        return alone;
    enum likeness first = liken_part((struct bytes){asked, (size_t)(dot - asked)}, schema);
    enum likeness second = liken_part(bytes_of(dot + 1), name);
    return DQ_MAX(alone, DQ_MIN(first, second));
}

static dq_status fail_to_choose(const json_t *tables, const char *asked, size_t alike,
                                struct dq_error *err)
{
    if (json_array_size(tables) == 0)
        return dq_fail(err, "the database has no table");
    struct nearest nearest = {.typed = asked};
    struct buffer list = {0};
    for (size_t i = 0; i < json_array_size(tables); i++) {
        const json_t *table = json_array_get(tables, i);
        const char *name = shown_name(table);
        if (asked)
            nearest_offer(&nearest, name);
        if (i <= TABLES_NAMED)
            buffer_printf(&list, "%s%s", i ? ", " : "", i < TABLES_NAMED ? name : "...");
    }
    struct dq_error fault = {"name the table with the option 'table'"};
    if (asked && alike > 1)
        dq_error_set(&fault, "'%s' fits %zu tables; write it exactly, in double quotes", asked,
                     alike);
    else if (asked)
        nearest_describe(&nearest, "table", &fault);
    dq_error_set(err, "%s (the database has: %s)", fault.message, buffer_text(&list));
    buffer_free(&list);
    return DQ_INVALID;
}

dq_status table_choose(const json_t *tables, const char *asked, const json_t **out,
                       struct dq_error *err)
{
    enum likeness best = BUT_FOR_CASE;
    size_t alike = 0;
    for (size_t i = 0; i < json_array_size(tables); i++) {
        enum likeness likeness = asked ? liken(asked, json_array_get(tables, i)) : EXACT;
        if (likeness < best)
            continue;
        alike = likeness > best ? 1 : alike + 1;
        best = likeness;
        *out = json_array_get(tables, i);
    }
    return alike == 1 ? DQ_OK : fail_to_choose(tables, asked, alike, err);
}
