/* Row conditions: pandas' query syntax, the col("a") syntax and the structured form, to SQL.
 *
 * pandas' logic has two values. A comparison with a null is false, so `!=` and `not` keep such
 * rows. SQL's NULL also counts as false under AND, OR and `where`; only negation needs care, and it
 * is written IS NOT TRUE. Every part is written in parentheses, so that it can be wrapped. */
#pragma once

#include "model/base/arena.h"
#include "model/base/json.h"

enum { CONDITION_DEPTH_LIMIT = 40, CONDITION_SIZE_LIMIT = 1 << 20 };

struct condition {
    struct arena arena;      /* the parts of the result */
    struct bytes text, rest; /* of the query being read */
    int depth;
    size_t written; /* chains repeat their operands, so the parts can outgrow the text */
    bool *unsupported;
    struct dq_error *err;
};

extern const char *const condition_comparisons[]; /* pandas' signs, the longer first; then NULL */

/* Each makes one part of the result. */
DQ_CHECKED dq_status condition_keep(struct condition *c, const char *part, const char **out);
#define COMPOSE(c, out, ...) condition_keep(c, arena_printf(&(c)->arena, __VA_ARGS__), out)
DQ_CHECKED dq_status condition_name(struct condition *c, struct bytes name, const char **out);
DQ_CHECKED dq_status condition_value(struct condition *c, const json_t *value, const char **out);
DQ_CHECKED dq_status condition_negate(struct condition *c, const char **part);
DQ_CHECKED dq_status condition_member(struct condition *c, const char *left, const json_t *list,
                                      const char **out);
DQ_CHECKED dq_status condition_compare(struct condition *c, const char *left, const char *sign,
                                       const char *right, const char **out);
DQ_CHECKED dq_status condition_parse_query(struct condition *c, const json_t *query,
                                           const char **out);
