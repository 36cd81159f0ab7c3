/* Whether the sources of the runs in sight are still what those runs saw. Hashing takes as long as
 * reading, so it is done in the background, one run at a time, and remembered. */
#pragma once

#include "tui/widgets/styled.h"

struct browser;

struct sources {
    struct buffer known;
    struct job *job;
};

/* Starts on the next run in sight that is unchecked, or was checked long before the last key. */
void sources_advance(struct browser *browser);

/* "unchanged", "changed", "unreachable", "none", "not asked" for one that is not looked at, or an
 * ellipsis until it is known. */
void source_state(const struct browser *browser, int64_t run, struct styled *out);

void sources_forget(struct sources *sources);
