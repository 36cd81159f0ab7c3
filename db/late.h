/* Lateness. It is judged by the clock when it is asked for, so only its ids are stored. */
#pragma once

#include "db/queries.h"

/* The INCIDENT_LATEs of one asset, or with NULL of all, by asset and then in time order. Those that
 * a waiver accepts are among them. Each asset costs the same however long its history is. */
DQ_CHECKED dq_status late_list(struct history *history, struct arena *arena, const char *asset,
                               struct incident_list *out, struct dq_error *err);

/* What lateness is judged by: the system's clock, unless another time was set. */
int64_t history_now(const struct history *history);
void history_set_clock(struct history *history, int64_t now);

/* When the first answer about lateness that this handle gave stops being true; else INT64_MAX. */
int64_t history_next_deadline(const struct history *history);
