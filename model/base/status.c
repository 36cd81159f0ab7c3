#include "model/base/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "model/base/url.h"

/* Sets "FORMAT: tail", or without a `tail` "FORMAT", cut to fit. `tail` may be the current message.
 * A signed address is longer than a message, so it is concealed before the cut. */
static void set_joined(struct dq_error *err, const char *tail, const char *format, va_list args)
{
    char joined[8 * sizeof err->message];
    vsnprintf(joined, sizeof joined, format, args);
    url_conceal_in(joined);
    size_t used = strlen(joined);
    if (tail)
        snprintf(joined + used, sizeof joined - used, ": %s", tail);
    snprintf(err->message, sizeof err->message, "%.*s", (int)sizeof err->message - 1, joined);
}

void dq_error_set(struct dq_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_joined(err, NULL, format, args);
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
