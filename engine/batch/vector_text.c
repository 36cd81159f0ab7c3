/* A vector's values as text and as JSON. */
#include <math.h>

#include "engine/batch/vector.h"

static void write_int(struct buffer *out, const struct type *type, int64_t value)
{
    if (type->id == TYPE_DATE)
        format_date(out, value);
    else if (type->id == TYPE_TIME)
        format_time_of_day(out, value);
    else if (type->id == TYPE_DATETIME)
        format_datetime(out, value, type->unit, type->zone != NULL);
    else if (type->id == TYPE_DURATION)
        format_duration(out, value, type->unit);
    else
        format_wide(out, value);
}

static void write_hex(struct buffer *out, struct bytes binary)
{
    for (size_t i = 0; i < binary.size; i++) {
        buffer_putc(out, "0123456789abcdef"[(uint8_t)binary.data[i] >> 4]);
        buffer_putc(out, "0123456789abcdef"[binary.data[i] & 15]);
    }
}

static void write_nested(struct buffer *out, const struct vector *vector, size_t row)
{
    json_t *json = vector_to_json(vector, row);
    out->failed |= !json;
    dq_json_write(out, json, DQ_JSON_COMPACT);
    json_decref(json);
}

void vector_write_text(struct buffer *out, const struct vector *vector, size_t row)
{
    const struct type *type = vector->type;
    enum storage storage = type_storage(type);
    if (storage == STORAGE_BOOLEAN)
        buffer_puts(out, vector->booleans[row] ? "true" : "false");
    else if (storage == STORAGE_INT)
        write_int(out, type, vector->ints[row]);
    else if (storage == STORAGE_WIDE)
        format_decimal(out, vector->wides[row], type->id == TYPE_DECIMAL ? type->scale : 0);
    else if (type->id == TYPE_FLOAT32)
        format_float(out, (float)vector->reals[row]);
    else if (storage == STORAGE_REAL)
        format_double(out, vector->reals[row]);
    else if (type->id == TYPE_BINARY)
        write_hex(out, vector->texts[row]);
    else if (storage == STORAGE_BYTES)
        buffer_append(out, vector->texts[row].data, vector->texts[row].size);
    else
        write_nested(out, vector, row);
}

void vector_write_json(struct buffer *out, const struct vector *vector, size_t row)
{
    const struct type *type = vector->type;
    if (vector_is_null(vector, row)) {
        buffer_puts(out, "null");
    } else if (type_is_text(type)) {
        dq_json_write_string(out, vector->texts[row]);
    } else if (type_is_float(type) && !isfinite(vector->reals[row])) {
        write_nested(out, vector, row);
    } else if (type_is_temporal(type) || type->id == TYPE_BINARY) {
        buffer_putc(out, '"');
        vector_write_text(out, vector, row);
        buffer_putc(out, '"');
    } else {
        vector_write_text(out, vector, row);
    }
}

static json_t *or_release(json_t *json, int failed)
{
    if (failed)
        json_decref(json);
    return failed ? NULL : json;
}

static json_t *list_to_json(const struct vector *vector, size_t row)
{
    json_t *list = json_array();
    int failed = 0;
    for (int64_t i = vector->offsets[row]; i < vector->offsets[row + 1] && !failed; i++)
        failed = json_array_append_new(list, vector_to_json(&vector->children[0], (size_t)i));
    return or_release(list, failed);
}

static json_t *struct_to_json(const struct vector *vector, size_t row)
{
    json_t *object = json_object();
    int failed = 0;
    for (size_t i = 0; i < vector->type->n_fields && !failed; i++)
        failed = json_object_set_new(object, vector->type->fields[i].name,
                                     vector_to_json(&vector->children[i], row));
    return or_release(object, failed);
}

/* A Float32 goes through its own shortest text, so that 0.1 stays 0.1. */
static json_t *text_to_json(const struct vector *vector, size_t row)
{
    struct buffer text = {0};
    vector_write_text(&text, vector, row);
    if (text.failed || vector->type->id != TYPE_FLOAT32)
        return dq_json_from_buffer(&text);
    json_t *number = dq_json_from_number_text(buffer_bytes(&text));
    buffer_free(&text);
    return number;
}

json_t *vector_to_json(const struct vector *vector, size_t row)
{
    const struct type *type = vector->type;
    enum storage storage = type_storage(type);
    if (vector_is_null(vector, row) || storage == STORAGE_NONE)
        return json_null();
    if (storage == STORAGE_BOOLEAN)
        return json_boolean(vector->booleans[row]);
    if (type_is_integer(type))
        return dq_json_from_wide(storage == STORAGE_INT ? vector->ints[row] : vector->wides[row]);
    if (type->id == TYPE_DECIMAL)
        return dq_json_from_decimal(vector->wides[row], type->scale);
    if (storage == STORAGE_REAL && type->id != TYPE_FLOAT32)
        return dq_json_from_double(vector->reals[row]);
    if (storage == STORAGE_LIST)
        return list_to_json(vector, row);
    return storage == STORAGE_STRUCT ? struct_to_json(vector, row) : text_to_json(vector, row);
}
