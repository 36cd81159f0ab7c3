#include "engine/sources/delta/schema.h"

#include <strings.h>

#include "engine/expr/value.h"
#include "engine/formats/arrow/arrow_types.h"
#include "engine/formats/reader.h"
#include "model/base/members.h"

enum { NEWEST_READER = 3 };

/* The last three ask nothing of a reader that it would not do anyway. */
static const char *const features[] = {"columnMapping", "deletionVectors", "v2Checkpoint",
                                       "timestampNtz", "vacuumProtocolCheck"};

static const struct {
    const char *name;
    struct type type;
} primitives[] = {
    {"string", {.id = TYPE_STRING}},
    {"long", {.id = TYPE_INT64}},
    {"integer", {.id = TYPE_INT32}},
    {"short", {.id = TYPE_INT16}},
    {"byte", {.id = TYPE_INT8}},
    {"float", {.id = TYPE_FLOAT32}},
    {"double", {.id = TYPE_FLOAT64}},
    {"boolean", {.id = TYPE_BOOLEAN}},
    {"binary", {.id = TYPE_BINARY}},
    {"date", {.id = TYPE_DATE}},
    {"timestamp", {.id = TYPE_DATETIME, .unit = UNIT_MICRO, .zone = "UTC"}},
    {"timestamp_ntz", {.id = TYPE_DATETIME, .unit = UNIT_MICRO}},
    {"void", {.id = TYPE_NULL}},
};

static bool is_read(const json_t *feature)
{
    for (size_t i = 0; i < DQ_COUNT(features); i++) {
        if (dq_json_is_word(feature, features[i]))
            return true;
    }
    return false;
}

static dq_status check_protocol(const json_t *protocol, bool *may_map, struct dq_error *err)
{
    json_int_t version = json_integer_value(json_object_get(protocol, "minReaderVersion"));
    const json_t *named = dq_json_member(protocol, "readerFeatures");
    if (version < 1 || version > NEWEST_READER)
        return dq_fail(err, "the table needs reader version %lld, and dqview reads 1 to %d",
                       version, NEWEST_READER);
    if (named ? !json_is_array(named) : version == NEWEST_READER)
        return dq_fail(err, "its protocol has no list of reader features");
    struct buffer unread = {0};
    *may_map = version == 2;
    for (size_t i = 0; i < json_array_size(named); i++) {
        const json_t *feature = json_array_get(named, i);
        *may_map |= dq_json_is_word(feature, "columnMapping");
        if (!is_read(feature)) {
            buffer_puts(&unread, unread.size ? ", '" : "'");
            dq_json_write_plain(&unread, feature);
            buffer_putc(&unread, '\'');
        }
    }
    dq_status rc = unread.size > 0
                       ? dq_fail(err, "the table needs a reader feature that dqview lacks: %s",
                                 buffer_text(&unread))
                       : buffer_status(&unread, err);
    buffer_free(&unread);
    return rc;
}

static dq_status read_mapping(const json_t *metadata, enum column_mapping *out,
                              struct dq_error *err)
{
    static const char *const modes[] = {
        [MAPPING_NONE] = "none", [MAPPING_BY_NAME] = "name", [MAPPING_BY_ID] = "id"};
    const char *mode =
        member_text(dq_json_member(metadata, "configuration"), "delta.columnMapping.mode");
    for (size_t i = 0; mode && i < DQ_COUNT(modes); i++) {
        *out = (enum column_mapping)i;
        if (strcasecmp(mode, modes[i]) == 0)
            return DQ_OK;
    }
    return mode ? dq_fail(err, "dqview does not know the column mapping mode '%s'", mode) : DQ_OK;
}

struct schema_reader {
    struct arena *arena;
    enum column_mapping mapping;
    struct dq_error *err;
};

/* A place in the schema that is yet to be filled. */
struct type_slot {
    struct type *type;
    struct stored_field *stored;
    int depth;
};

static dq_status read_type(struct schema_reader *reader, const json_t *json, struct type_slot slot);

static dq_status make_nested(struct schema_reader *reader, struct type_slot slot, enum type_id id,
                             size_t count)
{
    *slot.type = (struct type){
        .id = id, .fields = ARENA_NEW(reader->arena, struct field, count), .n_fields = count};
    slot.stored->children = ARENA_NEW(reader->arena, struct stored_field, count);
    return slot.type->fields && slot.stored->children ? DQ_OK : dq_no_memory(reader->err);
}

