/* Values of formats that have no types of their own, and how they are read as a type.
 *
 * CSV, JSON, SQLite and folder names yield their columns as cells: a vector of `cell_type` whose
 * `texts` are the values as written and whose `valid` bytes are their kinds. */
#pragma once

#include "engine/batch/vector.h"
#include "engine/formats/cells/spelling.h"
#include "model/base/zone.h"

enum cell_kind {
    CELL_NULL,
    CELL_BARE,   /* of CSV or a folder's name: text that may stand for anything, null included */
    CELL_STRING, /* text that its format marks as text */
    CELL_NUMBER, /* in JSON's spelling */
    CELL_BOOLEAN,
    CELL_NESTED, /* a JSON array or object */
    CELL_BLOB,   /* the only kind that need not be UTF-8 */
};

/* From the start of any cell that is not null, this many bytes may be read, whatever its size. */
enum { CELL_PADDING = 8 };

extern const struct type cell_type;

/* Cells that are being filled in. */
struct cells {
    uint8_t *kinds;
    struct bytes *texts;
};

/* Room for `count` cells, not initialised. */
DQ_CHECKED dq_status cells_new(struct arena *arena, size_t count, struct cells *out,
                               struct dq_error *err);

/* Sets a cell to a padded copy of `text`. */
DQ_CHECKED dq_status cells_copy(struct arena *arena, struct cells cells, size_t row,
                                enum cell_kind kind, struct bytes text, struct dq_error *err);

static inline struct vector cells_vector(struct cells cells, size_t count)
{
    return (struct vector){
        .type = &cell_type, .length = count, .valid = cells.kinds, .texts = cells.texts};
}

/* What reading a column came across. */
enum oddity {
    FOUND_DOUBT = 1, /* a value needs a convention, or contradicts the one given */
    FOUND_THOUSANDS = 2,
    FOUND_SHORT_YEAR = 4,
    FOUND_OFFSET_WITHOUT_ZONE = 8,
    FOUND_ZONE_WITHOUT_OFFSET = 16,
};

struct cell_reading {
    const struct type *type; /* concrete */
    const char *format;      /* strptime, or NULL */
    const struct zone *zone; /* the type's */
    enum convention convention;
    bool nested_is_text; /* a JSON array or object may be read as a String */
    unsigned findings;   /* each read adds to them */
};

/* A cell that is no `type` becomes null and `unreadable`. Text still points into the cells. */
DQ_CHECKED dq_status cells_read(struct arena *arena, const struct vector *cells,
                                struct cell_reading *reading, struct vector *out,
                                struct dq_error *err);

/* The part of cells_read for List, Array and Struct, whose cells hold JSON. */
DQ_CHECKED dq_status cells_read_nested(struct arena *arena, const struct vector *cells,
                                       const struct type *type, struct vector *out,
                                       struct dq_error *err);

/* The cell that holds a JSON value; a NULL pointer is null. Its text is appended to `text`. */
enum cell_kind cell_from_json(const json_t *value, struct buffer *text);
