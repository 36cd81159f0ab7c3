/* When an asset's partitions are due, as someone declared it or as its history shows. Gaps, the
 * gate's holes and lateness all go by it. docs/scheduling.md describes it. */
#pragma once

#include "model/base/calendar.h"
#include "model/base/json.h"
#include "model/base/zone.h"

enum { EXCEPTIONS_LIMIT = 2000 };

/* A zeroed one knows no step, and has no day off. */
struct schedule {
    int64_t step;      /* from one partition to the next (step.h) */
    int64_t within;    /* a step too: how long after the end of its period a partition may come */
    unsigned days_off; /* Monday is the lowest bit */
    bool is_declared;
    bool is_live; /* what is overdue is late; not so in an archive */

    /* Only if it is declared: */
    const char *zone_name; /* whose clock the labels without an offset show; NULL for UTC */
    const struct zone *zone;
    const int64_t *exceptions; /* days since 1970 on which nothing is due, ascending */
    size_t n_exceptions;
    const char *until;  /* the label of the last partition that is due, or NULL */
    int64_t until_time; /* its final second */
};

/* Reads {"every", "days", "zone", "within", "except", "until"}, or a period alone. `out` borrows
 * from `written` and `arena`. */
DQ_CHECKED dq_status schedule_read(struct arena *arena, const json_t *written, struct schedule *out,
                                   struct dq_error *err);

/* What schedule_read reads, with null for what is not set. NULL if memory runs out. */
json_t *schedule_to_json(const struct schedule *schedule);

/* "every 1d on mon-fri in Europe/Berlin, within 6h" */
void schedule_describe(struct buffer *out, const struct schedule *schedule);

/* Whether nothing is due on this day since 1970. */
bool schedule_skips_day(const struct schedule *schedule, int64_t day);

/* How often a day of the week had a partition, and how often it lay between two that are less than
 * a week apart. */
struct weekday_tally {
    int64_t kept[DAYS_PER_WEEK], skipped[DAYS_PER_WEEK];
};

/* Counts two neighbours' days since 1970 in, or with a `change` of -1 out. */
void weekdays_count(struct weekday_tally *tally, int64_t earlier, int64_t later, int64_t change);

/* The days of the week that are nearly always skipped. */
unsigned weekdays_off(const struct weekday_tally *tally);
