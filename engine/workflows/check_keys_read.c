/* From a database's declarations to a query and a schema for each child table. */
#include "engine/io/sqlite_link.h"
#include "engine/sources/sqlite.h"
#include "engine/sources/sqlite_query.h"
#include "engine/workflows/check_keys.h"
#include "model/base/members.h"

struct key_reading {
    struct arena *arena;
    struct sqlite_link link;
    struct child_table *table;
    struct buffer verdicts; /* the query's column for each key */
    json_t *selected;       /* its other columns, as keys */
    struct dq_error *err;
};

/* One column of some rows. */
static json_t *column_of(struct arena *arena, const json_t *rows, size_t column)
{
    json_t *values = arena_keep(arena, json_array());
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (json_array_append(values, json_array_get(json_array_get(rows, i), column)) != 0)
            return NULL;
    }
    return values;
}

static dq_status read_primary_key(struct key_reading *reading, const char *table, json_t **out)
{
    const json_t *rows = NULL;
    DQ_TRY(link_rows(&reading->link, reading->arena, &rows, reading->err,
                     "SELECT name FROM pragma_table_info(%Q) WHERE pk ORDER BY pk", table));
    return (*out = column_of(reading->arena, rows, 0)) ? DQ_OK : dq_no_memory(reading->err);
}

static dq_status select_columns(struct key_reading *reading, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        DQ_TRY(dq_json_put(reading->selected, dq_json_text(json_array_get(names, i)), json_true(),
                           reading->err));
    return DQ_OK;
}

/* The rowid has three names, any of which a column may have taken. */
static dq_status choose_identity(struct key_reading *reading)
{
    struct child_table *table = reading->table;
    const json_t *rows = NULL;
    DQ_TRY(link_rows(&reading->link, reading->arena, &rows, reading->err,
                     "SELECT column1 FROM (VALUES ('rowid'), ('_rowid_'), ('oid'))"
                     " WHERE column1 NOT IN (SELECT lower(name) FROM pragma_table_xinfo(%Q))"
                     " AND NOT (SELECT wr FROM pragma_table_list(%Q)) LIMIT 1",
                     table->name, table->name));
    table->has_rowid = json_array_size(rows) > 0;
    table->identity = json_array_get(rows, 0);
    if (!table->has_rowid)
        DQ_TRY(read_primary_key(reading, table->name, &table->identity));
    return select_columns(reading, table->identity);
}

/* NULL for a key that holds a null, else whether the parent has it. The unary plus leaves affinity
 * and collation to the parent's column. Without `theirs` there is no parent table. */
static void write_verdict(struct buffer *out, const json_t *ours, const char *parent,
                          const json_t *theirs)
{
    buffer_puts(out, ", CASE WHEN ");
    for (size_t i = 0; i < json_array_size(ours); i++) {
        buffer_puts(out, i ? " AND c." : "c.");
        buffer_put_name(out, dq_json_text(json_array_get(ours, i)));
        buffer_puts(out, " IS NOT NULL");
    }
    buffer_puts(out, theirs ? " THEN EXISTS (SELECT 1 FROM " : " THEN 0");
    if (theirs)
        buffer_put_name(out, parent);
    for (size_t i = 0; i < json_array_size(theirs); i++) {
        buffer_puts(out, i ? " AND p." : " p WHERE p.");
        buffer_put_name(out, dq_json_text(json_array_get(theirs, i)));
        buffer_puts(out, " = +c.");
        buffer_put_name(out, dq_json_text(json_array_get(ours, i)));
    }
    buffer_puts(out, theirs ? ") END AS " : " END AS ");
}

static void put_plain_names(struct buffer *out, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        buffer_printf(out, "%s%s", i ? ", " : "", dq_json_text(json_array_get(names, i)));
}

/* "a, b -> parent(x, y)" */
static const char *name_key(struct arena *arena, const json_t *ours, const char *parent,
                            const json_t *theirs)
{
    struct buffer name = {0};
    put_plain_names(&name, ours);
    buffer_printf(&name, " -> %s(", parent);
    put_plain_names(&name, theirs);
    buffer_putc(&name, ')');
    return arena_take_text(arena, &name);
}

static dq_status add_rule(struct key_reading *reading, const char *rule, json_t *ours,
                          const char *parent, json_t *theirs)
{
    struct child_table *table = reading->table;
    struct buffer expr = {0};
    buffer_puts(&expr, "CAST(");
    buffer_put_name(&expr, rule);
    buffer_puts(&expr, " AS Int64) = 1");
    json_t *check = json_pack("{ss ss so}", "name", rule, "description", "The parent has the key.",
                              "expr", dq_json_from_buffer(&expr));
    if (json_array_append_new(dq_json_member(table->schema, "checks"), check) != 0 ||
        json_array_append_new(table->keys, json_pack("{ss ss sO ss sO}", "rule", rule, "child",
                                                     table->name, "columns", ours, "parent", parent,
                                                     "parent_columns", theirs)) != 0)
        return dq_no_memory(reading->err);
    return select_columns(reading, ours);
}

json_t *child_key_find(const json_t *keys, const char *rule)
{
    for (size_t i = 0; i < json_array_size(keys); i++) {
        if (strcmp(member_text(json_array_get(keys, i), "rule"), rule) == 0)
            return json_array_get(keys, i);
    }
    return NULL;
}

