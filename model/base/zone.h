/* Time zones, read from tzdata files. The process's TZ is never touched. */
#pragma once

#include "model/base/arena.h"

struct zone; /* immutable */

/* "Europe/Berlin", "UTC" or a fixed offset such as "+01:00". */
DQ_CHECKED dq_status zone_load(struct arena *arena, const char *name, const struct zone **out,
                               struct dq_error *err);

/* Seconds east of UTC at an instant. */
int32_t zone_offset(const struct zone *zone, int64_t utc_seconds);

/* Returns how many instants show `wall_seconds` on the zone's clock: 0 in a gap, 2 where the clock
 * was set back. `*utc_seconds` is the earliest; in a gap, it goes by the offset before the gap. */
int zone_resolve(const struct zone *zone, int64_t wall_seconds, int64_t *utc_seconds);
