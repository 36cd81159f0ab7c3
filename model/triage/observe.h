/* A partition as the detectors see it: its measures, and what its label says of time. */
#pragma once

#include "model/watch/baseline.h"

/* For a label with no time in it, `origin` is 0 and the caller sets `at`. */
struct observation observe_label(const char *label, const struct measures *measures);

/* Whether a value is that time's year, month, weekday or the like, as a number or in words. */
bool text_names_time(struct bytes text, int64_t seconds);
