/* The one error path: return a status, fill the caller's error, add context on the way up. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bad data is a result. A status other than DQ_OK means "could not run". */
typedef enum {
    DQ_OK,
    DQ_INVALID,   /* a file, schema or request is wrong */
    DQ_IO,        /* the system refused */
    DQ_NO_MEMORY, /* an allocation failed */
    DQ_CANCELLED,
} dq_status;

/* One line for a person: file, place and cause. An address in it has lost its secrets. */
struct dq_error {
    char message[1024];
};

#define DQ_CHECKED __attribute__((warn_unused_result))
#define DQ_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define DQ_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define DQ_MIN(a, b) ((a) < (b) ? (a) : (b))
#define DQ_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Returns early on failure, so use it only while the function holds nothing. */
#define DQ_TRY(call)                                                                               \
    do {                                                                                           \
        dq_status tried_ = (call);                                                                 \
        if (tried_ != DQ_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

/* Each sets the message and yields its status. They are macros so that analysers see it. */
#define dq_fail(err, ...) (dq_error_set(err, __VA_ARGS__), DQ_INVALID)
#define dq_fail_errno(err, ...) (dq_error_set_errno(err, __VA_ARGS__), DQ_IO)
#define dq_no_memory(err) (dq_error_set(err, "out of memory"), DQ_NO_MEMORY)
#define dq_cancelled(err) (dq_error_set(err, "cancelled"), DQ_CANCELLED)

void dq_error_set(struct dq_error *err, const char *format, ...) DQ_PRINTF(2, 3);

/* Sets "TEXT: what errno says". */
void dq_error_set_errno(struct dq_error *err, const char *format, ...) DQ_PRINTF(2, 3);

/* Turns the message into "TEXT: message". */
void dq_error_prefix(struct dq_error *err, const char *format, ...) DQ_PRINTF(2, 3);
