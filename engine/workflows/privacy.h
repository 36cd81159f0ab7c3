/* A run withholds what its own schema calls sensitive. What leaves the history for other readers
 * also withholds what any other schema of the asset does, since a mark is often added late. */
#pragma once

#include "db/history.h"
#include "model/triage/incident.h"

/* Each is an object that is used as a set. All are NULL if nothing is sensitive. */
struct privacy {
    json_t *columns;
    json_t *rules;   /* that read one of them */
    json_t *careful; /* the numbers of the schemas that mark all that any does */
};

DQ_CHECKED dq_status privacy_load(struct history *history, struct arena *arena, const char *asset,
                                  struct privacy *out, struct dq_error *err);

/* Also withholds the columns that are sensitive in a run that may not be recorded, or be NULL. */
DQ_CHECKED dq_status privacy_add_run(struct privacy *privacy, struct arena *arena,
                                     const struct run *run, struct dq_error *err);

bool privacy_hides(const struct privacy *privacy, const char *column);

/* `value`, or the mask if its column is sensitive. Owned by the caller; NULL if memory runs out. */
json_t *privacy_value(const struct privacy *privacy, const char *column, json_t *value);

/* Whether a path may hold a sensitive value in the name of a folder. */
bool privacy_hides_path(const struct privacy *privacy, const char *path);

/* Takes sensitive values out of its cause, its anomaly and its error. */
DQ_CHECKED dq_status privacy_clean(const struct privacy *privacy, struct history *history,
                                   struct arena *arena, struct incident *incident,
                                   struct dq_error *err);
