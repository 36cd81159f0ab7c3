/* Converting whole vectors. */
#include "engine/expr/cast.h"

#include <math.h>

#include "engine/expr/convert.h"
#include "engine/expr/value_set.h"

/* The position of the field of `from` that becomes field `i` of `to`; `from->n_fields` if none. */
static size_t source_field(const struct type *from, const struct type *to, size_t i)
{
    size_t j = 0;
    while (to->id == TYPE_STRUCT && j < from->n_fields &&
           strcmp(from->fields[j].name, to->fields[i].name) != 0)
        j++;
    return j;
}

static const struct type *source_type(const struct type *from, const struct type *to, size_t i)
{
    size_t j = source_field(from, to, i);
    return j < from->n_fields ? &from->fields[j].type : plain_type(TYPE_NULL);
}

bool cast_is_possible(const struct type *from, const struct type *to)
{
    enum storage storage = type_storage(to);
    if (type_storage(from) == STORAGE_NONE || to->id == TYPE_ANY)
        return true;
    if (!storage_is_nested(storage)) {
        struct conversion how = {.from = from, .to = to};
        conversion_choose(&how);
        return how.convert != NULL;
    }
    bool possible = storage == type_storage(from);
    for (size_t i = 0; possible && i < to->n_fields; i++)
        possible = cast_is_possible(source_type(from, to, i), &to->fields[i].type);
    return possible;
}

static void set_range(struct conversion *how)
{
    const struct type *to = how->to;
    if (type_is_integer(to)) {
        type_integer_range(to, &how->least, &how->greatest);
        return;
    }
    if (to->id == TYPE_DECIMAL)
        how->greatest =
            how->style == CONVERT_TO_COMPARE ? WIDE_MAX : power_of_ten(to->precision) - 1;
    else if (to->id == TYPE_TIME)
        how->greatest = SECONDS_PER_DAY * NANOS_PER_SECOND - 1;
    else
        how->greatest = to->id == TYPE_DATE ? INT32_MAX : INT64_MAX;
    how->least = to->id == TYPE_TIME ? 0 : -how->greatest - (to->id != TYPE_DECIMAL);
}

static dq_status index_categories(struct arena *arena, struct conversion *how, struct dq_error *err)
{
    struct value_set *set = ARENA_NEW(arena, struct value_set, 1);
    if (!set)
        return dq_no_memory(err);
    DQ_TRY(value_set_init(set, arena, how->to->n_categories, err));
    for (size_t i = 0; i < how->to->n_categories; i++)
        value_set_add(set, bytes_of(how->to->categories[i]));
    how->categories = set;
    return DQ_OK;
}

static dq_status prepare_inner(struct arena *arena, struct conversion *how, struct dq_error *err)
{
    struct conversion *inner = ARENA_NEW(arena, struct conversion, how->to->n_fields);
    if (!inner)
        return dq_no_memory(err);
    for (size_t i = 0; i < how->to->n_fields; i++) {
        inner[i] = (struct conversion){.from = source_type(how->from, how->to, i),
                                       .to = &how->to->fields[i].type,
                                       .style = how->style,
                                       .format = how->format};
        DQ_TRY(conversion_prepare(arena, &inner[i], err));
    }
    how->inner = inner;
    return DQ_OK;
}

dq_status conversion_prepare(struct arena *arena, struct conversion *how, struct dq_error *err)
{
    const struct type *from = how->from, *to = how->to;
    if (storage_is_nested(type_storage(to)))
        return type_storage(from) == type_storage(to) && cast_is_possible(from, to)
                   ? prepare_inner(arena, how, err)
                   : DQ_OK;
    conversion_choose(how);
    set_range(how);
    how->from_clock.tick = tick_of(from);
    how->to_clock.tick = tick_of(to);
    bool by_wall = how->style >= CONVERT_IMPLICIT && !from->zone != !to->zone;
    if (by_wall || type_storage(to) == STORAGE_BYTES)
        DQ_TRY(clock_of(arena, from, &how->from_clock, err));
    if (by_wall || type_is_text(from) || how->format)
        DQ_TRY(clock_of(arena, to, &how->to_clock, err));
    return to->id == TYPE_ENUM ? index_categories(arena, how, err) : DQ_OK;
}

static bool widens_integer(const struct conversion *how)
{
    wide_int least = 0, greatest = 0;
    if (!type_is_integer(how->from) || !type_is_integer(how->to))
        return false;
    type_integer_range(how->from, &least, &greatest);
    return least >= how->least && greatest <= how->greatest;
}

/* Whether the values stay as they are stored. */
static bool keeps_values(const struct conversion *how)
{
    const struct type *from = how->from, *to = how->to;
    if (!how->convert || type_storage(from) != type_storage(to))
        return false;
    if (type_storage(to) == STORAGE_BYTES)
        return to->id == TYPE_BINARY || (type_is_text(from) && to->id != TYPE_ENUM);
    if (type_is_temporal(to))
        return from->id == to->id && from->unit == to->unit &&
               (how->style < CONVERT_IMPLICIT || !from->zone == !to->zone);
    if (to->id == TYPE_DECIMAL)
        return from->id == to->id && from->scale == to->scale && from->precision <= to->precision;
    return from->id == to->id || to->id == TYPE_FLOAT64 || widens_integer(how);
}

