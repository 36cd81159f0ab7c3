#include "engine/dialects/dialect.h"

#include <ctype.h>
#include <math.h>
#include <yaml.h>

#include "engine/dialects/translate.h"
#include "model/base/arena.h"

#define SET_TAG "tag:yaml.org,2002:set"
#define TUPLE_TAG "tag:yaml.org,2002:python/tuple"

struct yaml_reader {
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    struct bytes text;
    struct arena arena; /* holds a reference to every value, so no path has to free one */
    json_t *anchors;    /* name: [value, weight, height] */
    int64_t weight;     /* of everything read, with aliases expanded */
    int64_t aliased;    /* the part of it that aliases added */
    struct dq_error *err;
};

struct yaml_item {
    json_t *value;
    int height; /* 0 for a scalar */
};

#define fail_at(reader, mark, ...)                                                                 \
    (dq_error_set((reader)->err, __VA_ARGS__),                                                     \
     dq_error_prefix((reader)->err, "line %zu, column %zu", (mark).line + 1, (mark).column + 1),   \
     DQ_INVALID)
#define fail_here(reader, ...) fail_at(reader, (reader)->event.start_mark, __VA_ARGS__)

/* A fault in the encoding comes with a byte offset alone. */
static yaml_mark_t mark_at_offset(struct bytes text, size_t offset)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < DQ_MIN(offset, text.size); i++) {
        mark.line += text.data[i] == '\n';
        mark.column = text.data[i] == '\n' ? 0 : mark.column + 1;
    }
    return mark;
}

static dq_status advance(struct yaml_reader *reader)
{
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event))
        return DQ_OK;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return dq_no_memory(reader->err);
    if (parser->error == YAML_READER_ERROR) {
        yaml_mark_t mark = mark_at_offset(reader->text, parser->problem_offset);
        return fail_at(reader, mark, "%s; save the file as UTF-8 text", parser->problem);
    }
    size_t at = parser->problem_mark.index;
    if (at < reader->text.size && reader->text.data[at] == '\t')
        return fail_at(reader, parser->problem_mark, "YAML takes spaces here, not a tab");
    if (!parser->context)
        return fail_at(reader, parser->problem_mark, "%s", parser->problem);
    return fail_at(reader, parser->problem_mark, "%s %s that starts on line %zu", parser->problem,
                   parser->context, parser->context_mark.line + 1);
}

/* --- Scalars, by the rules of YAML 1.1 */

#define IS_ONE_OF(text, ...) is_among(text, (const char *const[]){__VA_ARGS__, NULL})

static bool parse_in_base(const char *digits, int base, wide_int *out)
{
    static const char numerals[] = "0123456789abcdef";
    *out = 0;
    for (const char *at = digits; *at; at++) {
        const char *numeral = memchr(numerals, tolower((unsigned char)*at), (size_t)base);
        if (!numeral || __builtin_mul_overflow(*out, base, out) ||
            __builtin_add_overflow(*out, numeral - numerals, out))
            return false;
    }
    return *digits != '\0';
}

static bool parse_integer(const char *digits, wide_int *out)
{
    if (digits[0] != '0' || digits[1] == '\0')
        return parse_in_base(digits, 10, out);
    if (digits[1] == 'x' || digits[1] == 'b')
        return parse_in_base(digits + 2, digits[1] == 'x' ? 16 : 2, out);
    return parse_in_base(digits + 1, 8, out);
}

/* Writes a float in JSON's syntax. It needs its point, and its exponent a sign: 1e5 is text. */
static bool respell_float(struct buffer *out, const char *digits, bool tagged)
{
    size_t whole = strspn(digits, "0123456789");
    bool has_point = digits[whole] == '.';
    const char *fraction = digits + whole + has_point;
    size_t places = strspn(fraction, "0123456789");
    const char *exponent = fraction + places;
    double ignored = 0;
    if (whole + places == 0 || !parse_double(bytes_of(digits), &ignored))
        return false;
    if (!tagged && (!has_point || (*exponent && exponent[1] != '+' && exponent[1] != '-')))
        return false;
    size_t zeros = strspn(digits, "0");
    buffer_append(out, zeros == whole ? "0" : digits + zeros, DQ_MAX(whole - zeros, 1));
    buffer_putc(out, '.');
    buffer_append(out, places ? fraction : "0", DQ_MAX(places, 1));
    buffer_puts(out, exponent);
    return true;
}

/* False if the text is no number; `*out` is NULL if memory ran out. */
static bool resolve_number(const char *text, bool tagged_float, json_t **out)
{
    bool negative = text[0] == '-';
    text += negative || text[0] == '+';
    if (IS_ONE_OF(text, ".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN")) {
        *out = dq_json_from_double(tolower(text[1]) == 'n' ? NAN : negative ? -INFINITY : INFINITY);
        return true;
    }
    if (!isdigit((unsigned char)text[0]) && text[0] != '.')
        return false;
    struct buffer digits = {0}, spelled = {0};
    for (const char *at = text; *at; at++)
        buffer_append(&digits, at, *at != '_');
    buffer_append(&spelled, "-", negative);
    wide_int integer = 0;
    bool is_integer = !tagged_float && parse_integer(buffer_text(&digits), &integer);
    bool is_float = !is_integer && respell_float(&spelled, buffer_text(&digits), tagged_float);
    bool failed = digits.failed || spelled.failed;
    *out = NULL;
    if (is_integer && !failed)
        *out = dq_json_from_wide(negative ? -integer : integer);
    else if (is_float && !failed)
        *out = dq_json_from_number_text(buffer_bytes(&spelled));
    buffer_free(&digits);
    buffer_free(&spelled);
    return is_integer || is_float || failed;
}

