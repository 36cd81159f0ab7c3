/* Which rule of one run is which rule of another. Ids alone cannot tell: `__1` follows order. */
#pragma once

#include "model/run/run.h"

#define NO_MATCH SIZE_MAX

struct rule_identity {
    const char *id; /* NULL: it matches by its definition alone */
    /* Its definition's hash, 0 if unknown, and what else in the schema can silence it: the shaping
     * of columns that it does not name, and whether it applies at all. */
    uint64_t definition;
    size_t match; /* its position on the other side, or NO_MATCH */
};

/* One for each of the run's rules; NULL if memory runs out. */
struct rule_identity *rule_identities(struct arena *arena, const struct run *run);

/* Sets every `match`: by definition first, then by id. */
DQ_CHECKED dq_status rules_match(struct rule_identity *before, size_t n_before,
                                 struct rule_identity *after, size_t n_after, struct dq_error *err);

/* An unknown definition is not claimed to differ. */
bool definitions_differ(uint64_t a, uint64_t b);

/* --- rule_kinds.c */

/* COLUMN|extra exists only while the data has that column, so its absence can be a repair. */
bool rule_is_extra_column(const char *id);
bool run_forbids_extra_columns(const struct run *run);

bool rule_is_missing_column(const char *id); /* COLUMN|missing */

/* COLUMN|dtype, which fails the values that cannot be read as their type. */
bool rule_is_cast(const char *id);

/* Whether it looks for its keys in earlier partitions. Its `reason` then names those that hold
 * some, and its `observed` has how many each does. */
bool rule_looks_back(const struct rule_result *rule);

/* The COLUMN of a rule's id or an anomaly's, which may be NULL. No data for one of the frame. */
struct bytes rule_id_column(const char *id);

/* The id without a repeat's `__1`. */
struct bytes rule_stem(const char *id);

/* How far to the left a column goes among a rule's failing rows. */
enum relevance { RELEVANCE_KEY, RELEVANCE_RULE, RELEVANCE_CAUSE, RELEVANCE_NONE };
enum relevance column_relevance(const struct run *run, const struct rule_result *rule,
                                const char *column);