bool conversion_is_total(const struct conversion *how)
{
    return how->style == CONVERT_TO_COMPARE || keeps_values(how) || widens_integer(how) ||
           (type_storage(how->from) != STORAGE_BYTES &&
            (type_is_float(how->to) || how->to->id == TYPE_STRING));
}

/* Arithmetic mostly asks for these two, so they have loops of their own. */
static dq_status widen_ints(struct arena *arena, const struct vector *in, struct vector *out,
                            struct dq_error *err)
{
    const int64_t *ints = in->ints;
    size_t length = in->length;
    enum storage storage = type_storage(out->type);
    void *values = arena_alloc_raw(arena, length, storage_size(storage));
    if (!values)
        return dq_no_memory(err);
    for (size_t i = 0; storage == STORAGE_REAL && i < length; i++)
        ((double *)values)[i] = (double)ints[i];
    for (size_t i = 0; storage == STORAGE_WIDE && i < length; i++)
        ((wide_int *)values)[i] = ints[i];
    out->values = values;
    return DQ_OK;
}

/* The same for decimals, if all of them divide to the nearest double: digits_to_real has the rest.
 * `*done` stays false if they do not. */
static dq_status divide_digits(struct arena *arena, const struct vector *in, struct vector *out,
                               bool *done, struct dq_error *err)
{
    const wide_int *digits = in->wides;
    double *values = ARENA_RAW(arena, double, in->length);
    double unit = (double)power_of_ten(scale_of(in->type));
    bool are_exact = scale_of(in->type) <= EXACT_TENS;
    if (!values)
        return dq_no_memory(err);
    for (size_t i = 0; i < in->length; i++) {
        are_exact &= (wide_uint)digits[i] + EXACT_DIGITS < (wide_uint)2 * EXACT_DIGITS;
        values[i] = (double)(int64_t)digits[i];
    }
    for (size_t i = 0; i < in->length; i++)
        values[i] /= unit;
    out->values = values;
    *done = are_exact;
    return DQ_OK;
}

static dq_status convert_values(const struct conversion *how, struct arena *arena,
                                struct buffer *scratch, const struct vector *in, struct vector *out,
                                struct dq_error *err)
{
    DQ_TRY(vector_nulls(arena, how->to, in->length, out, err));
    enum storage from = type_storage(how->from), to = type_storage(how->to);
    for (size_t i = 0; how->convert && i < in->length; i++) {
        union value value = {0};
        scratch->size = 0;
        if (vector_is_null(in, i) ||
            !how->convert(how, value_load(in->values, from, i), &value, scratch))
            continue;
        if (to == STORAGE_BYTES && !value.text.data) {
            value.text =
                (struct bytes){arena_copy(arena, scratch->data, scratch->size), scratch->size};
            scratch->failed |= !value.text.data;
        }
        value_store((void *)out->values, to, i, value);
        ((uint8_t *)out->valid)[i] = 1;
    }
    return buffer_status(scratch, err);
}

/* A list of the wrong length is no Array. */
static dq_status check_widths(struct arena *arena, struct vector *lists, struct dq_error *err)
{
    uint8_t *valid = ARENA_RAW(arena, uint8_t, lists->length);
    if (!valid)
        return dq_no_memory(err);
    for (size_t i = 0; i < lists->length; i++)
        valid[i] = !vector_is_null(lists, i) &&
                   (size_t)(lists->offsets[i + 1] - lists->offsets[i]) == lists->type->width;
    lists->valid = valid;
    return DQ_OK;
}

/* An element or a field that fails is null, and leaves its row readable. */
static dq_status convert_children(const struct conversion *how, struct arena *arena,
                                  struct buffer *scratch, const struct vector *in,
                                  struct vector *out, struct dq_error *err)
{
    struct vector *children = ARENA_NEW(arena, struct vector, how->to->n_fields);
    if (!children)
        return dq_no_memory(err);
    for (size_t i = 0; i < how->to->n_fields; i++) {
        size_t j = source_field(how->from, how->to, i);
        DQ_TRY(j < how->from->n_fields
                   ? conversion_run(&how->inner[i], arena, scratch, &in->children[j], &children[i],
                                    err)
                   : vector_nulls(arena, how->inner[i].to, in->length, &children[i], err));
        children[i].unreadable = NULL;
    }
    out->children = children;
    return how->to->id == TYPE_ARRAY ? check_widths(arena, out, err) : DQ_OK;
}

