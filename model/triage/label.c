#include "model/triage/label.h"

#include <ctype.h>
#include <strings.h>

#include "model/base/encodings.h"
#include "model/triage/step.h"

/* A year is divided in one of three ways, and the field PART counts those parts. */
enum { YEAR, PART, DAY, HOUR, MINUTE, SECOND, FIELDS };
enum division { MONTHS, WEEKS, QUARTERS };

static const struct {
    char letter;
    const char *key;
    size_t width;
    int64_t step;
} divisions[] = {
    [MONTHS] = {.width = 2, .step = -1},
    [WEEKS] = {'W', "week=", 2, 7 * SECONDS_PER_DAY},
    [QUARTERS] = {'Q', "quarter=", 1, -3},
};

enum { LONGEST_TIME = 256 };

/* One time as it is written, and where its numbers are. */
struct spelling {
    char text[LONGEST_TIME];
    enum division division;
    int value[FIELDS];
    size_t at[FIELDS], width[FIELDS];
    int n_fields;
    int64_t offset; /* seconds east of UTC */
    bool has_offset;
};

/* --- Reading */

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

static int digits_value(const char *text, size_t width)
{
    int value = 0;
    for (size_t i = 0; i < width; i++)
        value = value * 10 + (text[i] - '0');
    return value;
}

/* The size of the next character if it is one of `set`, else 0. Hive and URLs write ':' as %3A. */
static size_t sign_length(const char *text, const char *set)
{
    char sign = 0;
    size_t size = percent_decode_one(text, &sign);
    return sign && strchr(set, sign) ? size : 0;
}

/* The length of a leading "dt=" or "scheduled__". */
static size_t prefix_length(const char *text)
{
    size_t size = strcspn(text, "0123456789");
    bool keyed = size >= 2 && (text[size - 1] == '=' || memcmp(text + size - 2, "__", 2) == 0);
    return keyed ? size : 0;
}

/* After a colon, a minus sign starts an offset. */
static size_t separator_length(const char *text, bool after_colon)
{
    size_t slash = sign_length(text, "/");
    if (slash)
        return slash + prefix_length(text + slash);
    return sign_length(text, after_colon ? ":" : "-_.Tt :");
}

/* Lengthens `*gap`, the separator after the year, by the letter of a week or a quarter. */
static enum division read_division(const char *text, size_t *gap)
{
    for (enum division division = WEEKS; division <= QUARTERS; division++) {
        const char *key = divisions[division].key;
        if (toupper((unsigned char)text[*gap]) == divisions[division].letter) {
            ++*gap;
            return division;
        }
        if (*gap > strlen(key) && strncasecmp(text + *gap - strlen(key), key, strlen(key)) == 0)
            return division;
    }
    return MONTHS;
}

/* Returns where the fields end. */
static const char *read_fields(struct spelling *out)
{
    const char *text = out->text;
    size_t at = prefix_length(text);
    bool after_colon = false;
    for (int field = YEAR; field < (out->division == QUARTERS ? DAY : FIELDS); field++) {
        size_t gap = field == YEAR ? 0 : separator_length(text + at, after_colon);
        if (field == PART)
            out->division = read_division(text + at, &gap);
        size_t digits = count_digits(text + at + gap), width = field == YEAR ? 4 : 2;
        if (field == PART)
            width = divisions[out->division].width;
        if ((gap > 0 && digits == 1) || (field == DAY && out->division == WEEKS))
            width = 1;
        if (digits < width)
            break;
        after_colon = sign_length(text + at, ":");
        out->at[field] = at + gap;
        out->width[field] = width;
        out->value[field] = digits_value(text + at + gap, width);
        out->n_fields++;
        at += gap + width;
    }
    return text + at;
}

/* Whether `rest` is nothing, Z, +01, +0100 or +01:00. */
static bool read_offset(const char *rest, int64_t *offset)
{
    if (*rest == '\0' || strcasecmp(rest, "Z") == 0)
        return true;
    const char *hours = rest + sign_length(rest, "+-");
    if (hours == rest || count_digits(hours) < 2)
        return false;
    const char *minutes = hours + 2 + sign_length(hours + 2, ":");
    size_t width = count_digits(minutes);
    if (minutes[width] != '\0' || (width != 2 && hours[2] != '\0'))
        return false;
    *offset = digits_value(hours, 2) * 3600 + digits_value(minutes, width) * 60;
    *offset *= sign_length(rest, "-") ? -1 : 1;
    return true;
}

