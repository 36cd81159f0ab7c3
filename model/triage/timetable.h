/* A schedule laid over labels: which beats are due, and by when. Times are as labels read
 * (label.h), so those without an offset are on the clock of the schedule's zone. */
#pragma once

#include "model/triage/schedule.h"

/* Its beats are numbered from 0 at `origin`, and lie `step` apart. */
struct timetable {
    const struct schedule *schedule;
    int64_t origin, step;
    bool is_absolute; /* its times are instants, and not what a clock on the wall shows */
    int64_t offset;   /* then that of the wall at `origin` */
};

/* For times that are spelled as the label `example`; with NULL, for the times of runs. */
struct timetable timetable_of(const struct schedule *schedule, const char *example, int64_t origin,
                              int64_t step);

int64_t timetable_time(const struct timetable *table, int64_t beat);

/* What the clock on the wall shows at a time, as seconds since 1970; and the instant of a time. */
int64_t timetable_wall(const struct timetable *table, int64_t time);
int64_t timetable_instant(const struct timetable *table, int64_t time);

struct due_beats {
    int64_t count;
    int64_t first, last; /* if there is any */
};

/* The beats from `from` to `to` that are due, or the first `most` of them. It takes a step for each
 * day between them. */
struct due_beats timetable_due(const struct timetable *table, int64_t from, int64_t to,
                               int64_t most);

/* The instant that the schedule's `within` after a beat comes to. */
int64_t timetable_deadline(const struct timetable *table, int64_t beat);
