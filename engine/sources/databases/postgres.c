/* A PostgreSQL table, view or query as a kind of location.
 *
 * The server first parses the query by itself, as one whole statement, so inside parentheses it is
 * a subquery or an error, and cannot reach the COPY around it. COPY takes no parameters, so the
 * partition is bound to a setting, and read back as the type that the server inferred for it. */
#include "engine/formats/arrow/arrow_types.h"
#include "engine/formats/reader.h"
#include "engine/sources/databases/copy_rows.h"
#include "engine/sources/databases/postgres_link.h"
#include "engine/sources/databases/query_text.h"
#include "engine/sources/databases/tables.h"
#include "model/base/url.h"

/* A column as the server describes it, while its type is followed down to one that can be read. */
struct described {
    int64_t oid, modifier;
    bool is_unknown; /* it is sent as the server prints it */
};

struct table_reading {
    struct postgres_link link;
    struct copy_rows *rows;
    struct query_text query;
    int64_t *value_types; /* for each of the query's values */
    struct copy_column *columns;
    struct described *described;
    size_t n_columns;
};

static const char *text_at(const json_t *rows, size_t row, size_t column)
{
    const char *text = dq_json_raw(json_array_get(json_array_get(rows, row), column));
    return text ? text : "";
}

static int64_t number_at(const json_t *rows, size_t column)
{
    int64_t number = 0;
    return parse_int64(bytes_of(text_at(rows, 0, column)), &number) ? number : 0;
}

static dq_status ask_of_type(struct postgres_link *link, const char *sql, int64_t oid,
                             const json_t **out, struct dq_error *err)
{
    const char *number = arena_printf(&link->arena, "%lld", (long long)oid);
    return postgres_link_run(link, number ? sql : NULL, (const char *const[]){number, NULL}, out,
                             err);
}

/* --- The statement */

static dq_status choose_table(struct table_reading *reading, const char *asked,
                              struct dq_error *err)
{
    struct postgres_link *link = &reading->link;
    const json_t *tables = NULL, *table = NULL;
    DQ_TRY(postgres_link_run(
        link,
        "SELECT relname, nspname, CASE WHEN pg_catalog.pg_table_is_visible(c.oid) THEN ''"
        " ELSE nspname || '.' END || relname FROM pg_catalog.pg_class c"
        " JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
        " WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'"
        " ORDER BY NOT pg_catalog.pg_table_is_visible(c.oid), 3",
        NULL, &tables, err));
    DQ_TRY(table_choose(tables, asked, &table, err));
    const char **sql = ARENA_NEW(&link->arena, const char *, 1);
    reading->query.parts = sql;
    return sql && (*sql = table_statement(&link->arena, table)) ? DQ_OK : dq_no_memory(err);
}

static dq_status describe(struct table_reading *reading, struct dq_error *err)
{
    struct postgres_link *link = &reading->link;
    struct arena *kept = &reading->rows->spooled.base.arena;
    struct buffer sql = {0};
    query_text_write(&sql, &reading->query, "$", "");
    DQ_TRY(postgres_link_describe(link, arena_take_text(&link->arena, &sql), err));
    size_t count = reading->n_columns = (size_t)link->pq.PQnfields(link->result);
    if (count == 0)
        return dq_fail(err, link->request->location.query ? "the query must be one SELECT"
                                                          : "the table has no column");
    reading->columns = ARENA_NEW(kept, struct copy_column, count);
    reading->described = ARENA_NEW(&link->arena, struct described, count);
    reading->value_types = ARENA_NEW(&link->arena, int64_t, reading->query.n_values);
    if (!reading->columns || !reading->described || !reading->value_types)
        return dq_no_memory(err);
    for (int i = 0; i < (int)count; i++) {
        DQ_TRY(arrow_copy_name(kept, bytes_of(link->pq.PQfname(link->result, i)),
                               &reading->columns[i].name, err));
        reading->described[i].oid = link->pq.PQftype(link->result, i);
        reading->described[i].modifier = link->pq.PQfmod(link->result, i);
    }
    for (int i = 0; i < (int)reading->query.n_values; i++)
        reading->value_types[i] = link->pq.PQparamtype(link->result, i);
    return DQ_OK;
}

static dq_status write_query(struct table_reading *reading, struct buffer *sql,
                             struct dq_error *err)
{
    struct postgres_link *link = &reading->link;
    const struct query_text *query = &reading->query;
    for (size_t i = 0; i < query->n_values; i++) {
        const json_t *type = NULL;
        const char *set = arena_printf(
            &link->arena, "SELECT pg_catalog.set_config('dqview.value_%zu', $1, true)", i);
        DQ_TRY(
            postgres_link_run(link, set, (const char *const[]){query->values[i], NULL}, NULL, err));
        DQ_TRY(ask_of_type(link, "SELECT pg_catalog.format_type($1, -1)", reading->value_types[i],
                           &type, err));
        buffer_printf(sql, "%s(CAST(pg_catalog.current_setting('dqview.value_%zu') AS %s))",
                      query->parts[i], i, text_at(type, 0, 0));
    }
    buffer_puts(sql, query->parts[query->n_values]);
    return DQ_OK;
}

