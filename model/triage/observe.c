#include "model/triage/observe.h"

#include <stdio.h>

#include "model/base/calendar.h"
#include "model/triage/label.h"

struct observation observe_label(const char *label, const struct measures *measures)
{
    struct observation observation = {.label = label, .measures = measures, .is_peer = true};
    struct label_date date;
    if (label_time(label, &date.seconds) || label_find_date(label, &date)) {
        observation.origin = date.seconds;
        observation.at = (double)date.seconds / SECONDS_PER_DAY;
        observation.weekday = iso_weekday(floor_divide(date.seconds, SECONDS_PER_DAY));
    }
    return observation;
}

static bool number_names_time(int64_t number, int64_t seconds)
{
    int64_t days = floor_divide(seconds, SECONDS_PER_DAY);
    struct civil_date date = civil_from_days(days);
    int64_t year_month = date.year * 100 + date.month, weekday = iso_weekday(days);
    const int64_t parts[] = {date.year,
                             (date.month + 2) / 3,
                             date.month,
                             iso_week_of(days).week,
                             date.day,
                             day_of_year(days),
                             weekday,
                             weekday - 1,
                             weekday % 7 + 1,
                             year_month,
                             year_month * 100 + date.day,
                             (seconds - days * SECONDS_PER_DAY) / SECONDS_PER_HOUR};
    for (size_t i = 0; i < DQ_COUNT(parts); i++) {
        if (number == parts[i])
            return true;
    }
    return false;
}

bool text_names_time(struct bytes text, int64_t seconds)
{
    int64_t days = floor_divide(seconds, SECONDS_PER_DAY), number = 0;
    char spelled[48];
    struct time_span span;
    if (parse_int64(text, &number))
        return number_names_time(number, seconds);
    snprintf(spelled, sizeof spelled, "%.*s", (int)text.size, text.data);
    return (text.size >= 3 &&
            (strncasecmp(spelled, month_names[civil_from_days(days).month - 1], text.size) == 0 ||
             strncasecmp(spelled, weekday_names[iso_weekday(days) - 1], text.size) == 0)) ||
           (label_span(spelled, &span) && span.first <= seconds && seconds <= span.end);
}
