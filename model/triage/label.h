/* Partitions' labels: which of them are times, their order, and the rhythm that shows a gap. */
#pragma once

#include "model/base/buffer.h"

/* Reads a label as seconds since 1970 UTC: 2026-12-01T03, 2026-12, 20261201, 2026/12/01/03,
 * dt=2026-12-01/hour=03, scheduled__2026-12-01T03:00:00+01:00. False for NULL. */
bool label_time(const char *label, int64_t *seconds);

/* The last second of the hour, day, month or year that a label names. It reads as a time. */
int64_t label_end(const char *label);

/* Appends the label of the time `seconds`, spelled as `example`, which reads as a time. */
void label_spell(struct buffer *out, const char *example, int64_t seconds);

/* Appends a label's place: bytes that sort as the labels do. They sort as times if `timed`, else
 * naturally (part-2 before part-10). NULL, the unnamed partition, comes first. */
void label_place(struct buffer *out, const char *label, bool timed);

/* The same for one end of a range. Among times, it takes in all of the period that it names. */
void label_bound(struct buffer *out, const char *label, bool timed, bool upper);

/* A step is the distance between two labels: seconds if positive, calendar months if negative. */
int64_t step_between(int64_t earlier, int64_t later);

int64_t step_forward(int64_t time, int64_t step, int64_t count);

/* How many whole steps fit from `earlier` to `later`. */
int64_t steps_within(int64_t earlier, int64_t later, int64_t step);

/* How many partitions are missing between two neighbours: 0 unless both are on one beat. */
int64_t steps_missing(int64_t earlier, int64_t later, int64_t step);

/* Whether two neighbours are over one and a half steps apart, on the beat or off it. */
bool steps_leave_room(int64_t earlier, int64_t later, int64_t step);

/* The hour, day, month or year that a label names, as a step; 0 for any other label. */
int64_t label_step(const char *label);

/* False unless both labels are times. */
bool label_is_earlier(const char *label, const char *other);
