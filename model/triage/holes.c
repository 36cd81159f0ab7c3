#include "model/triage/holes.h"

#include <ctype.h>
#include <stdlib.h>

#include "model/base/calendar.h"
#include "model/triage/label.h"
#include "model/triage/step.h"
#include "model/triage/timetable.h"

enum { MOST_STRAYS = 16 }; /* in a row; after more, the beat has moved */

/* Time that is accounted for. */
struct stretch {
    struct time_span span;
    const char *first, *last;
};

static int compare_stretches(const void *a, const void *b)
{
    const struct time_span *x = &((const struct stretch *)a)->span;
    const struct time_span *y = &((const struct stretch *)b)->span;
    if (x->first != y->first)
        return x->first < y->first ? -1 : 1;
    return (x->end < y->end) - (x->end > y->end);
}

/* A gap of every second hour does not account for the hours between. */
static size_t list_stretches(const struct hole_search *search, struct stretch *out)
{
    size_t count = 0;
    for (size_t i = 0; i < search->n_ran; i++) {
        out[count].first = out[count].last = search->ran[i].label;
        count += label_span(search->ran[i].label, &out[count].span);
    }
    for (size_t i = 0; i < search->n_gaps; i++) {
        const struct incident *gap = &search->gaps[i];
        struct stretch *stretch = &out[count];
        stretch->first = gap->first;
        stretch->last = step_is_finer(search->step, gap->step) ? gap->first : gap->last;
        count += label_span(stretch->last, &stretch->span) &&
                 label_time(stretch->first, &stretch->span.first);
    }
    qsort(out, count, sizeof *out, compare_stretches);
    /* Among days, a stray "2026-12" does not account for the month. */
    for (size_t i = 0; i + 1 < count; i++) {
        if (!span_is_range(out[i].span) && out[i + 1].span.end < out[i].span.end &&
            step_is_finer(search->step, label_step(out[i].last)))
            out[i].span.end = out[i].span.last;
    }
    return count;
}

/* Whether `next[0]` is off the beat of `last`, which one of the `left` after it takes up again. */
static bool is_stray(const struct hole_search *search, const struct stretch *last,
                     const struct stretch *next, size_t left)
{
    if (!search->is_exact || span_is_range(next->span))
        return false;
    for (size_t i = 0; i < DQ_MIN(left, MOST_STRAYS); i++) {
        if (steps_keep_beat(last->span.last, next[i].span.first, search->step))
            return i > 0;
    }
    return false;
}

static dq_status find_between(struct arena *arena, const struct hole_search *search,
                              const struct stretch *last, const struct stretch *next,
                              struct holes *out, struct dq_error *err)
{
    int64_t from = last->span.last, step = search->step;
    if (next->span.first <= last->span.end + 1)
        return DQ_OK;
    out->is_unjudged |= step == 0;
    if (step == 0)
        return DQ_OK;
    struct timetable table = timetable_of(&search->schedule, last->last, from, step);
    struct due_beats due = timetable_due(&table, steps_within(from, last->span.end, step) + 1,
                                         steps_skipped(from, next->span.first, step), INT64_MAX);
    if (due.count == 0)
        return DQ_OK;
    const char *first = label_spell(arena, last->last, timetable_time(&table, due.first));
    out->items[out->count++] = (struct hole){first, last->last, next->first, due.count};
    return first ? DQ_OK : dq_no_memory(err);
}

/* Adds a hole at an end of the range, for the beats from `from` to `to` that are due. An end that
 * is on no beat still asks for one partition. What is asked for by name is due even after the
 * schedule's last partition. */
static void add_at_end(const struct hole_search *search, struct timetable table, int64_t from,
                       int64_t to, struct hole hole, struct holes *out)
{
    struct schedule endless = search->schedule;
    endless.until = NULL;
    table.schedule = &endless;
    hole.partitions =
        table.step && from <= to ? timetable_due(&table, from, to, INT64_MAX).count : 1;
    if (hole.partitions > 0)
        out->items[out->count++] = hole;
}

static int64_t count_steps(int64_t from, int64_t to, int64_t step)
{
    return step ? steps_within(from, to, step) : 0;
}

/* An end may name a whole day of hourly partitions: then all of that day must be there. */
static void find_before(const struct hole_search *search, const struct stretch *first,
                        struct holes *out)
{
    struct time_span from;
    int64_t time = first->span.first, step = search->step;
    if (!label_span(search->from, &from) || time <= from.first ||
        (step != 0 && time <= from.end && step_forward(time, step, -1) < from.first))
        return;
    add_at_end(search, timetable_of(&search->schedule, first->first, time, step),
               -count_steps(from.first, time, step), -1,
               (struct hole){.first = search->from, .after = first->first}, out);
}

