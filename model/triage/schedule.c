#include "model/triage/schedule.h"

#include <stdlib.h>
#include <strings.h>

#include "model/base/members.h"
#include "model/triage/label.h"
#include "model/triage/step.h"
#include "model/watch/quiet.h"

enum { WHOLE_WEEK = (1 << DAYS_PER_WEEK) - 1 };

static const struct member members[] = {
    {.key = "every", .kind = MEMBER_TEXT, .required = true},
    {.key = "days", .kind = MEMBER_TEXT},
    {.key = "zone", .kind = MEMBER_TEXT},
    {.key = "within", .kind = MEMBER_TEXT},
    {.key = "except", .kind = MEMBER_TEXTS},
    {.key = "until", .kind = MEMBER_TEXT},
    {0},
};

/* --- Reading */

/* Moves past a day's name, or three letters or more of it. */
static bool take_day(const char **text, int *day)
{
    *text += strspn(*text, " ");
    size_t size = strcspn(*text, " ,-");
    for (*day = 0; size >= 3 && *day < DAYS_PER_WEEK; ++*day) {
        if (strncasecmp(*text, weekday_names[*day], size) == 0) {
            *text += size + strspn(*text + size, " ");
            return true;
        }
    }
    return false;
}

/* A span may run over the end of the week, as sun-thu does. */
static bool parse_days(const char *text, unsigned *days_off)
{
    *days_off = WHOLE_WEEK;
    for (int day = 0, last = 0; take_day(&text, &day); text++) {
        last = day;
        if (*text == '-' && (text++, !take_day(&text, &last)))
            return false;
        for (; day != last; day = (day + 1) % DAYS_PER_WEEK)
            *days_off &= ~(1U << day);
        *days_off &= ~(1U << last);
        if (*text != ',')
            return *text == '\0';
    }
    return false;
}

static dq_status read_days(const char *text, struct schedule *out, struct dq_error *err)
{
    if (text && !parse_days(text, &out->days_off))
        return dq_fail(err, "'%s' is no list of days, such as mon-fri or mon,wed,fri", text);
    if (out->days_off && !step_is_within_day(out->step))
        return dq_fail(err, "days of the week go only with a period of a day or less");
    return DQ_OK;
}

static int compare_days(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static dq_status read_exceptions(struct arena *arena, const json_t *dates, struct schedule *out,
                                 struct dq_error *err)
{
    size_t count = json_array_size(dates);
    if (count > EXCEPTIONS_LIMIT)
        return dq_fail(err, "more than the limit of %d excepted dates", EXCEPTIONS_LIMIT);
    int64_t *days = ARENA_NEW(arena, int64_t, count);
    if (!days)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        const char *date = dq_json_text(json_array_get(dates, i));
        struct time_span span;
        if (!label_span(date, &span) || span.end - span.first != SECONDS_PER_DAY - 1 ||
            span_is_range(span))
            return dq_fail(err, "'%s' is no date, such as 2026-12-25", date);
        days[i] = floor_divide(span.first, SECONDS_PER_DAY);
    }
    qsort(days, count, sizeof *days, compare_days);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || days[i] != days[out->n_exceptions - 1])
            days[out->n_exceptions++] = days[i];
    }
    out->exceptions = days;
    return DQ_OK;
}

static dq_status read_within(const char *text, struct schedule *out, struct dq_error *err)
{
    out->within = out->step;
    if (text && !step_parse(text, &out->within))
        return dq_fail(err, "'%s' is no length of time, such as 0s, 30m, 6h or 2d", text);
    return DQ_OK;
}

dq_status schedule_read(struct arena *arena, const json_t *written, struct schedule *out,
                        struct dq_error *err)
{
    const char *every = dq_json_text(written);
    struct time_span until = {0};
    if (!every)
        DQ_TRY(members_check(written, members, NULL, err));
    *out = (struct schedule){.is_declared = true,
                             .is_live = true,
                             .zone_name = member_text(written, "zone"),
                             .until = member_text(written, "until")};
    DQ_TRY(step_read(every ? every : member_text(written, "every"), &out->step, err));
    DQ_TRY(read_within(member_text(written, "within"), out, err));
    DQ_TRY(read_days(member_text(written, "days"), out, err));
    DQ_TRY(read_exceptions(arena, dq_json_member(written, "except"), out, err));
    if (out->until && !label_span(out->until, &until))
        return dq_fail(err, "'%s' does not read as a time, such as 2026-12-31", out->until);
    out->until_time = until.end;
    return out->zone_name ? zone_load(arena, out->zone_name, &out->zone, err) : DQ_OK;
}