static json_t *resolve_plain(struct bytes scalar, bool tagged_float)
{
    const char *text = scalar.data;
    json_t *number = NULL;
    if (IS_ONE_OF(text, "", "~", "null", "Null", "NULL"))
        return json_null();
    if (IS_ONE_OF(text, "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"))
        return json_true();
    if (IS_ONE_OF(text, "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"))
        return json_false();
    return resolve_number(text, tagged_float, &number) ? number : dq_json_from_bytes(scalar);
}

static struct bytes scalar_bytes(const yaml_event_t *event)
{
    return (struct bytes){(const char *)event->data.scalar.value, event->data.scalar.length};
}

static dq_status read_scalar(struct yaml_reader *reader, struct yaml_item *out)
{
    const char *tag = (const char *)reader->event.data.scalar.tag;
    struct bytes text = scalar_bytes(&reader->event);
    bool typed = tag && IS_ONE_OF(tag, YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG, YAML_NULL_TAG);
    if (tag && !typed && !IS_ONE_OF(tag, "!", YAML_STR_TAG, YAML_TIMESTAMP_TAG))
        return fail_here(reader, "the tag %s is not supported", tag);
    bool plain = !tag && reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    json_t *value = plain || typed ? resolve_plain(text, typed && !strcmp(tag, YAML_FLOAT_TAG))
                                   : dq_json_from_bytes(text);
    out->value = arena_keep(&reader->arena, value);
    if (!out->value)
        return dq_no_memory(reader->err);
    if (typed && dq_json_is_text(value))
        return fail_here(reader, "the value is not what its tag %s says", tag);
    reader->weight += (int64_t)text.size;
    return DQ_OK;
}

/* --- Collections. Each reader starts on its node's first event and ends on its last. */

static dq_status read_node(struct yaml_reader *reader, int depth, struct yaml_item *out);

static dq_status read_child(struct yaml_reader *reader, int depth, struct yaml_item *parent,
                            json_t **out)
{
    struct yaml_item child = {0};
    DQ_TRY(read_node(reader, depth + 1, &child));
    parent->height = DQ_MAX(parent->height, child.height + 1);
    *out = child.value;
    return DQ_OK;
}

static dq_status read_sequence(struct yaml_reader *reader, int depth, struct yaml_item *out)
{
    const char *tag = (const char *)reader->event.data.sequence_start.tag;
    if (tag && !IS_ONE_OF(tag, "!", YAML_SEQ_TAG, TUPLE_TAG))
        return fail_here(reader, "the tag %s is not supported", tag);
    out->value = arena_keep(&reader->arena, json_array());
    if (!out->value)
        return dq_no_memory(reader->err);
    DQ_TRY(advance(reader));
    while (reader->event.type != YAML_SEQUENCE_END_EVENT) {
        json_t *item = NULL;
        DQ_TRY(read_child(reader, depth, out, &item));
        if (json_array_append(out->value, item) != 0)
            return dq_no_memory(reader->err);
        DQ_TRY(advance(reader));
    }
    return DQ_OK;
}

/* `<<` takes a mapping or a list of them. The mapping's own keys win, then the earliest. */
static dq_status merge(struct yaml_reader *reader, yaml_mark_t mark, json_t *into, json_t *from)
{
    size_t count = json_is_array(from) ? json_array_size(from) : 1;
    for (size_t i = 0; i < count; i++) {
        json_t *mapping = json_is_array(from) ? json_array_get(from, i) : from, *value = NULL;
        const char *key = NULL;
        if (!json_is_object(mapping))
            return fail_at(reader, mark, "<< takes a mapping or a list of mappings");
        json_object_foreach (mapping, key, value) {
            if (!json_object_get(into, key) && json_object_set(into, key, value) != 0)
                return dq_no_memory(reader->err);
        }
    }
    return DQ_OK;
}

