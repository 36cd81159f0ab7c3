/* A table-driven matcher for small regular patterns on lines of ASCII, several times as fast as
 * PCRE2 on short values. It only says whether there is a match, and never backtracks. */
#pragma once

#include "engine/expr/regex/pattern.h"

struct automaton; /* one allocation: free() it */

/* `*out` is NULL if the pattern is irregular or needs too many states. */
DQ_CHECKED dq_status automaton_build(const struct pattern *pattern, struct automaton **out,
                                     struct dq_error *err);

enum { AUTOMATON_UNDECIDED = 2 }; /* it met a newline or a character beyond ASCII */

/* Sets each verdict to 0, 1 or AUTOMATON_UNDECIDED; false if memory runs out. `room` is empty at
 * first, and serves one thread for any number of automata. */
DQ_CHECKED bool automaton_run(const struct automaton *automaton, struct buffer *room,
                              const struct bytes *texts, size_t count, uint8_t *verdicts);
