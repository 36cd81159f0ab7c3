/* Types as Arrow schemas, and vectors as Arrow arrays. A consumer may move a child out of its
 * parent, so each node has an arena of its own. */
#include "engine/formats/arrow/arrow_export.h"

#include <stdlib.h>

#include "engine/formats/arrow/arrow_types.h"

static const struct type text_type = {.id = TYPE_STRING};

/* `width` is the bytes of a fixed-width value. */
static const struct exported_type {
    const char *format;
    size_t width;
} exported_types[] = {
    [TYPE_ANY] = {"n", 0},         [TYPE_NULL] = {"n", 0},      [TYPE_BOOLEAN] = {"b", 0},
    [TYPE_INT8] = {"c", 1},        [TYPE_INT16] = {"s", 2},     [TYPE_INT32] = {"i", 4},
    [TYPE_INT64] = {"l", 8},       [TYPE_UINT8] = {"C", 1},     [TYPE_UINT16] = {"S", 2},
    [TYPE_UINT32] = {"I", 4},      [TYPE_UINT64] = {"L", 8},    [TYPE_INTEGER] = {"d:38,0", 16},
    [TYPE_FLOAT16] = {"e", 2},     [TYPE_FLOAT32] = {"f", 4},   [TYPE_FLOAT64] = {"g", 8},
    [TYPE_FLOAT] = {"g", 8},       [TYPE_DECIMAL] = {"d:", 16}, [TYPE_STRING] = {"U", 0},
    [TYPE_CATEGORICAL] = {"I", 0}, [TYPE_ENUM] = {"I", 0},      [TYPE_BINARY] = {"Z", 0},
    [TYPE_DATE] = {"tdD", 4},      [TYPE_TIME] = {"ttn", 8},    [TYPE_DATETIME] = {"ts", 8},
    [TYPE_DURATION] = {"tD", 8},   [TYPE_LIST] = {"+L", 0},     [TYPE_ARRAY] = {"+w:", 0},
    [TYPE_STRUCT] = {"+s", 0},
};

static bool is_dictionary(const struct type *type)
{
    return type->id == TYPE_CATEGORICAL || type->id == TYPE_ENUM;
}

static void free_arena(struct arena *arena)
{
    arena_free(arena);
    free(arena);
}

/* --- Schemas */

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    }
    if (schema->dictionary && schema->dictionary->release)
        schema->dictionary->release(schema->dictionary);
    free_arena(schema->private_data);
    schema->release = NULL;
}

static const char *format_of(struct arena *arena, const struct type *type)
{
    static const char units[] = {
        [UNIT_SECOND] = 's', [UNIT_MILLI] = 'm', [UNIT_MICRO] = 'u', [UNIT_NANO] = 'n'};
    const char *start = exported_types[type->id].format;
    switch (type->id) {
    case TYPE_DECIMAL:
        return arena_printf(arena, "%s%d,%d", start, type->precision, type->scale);
    case TYPE_DATETIME:
        return arena_printf(arena, "%s%c:%s", start, units[type->unit],
                            type->zone ? type->zone : "");
    case TYPE_DURATION:
        return arena_printf(arena, "%s%c", start, units[type->unit]);
    case TYPE_ARRAY:
        return arena_printf(arena, "%s%zu", start, type->width);
    default:
        return start;
    }
}

static void put_counted(struct buffer *out, struct bytes text)
{
    int32_t size = (int32_t)text.size;
    buffer_append(out, &size, sizeof size);
    buffer_append(out, text.data, text.size);
}

/* The one entry by which polars knows an Enum. */
static const char *enum_metadata(struct arena *arena, const struct type *type)
{
    struct buffer values = {0}, out = {0};
    arrow_write_enum_values(&values, type);
    buffer_append(&out, &(int32_t){1}, sizeof(int32_t));
    put_counted(&out, bytes_of(POLARS_ENUM_KEY));
    put_counted(&out, buffer_bytes(&values));
    out.failed |= values.failed;
    buffer_free(&values);
    return arena_take_text(arena, &out);
}

