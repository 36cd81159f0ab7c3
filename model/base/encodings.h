/* UTF-8 and Base64. */
#pragma once

#include "model/base/buffer.h"

/* Decodes the character that starts `text`, which is not empty, and returns its length in bytes;
 * 0 if it is not well-formed UTF-8. */
size_t utf8_decode(struct bytes text, uint32_t *code_point);

/* How many bytes from the start are well-formed: `text.size` if all are. */
size_t utf8_valid_prefix(struct bytes text);

void utf8_append(struct buffer *out, uint32_t code_point);

/* --- Base64 with padding and no line breaks (RFC 4648). */

void base64_encode(struct buffer *out, struct bytes from);

/* Reads up to the padding. False at a character that is no digit of it. */
bool base64_decode(struct buffer *out, struct bytes text);
