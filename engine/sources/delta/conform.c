#include "engine/sources/delta/conform.h"

#include <ctype.h>

#include "engine/expr/cast.h"
#include "engine/expr/value.h"
#include "engine/formats/parquet/parquet.h"
#include "engine/formats/reader.h"

struct matching {
    struct arena *arena, scratch;
    enum column_mapping mapping;
    struct dq_error *err;
};

/* One value as the table has it and as the file does. */
struct type_pair {
    const struct type *table;
    const struct stored_field *stored;
    const struct type *file;
    const struct nesting *shape;
};

/* Writers differ in the width, unit or annotation that they store a value with. */
static bool is_same_kind(const struct type *table, const struct type *file)
{
    if (type_storage(table) == STORAGE_BYTES || type_storage(table) == STORAGE_LIST)
        return type_storage(file) == type_storage(table);
    if (table->id == TYPE_DECIMAL)
        return file->id == TYPE_DECIMAL && file->scale <= table->scale;
    if (type_is_integer(table))
        return type_is_integer(file);
    return file->id == table->id ||
           (type_is_float(file) && type_is_float(table) && file->id < table->id);
}

/* Names are also known in lower case, after a character that sets those apart. */
static const char *key_of(struct matching *matching, const char *name, int64_t id, bool folds)
{
    char *key = matching->mapping == MAPPING_BY_ID
                    ? arena_printf(&matching->scratch, "%lld", (long long)id)
                    : arena_printf(&matching->scratch, "%c%s", folds ? '~' : '=', name);
    for (char *at = key; at && folds && *at; at++)
        *at = (char)tolower((uint8_t)*at);
    return key;
}

static dq_status index_fields(struct matching *matching, struct type_pair pair, json_t **out)
{
    bool has_ids = false;
    if (!(*out = arena_keep(&matching->scratch, json_object())))
        return dq_no_memory(matching->err);
    for (size_t i = 0; i < pair.file->n_fields; i++) {
        const char *name = pair.file->fields[i].name;
        int64_t id = pair.shape->children[i].field_id;
        const char *exact = key_of(matching, name, id, false),
                   *folded = key_of(matching, name, id, true);
        if (!exact || !folded)
            return dq_no_memory(matching->err);
        has_ids |= id != NO_FIELD_ID;
        if (json_object_get(*out, exact) &&
            (matching->mapping != MAPPING_BY_ID || id != NO_FIELD_ID))
            return dq_fail(matching->err, "the file stores '%s' twice", name);
        DQ_TRY(name_put(*out, bytes_of(exact), i, matching->err));
        DQ_TRY(name_put(*out, bytes_of(folded), i, matching->err));
    }
    if (matching->mapping == MAPPING_BY_ID && !has_ids)
        return dq_fail(matching->err, "the table maps its columns by id, and the file has no ids");
    return DQ_OK;
}

/* As in Spark, a name in another case will do, unless it is another field's own. */
static dq_status find_fields(struct matching *matching, struct type_pair pair,
                             struct field_origin *origins)
{
    json_t *index = NULL;
    bool *is_taken = ARENA_NEW(&matching->scratch, bool, pair.file->n_fields);
    DQ_TRY(is_taken ? index_fields(matching, pair, &index) : dq_no_memory(matching->err));
    for (int folds = 0; folds < 2; folds++) {
        for (size_t i = 0; i < pair.table->n_fields; i++) {
            const struct stored_field *stored = &pair.stored->children[i];
            if (folds && origins[i].from != NAME_UNKNOWN)
                continue;
            const char *key = key_of(matching, stored->name, stored->id, folds);
            if (!key)
                return dq_no_memory(matching->err);
            size_t from = name_find(index, bytes_of(key));
            origins[i].from =
                from == NAME_UNKNOWN || (folds && is_taken[from]) ? NAME_UNKNOWN : from;
            if (from != NAME_UNKNOWN)
                is_taken[from] = true;
        }
    }
    return DQ_OK;
}

static dq_status match_fields(struct matching *matching, struct type_pair pair,
                              struct field_origin **out)
{
    size_t count = pair.table->n_fields;
    if (!(*out = ARENA_NEW(matching->arena, struct field_origin, count)))
        return dq_no_memory(matching->err);
    if (count > 0 && pair.stored->children->name)
        return find_fields(matching, pair, *out);
    for (size_t i = 0; i < count; i++)
        (*out)[i].from = i;
    return count == 0 || count == pair.file->n_fields
               ? DQ_OK
               : dq_fail(matching->err, "the file does not store it as a map");
}