static dq_status mark_lost_rows(const struct conversion *how, struct arena *arena,
                                const struct vector *in, struct vector *out, struct dq_error *err)
{
    if (out->valid == in->valid)
        return DQ_OK;
    uint8_t *lost = ARENA_RAW(arena, uint8_t, in->length);
    if (!lost)
        return dq_no_memory(err);
    for (size_t i = 0; i < in->length; i++)
        lost[i] = !vector_is_null(in, i) && vector_is_null(out, i);
    out->valid = mask_count(lost, in->length) > 0 ? out->valid : in->valid;
    for (size_t i = 0; how->style == CONVERT_LENIENT && type_is_float(in->type) && i < in->length;
         i++)
        lost[i] &= !isnan(in->reals[i]);
    out->unreadable = mask_count(lost, in->length) > 0 ? lost : NULL;
    return DQ_OK;
}

dq_status conversion_run(const struct conversion *how, struct arena *arena, struct buffer *scratch,
                         const struct vector *in, struct vector *out, struct dq_error *err)
{
    struct vector from = *in; /* `out` may be `in` */
    *out = from;
    out->type = how->to;
    out->unreadable = NULL;
    out->originals = NULL;
    if (keeps_values(how))
        return DQ_OK;
    if (type_storage(how->from) == STORAGE_INT &&
        (how->to->id == TYPE_FLOAT64 || how->to->id == TYPE_INTEGER))
        return widen_ints(arena, &from, out, err);
    bool done = false;
    if (type_storage(how->from) == STORAGE_WIDE && how->to->id == TYPE_FLOAT64)
        DQ_TRY(divide_digits(arena, &from, out, &done, err));
    if (done)
        return DQ_OK;
    DQ_TRY((how->inner ? convert_children : convert_values)(how, arena, scratch, &from, out, err));
    return mark_lost_rows(how, arena, &from, out, err);
}

/* Keeps what the unreadable rows held, and the rows that were unreadable before. */
static dq_status keep_originals(struct arena *arena, const struct vector *in, struct vector *out,
                                struct dq_error *err)
{
    const uint8_t *lost = out->unreadable;
    out->unreadable = in->unreadable;
    out->originals = in->originals;
    if (!lost)
        return DQ_OK;
    uint8_t *unreadable = ARENA_RAW(arena, uint8_t, in->length);
    struct bytes *originals = ARENA_NEW(arena, struct bytes, in->length);
    if (!unreadable || !originals)
        return dq_no_memory(err);
    for (size_t i = 0; i < in->length; i++) {
        unreadable[i] = lost[i] || (in->unreadable && in->unreadable[i]);
        if (lost[i] && vector_is_null(in, i))
            continue;
        if (lost[i] && type_is_text(in->type)) {
            originals[i] = in->texts[i];
        } else if (lost[i]) {
            struct buffer text = {0};
            vector_write_text(&text, in, i);
            originals[i].size = text.size;
            if (!(originals[i].data = arena_take_text(arena, &text)))
                return dq_no_memory(err);
        } else if (unreadable[i] && in->originals) {
            originals[i] = in->originals[i];
        }
    }
    out->unreadable = unreadable;
    out->originals = originals;
    return DQ_OK;
}

static dq_status cast_column(struct arena *arena, struct vector in, struct conversion how,
                             struct vector *out, struct dq_error *err)
{
    how.from = in.type;
    DQ_TRY(conversion_prepare(arena, &how, err));
    struct buffer scratch = {0};
    dq_status rc = conversion_run(&how, arena, &scratch, &in, out, err);
    buffer_free(&scratch);
    return rc == DQ_OK ? keep_originals(arena, &in, out, err) : rc;
}

dq_status cast_vector(struct arena *arena, const struct vector *vector, const struct type *to,
                      const char *format, struct vector *out, struct dq_error *err)
{
    return cast_column(arena, *vector, (struct conversion){.to = to, .format = format}, out, err);
}

dq_status cast_vector_leniently(struct arena *arena, const struct vector *vector,
                                const struct type *to, const char *format, bool keeps_whole,
                                struct vector *out, struct dq_error *err)
{
    struct conversion how = {
        .to = to, .format = format, .style = CONVERT_LENIENT, .keeps_whole = keeps_whole};
    return cast_column(arena, *vector, how, out, err);
}

dq_status cast_fail_rows(struct arena *arena, const struct vector *fits, struct vector *vector,
                         struct dq_error *err)
{
    const struct vector in = *vector;
    const uint8_t *flags = fits->values;
    uint8_t *lost = ARENA_RAW(arena, uint8_t, in.length);
    uint8_t *valid = ARENA_RAW(arena, uint8_t, in.length);
    if (!lost || !valid)
        return dq_no_memory(err);
    for (size_t i = 0; i < in.length; i++) {
        lost[i] = !vector_is_null(fits, i) && !flags[i] && !(in.unreadable && in.unreadable[i]);
        valid[i] = !lost[i] && !vector_is_null(&in, i);
    }
    vector->valid = valid;
    vector->unreadable = lost;
    return keep_originals(arena, &in, vector, err);
}
