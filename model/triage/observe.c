#include "model/triage/observe.h"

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
