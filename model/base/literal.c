#include "model/base/literal.h"

#include <ctype.h>
#include <math.h>

#include "model/base/calendar.h"
#include "model/base/encodings.h"

enum { ARGUMENT_LIMIT = 8 };

static dq_status take_value(struct bytes *text, int depth, json_t **out, struct dq_error *err);

static char peek(struct bytes *text)
{
    while (text->size > 0 && isspace((uint8_t)text->data[0]))
        bytes_skip(text, 1);
    return text->size > 0 ? text->data[0] : '\0';
}

bool literal_take_char(struct bytes *text, char c)
{
    return peek(text) == c && bytes_skip(text, 1);
}

struct bytes literal_take_name(struct bytes *text)
{
    bool starts = !isdigit((uint8_t)peek(text));
    struct bytes name = {text->data, 0};
    while (starts && name.size < text->size &&
           (isalnum((uint8_t)name.data[name.size]) || name.data[name.size] == '_'))
        name.size++;
    bytes_skip(text, name.size);
    return name;
}

struct bytes literal_take_keyword(struct bytes *text)
{
    struct bytes rest = *text;
    struct bytes name = literal_take_name(&rest);
    if (name.size == 0 || !literal_take_char(&rest, '='))
        return (struct bytes){0};
    *text = rest;
    return name;
}

static dq_status give(json_t *value, json_t **out, struct dq_error *err)
{
    *out = value;
    return value ? DQ_OK : dq_no_memory(err);
}

static dq_status expected(const char *what, struct bytes at, struct dq_error *err)
{
    if (at.size == 0)
        return dq_fail(err, "expected %s at the end", what);
    size_t shown = utf8_valid_prefix((struct bytes){at.data, DQ_MIN(at.size, 24)});
    return dq_fail(err, "expected %s at \"%.*s\"", what, (int)shown, at.data);
}

/* Python also allows +1, 1_000, .5 and 5., which JSON does not. */
static dq_status take_number(struct bytes *text, json_t **out, struct dq_error *err)
{
    struct bytes start = *text;
    struct buffer number = {0};
    for (char last = 'e'; text->size > 0; bytes_skip(text, 1)) {
        char c = text->data[0];
        bool is_sign = (c == '-' || c == '+') && tolower((uint8_t)last) == 'e';
        if (!isalnum((uint8_t)c) && c != '.' && c != '_' && !is_sign)
            break;
        if ((c == '.' && !isdigit((uint8_t)last)) || (last == '.' && !isdigit((uint8_t)c)))
            buffer_putc(&number, '0');
        if (c != '_' && (c != '+' || number.size > 0))
            buffer_putc(&number, c);
        last = c;
    }
    if (number.size > 0 && number.data[number.size - 1] == '.')
        buffer_putc(&number, '0');
    double value = 0;
    dq_status rc = buffer_status(&number, err);
    bool is_bare_point = text->data - start.data == 1 && start.data[0] == '.';
    if (rc == DQ_OK && (is_bare_point || !parse_double(buffer_bytes(&number), &value)))
        rc = expected("a number", start, err);
    if (rc == DQ_OK)
        rc = give(dq_json_from_number_text(buffer_bytes(&number)), out, err);
    buffer_free(&number);
    return rc;
}

static bool take_code_point(struct bytes *text, size_t digits, struct buffer *out)
{
    uint32_t code = 0;
    for (char c = 0; digits > 0; digits--) {
        if (!bytes_take(text, &c, 1) || !isxdigit((uint8_t)c))
            return false;
        code = code * 16 + (isdigit((uint8_t)c) ? c - '0' : tolower((uint8_t)c) - 'a' + 10);
    }
    bool exists = code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
    if (exists)
        utf8_append(out, code);
    return exists;
}