bool arrow_export_schema(const char *name, const struct type *type, struct ArrowSchema *out)
{
    struct arena *arena = calloc(1, sizeof *arena);
    *out = (struct ArrowSchema){.flags = ARROW_FLAG_NULLABLE, .private_data = arena};
    if (!arena)
        return false;
    out->release = release_schema;
    out->name = arena_strdup(arena, name);
    out->format = format_of(arena, type);
    out->children = ARENA_NEW(arena, struct ArrowSchema *, type->n_fields);
    if (!out->name || !out->format || !out->children)
        return false;
    for (size_t i = 0; i < type->n_fields; i++) {
        const struct field *field = &type->fields[i];
        if (!(out->children[i] = ARENA_NEW(arena, struct ArrowSchema, 1)))
            return false;
        out->n_children++;
        if (!arrow_export_schema(type->id == TYPE_STRUCT ? field->name : "item", &field->type,
                                 out->children[i]))
            return false;
    }
    if (type->id == TYPE_ENUM && !(out->metadata = enum_metadata(arena, type)))
        return false;
    out->flags |= type->id == TYPE_ENUM ? ARROW_FLAG_DICTIONARY_ORDERED : 0;
    return !is_dictionary(type) || ((out->dictionary = ARENA_NEW(arena, struct ArrowSchema, 1)) &&
                                    arrow_export_schema("", &text_type, out->dictionary));
}

/* --- Arrays */

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    }
    if (array->dictionary && array->dictionary->release)
        array->dictionary->release(array->dictionary);
    free_arena(array->private_data);
    array->release = NULL;
}

/* Zeroed. */
static void *add_buffer(struct ArrowArray *array, size_t size)
{
    void *buffer = ARENA_NEW(array->private_data, wide_int, size / sizeof(wide_int) + 1);
    array->buffers[array->n_buffers++] = buffer;
    return buffer;
}

static bool add_bits(struct ArrowArray *array, const uint8_t *mask, size_t length)
{
    uint8_t *bits = add_buffer(array, length / 8 + 1);
    for (size_t i = 0; bits && i < length; i++)
        bits[i / 8] |= (uint8_t)((mask ? mask[i] : 1) << (i % 8));
    return bits;
}

/* Integers are little-endian, so a narrower one is the first bytes of a wider. */
static bool add_numbers(struct ArrowArray *array, const struct vector *vector)
{
    enum type_id id = vector->type->id;
    size_t width = exported_types[id].width, stored = storage_size(type_storage(vector->type));
    char *values = add_buffer(array, width * vector->length);
    for (size_t i = 0; values && i < vector->length; i++) {
        if (id == TYPE_FLOAT32)
            ((float *)values)[i] = (float)vector->reals[i];
        else if (id == TYPE_FLOAT16)
            ((uint16_t *)values)[i] = half_from_double(vector->reals[i]);
        else
            memcpy(values + i * width, (const char *)vector->values + i * stored, width);
    }
    return values;
}

static bool add_texts(struct ArrowArray *array, const struct vector *vector)
{
    int64_t *offsets = add_buffer(array, (vector->length + 1) * sizeof *offsets);
    if (!offsets)
        return false;
    for (size_t i = 0; i < vector->length; i++)
        offsets[i + 1] =
            offsets[i] + (vector_is_null(vector, i) ? 0 : (int64_t)vector->texts[i].size);
    char *data = add_buffer(array, (size_t)offsets[vector->length]);
    for (size_t i = 0; data && i < vector->length; i++) {
        if (offsets[i + 1] > offsets[i])
            memcpy(data + offsets[i], vector->texts[i].data, vector->texts[i].size);
    }
    return data;
}

struct export_dictionary {
    json_t *codes; /* by text */
    struct bytes *texts;
};

static bool encode(struct export_dictionary *dictionary, struct bytes text, uint32_t *code)
{
    const char *key = text.data ? text.data : "";
    json_t *known = json_object_getn(dictionary->codes, key, text.size);
    *code =
        (uint32_t)(known ? (size_t)json_integer_value(known) : json_object_size(dictionary->codes));
    dictionary->texts[*code] = text;
    return known || json_object_setn_new_nocheck(dictionary->codes, key, text.size,
                                                 json_integer(*code)) == 0;
}

