#include "engine/execute/evidence/sketch.h"

#include <math.h>

#include "model/base/hash.h"

enum { ROW_SLOTS = 8192, ROWS_KEPT = ROW_SLOTS / 2, LAST_LEVEL = 50 };

static const uint64_t odd = 0x9E3779B97F4A7C15, null_hash = 0x5851F42D4C957F2D;

static dq_status hash_values(struct arena *arena, const struct vector *vector, uint64_t **out,
                             struct dq_error *err);

static dq_status hash_nested(struct arena *arena, const struct vector *vector, uint64_t *hashes,
                             struct dq_error *err)
{
    bool is_list = type_storage(vector->type) == STORAGE_LIST;
    memset(hashes, 0, vector->length * sizeof *hashes);
    for (size_t child = 0; child < (is_list ? 1 : vector->type->n_fields); child++) {
        uint64_t *parts = NULL;
        DQ_TRY(hash_values(arena, &vector->children[child], &parts, err));
        for (size_t i = 0; i < vector->length; i++) {
            size_t end = is_list ? (size_t)vector->offsets[i + 1] : i + 1;
            for (size_t at = is_list ? (size_t)vector->offsets[i] : i; at < end; at++)
                hashes[i] = hash_mix(hashes[i] + parts[at]);
        }
    }
    return DQ_OK;
}

/* Integers and floats, by their bits. */
WIDE_REGISTERS static void hash_words(const char *restrict words, size_t count,
                                      uint64_t *restrict hashes)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;
        memcpy(&word, words + i * sizeof word, sizeof word);
        hashes[i] = hash_mix(word + odd);
    }
}

/* One that fits 64 bits has the hash of that integer. */
WIDE_REGISTERS static void hash_wides(const char *restrict wides, size_t count,
                                      uint64_t *restrict hashes)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t low = 0, high = 0;
        memcpy(&low, wides + i * sizeof(wide_int), sizeof low);
        memcpy(&high, wides + i * sizeof(wide_int) + sizeof low, sizeof high);
        high += low >> 63;
        hashes[i] = hash_mix(low + odd + (high << 37 | high >> 27));
    }
}

WIDE_REGISTERS static void hash_nulls(const uint8_t *restrict valid, size_t count,
                                      uint64_t *restrict hashes)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = valid[i] ? hashes[i] : null_hash;
}

static dq_status hash_texts(struct arena *arena, const struct vector *vector,
                            uint64_t *restrict hashes, struct dq_error *err)
{
    const struct vector *dictionary = vector->dictionary;
    const uint32_t *codes = vector->codes;
    const struct bytes *texts = vector->texts;
    size_t count = vector->length;
    uint64_t *entries = NULL;
    if (!dictionary || dictionary->length == 0 || dictionary->length > count / 2) {
        for (size_t i = 0; i < count; i++)
            hashes[i] = hash_bytes(texts[i]);
        return DQ_OK;
    }
    DQ_TRY(hash_values(arena, dictionary, &entries, err));
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        hashes[i] = entries[codes[i]];
    return DQ_OK;
}

static dq_status hash_values(struct arena *arena, const struct vector *vector, uint64_t **out,
                             struct dq_error *err)
{
    enum storage storage = type_storage(vector->type);
    uint64_t *hashes = *out = ARENA_RAW(arena, uint64_t, vector->length);
    if (!hashes)
        return dq_no_memory(err);
    if (storage == STORAGE_INT || storage == STORAGE_REAL) {
        hash_words(vector->values, vector->length, hashes);
    } else if (storage == STORAGE_BYTES) {
        DQ_TRY(hash_texts(arena, vector, hashes, err));
    } else if (storage == STORAGE_LIST || storage == STORAGE_STRUCT) {
        DQ_TRY(hash_nested(arena, vector, hashes, err));
    } else if (storage == STORAGE_WIDE) {
        hash_wides(vector->values, vector->length, hashes);
    } else {
        for (size_t i = 0; i < vector->length; i++)
            hashes[i] = hash_mix(odd + (storage == STORAGE_BOOLEAN && vector->booleans[i]));
    }
    if (vector->valid)
        hash_nulls(vector->valid, vector->length, hashes);
    return DQ_OK;
}