/* As in Python, a backslash before any other character stays, so '\d' is two characters. */
static bool take_escape(struct bytes *text, bool raw, struct buffer *out)
{
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    char c = 0;
    if (!bytes_take(text, &c, 1))
        return false;
    if (!raw && (c == 'x' || c == 'u' || c == 'U'))
        return take_code_point(text, c == 'x' ? 2 : c == 'u' ? 4 : 8, out);
    const char *letter = raw ? NULL : memchr(letters, c, sizeof letters - 1);
    if (!letter)
        buffer_putc(out, '\\');
    buffer_putc(out, letter ? meanings[letter - letters] : c);
    return true;
}

static dq_status take_string(struct bytes *text, bool raw, json_t **out, struct dq_error *err)
{
    struct bytes start = *text;
    struct buffer value = {0};
    char quote = 0, c = 0;
    bool sound = bytes_take(text, &quote, 1);
    while (sound && (sound = bytes_take(text, &c, 1)) && c != quote) {
        if (c == '\\')
            sound = take_escape(text, raw, &value);
        else
            buffer_putc(&value, c);
    }
    if (sound)
        return give(dq_json_from_buffer(&value), out, err);
    buffer_free(&value);
    return expected("a closed string with valid escapes", start, err);
}

/* One item of a list, or one `key: value` of a dict. */
static dq_status take_item(struct bytes *text, int depth, json_t *into, struct dq_error *err)
{
    json_t *first = NULL, *value = NULL;
    struct bytes start = *text;
    DQ_TRY(take_value(text, depth, &first, err));
    if (json_is_array(into))
        return dq_json_push(into, first, err);
    dq_status rc = dq_json_is_text(first) && literal_take_char(text, ':')
                       ? take_value(text, depth, &value, err)
                       : expected("'key': value", start, err);
    if (rc == DQ_OK && json_object_set_new(into, dq_json_text(first), value))
        rc = dq_no_memory(err);
    json_decref(first);
    return rc;
}

/* Whether what follows a brace is a dict, not a set. */
static bool starts_dict(struct bytes text)
{
    char quote = peek(&text), c = 0;
    if (quote != '\'' && quote != '"')
        return quote == '}';
    for (bytes_skip(&text, 1); bytes_take(&text, &c, 1) && c != quote;)
        bytes_skip(&text, c == '\\');
    return peek(&text) == ':';
}

static dq_status take_items(struct bytes *text, int depth, char close, json_t **out,
                            struct dq_error *err)
{
    json_t *items = close == '}' && starts_dict(*text) ? json_object() : json_array();
    dq_status rc = items ? DQ_OK : dq_no_memory(err);
    while (rc == DQ_OK && !literal_take_char(text, close)) {
        rc = take_item(text, depth, items, err);
        if (rc == DQ_OK && !literal_take_char(text, ',') && peek(text) != close)
            rc = expected("a comma or a closing bracket", *text, err);
    }
    if (rc == DQ_OK)
        *out = items;
    else
        json_decref(items);
    return rc;
}

/* The last part of a dotted name: `date` of `datetime.date`. */
static struct bytes take_dotted_name(struct bytes *text)
{
    struct bytes name = literal_take_name(text);
    while (name.size > 0 && literal_take_char(text, '.'))
        name = literal_take_name(text);
    return name;
}

/* The arguments of a constructor of Python's datetime module, by position. */
struct clock_call {
    int64_t parts[ARGUMENT_LIMIT];
    bool utc;
};

/* UTC, or a named zone: its time is left as written, to be read on the column's own clock. */
static bool take_zone(struct bytes *text, struct clock_call *call)
{
    struct bytes name = take_dotted_name(text);
    if (bytes_are(name, "utc") || bytes_are(name, "UTC"))
        return call->utc = true;
    const char *close = text->size ? memchr(text->data, ')', text->size) : NULL;
    return bytes_are(name, "ZoneInfo") && close && bytes_skip(text, close + 1 - text->data);
}