/* The field `i` of a pair whose fields have been matched. */
static dq_status match_type(struct matching *matching, struct type_pair outer, size_t i,
                            struct field_origin *origin)
{
    if (origin->from != NAME_UNKNOWN && (outer.file->fields[origin->from].type.id == TYPE_NULL ||
                                         outer.table->fields[i].type.id == TYPE_NULL))
        origin->from = NAME_UNKNOWN;
    if (origin->from == NAME_UNKNOWN)
        return DQ_OK;
    struct type_pair pair = {&outer.table->fields[i].type, &outer.stored->children[i],
                             &outer.file->fields[origin->from].type,
                             &outer.shape->children[origin->from]};
    if (!is_same_kind(pair.table, pair.file)) {
        const char *stored = type_text(&matching->scratch, pair.file);
        const char *declared = type_text(&matching->scratch, pair.table);
        return stored && declared ? dq_fail(matching->err, "the file has %s where the table has %s",
                                            stored, declared)
                                  : dq_no_memory(matching->err);
    }
    if (pair.table->n_fields > 0)
        DQ_TRY(match_fields(matching, pair, &origin->children));
    for (size_t j = 0; j < pair.table->n_fields; j++)
        DQ_TRY(match_type(matching, pair, j, &origin->children[j]));
    return DQ_OK;
}

static dq_status match_columns(struct matching *matching, const struct delta_schema *schema,
                               const struct source *file, struct field_origin **out)
{
    struct field *fields = ARENA_NEW(&matching->scratch, struct field, file->n_columns);
    if (!fields)
        return dq_no_memory(matching->err);
    for (size_t i = 0; i < file->n_columns; i++)
        fields[i] = (struct field){file->columns[i].name, file->columns[i].type};
    struct type row = {.id = TYPE_STRUCT, .fields = fields, .n_fields = file->n_columns};
    struct nesting shape = {.children = (struct nesting *)parquet_shapes(file)};
    struct type_pair pair = {&schema->row, &schema->stored, &row, &shape};
    DQ_TRY(match_fields(matching, pair, out));
    for (size_t i = 0; i < schema->n_keys; i++)
        (*out)[schema->keys[i]].from = NAME_UNKNOWN;
    for (size_t i = 0; i < schema->row.n_fields; i++) {
        dq_status rc = match_type(matching, pair, i, &(*out)[i]);
        if (rc == DQ_INVALID)
            dq_error_prefix(matching->err, "column '%s'", schema->row.fields[i].name);
        DQ_TRY(rc);
    }
    return DQ_OK;
}

dq_status conform_prepare(struct arena *arena, const struct delta_schema *schema,
                          const struct source *file, struct field_origin **out,
                          struct dq_error *err)
{
    struct matching matching = {.arena = arena, .mapping = schema->mapping, .err = err};
    dq_status rc = match_columns(&matching, schema, file, out);
    arena_free(&matching.scratch);
    return rc;
}

dq_status conform_field(struct arena *arena, const struct type *type,
                        const struct field_origin *origin, const struct vector *fields,
                        size_t length, struct vector *out, struct dq_error *err)
{
    if (origin->from == NAME_UNKNOWN)
        return vector_nulls(arena, type, length, out, err);
    const struct vector *stored = &fields[origin->from];
    if (!storage_is_nested(type_storage(type)) && !type_equal(stored->type, type)) {
        DQ_TRY(cast_vector(arena, stored, type, NULL, out, err));
        return out->unreadable ? dq_fail(err, "it holds a value that is no %s", type_name(type->id))
                               : DQ_OK;
    }
    *out = *stored;
    out->type = type;
    if (type->n_fields == 0)
        return DQ_OK;
    struct vector *children = ARENA_RAW(arena, struct vector, type->n_fields);
    if (!(out->children = children))
        return dq_no_memory(err);
    for (size_t i = 0; i < type->n_fields; i++)
        DQ_TRY(conform_field(arena, &type->fields[i].type, &origin->children[i], stored->children,
                             stored->children->length, &children[i], err));
    return DQ_OK;
}
