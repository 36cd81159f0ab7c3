/* As much of ADBC 1.0's binary interface as is used here. Debian packages no header for it. */
#pragma once

#include "engine/batch/arrow_abi.h"

enum { ADBC_VERSION = 1000000 };

typedef uint8_t adbc_code; /* 0 for success */

struct adbc_error {
    char *message;
    int32_t vendor_code;
    char sqlstate[5];
    void (*release)(struct adbc_error *error);
    void *later[2]; /* version 1.1 has these */
};

/* A database, a connection or a statement. Start with zeros. */
struct adbc_handle {
    void *data, *driver;
};

typedef adbc_code adbc_step(struct adbc_handle *handle, struct adbc_error *error);
typedef adbc_code adbc_join(struct adbc_handle *a, struct adbc_handle *b, struct adbc_error *error);

struct adbc_driver {
    void *unused_1[3];
    adbc_step *database_init, *database_new;
    adbc_code (*database_set_option)(struct adbc_handle *database, const char *key,
                                     const char *value, struct adbc_error *error);
    adbc_step *database_release;
    void *unused_2[5];
    adbc_join *connection_init; /* the connection, then its database */
    adbc_step *connection_new;
    void *unused_3[4];
    adbc_code (*statement_bind)(struct adbc_handle *statement, struct ArrowArray *values,
                                struct ArrowSchema *schema, struct adbc_error *error);
    void *unused_4[1];
    adbc_code (*statement_execute)(struct adbc_handle *statement, struct ArrowArrayStream *out,
                                   int64_t *rows, struct adbc_error *error);
    void *unused_5[2];
    adbc_join *statement_new; /* the connection, then the statement */
    void *unused_6[3];
    adbc_code (*statement_set_query)(struct adbc_handle *statement, const char *sql,
                                     struct adbc_error *error);
    void *unused_7[1];
};

typedef adbc_code adbc_entry(int version, struct adbc_driver *driver, struct adbc_error *error);
