/* One data file of a Delta table as a source of the table's columns, less its deleted rows. */
#pragma once

#include "engine/sources/delta/deletion_vector.h"
#include "engine/sources/delta/selection.h"

/* All of it is borrowed until the source is closed. */
struct data_file {
    const struct blob *blob;
    const struct delta_schema *schema;
    struct source_column *columns; /* the schema's, which all files share */
    const struct bytes *values;    /* one for each key */
    const struct deletions *deletions;
    bool keeps_footer; /* else each cursor reads it again, and the source takes no room */
};

DQ_CHECKED dq_status data_file_open(const struct data_file *file, struct source **out,
                                    struct dq_error *err);
