/* What the detectors share: ranking their surprises, and putting one into words. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "model/base/calendar.h"
#include "model/watch/detectors.h"

bool detection_offer(struct detection *detection, struct surprise surprise)
{
    const struct surprise *held = &detection->surprise;
    if (surprise.is_news != held->is_news ? held->is_news : surprise.strength <= held->strength)
        return false;
    detection->surprise = surprise;
    return surprise.strength > 1;
}

/* The least change is from none to 1%, or from 50% to 60%. */
void share_probe_init(struct probe *probe, struct reading share, double out_of)
{
    *probe = (struct probe){
        .scale.is_of_shares = true, .now = share, .noise = 0.5 / sqrt(out_of), .least = 0.1};
}

static void write_offset(struct figure *out, double seconds)
{
    static const struct {
        double seconds;
        char letter;
    } units[] = {{SECONDS_PER_DAY * 365.25, 'y'}, {SECONDS_PER_DAY, 'd'}, {3600, 'h'}, {60, 'm'}};
    size_t i = 0;
    while (i + 1 < DQ_COUNT(units) && fabs(seconds) < 2 * units[i].seconds &&
           (seconds == 0 || fmod(seconds, units[i].seconds) != 0))
        i++;
    snprintf(out->text, sizeof out->text, "%+.4g%c",
             round(10 * seconds / units[i].seconds) / 10 + 0.0, units[i].letter);
}

struct figure figure_of(enum unit unit, double value)
{
    struct figure figure;
    double size = fabs(value);
    if (unit == UNIT_OF_SHARE) {
        int decimals = value == 0 || (value >= 0.0995 && value < 0.995) || value == 1 ? 0 : 1;
        snprintf(figure.text, sizeof figure.text, "%.*f%%", decimals, 100 * value);
    } else if (unit == UNIT_OF_OFFSET) {
        write_offset(&figure, value);
    } else if (unit == UNIT_OF_MOMENT && size < 1e12) {
        struct buffer text = {0};
        format_datetime(&text, llround(value), UNIT_SECOND, false);
        snprintf(figure.text, sizeof figure.text, "%s", buffer_text(&text));
        buffer_free(&text);
    } else if ((unit == UNIT_OF_COUNT || size >= 1000) && size < 1e18) {
        snprintf(figure.text, sizeof figure.text, "%s", format_count(llround(value)).text);
    } else {
        snprintf(figure.text, sizeof figure.text, "%.*g", size >= 100 ? 4 : 3, value);
    }
    return figure;
}

static json_t *rounded_json(enum unit unit, double value)
{
    char text[32];
    if (!isfinite(value))
        return json_null();
    if ((unit == UNIT_OF_COUNT || fabs(value) >= 1e4 || value == trunc(value)) &&
        fabs(value) < 1e18)
        return json_integer(llround(value));
    snprintf(text, sizeof text, "%.4g", value);
    return dq_json_from_number_text(bytes_of(text));
}

void detection_describe(struct detection *detection, enum unit unit, double value,
                        struct reading usual, const char *after, const char *format, ...)
{
    char start[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(start, sizeof start, format, arguments);
    va_end(arguments);
    struct figure low = figure_of(unit, usual.low), high = figure_of(unit, usual.high);
    bool is_one = strcmp(low.text, high.text) == 0,
         is_none = unit == UNIT_OF_SHARE && usual.high == 0;
    if (unit == UNIT_OF_SHARE)
        low.text[strlen(low.text) - 1] = '\0';
    detection->words =
        arena_printf(detection->arena, "%s (%s %s%s%s%s)", start,
                     detection->is_pair ? "was" : "usually", is_one ? "" : low.text,
                     is_one ? "" : " to ", is_none ? "none" : high.text, is_none ? "" : after);
    detection->value = arena_keep(detection->arena, rounded_json(unit, value));
    detection->usual = arena_keep(detection->arena, json_pack("[oo]", rounded_json(unit, usual.low),
                                                              rounded_json(unit, usual.high)));
}
