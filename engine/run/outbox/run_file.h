/* A whole run as one file, which carries it to a history on another machine: docs/import.md. */
#pragma once

#include "model/run/run.h"

#define RUN_FILE_SUFFIX ".dqrun"

enum { MICROS_PER_SECOND = 1000000 };

/* The checksum of a file, in hex. No two runs share one, so it is also what a history knows the
 * run by. */
struct run_file_id {
    char text[33];
};

/* A run, and what its request asks of the history that takes it. */
struct parcel {
    struct run *run;
    bool replace;
};

/* Appends the file to `out`, and refuses a run that run_file_read would. */
DQ_CHECKED dq_status run_file_write(struct parcel parcel, struct buffer *out,
                                    struct run_file_id *id, struct dq_error *err);

/* Whether it starts as a run file of any version does. */
bool is_run_file(struct bytes file);

/* Fills in `parcel->run`, which is new. */
DQ_CHECKED dq_status run_file_read(struct bytes file, struct parcel *parcel, struct run_file_id *id,
                                   struct dq_error *err);

/* "20261201T040211Z-ID.dqrun", and the id in a name of that form. */
const char *run_file_name(struct arena *arena, const struct run *run, const struct run_file_id *id);
bool run_file_id_of_name(const char *name, struct run_file_id *out);

/* --- parcel.c: the JSON in the file. It leaves out what a history adds to a run, and what rests
 * on the numbers of earlier runs, which mean nothing in another history. */

/* Owned by the caller; NULL if memory runs out. */
json_t *parcel_to_json(struct parcel parcel);

/* `text` may be anyone's. Fills in `parcel->run`, which is new. */
DQ_CHECKED dq_status parcel_parse(struct bytes text, struct parcel *parcel, struct dq_error *err);

/* --- parcel_check.c */

/* Refuses a run whose parts do not fit together as those of a validation do. */
DQ_CHECKED dq_status parcel_check(struct run *run, struct dq_error *err);
