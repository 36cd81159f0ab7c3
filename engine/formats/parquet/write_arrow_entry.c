/* A FlatBuffer's offsets point forward, so each object is written after the one that refers to it,
 * and then linked from there. Every slot takes four bytes. */
#include "engine/formats/arrow/arrow_types.h"
#include "engine/formats/parquet/write_schema.h"
#include "model/base/encodings.h"

enum { ABSENT = -1, LINK = 0, METADATA_VERSION_5 = 4, HEADER_IS_SCHEMA = 1 };

#define PUT_TABLE(out, from, ...)                                                                  \
    put_table(out, from, (const int32_t[]){__VA_ARGS__}, DQ_COUNT(((const int32_t[]){__VA_ARGS__})))

static void put_word(struct buffer *out, uint32_t word)
{
    buffer_append(out, &word, sizeof word);
}

static void align(struct buffer *out, size_t alignment)
{
    buffer_append(out, "\0\0\0\0\0\0\0", -out->size % alignment);
}

/* Makes the slot at `from` refer to what is written next. */
static void link_from(struct buffer *out, size_t from)
{
    align(out, 4);
    uint32_t distance = (uint32_t)(out->size - from);
    if (!out->failed)
        memcpy(out->data + from, &distance, sizeof distance);
}

/* The place of a table's slot or a list's item. */
static size_t slot_of(size_t object, size_t slot)
{
    return object + 4 + 4 * slot;
}

static size_t put_table(struct buffer *out, size_t from, const int32_t *slots, size_t count)
{
    align(out, 4);
    size_t directory = out->size;
    uint16_t sizes[] = {(uint16_t)(4 + 2 * count), (uint16_t)slot_of(0, count)};
    buffer_append(out, sizes, sizeof sizes);
    for (size_t i = 0; i < count; i++) {
        uint16_t offset = slots[i] == ABSENT ? 0 : (uint16_t)slot_of(0, i);
        buffer_append(out, &offset, sizeof offset);
    }
    link_from(out, from);
    size_t table = out->size;
    put_word(out, (uint32_t)(table - directory));
    buffer_append(out, slots, count * sizeof *slots);
    return table;
}

static size_t put_list(struct buffer *out, size_t from, size_t count)
{
    link_from(out, from);
    size_t list = out->size;
    put_word(out, (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        put_word(out, LINK);
    return list;
}

static void put_text(struct buffer *out, size_t from, const char *text)
{
    link_from(out, from);
    put_word(out, (uint32_t)strlen(text));
    buffer_append(out, text, strlen(text) + 1);
}

static void put_type(struct buffer *out, size_t from, const struct type *type)
{
    struct written_type written = written_type_of(type);
    int32_t unit = (int32_t)written.unit - UNIT_SECOND;
    if (written.arrow == ARROW_INT)
        PUT_TABLE(out, from, written.bits, written.is_signed);
    else if (written.arrow == ARROW_FLOAT)
        PUT_TABLE(out, from, written.bits / 32);
    else if (written.arrow == ARROW_DECIMAL)
        PUT_TABLE(out, from, written.precision, written.scale);
    else if (written.arrow == ARROW_DATE)
        PUT_TABLE(out, from, 0); /* days */
    else if (written.arrow == ARROW_TIME)
        PUT_TABLE(out, from, unit, 64);
    else if (type->zone)
        put_text(out, slot_of(PUT_TABLE(out, from, unit, LINK), 1), type->zone);
    else if (written.unit != UNIT_ANY)
        PUT_TABLE(out, from, unit);
    else
        PUT_TABLE(out, from, written.arrow == ARROW_FIXED_LIST ? (int32_t)type->width : ABSENT);
}

/* The codes and the metadata are those that polars writes. */
static void put_dictionary(struct buffer *out, size_t field, const struct type *type)
{
    bool is_enum = type->id == TYPE_ENUM;
    size_t count = is_enum ? type->n_categories : UINT32_MAX;
    size_t encoding = PUT_TABLE(out, slot_of(field, FIELD_DICTIONARY), ABSENT, LINK, is_enum);
    PUT_TABLE(out, slot_of(encoding, 1),
              count <= UINT8_MAX    ? 8
              : count <= UINT16_MAX ? 16
                                    : 32,
              false);

    struct buffer value = {0};
    arrow_write_enum_values(&value, type);
    size_t pairs = put_list(out, slot_of(field, FIELD_METADATA), 1);
    size_t pair = PUT_TABLE(out, slot_of(pairs, 0), LINK, LINK);
    put_text(out, slot_of(pair, PAIR_KEY), is_enum ? POLARS_ENUM_KEY : POLARS_CATEGORICAL_KEY);
    put_text(out, slot_of(pair, PAIR_VALUE), is_enum ? buffer_text(&value) : "0;0;u32;");
    out->failed |= value.failed;
    buffer_free(&value);
}

static void put_fields(struct buffer *out, size_t from, const struct field *fields, size_t count,
                       bool in_list)
{
    size_t list = put_list(out, from, count);
    for (size_t i = 0; i < count; i++) {
        const struct type *type = &fields[i].type;
        int32_t dictionary = type->id == TYPE_ENUM || type->id == TYPE_CATEGORICAL ? LINK : ABSENT;
        size_t field = PUT_TABLE(out, slot_of(list, i), LINK, true, written_type_of(type).arrow,
                                 LINK, dictionary, LINK, dictionary);
        put_text(out, slot_of(field, FIELD_NAME), in_list ? LIST_ELEMENT_NAME : fields[i].name);
        put_type(out, slot_of(field, FIELD_TYPE), type);
        if (dictionary == LINK)
            put_dictionary(out, field, type);
        put_fields(out, slot_of(field, FIELD_CHILDREN), type->fields, type->n_fields,
                   type_storage(type) == STORAGE_LIST);
    }
}

void write_arrow_entry(struct buffer *out, const struct field *columns, size_t count)
{
    enum { LENGTH_AT = 4, ROOT_AT = 8 };
    struct buffer message = {0};
    put_word(&message, UINT32_MAX);
    put_word(&message, 0);
    put_word(&message, LINK);
    size_t root = PUT_TABLE(&message, ROOT_AT, METADATA_VERSION_5, HEADER_IS_SCHEMA, LINK);
    size_t schema = PUT_TABLE(&message, slot_of(root, MESSAGE_HEADER), ABSENT, LINK);
    put_fields(&message, slot_of(schema, SCHEMA_FIELDS), columns, count, false);
    align(&message, 8);
    uint32_t length = (uint32_t)(message.size - ROOT_AT);
    if (!message.failed) {
        memcpy(message.data + LENGTH_AT, &length, sizeof length);
        base64_encode(out, buffer_bytes(&message));
    }
    out->failed |= message.failed;
    buffer_free(&message);
}
