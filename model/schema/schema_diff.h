/* The difference of two schemas, in words. */
#pragma once

#include "model/schema/schema.h"

enum strictness {
    STRICTNESS_SAME,     /* no verdict can change: a description, a tag */
    STRICTNESS_STRICTER, /* whatever failed before still fails */
    STRICTNESS_LOOSER,   /* something that failed before can now pass */
    STRICTNESS_UNKNOWN,  /* it cannot be told, so it may be looser */
};

struct schema_change {
    const char *column; /* NULL for the frame */
    const char *rule;   /* the id of the rule that changed; NULL for a column or an option */
    /* "min", "0", "-1000". `before` is NULL for what was added, `after` for what was removed. */
    const char *what, *before, *after;
    enum strictness strictness;
};

struct schema_diff {
    struct arena arena; /* owns the changes and their texts */
    struct schema_change *changes;
    size_t n_changes;
    bool may_be_looser; /* some change is looser or unknown */
};

/* Free `*out` with schema_diff_free whatever happens. Linear in the number of columns. */
DQ_CHECKED dq_status schema_diff(const struct schema *before, const struct schema *after,
                                 struct schema_diff *out, struct dq_error *err);
void schema_diff_free(struct schema_diff *diff);

/* "same", "stricter", "looser", "unknown". */
const char *strictness_name(enum strictness strictness);

/* "amount: min 0 → -1000, looser", with the given arrow. Not escaped for a terminal. */
void schema_change_describe(struct buffer *out, const struct schema_change *change,
                            const char *arrow);
