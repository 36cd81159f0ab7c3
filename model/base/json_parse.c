/* Jansson parses a copy in which each number that it would change is blanked to 0. Those numbers
 * are then put back, found by their position among all the numbers of the document. */
#define DQ_JSON_WRAPPER
#include <ctype.h>

#include "model/base/encodings.h"
#include "model/base/json.h"

enum { LOAD_FLAGS = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL };

struct blanked_number {
    size_t ordinal;
    struct bytes text;
};

struct blanking {
    struct buffer copy;    /* empty until a number is blanked */
    struct buffer numbers; /* of struct blanked_number */
    size_t seen, restored;
    size_t longest_token;
};

static size_t skip_digits(struct bytes text, size_t at)
{
    while (at < text.size && isdigit((uint8_t)text.data[at]))
        at++;
    return at;
}

static bool is_well_formed(struct bytes token)
{
    size_t start = token.data[0] == '-';
    struct bytes rest = {token.data + start, token.size - start};
    if (bytes_are(rest, "Infinity") || bytes_are(token, "NaN"))
        return true;
    size_t end = skip_digits(token, start);
    if (end == start || (token.data[start] == '0' && end > start + 1))
        return false;
    if (end < token.size && token.data[end] == '.' && skip_digits(token, end + 1) == end + 1)
        return false;
    double ignored = 0;
    return parse_double(token, &ignored);
}

static void note_number(struct blanking *state, struct bytes text, struct bytes token)
{
    size_t ordinal = state->seen++;
    if (dq_json_number_is_plain(token) || !is_well_formed(token))
        return;
    if (state->copy.size == 0)
        buffer_append(&state->copy, text.data, text.size);
    if (state->copy.failed)
        return;
    char *place = memset(state->copy.data + (token.data - text.data), ' ', token.size);
    *place = '0';
    buffer_append(&state->numbers, &(struct blanked_number){ordinal, token},
                  sizeof(struct blanked_number));
}

static size_t string_end(struct bytes text, size_t at)
{
    for (at++; at < text.size && text.data[at] != '"'; at++)
        at += text.data[at] == '\\';
    return at + 1;
}

static size_t token_end(struct bytes text, size_t at)
{
    while (at < text.size && (isalnum((uint8_t)text.data[at]) || text.data[at] == '-' ||
                              text.data[at] == '+' || text.data[at] == '.'))
        at++;
    return at;
}

static dq_status fail_too_deep(struct bytes text, size_t at, struct dq_error *err)
{
    size_t line = 1, column = 1;
    for (size_t i = 0; i < at; i++) {
        line += text.data[i] == '\n';
        column = text.data[i] == '\n' ? 1 : column + 1;
    }
    return dq_fail(err, "line %zu, column %zu: nested more than %d deep", line, column,
                   DQ_JSON_DEPTH_LIMIT);
}

static dq_status blank_numbers(struct blanking *state, struct bytes text, struct dq_error *err)
{
    int64_t depth = 0;
    for (size_t at = 0; at < text.size;) {
        char c = text.data[at];
        if (c == '"') {
            size_t end = string_end(text, at);
            state->longest_token = DQ_MAX(state->longest_token, end - at);
            at = end;
        } else if (isdigit((uint8_t)c) || c == '-' || c == 'I' || c == 'N') {
            size_t end = token_end(text, at);
            note_number(state, text, (struct bytes){text.data + at, end - at});
            at = end;
        } else {
            depth += (c == '[' || c == '{') - (c == ']' || c == '}');
            if (depth > DQ_JSON_DEPTH_LIMIT)
                return fail_too_deep(text, at, err);
            at++;
        }
    }
    DQ_TRY(buffer_status(&state->copy, err));
    return buffer_status(&state->numbers, err);
}

/* Returns a new reference to `json` or to what replaces it; NULL if memory runs out. */
static json_t *restore_numbers(struct blanking *state, json_t *json)
{
    const struct blanked_number *numbers = (const struct blanked_number *)state->numbers.data;
    if (state->restored == state->numbers.size / sizeof *numbers)
        return json_incref(json);
    if (json_is_number(json) && numbers[state->restored].ordinal == state->seen++)
        return dq_json_from_number_text(numbers[state->restored++].text);
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (json_array_set_new(json, i, restore_numbers(state, json_array_get(json, i))) != 0)
            return NULL;
    }
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        json_t *member = restore_numbers(state, json_object_iter_value(at));
        if (json_object_iter_set_new(json, at, member) != 0)
            return NULL;
    }
    return json_incref(json);
}

/* Jansson drops a byte, unnoticed, when its buffer for a token fails to grow. So the document goes
 * behind a string longer than any of its tokens: the buffer grows there or never, and a loss shows.
 */
static json_t *load_guarded(struct bytes text, size_t longest_token)
{
    size_t guard = 48; /* one and a half times a power of two: growth falls well inside it */
    while (guard <= longest_token)
        guard *= 2;
    struct buffer pair = {0};
    buffer_puts(&pair, "[\"");
    char *spaces = buffer_extend(&pair, guard);
    if (spaces)
        memset(spaces, ' ', guard);
    buffer_puts(&pair, "\",");
    buffer_append(&pair, text.data, text.size);
    buffer_putc(&pair, ']');
    json_t *both = pair.failed ? NULL : json_loadb(pair.data, pair.size, LOAD_FLAGS, NULL);
    bool whole = json_array_size(both) == 2 && json_string_length(json_array_get(both, 0)) == guard;
    json_t *document = whole ? json_incref(json_array_get(both, 1)) : NULL;
    json_decref(both);
    buffer_free(&pair);
    return document;
}

/* If the text alone has no fault, memory ran out. */
static dq_status explain_failure(struct bytes text, struct dq_error *err)
{
    json_error_t fault;
    json_t *parsed = json_loadb(text.size ? text.data : "", text.size, LOAD_FLAGS, &fault);
    bool is_fault =
        !parsed && fault.line >= 0 && json_error_code(&fault) != json_error_out_of_memory;
    json_decref(parsed);
    return is_fault ? dq_fail(err, "line %d, column %d: %s", fault.line, fault.column, fault.text)
                    : dq_no_memory(err);
}

static dq_status parse_blanked(struct blanking *state, struct bytes text, json_t **out,
                               struct dq_error *err)
{
    text = state->copy.size ? buffer_bytes(&state->copy) : text;
    json_t *parsed = load_guarded(text, state->longest_token);
    if (!parsed)
        return explain_failure(text, err);
    state->seen = 0;
    *out = restore_numbers(state, parsed);
    json_decref(parsed);
    return *out ? DQ_OK : dq_no_memory(err);
}

dq_status dq_json_parse(struct bytes text, json_t **out, struct dq_error *err)
{
    *out = NULL;
    bytes_skip(&text, byte_order_mark_size(text));
    int64_t whole = 0;
    if (text.size > 0 && skip_digits(text, 0) == text.size && is_well_formed(text) &&
        parse_int64(text, &whole))
        return (*out = json_integer(whole)) ? DQ_OK : dq_no_memory(err);
    struct blanking state = {0};
    dq_status rc = blank_numbers(&state, text, err);
    if (rc == DQ_OK)
        rc = parse_blanked(&state, text, out, err);
    buffer_free(&state.copy);
    buffer_free(&state.numbers);
    return rc;
}
