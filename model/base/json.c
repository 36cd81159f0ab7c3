/* Exact numbers and text in Jansson's values. */
#define DQ_JSON_WRAPPER
#include "model/base/json.h"

#include <math.h>

#include "model/base/encodings.h"

#define EXACT_MARK '\xff'

static bool is_exact_number(const json_t *json)
{
    return json_is_string(json) && json_string_value(json)[0] == EXACT_MARK;
}

static json_t *exact_number(struct bytes number)
{
    struct buffer marked = {0};
    buffer_putc(&marked, EXACT_MARK);
    buffer_append(&marked, number.data, number.size);
    json_t *json = marked.failed ? NULL : json_stringn_nocheck(marked.data, marked.size);
    buffer_free(&marked);
    return json;
}

bool dq_json_number_is_plain(struct bytes number)
{
    size_t digits = 0;
    bool point = false;
    for (size_t i = 0; i < number.size; i++) {
        char c = number.data[i];
        if (c >= '0' && c <= '9')
            digits++;
        else if (c == '.')
            point = true;
        else if (c != '-')
            return false;
    }
    int64_t ignored = 0;
    return digits <= 15 || (!point && parse_int64(number, &ignored));
}

json_t *dq_json_from_number_text(struct bytes number)
{
    int64_t integer = 0;
    double real = 0;
    if (parse_int64(number, &integer))
        return json_integer(integer);
    if (!parse_double(number, &real) || dq_json_number_is_plain(number))
        return json_real(real);
    if (!isfinite(real))
        return dq_json_from_double(real);
    struct buffer shortest = {0};
    format_double(&shortest, real);
    bool survives = bytes_equal(buffer_bytes(&shortest), number);
    json_t *json = shortest.failed ? NULL : survives ? json_real(real) : exact_number(number);
    buffer_free(&shortest);
    return json;
}

json_t *dq_json_from_double(double value)
{
    if (isfinite(value))
        return json_real(value);
    return exact_number(bytes_of(isnan(value) ? "nan" : value < 0 ? "-inf" : "inf"));
}

json_t *dq_json_from_wide(wide_int value)
{
    if (value >= INT64_MIN && value <= INT64_MAX)
        return json_integer((int64_t)value);
    return dq_json_from_decimal(value, 0);
}

json_t *dq_json_from_decimal(wide_int digits, int scale)
{
    struct buffer text = {0};
    format_decimal(&text, digits, scale);
    json_t *json = text.failed ? NULL : exact_number(buffer_bytes(&text));
    buffer_free(&text);
    return json;
}

json_t *dq_json_from_bytes(struct bytes text)
{
    size_t valid = utf8_valid_prefix(text);
    if (valid == text.size)
        return json_stringn_nocheck(text.size ? text.data : "", text.size);
    struct buffer mended = {0};
    for (; valid < text.size; valid = utf8_valid_prefix(text)) {
        buffer_append(&mended, text.data, valid);
        buffer_printf(&mended, "\\x%02x", (uint8_t)text.data[valid]);
        text = (struct bytes){text.data + valid + 1, text.size - valid - 1};
    }
    buffer_append(&mended, text.data, text.size);
    json_t *json = mended.failed ? NULL : json_stringn_nocheck(mended.data, mended.size);
    buffer_free(&mended);
    return json;
}

json_t *dq_json_from_text(const char *text)
{
    return text ? dq_json_from_bytes(bytes_of(text)) : json_null();
}

json_t *dq_json_from_buffer(struct buffer *text)
{
    json_t *json = text->failed ? NULL : dq_json_from_bytes(buffer_bytes(text));
    buffer_free(text);
    return json;
}

bool dq_json_is_text(const json_t *json)
{
    return json_is_string(json) && !is_exact_number(json);
}

bool dq_json_is_numeric(const json_t *json)
{
    return json_is_number(json) || is_exact_number(json);
}

bool dq_json_is_word(const json_t *json, const char *word)
{
    return dq_json_is_text(json) && bytes_are(dq_json_bytes(json), word);
}

bool dq_json_same(const json_t *a, const json_t *b)
{
    return a == b || json_equal(a, b);
}

const char *dq_json_text(const json_t *json)
{
    return dq_json_is_text(json) ? json_string_value(json) : NULL;
}

const char *dq_json_raw(const json_t *json)
{
    return json_string_value(json);
}

struct bytes dq_json_bytes(const json_t *json)
{
    const char *text = dq_json_text(json);
    return (struct bytes){text, text ? json_string_length(json) : 0};
}

double dq_json_to_double(const json_t *json)
{
    double value = NAN;
    if (json_is_number(json))
        return json_number_value(json);
    if (is_exact_number(json))
        parse_double(bytes_of(json_string_value(json) + 1), &value);
    return value;
}

void dq_json_write_number(struct buffer *out, const json_t *json)
{
    if (json_is_integer(json))
        format_wide(out, json_integer_value(json));
    else if (json_is_real(json))
        format_double(out, json_real_value(json));
    else if (is_exact_number(json))
        buffer_puts(out, json_string_value(json) + 1);
}

json_t *dq_json_member(const json_t *object, const char *key)
{
    json_t *member = json_object_get(object, key);
    return json_is_null(member) ? NULL : member;
}

dq_status dq_json_put(json_t *object, const char *key, json_t *value, struct dq_error *err)
{
    return json_object_set_new(object, key, value) == 0 ? DQ_OK : dq_no_memory(err);
}

dq_status dq_json_push(json_t *array, json_t *value, struct dq_error *err)
{
    return json_array_append_new(array, value) == 0 ? DQ_OK : dq_no_memory(err);
}

void dq_json_collect(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value) == 0)
        return;
    json_decref(*array);
    *array = NULL;
}

json_t *dq_json_copy(const json_t *json)
{
    json_t *copy = json_copy((json_t *)json);
    if (json_object_size(copy) == json_object_size(json) &&
        json_array_size(copy) == json_array_size(json))
        return copy;
    json_decref(copy);
    return NULL;
}

bool dq_json_add_missing(json_t *object, const json_t *other)
{
    bool is_whole = json_object_update_missing(object, (json_t *)other) == 0;
    for (void *at = json_object_iter((json_t *)other); is_whole && at;
         at = json_object_iter_next((json_t *)other, at))
        is_whole = json_object_getn(object, json_object_iter_key(at), json_object_iter_key_len(at));
    return is_whole;
}

bool dq_json_put_text(json_t *object, const char *key, const char *text)
{
    return !text || json_object_set_new(object, key, dq_json_from_text(text)) == 0;
}
