/* Functions of dates and times, on the wall clock of their zone. */
#include <time.h>

#include "engine/expr/bind.h"
#include "engine/expr/clock.h"
#include "engine/expr/evaluate.h"

/* A node's data. */
struct time_setting {
    struct clock clock; /* of the first argument */
    struct period period;
    const char *format;
};

static dq_status new_setting(struct binder *binder, struct node *node, struct time_setting **out)
{
    if (!(node->data = *out = ARENA_NEW(binder->arena, struct time_setting, 1)))
        return dq_no_memory(binder->err);
    return clock_of(binder->arena, &node->args[0]->type, &(*out)->clock, binder->err);
}

static dq_status prepare_clock(struct binder *binder, struct node *node)
{
    struct time_setting *setting = NULL;
    return new_setting(binder, node, &setting);
}

static struct moment moment_of(const struct call *call, const union value *in)
{
    return clock_read(&((const struct time_setting *)call->node->data)->clock, in->integer);
}

/* A time that the wall shows twice keeps the offset that it came from. */
static bool give_moment(struct call *call, struct moment moment, union value *out)
{
    const struct clock *clock = &((const struct time_setting *)call->node->data)->clock;
    moment.has_offset =
        clock->zone && zone_offset(clock->zone, moment.seconds - moment.offset) == moment.offset;
    return clock_ticks(clock, moment, &out->integer) || call_fault(call, TOO_LARGE);
}

/* --- Parts */

enum time_part {
    YEAR,
    QUARTER,
    MONTH,
    DAY,
    DAY_OF_YEAR,
    WEEKDAY,
    WEEK,
    DATE,
    HOUR,
    MINUTE,
    SECOND,
    MILLISECOND,
    MICROSECOND,
    NANOSECOND,
    TIME
};

static int64_t part_of_date(int64_t days, enum time_part part)
{
    if (part >= DAY_OF_YEAR)
        return part == DATE      ? days
               : part == WEEK    ? iso_week_of(days).week
               : part == WEEKDAY ? iso_weekday(days)
                                 : day_of_year(days);
    struct civil_date date = civil_from_days(days);
    return part == YEAR      ? date.year
           : part == QUARTER ? (date.month + 2) / 3
           : part == MONTH   ? date.month
                             : date.day;
}

static bool read_part(struct call *call, const union value *in, union value *out)
{
    struct moment moment = moment_of(call, in);
    int64_t second = moment_second_of_day(moment);
    const int64_t of_time[] = {[HOUR] = second / 3600,
                               [MINUTE] = second / 60 % 60,
                               [SECOND] = second % 60,
                               [MILLISECOND] = moment.nanos / 1000000,
                               [MICROSECOND] = moment.nanos / 1000,
                               [NANOSECOND] = moment.nanos,
                               [TIME] = second * NANOS_PER_SECOND + moment.nanos};
    enum time_part part = (enum time_part)call->node->variant;
    out->integer = part < HOUR ? part_of_date(moment_days(moment), part) : of_time[part];
    return true;
}

static dq_status prepare_part(struct binder *binder, struct node *node)
{
    struct node *value = node->args[0];
    enum type_id id = value->type.id, partial = node->variant < HOUR ? TYPE_DATE : TYPE_TIME;
    if (type_is_text(&value->type) && node->type.id == partial) {
        DQ_TRY(coerce_text(binder, &value, &node->type));
        DQ_TRY(convert_node(binder, &value, &node->type, CONVERT_WRITTEN, true));
        *node = *value;
        return DQ_OK;
    }
    if (id != TYPE_DATETIME && id != partial)
        return refuse_argument(binder, node, 0,
                               partial == TYPE_DATE ? "a Date or a Datetime"
                                                    : "a Time or a Datetime");
    return prepare_clock(binder, node);
}

static bool make_date(struct call *call, const union value *in, union value *out)
{
    enum { YEAR_LIMIT = 262142 }; /* polars' */
    (void)call;
    struct civil_date date = {in[0].integer, (int)in[1].integer, (int)in[2].integer};
    if (date.year < -YEAR_LIMIT || date.year > YEAR_LIMIT || date.month != in[1].integer ||
        date.day != in[2].integer || !civil_date_exists(date))
        return false;
    out->integer = days_from_civil(date);
    return true;
}

static bool seconds_of(struct call *call, const union value *in, union value *out)
{
    int64_t tick = tick_of(call->args->type), rate = NANOS_PER_SECOND / tick;
    out->real =
        rate ? (double)in->integer / (double)rate : (double)in->integer * (double)SECONDS_PER_DAY;
    return true;
}

/* --- Periods */

static int64_t months_of(struct civil_date date)
{
    return (date.year - 1970) * 12 + date.month - 1;
}

