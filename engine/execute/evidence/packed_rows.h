/* Whole rows, packed while their batch exists and unpacked once the sample is final. */
#pragma once

#include "engine/execute/evidence/sample.h"
#include "engine/execute/execute.h"

enum { LONGEST_KEPT_VALUE = 1000 }; /* bytes; a longer one is cut and ends in an ellipsis */

/* Packs the plan's kept columns, the row's place, and `failed`: the rules that it fails as in
 * row_bits.h, or nothing. A sensitive value is never packed, only its traits. */
void row_pack(struct buffer *out, const struct plan *plan, const struct judged_batch *judged,
              struct bytes failed, size_t row);

struct row_place {
    uint64_t piece;
    int64_t row, place;
    uint32_t is_line, file_size;
    uint64_t failed_size;
};

struct sampled_column {
    struct vector values;
    const struct bytes *stand_ins; /* where `data` is set: text in place of a null in `values` */
    const uint8_t *unreadable;
    const uint64_t *identities; /* equal where the cells are */
    const uint16_t *traits;     /* of a sensitive column, which has nothing else: value_traits */
};

/* A sample's rows, in its order. Borrows from the sample. */
struct row_table {
    const struct plan *plan;
    size_t rows;
    struct row_place *places;
    const char **tails;             /* each row's file name, then its failed rules */
    struct sampled_column *columns; /* by position in the plan; only the kept ones are filled */
};

DQ_CHECKED dq_status row_table_unpack(struct arena *arena, const struct plan *plan,
                                      const struct sample *sample, struct row_table *out,
                                      struct dq_error *err);

/* For rows that were packed with their failed rules. */
bool row_table_fails(const struct row_table *table, size_t row, size_t rule);

/* Owned by the caller; NULL if memory runs out. The row is as in struct rule_evidence. */
json_t *row_table_cell_json(const struct row_table *table, size_t column, size_t row);
json_t *row_table_row_json(const struct row_table *table, size_t row);

/* The same JSON for a row of a batch, with no value cut. */
json_t *batch_row_json(const struct plan *plan, const struct batch *batch, size_t row);

/* Takes over `json`, and gives it back cut to LONGEST_KEPT_VALUE if it is text. */
json_t *value_shortened(json_t *json);