/* An Enum's dictionary is its categories, in their order. */
static bool add_codes(struct ArrowArray *array, const struct vector *vector)
{
    struct arena *arena = array->private_data;
    const struct type *type = vector->type;
    struct export_dictionary dictionary = {
        json_object(), ARENA_NEW(arena, struct bytes, type->n_categories + vector->length)};
    uint32_t *codes = add_buffer(array, vector->length * sizeof *codes), unused = 0;
    array->dictionary = ARENA_NEW(arena, struct ArrowArray, 1);
    bool made = dictionary.codes && dictionary.texts && codes && array->dictionary;
    for (size_t i = 0; made && i < type->n_categories; i++)
        made = encode(&dictionary, bytes_of(type->categories[i]), &unused);
    for (size_t i = 0; made && i < vector->length; i++)
        made = vector_is_null(vector, i) || encode(&dictionary, vector->texts[i], &codes[i]);
    struct vector values = {.type = &text_type,
                            .length = json_object_size(dictionary.codes),
                            .texts = dictionary.texts};
    json_decref(dictionary.codes);
    return made && arrow_export_array(&values, array->dictionary);
}

static bool add_children(struct ArrowArray *array, const struct vector *children, size_t count)
{
    if (!(array->children = ARENA_NEW(array->private_data, struct ArrowArray *, count)))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!(array->children[i] = ARENA_NEW(array->private_data, struct ArrowArray, 1)))
            return false;
        array->n_children++;
        if (!arrow_export_array(&children[i], array->children[i]))
            return false;
    }
    return true;
}

static bool add_lists(struct ArrowArray *array, const struct vector *vector)
{
    size_t size = (vector->length + 1) * sizeof *vector->offsets;
    void *offsets = add_buffer(array, size);
    if (offsets && vector->length > 0)
        memcpy(offsets, vector->offsets, size);
    return offsets && add_children(array, vector->children, 1);
}

/* In Arrow a null row has elements too: it is given copies of the first. */
static bool add_fixed_lists(struct ArrowArray *array, const struct vector *vector)
{
    struct arena scratch = {0};
    struct dq_error err;
    struct vector elements;
    size_t width = vector->type->width, count = vector->length * width;
    uint32_t *rows = ARENA_NEW(&scratch, uint32_t, count);
    for (size_t i = 0; rows && i < count; i++) {
        if (!vector_is_null(vector, i / width))
            rows[i] = (uint32_t)((size_t)vector->offsets[i / width] + i % width);
    }
    const struct vector *child = vector->children;
    bool made =
        rows &&
        (child->length > 0 ? vector_take(&scratch, child, rows, count, &elements, &err)
                           : vector_nulls(&scratch, child->type, count, &elements, &err)) == DQ_OK;
    made = made && add_children(array, &elements, 1);
    arena_free(&scratch);
    return made;
}

static bool add_values(struct ArrowArray *array, const struct vector *vector)
{
    switch (type_storage(vector->type)) {
    case STORAGE_BOOLEAN:
        return add_bits(array, vector->booleans, vector->length);
    case STORAGE_BYTES:
        return is_dictionary(vector->type) ? add_codes(array, vector) : add_texts(array, vector);
    case STORAGE_LIST:
        return vector->type->id == TYPE_ARRAY ? add_fixed_lists(array, vector)
                                              : add_lists(array, vector);
    case STORAGE_STRUCT:
        return add_children(array, vector->children, vector->type->n_fields);
    default:
        return add_numbers(array, vector);
    }
}

bool arrow_export_array(const struct vector *vector, struct ArrowArray *out)
{
    enum { MOST_BUFFERS = 3 };
    struct arena *arena = calloc(1, sizeof *arena);
    size_t values = vector->valid ? mask_count(vector->valid, vector->length) : vector->length;
    *out = (struct ArrowArray){.length = (int64_t)vector->length,
                               .null_count = (int64_t)(vector->length - values),
                               .private_data = arena};
    if (!arena)
        return false;
    out->release = release_array;
    if (!(out->buffers = ARENA_NEW(arena, const void *, MOST_BUFFERS)))
        return false;
    return type_storage(vector->type) == STORAGE_NONE ||
           (add_bits(out, vector->valid, vector->length) && add_values(out, vector));
}