static struct civil_date first_of_month(int64_t months)
{
    int64_t years = floor_divide(months, 12);
    return (struct civil_date){1970 + years, (int)(months - years * 12) + 1, 1};
}

static struct moment start_of_period(struct moment moment, const struct period *period)
{
    if (period->months) {
        int64_t months = months_of(civil_from_days(moment_days(moment)));
        months = floor_divide(months, period->months) * period->months;
        moment.seconds = days_from_civil(first_of_month(months)) * SECONDS_PER_DAY;
        moment.nanos = 0;
        return moment;
    }
    int64_t origin = period->in_weeks ? 4 * SECONDS_PER_DAY : 0; /* the first Monday */
    wide_int past =
        ((wide_int)(moment.seconds - origin) * NANOS_PER_SECOND + moment.nanos) % period->nanos;
    past += past < 0 ? period->nanos : 0;
    moment.seconds -= (int64_t)past / NANOS_PER_SECOND;
    moment.nanos -= (int32_t)((int64_t)past % NANOS_PER_SECOND);
    if (moment.nanos < 0) {
        moment.seconds--;
        moment.nanos += NANOS_PER_SECOND;
    }
    return moment;
}

static dq_status read_period(struct binder *binder, const struct node *text, struct period *out)
{
    const char *spelled = NULL;
    DQ_TRY(constant_text(binder, text, &spelled));
    if (!parse_period(bytes_of(spelled), out) || (out->months > 0) == (out->nanos > 0) ||
        out->nanos > INT64_MAX)
        return dq_fail(binder->err, "'%s' is no period, such as 15m, 1d or 3mo", spelled);
    return DQ_OK;
}

static dq_status prepare_period(struct binder *binder, struct node *node)
{
    struct time_setting *setting = NULL;
    DQ_TRY(new_setting(binder, node, &setting));
    return read_period(binder, node->args[1], &setting->period);
}

static dq_status prepare_truncation(struct binder *binder, struct node *node)
{
    struct node *period = node->args[0];
    node->args[0] = node->args[1];
    node->args[1] = period;
    node->type = node->args[0]->type;
    return prepare_period(binder, node);
}

static bool truncate_moment(struct call *call, const union value *in, union value *out)
{
    const struct time_setting *setting = call->node->data;
    return give_moment(call, start_of_period(moment_of(call, in), &setting->period), out);
}

static bool has_resolution(struct call *call, const union value *in, union value *out)
{
    const struct time_setting *setting = call->node->data;
    struct moment moment = moment_of(call, in), start = start_of_period(moment, &setting->period);
    out->boolean = moment.seconds == start.seconds && moment.nanos == start.nanos;
    return true;
}

static bool add_months(struct call *call, const union value *in, union value *out)
{
    if (in[1].integer != (int32_t)in[1].integer)
        return call_fault(call, TOO_LARGE);
    struct moment moment = moment_of(call, in);
    struct civil_date from = civil_from_days(moment_days(moment));
    struct civil_date to = first_of_month(months_of(from) + in[1].integer);
    for (to.day = from.day; !civil_date_exists(to);)
        to.day--;
    moment.seconds = days_from_civil(to) * SECONDS_PER_DAY + moment_second_of_day(moment);
    return give_moment(call, moment, out);
}

static bool count_periods(struct call *call, const union value *in, union value *out)
{
    const struct time_setting *setting = call->node->data;
    wide_int count = (wide_int)in->integer * setting->clock.tick / setting->period.nanos;
    out->integer = (int64_t)count;
    return out->integer == count || call_fault(call, TOO_LARGE);
}

static dq_status prepare_difference(struct binder *binder, struct node *node)
{
    struct node *unit = node->args[0];
    DQ_TRY(bind_meaning(binder, "{3} - {2}", node->args, &node->args[0]));
    node->args[1] = unit;
    node->n_args = 2;
    if (node->args[0]->type.id != TYPE_DURATION)
        return refuse_argument(binder, node, 0, "dates or times");
    DQ_TRY(prepare_period(binder, node));
    if (((const struct time_setting *)node->data)->period.months)
        return dq_fail(binder->err, "date_diff counts in units of a fixed length, up to weeks");
    return DQ_OK;
}

/* --- Zones and the present */

static dq_status prepare_at_zone(struct binder *binder, struct node *node)
{
    struct node *value = node->args[0];
    struct type type = {TYPE_DATETIME, .unit = value->type.unit ? value->type.unit : UNIT_MICRO};
    const struct zone *zone = NULL;
    DQ_TRY(constant_text(binder, node->args[1], &type.zone));
    DQ_TRY(zone_load(binder->arena, type.zone, &zone, binder->err));
    DQ_TRY(convert_node(binder, &value, &type, CONVERT_WRITTEN, true));
    *node = *value;
    return DQ_OK;
}

