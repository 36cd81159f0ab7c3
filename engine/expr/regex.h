/* Regular expressions in the dialects of docs/expressions.md, over valid UTF-8. */
#pragma once

#include "model/base/buffer.h"

enum regex_dialect { REGEX_RUST, REGEX_PYTHON, REGEX_ASCII, REGEX_PCRE };
enum regex_anchor { REGEX_ANYWHERE, REGEX_AT_START, REGEX_WHOLE };

#define REGEX_GAVE_UP "the regex backtracks too much: it was stopped at PCRE2's match limit"

struct regex; /* immutable, so threads share it */

DQ_CHECKED dq_status regex_compile(struct bytes pattern, enum regex_dialect dialect,
                                   enum regex_anchor anchor, struct regex **out,
                                   struct dq_error *err);
void regex_free(struct regex *regex);
size_t regex_group_count(const struct regex *regex);

/* One thread's memory for matching any regex. */
struct regex_matcher;

struct regex_matcher *regex_matcher_new(void); /* NULL if memory runs out */
void regex_matcher_free(struct regex_matcher *matcher);

/* Sets each `matches[i]` to 0 or 1; it is arbitrary where `wanted` (optional) is 0. DQ_INVALID
 * means that the pattern backtracked past the limits. */
DQ_CHECKED dq_status regex_test(const struct regex *regex, struct regex_matcher *matcher,
                                const struct bytes *texts, const uint8_t *wanted, size_t count,
                                uint8_t *matches, struct dq_error *err);

enum { REGEX_GROUPS = 10 };

/* The first match at or after byte `start`, then its first groups. `data` is NULL for what did not
 * match. */
DQ_CHECKED dq_status regex_find(const struct regex *regex, struct regex_matcher *matcher,
                                struct bytes text, size_t start, struct bytes groups[REGEX_GROUPS],
                                struct dq_error *err);
