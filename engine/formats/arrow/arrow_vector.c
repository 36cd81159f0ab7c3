#include "engine/formats/arrow/arrow_vector.h"

/* Where each row's elements are in a list's child. */
struct spans {
    int64_t *starts, *lengths;
};

static dq_status intersect(struct arrow_converter *converter, const uint8_t *other, size_t count,
                           const uint8_t **valid)
{
    if (!other || !*valid) {
        *valid = other ? other : *valid;
        return DQ_OK;
    }
    const uint8_t *own = *valid;
    uint8_t *both = ARENA_RAW(converter->arena, uint8_t, count);
    if (!both)
        return dq_no_memory(converter->err);
    for (size_t i = 0; i < count; i++)
        both[i] = own[i] & other[i];
    *valid = both;
    return DQ_OK;
}

dq_status arrow_find_nulls(struct arrow_converter *converter, struct arrow_slice *slice)
{
    const struct ArrowArray *array = slice->array;
    if (array->null_count == 0 || slice->layout->kind == LAYOUT_RUNS || !array->buffers[0])
        return DQ_OK;
    uint8_t *valid = ARENA_RAW(converter->arena, uint8_t, slice->count);
    if (!valid)
        return dq_no_memory(converter->err);
    bits_to_mask(array->buffers[0], (size_t)array->offset + slice->start, slice->count, valid);
    return memchr(valid, 0, slice->count) ? intersect(converter, valid, slice->count, &slice->valid)
                                          : DQ_OK;
}

struct arrow_slice arrow_struct_field(struct arrow_slice slice, size_t index)
{
    return (struct arrow_slice){&slice.layout->children[index], slice.array->children[index],
                                (size_t)slice.array->offset + slice.start, slice.count,
                                slice.valid};
}

static dq_status read_struct(struct arrow_converter *converter, struct arrow_slice slice,
                             struct vector *out)
{
    struct vector *fields = ARENA_NEW(converter->arena, struct vector, slice.layout->n_children);
    if (!(out->children = fields))
        return dq_no_memory(converter->err);
    for (size_t i = 0; i < slice.layout->n_children; i++)
        DQ_TRY(arrow_to_vector(converter, arrow_struct_field(slice, i), &fields[i]));
    return DQ_OK;
}

/* `spans` has room for a row more. */
static void find_spans(struct arrow_slice slice, struct spans spans)
{
    const struct layout *layout = slice.layout;
    const void **buffers = slice.array->buffers;
    size_t first = (size_t)slice.array->offset + slice.start;
    if (layout->kind == LAYOUT_LIST_VIEWS) {
        arrow_widen(buffers[1], layout->width, true, first, slice.count, spans.starts);
        arrow_widen(buffers[2], layout->width, true, first, slice.count, spans.lengths);
        return;
    }
    if (layout->kind == LAYOUT_LIST)
        arrow_widen(buffers[1], layout->width, true, first, slice.count + 1, spans.starts);
    for (size_t i = 0; layout->kind == LAYOUT_FIXED_LIST && i <= slice.count; i++)
        spans.starts[i] = (int64_t)((first + i) * layout->type->width);
    for (size_t i = 0; i < slice.count; i++)
        spans.lengths[i] = (int64_t)((uint64_t)spans.starts[i + 1] - (uint64_t)spans.starts[i]);
}

/* Keeps only the elements that rows refer to, in the rows' order. */
static dq_status gather_elements(struct arrow_converter *converter, const struct vector *list,
                                 struct spans spans, int64_t first, struct vector *elements)
{
    size_t total = (size_t)list->offsets[list->length], at = 0;
    uint32_t *rows = ARENA_RAW(converter->arena, uint32_t, total);
    if (!rows)
        return dq_no_memory(converter->err);
    for (size_t i = 0; i < list->length; i++) {
        for (int64_t j = 0; j < spans.lengths[i]; j++)
            rows[at++] = (uint32_t)(spans.starts[i] - first + j);
    }
    return vector_take(converter->arena, elements, rows, total, elements, converter->err);
}

