/* Thrift's compact protocol, in which footers and page headers are written. */
#pragma once

#include "model/base/buffer.h"

enum thrift_type {
    THRIFT_ABSENT,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_I8,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
};

enum {
    THRIFT_FIELDS = 16,
    THRIFT_LONG_LIST = 15, /* from this length on, a list has it in a varint of its own */
};

/* A struct's fields by their numbers; higher ones are passed over. It borrows the input. */
struct thrift_struct {
    struct thrift_value {
        enum thrift_type type;
        int64_t number;    /* an integer, a boolean, or a list's length */
        struct bytes body; /* a binary, a struct, or a list's items */
    } fields[THRIFT_FIELDS];
};

/* Each moves `from` past what it read, and is false if that is cut short or malformed. */
bool take_varint(struct bytes *from, uint64_t *out);
bool take_zigzag(struct bytes *from, int64_t *out);
bool thrift_take(struct bytes *from, struct thrift_struct *out);

/* A field that has another type than the one asked for counts as absent. */
int64_t thrift_number(const struct thrift_struct *from, int field, int64_t if_absent);
struct bytes thrift_binary(const struct thrift_struct *from, int field);
bool thrift_child(const struct thrift_struct *from, int field, struct thrift_struct *out);

/* A list's length, which is at most the size of its `items`. */
size_t thrift_list(const struct thrift_struct *from, int field, struct bytes *items);

/* The number of the first field that is present, or 0: which member a union holds. */
int thrift_member(const struct thrift_struct *from);

/* Writes one struct. A zeroed writer is at its start; thrift_end closes it. Fields must come in
 * rising order, and structs nest at most 7 deep. */
struct thrift_writer {
    struct buffer out;
    int last_field[8];
    int depth;
};

/* As a `field`: the next item of a list. */
enum { THRIFT_ITEM = 0 };

void put_varint(struct buffer *out, uint64_t number);
void thrift_put_number(struct thrift_writer *writer, int field, enum thrift_type type,
                       int64_t number);
void thrift_put_boolean(struct thrift_writer *writer, int field, bool value);
void thrift_put_text(struct thrift_writer *writer, int field, const char *text);
void thrift_put_list(struct thrift_writer *writer, int field, enum thrift_type type, size_t length);
void thrift_begin(struct thrift_writer *writer, int field);
void thrift_end(struct thrift_writer *writer);
