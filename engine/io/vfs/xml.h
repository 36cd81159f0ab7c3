/* S3's answers as JSON, through Expat, which is loaded when it is first needed. */
#pragma once

#include "model/base/arena.h"
#include "model/base/json.h"

/* An element with others in it becomes an object that has an array for each name, and any other
 * becomes its text. `*out` is such an object with the root in it, and is kept in `arena`. */
DQ_CHECKED dq_status xml_parse(struct arena *arena, struct bytes text, const json_t **out,
                               struct dq_error *err);

/* The first element `name` in `element`, which may be NULL; and its text, else "". */
const json_t *xml_child(const json_t *element, const char *name);
const char *xml_text(const json_t *element, const char *name);