dq_status sketch_init(struct sketch *sketch, const struct plan *plan, struct dq_error *err)
{
    *sketch = (struct sketch){.plan = plan};
    sketch->columns = ARENA_NEW(&sketch->arena, struct value_sketch, plan->n_columns);
    sketch->rows = ARENA_NEW(&sketch->arena, struct row_count, ROW_SLOTS + ROWS_KEPT + 1);
    return sketch->columns && sketch->rows ? DQ_OK : dq_no_memory(err);
}

void sketch_free(struct sketch *sketch)
{
    arena_free(&sketch->arena);
    arena_free(&sketch->scratch);
}

static void raise_level(struct sketch *sketch, int level);

static void count_row(struct sketch *sketch, struct row_count row)
{
    if (row.hash > UINT64_MAX >> sketch->level)
        return;
    size_t slot = row.hash % ROW_SLOTS;
    while (sketch->rows[slot].count > 0 && sketch->rows[slot].hash != row.hash)
        slot = (slot + 1) % ROW_SLOTS;
    if (sketch->rows[slot].count == 0 && sketch->n_rows > ROWS_KEPT)
        return; /* at the last level, which only made-up hashes reach */
    sketch->n_rows += sketch->rows[slot].count == 0;
    sketch->rows[slot].hash = row.hash;
    sketch->rows[slot].count += row.count;
    if (sketch->n_rows > ROWS_KEPT && sketch->level < LAST_LEVEL)
        raise_level(sketch, sketch->level + 1);
}

/* The rows that stay wait behind the slots while those are cleared. */
static void raise_level(struct sketch *sketch, int level)
{
    struct row_count *staying = sketch->rows + ROW_SLOTS;
    size_t count = 0;
    for (size_t i = 0; i < ROW_SLOTS; i++) {
        if (sketch->rows[i].count > 0 && sketch->rows[i].hash <= UINT64_MAX >> level)
            staying[count++] = sketch->rows[i];
    }
    if (count > ROWS_KEPT && level < LAST_LEVEL) {
        raise_level(sketch, level + 1);
        return;
    }
    memset(sketch->rows, 0, ROW_SLOTS * sizeof *sketch->rows);
    sketch->n_rows = 0;
    sketch->level = level;
    for (size_t i = 0; i < count; i++)
        count_row(sketch, staying[i]);
}

/* Adds the hashes to the column's sum and to their rows' hashes. Gives the greatest of their last
 * halves. */
static inline uint32_t add_hashes(const uint64_t *restrict hashes, size_t count,
                                  uint64_t *restrict sum, uint64_t *restrict rows)
{
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        *sum += hashes[i];
        rows[i] = rows[i] * 5 + hashes[i];
        greatest = DQ_MAX(greatest, (uint32_t)hashes[i]);
    }
    return greatest;
}

/* Once a column has many values, most stretches of it hold none that could raise a bucket. */
WIDE_REGISTERS static void add_column(struct value_sketch *restrict column,
                                      const uint64_t *restrict hashes, size_t count,
                                      uint64_t *restrict rows)
{
    enum { STRETCH = 128 };
    uint32_t lowest = UINT32_MAX;
    uint64_t sum = 0;
    for (size_t i = 0; i < BUCKETS; i++)
        lowest = DQ_MIN(lowest, column->greatest[i]);
    for (size_t start = 0; start < count; start += STRETCH) {
        size_t end = DQ_MIN(start + STRETCH, count);
        if (add_hashes(hashes + start, end - start, &sum, rows + start) <= lowest)
            continue;
#pragma GCC unroll 8
        for (size_t i = start; i < end; i++) {
            uint32_t *greatest = &column->greatest[hashes[i] >> (64 - BUCKET_BITS)];
            if (__builtin_expect((uint32_t)hashes[i] > *greatest, 0))
                *greatest = (uint32_t)hashes[i];
        }
    }
    column->sum += sum;
}

