/* Jansson's own writer would print 0.1 as 0.10000000000000001, and knows no exact numbers. */
#define DQ_JSON_WRAPPER
#include <math.h>
#include <stdlib.h>

#include "model/base/hash.h"
#include "model/base/json.h"

enum { PRETTY_WIDTH = 100 };

struct writing_style {
    bool sorted, spaced;
    int indent; /* of the current line; negative: stay on it */
};

void dq_json_write_string(struct buffer *out, struct bytes text)
{
    buffer_putc(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = (uint8_t)text.data[i];
        /* C1 controls are escaped too, so that printed JSON is safe on a terminal. */
        bool is_c1 = c == 0xC2 && i + 1 < text.size && (uint8_t)text.data[i + 1] < 0xA0;
        if (c == '"' || c == '\\')
            buffer_append(out, (char[]){'\\', (char)c}, 2);
        else if (c == '\n' || c == '\t')
            buffer_puts(out, c == '\n' ? "\\n" : "\\t");
        else if (c < 0x20 || c == 0x7F || is_c1)
            buffer_printf(out, "\\u%04x", is_c1 ? (uint8_t)text.data[++i] : c);
        else
            buffer_putc(out, (char)c);
    }
    buffer_putc(out, '"');
}

static void write_scalar(struct buffer *out, const json_t *json)
{
    double real = dq_json_to_double(json);
    if (dq_json_is_text(json))
        dq_json_write_string(out, dq_json_bytes(json));
    else if (!dq_json_is_numeric(json))
        buffer_puts(out, json_is_true(json) ? "true" : json_is_false(json) ? "false" : "null");
    else if (isfinite(real))
        dq_json_write_number(out, json);
    else
        buffer_puts(out, isnan(real) ? "\"" DQ_JSON_NAN "\"" : real < 0 ? "-1e999" : "1e999");
}

static void list_keys(struct buffer *keys, const json_t *object, bool sorted)
{
    json_t *members = (json_t *)object;
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
        const char *key = json_object_iter_key(at);
        buffer_append(keys, &key, sizeof key);
    }
    if (sorted && keys->size > 0)
        qsort(keys->data, keys->size / sizeof(char *), sizeof(char *), text_order);
}

static void write_value(struct buffer *out, const json_t *json, struct writing_style style);

static void write_container(struct buffer *out, const json_t *json, struct writing_style style)
{
    struct buffer keys = {0};
    list_keys(&keys, json, style.sorted);
    out->failed |= keys.failed;
    size_t count = json_array_size(json) + keys.size / sizeof(char *);
    struct writing_style inner = style;
    inner.indent += style.indent < 0 ? 0 : 2;
    buffer_putc(out, json_is_array(json) ? '[' : '{');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_puts(out, style.spaced && style.indent < 0 ? ", " : ",");
        if (style.indent >= 0)
            buffer_printf(out, "\n%*s", inner.indent, "");
        const char *key = keys.data ? ((const char **)keys.data)[i] : NULL;
        if (key) {
            dq_json_write_string(out, bytes_of(key));
            buffer_puts(out, style.spaced ? ": " : ":");
        }
        write_value(out, key ? json_object_get(json, key) : json_array_get(json, i), inner);
    }
    if (style.indent >= 0 && count > 0)
        buffer_printf(out, "\n%*s", style.indent, "");
    buffer_putc(out, json_is_array(json) ? ']' : '}');
    buffer_free(&keys);
}

static void write_value(struct buffer *out, const json_t *json, struct writing_style style)
{
    if (!json_is_array(json) && !json_is_object(json)) {
        write_scalar(out, json);
        return;
    }
    size_t start = out->size;
    if (style.indent >= 0) {
        write_container(out, json, (struct writing_style){.spaced = true, .indent = -1});
        if (out->size - start + (size_t)style.indent <= PRETTY_WIDTH)
            return;
        out->size = start;
    }
    write_container(out, json, style);
}

void dq_json_write(struct buffer *out, const json_t *json, enum dq_json_layout layout)
{
    bool pretty = layout == DQ_JSON_PRETTY;
    write_value(out, json,
                (struct writing_style){.sorted = layout == DQ_JSON_SORTED,
                                       .spaced = pretty,
                                       .indent = pretty ? 0 : -1});
}

void dq_json_write_plain(struct buffer *out, const json_t *json)
{
    if (dq_json_is_text(json))
        buffer_append(out, json_string_value(json), json_string_length(json));
    else if (dq_json_is_numeric(json))
        dq_json_write_number(out, json);
    else
        dq_json_write(out, json, DQ_JSON_COMPACT);
}

dq_status dq_json_hash(const json_t *json, uint64_t *hash, struct dq_error *err)
{
    struct buffer text = {0};
    dq_json_write(&text, json, DQ_JSON_SORTED);
    *hash = hash_bytes(buffer_bytes(&text));
    dq_status rc = buffer_status(&text, err);
    buffer_free(&text);
    return rc;
}
