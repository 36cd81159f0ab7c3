/* Schema files of every dialect, translated at the door into the native schema. */
#pragma once

#include "model/schema/schema.h"

enum { SCHEMA_SIZE_LIMIT = 64 << 20 };

/* `dialect` NULL tells it from the content. A mistake that can be seen without the data is an
 * error here, with its place and the nearest valid name. */
DQ_CHECKED dq_status schema_load(const char *path, const char *dialect, struct schema **out,
                                 struct dq_error *err);

/* The same for text that is, or is to become, the contents of `path`. */
DQ_CHECKED dq_status schema_parse(const char *path, struct bytes text, const char *dialect,
                                  struct schema **out, struct dq_error *err);

/* Whether it would be read as it is, with no translation. */
bool schema_is_native(const json_t *document, const char *dialect);

/* The same as schema_load for a parsed document, whose paths are relative to `folder` (NULL: the
 * current one). */
DQ_CHECKED dq_status schema_from_json(const json_t *document, const char *dialect,
                                      const char *folder, struct schema **out,
                                      struct dq_error *err);

/* {"dataframely/schema": ...} or {"pandera/schema": ...}, owned by the caller. */
DQ_CHECKED dq_status schema_metadata(const struct schema *schema, json_t **out,
                                     struct dq_error *err);