/* False if there is no such day. */
static bool spelling_day(const struct spelling *spelling, int64_t *day)
{
    const int *value = spelling->value;
    if (spelling->division == WEEKS)
        return value[DAY] >= 1 && value[DAY] <= 7 &&
               days_from_iso_week((struct iso_week){value[YEAR], value[PART]}, value[DAY], day);
    int month = spelling->division == QUARTERS ? value[PART] * 3 - 2 : value[PART];
    struct civil_date date = {value[YEAR], month, value[DAY]};
    *day = civil_date_exists(date) ? days_from_civil(date) : 0;
    return civil_date_exists(date);
}

static bool read_spelling(struct bytes text, struct spelling *out, int64_t *seconds)
{
    *out = (struct spelling){.value = {[PART] = 1, [DAY] = 1}};
    if (text.size >= LONGEST_TIME || memmem(text.data, text.size, "..", 2))
        return false;
    memcpy(out->text, text.data, text.size);
    const char *rest = read_fields(out);
    if (out->n_fields == FIELDS && *rest == '.')
        rest += 1 + count_digits(rest + 1);
    if (out->n_fields > HOUR ? !read_offset(rest, &out->offset) : *rest != '\0')
        return false;
    out->has_offset = *rest != '\0';
    /* Outside these years, digits are more likely the number of a batch. */
    const int *value = out->value;
    int64_t day = 0;
    if (value[YEAR] < 1900 || value[YEAR] >= 2200 || !spelling_day(out, &day) ||
        value[HOUR] >= 24 || value[MINUTE] >= 60 || value[SECOND] >= 60)
        return false;
    *seconds = day * SECONDS_PER_DAY + value[HOUR] * 3600 + value[MINUTE] * 60 + value[SECOND] -
               out->offset;
    return true;
}

/* The step of the field before `n_fields`. */
static int64_t spelling_step(const struct spelling *spelling, int n_fields)
{
    static const int64_t steps[FIELDS] = {-12, 0, SECONDS_PER_DAY, 3600, 60, 1};
    return n_fields - 1 == PART ? divisions[spelling->division].step : steps[n_fields - 1];
}

/* `*last` is how the label's last time is spelled. */
static bool read_label(const char *label, struct spelling *last, struct time_span *out)
{
    const char *dots = label ? strstr(label, "..") : NULL;
    struct time_span span = {0};
    if (!label ||
        (dots && !read_spelling((struct bytes){label, (size_t)(dots - label)}, last, &span.first)))
        return false;
    if (!read_spelling(bytes_of(dots ? dots + 2 : label), last, &span.last))
        return false;
    span.first = dots ? span.first : span.last;
    span.end = step_forward(span.last, spelling_step(last, last->n_fields), 1) - 1;
    if (span.first <= span.last)
        *out = span;
    return span.first <= span.last;
}

bool label_span(const char *label, struct time_span *out)
{
    struct spelling spelling;
    return read_label(label, &spelling, out);
}

bool label_time(const char *label, int64_t *seconds)
{
    struct time_span span;
    if (!label_span(label, &span))
        return false;
    *seconds = span.first;
    return true;
}

bool label_offset(const char *label, int64_t *offset)
{
    struct spelling spelling;
    if (!read_label(label, &spelling, &(struct time_span){0}) || !spelling.has_offset)
        return false;
    *offset = spelling.offset;
    return true;
}

bool label_has_offset(const char *label)
{
    int64_t offset = 0;
    return label_offset(label, &offset) && offset != 0;
}

bool label_is_number(const char *label)
{
    const char *digits = label + prefix_length(label);
    return *digits && digits[count_digits(digits)] == '\0';
}

bool label_find_date(const char *label, struct label_date *out)
{
    for (const char *at = label ? label + strcspn(label, "0123456789") : ""; *at;) {
        struct spelling spelling;
        size_t digits = count_digits(at), size = digits == 4 ? strnlen(at, 10) : digits;
        out->text = (struct bytes){at, size};
        if (read_spelling(out->text, &spelling, &out->seconds) && spelling.n_fields > DAY)
            return true;
        at += digits + strcspn(at + digits, "0123456789");
    }
    return false;
}

