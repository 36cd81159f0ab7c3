/* An entry of a run's `anomalies`. One from a history may be any JSON. */
#pragma once

#include "model/base/arena.h"
#include "model/base/json.h"

/* COLUMN|MEASURE, or MEASURE for the table; NULL if memory runs out. */
const char *anomaly_id(struct arena *arena, const json_t *anomaly);

/* Whether it is about the number of rows. */
bool anomaly_is_of_size(const json_t *anomaly);
