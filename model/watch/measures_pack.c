/* Packed measures: the table's members and then each column's, in the order of the functions below.
 * Counts are LEB128, a name ends in a NUL, and other numbers are little-endian. A run is held
 * against dozens of these, which as JSON would cost more than validating a small partition. */
#include <math.h>

#include "model/watch/measures.h"

enum { FLAG_GUESSED = 1, FLAG_CALENDAR = 2, FLAG_QUANTILES = 4, FLAG_FAILING = 8, KIND_SHIFT = 4 };
enum { SMALLEST_COLUMN = 18 }; /* bytes */

static void put_number(struct buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_putc(out, (char)(number | 0x80));
    buffer_putc(out, (char)number);
}

static void put_count(struct buffer *out, int64_t count)
{
    put_number(out, (uint64_t)(count - COUNT_UNKNOWN));
}

/* Those that are not usual, each after its position from 1; then 0. */
static void put_ratings(struct buffer *out, const struct rating *ratings)
{
    for (size_t i = 0; i < RATINGS; i++) {
        if (ratings[i].state == RATING_USUAL)
            continue;
        put_number(out, i + 1);
        put_number(out, ratings[i].state);
        buffer_append(out, &ratings[i].deviation, sizeof(float));
    }
    put_number(out, 0);
}

static void put_list(struct buffer *out, const struct common_list *list)
{
    put_number(out, list->count);
    put_number(out, list->cutoff);
    for (size_t i = 0; i < list->count; i++) {
        buffer_append(out, &list->items[i].hash, sizeof(uint32_t));
        put_number(out, list->items[i].count);
        put_number(out, list->items[i].text.size);
        buffer_append(out, list->items[i].text.data, list->items[i].text.size);
    }
}

/* Each different value, and how often it repeats. */
static void put_quantiles(struct buffer *out, const double *quantiles)
{
    for (size_t start = 0, end = 1; start < QUANTILES; start = end++) {
        while (end < QUANTILES && quantiles[end] == quantiles[start])
            end++;
        buffer_append(out, &quantiles[start], sizeof(double));
        put_number(out, end - start - 1);
    }
}

static void put_column(struct buffer *out, const struct column_measures *column)
{
    buffer_append(out, column->name, strlen(column->name) + 1);
    buffer_append(out, column->type, strlen(column->type) + 1);
    put_number(out, column->kind << KIND_SHIFT | column->is_guessed * FLAG_GUESSED |
                        column->is_calendar * FLAG_CALENDAR | column->is_failing * FLAG_FAILING |
                        column->has_quantiles * FLAG_QUANTILES);
    put_count(out, column->nulls);
    put_count(out, column->distinct);
    put_number(out, column->sampled);
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        put_number(out, column->traits[i]);
    if (column->has_quantiles)
        put_quantiles(out, column->quantiles);
    put_list(out, &column->values);
    put_list(out, &column->shapes);
    put_ratings(out, column->ratings);
}

void measures_pack(struct buffer *out, const struct measures *measures)
{
    put_count(out, measures->rows);
    put_count(out, measures->repeated_rows);
    buffer_append(out, &measures->digest, sizeof measures->digest);
    put_number(out, measures->is_repeat);
    put_ratings(out, measures->ratings);
    put_number(out, measures->n_columns);
    for (size_t i = 0; i < measures->n_columns; i++)
        put_column(out, &measures->columns[i]);
}

/* The first fault sticks, and what is read after it is zero. */
struct unpacking {
    struct arena *arena;
    struct bytes rest;
    bool is_damaged, lacks_memory;
};

static void take_bytes(struct unpacking *from, void *to, size_t size)
{
    from->is_damaged |= !bytes_take(&from->rest, to, size);
}

static uint64_t take_number(struct unpacking *from, uint64_t most)
{
    uint64_t number = 0;
    uint8_t byte = 0x80;
    for (int shift = 0; byte >= 0x80 && shift < 63 && bytes_take(&from->rest, &byte, 1); shift += 7)
        number |= (uint64_t)(byte & 0x7F) << shift;
    from->is_damaged |= byte >= 0x80 || number > most;
    return from->is_damaged ? 0 : number;
}

