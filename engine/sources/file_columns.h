/* The columns of several files, matched by name. Only file_set.c needs this. */
#pragma once

#include "engine/sources/file_set.h"

struct member_file {
    const char *path; /* as it is shown */
    struct blob blob;
    struct source *source;
    bool has_fixed_columns;
    json_t *folder_values; /* of the columns that the file itself lacks */
    size_t first_piece;
};

struct file_set {
    struct source base;
    struct vfs *vfs;
    struct spool spool;
    struct hint_index hints;
    struct file_table table; /* zeroed for plain files */
    bool is_remote;
    json_t *names; /* of the columns */
    struct member_file *parts;
    size_t n_parts;
};

/* Gives the set the columns of its parts, which are open. */
DQ_CHECKED dq_status file_set_match_columns(struct file_set *set, struct dq_error *err);
