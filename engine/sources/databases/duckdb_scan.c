/* No text of the user's is part of a statement. The query and its values are bound to variables,
 * and DuckDB's query() takes nothing but one SELECT. */
#include "engine/sources/databases/duckdb_scan.h"

#include "engine/formats/arrow/arrow_stream.h"
#include "engine/io/apart.h"
#include "engine/sources/databases/query_text.h"
#include "engine/sources/databases/tables.h"

#define ROWS " FROM system.main.query(system.main.getvariable('dqview_0'))"

struct sending {
    const struct duckdb_scan *scan;
    int channel;
    struct duckdb_link link;
    json_t *described; /* for each column, its name and DuckDB's type */
    struct source source;
    struct row_sum sum;
};

static dq_status set_variable(struct duckdb_link *link, size_t number, const char *value,
                              struct dq_error *err)
{
    const char *sql = arena_printf(&link->arena, "SET VARIABLE dqview_%zu = $1", number);
    return value ? duckdb_link_rows(link, sql, value, &(json_t *){0}, err) : dq_no_memory(err);
}

static dq_status choose_query(struct duckdb_link *link, const struct location *location,
                              struct dq_error *err)
{
    struct query_text query;
    struct buffer sql = {0};
    DQ_TRY(query_text_read(&link->arena, location, SQL_POSTGRES, &query, err));
    for (size_t i = 0; i < query.n_values; i++)
        DQ_TRY(set_variable(link, i + 1, query.values[i], err));
    query_text_write(&sql, &query, "getvariable('dqview_", "')");
    return set_variable(link, 0, arena_take_text(&link->arena, &sql), err);
}

static dq_status choose_table(struct duckdb_link *link, const char *asked, struct dq_error *err)
{
    json_t *tables = NULL;
    const json_t *table = NULL;
    DQ_TRY(duckdb_link_rows(
        link,
        "SELECT table_name, table_schema, CASE table_schema WHEN 'main' THEN '' ELSE table_schema"
        " || '.' END || table_name, table_catalog FROM system.information_schema.tables"
        " ORDER BY table_schema <> 'main', 3",
        NULL, &tables, err));
    DQ_TRY(table_choose(tables, asked, &table, err));
    return set_variable(link, 0, table_statement(&link->arena, table), err);
}

static const char *described(const struct sending *sending, size_t column, size_t member)
{
    return dq_json_raw(json_array_get(json_array_get(sending->described, column), member));
}

/* Whether a type, or one inside it, would lose its zone or its sign in Arrow, or be opaque bytes.
 */
static bool needs_text(const char *type)
{
    static const char *const starts[] = {"TIME WITH", "UHUGEINT", "BIT",      "BIGNUM",
                                         "UNION",     "VARIANT",  "GEOMETRY", "TYPE"};
    for (size_t size = 0; *type; type += size) {
        size = sql_token_size(type, SQL_POSTGRES);
        for (size_t i = 0; i < DQ_COUNT(starts); i++) {
            if (strncmp(type, starts[i], strlen(starts[i])) == 0 && size <= strlen(starts[i]))
                return true;
        }
    }
    return false;
}

/* On the way to Arrow, more than 292 years of an interval's hours would wrap, so they become days.
 */
static void select_column(struct buffer *sql, size_t number, const char *type)
{
    if (strcmp(type, "INTERVAL") == 0)
        buffer_printf(
            sql, "#%zu - to_hours(hour(#%zu) // 24 * 24) + to_days((hour(#%zu) // 24)::INT) AS ",
            number, number, number);
    else
        buffer_printf(sql, "#%zu%s AS ", number, needs_text(type) ? "::VARCHAR" : "");
}

static dq_status select_rows(struct sending *sending, struct ArrowArrayStream *out,
                             struct dq_error *err)
{
    struct duckdb_link *link = &sending->link;
    struct buffer sql = {0};
    DQ_TRY(duckdb_link_rows(link, "SELECT column_name, column_type FROM (DESCRIBE" ROWS ")", NULL,
                            &sending->described, err));
    for (size_t i = 0; i < json_array_size(sending->described); i++) {
        buffer_puts(&sql, i ? ", " : "SELECT ");
        select_column(&sql, i + 1, described(sending, i, 1));
        buffer_put_name(&sql, described(sending, i, 0));
    }
    buffer_puts(&sql, sending->scan->reads_rows ? ROWS : ROWS " LIMIT 0");
    return duckdb_link_run(link, arena_take_text(&link->arena, &sql), NULL, out, err);
}

