#include "model/base/period.h"

#include <ctype.h>
#include <strings.h>

static const struct period_unit {
    const char *brief, *word;
    int months;
    int64_t nanos;
} period_units[] = {
    {"y", "year", 12, 0},
    {"q", "quarter", 3, 0},
    {"mo", "month", 1, 0},
    {"w", "week", 0, 7 * NANOS_PER_DAY},
    {"d", "day", 0, NANOS_PER_DAY},
    {"h", "hour", 0, 3600 * NANOS_PER_SECOND},
    {"m", "minute", 0, 60 * NANOS_PER_SECOND},
    {"s", "second", 0, NANOS_PER_SECOND},
    {"ms", "millisecond", 0, 1000000},
    {"us", "microsecond", 0, 1000},
    {"ns", "nanosecond", 0, 1},
};

static const struct period_unit *find_unit(struct bytes name)
{
    size_t singular = name.size - (name.size > 0 && (name.data[name.size - 1] | 0x20) == 's');
    for (size_t i = 0; i < DQ_COUNT(period_units); i++) {
        const struct period_unit *unit = &period_units[i];
        if (bytes_are(name, unit->brief) ||
            (singular == strlen(unit->word) && strncasecmp(name.data, unit->word, singular) == 0))
            return unit;
    }
    return NULL;
}

/* Takes the leading characters of a class, and the spaces after them. */
static struct bytes take_run(struct bytes *text, int (*belongs)(int))
{
    struct bytes run = {text->data, 0};
    while (run.size < text->size && belongs((unsigned char)run.data[run.size]))
        run.size++;
    bytes_skip(text, run.size);
    while (text->size > 0 && *text->data == ' ')
        bytes_skip(text, 1);
    return run;
}

bool parse_period(struct bytes text, struct period *out)
{
    enum { MONTHS_LIMIT = 1200000 };
    *out = (struct period){0};
    int sign = text.size > 0 && *text.data == '-' && bytes_skip(&text, 1) ? -1 : 1;
    size_t parts = 0;
    do {
        struct bytes digits = take_run(&text, isdigit);
        const struct period_unit *unit = find_unit(take_run(&text, isalpha));
        int64_t count = 1;
        bool counted = digits.size > 0 ? parse_int64(digits, &count) : parts == 0 && text.size == 0;
        if (!unit || !counted || ++parts > DQ_COUNT(period_units) ||
            (unit->months && count > MONTHS_LIMIT))
            return false;
        out->months += sign * count * unit->months;
        out->nanos += (wide_int)(sign * count) * unit->nanos;
        out->in_weeks = parts == 1 && *unit->brief == 'w';
    } while (text.size > 0);
    return true;
}