/* One key and its value. `written` holds the keys that the mapping itself has given. */
static dq_status read_entry(struct yaml_reader *reader, int depth, struct yaml_item *out,
                            json_t *written)
{
    const yaml_event_t *event = &reader->event;
    yaml_mark_t mark = event->start_mark;
    bool is_scalar = event->type == YAML_SCALAR_EVENT;
    bool plain = is_scalar && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    json_t *key = NULL, *value = NULL;
    DQ_TRY(read_child(reader, depth, out, &key));
    /* A column may be called 2024 or no. */
    const char *name = is_scalar ? scalar_bytes(event).data : dq_json_text(key);
    if (!name)
        return fail_at(reader, mark, "a key must be a single value");
    name = arena_strdup(&reader->arena, name);
    if (!name)
        return dq_no_memory(reader->err);
    DQ_TRY(advance(reader));
    DQ_TRY(read_child(reader, depth, out, &value));
    if (json_is_array(out->value))
        return json_array_append(out->value, key) == 0 ? DQ_OK : dq_no_memory(reader->err);
    if (plain && strcmp(name, "<<") == 0)
        return merge(reader, mark, out->value, value);
    if (json_object_get(written, name))
        return fail_at(reader, mark, "duplicate key '%s'", name);
    if (json_object_set(written, name, value) != 0 || json_object_set(out->value, name, value) != 0)
        return dq_no_memory(reader->err);
    return DQ_OK;
}

static dq_status read_mapping(struct yaml_reader *reader, int depth, struct yaml_item *out)
{
    const char *tag = (const char *)reader->event.data.mapping_start.tag;
    if (tag && !IS_ONE_OF(tag, "!", YAML_MAP_TAG, SET_TAG))
        return fail_here(reader, "the tag %s is not supported", tag);
    bool is_set = text_equal(tag, SET_TAG);
    out->value = arena_keep(&reader->arena, is_set ? json_array() : json_object());
    json_t *written = json_object();
    dq_status rc = out->value && written ? advance(reader) : dq_no_memory(reader->err);
    while (rc == DQ_OK && reader->event.type != YAML_MAPPING_END_EVENT) {
        rc = read_entry(reader, depth, out, written);
        if (rc == DQ_OK)
            rc = advance(reader);
    }
    json_decref(written);
    return rc;
}

static dq_status read_alias(struct yaml_reader *reader, int depth, struct yaml_item *out)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    json_t *anchor = json_object_get(reader->anchors, name);
    if (!anchor)
        return fail_here(reader, "*%s has no complete anchor &%s before it", name, name);
    int64_t weight = json_integer_value(json_array_get(anchor, 1));
    out->value = json_array_get(anchor, 0);
    out->height = (int)json_integer_value(json_array_get(anchor, 2));
    reader->weight += weight;
    reader->aliased += weight;
    if (reader->aliased > YAML_ALIAS_LIMIT)
        return fail_here(reader, "aliases repeat more than %d MB", YAML_ALIAS_LIMIT >> 20);
    if (depth + out->height > DQ_JSON_DEPTH_LIMIT)
        return fail_here(reader, "nested deeper than %d levels", DQ_JSON_DEPTH_LIMIT);
    return DQ_OK;
}

static const char *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return (const char *)event->data.sequence_start.anchor;
    return (const char *)event->data.mapping_start.anchor;
}

static dq_status read_node(struct yaml_reader *reader, int depth, struct yaml_item *out)
{
    yaml_event_type_t type = reader->event.type;
    if (depth > DQ_JSON_DEPTH_LIMIT)
        return fail_here(reader, "nested deeper than %d levels", DQ_JSON_DEPTH_LIMIT);
    if (type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth, out);
    const char *anchor = anchor_of(&reader->event);
    if (anchor && !(anchor = arena_strdup(&reader->arena, anchor)))
        return dq_no_memory(reader->err);
    int64_t weight_before = reader->weight++;
    DQ_TRY(type == YAML_SCALAR_EVENT           ? read_scalar(reader, out)
           : type == YAML_SEQUENCE_START_EVENT ? read_sequence(reader, depth, out)
                                               : read_mapping(reader, depth, out));
    if (!anchor)
        return DQ_OK;
    json_int_t weight = reader->weight - weight_before;
    json_t *entry = json_pack("[OIi]", out->value, weight, out->height);
    return dq_json_put(reader->anchors, anchor, entry, reader->err);
}

static dq_status advance_twice(struct yaml_reader *reader)
{
    DQ_TRY(advance(reader));
    return advance(reader);
}

static dq_status read_stream(struct yaml_reader *reader, struct yaml_item *root)
{
    DQ_TRY(advance_twice(reader)); /* past the stream's start */
    if (reader->event.type != YAML_DOCUMENT_START_EVENT)
        return fail_here(reader, "there is no YAML document");
    DQ_TRY(advance(reader));
    DQ_TRY(read_node(reader, 0, root));
    DQ_TRY(advance_twice(reader)); /* past the document's end */
    if (reader->event.type != YAML_STREAM_END_EVENT)
        return fail_here(reader, "a second YAML document starts here; a file holds one");
    return DQ_OK;
}

dq_status yaml_parse(struct bytes text, json_t **out, struct dq_error *err)
{
    struct yaml_reader reader = {.text = text, .err = err};
    struct yaml_item root = {0};
    *out = NULL;
    if (!yaml_parser_initialize(&reader.parser))
        return dq_no_memory(err);
    const char *data = text.size ? text.data : "";
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)data, text.size);
    reader.anchors = arena_keep(&reader.arena, json_object());
    dq_status rc = reader.anchors ? read_stream(&reader, &root) : dq_no_memory(err);
    if (rc == DQ_OK)
        *out = json_incref(root.value);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    arena_free(&reader.arena);
    return rc;
}
