/* Base64 with padding and no line breaks (RFC 4648). */
#pragma once

#include "model/base/buffer.h"

void base64_encode(struct buffer *out, struct bytes from);

/* Reads up to the padding. False at a character that is no digit of it. */
bool base64_decode(struct buffer *out, struct bytes text);