static dq_status write_copy(struct table_reading *reading, struct buffer *sql, struct dq_error *err)
{
    for (size_t i = 0; i < reading->n_columns; i++) {
        const struct copy_column *column = &reading->columns[i];
        buffer_puts(sql, i ? ", " : "COPY (SELECT ");
        if (reading->described[i].is_unknown && !column->is_array)
            buffer_printf(
                sql, "CASE WHEN c%zu IS DISTINCT FROM NULL THEN pg_catalog.concat(c%zu) END", i, i);
        else
            buffer_printf(sql, "c%zu::pg_catalog.%s%s", i, column->sent->sent_as,
                          column->is_array ? "[]" : "");
    }
    buffer_puts(sql, " FROM (");
    DQ_TRY(write_query(reading, sql, err));
    for (size_t i = 0; i < reading->n_columns; i++)
        buffer_printf(sql, "%sc%zu", i ? ", " : "\n) AS dqview (", i);
    buffer_puts(sql, ")) TO STDOUT (FORMAT binary)");
    return DQ_OK;
}

/* --- Types */

static dq_status read_labels(struct table_reading *reading, int64_t oid, struct type *out,
                             struct dq_error *err)
{
    struct arena *kept = &reading->rows->spooled.base.arena;
    const json_t *rows = NULL;
    DQ_TRY(ask_of_type(&reading->link,
                       "SELECT enumlabel FROM pg_catalog.pg_enum WHERE enumtypid = $1"
                       " ORDER BY enumsortorder",
                       oid, &rows, err));
    const char **labels = ARENA_NEW(kept, const char *, json_array_size(rows));
    *out =
        (struct type){.id = TYPE_ENUM, .categories = labels, .n_categories = json_array_size(rows)};
    for (size_t i = 0; labels && i < out->n_categories; i++)
        DQ_TRY(arrow_copy_name(kept, bytes_of(text_at(rows, i, 0)), &labels[i], err));
    return labels ? DQ_OK : dq_no_memory(err);
}

/* The modifier is 4 more than the precision, above a signed scale of 11 bits. A scale that is
 * negative or above the precision only rounds; one above 38 is left to the values. */
static void limit_decimal(int64_t modifier, struct type *type)
{
    int precision = (int)((modifier - 4) >> 16),
        scale = (int)(((modifier - 4) & 0x7FF) ^ 1024) - 1024;
    if (type->id != TYPE_DECIMAL || modifier < 4 || scale > DECIMAL_MAX_PRECISION)
        return;
    type->scale = DQ_MAX(scale, 0);
    type->precision = DQ_MIN(DQ_MAX(precision - DQ_MIN(scale, 0), scale), DECIMAL_MAX_PRECISION);
}

static bool find_known(const struct described *described, struct copy_column *column)
{
    for (const struct postgres_type *known = postgres_types; known->oid; known++) {
        if (described->oid != known->oid &&
            (column->is_array || described->oid != known->array_oid))
            continue;
        column->is_array |= described->oid == known->array_oid;
        column->sent = known;
        column->type = known->type;
        limit_decimal(described->modifier, &column->type);
        return true;
    }
    return false;
}

/* Follows domains to their bases, and one array to its elements. */
static dq_status resolve_type(struct table_reading *reading, struct described *described,
                              struct copy_column *column, struct dq_error *err)
{
    column->sent = &postgres_types[0];
    column->type = column->sent->type;
    for (int depth = 0; depth < TYPE_DEPTH_LIMIT && !find_known(described, column); depth++) {
        const json_t *about = NULL;
        DQ_TRY(ask_of_type(&reading->link,
                           "SELECT typtype, typbasetype, typtypmod, (SELECT oid FROM"
                           " pg_catalog.pg_type WHERE oid = t.typelem AND typarray = t.oid)"
                           " FROM pg_catalog.pg_type t WHERE oid = $1",
                           described->oid, &about, err));
        if (*text_at(about, 0, 0) == 'e')
            return read_labels(reading, described->oid, &column->type, err);
        if (*text_at(about, 0, 0) == 'd') {
            described->oid = number_at(about, 1);
            described->modifier = number_at(about, 2);
        } else if (number_at(about, 3) && !column->is_array) {
            described->oid = number_at(about, 3);
            column->is_array = true;
        } else {
            described->is_unknown = true;
            break;
        }
    }
    return DQ_OK;
}

