#include "engine/formats/json/scanner.h"

#include "engine/formats/cells/quick.h"
#include "model/base/encodings.h"

/* Each function below takes a place in the text and returns the place after what it scanned, or
 * NULL after a fault. */

static const char *fail(struct object_scanner *scanner, const char *at, const char *fault)
{
    scanner->at = at;
    scanner->fault = fault;
    return NULL;
}

static inline const char *skip_whitespace(struct object_scanner *scanner, const char *at)
{
    for (; (uint8_t)*at <= ' '; at++) {
        if (*at == '\n' || *at == '\r')
            scanner->lines += *at == '\n' || at[1] != '\n';
        else if (*at != ' ' && *at != '\t')
            break;
    }
    return at;
}

void scan_whitespace(struct object_scanner *scanner)
{
    scanner->at = skip_whitespace(scanner, scanner->at);
}

/* The code unit of \uXXXX, or a number past 0xFFFF. */
static uint32_t code_unit(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return UINT32_MAX;
    uint32_t unit = 0;
    for (size_t i = 2; i < 6; i++) {
        uint32_t digit = (uint32_t)at[i] - '0', letter = ((uint32_t)at[i] | 0x20) - 'a';
        if (digit > 9 && letter > 5)
            return UINT32_MAX;
        unit = unit << 4 | (digit <= 9 ? digit : letter + 10);
    }
    return unit;
}

/* Returns the size of the escape at `at`, or 0 if it is none. */
static size_t decode_escape(const char *at, uint32_t *code_point)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = at[1] ? strchr(letters, at[1]) : NULL;
    if (letter) {
        *code_point = (uint32_t)meanings[letter - letters];
        return 2;
    }
    uint32_t high = *code_point = code_unit(at);
    if (high < 0xD800 || high > 0xDFFF)
        return high <= 0xFFFF ? 6 : 0;
    uint32_t low = code_unit(at + 6);
    *code_point = 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
    return high < 0xDC00 && low >= 0xDC00 && low <= 0xDFFF ? 12 : 0;
}

struct bytes unescape_string(struct bytes text)
{
    /* No escape is shorter than what it stands for, so the buffer never grows. */
    struct buffer decoded = {.data = (char *)text.data, .capacity = text.size + 1};
    for (const char *at = text.data; at < text.data + text.size;) {
        uint32_t code_point = 0;
        if (*at != '\\') {
            decoded.data[decoded.size++] = *at++;
            continue;
        }
        at += decode_escape(at, &code_point);
        utf8_append(&decoded, code_point);
    }
    return buffer_bytes(&decoded);
}

/* Flags quotes, backslashes and control characters. Only the lowest flag is exact. */
static inline uint64_t special_bytes(uint64_t word)
{
    uint64_t flags = ((word ^ EVERY_BYTE('"')) - EVERY_BYTE(1)) |
                     ((word ^ EVERY_BYTE('\\')) - EVERY_BYTE(1)) | (word - EVERY_BYTE(' '));
    return flags & ~word & EVERY_BYTE(0x80);
}

static inline const char *find_special(struct object_scanner *scanner, const char *at)
{
    for (uint64_t all = 0;; at += 8) {
        uint64_t word = load_word(at), flags = special_bytes(word);
        all |= word;
        if (flags) {
            scanner->beyond_ascii |= (all & EVERY_BYTE(0x80)) != 0;
            return at + __builtin_ctzll(flags) / 8;
        }
    }
}

static const char *scan_escapes(struct object_scanner *scanner, const char *at, bool is_key)
{
    while (*at == '\\') {
        uint32_t code_point = 0;
        size_t size = decode_escape(at, &code_point);
        if (size == 0 || (is_key && code_point == 0))
            return fail(scanner, at, "a string has an invalid escape");
        at = find_special(scanner, at + size);
    }
    return *at == '"' ? at
                      : fail(scanner, at, "a string is not closed, or holds a control character");
}

static inline const char *scan_string(struct object_scanner *scanner, const char *at, bool is_key,
                                      struct bytes *text, bool *has_escapes)
{
    const char *end = find_special(scanner, at + 1);
    *has_escapes = *end != '"';
    if (*has_escapes && !(end = scan_escapes(scanner, end, is_key)))
        return NULL;
    *text = (struct bytes){at + 1, (size_t)(end - at) - 1};
    return end + 1;
}

/* NULL if there is no digit. */
static inline const char *skip_digits(const char *at)
{
    const char *start = at;
    uint64_t others = 0;
    for (; !(others = non_digits(load_word(at))); at += 8)
        continue;
    at += __builtin_ctzll(others) / 8;
    return at > start ? at : NULL;
}

static inline const char *skip_number(const char *at)
{
    at += *at == '-';
    at = *at == '0' ? at + 1 : skip_digits(at);
    if (at && *at == '.')
        at = skip_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = skip_digits(at + 1 + (at[1] == '-' || at[1] == '+'));
    return at;
}

