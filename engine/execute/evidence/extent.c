#include "engine/execute/evidence/extent.h"

#include <math.h>

#include "engine/expr/value.h"

static void add_wholes(struct extent *extent, wide_int least, wide_int greatest)
{
    if (least > greatest)
        return;
    if (!extent->has_values || least < extent->least.whole)
        extent->least.whole = least;
    if (!extent->has_values || greatest > extent->greatest.whole)
        extent->greatest.whole = greatest;
    extent->has_values = true;
}

/* Adding 0.0 turns -0.0 into 0.0, so that the order of the rows has no say. */
static void add_reals(struct extent *extent, double least, double greatest)
{
    if (least > greatest)
        return;
    if (!extent->has_values || least < extent->least.real)
        extent->least.real = least + 0.0;
    if (!extent->has_values || greatest > extent->greatest.real)
        extent->greatest.real = greatest + 0.0;
    extent->has_values = true;
}

static void replace_text(struct buffer *kept, struct bytes text)
{
    kept->size = 0;
    buffer_append(kept, text.data, text.size);
}

static void add_text(struct extent *extent, struct bytes text)
{
    if (!extent->has_values || bytes_compare(text, buffer_bytes(&extent->least_text)) < 0)
        replace_text(&extent->least_text, text);
    if (!extent->has_values || bytes_compare(text, buffer_bytes(&extent->greatest_text)) > 0)
        replace_text(&extent->greatest_text, text);
    extent->has_values = true;
}

/* A new extreme is rare, so each of these loops first asks without a branch whether there may be
 * one.
 */
WIDE_REGISTERS static void scan_ints(struct extent *extent, const struct vector *vector)
{
    int64_t least = extent->has_values ? (int64_t)extent->least.whole : INT64_MAX;
    int64_t greatest = extent->has_values ? (int64_t)extent->greatest.whole : INT64_MIN;
    const int64_t *values = vector->ints;
    const uint8_t *valid = vector->valid;
    int64_t outside = 0;
    for (size_t i = 0; i < vector->length; i++)
        outside |= -(int64_t)(values[i] < least) | -(int64_t)(values[i] > greatest);
    for (size_t i = 0; outside && i < vector->length; i++) {
        bool counts = !valid || valid[i];
        least = DQ_MIN(least, counts ? values[i] : INT64_MAX);
        greatest = DQ_MAX(greatest, counts ? values[i] : INT64_MIN);
    }
    add_wholes(extent, least, greatest);
}

WIDE_REGISTERS static void scan_reals(struct extent *extent, const struct vector *vector)
{
    double least = extent->has_values ? extent->least.real : INFINITY;
    double greatest = extent->has_values ? extent->greatest.real : -INFINITY;
    const double *values = vector->reals;
    int64_t outside = 0;
    for (size_t i = 0; i < vector->length; i++)
        outside |= -(int64_t)(values[i] < least) | -(int64_t)(values[i] > greatest);
    for (size_t i = 0; outside && i < vector->length; i++) {
        if ((values[i] < least || values[i] > greatest) && !vector_is_null(vector, i)) {
            least = DQ_MIN(least, values[i]);
            greatest = DQ_MAX(greatest, values[i]);
        }
    }
    add_reals(extent, least, greatest);
}

static void scan_other_wholes(struct extent *extent, const struct vector *vector)
{
    bool wide = type_storage(vector->type) == STORAGE_WIDE;
    wide_int least = extent->has_values ? extent->least.whole : WIDE_MAX;
    wide_int greatest = extent->has_values ? extent->greatest.whole : -WIDE_MAX - 1;
    for (size_t i = 0; i < vector->length; i++) {
        wide_int value = wide ? vector->wides[i] : vector->booleans[i];
        if (__builtin_expect(value < least || value > greatest, 0) && !vector_is_null(vector, i)) {
            least = DQ_MIN(least, value);
            greatest = DQ_MAX(greatest, value);
        }
    }
    add_wholes(extent, least, greatest);
}

/* The first eight bytes as a number that sorts as they do. */
static inline uint64_t text_prefix(struct bytes text)
{
    uint32_t head = 0, tail = 0;
    uint64_t prefix = 0;
    if (text.size >= sizeof prefix) {
        memcpy(&prefix, text.data, sizeof prefix);
        return __builtin_bswap64(prefix);
    }
    if (text.size >= sizeof head) { /* two loads that may overlap */
        size_t size = text.size;
        memcpy(&head, text.data, sizeof head);
        memcpy(&tail, text.data + size - sizeof tail, sizeof tail);
        return (uint64_t)__builtin_bswap32(head) << 32 | (uint64_t)__builtin_bswap32(tail)
                                                             << (64 - 8 * size);
    }
    for (size_t i = 0; i < text.size; i++)
        prefix |= (uint64_t)(uint8_t)text.data[i] << (56 - 8 * i);
    return prefix;
}

/* Most texts are settled by their prefix: it lies between the extremes', or is the whole of one. */
static void scan_texts(struct extent *extent, const struct bytes *texts, const uint8_t *valid,
                       size_t count)
{
    uint64_t least = text_prefix(buffer_bytes(&extent->least_text));
    uint64_t greatest = text_prefix(buffer_bytes(&extent->greatest_text));
    for (size_t i = 0; i < count; i++) {
        uint64_t prefix = text_prefix(texts[i]);
        size_t size = texts[i].size;
        if (size > sizeof prefix && prefix > least && prefix < greatest)
            continue;
        bool known = (size <= sizeof prefix) & extent->has_values &
                     (((prefix == least) & (size == extent->least_text.size)) |
                      ((prefix == greatest) & (size == extent->greatest_text.size)));
        if ((((prefix > least) & (prefix < greatest)) | known) || (valid && !valid[i]))
            continue;
        add_text(extent, texts[i]);
        least = text_prefix(buffer_bytes(&extent->least_text));
        greatest = text_prefix(buffer_bytes(&extent->greatest_text));
    }
}

