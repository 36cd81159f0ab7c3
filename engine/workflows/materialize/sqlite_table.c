#include "engine/workflows/materialize/sqlite_table.h"

#include <strings.h>

#include "engine/batch/sqlite_values.h"
#include "engine/workflows/materialize/overlap.h"
#include "model/base/members.h"

struct designer {
    struct store *store;
    const struct schema *schema;
    const struct plan *plan;
    struct buffer definition;
    json_t *filled, *key;
    bool key_is_optional; /* a partition may lack it, so the table cannot demand it */
    struct dq_error *err;
};

/* A column gets no type where its affinity could change a value: where the schema leaves the type
 * open, and for numbers that INTEGER and REAL cannot all hold. */
static const char *column_type(const struct schema_column *declared, const struct type *type)
{
    bool is_wide = type_storage(type) == STORAGE_WIDE &&
                   (type->id != TYPE_DECIMAL || type->precision > SQLITE_EXACT_DIGITS);
    if (!declared || declared->type.id == TYPE_ANY || declared->n_types > 1 || is_wide)
        return "";
    return sqlite_affinity(type);
}

static dq_status define_column(struct designer *designer, const char *name, const struct type *type)
{
    const struct schema_column *declared = schema_find_column(designer->schema, name);
    struct buffer *out = &designer->definition;
    if (designer->store->target.asset->is_partitioned && strcasecmp(name, PARTITION_COLUMN) == 0)
        return dq_fail(designer->err, "the store keeps the column name %s for itself", name);
    buffer_puts(out, out->size ? ", " : "");
    buffer_put_name(out, name);
    const char *declared_type = column_type(declared, type);
    buffer_printf(out, "%s%s", *declared_type ? " " : "", declared_type);
    if (!declared)
        return DQ_OK;
    buffer_puts(out, declared->required && !declared->nullable ? " NOT NULL" : "");
    buffer_puts(out, declared->unique ? " UNIQUE" : "");
    designer->key_is_optional |= declared->primary_key && !declared->required;
    if (declared->primary_key && json_array_append_new(designer->key, json_string(name)) != 0)
        return dq_no_memory(designer->err);
    return DQ_OK;
}

static const struct field *find_filled(const struct store *store, const char *name)
{
    for (size_t i = 0; i < store->n_columns; i++) {
        if (strcmp(store->columns[i].name, name) == 0)
            return &store->columns[i];
    }
    return NULL;
}

/* An optional column is there even if this partition lacks it. */
static dq_status define_columns(struct designer *designer)
{
    struct store *store = designer->store;
    for (size_t i = 0; i < designer->schema->n_columns; i++) {
        const struct schema_column *declared = &designer->schema->columns[i];
        const struct field *filled = find_filled(store, declared->name);
        struct type type = filled ? filled->type : declared->type;
        if (!filled)
            DQ_TRY(type_concrete(&store->arena, &declared->type, &type, designer->err));
        if (!declared->pattern)
            DQ_TRY(define_column(designer, declared->name, &type));
    }
    for (size_t i = 0; i < store->n_columns; i++) {
        const struct field *column = &store->columns[i];
        const struct schema_column *declared = schema_find_column(designer->schema, column->name);
        if (!declared || declared->pattern)
            DQ_TRY(define_column(designer, column->name, &column->type));
        if (json_array_append_new(designer->filled, json_string(column->name)) != 0)
            return dq_no_memory(designer->err);
    }
    if (store->n_columns == 0)
        return dq_fail(designer->err, "there is no column to store");
    if (store->target.asset->is_partitioned)
        buffer_puts(&designer->definition, ", " PARTITION_COLUMN " TEXT NOT NULL");
    return DQ_OK;
}

static void define_foreign_key(struct buffer *out, const json_t *ours, const char *parent,
                               const json_t *theirs)
{
    buffer_puts(out, ", FOREIGN KEY (");
    sql_put_names(out, ours);
    buffer_puts(out, ") REFERENCES ");
    buffer_put_name(out, parent);
    buffer_puts(out, " (");
    sql_put_names(out, theirs ? theirs : ours);
    buffer_putc(out, ')');
}

