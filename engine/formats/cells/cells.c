#include "engine/formats/cells/cells.h"

#include "engine/expr/cast.h"
#include "engine/formats/cells/quick.h"

const struct type cell_type = {.id = TYPE_BINARY};

dq_status cells_new(struct arena *arena, size_t count, struct cells *out, struct dq_error *err)
{
    out->kinds = ARENA_RAW(arena, uint8_t, count);
    out->texts = ARENA_RAW(arena, struct bytes, count);
    return out->kinds && out->texts ? DQ_OK : dq_no_memory(err);
}

dq_status cells_copy(struct arena *arena, struct cells cells, size_t row, enum cell_kind kind,
                     struct bytes text, struct dq_error *err)
{
    char *copy = ARENA_NEW(arena, char, DQ_MAX(text.size, CELL_PADDING));
    if (!copy)
        return dq_no_memory(err);
    cells.kinds[row] = (uint8_t)kind;
    cells.texts[row] = (struct bytes){copy, text.size};
    bytes_take(&text, copy, text.size);
    return DQ_OK;
}

/* A vector in the making. A first loop takes the common spellings and marks those rows valid; a
 * second, with a `value_reader`, looks at the rest. */
struct cell_conversion {
    struct cell_reading *reading;
    const uint8_t *kinds;
    const struct bytes *texts;
    size_t length;
    wide_int least, greatest; /* of an integer, or of a Decimal's digits */
    uint8_t *valid;
    union {
        void *values;
        uint8_t *booleans;
        int64_t *ints;
        wide_int *wides;
        double *reals;
    };
};

typedef bool value_reader(struct cell_conversion *to, size_t row, struct bytes text);

static bool holds_scalar_text(enum cell_kind kind)
{
    return kind >= CELL_BARE && kind <= CELL_NUMBER;
}

/* Whether a value that `needs` a convention can be read under the column's. */
static bool follows_convention(struct cell_reading *reading, enum convention needs)
{
    bool follows = needs == CONVENTION_NONE || (needs & reading->convention);
    reading->findings |= follows ? 0 : FOUND_DOUBT;
    return follows;
}

static bool read_plain_number(struct cell_conversion *to, size_t row, struct bytes text,
                              struct plain_number *out)
{
    out->text = text;
    if (to->kinds[row] == CELL_NUMBER)
        return true;
    if (!follows_convention(to->reading, number_convention(text)) ||
        !spelling_number(text, to->reading->convention, out))
        return false;
    double ignored = 0;
    if (out->had_groups && parse_double(out->text, &ignored))
        to->reading->findings |= FOUND_THOUSANDS;
    return true;
}

/* Integers and decimals: nothing may be rounded away. */
static bool read_exact(struct cell_conversion *to, size_t row, struct bytes text)
{
    const struct type *type = to->reading->type;
    struct plain_number plain;
    wide_int value = 0;
    bool exact = false;
    if (!read_plain_number(to, row, text, &plain) ||
        !parse_decimal(plain.text, type->id == TYPE_DECIMAL ? type->scale : 0, &value, &exact) ||
        !exact || value < to->least || value > to->greatest)
        return false;
    if (type_storage(type) == STORAGE_WIDE)
        to->wides[row] = value;
    else
        to->ints[row] = (int64_t)value;
    return true;
}

static bool read_real(struct cell_conversion *to, size_t row, struct bytes text)
{
    struct plain_number plain;
    return read_plain_number(to, row, text, &plain) && parse_double(plain.text, &to->reals[row]);
}

static bool read_boolean(struct cell_conversion *to, size_t row, struct bytes text)
{
    bool value = false;
    bool known = spelling_boolean(text, &value);
    to->booleans[row] = value;
    return known;
}

static bool read_moment(struct cell_reading *reading, struct bytes text, struct moment *out)
{
    if (reading->format)
        return parse_moment_as(text, reading->format, out);
    struct spelled_moment spelled;
    if (!follows_convention(reading, date_convention(text)) ||
        !spelling_moment(text, reading->convention, &spelled))
        return false;
    reading->findings |= spelled.short_year ? FOUND_SHORT_YEAR : 0;
    *out = spelled.moment;
    return true;
}

/* A time other than midnight is more than a date holds, unless `format` expects one. */
static bool read_date(struct cell_conversion *to, size_t row, struct bytes text)
{
    struct moment moment;
    if (!read_moment(to->reading, text, &moment))
        return false;
    to->ints[row] = floor_divide(moment.seconds, SECONDS_PER_DAY);
    return to->reading->format || (moment.seconds % SECONDS_PER_DAY == 0 && moment.nanos == 0);
}

