/* The parts of a saved tally. It stays among the machines of one run and keeps their byte order. */
#pragma once

#include "model/base/buffer.h"

static inline void saved_put_count(struct buffer *out, int64_t count)
{
    buffer_append(out, &count, sizeof count);
}

static inline void saved_put_bytes(struct buffer *out, struct bytes bytes)
{
    saved_put_count(out, (int64_t)bytes.size);
    buffer_append(out, bytes.data, bytes.size);
}

#define saved_damaged(err) dq_fail(err, "a saved tally is damaged")

/* Adds a saved count to `*sum`. False if it is missing, negative or too large. */
static inline bool saved_add_count(struct bytes *saved, int64_t *sum)
{
    int64_t count = 0;
    return bytes_take(saved, &count, sizeof count) && count >= 0 &&
           !__builtin_add_overflow(*sum, count, sum);
}

static inline bool saved_take_bytes(struct bytes *saved, struct bytes *out)
{
    int64_t size = 0;
    if (!saved_add_count(saved, &size))
        return false;
    *out = (struct bytes){saved->data, (size_t)size};
    return bytes_skip(saved, out->size);
}
