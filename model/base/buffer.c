#include "model/base/buffer.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool bytes_are_caseless(struct bytes bytes, const char *text)
{
    return bytes.size == strlen(text) &&
           (bytes.size == 0 || strncasecmp(bytes.data, text, bytes.size) == 0);
}

struct bytes bytes_trim(struct bytes text)
{
    while (text.size > 0 && isspace((uint8_t)*text.data))
        bytes_skip(&text, 1);
    while (text.size > 0 && isspace((uint8_t)text.data[text.size - 1]))
        text.size--;
    return text;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

int text_order(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int text_order_naturally(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

bool buffer_reserve(struct buffer *buffer, size_t more)
{
    if (more > SIZE_MAX / 4)
        buffer->failed = true;
    if (buffer->failed)
        return false;
    if (buffer->capacity - buffer->size > more)
        return true;
    size_t capacity = DQ_MAX(buffer->size + more + 1, 2 * buffer->capacity + 64);
    char *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *space = buffer_extend(buffer, size < 0 ? SIZE_MAX : (size_t)size);
    if (!space)
        return;
    va_start(args, format);
    vsnprintf(space, (size_t)size + 1, format, args);
    va_end(args);
}

void buffer_put_quoted(struct buffer *buffer, struct bytes text, char quote)
{
    buffer_putc(buffer, quote);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == quote)
            buffer_putc(buffer, quote);
        buffer_putc(buffer, text.data[i]);
    }
    buffer_putc(buffer, quote);
}

void buffer_put_name(struct buffer *buffer, const char *name)
{
    buffer_put_quoted(buffer, bytes_of(name), '"');
}

const char *buffer_text(struct buffer *buffer)
{
    if (!buffer->data)
        return "";
    buffer->data[buffer->size] = '\0';
    return buffer->data;
}

dq_status buffer_status(const struct buffer *buffer, struct dq_error *err)
{
    return buffer->failed ? dq_no_memory(err) : DQ_OK;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
