#include "engine/formats/parquet/codings.h"

/* Any leaf below a list or a struct tells its nulls and lengths. */
static inline bool starts_value(const struct leaf_reader *leaf, size_t entry, struct levels levels)
{
    uint8_t repetition = leaf->repetitions.size ? (uint8_t)leaf->repetitions.data[entry] : 0;
    return (repetition <= levels.repetition) &
           ((uint8_t)leaf->definitions.data[entry] >= levels.exists);
}

static dq_status find_nulls(struct arena *scratch, const struct leaf_reader *leaf,
                            struct levels levels, struct vector *out, struct dq_error *err)
{
    uint8_t *restrict valid = ARENA_RAW(scratch, uint8_t, leaf->entries);
    size_t length = 0;
    if (!valid)
        return dq_no_memory(err);
    for (size_t i = 0; i < leaf->entries; i++) {
        valid[length] = (uint8_t)leaf->definitions.data[i] >= levels.defined;
        length += starts_value(leaf, i, levels);
    }
    out->length = length;
    out->valid = mask_count(valid, length) < length ? valid : NULL;
    return DQ_OK;
}

static dq_status find_offsets(struct arena *scratch, const struct leaf_reader *leaf,
                              const struct nesting *shape, struct vector *out, struct dq_error *err)
{
    int64_t *restrict offsets = ARENA_RAW(scratch, int64_t, out->length + 1);
    int64_t elements = 0;
    size_t row = 0;
    if (!offsets)
        return dq_no_memory(err);
    for (size_t i = 0; i < leaf->entries; i++) {
        offsets[row] = elements;
        row += starts_value(leaf, i, shape->levels);
        elements += starts_value(leaf, i, shape->children[0].levels);
    }
    offsets[row] = elements;
    out->offsets = offsets;
    return offsets[0] == 0 ? DQ_OK : dq_fail(err, DAMAGED_LEVELS);
}

static dq_status check_widths(const struct vector *arrays, struct dq_error *err)
{
    for (size_t i = 0; i < arrays->length; i++) {
        size_t width = (size_t)(arrays->offsets[i + 1] - arrays->offsets[i]);
        if (width != arrays->type->width && !vector_is_null(arrays, i))
            return dq_fail(err, "an array of %zu elements has %zu", arrays->type->width, width);
    }
    return DQ_OK;
}

dq_status assemble(struct arena *scratch, const struct leaf_reader *leaves, const struct type *type,
                   const struct nesting *shape, struct vector *out, struct dq_error *err)
{
    const struct leaf_reader *leaf = &leaves[shape->first_leaf];
    if (type->n_fields == 0) {
        *out = leaf->vector;
        return DQ_OK;
    }
    struct vector *children = ARENA_NEW(scratch, struct vector, type->n_fields);
    if (!children)
        return dq_no_memory(err);
    *out = (struct vector){.type = type, .children = children};
    DQ_TRY(find_nulls(scratch, leaf, shape->levels, out, err));
    for (size_t i = 0; i < type->n_fields; i++) {
        DQ_TRY(assemble(scratch, leaves, &type->fields[i].type, &shape->children[i], &children[i],
                        err));
        if (type->id == TYPE_STRUCT && children[i].length != out->length)
            return dq_fail(err, "the fields of a struct differ in length");
    }
    if (type->id == TYPE_STRUCT)
        return DQ_OK;
    DQ_TRY(find_offsets(scratch, leaf, shape, out, err));
    return type->id == TYPE_ARRAY ? check_widths(out, err) : DQ_OK;
}
