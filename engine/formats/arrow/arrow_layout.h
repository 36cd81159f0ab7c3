/* From an Arrow schema to types, and to how the arrays of each are laid out. */
#pragma once

#include "engine/batch/arrow_abi.h"
#include "engine/formats/arrow/arrow_types.h"

enum layout_kind {
    LAYOUT_NULL,
    LAYOUT_BITS,
    LAYOUT_SIGNED,
    LAYOUT_UNSIGNED,
    LAYOUT_REAL,
    LAYOUT_INTERVAL, /* months, days and nanoseconds */
    LAYOUT_FIXED_BYTES,
    LAYOUT_BYTES,
    LAYOUT_BYTE_VIEWS,
    LAYOUT_LIST,
    LAYOUT_LIST_VIEWS,
    LAYOUT_FIXED_LIST,
    LAYOUT_STRUCT,
    LAYOUT_RUNS,       /* children: where the runs end, and their values */
    LAYOUT_DICTIONARY, /* children: the codes, and the dictionary */
};

struct layout {
    enum layout_kind kind;
    const struct type *type;
    size_t width;   /* the bytes of a value or of an offset */
    int64_t factor; /* from stored integers to those of `type` */
    struct layout *children;
    size_t n_children;
    size_t dictionary; /* its number among those of the schema */
};

/* The layout of a stream's arrays: a struct with a field for each column. */
DQ_CHECKED dq_status arrow_layout_read(struct arena *arena, const struct ArrowSchema *schema,
                                       struct layout *out, size_t *n_dictionaries,
                                       struct dq_error *err);

/* Whether `array` has the buffers and children that its layout needs. */
bool arrow_layout_fits(const struct layout *layout, const struct ArrowArray *array);

/* The text under PANDAS_KEY; empty if there is none. */
struct bytes arrow_pandas_metadata(const struct ArrowSchema *schema);
