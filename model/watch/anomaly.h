/* An entry of a run's `anomalies`. One from a history may be any JSON. */
#pragma once

#include "model/base/arena.h"
#include "model/base/json.h"

/* Takes over `value` and `usual`. Owned by the caller; NULL if memory runs out. */
json_t *anomaly_new(const char *column, const char *measure, json_t *value, json_t *usual,
                    const char *words);

/* COLUMN|MEASURE, or MEASURE for the table; NULL if memory runs out. */
const char *anomaly_id(struct arena *arena, const json_t *anomaly);

/* Its column, or for the table its measure. Neighbouring partitions' anomalies of one subject are
 * one incident, whichever detector spoke loudest in each. */
const char *anomaly_subject(const json_t *anomaly);
const char *anomaly_description(const json_t *anomaly);

/* Whether it is about the number of rows. */
bool anomaly_is_of_size(const json_t *anomaly);

/* Whether another kind of incident tells of it already: a failed rule, or in a partition with a
 * label, thinness. */
bool anomaly_is_told_otherwise(const json_t *anomaly, const char *label);

/* A table without partitions has no earlier partition for a step's finding to stay in. So `*out` is
 * `now`, and after it the steps of `earlier` that it does not replace. Either may be NULL. */
DQ_CHECKED dq_status anomalies_carry(struct arena *arena, const json_t *earlier, json_t *now,
                                     json_t **out, struct dq_error *err);
