/* All that can be done with a location, whatever its kind. A kind is one row in location.c. */
#pragma once

#include "engine/batch/source.h"
#include "engine/io/vfs/vfs.h"
#include "engine/sources/fingerprint.h"
#include "engine/sources/pattern.h"

/* The data in the types of the request's hints. Borrows `request` until the source is closed. */
DQ_CHECKED dq_status source_open(const struct source_request *request, struct source **out,
                                 struct dq_error *err);

/* The same as it arrived: a column without a type of its own yields cells. */
DQ_CHECKED dq_status source_open_untyped(const struct source_request *request, struct source **out,
                                         struct dq_error *err);

/* False for a frame, and for standard input or any other pipe that was named just now. Reading uses
 * those up, so they are not recorded, and the functions below refuse them. Any other pipe or device
 * is recorded as a file would be, and is never opened. */
bool location_lasts(const struct location *location);

/* Whether reading it contacts another machine, as far as its paths show. */
bool location_is_remote(const struct location *location);

/* Makes a location that lasts mean the same from any folder. It then borrows from `arena`. */
DQ_CHECKED dq_status location_resolve(struct arena *arena, struct location *location,
                                      struct dq_error *err);

/* Known without reading the data. */
struct location_version {
    uint64_t exact;  /* if it differs, the data was written to */
    uint64_t shared; /* also changes with other data in the same place, such as another table */
    bool has_shared;
    bool is_unknown; /* only reading the data tells, so it is not recorded */
    /* The latest change of any kind, in nanoseconds since 1970; none can hide it. */
    int64_t touched;
    int64_t bytes; /* of files on this machine; 0 if it is not known */
};

DQ_CHECKED dq_status source_version(const struct source_request *request,
                                    struct location_version *out, struct dq_error *err);

/* A version as it is recorded. NULL if memory runs out, or if it is so fresh at `now` (in seconds)
 * that another write could still get the same time. */
const char *location_version_text(struct arena *arena, const struct location_version *version,
                                  int64_t now);

/* Those who may read all of the data. */
DQ_CHECKED dq_status source_audience(const struct source_request *request, struct audience *out,
                                     struct dq_error *err);

/* Fails with the cause if the data is not there to be read. It reads none. */
DQ_CHECKED dq_status source_reach(const struct source_request *request, struct dq_error *err);

enum presence { PRESENCE_THERE, PRESENCE_GONE, PRESENCE_UNKNOWN };

/* Whether anything is at its first path. If that cannot be told, `err` says why. */
DQ_CHECKED dq_status source_look(const struct source_request *request, enum presence *out,
                                 struct dq_error *err);

/* Reads all that source_open would. */
DQ_CHECKED dq_status source_fingerprint(const struct source_request *request,
                                        struct fingerprint *out, struct dq_error *err);

/* Whether source_open sets `request->fingerprint`, which saves that reading. */
DQ_CHECKED dq_status source_is_hashed_on_open(const struct source_request *request, bool *out,
                                              struct dq_error *err);

/* The partitions that exist for a resolved location that holds {partition}, as for matches_list. */
DQ_CHECKED dq_status source_partitions(struct arena *arena, const struct source_request *request,
                                       enum pattern_reach reach, const char ***partitions,
                                       size_t *count, struct dq_error *err);

enum source_state {
    SOURCE_NONE, /* a frame or standard input */
    SOURCE_UNCHANGED,
    SOURCE_CHANGED,     /* or may have, if the run holds no hash */
    SOURCE_UNREACHABLE, /* not on this machine, or not readable */
};

/* Takes the fingerprint of a run's source. `vfs` is optional. If it is
 * unreachable, `err` says why. */
DQ_CHECKED dq_status source_check(const struct source_record *source, struct vfs *vfs,
                                  struct progress *progress, enum source_state *out,
                                  struct dq_error *err);
