/* Great Expectations suites, 0.x and 1.x, as native schemas: docs/libraries.md. */
#pragma once

#include "model/base/json.h"

/* What an expectation takes from its suite. */
struct gx_suite {
    /* The release that wrote it, such as "1.2.0", which decides what an absent kwarg means. NULL:
     * the current one, or 0.18 for an expectation in the 0.x layout. */
    const json_t *version;
    const json_t *parameters; /* the values of {"$PARAMETER": name}, by name; optional */
};

/* One expectation, {"type" or "expectation_type", "kwargs", ...}, as a check of the frame in a
 * native schema, owned by the caller. One that cannot be run here has the key `skip`. */
DQ_CHECKED dq_status gx_translate_expectation(const struct gx_suite *suite,
                                              const json_t *expectation, json_t **check,
                                              struct dq_error *err);

/* NULL if it has none. */
const char *gx_type(const json_t *expectation);
const char *gx_column(const json_t *expectation);

/* Appends its rule id, COLUMN|TYPE or TYPE. The second such rule of a suite adds __1, and so on. */
void gx_rule_id(struct buffer *out, const json_t *expectation);

/* A row_condition, as text or in the structured form, as a native `where`. If it is well formed but
 * cannot be run here, `*unsupported` is set and the error says why. */
DQ_CHECKED dq_status gx_translate_condition(const json_t *condition, struct buffer *out,
                                            bool *unsupported, struct dq_error *err);

/* Appends a name, or a JSON value or list of them, as an expression spells it. */
void gx_write_name(struct buffer *out, struct bytes name);
void gx_write_value(struct buffer *out, const json_t *value);