/* Arrow's schema does not have the labels of ENUM('a', 'b'), or of a list of such. */
static dq_status label_enum(struct arena *arena, const char *spelled, struct type *type,
                            struct dq_error *err)
{
    while (type_storage(type) == STORAGE_LIST)
        type = (struct type *)&type->fields[0].type;
    if (type->id != TYPE_CATEGORICAL || strncmp(spelled, "ENUM(", strlen("ENUM(")) != 0)
        return DQ_OK;
    const char **labels = ARENA_NEW(arena, const char *, strlen(spelled) / 2);
    *type = (struct type){.id = TYPE_ENUM, .categories = labels};
    for (const char *at = spelled; at && (at = strchr(at, '\''));) {
        struct buffer label = {0};
        at = sql_unquote(at, &label);
        if (!labels || !(labels[type->n_categories++] = arena_take_text(arena, &label)))
            return dq_no_memory(err);
    }
    return DQ_OK;
}

/* Arrow counts an interval in nanoseconds, and DuckDB itself in microseconds. */
static void coarsen_intervals(const struct layout *layout)
{
    if (layout->kind == LAYOUT_INTERVAL)
        ((struct type *)layout->type)->unit = UNIT_MICRO;
    for (size_t i = 0; i < layout->n_children; i++)
        coarsen_intervals(&layout->children[i]);
}

static dq_status send_column(struct sending *sending, size_t index, const struct field *column,
                             struct dq_error *err)
{
    struct arena *arena = &sending->link.arena;
    struct buffer message = {0};
    struct type type;
    DQ_TRY(type_copy(arena, &column->type, &type, err));
    DQ_TRY(label_enum(arena, described(sending, index, 1), &type, err));
    buffer_printf(&message, "%s%c", column->name, 0);
    type_format(&message, &type);
    buffer_putc(&message, 0);
    DQ_TRY(buffer_status(&message, err));
    return apart_send(sending->channel, DUCKDB_COLUMN, buffer_bytes(&message), err);
}

static dq_status send_block(void *context, const struct arrow_block *block, struct dq_error *err)
{
    struct sending *sending = context;
    for (size_t row = 0; row < block->rows; row++)
        row_sum_add(&sending->sum, block->hashes[row]);
    sending->sum.size += (int64_t)(block->bytes.size - sending->source.n_columns * sizeof(int64_t));
    if (!sending->scan->sends_rows)
        return DQ_OK;
    for (size_t i = 0; i < sending->source.n_columns; i++) {
        if (block->has_unreadable[i])
            DQ_TRY(apart_send(sending->channel, DUCKDB_UNREADABLE,
                              (struct bytes){(const char *)&i, sizeof i}, err));
    }
    return apart_send(sending->channel, (uint32_t)block->rows, block->bytes, err);
}

dq_status duckdb_scan_send(void *context, int channel, struct dq_error *err)
{
    struct sending sending = {.scan = context, .channel = channel};
    const struct location *location = sending.scan->location;
    struct ArrowArrayStream rows = {0};
    struct arrow_stream stream = {.from = &rows};
    DQ_TRY(duckdb_link_open(&sending.link, &sending.scan->setting, err));
    DQ_TRY(location->query ? choose_query(&sending.link, location, err)
                           : choose_table(&sending.link, location->table, err));
    DQ_TRY(select_rows(&sending, &rows, err));
    DQ_TRY(arrow_stream_describe(&stream, &sending.source, err));
    coarsen_intervals(&stream.layout);
    for (size_t i = 0; i < sending.source.n_columns; i++)
        DQ_TRY(send_column(&sending, i, &stream.layout.type->fields[i], err));
    DQ_TRY(arrow_stream_encode(&stream, &(struct block_sink){send_block, &sending, true}, err));
    return apart_send(channel, DUCKDB_SUM,
                      (struct bytes){(const char *)&sending.sum, sizeof sending.sum}, err);
}