/* A time on the wall that its zone skips, or shows twice, names no one instant. */
static inline bool find_utc_seconds(struct cell_reading *reading, const struct moment *moment,
                                    int64_t *seconds)
{
    *seconds = moment->seconds - moment->offset;
    if (moment->has_offset == (reading->zone != NULL))
        return true;
    reading->findings |= reading->zone ? FOUND_ZONE_WITHOUT_OFFSET : FOUND_OFFSET_WITHOUT_ZONE;
    return !reading->zone || zone_resolve(reading->zone, moment->seconds, seconds) == 1;
}

static bool read_datetime(struct cell_conversion *to, size_t row, struct bytes text)
{
    struct moment moment;
    int64_t seconds = 0;
    return read_moment(to->reading, text, &moment) &&
           find_utc_seconds(to->reading, &moment, &seconds) &&
           ticks_from_seconds(seconds, moment.nanos, to->reading->type->unit, &to->ints[row]);
}

static bool read_time(struct cell_conversion *to, size_t row, struct bytes text)
{
    struct moment moment;
    if (!to->reading->format)
        return spelling_time_of_day(text, &to->ints[row]);
    if (!parse_moment_as(text, to->reading->format, &moment))
        return false;
    int64_t midnight = floor_divide(moment.seconds, SECONDS_PER_DAY) * SECONDS_PER_DAY;
    to->ints[row] = (moment.seconds - midnight) * NANOS_PER_SECOND + moment.nanos;
    return true;
}

static bool read_duration(struct cell_conversion *to, size_t row, struct bytes text)
{
    wide_int nanos = 0;
    if (!spelling_duration(text, &nanos))
        return false;
    wide_int ticks = nanos / (NANOS_PER_SECOND / ticks_per_second(to->reading->type->unit));
    to->ints[row] = (int64_t)ticks;
    return ticks >= INT64_MIN && ticks <= INT64_MAX;
}

static bool read_nothing(struct cell_conversion *to, size_t row, struct bytes text)
{
    (void)to, (void)row, (void)text;
    return false;
}

static void take_common_integers(const struct cell_conversion *to)
{
    const struct cell_conversion c = *to;
    int64_t least = (int64_t)c.least, greatest = (int64_t)c.greatest;
    for (size_t i = 0; i < c.length; i++) {
        int64_t value = 0;
        bool read = holds_scalar_text(c.kinds[i]) &&
                    (quick_integer(c.texts[i], &value) || parse_int64(c.texts[i], &value));
        c.valid[i] = read && value >= least && value <= greatest;
        c.ints[i] = value;
    }
}

static void take_common_reals(const struct cell_conversion *to)
{
    const struct cell_conversion c = *to;
    bool has_points = c.reading->convention == CONVENTION_USUAL;
    for (size_t i = 0; i < c.length; i++) {
        c.reals[i] = 0;
        c.valid[i] = (has_points ? holds_scalar_text(c.kinds[i]) : c.kinds[i] == CELL_NUMBER) &&
                     (quick_real(c.texts[i], &c.reals[i]) || parse_double(c.texts[i], &c.reals[i]));
    }
}

static void take_common_datetimes(const struct cell_conversion *to)
{
    const struct cell_conversion c = *to;
    int64_t rate = ticks_per_second(c.reading->type->unit);
    int32_t nanos_per_tick = (int32_t)(NANOS_PER_SECOND / rate);
    struct recent_moment recent = {0};
    for (size_t i = 0; i < c.length; i++) {
        struct moment moment;
        int64_t ticks = 0;
        c.valid[i] = holds_scalar_text(c.kinds[i]) && quick_moment(c.texts[i], &recent, &moment) &&
                     find_utc_seconds(c.reading, &moment, &ticks) &&
                     !__builtin_mul_overflow(ticks, rate, &ticks) &&
                     !__builtin_add_overflow(ticks, moment.nanos / nanos_per_tick, &ticks);
        c.ints[i] = ticks;
    }
}

static value_reader *reader_for(const struct type *type)
{
    static value_reader *const readers[] = {
        [TYPE_NULL] = read_nothing,      [TYPE_BOOLEAN] = read_boolean,
        [TYPE_DATE] = read_date,         [TYPE_TIME] = read_time,
        [TYPE_DATETIME] = read_datetime, [TYPE_DURATION] = read_duration,
    };
    if (type_is_numeric(type))
        return type_is_float(type) ? read_real : read_exact;
    return readers[type->id];
}

static void take_common_values(struct cell_conversion *to)
{
    const struct type *type = to->reading->type;
    if (type_is_integer(type))
        type_integer_range(type, &to->least, &to->greatest);
    if (type->id == TYPE_DECIMAL) {
        to->greatest = power_of_ten(type->precision) - 1;
        to->least = -to->greatest;
    }
    if (type_is_integer(type) && type_storage(type) == STORAGE_INT) {
        take_common_integers(to);
    } else if (type_is_float(type)) {
        take_common_reals(to);
    } else if (type->id == TYPE_DATETIME && !to->reading->format) {
        take_common_datetimes(to);
    } else {
        memset(to->valid, 0, to->length);
        memset(to->values, 0, to->length * storage_size(type_storage(type)));
    }
}

