/* The first pass over a JSON file. Any record may bring a new key, so all are read. */
#pragma once

#include "engine/formats/json/key_list.h"
#include "engine/formats/json/records.h"

enum { RECORDS_STEP = 512 * 1024 };

struct outline_piece {
    struct text_piece text;
    enum record_place place; /* at its start */
    int64_t first_row;       /* from 1 */
};

struct outline {
    struct key_list keys; /* in the order in which they first come */
    struct buffer pieces; /* of struct outline_piece */
    int64_t rows;
    bool is_array;
};

/* Call outline_free whatever happens. */
DQ_CHECKED dq_status outline_read(const struct blob *blob, const struct source_request *request,
                                  struct outline *out, struct dq_error *err);
void outline_free(struct outline *outline);
