#include "engine/expr/clock.h"

int64_t tick_of(const struct type *type)
{
    if (type->id == TYPE_DATE)
        return NANOS_PER_DAY;
    return type->id == TYPE_TIME ? 1 : NANOS_PER_SECOND / ticks_per_second(type->unit);
}

dq_status clock_of(struct arena *arena, const struct type *type, struct clock *out,
                   struct dq_error *err)
{
    *out = (struct clock){.tick = tick_of(type)};
    return type->zone ? zone_load(arena, type->zone, &out->zone, err) : DQ_OK;
}

struct moment clock_read(const struct clock *clock, int64_t ticks)
{
    /* Beyond a billion years, where the calendar's arithmetic would overflow, time stands still. */
    const int64_t limit = INT64_C(1) << 55;
    struct moment moment = {.has_time = clock->tick != NANOS_PER_DAY};
    if (moment.has_time) {
        int64_t rate = NANOS_PER_SECOND / clock->tick, rest = ticks % rate;
        moment.seconds = DQ_MAX(-limit, DQ_MIN(ticks / rate - (rest < 0), limit));
        moment.nanos = (int32_t)((rest < 0 ? rest + rate : rest) * clock->tick);
    } else {
        int64_t days = limit / SECONDS_PER_DAY;
        moment.seconds = DQ_MAX(-days, DQ_MIN(ticks, days)) * SECONDS_PER_DAY;
    }
    if (clock->zone) {
        moment.has_offset = true;
        moment.offset = zone_offset(clock->zone, moment.seconds);
        moment.seconds += moment.offset;
    }
    return moment;
}

bool clock_ticks(const struct clock *clock, struct moment moment, int64_t *ticks)
{
    int64_t seconds = moment.seconds - (moment.has_offset ? moment.offset : 0);
    if (clock->zone && !moment.has_offset)
        zone_resolve(clock->zone, moment.seconds, &seconds);
    wide_int total =
        clock->tick == NANOS_PER_DAY
            ? floor_divide(seconds, SECONDS_PER_DAY)
            : (wide_int)seconds * (NANOS_PER_SECOND / clock->tick) + moment.nanos / clock->tick;
    *ticks = (int64_t)total;
    return total == *ticks;
}

dq_status zones_check(struct arena *arena, const struct type *type, struct dq_error *err)
{
    const struct zone *zone = NULL;
    for (size_t i = 0; i < type->n_fields; i++)
        DQ_TRY(zones_check(arena, &type->fields[i].type, err));
    return type->zone ? zone_load(arena, type->zone, &zone, err) : DQ_OK;
}
