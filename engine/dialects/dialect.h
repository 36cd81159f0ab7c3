/* A dialect is a way of writing a schema, and one row of the table in load.c. */
#pragma once

#include "model/schema/schema.h"

struct dialect {
    const char *name; /* for --dialect */
    /* The first dialect that recognises a document reads it: Great Expectations, pandera, pandera's
     * metadata, else native. A document with the key `library` is native without asking. */
    bool (*recognises)(const json_t *document);
    /* To the native schema of docs/schema.md, owned by the caller. A message gives the place in the
     * dialect's own terms; the loader adds the file. */
    dq_status (*translate)(const json_t *document, json_t **native, struct dq_error *err);
    /* Optional: the metadata of every schema whose key `library` is this, as the whole object
     * {"pandera/schema": ...}, owned by the caller. Other schemas get dataframely's. */
    const char *library;
    dq_status (*metadata)(const struct schema *schema, json_t **out, struct dq_error *err);
};

extern const struct dialect gx_dialect, pandera_dialect, pandera_metadata_dialect;