/* --- Writing */

static void describe_days(struct buffer *out, unsigned days_off)
{
    const char *comma = "";
    for (int day = 0; day < DAYS_PER_WEEK; day++) {
        int first = day;
        if (days_off >> day & 1)
            continue;
        while (day + 1 < DAYS_PER_WEEK && !(days_off >> (day + 1) & 1))
            day++;
        buffer_printf(out, "%s%.3s", comma, weekday_names[first]);
        if (day > first)
            buffer_printf(out, "-%.3s", weekday_names[day]);
        comma = ",";
    }
}

static json_t *step_to_json(int64_t step)
{
    struct buffer text = {0};
    step_describe(&text, step);
    return dq_json_from_buffer(&text);
}

static json_t *exceptions_to_json(const struct schedule *schedule)
{
    json_t *dates = json_array();
    for (size_t i = 0; i < schedule->n_exceptions; i++) {
        struct buffer text = {0};
        format_date(&text, schedule->exceptions[i]);
        dq_json_collect(&dates, dq_json_from_buffer(&text));
    }
    return dates;
}

json_t *schedule_to_json(const struct schedule *schedule)
{
    struct buffer days = {0};
    if (schedule->days_off)
        describe_days(&days, schedule->days_off);
    bool is_known = schedule->step != 0;
    return json_pack("{so so so so so so}", "every",
                     is_known ? step_to_json(schedule->step) : json_null(), "days",
                     schedule->days_off ? dq_json_from_buffer(&days) : json_null(), "zone",
                     dq_json_from_text(schedule->zone_name), "within",
                     is_known ? step_to_json(schedule->within) : json_null(), "except",
                     exceptions_to_json(schedule), "until", dq_json_from_text(schedule->until));
}

void schedule_describe(struct buffer *out, const struct schedule *schedule)
{
    buffer_puts(out, "every ");
    step_describe(out, schedule->step);
    if (schedule->days_off) {
        buffer_puts(out, " on ");
        describe_days(out, schedule->days_off);
    }
    if (schedule->zone_name)
        buffer_printf(out, " in %s", schedule->zone_name);
    buffer_puts(out, ", within ");
    step_describe(out, schedule->within);
    for (size_t i = 0; i < schedule->n_exceptions; i++) {
        buffer_puts(out, i == 0 ? ", except " : " ");
        format_date(out, schedule->exceptions[i]);
    }
    if (schedule->until)
        buffer_printf(out, ", until %s", schedule->until);
}

/* --- Days off */

bool schedule_skips_day(const struct schedule *schedule, int64_t day)
{
    return (schedule->days_off >> (iso_weekday(day) - 1) & 1) ||
           (schedule->n_exceptions > 0 &&
            bsearch(&day, schedule->exceptions, schedule->n_exceptions, sizeof day, compare_days));
}

/* A longer silence is an outage, and says nothing of any one day. */
void weekdays_count(struct weekday_tally *tally, int64_t earlier, int64_t later, int64_t change)
{
    if (later <= earlier)
        return;
    tally->kept[iso_weekday(later) - 1] += change;
    for (int64_t day = earlier + 1; later - earlier < DAYS_PER_WEEK && day < later; day++)
        tally->skipped[iso_weekday(day) - 1] += change;
}

unsigned weekdays_off(const struct weekday_tally *tally)
{
    unsigned days_off = 0;
    for (int day = 0; day < DAYS_PER_WEEK; day++) {
        if (tally->skipped[day] >= weeks_to_learn(day) &&
            tally->skipped[day] / 3 >= tally->kept[day])
            days_off |= 1U << day;
    }
    return days_off == WHOLE_WEEK ? 0 : days_off;
}
