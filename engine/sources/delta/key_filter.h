/* The key=value names that follow a Delta table's path, written as Hive writes its folders. */
#pragma once

#include "engine/sources/delta/snapshot.h"

struct key_condition {
    size_t key;
    struct bytes value; /* by partition_value_spell */
};

struct key_filter {
    struct key_condition *conditions;
    size_t count;
};

/* Refuses a key that is no partition column, and a value that is not of its type. */
DQ_CHECKED dq_status key_filter_parse(struct arena *arena, const struct snapshot *snapshot,
                                      const char *text, struct key_filter *out,
                                      struct dq_error *err);

/* `values` has one for each of the table's keys. */
bool key_filter_matches(const struct key_filter *filter, const struct bytes *values);

/* Makes a key of `labels` of each label with which `pattern` selects a live file. The marker stands
 * in a value, or else alone for all the keys that the pattern leaves open. */
DQ_CHECKED dq_status key_filter_find_labels(const struct snapshot *snapshot, const char *pattern,
                                            json_t *labels, struct dq_error *err);