static void find_after(const struct hole_search *search, const struct stretch *last,
                       struct holes *out)
{
    struct time_span to;
    int64_t time = last->span.last, step = search->step;
    if (!label_span(search->to, &to) || last->span.end >= to.end ||
        (step != 0 && time >= to.last && step_forward(time, step, 1) > to.end))
        return;
    add_at_end(search, timetable_of(&search->schedule, last->last, time, step), 1,
               count_steps(time, to.end, step),
               (struct hole){.first = search->to, .before = last->last}, out);
}

/* With one end open, nothing says that the range has only days off. */
static void find_in_nothing(const struct hole_search *search, struct holes *out)
{
    struct time_span from, to;
    const char *first = search->from ? search->from : search->to;
    if (!label_span(first, &from) || !label_span(search->to ? search->to : first, &to))
        return;
    int64_t step = search->step ? search->step : label_step(first);
    struct hole_search whole = {0};
    add_at_end(search->from && search->to ? search : &whole,
               timetable_of(&search->schedule, first, from.first, step), 0,
               DQ_MAX(count_steps(from.first, to.end + 1, step) - 1, 0),
               (struct hole){.first = first}, out);
    if (out->count == 0 &&
        !schedule_skips_day(&search->schedule, floor_divide(to.end, SECONDS_PER_DAY)))
        out->items[out->count++] = (struct hole){.first = first, .partitions = 1};
}

dq_status holes_find(struct arena *arena, const struct hole_search *search, struct holes *out,
                     struct dq_error *err)
{
    size_t room = search->n_ran + search->n_gaps + 1;
    struct stretch *all = ARENA_NEW(arena, struct stretch, room);
    *out = (struct holes){.items = ARENA_NEW(arena, struct hole, room)};
    if (!all || !out->items)
        return dq_no_memory(err);
    size_t count = list_stretches(search, all);
    if (count == 0) {
        find_in_nothing(search, out);
        return DQ_OK;
    }
    const struct stretch *last = all;
    find_before(search, all, out);
    for (size_t i = 1; i < count; i++) {
        if (all[i].span.end <= last->span.end || is_stray(search, last, &all[i], count - i))
            continue;
        DQ_TRY(find_between(arena, search, last, &all[i], out, err));
        last = &all[i];
    }
    find_after(search, last, out);
    return DQ_OK;
}

/* --- Labels that only hold a date */

/* True also if memory runs out, which asks for more. */
static bool is_between_ends(struct arena *arena, const struct hole_search *search,
                            const char *label)
{
    struct bytes low = place_of_label(arena, search->from, false);
    struct bytes own = place_of_label(arena, label, false);
    struct bytes high = place_of_label(arena, search->to, false);
    return !low.data || !own.data || !high.data ||
           (bytes_compare(low, own) <= 0 && bytes_compare(own, high) <= 0);
}

static bool holds_hour(struct label_date date)
{
    const char *rest = date.text.data + date.text.size;
    return *rest && *rest != '|' && isdigit((unsigned char)rest[1]);
}

dq_status holes_find_none_among_dates(struct arena *arena, const struct hole_search *search,
                                      bool *out, struct dq_error *err)
{
    struct label_date from, to, date;
    json_t *ran = arena_keep(arena, json_object());
    for (size_t i = 0; i < search->n_ran; i++)
        DQ_TRY(
            dq_json_put(ran, search->ran[i].label ? search->ran[i].label : "", json_true(), err));
    *out = label_find_date(search->from, &from) && label_find_date(search->to, &to);
    /* Each that ran asks for the day before it and the day after. */
    for (size_t i = 0; *out && i < 2 * search->n_ran; i++) {
        const char *label = search->ran[i / 2].label;
        if (!label_find_date(label, &date))
            continue;
        int64_t day = date.seconds + (i % 2 ? SECONDS_PER_DAY : -SECONDS_PER_DAY);
        const char *due = label_redate(arena, label, date, day);
        if (!due)
            return dq_no_memory(err);
        *out = !holds_hour(date) &&
               (day < from.seconds || day > to.seconds || json_object_get(ran, due) ||
                !is_between_ends(arena, search, due));
    }
    return DQ_OK;
}