static bool take_clock_part(struct bytes *text, int64_t *part)
{
    size_t size = peek(text) == '-';
    while (size < text->size && isdigit((uint8_t)text->data[size]))
        size++;
    return size < 12 && parse_int64((struct bytes){text->data, size}, part) &&
           bytes_skip(text, size);
}

static bool take_clock_call(struct bytes *text, struct clock_call *call)
{
    static const char *const spans[] = {"days", "seconds", "microseconds"};
    for (size_t i = 0; !literal_take_char(text, ')'); i++) {
        struct bytes keyword = literal_take_keyword(text);
        size_t slot = keyword.size ? ARGUMENT_LIMIT : i;
        for (size_t k = 0; k < DQ_COUNT(spans); k++)
            slot = bytes_are(keyword, spans[k]) ? k : slot;
        bool taken = bytes_are(keyword, "tzinfo")
                         ? take_zone(text, call)
                         : slot < ARGUMENT_LIMIT && take_clock_part(text, &call->parts[slot]);
        if (!taken || (!literal_take_char(text, ',') && peek(text) != ')'))
            return false;
    }
    return true;
}

static void format_clock(struct buffer *out, const int64_t *parts)
{
    buffer_printf(out, "%02lld:%02lld:%02lld", (long long)parts[0], (long long)parts[1],
                  (long long)parts[2]);
    if (parts[3])
        buffer_printf(out, ".%06lld", (long long)parts[3]);
}

static dq_status take_time_literal(struct bytes *text, struct bytes name, json_t **out,
                                   struct dq_error *err)
{
    struct clock_call call = {0};
    const int64_t *parts = call.parts;
    int64_t micros = 0;
    bool is_span = bytes_are(name, "timedelta"), is_time = bytes_are(name, "time");
    if (!take_clock_call(text, &call) ||
        (is_span && !ticks_from_seconds(parts[0] * SECONDS_PER_DAY + parts[1] + parts[2] / 1000000,
                                        parts[2] % 1000000 * 1000, UNIT_MICRO, &micros)))
        return expected("the arguments as repr writes them", *text, err);
    struct buffer value = {0};
    if (is_span)
        format_duration(&value, micros, UNIT_MICRO);
    else if (!is_time)
        buffer_printf(&value, "%04lld-%02lld-%02lld%s", (long long)parts[0], (long long)parts[1],
                      (long long)parts[2], bytes_are(name, "date") ? "" : "T");
    if (is_time || bytes_are(name, "datetime"))
        format_clock(&value, is_time ? parts : parts + 3);
    buffer_puts(&value, call.utc ? "+00:00" : "");
    return give(dq_json_from_buffer(&value), out, err);
}

/* Decimal('1.5'), float('inf'), np.int64(3), frozenset({1}): the one argument is the value. */
static dq_status take_wrapped(struct bytes *text, int depth, bool is_number, json_t **out,
                              struct dq_error *err)
{
    json_t *inner = NULL;
    if (!is_number && literal_take_char(text, ')'))
        return give(json_array(), out, err);
    DQ_TRY(take_value(text, depth, &inner, err));
    struct bytes digits = dq_json_bytes(inner);
    dq_status rc = literal_take_char(text, ')') ? DQ_OK : expected("')'", *text, err);
    if (rc == DQ_OK && is_number && dq_json_is_text(inner))
        rc = take_number(&digits, out, err);
    else if (rc == DQ_OK)
        *out = json_incref(inner);
    json_decref(inner);
    return rc;
}

static bool is_any_word(struct bytes name, const char *const *words)
{
    while (*words && !bytes_are(name, *words))
        words++;
    return *words != NULL;
}