static dq_status read_list(struct arrow_converter *converter, struct arrow_slice slice,
                           struct vector *out)
{
    const struct ArrowArray *child = slice.array->children[0];
    int64_t *offsets = ARENA_NEW(converter->arena, int64_t, slice.count + 1);
    struct vector *elements = ARENA_NEW(converter->arena, struct vector, 1);
    struct spans spans = {ARENA_RAW(converter->arena, int64_t, slice.count + 1),
                          ARENA_RAW(converter->arena, int64_t, slice.count + 1)};
    if (!offsets || !elements || !spans.starts || !spans.lengths)
        return dq_no_memory(converter->err);
    find_spans(slice, spans);
    int64_t first = child->length, end = 0;
    bool is_dense = true;
    for (size_t i = 0; i < slice.count; i++) {
        int64_t start = spans.starts[i], length = spans.lengths[i] *= !vector_is_null(out, i);
        if (length != 0) {
            if (start < 0 || length < 0 || length > child->length - start)
                return dq_fail(converter->err, ARROW_OUT_OF_BOUNDS);
            is_dense &= offsets[i] == 0 || start == end;
            first = DQ_MIN(first, start);
            end = DQ_MAX(end, start + length);
        }
        offsets[i + 1] = offsets[i] + length;
    }
    out->offsets = offsets;
    out->children = elements;
    struct arrow_slice used = {slice.layout->children, child, (size_t)first,
                               (size_t)DQ_MAX(end - first, 0), NULL};
    DQ_TRY(arrow_to_vector(converter, used, elements));
    return is_dense ? DQ_OK : gather_elements(converter, out, spans, first, elements);
}

/* Row i of `out` becomes row `rows[i]` of `values`, unless the slice has a null there. */
static dq_status take_rows(struct arrow_converter *converter, struct arrow_slice slice,
                           const struct vector *values, const uint32_t *rows, struct vector *out)
{
    DQ_TRY(vector_take(converter->arena, values, rows, slice.count, out, converter->err));
    out->type = slice.layout->type;
    return intersect(converter, slice.valid, slice.count, &out->valid);
}

static int64_t run_end(struct arrow_slice slice, size_t run)
{
    const struct ArrowArray *ends = slice.array->children[0];
    int64_t end = 0;
    arrow_widen(ends->buffers[1], slice.layout->children[0].width, true, (size_t)ends->offset + run,
                1, &end);
    return end;
}

static dq_status read_runs(struct arrow_converter *converter, struct arrow_slice slice,
                           struct vector *out)
{
    int64_t row = slice.array->offset + (int64_t)slice.start;
    size_t n_runs = (size_t)slice.array->children[0]->length, first = 0;
    for (size_t past = n_runs; first < past;) {
        size_t middle = (first + past) / 2;
        if (run_end(slice, middle) <= row)
            first = middle + 1;
        else
            past = middle;
    }
    uint32_t *rows = ARENA_RAW(converter->arena, uint32_t, slice.count), used = 0;
    if (!rows)
        return dq_no_memory(converter->err);
    for (size_t i = 0; i < slice.count; used++) {
        if (first + used >= n_runs)
            return dq_fail(converter->err, ARROW_OUT_OF_BOUNDS);
        for (int64_t end = run_end(slice, first + used); i < slice.count && row < end; row++)
            rows[i++] = used;
    }
    struct vector values;
    struct arrow_slice part = {&slice.layout->children[1], slice.array->children[1], first, used,
                               NULL};
    DQ_TRY(arrow_to_vector(converter, part, &values));
    return take_rows(converter, slice, &values, rows, out);
}

/* The arrays of a stream often share one dictionary, each through a struct of its own. */
static bool is_same_dictionary(const struct ArrowArray *a, const struct ArrowArray *b)
{
    return a == b ||
           (a && a->n_children == 0 && !a->dictionary && a->n_buffers > 0 &&
            a->offset == b->offset && a->length == b->length && a->n_buffers == b->n_buffers &&
            memcmp(a->buffers, b->buffers, (size_t)a->n_buffers * sizeof *a->buffers) == 0);
}

