#include "model/base/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Sets "FORMAT: tail", cut to fit. `tail` may be the current message. */
static void set_joined(struct dq_error *err, const char *tail, const char *format, va_list args)
{
    struct dq_error joined;
    vsnprintf(joined.message, sizeof joined.message, format, args);
    size_t used = strlen(joined.message);
    size_t room = sizeof joined.message - used;
    if (room > 2)
        snprintf(joined.message + used, room, ": %.*s", (int)(room - 3), tail);
    *err = joined;
}

void dq_error_set(struct dq_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

void dq_error_set_errno(struct dq_error *err, const char *format, ...)
{
    char space[128];
    const char *cause = strerror_r(errno, space, sizeof space);
    va_list args;
    va_start(args, format);
    set_joined(err, cause, format, args);
    va_end(args);
}

void dq_error_prefix(struct dq_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_joined(err, err->message, format, args);
    va_end(args);
}
