#include "engine/formats/arrow/arrow_types.h"

#include <math.h>

#include "model/base/encodings.h"

dq_status arrow_copy_name(struct arena *arena, struct bytes name, const char **out,
                          struct dq_error *err)
{
    if (utf8_valid_prefix(name) < name.size || (name.size && memchr(name.data, '\0', name.size)))
        return dq_fail(err, "a name is not UTF-8 text");
    *out = arena_copy(arena, name.data, name.size);
    return *out ? DQ_OK : dq_no_memory(err);
}

/* "+02:00" is 2. */
static bool parse_whole_hours(struct bytes zone, int64_t *hours)
{
    return zone.size == 6 && (zone.data[0] == '+' || zone.data[0] == '-') &&
           memcmp(zone.data + 3, ":00", 3) == 0 && parse_int64((struct bytes){zone.data, 3}, hours);
}

dq_status arrow_clock_type(struct arena *arena, enum type_id id, enum time_unit unit,
                           struct bytes zone, struct type *out, struct dq_error *err)
{
    *out = (struct type){.id = id, .unit = unit == UNIT_SECOND ? UNIT_MILLI : unit};
    int64_t hours = 0;
    if (zone.size == 0)
        return DQ_OK;
    if (!parse_whole_hours(zone, &hours))
        return arrow_copy_name(arena, zone, &out->zone, err);
    out->zone = hours ? arena_printf(arena, "Etc/GMT%+d", (int)-hours) : "UTC";
    return out->zone ? DQ_OK : dq_no_memory(err);
}

dq_status arrow_decimal_type(int64_t precision, int64_t scale, struct type *out,
                             struct dq_error *err)
{
    if (precision < 1 || scale < 0 || scale > DQ_MIN(precision, DECIMAL_MAX_PRECISION))
        return dq_fail(err, "a decimal of precision %lld and scale %lld is not supported",
                       (long long)precision, (long long)scale);
    *out = (struct type){.id = TYPE_DECIMAL,
                         .precision = (int)DQ_MIN(precision, DECIMAL_MAX_PRECISION),
                         .scale = (int)scale};
    return DQ_OK;
}

bool arrow_is_enum_key(struct bytes key)
{
    return bytes_are(key, POLARS_ENUM_KEY) || bytes_are(key, "_PL_ENUM_VALUES");
}

/* Each category stands behind its length in bytes and a semicolon. */
static bool take_category(struct bytes *rest, struct bytes *category)
{
    const char *mark = rest->size ? memchr(rest->data, ';', rest->size) : NULL;
    int64_t size = 0;
    if (!mark || !parse_int64((struct bytes){rest->data, (size_t)(mark - rest->data)}, &size))
        return false;
    *category = (struct bytes){mark + 1, (size_t)size};
    return size >= 0 && bytes_skip(rest, (size_t)(mark + 1 - rest->data) + category->size);
}

dq_status arrow_dictionary_type(struct arena *arena, struct bytes enum_values, struct type *out,
                                struct dq_error *err)
{
    *out = (struct type){.id = enum_values.data ? TYPE_ENUM : TYPE_CATEGORICAL};
    if (!enum_values.data)
        return DQ_OK;
    struct bytes rest = enum_values, category = {0};
    while (take_category(&rest, &category))
        out->n_categories++;
    if (rest.size > 0)
        return dq_fail(err, "the categories of its Enum are damaged");
    const char **categories = ARENA_NEW(arena, const char *, out->n_categories);
    if (!categories)
        return dq_no_memory(err);
    for (size_t i = 0; take_category(&enum_values, &category); i++)
        DQ_TRY(arrow_copy_name(arena, category, &categories[i], err));
    out->categories = categories;
    return DQ_OK;
}

enum type_id arrow_integer_type(int64_t bits, bool is_signed)
{
    for (int step = 0; step < 4; step++) {
        if (bits == 8 << step)
            return (enum type_id)((is_signed ? TYPE_INT8 : TYPE_UINT8) + step);
    }
    return bits == 128 && is_signed ? TYPE_INTEGER : TYPE_ANY;
}

static dq_status read_range(struct source *source, const json_t *range, struct dq_error *err)
{
    const char *name = dq_json_text(dq_json_member(range, "name"));
    source->range.start = json_integer_value(dq_json_member(range, "start"));
    source->range.step = json_integer_value(dq_json_member(range, "step"));
    source->range.name = name ? arena_strdup(&source->arena, name) : NULL;
    return !name || source->range.name ? DQ_OK : dq_no_memory(err);
}

/* A RangeIndex is listed as an object, and has no column. */
static dq_status mark_index(struct source *source, const json_t *positions, struct bytes pandas,
                            struct dq_error *err)
{
    json_t *entry = NULL, *name = NULL;
    size_t i = 0;
    dq_status rc = dq_json_parse(pandas, &entry, err);
    if (rc != DQ_OK) {
        dq_error_prefix(err, "its pandas metadata is damaged");
        return rc;
    }
    json_array_foreach (dq_json_member(entry, "index_columns"), i, name) {
        const json_t *position =
            dq_json_text(name) ? dq_json_member(positions, dq_json_text(name)) : NULL;
        if (position)
            source->columns[json_integer_value(position)].is_index = true;
        if (rc == DQ_OK && json_is_object(name))
            rc = read_range(source, name, err);
    }
    json_decref(entry);
    return rc;
}

dq_status arrow_finish_columns(struct source *source, struct bytes pandas, struct dq_error *err)
{
    json_t *positions = json_object();
    dq_status rc = positions ? DQ_OK : dq_no_memory(err);
    for (size_t i = 0; rc == DQ_OK && i < source->n_columns; i++) {
        const char *name = source->columns[i].name;
        if (json_object_get(positions, name))
            rc = dq_fail(err, "two columns are named '%s'", name);
        else if (json_object_set_new(positions, name, json_integer((json_int_t)i)) != 0)
            rc = dq_no_memory(err);
    }
    if (rc == DQ_OK && pandas.size > 0)
        rc = mark_index(source, positions, pandas, err);
    json_decref(positions);
    return rc;
}

void arrow_write_enum_values(struct buffer *out, const struct type *type)
{
    for (size_t i = 0; i < type->n_categories; i++)
        buffer_printf(out, "%zu;%s", strlen(type->categories[i]), type->categories[i]);
}

uint16_t half_from_double(double value)
{
    enum { SIGN = 0x8000, HALF_INFINITY = 0x7C00, HALF_NAN = 0x7E00, LEAST_EXPONENT = -14 };
    int sign = signbit(value) ? SIGN : 0;
    if (!(fabs(value) < 0x1p16))
        return (uint16_t)(sign | (isnan(value) ? HALF_NAN : HALF_INFINITY));
    int exponent = fabs(value) < 0x1p-14 ? LEAST_EXPONENT : ilogb(value);
    int significand = (int)nearbyint(ldexp(fabs(value), 10 - exponent));
    return (uint16_t)(sign | (((exponent - LEAST_EXPONENT) << 10) + significand));
}