/* --- Reading */

/* Other programs' ways to name a server. Taken for a path, one would be recorded with its password.
 */
static bool is_foreign_address(const char *path)
{
    bool has_pairs = strstr(path, " password=") ||
                     (strncmp(path, "password=", strlen("password=")) == 0 && strchr(path, ' '));
    return has_pairs || strncmp(path, "jdbc:postgresql:", strlen("jdbc:postgresql:")) == 0;
}

static dq_status check_address(const struct location *location, struct dq_error *err)
{
    if (is_foreign_address(location->paths[0]))
        return dq_fail(err, "write a PostgreSQL address as in postgresql://USER@HOST/DATABASE");
    return DQ_OK;
}

static dq_status add_message(void *rows, struct bytes message, struct dq_error *err)
{
    return copy_rows_add(rows, message, err);
}

static dq_status copy(struct table_reading *reading, struct dq_error *err)
{
    struct buffer text = {0};
    int64_t sent = 0;
    dq_status rc = write_copy(reading, &text, err);
    const char *sql = arena_take_text(&reading->link.arena, &text);
    DQ_TRY(rc);
    DQ_TRY(postgres_link_copy(&reading->link, sql, add_message, reading->rows, &sent, err));
    if (sent == reading->rows->sum.rows)
        return DQ_OK;
    dq_error_set(err, "%lld of the server's %lld rows came", (long long)reading->rows->sum.rows,
                 (long long)sent);
    return DQ_IO;
}

static dq_status read_rows(struct table_reading *reading, struct dq_error *err)
{
    const struct source_request *request = reading->link.request;
    const struct location *location = &request->location;
    struct spooled_source *spooled = &reading->rows->spooled;
    DQ_TRY(database_check_location(location, err));
    if (!(spooled->file = url_concealed(&spooled->base.arena, location->paths[0])))
        return dq_no_memory(err);
    if (location->query)
        DQ_TRY(query_text_read(&reading->link.arena, location, SQL_POSTGRES, &reading->query, err));
    DQ_TRY(postgres_link_open(&reading->link, err));
    if (!location->query)
        DQ_TRY(choose_table(reading, location->table, err));
    DQ_TRY(describe(reading, err));
    for (size_t i = 0; i < reading->n_columns; i++)
        DQ_TRY(resolve_type(reading, &reading->described[i], &reading->columns[i], err));
    DQ_TRY(copy_rows_describe(reading->rows, reading->columns, reading->n_columns, err));
    if (!request->structure_only)
        DQ_TRY(copy(reading, err));
    return copy_rows_finish(reading->rows, request, err);
}

static dq_status read_table(const struct source_request *request, bool keeps_rows,
                            struct source **out, struct dq_error *err)
{
    DQ_TRY(check_address(&request->location, err));
    struct table_reading reading = {.link.request = request, .rows = copy_rows_new(keeps_rows)};
    if (!reading.rows)
        return dq_no_memory(err);
    dq_status rc = read_rows(&reading, err);
    if (rc == DQ_INVALID || rc == DQ_IO) {
        const char *shown = url_concealed(&reading.link.arena, request->location.paths[0]);
        dq_error_prefix(err, "%s", shown ? shown : "PostgreSQL");
    }
    postgres_link_close(&reading.link);
    return source_finish(&reading.rows->spooled.base, rc, out);
}

static bool claims(const struct location *location)
{
    return location->n_paths > 0 && (url_has_scheme(location->paths[0], URL_POSTGRES) ||
                                     is_foreign_address(location->paths[0]));
}

static dq_status resolve(struct arena *arena, struct location *location, struct dq_error *err)
{
    DQ_TRY(check_address(location, err));
    return location_resolve_paths(arena, location, err);
}

static dq_status open_table(const struct source_request *request, struct source **out,
                            struct dq_error *err)
{
    return read_table(request, true, out, err);
}

static dq_status take_version(const struct source_request *request, struct location_version *out,
                              struct dq_error *err)
{
    (void)request, (void)err;
    *out = (struct location_version){.is_unknown = true};
    return DQ_OK;
}

static dq_status take_fingerprint(const struct source_request *request, struct fingerprint *out,
                                  struct dq_error *err)
{
    return database_survey(read_table, request, out, err);
}

static dq_status reach(const struct source_request *request, struct dq_error *err)
{
    return database_survey(read_table, request, NULL, err);
}

const struct location_kind postgres_kind = {
    .claims = claims,
    .open = open_table,
    .has_types = true,
    .is_hashed_on_open = true,
    .resolve = resolve,
    .version = take_version,
    .fingerprint = take_fingerprint,
    .reach = reach,
    .partitions = database_partitions,
};
