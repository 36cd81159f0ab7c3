/* The table that an asset has in a SQLite store. */
#pragma once

#include "engine/io/sqlite_link.h"
#include "engine/run/earlier.h"
#include "engine/workflows/materialize/store.h"

struct table_design {
    const char *definition;  /* what CREATE TABLE has between its brackets */
    const char *filled;      /* the store's columns, quoted, with commas between */
    const char *primary_key; /* the same of the key; empty if there is none */
    size_t *key, n_key;      /* its places among the store's columns */
};

/* `out` is in the store's arena. */
DQ_CHECKED dq_status table_design(struct store *store, const struct validation *validation,
                                  struct table_design *out, struct dq_error *err);

/* Creates the table in the attached database `store`, or else checks that the one there has the
 * same columns and keys. */
DQ_CHECKED dq_status table_ensure(const struct sqlite_link *link, struct store *store,
                                  const struct table_design *design, struct dq_error *err);
