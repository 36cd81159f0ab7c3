#include "engine/formats/parquet/codings.h"

/* One leaf of a column, with the vectors that lead to it. */
struct descent {
    const struct vector *vectors[TYPE_DEPTH_LIMIT + 1];
    const uint32_t *rows; /* of the column; NULL: the first `count` */
    size_t count;
    struct leaf_writer *leaf;
    struct arena *scratch;
    uint32_t *present; /* the rows of the leaf's vector that are to be written */
    size_t n_present;
};

struct position {
    size_t depth, row;
    uint8_t repetition, definition;
    uint8_t lists; /* above this depth */
};

static void add_entry(struct leaf_writer *leaf, struct position at)
{
    if (leaf->greatest_repetition > 0)
        buffer_putc(&leaf->repetitions, (char)at.repetition);
    buffer_putc(&leaf->definitions, (char)at.definition);
}

static void descend(struct descent *descent, struct position at)
{
    const struct vector *vector = descent->vectors[at.depth++];
    if (vector_is_null(vector, at.row)) {
        add_entry(descent->leaf, at);
        return;
    }
    at.definition++;
    if (vector->type->n_fields == 0) {
        descent->present[descent->n_present++] = (uint32_t)at.row;
        add_entry(descent->leaf, at);
    } else if (vector->type->id == TYPE_STRUCT) {
        descend(descent, at);
    } else if (vector->offsets[at.row] == vector->offsets[at.row + 1]) {
        add_entry(descent->leaf, at);
    } else {
        size_t end = (size_t)vector->offsets[at.row + 1];
        at.definition++;
        at.lists++;
        for (at.row = (size_t)vector->offsets[at.row]; at.row < end; at.row++) {
            descend(descent, at);
            at.repetition = at.lists;
        }
    }
}

static uint32_t row_at(const struct descent *descent, size_t index)
{
    return descent->rows ? descent->rows[index] : (uint32_t)index;
}

/* A flat column's mask is its definition levels. */
static void take_flat(struct descent *descent)
{
    const uint8_t *valid = descent->vectors[0]->valid;
    size_t count = descent->count, n_present = valid ? 0 : count;
    uint8_t *restrict definitions = buffer_extend(&descent->leaf->definitions, count);
    uint32_t *present = descent->present;
    if (!definitions)
        return;
    memset(definitions, 1, count);
    for (size_t i = 0; i < count; i++)
        present[i] = row_at(descent, i);
    for (size_t i = 0; valid && i < count; i++) {
        uint32_t row = present[n_present] = present[i];
        n_present += definitions[i] = valid[row];
    }
    descent->n_present = n_present;
}

static dq_status shred_below(struct descent *descent, size_t depth, struct dq_error *err)
{
    const struct vector *vector = descent->vectors[depth];
    for (size_t i = 0; i < vector->type->n_fields; i++) {
        descent->vectors[depth + 1] = &vector->children[i];
        DQ_TRY(shred_below(descent, depth + 1, err));
    }
    if (vector->type->n_fields > 0)
        return DQ_OK;
    descent->n_present = 0;
    if (!(descent->present = ARENA_RAW(descent->scratch, uint32_t, vector->length)))
        return dq_no_memory(err);
    if (depth == 0)
        take_flat(descent);
    for (size_t i = 0; depth > 0 && i < descent->count; i++)
        descend(descent, (struct position){.row = row_at(descent, i)});
    return leaf_writer_add_values(descent->leaf++, vector, descent->present, descent->n_present,
                                  err);
}

dq_status shred(struct arena *scratch, const struct vector *column, const uint32_t *rows,
                size_t count, struct leaf_writer **leaves, struct dq_error *err)
{
    struct descent descent = {
        .vectors = {column}, .rows = rows, .count = count, .leaf = *leaves, .scratch = scratch};
    dq_status rc = shred_below(&descent, 0, err);
    *leaves = descent.leaf;
    return rc;
}
