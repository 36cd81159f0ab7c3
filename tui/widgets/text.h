/* Users' text on a terminal, and the signs and short phrases around it, for the commands and the
 * browser alike. */
#pragma once

#include "model/run/run.h"

/* Whether the locale's codeset is UTF-8. If not, signs and text fall back to ASCII. */
bool text_is_unicode(void);

/* Appends `text` so that it can only be seen, never obeyed: control and direction characters,
 * invalid bytes and what the locale cannot show become escapes such as \n, \x1b and \u202e.
 * Escaping escaped text changes nothing. */
void text_escape(struct buffer *out, struct bytes text);

/* The columns that escaped text takes. */
size_t text_width(struct bytes escaped);

/* The longest start of escaped text that takes at most `width` columns. */
struct bytes text_prefix(struct bytes escaped, size_t width);

/* Appends escaped text, cut with an ellipsis if it is wider than `width`; returns its width. */
size_t text_fit(struct buffer *out, struct bytes escaped, size_t width);

enum sign {
    SIGN_PASSED,
    SIGN_WARNED,
    SIGN_FAILED,
    SIGN_ERROR,
    SIGN_SKIPPED,
    SIGN_THIN,
    SIGN_MISSING,
    SIGN_LATE,
    SIGN_ANOMALY,
    SIGN_LOST,    /* failing rows went away unrepaired */
    SIGN_CHANGED, /* a rule or a schema was redefined */
    SIGN_WAIVED,
    SIGN_BETTER,
    SIGN_WORSE,
    SIGN_SAME,
    SIGN_ARROW, /* before, after; the only sign that is two columns wide in ASCII */
    SIGN_ELLIPSIS,
    SIGN_CRUMB,
    SIGN_LINE,
    SIGN_UP,
    SIGN_DOWN,
    SIGN_LEFT,
    SIGN_RIGHT,
    SIGN_MARK,
};

const char *text_sign(enum sign sign);
enum sign run_sign(enum run_status status);
enum sign rule_sign(enum rule_status status);

/* A bar of `share` (0 to 1) of `width` columns, unpadded; never empty for a share above 0. */
void text_bar(struct buffer *out, double share, size_t width);

/* One column of a sparkline, for a share from 0 to 1. */
const char *text_spark(double share);

struct phrase {
    char text[40];
};

/* "just now", "4m ago", "2h ago", "3d ago". Both times are in seconds. */
struct phrase text_ago(int64_t then, int64_t now);
struct phrase text_age(int64_t then, int64_t now); /* the same in short: "3h" */

/* "17.9%"; never "0.0%" or "100%" unless it is exactly that; "" if a count is unknown. */
struct phrase text_percent(int64_t part, int64_t whole);

/* "14,605", or "-" for COUNT_UNKNOWN. */
struct phrase text_count(int64_t count);

/* "1 row", "14,605 rows": for a short noun whose plural takes an s. */
struct phrase text_counted(int64_t count, const char *noun);

/* "35 ms", "1.2 s", "4m 10s". */
struct phrase text_duration(int64_t milliseconds);

/* "912 B", "1.4 MB". */
struct phrase text_size(int64_t bytes);
