/* Partitions' labels: which of them are times, and their order. */
#pragma once

#include "model/base/arena.h"
#include "model/base/buffer.h"

/* The partitions that a label stands for, in seconds since 1970 UTC. */
struct time_span {
    int64_t first, last; /* the starts of the first and the last; they differ only in a range */
    int64_t end;         /* the final second of the hour, day or other period that the last names */
};

static inline bool span_is_range(struct time_span span)
{
    return span.first != span.last;
}

/* Reads a label as a time (2026-12-01T03, 2026-W49, dt=2026-12-01/hour=03,
 * scheduled__2026-12-01T03%3A00%3A00+01%3A00), or as two with ".." between. False for NULL. */
bool label_span(const char *label, struct time_span *out);

/* The same for its `first` alone. */
bool label_time(const char *label, int64_t *seconds);

/* Whether it is a time that says how far it is from UTC, be it with Z; if so, sets those seconds.
 */
bool label_offset(const char *label, int64_t *offset);

/* The same, other than not at all. */
bool label_has_offset(const char *label);

/* Whether it is nothing but digits, perhaps after a key: then it may be a time only by chance. */
bool label_is_number(const char *label);

/* A date within a label that is no time, as in "orders_2026-12-01" and "2026-12-01|eu". */
struct label_date {
    struct bytes text; /* within the label */
    int64_t seconds;
};

/* Finds the first. False for NULL. */
bool label_find_date(const char *label, struct label_date *out);

/* The hour, day, week, month, quarter or year that a label names, as a step (step.h); 0 for any
 * other label. */
int64_t label_step(const char *label);

/* False unless both labels are times. */
bool label_is_earlier(const char *label, const char *other);

/* The label of the time `seconds`, spelled as `example`, which reads as a time. NULL if memory runs
 * out. */
const char *label_spell(struct arena *arena, const char *example, int64_t seconds);

/* The label with the time `seconds` in place of `date`, which was found in it. NULL if memory runs
 * out. */
const char *label_redate(struct arena *arena, const char *label, struct label_date date,
                         int64_t seconds);

/* The first byte of a place. Each class is a sequence of its own, with no neighbour in another. */
enum place_class { PLACE_UNNAMED, PLACE_NATURAL, PLACE_TIMED };

/* Appends a label's place: bytes that sort as the labels do. Times sort as such if `timed`, and the
 * rest naturally (part-2 before part-10). NULL is the unnamed partition. */
void label_place(struct buffer *out, const char *label, bool timed);

/* The same in `arena`; without data if memory runs out. */
struct bytes place_of_label(struct arena *arena, const char *label, bool timed);

/* Appends bytes that sort before every label of this time or a later one, and after all others. */
void time_place(struct buffer *out, int64_t seconds);
