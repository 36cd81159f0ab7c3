/* PostgreSQL's types, and their values as binary COPY sends them. */
#pragma once

#include "engine/batch/vector.h"

/* The most digits that some numbers have before and after the point. */
struct digit_counts {
    int whole;
    int needed; /* after it, without the zeros at the end */
    int shown;
};

enum value_fate {
    VALUE_READ,
    VALUE_UNREADABLE, /* the column's type cannot hold it */
    VALUE_DAMAGED,
};

/* One value on its way into a vector. */
struct value_reading {
    const struct type *type;
    void *slot;                  /* has the storage of `type` */
    struct buffer *original;     /* optional: gets an unreadable value as text */
    struct digit_counts *digits; /* if set, a numeric is not read, but raises these */
};

struct postgres_type {
    uint32_t oid, array_oid;
    const char *sent_as; /* the server casts it to this */
    struct type type;
    size_t size; /* of a value; 0 if it varies */
    enum value_fate (*read)(struct bytes value, const struct value_reading *reading);
    bool may_be_unreadable;
};

/* Those that are read as they are, first of all text. It ends with {0}. */
extern const struct postgres_type postgres_types[];

/* Takes a signed big-endian number of `size` bytes, at most 8; false if there are fewer. */
static inline bool take_big_endian(struct bytes *from, size_t size, int64_t *out)
{
    if (from->size < size)
        return false;
    uint64_t value = (uint8_t)from->data[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (uint8_t)from->data[i];
    *out = (int64_t)value;
    return bytes_skip(from, size);
}