static void scan_text_vector(struct extent *extent, const struct vector *vector)
{
    size_t entries = vector->dictionary ? vector->dictionary->length : SIZE_MAX;
    if (entries > DQ_MIN(vector->length, (size_t)BATCH_ROWS)) {
        scan_texts(extent, vector->texts, vector->valid, vector->length);
        return;
    }
    uint8_t used[BATCH_ROWS] = {0};
    const uint32_t *codes = vector->codes;
    const uint8_t *valid = vector->valid;
    size_t length = vector->length;
#pragma GCC unroll 8
    for (size_t i = 0; i < length; i++) {
        if (!valid || valid[i])
            used[codes[i]] = 1;
    }
    scan_texts(extent, vector->dictionary->texts, used, entries);
}

static dq_status text_status(const struct extent *extent, struct dq_error *err)
{
    DQ_TRY(buffer_status(&extent->least_text, err));
    return buffer_status(&extent->greatest_text, err);
}

dq_status extent_add(struct extent *extent, const struct vector *vector, struct dq_error *err)
{
    if (vector->valid)
        extent->nulls += (int64_t)(vector->length - mask_count(vector->valid, vector->length));
    enum storage storage = type_storage(vector->type);
    if (storage == STORAGE_INT)
        scan_ints(extent, vector);
    else if (storage == STORAGE_REAL)
        scan_reals(extent, vector);
    else if (storage == STORAGE_BYTES)
        scan_text_vector(extent, vector);
    else if (storage == STORAGE_BOOLEAN || storage == STORAGE_WIDE)
        scan_other_wholes(extent, vector);
    return text_status(extent, err);
}

dq_status extent_merge(struct extent *into, const struct extent *from, const struct type *type,
                       struct dq_error *err)
{
    into->nulls += from->nulls;
    if (!from->has_values)
        return DQ_OK;
    if (type_storage(type) == STORAGE_BYTES) {
        add_text(into, buffer_bytes(&from->least_text));
        add_text(into, buffer_bytes(&from->greatest_text));
    } else if (type_storage(type) == STORAGE_REAL) {
        add_reals(into, from->least.real, from->greatest.real);
    } else {
        add_wholes(into, from->least.whole, from->greatest.whole);
    }
    return text_status(into, err);
}

dq_status extent_to_json(const struct extent *extent, const struct type *type, struct arena *arena,
                         json_t **min, json_t **max, struct dq_error *err)
{
    *min = *max = NULL;
    if (!extent->has_values)
        return DQ_OK;
    wide_int least = extent->least.whole, greatest = extent->greatest.whole;
    const void *pairs[] = {
        [STORAGE_BOOLEAN] = (uint8_t[]){least != 0, greatest != 0},
        [STORAGE_INT] = (int64_t[]){(int64_t)least, (int64_t)greatest},
        [STORAGE_WIDE] = (wide_int[]){least, greatest},
        [STORAGE_REAL] = (double[]){extent->least.real, extent->greatest.real},
        [STORAGE_BYTES] = (struct bytes[]){buffer_bytes(&extent->least_text),
                                           buffer_bytes(&extent->greatest_text)},
        [STORAGE_STRUCT] = NULL,
    };
    struct vector pair = {.type = type, .length = 2, .values = pairs[type_storage(type)]};
    *min = arena_keep(arena, vector_to_json(&pair, 0));
    *max = arena_keep(arena, vector_to_json(&pair, 1));
    return *min && *max ? DQ_OK : dq_no_memory(err);
}

struct saved_extent {
    wide_int least, greatest;
    int64_t nulls, has_values;
    uint64_t least_size, greatest_size;
};

void extent_save(struct buffer *out, const struct extent *extent)
{
    struct saved_extent saved = {extent->least.whole,     extent->greatest.whole,
                                 extent->nulls,           extent->has_values,
                                 extent->least_text.size, extent->greatest_text.size};
    buffer_append(out, &saved, sizeof saved);
    buffer_append(out, extent->least_text.data, extent->least_text.size);
    buffer_append(out, extent->greatest_text.data, extent->greatest_text.size);
}

dq_status extent_merge_saved(struct extent *into, const struct type *type, struct bytes *saved,
                             struct dq_error *err)
{
    struct saved_extent head = {0};
    bool whole = bytes_take(saved, &head, sizeof head);
    char *texts = (char *)saved->data;
    enum storage storage = type_storage(type);
    bool ordered = storage != STORAGE_NONE && storage != STORAGE_LIST && storage != STORAGE_STRUCT;
    if (!whole || !bytes_skip(saved, head.least_size) || !bytes_skip(saved, head.greatest_size) ||
        (head.has_values && !ordered))
        return dq_fail(err, "a saved column profile is damaged");
    struct extent from = {
        .nulls = head.nulls,
        .has_values = head.has_values,
        .least.whole = head.least,
        .greatest.whole = head.greatest,
        .least_text = {.data = texts, .size = head.least_size},
        .greatest_text = {.data = texts + head.least_size, .size = head.greatest_size}};
    return extent_merge(into, &from, type, err);
}

void extent_free(struct extent *extent)
{
    buffer_free(&extent->least_text);
    buffer_free(&extent->greatest_text);
}