/* The table in this store that holds the rule's parent: named as such, or as an asset's source. */
static dq_status find_parent_table(const struct store_target *target, const struct rule *rule,
                                   const char **out, struct dq_error *err)
{
    bool is_here = false;
    DQ_TRY(patterns_overlap(rule->parent.path, target->path, &is_here, err));
    *out = is_here ? rule->parent.table : NULL;
    /* The first round looks only at the text, which mostly spares following every source's links.
     */
    size_t count = target->project->n_assets;
    for (size_t i = 0; !is_here && !*out && i < 2 * count; i++) {
        const struct asset *asset = &target->project->assets[i % count];
        bool is_source = strcmp(rule->parent.path, asset->source) == 0;
        if (asset->request.source.query || !text_equal(asset->store, target->asset->store) ||
            sqlite3_stricmp(asset->request.source.table, rule->parent.table) != 0)
            continue;
        if (i >= count)
            DQ_TRY(patterns_overlap(rule->parent.path, asset->source, &is_source, err));
        *out = is_source ? asset->name : NULL;
    }
    return DQ_OK;
}

static dq_status define_rule_key(struct designer *designer, const struct rule *rule)
{
    struct arena *arena = &designer->store->arena;
    const char *parent = NULL;
    DQ_TRY(find_parent_table(&designer->store->target, rule, &parent, designer->err));
    json_t *ours = arena_keep(arena, json_array()), *theirs = arena_keep(arena, json_array());
    for (size_t i = 0; i < rule->n_columns; i++) {
        const char *name = designer->plan->columns[rule->columns[i]].name;
        if (json_array_append_new(ours, json_string(name)) != 0 ||
            json_array_append_new(theirs, json_string(rule->parent.columns[i])) != 0)
            return dq_no_memory(designer->err);
    }
    if (parent)
        define_foreign_key(&designer->definition, ours, parent, theirs);
    return DQ_OK;
}

static dq_status define_keys(struct designer *designer)
{
    struct buffer *out = &designer->definition;
    if (designer->key_is_optional)
        json_array_clear(designer->key);
    if (json_array_size(designer->key) > 0) {
        buffer_puts(out, ", PRIMARY KEY (");
        sql_put_names(out, designer->key);
        buffer_putc(out, ')');
    }
    for (size_t i = 0; i < designer->plan->n_rules; i++) {
        const struct rule *rule = &designer->plan->rules[i];
        if (rule->primitive == PRIMITIVE_FOREIGN_KEY && !rule->filter)
            DQ_TRY(define_rule_key(designer, rule));
    }
    const json_t *keys = designer->store->target.asset->foreign_keys;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i), *parent = dq_json_member(key, "references");
        define_foreign_key(out, dq_json_member(key, "columns"), member_text(parent, "table"),
                           dq_json_member(parent, "columns"));
    }
    return DQ_OK;
}

static const char *name_list(struct arena *arena, const json_t *names)
{
    struct buffer list = {0};
    sql_put_names(&list, names);
    return arena_take_text(arena, &list);
}

static dq_status place_key(struct store *store, const json_t *names, struct table_design *out,
                           struct dq_error *err)
{
    if (!(out->key = ARENA_NEW(&store->arena, size_t, json_array_size(names))))
        return dq_no_memory(err);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const struct field *column = find_filled(store, dq_json_text(json_array_get(names, i)));
        if (column)
            out->key[out->n_key++] = (size_t)(column - store->columns);
    }
    return DQ_OK;
}

