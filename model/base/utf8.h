#pragma once

#include "model/base/buffer.h"

/* Decodes the character that starts `text`, which is not empty, and returns its length in bytes;
 * 0 if it is not well-formed UTF-8. */
size_t utf8_decode(struct bytes text, uint32_t *code_point);

/* How many bytes from the start are well-formed: `text.size` if all are. */
size_t utf8_valid_prefix(struct bytes text);

void utf8_append(struct buffer *out, uint32_t code_point);
