/* Borrowed bytes, and a growing buffer for text or for an array of structs. */
#pragma once

#include <string.h>

#include "model/base/status.h"

/* Not NUL-terminated. `data` may be NULL when `size` is 0. */
struct bytes {
    const char *data;
    size_t size;
};

static inline struct bytes bytes_of(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_are(struct bytes bytes, const char *text)
{
    return bytes_equal(bytes, bytes_of(text));
}

/* Ignores the case of ASCII letters. */
bool bytes_are_caseless(struct bytes bytes, const char *text);

/* Without the ASCII white space at both ends. */
struct bytes bytes_trim(struct bytes text);

/* Byte order; a prefix comes first. */
static inline int bytes_compare(struct bytes a, struct bytes b)
{
    size_t shared = DQ_MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* Each moves `from` past `size` bytes; false, with nothing changed, if it has fewer. */
static inline bool bytes_skip(struct bytes *from, size_t size)
{
    if (from->size < size)
        return false;
    if (size > 0)
        *from = (struct bytes){from->data + size, from->size - size};
    return true;
}

static inline bool bytes_take(struct bytes *from, void *to, size_t size)
{
    if (from->size < size)
        return false;
    if (size > 0)
        memcpy(to, from->data, size);
    return bytes_skip(from, size);
}

/* Moves `from` past `c` if it starts with that. */
static inline bool bytes_take_char(struct bytes *from, char c)
{
    return from->size > 0 && *from->data == c && bytes_skip(from, 1);
}

/* Either may be NULL, which equals only NULL. */
bool text_equal(const char *a, const char *b);

/* For qsort and bsearch over an array of `const char *`. */
int text_order(const void *a, const void *b);
int text_order_naturally(const void *a, const void *b); /* "9" before "10" */

/* A zeroed buffer is empty. A failed allocation sets `failed` and later writes do nothing, so a
 * run of writes needs one buffer_status at its end. */
struct buffer {
    char *data;
    size_t size, capacity;
    bool failed;
};

/* Makes room for `more` bytes and a NUL after the current ones. */
bool buffer_reserve(struct buffer *buffer, size_t more);

/* Adds `size` bytes, not initialised, and returns them; NULL if the buffer has failed. */
static inline void *buffer_extend(struct buffer *buffer, size_t size)
{
    bool fits = buffer->capacity - buffer->size > size && !buffer->failed;
    if (!fits && !buffer_reserve(buffer, size))
        return NULL;
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    void *space = buffer_extend(buffer, size);
    if (space && size > 0)
        memcpy(space, data, size);
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

static inline void buffer_putc(struct buffer *buffer, char c)
{
    buffer_append(buffer, &c, 1);
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->size};
}

void buffer_printf(struct buffer *buffer, const char *format, ...) DQ_PRINTF(2, 3);

/* Quotes as SQL and expressions do: a `quote` inside the text is doubled. */
void buffer_put_quoted(struct buffer *buffer, struct bytes text, char quote);
void buffer_put_name(struct buffer *buffer, const char *name); /* in double quotes */

/* The contents as a C string, valid until the next write; never NULL. */
const char *buffer_text(struct buffer *buffer);

DQ_CHECKED dq_status buffer_status(const struct buffer *buffer, struct dq_error *err);
void buffer_free(struct buffer *buffer);