static dq_status prepare_now(struct binder *binder, struct node *node)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    binder->whole->reads_clock = true;
    return become_constant(
        binder, node, &(struct type){TYPE_DATETIME, .unit = UNIT_MICRO, .zone = "UTC"},
        &(union value){.integer = now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000});
}

/* --- Formats */

static dq_status prepare_format(struct binder *binder, struct node *node)
{
    struct time_setting *setting = NULL;
    bool has_offset = false;
    DQ_TRY(new_setting(binder, node, &setting));
    DQ_TRY(constant_text(binder, node->args[1], &setting->format));
    DQ_TRY(time_format_check(setting->format, &has_offset, binder->err));
    if (node->function->gives == TYPE_ANY)
        node->type =
            (struct type){TYPE_DATETIME, .unit = UNIT_MICRO, .zone = has_offset ? "UTC" : NULL};
    return DQ_OK;
}

static bool read_moment(struct call *call, const union value *in, union value *out)
{
    const struct time_setting *setting = call->node->data;
    struct moment moment;
    if (parse_moment_as(in->text, setting->format, &moment))
        return ticks_from_seconds(moment.seconds - moment.offset, moment.nanos, UNIT_MICRO,
                                  &out->integer);
    return call->node->function->can_fail &&
           call_fault(call, "a text does not fit the format of strptime");
}

static bool fits_format(struct call *call, const union value *in, union value *out)
{
    const struct time_setting *setting = call->node->data;
    struct moment moment;
    out->boolean = parse_moment_as(in->text, setting->format, &moment);
    return true;
}

static bool write_moment(struct call *call, const union value *in, union value *out)
{
    (void)out;
    format_moment_as(call->text, moment_of(call, in),
                     ((const struct time_setting *)call->node->data)->format);
    return true;
}

#define PART(part, type)                                                                           \
    {ANYTHING}, type, .scalar = read_part, .variant = (part), .prepare = prepare_part
#define FORMAT(first, function)                                                                    \
    .takes = {first, TEXT | CONSTANT}, .scalar = (function), .prepare = prepare_format,            \
    .checks_constants = true

const struct function time_functions[] = {
    {"year", PART(YEAR, TYPE_INT64)},
    {"quarter", PART(QUARTER, TYPE_INT64)},
    {"month", PART(MONTH, TYPE_INT64)},
    {"day", PART(DAY, TYPE_INT64)},
    {"day_of_year", PART(DAY_OF_YEAR, TYPE_INT64)},
    {"weekday", PART(WEEKDAY, TYPE_INT64)},
    {"week", PART(WEEK, TYPE_INT64)},
    {"hour", PART(HOUR, TYPE_INT64)},
    {"minute", PART(MINUTE, TYPE_INT64)},
    {"second", PART(SECOND, TYPE_INT64)},
    {"millisecond", PART(MILLISECOND, TYPE_INT64)},
    {"microsecond", PART(MICROSECOND, TYPE_INT64)},
    {"nanosecond", PART(NANOSECOND, TYPE_INT64)},
    {"date", PART(DATE, TYPE_DATE)},
    {"time", PART(TIME, TYPE_TIME)},
    {"make_date", {WHOLE_NUMBER, WHOLE_NUMBER, WHOLE_NUMBER}, TYPE_DATE, .scalar = make_date},
    {"epoch", {TEMPORAL}, TYPE_FLOAT64, .scalar = seconds_of},
    {"date_trunc",
     {TEXT | CONSTANT, MOMENT},
     .scalar = truncate_moment,
     .can_fail = true,
     .prepare = prepare_truncation,
     .checks_constants = true},
    {"has_resolution",
     {TEMPORAL, TEXT | CONSTANT},
     TYPE_BOOLEAN,
     .scalar = has_resolution,
     .prepare = prepare_period,
     .checks_constants = true},
    {"add_months",
     {MOMENT, WHOLE_NUMBER},
     .scalar = add_months,
     .can_fail = true,
     .prepare = prepare_clock},
    {"date_diff",
     {TEXT | CONSTANT, ANYTHING, ANYTHING},
     TYPE_INT64,
     .scalar = count_periods,
     .can_fail = true,
     .prepare = prepare_difference},
    {"at_zone", {MOMENT, TEXT | CONSTANT}, .prepare = prepare_at_zone, .checks_constants = true},
    {"now", .prepare = prepare_now},
    {"today", .means = "date(now())"},
    {"strptime", FORMAT(TEXT, read_moment), .can_fail = true},
    {"try_strptime", FORMAT(TEXT, read_moment)},
    {"strptime_matches", FORMAT(TEXT, fits_format), .gives = TYPE_BOOLEAN},
    {"strftime", FORMAT(TEMPORAL, write_moment), .gives = TYPE_STRING},
    {0},
};