static dq_status keep_dictionary(struct arrow_converter *converter, struct arrow_slice slice,
                                 struct kept_dictionary *kept)
{
    const struct ArrowArray *array = slice.array->dictionary;
    if (is_same_dictionary(kept->array, array))
        return DQ_OK;
    struct arrow_converter keeper = {&kept->arena, converter->dictionaries, converter->err};
    struct arrow_slice whole = {&slice.layout->children[1], array, 0, (size_t)array->length, NULL};
    kept->array = NULL;
    arena_reset(&kept->arena);
    DQ_TRY(arrow_to_vector(&keeper, whole, &kept->vector));
    kept->array = array;
    return DQ_OK;
}

static dq_status read_codes(struct arrow_converter *converter, struct arrow_slice slice,
                            size_t entries, const uint32_t **out)
{
    const struct layout *layout = &slice.layout->children[0];
    int64_t *stored = ARENA_RAW(converter->arena, int64_t, slice.count);
    uint32_t *restrict codes = ARENA_RAW(converter->arena, uint32_t, slice.count);
    if (!stored || !codes)
        return dq_no_memory(converter->err);
    arrow_widen(slice.array->buffers[1], layout->width, layout->kind == LAYOUT_SIGNED,
                (size_t)slice.array->offset + slice.start, slice.count, stored);
    for (size_t i = 0; slice.valid && i < slice.count; i++)
        stored[i] &= -(int64_t)slice.valid[i];
    uint64_t outside = 0, last = DQ_MIN(entries - 1, UINT32_MAX);
    for (size_t i = 0; i < slice.count; i++) {
        outside |= (uint64_t)stored[i] | (last - (uint64_t)stored[i]);
        codes[i] = (uint32_t)stored[i];
    }
    *out = codes;
    return outside >> 63 ? dq_fail(converter->err, ARROW_OUT_OF_BOUNDS) : DQ_OK;
}

static dq_status read_coded(struct arrow_converter *converter, struct arrow_slice slice,
                            struct vector *out)
{
    struct kept_dictionary *kept = &converter->dictionaries[slice.layout->dictionary];
    const uint32_t *codes = NULL;
    DQ_TRY(keep_dictionary(converter, slice, kept));
    if (kept->vector.length == 0) {
        if (!slice.valid || mask_count(slice.valid, slice.count) > 0)
            return dq_fail(converter->err, ARROW_OUT_OF_BOUNDS);
        return vector_nulls(converter->arena, out->type, slice.count, out, converter->err);
    }
    DQ_TRY(read_codes(converter, slice, kept->vector.length, &codes));
    DQ_TRY(take_rows(converter, slice, &kept->vector, codes, out));
    if (type_is_text(out->type)) {
        out->dictionary = &kept->vector;
        out->codes = codes;
        out->dictionary_id = (uintptr_t)kept->array;
    }
    return DQ_OK;
}

dq_status arrow_to_vector(struct arrow_converter *converter, struct arrow_slice slice,
                          struct vector *out)
{
    const struct layout *layout = slice.layout;
    if (slice.count == 0 || layout->kind == LAYOUT_NULL)
        return vector_nulls(converter->arena, layout->type, slice.count, out, converter->err);
    if (slice.start + slice.count > (size_t)slice.array->length)
        return dq_fail(converter->err, ARROW_OUT_OF_BOUNDS);
    DQ_TRY(arrow_find_nulls(converter, &slice));
    *out = (struct vector){.type = layout->type, .length = slice.count, .valid = slice.valid};
    switch (layout->kind) {
    case LAYOUT_STRUCT:
        return read_struct(converter, slice, out);
    case LAYOUT_LIST:
    case LAYOUT_LIST_VIEWS:
    case LAYOUT_FIXED_LIST:
        return read_list(converter, slice, out);
    case LAYOUT_RUNS:
        return read_runs(converter, slice, out);
    case LAYOUT_DICTIONARY:
        return read_coded(converter, slice, out);
    default:
        return arrow_read_values(converter, slice, out);
    }
}
