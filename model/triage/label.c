#include "model/triage/label.h"

#include "model/base/calendar.h"

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, FIELDS };

static const int64_t field_steps[FIELDS] = {-12, -1, SECONDS_PER_DAY, 3600, 60, 1};

/* The first byte of a place. */
enum { PLACE_UNNAMED, PLACE_TIMED, PLACE_NATURAL };

/* A label that reads as a time, and where its numbers are. */
struct spelling {
    int value[FIELDS];
    size_t at[FIELDS], width[FIELDS];
    int n_fields;
    int64_t offset; /* seconds east of UTC */
};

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
    if (*text == '/')
        return 1 + prefix_length(text + 1);
    return *text && strchr(after_colon ? ":" : "-_.T :", *text) ? 1 : 0;
}

/* Returns where the fields end. */
static const char *read_fields(const char *label, struct spelling *out)
{
    size_t at = prefix_length(label);
    bool after_colon = false;
    for (int field = YEAR; field < FIELDS; field++) {
        size_t gap = field == YEAR ? 0 : separator_length(label + at, after_colon);
        size_t digits = count_digits(label + at + gap);
        size_t width = field == YEAR ? 4 : gap > 0 && digits == 1 ? 1 : 2;
        if (digits < width)
            break;
        after_colon = label[at] == ':';
        out->at[field] = at + gap;
        out->width[field] = width;
        out->value[field] = digits_value(label + at + gap, width);
        out->n_fields++;
        at += gap + width;
    }
    return label + at;
}

/* Whether `rest` is nothing, Z, +01, +0100 or +01:00. */
static bool read_offset(const char *rest, int64_t *offset)
{
    if (*rest == '\0' || strcmp(rest, "Z") == 0)
        return true;
    if ((*rest != '+' && *rest != '-') || count_digits(rest + 1) < 2)
        return false;
    const char *minutes = rest + 3 + (rest[3] == ':');
    size_t width = count_digits(minutes);
    if (minutes[width] != '\0' || (width != 2 && rest[3] != '\0'))
        return false;
    *offset = digits_value(rest + 1, 2) * 3600 + digits_value(minutes, width) * 60;
    *offset *= *rest == '-' ? -1 : 1;
    return true;
}

static struct civil_date spelling_date(const struct spelling *spelling)
{
    return (struct civil_date){spelling->value[YEAR], spelling->value[MONTH], spelling->value[DAY]};
}

static bool read_spelling(const char *label, struct spelling *out)
{
    *out = (struct spelling){.value = {[MONTH] = 1, [DAY] = 1}};
    const char *rest = read_fields(label, out);
    if (out->n_fields == FIELDS && *rest == '.')
        rest += 1 + count_digits(rest + 1);
    if (out->n_fields > HOUR ? !read_offset(rest, &out->offset) : *rest != '\0')
        return false;
    /* Outside these years, digits are more likely the number of a batch. */
    const int *value = out->value;
    return value[YEAR] >= 1900 && value[YEAR] < 2200 && civil_date_exists(spelling_date(out)) &&
           value[HOUR] < 24 && value[MINUTE] < 60 && value[SECOND] < 60;
}

static int64_t spelling_time(const struct spelling *spelling)
{
    const int *value = spelling->value;
    return days_from_civil(spelling_date(spelling)) * SECONDS_PER_DAY + value[HOUR] * 3600 +
           value[MINUTE] * 60 + value[SECOND] - spelling->offset;
}

bool label_time(const char *label, int64_t *seconds)
{
    struct spelling spelling;
    if (!label || !read_spelling(label, &spelling))
        return false;
    *seconds = spelling_time(&spelling);
    return true;
}

int64_t label_end(const char *label)
{
    struct spelling spelling;
    if (!read_spelling(label, &spelling))
        return 0;
    return step_forward(spelling_time(&spelling), field_steps[spelling.n_fields - 1], 1) - 1;
}