static int64_t take_count(struct unpacking *from, int64_t most)
{
    return (int64_t)take_number(from, (uint64_t)most + 1) + COUNT_UNKNOWN;
}

static const char *take_name(struct unpacking *from)
{
    const char *name = from->rest.data;
    from->is_damaged |= !name || !bytes_skip(&from->rest, strnlen(name, from->rest.size) + 1);
    return from->is_damaged ? "" : name;
}

static void take_ratings(struct unpacking *from, struct rating *ratings)
{
    for (size_t at = take_number(from, RATINGS); at > 0; at = take_number(from, RATINGS)) {
        ratings[at - 1].state = take_number(from, RATING_LASTING);
        take_bytes(from, &ratings[at - 1].deviation, sizeof(float));
    }
}

static void take_list(struct unpacking *from, uint16_t sampled, struct common_list *list)
{
    size_t count = take_number(from, sampled > 0 ? COMMON_LIMIT : 0);
    list->cutoff = (uint16_t)take_number(from, sampled);
    list->items = count > 0 ? ARENA_NEW(from->arena, struct common_value, count) : NULL;
    from->lacks_memory |= count > 0 && !list->items;
    for (; list->items && list->count < count; list->count++) {
        struct common_value *value = &list->items[list->count];
        take_bytes(from, &value->hash, sizeof value->hash);
        value->count = (uint16_t)take_number(from, sampled);
        value->text.size = take_number(from, UINT8_MAX);
        value->text.data = from->rest.data;
        from->is_damaged |= !bytes_skip(&from->rest, value->text.size);
    }
}

static void take_quantiles(struct unpacking *from, double *quantiles)
{
    for (size_t at = 0; at < QUANTILES;) {
        double value = 0;
        take_bytes(from, &value, sizeof value);
        from->is_damaged |= !isfinite(value);
        for (size_t end = at + 1 + take_number(from, QUANTILES - 1 - at); at < end; at++)
            quantiles[at] = value;
    }
}

static void take_column(struct unpacking *from, int64_t rows, struct column_measures *column)
{
    column->name = take_name(from);
    column->type = take_name(from);
    uint64_t flags = take_number(from, ((VALUES_LIST + 1) << KIND_SHIFT) - 1);
    column->kind = flags >> KIND_SHIFT;
    column->is_guessed = flags & FLAG_GUESSED;
    column->is_calendar = flags & FLAG_CALENDAR;
    column->is_failing = flags & FLAG_FAILING;
    column->has_quantiles = flags & FLAG_QUANTILES;
    column->nulls = take_count(from, rows);
    column->distinct = take_count(from, rows);
    column->sampled = (uint16_t)take_number(from, UINT16_MAX);
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        column->traits[i] = (uint16_t)take_number(from, column->sampled);
    if (column->has_quantiles)
        take_quantiles(from, column->quantiles);
    take_list(from, column->sampled, &column->values);
    take_list(from, column->sampled, &column->shapes);
    take_ratings(from, column->ratings);
}

dq_status measures_unpack(struct arena *arena, struct bytes packed, struct measures *out,
                          struct dq_error *err)
{
    struct unpacking from = {.arena = arena, .rest = packed};
    *out = (struct measures){.is_whole = true, .rows = take_count(&from, INT64_MAX - 1)};
    from.is_damaged |= out->rows < 0;
    out->repeated_rows = take_count(&from, out->rows);
    take_bytes(&from, &out->digest, sizeof out->digest);
    out->is_repeat = take_number(&from, 1);
    take_ratings(&from, out->ratings);
    size_t count = take_number(&from, from.rest.size / SMALLEST_COLUMN);
    if (!(out->columns = ARENA_NEW(arena, struct column_measures, count)))
        return dq_no_memory(err);
    while (out->n_columns < count && !from.is_damaged && !from.lacks_memory)
        take_column(&from, out->rows, &out->columns[out->n_columns++]);
    if (from.lacks_memory)
        return dq_no_memory(err);
    return from.is_damaged || from.rest.size > 0 ? dq_fail(err, "a run's measures are unreadable")
                                                 : DQ_OK;
}