static dq_status take_named(struct bytes *text, int depth, json_t **out, struct dq_error *err)
{
    static const char *const clocks[] = {"date", "time", "datetime", "timedelta", NULL};
    static const char *const numbers[] = {"Decimal", "float", "float64", "int64", NULL};
    struct bytes start = *text;
    struct bytes name = take_dotted_name(text);
    if (bytes_are(name, "None"))
        return give(json_null(), out, err);
    if (bytes_are(name, "True") || bytes_are(name, "False"))
        return give(json_boolean(bytes_are(name, "True")), out, err);
    if (bytes_are(name, "inf") || bytes_are(name, "nan"))
        return give(dq_json_from_double(bytes_are(name, "inf") ? INFINITY : NAN), out, err);
    if (bytes_are(name, "r") && (peek(text) == '\'' || peek(text) == '"'))
        return take_string(text, true, out, err);
    bool is_call = literal_take_char(text, '('), is_number = is_any_word(name, numbers);
    if (is_call && is_any_word(name, clocks))
        return take_time_literal(text, name, out, err);
    if (is_call && (is_number || bytes_are(name, "set") || bytes_are(name, "frozenset")))
        return take_wrapped(text, depth, is_number, out, err);
    return expected("a Python literal (text needs quotes)", start, err);
}

static dq_status take_value(struct bytes *text, int depth, json_t **out, struct dq_error *err)
{
    if (depth++ == DQ_JSON_DEPTH_LIMIT)
        return dq_fail(err, "a literal is nested more than %d deep", DQ_JSON_DEPTH_LIMIT);
    char c = peek(text);
    if (c == '\'' || c == '"')
        return take_string(text, false, out, err);
    if (isdigit((uint8_t)c) || c == '-' || c == '+' || c == '.')
        return take_number(text, out, err);
    if (c != '[' && c != '(' && c != '{')
        return take_named(text, depth, out, err);
    bytes_skip(text, 1);
    return take_items(text, depth, c == '[' ? ']' : c == '(' ? ')' : '}', out, err);
}

dq_status literal_take(struct bytes *text, json_t **out, struct dq_error *err)
{
    *out = NULL;
    DQ_TRY(take_value(text, 0, out, err));
    peek(text);
    return DQ_OK;
}

dq_status literal_parse(struct bytes text, json_t **out, struct dq_error *err)
{
    DQ_TRY(literal_take(&text, out, err));
    if (text.size == 0)
        return DQ_OK;
    json_decref(*out);
    *out = NULL;
    return expected("the end of the literal (text and dates need quotes)", text, err);
}

static void format_string(struct buffer *out, struct bytes text)
{
    bool doubles = memchr(text.data, '\'', text.size) && !memchr(text.data, '"', text.size);
    char quote = doubles ? '"' : '\'';
    buffer_putc(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == quote || c == '\\')
            buffer_printf(out, "\\%c", c);
        else if (c == '\n' || c == '\r' || c == '\t')
            buffer_puts(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
        else if ((uint8_t)c < ' ' || c == 0x7f)
            buffer_printf(out, "\\x%02x", c);
        else
            buffer_putc(out, c);
    }
    buffer_putc(out, quote);
}

static void format_dict(struct buffer *out, const json_t *dict)
{
    const char *key = NULL, *separator = "";
    json_t *member = NULL;
    buffer_putc(out, '{');
    json_object_foreach ((json_t *)dict, key, member) {
        buffer_puts(out, separator);
        format_string(out, bytes_of(key));
        buffer_puts(out, ": ");
        literal_format(out, member);
        separator = ", ";
    }
    buffer_putc(out, '}');
}

void literal_format(struct buffer *out, const json_t *value)
{
    if (dq_json_is_text(value)) {
        format_string(out, dq_json_bytes(value));
    } else if (dq_json_is_numeric(value)) {
        dq_json_write_number(out, value);
    } else if (json_is_object(value)) {
        format_dict(out, value);
    } else if (json_is_array(value)) {
        buffer_putc(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            buffer_puts(out, i ? ", " : "");
            literal_format(out, json_array_get(value, i));
        }
        buffer_putc(out, ']');
    } else {
        buffer_puts(out, json_is_true(value) ? "True" : json_is_false(value) ? "False" : "None");
    }
}