int64_t label_step(const char *label)
{
    struct spelling spelling;
    if (!read_label(label, &spelling, &(struct time_span){0}) || spelling.value[MINUTE] != 0 ||
        spelling.value[SECOND] != 0)
        return 0;
    return spelling_step(&spelling, DQ_MIN(spelling.n_fields, MINUTE));
}

bool label_is_earlier(const char *label, const char *other)
{
    int64_t time = 0, other_time = 0;
    return label_time(label, &time) && label_time(other, &other_time) && time < other_time;
}

/* --- Writing */

static void split_time(int64_t seconds, enum division division, int value[FIELDS])
{
    int64_t day = floor_divide(seconds, SECONDS_PER_DAY);
    int clock = (int)(seconds - day * SECONDS_PER_DAY);
    struct civil_date date = civil_from_days(day);
    const int fields[FIELDS] = {(int)date.year, date.month,      date.day,
                                clock / 3600,   clock / 60 % 60, clock % 60};
    memcpy(value, fields, sizeof fields);
    if (division == WEEKS) {
        struct iso_week week = iso_week_of(day);
        value[YEAR] = (int)week.year;
        value[PART] = week.week;
        value[DAY] = iso_weekday(day);
    } else if (division == QUARTERS) {
        value[PART] = (date.month + 2) / 3;
        value[DAY] += (date.month - 1) % 3; /* so that only a quarter's first day has 1 */
    }
}

const char *label_spell(struct arena *arena, const char *example, int64_t seconds)
{
    struct buffer out = {0};
    struct spelling spelling = {0};
    int value[FIELDS];
    bool fits = read_label(example, &spelling, &(struct time_span){0});
    split_time(seconds + spelling.offset, spelling.division, value);
    for (int field = spelling.n_fields; field < FIELDS; field++)
        fits = fits && value[field] == spelling.value[field];
    if (!fits) {
        format_datetime(&out, seconds, UNIT_SECOND, false);
        return arena_take_text(arena, &out);
    }
    size_t copied = 0;
    for (int field = YEAR; field < spelling.n_fields; field++) {
        buffer_append(&out, spelling.text + copied, spelling.at[field] - copied);
        buffer_printf(&out, "%0*d", (int)spelling.width[field], value[field]);
        copied = spelling.at[field] + spelling.width[field];
    }
    buffer_puts(&out, spelling.text + copied);
    return arena_take_text(arena, &out);
}

const char *label_redate(struct arena *arena, const char *label, struct label_date date,
                         int64_t seconds)
{
    const char *example = arena_copy(arena, date.text.data, date.text.size);
    const char *text = example ? label_spell(arena, example, seconds) : NULL;
    return text ? arena_printf(arena, "%.*s%s%s", (int)(date.text.data - label), label, text,
                               date.text.data + date.text.size)
                : NULL;
}

/* --- Order */

static void put_big_endian(struct buffer *out, uint64_t value, int bytes)
{
    while (bytes-- > 0)
        buffer_putc(out, (char)(value >> 8 * bytes));
}

void time_place(struct buffer *out, int64_t seconds)
{
    buffer_putc(out, PLACE_TIMED);
    put_big_endian(out, (uint64_t)seconds ^ UINT64_C(1) << 63, 8);
}

/* A number sorts by its length without leading zeros, then by its digits. */
static void put_natural(struct buffer *out, const char *label)
{
    buffer_putc(out, PLACE_NATURAL);
    while (*label) {
        size_t digits = count_digits(label), zeros = strspn(label, "0");
        if (digits == 0) {
            buffer_putc(out, *label++);
            continue;
        }
        buffer_putc(out, '0');
        put_big_endian(out, digits - zeros, 2);
        buffer_append(out, label + zeros, digits - zeros);
        label += digits;
    }
    buffer_putc(out, '\0');
}

void label_place(struct buffer *out, const char *label, bool timed)
{
    int64_t seconds = 0;
    if (!label) {
        buffer_putc(out, PLACE_UNNAMED);
        return;
    }
    if (timed && label_time(label, &seconds))
        time_place(out, seconds);
    else
        put_natural(out, label);
    buffer_puts(out, label); /* tells apart two spellings of one time or number */
}

struct bytes place_of_label(struct arena *arena, const char *label, bool timed)
{
    struct buffer place = {0};
    label_place(&place, label, timed);
    size_t size = place.size;
    return (struct bytes){arena_take_text(arena, &place), size};
}