static struct type_slot name_field(struct type_slot slot, size_t i, const char *name)
{
    struct field *field = (struct field *)&slot.type->fields[i];
    field->name = name;
    return (struct type_slot){&field->type, &slot.stored->children[i], slot.depth + 1};
}

static dq_status read_field(struct schema_reader *reader, const json_t *json, const char *name,
                            struct type_slot slot)
{
    const json_t *metadata = dq_json_member(json, "metadata");
    const json_t *id = dq_json_member(metadata, "delta.columnMapping.id");
    slot.stored->name = reader->mapping == MAPPING_NONE
                            ? name
                            : member_text(metadata, "delta.columnMapping.physicalName");
    if (!slot.stored->name || (reader->mapping == MAPPING_BY_ID && !json_is_integer(id)))
        return dq_fail(reader->err, "the table maps its columns, and this one lacks its %s",
                       slot.stored->name ? "id" : "physical name");
    slot.stored->id = reader->mapping == MAPPING_BY_ID ? json_integer_value(id) : 0;
    return read_type(reader, dq_json_member(json, "type"), slot);
}

static dq_status read_struct(struct schema_reader *reader, const json_t *fields,
                             struct type_slot slot)
{
    json_t *names = arena_keep(reader->arena, json_object());
    if (!json_is_array(fields) || json_array_size(fields) > SOURCE_COLUMN_LIMIT)
        return dq_fail(reader->err, "expected a list of at most %d fields", SOURCE_COLUMN_LIMIT);
    DQ_TRY(make_nested(reader, slot, TYPE_STRUCT, json_array_size(fields)));
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const char *name = member_text(json_array_get(fields, i), "name");
        if (!name)
            return dq_fail(reader->err, "field %zu has no name", i + 1);
        if (json_object_get(names, name))
            return dq_fail(reader->err, "two fields are named '%s'", name);
        DQ_TRY(dq_json_put(names, name, json_true(), reader->err));
        dq_status rc =
            read_field(reader, json_array_get(fields, i), name, name_field(slot, i, name));
        if (rc != DQ_OK) {
            dq_error_prefix(reader->err, "%s '%s'", slot.depth ? "field" : "column", name);
            return rc;
        }
    }
    return DQ_OK;
}

static dq_status read_map(struct schema_reader *reader, const json_t *json, struct type_slot slot)
{
    DQ_TRY(make_nested(reader, slot, TYPE_LIST, 1));
    struct type_slot pair = name_field(slot, 0, "item");
    DQ_TRY(make_nested(reader, pair, TYPE_STRUCT, 2));
    DQ_TRY(read_type(reader, dq_json_member(json, "keyType"), name_field(pair, 0, "key")));
    return read_type(reader, dq_json_member(json, "valueType"), name_field(pair, 1, "value"));
}

static dq_status read_primitive(const char *name, struct type *out, struct dq_error *err)
{
    static const char decimal[] = "decimal(";
    for (size_t i = 0; i < DQ_COUNT(primitives); i++) {
        *out = primitives[i].type;
        if (strcmp(name, primitives[i].name) == 0)
            return DQ_OK;
    }
    const char *comma = strchr(name, ','), *end = strchr(name, ')');
    int64_t precision = 0, scale = 0;
    if (strncmp(name, decimal, strlen(decimal)) == 0 && comma && end && comma < end && !end[1]) {
        const char *start = name + strlen(decimal);
        if (parse_int64(bytes_trim((struct bytes){start, (size_t)(comma - start)}), &precision) &&
            parse_int64(bytes_trim((struct bytes){comma + 1, (size_t)(end - comma - 1)}), &scale))
            return arrow_decimal_type(precision, scale, out, err);
    }
    return dq_fail(err, "dqview does not read the type '%s'", name);
}