static dq_status mark_unreadable(struct arena *arena, struct vector *out, size_t row,
                                 struct dq_error *err)
{
    if (!out->unreadable && !(out->unreadable = ARENA_NEW(arena, uint8_t, out->length)))
        return dq_no_memory(err);
    ((uint8_t *)out->unreadable)[row] = 1;
    return DQ_OK;
}

static dq_status read_scalars(struct arena *arena, const struct vector *cells,
                              struct cell_reading *reading, struct vector *out,
                              struct dq_error *err)
{
    size_t length = cells->length, size = storage_size(type_storage(reading->type));
    struct cell_conversion to = {reading,
                                 cells->valid,
                                 cells->texts,
                                 length,
                                 .valid = ARENA_RAW(arena, uint8_t, length),
                                 .values = arena_alloc_raw(arena, length, size)};
    if (!to.valid || !to.values)
        return dq_no_memory(err);
    out->valid = to.valid;
    out->values = to.values;
    take_common_values(&to);
    value_reader *read = reader_for(reading->type);
    const uint8_t *end = to.valid + length;
    for (const uint8_t *at = to.valid; (at = memchr(at, 0, (size_t)(end - at))); at++) {
        size_t row = (size_t)(at - to.valid);
        enum cell_kind kind = to.kinds[row];
        struct bytes text = kind == CELL_NULL ? (struct bytes){0} : spelling_trim(to.texts[row]);
        if (kind == CELL_NULL || (kind == CELL_BARE && spelling_is_null(text)))
            continue;
        to.valid[row] = kind < CELL_NESTED && read(&to, row, text);
        if (!to.valid[row])
            DQ_TRY(mark_unreadable(arena, out, row, err));
    }
    return DQ_OK;
}

static dq_status read_texts(struct arena *arena, const struct vector *cells,
                            const struct cell_reading *reading, struct vector *out,
                            struct dq_error *err)
{
    uint8_t last_kind = reading->type->id == TYPE_BINARY ? CELL_BLOB
                        : reading->nested_is_text        ? CELL_NESTED
                                                         : CELL_BOOLEAN;
    const uint8_t *kinds = cells->valid;
    size_t length = cells->length;
    uint8_t *valid = ARENA_RAW(arena, uint8_t, length), highest = 0;
    if (!valid)
        return dq_no_memory(err);
    for (size_t i = 0; i < length; i++) {
        valid[i] = (uint8_t)(kinds[i] - 1) < last_kind;
        highest = DQ_MAX(highest, kinds[i]);
    }
    out->valid = valid;
    out->texts = cells->texts;
    if (highest <= last_kind)
        return DQ_OK;
    struct bytes *texts = ARENA_NEW(arena, struct bytes, length); /* a blob is no harmless text */
    if (!texts)
        return dq_no_memory(err);
    out->texts = texts;
    for (size_t i = 0; i < length; i++) {
        texts[i] = valid[i] ? cells->texts[i] : bytes_of("");
        if (kinds[i] > last_kind)
            DQ_TRY(mark_unreadable(arena, out, i, err));
    }
    return DQ_OK;
}

/* Enum and the narrow floats are read as the wider type, and then cast. */
static const struct type *type_to_read_as(const struct type *type)
{
    static const struct type string = {.id = TYPE_STRING}, float64 = {.id = TYPE_FLOAT64};
    if (type->id == TYPE_ENUM)
        return &string;
    return type->id == TYPE_FLOAT16 || type->id == TYPE_FLOAT32 ? &float64 : type;
}

dq_status cells_read(struct arena *arena, const struct vector *cells, struct cell_reading *reading,
                     struct vector *out, struct dq_error *err)
{
    const struct type *type = reading->type;
    enum storage storage = type_storage(type);
    struct vector read = {.type = type_to_read_as(type), .length = cells->length};
    if (storage == STORAGE_LIST || storage == STORAGE_STRUCT)
        DQ_TRY(cells_read_nested(arena, cells, type, &read, err));
    else if (storage == STORAGE_BYTES)
        DQ_TRY(read_texts(arena, cells, reading, &read, err));
    else
        DQ_TRY(read_scalars(arena, cells, reading, &read, err));
    if (storage != STORAGE_NONE && !memchr(read.valid, 0, read.length))
        read.valid = NULL;
    read.originals = read.unreadable ? cells->texts : NULL;
    *out = read;
    if (read.type != type)
        DQ_TRY(cast_vector(arena, &read, type, NULL, out, err));
    out->originals = out->unreadable ? cells->texts : NULL;
    return DQ_OK;
}