static dq_status read_key(struct key_reading *reading, int64_t id)
{
    struct child_table *table = reading->table;
    struct arena *arena = reading->arena;
    const json_t *rows = NULL;
    DQ_TRY(link_rows(&reading->link, arena, &rows, reading->err,
                     "SELECT \"from\", \"to\", \"table\","
                     " EXISTS (SELECT 1 FROM pragma_table_info(k.\"table\"))"
                     " FROM pragma_foreign_key_list(%Q) k WHERE id = %lld ORDER BY seq",
                     table->name, (long long)id));
    json_t *ours = column_of(arena, rows, 0), *theirs = column_of(arena, rows, 1);
    const char *parent = rows_text(rows, 0, 2);
    bool has_parent = rows_number(rows, 0, 3);
    if (!parent)
        return dq_fail(reading->err, "%s changed while it was read", reading->link.path);
    if (!rows_text(rows, 0, 1))
        DQ_TRY(read_primary_key(reading, parent, &theirs));
    const char *rule = ours && theirs ? name_key(arena, ours, parent, theirs) : NULL;
    if (!rule)
        return dq_no_memory(reading->err);
    if (has_parent && json_array_size(theirs) != json_array_size(ours) &&
        !(table->fault = arena_printf(arena, "the key %s does not fit its parent's", rule)))
        return dq_no_memory(reading->err);
    if (table->fault || child_key_find(table->keys, rule))
        return DQ_OK;
    write_verdict(&reading->verdicts, ours, parent, has_parent ? theirs : NULL);
    buffer_put_name(&reading->verdicts, rule);
    return add_rule(reading, rule, ours, parent, theirs);
}

/* Only keys are selected: nothing says which of the other columns are sensitive. */
static dq_status write_query(struct key_reading *reading)
{
    struct buffer query = {.failed = reading->verdicts.failed};
    const char *name = NULL;
    json_t *unused = NULL;
    json_object_foreach (reading->selected, name, unused) {
        buffer_puts(&query, query.size ? ", c." : "SELECT c.");
        buffer_put_name(&query, name);
        buffer_puts(&query, " AS ");
        buffer_put_name(&query, name);
    }
    buffer_printf(&query, "%s FROM ", buffer_text(&reading->verdicts));
    buffer_put_name(&query, reading->table->name);
    buffer_puts(&query, " c");
    reading->table->query = arena_take_text(reading->arena, &query);
    return reading->table->query ? DQ_OK : dq_no_memory(reading->err);
}

static dq_status read_table(struct key_reading *reading, const char *name,
                            struct child_table *table)
{
    struct arena *arena = reading->arena;
    *table = (struct child_table){
        .name = name,
        .schema = arena_keep(arena, json_pack("{ss s[] s[]}", "name", name, "columns", "checks")),
        .keys = arena_keep(arena, json_array())};
    reading->table = table;
    reading->verdicts.size = 0;
    if (!table->schema || !table->keys || !(reading->selected = arena_keep(arena, json_object())))
        return dq_no_memory(reading->err);
    const json_t *ids = NULL;
    DQ_TRY(choose_identity(reading));
    /* SQLite numbers a table's keys from the last. */
    DQ_TRY(link_rows(&reading->link, arena, &ids, reading->err,
                     "SELECT DISTINCT id FROM pragma_foreign_key_list(%Q) ORDER BY id DESC", name));
    for (size_t i = 0; i < json_array_size(ids); i++)
        DQ_TRY(read_key(reading, rows_number(ids, i, 0)));
    return write_query(reading);
}

static dq_status read_tables(struct key_reading *reading, struct keyed_database *out)
{
    const json_t *names = NULL;
    DQ_TRY(link_rows(&reading->link, reading->arena, &names, reading->err,
                     "SELECT name FROM sqlite_master t WHERE type = 'table' AND"
                     " EXISTS (SELECT 1 FROM pragma_foreign_key_list(t.name)) ORDER BY name"));
    out->n_tables = json_array_size(names);
    if (!(out->tables = ARENA_NEW(reading->arena, struct child_table, out->n_tables)))
        return dq_no_memory(reading->err);
    for (size_t i = 0; i < out->n_tables; i++)
        DQ_TRY(read_table(reading, rows_text(names, i, 0), &out->tables[i]));
    return DQ_OK;
}

dq_status keyed_database_read(struct arena *arena, const char *path, struct keyed_database *out,
                              struct dq_error *err)
{
    struct source_request request = {
        .location = {.paths = &path, .n_paths = 1, .query = "SELECT 1"}};
    *out = (struct keyed_database){.path = path};
    if (!file_is_sqlite(path)) {
        DQ_TRY(source_reach(&request, err));
        return dq_fail(err, "%s: not a SQLite database", path);
    }
    struct sqlite_query query;
    dq_status rc = sqlite_query_open(&query, path, &request, err);
    struct key_reading reading = {.arena = arena, .link = query.link, .err = err};
    if (rc == DQ_OK)
        rc = read_tables(&reading, out);
    buffer_free(&reading.verdicts);
    sqlite_query_close(&query);
    return rc;
}
