/* A request's files as one source, with their columns matched by name. */
#pragma once

#include "engine/formats/reader.h"
#include "engine/sources/listing.h"

/* Its vectors are as each file yields them: cells, a type other than the column's, or Null where
 * a file lacks the column. A column that only cells fill has the type Any. */
DQ_CHECKED dq_status file_set_open(const struct source_request *request, struct source **out,
                                   struct dq_error *err);

/* Files that a table's log names, and that all yield that table's columns. */
struct file_table {
    struct vfs *vfs; /* these three are given */
    struct arena *arena;
    struct hint_index *hints; /* may be added to: folders are concealed by them */
    const struct listed_file *files;
    size_t n_files;
    struct source_column *columns;
    size_t n_columns;
    /* Sets `*blob`, which outlives `*out`. */
    dq_status (*open)(void *context, size_t file, struct blob *blob, struct source **out,
                      struct dq_error *err);
    void *context;
};

typedef dq_status table_lister(const struct source_request *request, struct file_table *table,
                               struct dq_error *err);

/* The same of the files that `list` fills in, which may be none. */
DQ_CHECKED dq_status file_set_open_table(const struct source_request *request, table_lister *list,
                                         struct source **out, struct dq_error *err);