static const char *scan_word(struct object_scanner *scanner, const char *at, enum cell_kind *kind)
{
    static const struct {
        const char *word;
        enum cell_kind kind;
    } words[] = {{"null", CELL_NULL},  {"true", CELL_BOOLEAN},    {"false", CELL_BOOLEAN},
                 {"NaN", CELL_NUMBER}, {"Infinity", CELL_NUMBER}, {"-Infinity", CELL_NUMBER}};
    for (size_t i = 0; i < DQ_COUNT(words); i++) {
        *kind = words[i].kind;
        if (*at == words[i].word[0] && strncmp(at, words[i].word, strlen(words[i].word)) == 0)
            return at + strlen(words[i].word);
    }
    const char *end = at + strspn(at, "0123456789+-.eE");
    return fail(scanner, end, end > at ? "a number is malformed" : "a value was expected");
}

static const char *scan_container(struct object_scanner *scanner, const char *at, int depth);

static inline const char *scan_value(struct object_scanner *scanner, const char *at, int depth,
                                     struct record_member *member)
{
    const char *end = NULL;
    member->value_has_escapes = false;
    if (*at == '"') {
        member->kind = CELL_STRING;
        return scan_string(scanner, at, false, &member->value, &member->value_has_escapes);
    }
    if (*at == '{' || *at == '[') {
        member->kind = CELL_NESTED;
        end = scan_container(scanner, at, depth + 1);
    } else if ((end = skip_number(at))) {
        member->kind = CELL_NUMBER;
    } else {
        end = scan_word(scanner, at, &member->kind);
    }
    member->value = (struct bytes){at, end ? (size_t)(end - at) : 0};
    return end;
}

/* Whether the quote at `at` opens a short key of `size` plain ASCII characters, with its colon. */
static inline bool is_key_of_size(const char *at, size_t size)
{
    uint64_t first = load_word(at + 1), second = load_word(at + 9);
    first = special_bytes(first) | (first & EVERY_BYTE(0x80));
    second = special_bytes(second) | (second & EVERY_BYTE(0x80)) | UINT64_C(1) << 63;
    size_t plain = (size_t)(first ? __builtin_ctzll(first) : 64 + __builtin_ctzll(second)) / 8;
    return plain >= size && at[size + 1] == '"' && at[size + 2] == ':';
}

/* With the size guessed right, the processor starts on the value while it still checks the key. */
static inline const char *scan_key(struct object_scanner *scanner, const char *at,
                                   size_t likely_size, struct record_member *member)
{
    if (*at != '"')
        return fail(scanner, at, "a key in double quotes was expected");
    if (is_key_of_size(at, likely_size)) {
        member->key = (struct bytes){at + 1, likely_size};
        member->key_has_escapes = false;
        return skip_whitespace(scanner, at + likely_size + 3);
    }
    if (!(at = scan_string(scanner, at, true, &member->key, &member->key_has_escapes)))
        return NULL;
    at = skip_whitespace(scanner, at);
    return *at == ':' ? skip_whitespace(scanner, at + 1) : fail(scanner, at, "':' was expected");
}

/* An array or an object. The members of the outermost are kept. */
static const char *scan_container(struct object_scanner *scanner, const char *at, int depth)
{
    if (depth > DQ_JSON_DEPTH_LIMIT)
        return fail(scanner, at, "values are nested more than 128 deep");
    bool is_object = *at == '{';
    char closing = is_object ? '}' : ']';
    at = skip_whitespace(scanner, at + 1);
    if (*at == closing)
        return at + 1;
    for (;;) {
        struct record_member passing, *member = &passing;
        if (depth == 1 && !(member = buffer_extend(&scanner->members, sizeof *member)))
            return fail(scanner, at, "out of memory");
        bool had_key = depth == 1 && scanner->members.size <= scanner->earlier_size;
        if (is_object && !(at = scan_key(scanner, at, had_key ? member->key.size : 0, member)))
            return NULL;
        if (!(at = scan_value(scanner, at, depth, member)))
            return NULL;
        at = skip_whitespace(scanner, at);
        if (*at == closing)
            return at + 1;
        if (*at != ',')
            return fail(scanner, at,
                        is_object ? "',' or '}' was expected" : "',' or ']' was expected");
        at = skip_whitespace(scanner, at + 1);
    }
}
_Static_assert(DQ_JSON_DEPTH_LIMIT == 128, "a message names the limit");

bool scan_object(struct object_scanner *scanner)
{
    scanner->members.size = 0;
    scanner->beyond_ascii = false;
    const char *end = scan_container(scanner, scanner->at, 1);
    scanner->earlier_size = end ? scanner->members.size : 0;
    scanner->at = end ? end : scanner->at;
    return end;
}
