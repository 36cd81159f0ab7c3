/* The objects of a JSON Lines file, or of a JSON array, one after another. */
#pragma once

#include "engine/formats/json/scanner.h"
#include "engine/formats/window.h"

/* What has been read last, which decides what may come. */
enum record_place {
    PLACE_BETWEEN_LINES,
    PLACE_BEFORE_ARRAY,
    PLACE_ARRAY_OPENED,
    PLACE_AFTER_ITEM,
    PLACE_AFTER_COMMA,
    PLACE_AFTER_ARRAY,
};

/* Start with {.window = {.reader.blob = ..., .step = ...}}. */
struct records {
    struct window window;
    struct object_scanner scanner; /* its `lines` is the line that it is on */
    enum record_place place;

    /* The record just read; its keys are decoded. */
    const struct record_member *members;
    size_t n_members;
    int64_t offset, line;
};

DQ_CHECKED dq_status records_seek(struct records *records, struct text_piece piece,
                                  enum record_place place, struct dq_error *err);

/* `*found` is false at the piece's end. With `stay`, also where the window would have to slide,
 * so that the texts of earlier records remain valid. */
DQ_CHECKED dq_status records_next(struct records *records, bool stay, bool *found,
                                  struct dq_error *err);

void records_close(struct records *records);
