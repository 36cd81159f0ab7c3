/* Jansson, with numbers kept exact.
 *
 * A number that an int64 or a double would change (a long decimal, an integer past 2^63, Infinity,
 * NaN) is held as its text, in a string that starts with a byte that UTF-8 forbids. So read with
 * dq_json_parse, write with dq_json_write, and ask dq_json_is_text and dq_json_is_numeric.
 * Jansson's own tests would mislead, so they do not compile outside json*.c. */
#pragma once

#include <jansson.h>

#include "model/base/buffer.h"
#include "model/base/number.h"

enum { DQ_JSON_DEPTH_LIMIT = 128 };

/* Parses any JSON value, after an optional byte order mark. A repeated key is an error. The
 * message starts "line L, column C". The caller owns `*out`. */
DQ_CHECKED dq_status dq_json_parse(struct bytes text, json_t **out, struct dq_error *err);

enum dq_json_layout {
    DQ_JSON_COMPACT,
    DQ_JSON_SORTED, /* compact with sorted keys: the same text for equal values */
    DQ_JSON_PRETTY, /* indented; an object or array that is short stays on one line */
};

/* JSON has no NaN, so it is written as this text. Where a number is wanted, the text means NaN. */
#define DQ_JSON_NAN "NaN"

/* Always valid JSON: infinity is 1e999, NaN is DQ_JSON_NAN, a NULL pointer is null. */
void dq_json_write(struct buffer *out, const json_t *json, enum dq_json_layout layout);

/* Quoted and escaped. `text` is valid UTF-8. */
void dq_json_write_string(struct buffer *out, struct bytes text);

/* For people: text as it is, anything else as compact JSON. Not escaped for a terminal. */
void dq_json_write_plain(struct buffer *out, const json_t *json);

/* A hash of the value that ignores the order of keys. */
DQ_CHECKED dq_status dq_json_hash(const json_t *json, uint64_t *hash, struct dq_error *err);

/* Constructors; NULL only when memory runs out. */
json_t *dq_json_from_number_text(struct bytes number); /* JSON's syntax, Infinity or NaN */
json_t *dq_json_from_double(double value);
json_t *dq_json_from_wide(wide_int value);
json_t *dq_json_from_decimal(wide_int digits, int scale); /* keeps its zeros: 19.90 */
json_t *dq_json_from_bytes(struct bytes text); /* a byte that is not UTF-8 becomes the text \xNN */
json_t *dq_json_from_text(const char *text);   /* the same; NULL becomes null */
json_t *dq_json_from_buffer(struct buffer *text); /* the same, and frees the buffer */

/* Whether an int64 or a double surely holds this number's value as it is written. */
bool dq_json_number_is_plain(struct bytes number);

bool dq_json_is_text(const json_t *json);
bool dq_json_is_numeric(const json_t *json);

/* Whether it is a string of exactly this text. */
bool dq_json_is_word(const json_t *json, const char *word);

/* json_equal, but NULL equals NULL. */
bool dq_json_same(const json_t *a, const json_t *b);

/* The text of a string, else NULL. */
const char *dq_json_text(const json_t *json);
struct bytes dq_json_bytes(const json_t *json);

/* The bytes of a string that was made with json_string_nocheck, which need not be UTF-8. */
const char *dq_json_raw(const json_t *json);

/* The nearest double to a number; NaN for anything else. */
double dq_json_to_double(const json_t *json);

/* A number's exact text, or "inf", "-inf" or "nan". */
void dq_json_write_number(struct buffer *out, const json_t *json);

/* The member `key`, or NULL if it is absent or null or `object` is no object. */
json_t *dq_json_member(const json_t *object, const char *key);

/* Each takes over `value`, even if it fails. A NULL container or value means that making it ran
 * out of memory. */
DQ_CHECKED dq_status dq_json_put(json_t *object, const char *key, json_t *value,
                                 struct dq_error *err);
DQ_CHECKED dq_status dq_json_push(json_t *array, json_t *value, struct dq_error *err);

/* For a list that json_pack will take: if the push fails, frees `*array` and leaves it NULL. */
void dq_json_collect(json_t **array, json_t *value);

/* As json_copy and json_object_update_missing, which leave a member out if memory runs out. These
 * give NULL and false. */
json_t *dq_json_copy(const json_t *json);
DQ_CHECKED bool dq_json_add_missing(json_t *object, const json_t *other);

/* Sets nothing if `text` is NULL. False if memory runs out. */
DQ_CHECKED bool dq_json_put_text(json_t *object, const char *key, const char *text);

#ifndef DQ_JSON_WRAPPER
#undef json_is_string
#undef json_is_number
#pragma GCC poison json_is_string json_is_number json_string_value
#endif