static struct civil_date date_of(int64_t time)
{
    return civil_from_days(floor_divide(time, SECONDS_PER_DAY));
}

static int64_t clock_of(int64_t time)
{
    return time - floor_divide(time, SECONDS_PER_DAY) * SECONDS_PER_DAY;
}

void label_spell(struct buffer *out, const char *example, int64_t seconds)
{
    struct spelling spelling;
    bool fits = read_spelling(example, &spelling);
    struct civil_date date = date_of(seconds + spelling.offset);
    int clock = (int)clock_of(seconds + spelling.offset);
    int value[FIELDS] = {(int)date.year, date.month,      date.day,
                         clock / 3600,   clock / 60 % 60, clock % 60};
    for (int field = spelling.n_fields; field < FIELDS; field++)
        fits = fits && value[field] == spelling.value[field];
    if (!fits) {
        format_datetime(out, seconds, UNIT_SECOND, false);
        return;
    }
    size_t copied = 0;
    for (int field = YEAR; field < spelling.n_fields; field++) {
        buffer_append(out, example + copied, spelling.at[field] - copied);
        buffer_printf(out, "%0*d", (int)spelling.width[field], value[field]);
        copied = spelling.at[field] + spelling.width[field];
    }
    buffer_puts(out, example + copied);
}

static void put_big_endian(struct buffer *out, uint64_t value, int bytes)
{
    while (bytes-- > 0)
        buffer_putc(out, (char)(value >> 8 * bytes));
}

static void put_time(struct buffer *out, int64_t seconds)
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
        put_time(out, seconds);
    else
        put_natural(out, label);
    buffer_puts(out, label); /* tells apart two spellings of one time or number */
}

void label_bound(struct buffer *out, const char *label, bool timed, bool upper)
{
    int64_t seconds = 0;
    if (timed && label_time(label, &seconds))
        put_time(out, upper ? label_end(label) + 1 : seconds);
    else
        label_place(out, label, timed);
}

static int64_t months_of(struct civil_date date)
{
    return date.year * 12 + date.month - 1;
}

int64_t step_between(int64_t earlier, int64_t later)
{
    struct civil_date from = date_of(earlier), to = date_of(later);
    if (from.day == to.day && clock_of(earlier) == clock_of(later))
        return months_of(from) - months_of(to);
    return later - earlier;
}

int64_t step_forward(int64_t time, int64_t step, int64_t count)
{
    if (step >= 0)
        return time + step * count;
    struct civil_date date = date_of(time);
    int64_t months = months_of(date) - step * count, year = floor_divide(months, 12);
    struct civil_date first = {year, (int)(months - year * 12) + 1, 1};
    return (days_from_civil(first) + date.day - 1) * SECONDS_PER_DAY + clock_of(time);
}

int64_t steps_within(int64_t earlier, int64_t later, int64_t step)
{
    if (step > 0)
        return floor_divide(later - earlier, step);
    int64_t count = floor_divide(months_of(date_of(later)) - months_of(date_of(earlier)), -step);
    return count - (step_forward(earlier, step, count) > later);
}

int64_t steps_missing(int64_t earlier, int64_t later, int64_t step)
{
    if (step == 0 || later <= earlier)
        return 0;
    int64_t count = steps_within(earlier, later, step);
    return step_forward(earlier, step, count) == later ? count - 1 : 0;
}

bool steps_leave_room(int64_t earlier, int64_t later, int64_t step)
{
    int64_t length = step_forward(earlier, step, 1) - earlier;
    return step != 0 && later - earlier > length + length / 2;
}

int64_t label_step(const char *label)
{
    struct spelling spelling;
    bool is_period = label && read_spelling(label, &spelling) && spelling.n_fields <= MINUTE;
    return is_period ? field_steps[spelling.n_fields - 1] : 0;
}

bool label_is_earlier(const char *label, const char *other)
{
    int64_t time = 0, other_time = 0;
    return label_time(label, &time) && label_time(other, &other_time) && time < other_time;
}