dq_status sketch_add(struct sketch *sketch, const struct batch *batch, struct dq_error *err)
{
    uint64_t rows[BATCH_ROWS];
    memset(rows, 0, batch->rows * sizeof *rows);
    for (size_t i = 0; i < sketch->plan->n_columns; i++) {
        uint64_t *hashes = NULL;
        if (!sketch->plan->columns[i].kept)
            continue;
        arena_reset(&sketch->scratch);
        DQ_TRY(hash_values(&sketch->scratch, &batch->columns[i], &hashes, err));
        add_column(&sketch->columns[i], hashes, batch->rows, rows);
    }
    for (size_t i = 0; i < batch->rows; i++) {
        if (rows[i] <= UINT64_MAX >> sketch->level)
            count_row(sketch, (struct row_count){rows[i], 1});
    }
    return DQ_OK;
}

static void merge_column(struct value_sketch *into, const struct value_sketch *from)
{
    into->sum += from->sum;
    for (size_t i = 0; i < BUCKETS; i++)
        into->greatest[i] = DQ_MAX(into->greatest[i], from->greatest[i]);
}

void sketch_merge(struct sketch *into, const struct sketch *from)
{
    for (size_t i = 0; i < into->plan->n_columns; i++)
        merge_column(&into->columns[i], &from->columns[i]);
    if (from->level > into->level)
        raise_level(into, from->level);
    for (size_t i = 0; i < ROW_SLOTS; i++) {
        if (from->rows[i].count > 0)
            count_row(into, from->rows[i]);
    }
}

void sketch_save(struct buffer *out, const struct sketch *sketch)
{
    buffer_append(out, sketch->columns, sketch->plan->n_columns * sizeof *sketch->columns);
    buffer_append(out, (uint64_t[]){(uint64_t)sketch->level, sketch->n_rows}, 2 * sizeof(uint64_t));
    for (size_t i = 0; i < ROW_SLOTS; i++) {
        if (sketch->rows[i].count > 0)
            buffer_append(out, &sketch->rows[i], sizeof *sketch->rows);
    }
}

dq_status sketch_merge_saved(struct sketch *into, struct bytes *saved, struct dq_error *err)
{
    struct value_sketch column;
    struct row_count row;
    uint64_t level = 0, count = 0;
    bool is_whole = true;
    for (size_t i = 0; i < into->plan->n_columns; i++) {
        if ((is_whole = is_whole && bytes_take(saved, &column, sizeof column)))
            merge_column(&into->columns[i], &column);
    }
    is_whole = is_whole && bytes_take(saved, &level, sizeof level) &&
               bytes_take(saved, &count, sizeof count) && level <= LAST_LEVEL;
    if (is_whole && (int)level > into->level)
        raise_level(into, (int)level);
    for (; is_whole && count > 0; count--) {
        if ((is_whole = bytes_take(saved, &row, sizeof row) && row.count > 0))
            count_row(into, row);
    }
    return is_whole ? DQ_OK : dq_fail(err, "a saved sketch is damaged");
}

/* The distance from the top to a bucket's greatest is exponential, with the bucket's number of
 * values as its rate. This is the likeliest rate, an empty bucket being one that is still waiting.
 */
int64_t sketch_distinct(const struct value_sketch *column)
{
    uint64_t distances = 0, filled = 0;
    for (size_t i = 0; i < BUCKETS; i++) {
        distances += (UINT64_C(1) << 32) - column->greatest[i];
        filled += column->greatest[i] > 0;
    }
    return llround(ldexp((double)(filled * BUCKETS), 32) / (double)distances);
}

/* The rows that were kept give a close answer, unless a few rows have most of the copies. Then the
 * number of different rows, which is known to 2%, gives a far greater one. */
int64_t sketch_repeated_rows(const struct sketch *sketch, int64_t rows)
{
    double counted = 0, different = (double)sketch->n_rows;
    for (size_t i = 0; i < ROW_SLOTS; i++)
        counted += (double)sketch->rows[i].count;
    if (counted == 0)
        return 0;
    double share = 1 - different / counted;
    double overall = 1 - ldexp(different, sketch->level) / (double)rows;
    return llround((double)rows * (fabs(overall - share) > 0.1 ? fmax(overall, 0) : share));
}
