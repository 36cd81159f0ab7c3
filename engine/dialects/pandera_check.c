#include "engine/dialects/pandera_check.h"

#include <inttypes.h>

#include "model/base/calendar.h"
#include "model/base/literal.h"

const struct pandera_check pandera_checks[] = {
    {.name = "equal_to", .alias = "eq", .params = {"value"}},
    {.name = "not_equal_to", .alias = "ne", .params = {"value"}, .is_negative = true},
    {.name = "greater_than", .alias = "gt", .params = {"min_value"}},
    {.name = "greater_than_or_equal_to", .alias = "ge", .params = {"min_value"}},
    {.name = "less_than", .alias = "lt", .params = {"max_value"}},
    {.name = "less_than_or_equal_to", .alias = "le", .params = {"max_value"}},
    {.name = "in_range",
     .alias = "between",
     .arguments = PANDERA_RANGE,
     .params = {"min_value", "max_value", "include_min", "include_max"}},
    {.name = "isin", .arguments = PANDERA_LIST, .params = {"allowed_values"}},
    {.name = "notin",
     .arguments = PANDERA_LIST,
     .params = {"forbidden_values"},
     .is_negative = true},
    {.name = "str_matches", .arguments = PANDERA_REGEX, .params = {"pattern"}},
    {.name = "str_contains", .arguments = PANDERA_REGEX, .params = {"pattern"}},
    {.name = "str_startswith", .arguments = PANDERA_TEXT, .params = {"string"}},
    {.name = "str_endswith", .arguments = PANDERA_TEXT, .params = {"string"}},
    {.name = "str_length",
     .arguments = PANDERA_LENGTH,
     .params = {"exact_value", "min_value", "max_value"}},
    {.name = "unique_values_eq", .arguments = PANDERA_LIST, .params = {"values"}},
    {0},
};

const struct pandera_check *pandera_check_find(struct bytes name)
{
    for (const struct pandera_check *check = pandera_checks; check->name; check++) {
        if (bytes_are(name, check->name) || (check->alias && bytes_are(name, check->alias)))
            return check;
    }
    return NULL;
}

static void format_timedelta(struct buffer *out, int64_t nanos)
{
    int64_t days = floor_divide(nanos, NANOS_PER_DAY);
    buffer_printf(out, "%" PRId64 " days %s", days, days < 0 ? "+" : "");
    format_time_of_day(out, (nanos % NANOS_PER_DAY + NANOS_PER_DAY) % NANOS_PER_DAY);
}

static void format_value(struct buffer *out, const json_t *value, const char *type)
{
    wide_int nanos = 0;
    if (!dq_json_is_text(value))
        literal_format(out, value);
    else if (type && strncmp(type, "Duration", strlen("Duration")) == 0 &&
             parse_duration(dq_json_bytes(value), &nanos) && nanos == (int64_t)nanos)
        format_timedelta(out, (int64_t)nanos);
    else
        dq_json_write_plain(out, value);
}

void pandera_check_format(struct buffer *out, const struct pandera_check *check,
                          const json_t *params, const char *type)
{
    const json_t *first = dq_json_member(params, check->params[0]);
    bool quoted = check->arguments == PANDERA_TEXT || check->arguments == PANDERA_REGEX;
    buffer_printf(out, "%s(%s", check->name, quoted ? "'" : "");
    if (check->arguments == PANDERA_RANGE || (check->arguments == PANDERA_LENGTH && !first)) {
        format_value(out, dq_json_member(params, "min_value"), type);
        buffer_puts(out, ", ");
        format_value(out, dq_json_member(params, "max_value"), type);
    } else {
        format_value(out, first, type);
    }
    buffer_puts(out, quoted ? "')" : ")");
}
