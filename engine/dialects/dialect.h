/* A dialect is a way of writing a schema, and one row of the table in dialects.c. */
#pragma once

#include "model/base/json.h"
#include "model/schema/schema.h"

struct dialect {
    const char *name; /* for --dialect */
    /* The first dialect that recognises a document reads it: Great Expectations, pandera, pandera's
     * metadata, dataframely's, else native. A document with the key `library` is native without
     * asking. */
    bool (*recognises)(const json_t *document);
    /* To the native schema of docs/schema.md, owned by the caller. A message gives the place in the
     * dialect's own terms; the loader adds the file. */
    dq_status (*translate)(const json_t *document, json_t **native, struct dq_error *err);
    /* Optional: the metadata of every schema whose key `library` is this, as the whole object
     * {"pandera/schema": ...}, owned by the caller. Other schemas get dataframely's. */
    const char *library;
    dq_status (*metadata)(const struct schema *schema, json_t **out, struct dq_error *err);
};

extern const struct dialect gx_dialect, pandera_dialect, pandera_metadata_dialect,
    dataframely_dialect;

/* The object {"dataframely/schema": ...}. */
DQ_CHECKED dq_status dataframely_metadata(const struct schema *schema, json_t **out,
                                          struct dq_error *err);

/* --- YAML as PyYAML's safe loader reads it, since that is what reads and writes pandera's files.
 */

/* What aliases may add to a document, counting a node and a byte of text as one each. */
enum { YAML_ALIAS_LIMIT = 16 << 20 };

/* Parses one document. Keys, dates and times are text, a `!!set` is an array, and numbers are exact
 * as in dq_json_parse. An alias shares its anchor's value, so the result must not be changed. The
 * message starts "line L, column C". The caller owns `*out`. */
DQ_CHECKED dq_status yaml_parse(struct bytes text, json_t **out, struct dq_error *err);