dq_status table_design(struct store *store, const struct validation *validation,
                       struct table_design *out, struct dq_error *err)
{
    struct arena *arena = &store->arena;
    struct designer designer = {.store = store,
                                .schema = validation->schema,
                                .plan = validation->plan,
                                .filled = arena_keep(arena, json_array()),
                                .key = arena_keep(arena, json_array()),
                                .err = err};
    dq_status rc = define_columns(&designer);
    if (rc == DQ_OK)
        rc = define_keys(&designer);
    *out = (struct table_design){.definition = arena_take_text(arena, &designer.definition),
                                 .filled = name_list(arena, designer.filled),
                                 .primary_key = name_list(arena, designer.key)};
    DQ_TRY(rc);
    DQ_TRY(place_key(store, designer.key, out, err));
    return out->definition && out->filled && out->primary_key ? DQ_OK : dq_no_memory(err);
}

/* A line for each column and key of the tables in `compared`, and whether only the wanted one, or
 * only the stored one, has it. The order of columns does not count. */
static const char first_difference[] =
    "WITH compared(db, name) AS (VALUES ('main', 'wanted'), ('store', %Q)),"
    " facts(db, fact) AS ("
    "  SELECT db, trim('the column ' || c.name || ' ' || upper(c.type))"
    "   || iif(c.\"notnull\", ' NOT NULL', '') || iif(c.pk, ' in the primary key', '')"
    "  FROM compared t, pragma_table_info(t.name, t.db) c"
    "  UNION SELECT db, 'a foreign key (' || group_concat(k.\"from\", ', ') || ') to '"
    "   || k.\"table\" || ' (' || group_concat(ifnull(k.\"to\", ''), ', ') || ')'"
    "  FROM compared t, pragma_foreign_key_list(t.name, t.db) k GROUP BY db, k.id"
    "  UNION SELECT db, 'a unique key (' || group_concat(c.name, ', ') || ')'"
    "  FROM compared t, pragma_index_list(t.name, t.db) i, pragma_index_info(i.name, t.db) c"
    "  WHERE i.origin = 'u' GROUP BY db, i.name)"
    " SELECT fact, min(db) = 'main' FROM facts GROUP BY fact HAVING count(*) = 1"
    " ORDER BY fact LIKE 'a %%', 2 DESC, fact LIMIT 1";

/* A table that was renamed keeps its index's name, so each index gets a new number. */
static dq_status index_partitions(const struct sqlite_link *link, struct store *store,
                                  struct dq_error *err)
{
    const char *table = store->target.asset->name;
    const json_t *indexes = NULL, *version = NULL;
    DQ_TRY(link_rows(link, &store->arena, &indexes, err,
                     "SELECT 1 FROM pragma_index_list(%Q, 'store') i,"
                     " pragma_index_info(i.name, 'store') c"
                     " WHERE c.seqno = 0 AND c.name = '" PARTITION_COLUMN "'",
                     table));
    if (json_array_size(indexes) > 0)
        return DQ_OK;
    DQ_TRY(link_rows(link, &store->arena, &version, err, "PRAGMA store.schema_version"));
    return link_run(link, err,
                    "CREATE INDEX store.\"%w" PARTITION_COLUMN
                    "_%lld\" ON \"%w\" (" PARTITION_COLUMN ")",
                    table, (long long)rows_number(version, 0, 0), table);
}

dq_status table_ensure(const struct sqlite_link *link, struct store *store,
                       const struct table_design *design, struct dq_error *err)
{
    const struct asset *asset = store->target.asset;
    const json_t *difference = NULL;
    DQ_TRY(link_run(link, err, "CREATE TABLE IF NOT EXISTS store.\"%w\" (%s)", asset->name,
                    design->definition));
    DQ_TRY(link_rows(link, &store->arena, &difference, err, first_difference, asset->name));
    if (json_array_size(difference) > 0)
        return dq_fail(err,
                       "%s: the table %s %s %s, unlike the schema; alter, rename or drop the table",
                       link->path, asset->name, rows_number(difference, 0, 1) ? "lacks" : "has",
                       rows_text(difference, 0, 0));
    return asset->is_partitioned ? index_partitions(link, store, err) : DQ_OK;
}
