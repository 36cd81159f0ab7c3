/* Python's literals, as schemas and their metadata spell bounds: to JSON and back. */
#pragma once

#include "model/base/json.h"

/* Reads the literal that starts `*text` and moves past it and the spaces after it. The caller owns
 * `*out`. It takes None, True, False, numbers (kept exact), inf, nan, strings, dicts, and lists,
 * tuples and sets (as arrays); and what repr gives for a Decimal (a number) and for a date, time,
 * datetime or timedelta (text: '2024-01-01', '10:30:00', '2024-01-01T10:30:00', '1d12h'). */
DQ_CHECKED dq_status literal_take(struct bytes *text, json_t **out, struct dq_error *err);

/* The same for text that holds one literal and nothing else. */
DQ_CHECKED dq_status literal_parse(struct bytes text, json_t **out, struct dq_error *err);

/* As Python's repr: 'it', [1, 2.0], None. A NULL pointer is None. */
void literal_format(struct buffer *out, const json_t *value);

/* For parsers of Python's call syntax. Each skips spaces, and leaves `*text` alone if what it
 * wants is not next: the character `c`; a name (empty if there is none); a `name=`. */
bool literal_take_char(struct bytes *text, char c);
struct bytes literal_take_name(struct bytes *text);
struct bytes literal_take_keyword(struct bytes *text);
