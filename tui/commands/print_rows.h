/* Sampled rows as aligned text. */
#pragma once

#include "tui/commands/print.h"

/* Start with {.run = ...}, whose columns the rows have. */
struct row_listing {
    const struct run *run;
    struct arena arena;
    struct listing listing;
    bool names_files, names_partitions;
    size_t count;
};

/* `row` is as in struct rule_evidence. Each full page is printed, so memory stays that of one. */
DQ_CHECKED dq_status row_listing_add(struct row_listing *rows, const json_t *row,
                                     struct dq_error *err);

/* Prints the rest if `rc`, the status so far, is DQ_OK, and frees it. */
DQ_CHECKED dq_status row_listing_end(struct row_listing *rows, dq_status rc, struct dq_error *err);