static dq_status read_type(struct schema_reader *reader, const json_t *json, struct type_slot slot)
{
    const char *kind = member_text(json, "type");
    if (slot.depth > TYPE_DEPTH_LIMIT)
        return dq_fail(reader->err, "it is nested more than %d deep", TYPE_DEPTH_LIMIT);
    if (text_equal(kind, "struct"))
        return read_struct(reader, dq_json_member(json, "fields"), slot);
    if (text_equal(kind, "map"))
        return read_map(reader, json, slot);
    if (text_equal(kind, "udt")) /* a class of Spark's, such as a vector, over a plain type */
        return read_type(reader, dq_json_member(json, "sqlType"), slot);
    if (text_equal(kind, "array")) {
        DQ_TRY(make_nested(reader, slot, TYPE_LIST, 1));
        return read_type(reader, dq_json_member(json, "elementType"), name_field(slot, 0, "item"));
    }
    const char *name = kind ? kind : dq_json_text(json);
    return name ? read_primitive(name, slot.type, reader->err)
                : dq_fail(reader->err, "it has no type");
}

/* Delta's names are the same in any case, but not every writer refuses two that differ in it. */
static size_t find_column(const struct type *row, const char *name)
{
    size_t found = NAME_UNKNOWN;
    for (size_t i = 0; name && i < row->n_fields; i++) {
        if (strcmp(row->fields[i].name, name) == 0)
            return i;
        if (strcasecmp(row->fields[i].name, name) == 0)
            found = i;
    }
    return found;
}

static dq_status read_keys(struct arena *arena, const json_t *names, struct delta_schema *out,
                           struct dq_error *err)
{
    enum { KEY_LIMIT = 1000 };
    out->n_keys = json_array_size(names);
    if (!json_is_array(names) || out->n_keys > KEY_LIMIT)
        return dq_fail(err, "expected a list of at most %d partition columns", KEY_LIMIT);
    if (!(out->keys = ARENA_NEW(arena, size_t, out->n_keys)))
        return dq_no_memory(err);
    for (size_t i = 0; i < out->n_keys; i++) {
        const char *name = dq_json_text(json_array_get(names, i));
        if ((out->keys[i] = find_column(&out->row, name)) == NAME_UNKNOWN)
            return dq_fail(err, "the partition column '%s' is not in the schema", name ? name : "");
        if (storage_is_nested(type_storage(&delta_key(out, i)->type)))
            return dq_fail(err, "the partition column '%s' has a nested type", name);
    }
    return DQ_OK;
}

dq_status delta_schema_read(struct arena *arena, const json_t *protocol, const json_t *metadata,
                            struct delta_schema *out, struct dq_error *err)
{
    const char *format = member_text(dq_json_member(metadata, "format"), "provider");
    const json_t *text = dq_json_member(metadata, "schemaString");
    bool may_map = false;
    *out = (struct delta_schema){0};
    if (!protocol || !metadata)
        return dq_fail(err, "its log has no %s", protocol ? "metaData" : "protocol");
    DQ_TRY(check_protocol(protocol, &may_map, err));
    if (format && strcasecmp(format, "parquet") != 0)
        return dq_fail(err, "its files are '%s', not Parquet", format);
    if (may_map)
        DQ_TRY(read_mapping(metadata, &out->mapping, err));
    json_t *json = NULL;
    dq_status rc = dq_json_is_text(text) ? dq_json_parse(dq_json_bytes(text), &json, err)
                                         : dq_fail(err, "there is none");
    if (rc == DQ_OK && !arena_keep(arena, json))
        rc = dq_no_memory(err);
    if (rc == DQ_OK)
        rc = read_struct(&(struct schema_reader){arena, out->mapping, err},
                         dq_json_member(json, "fields"),
                         (struct type_slot){&out->row, &out->stored, 0});
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "its schema");
    DQ_TRY(rc);
    return read_keys(arena, dq_json_member(metadata, "partitionColumns"), out, err);
}

/* Giving a column a physical name that is its own changes nothing here. */
static void describe_type(struct buffer *out, const struct type *type,
                          const struct stored_field *stored)
{
    buffer_printf(out, "%s %d %d %d(", type_name(type->id), type->precision, type->scale,
                  type->zone != NULL);
    for (size_t i = 0; i < type->n_fields; i++) {
        const struct stored_field *field = &stored->children[i];
        buffer_put_name(out, type->fields[i].name);
        buffer_printf(out, " %lld ", (long long)field->id);
        buffer_put_name(out, field->name ? field->name : "");
        describe_type(out, &type->fields[i].type, field);
    }
    buffer_putc(out, ')');
}

void delta_schema_describe(struct buffer *out, const struct delta_schema *schema)
{
    describe_type(out, &schema->row, &schema->stored);
    for (size_t i = 0; i < schema->n_keys; i++)
        buffer_printf(out, " %zu", schema->keys[i]);
}
