/* JSON Lines are cut at newlines and read in parallel. An array, or objects that span lines, can
 * only be cut by reading them from the start. */
#include "engine/formats/json/outline.h"

#include <stdlib.h>

enum { PIECE_SIZE = 4 * RECORDS_STEP };

static dq_status learn_keys(const struct records *records, struct key_list *keys,
                            struct dq_error *err)
{
    for (size_t i = 0, number = 0; i < records->n_members; i++, number++) {
        number = key_list_find(keys, records->members[i].key, number);
        dq_status rc =
            number == NAME_UNKNOWN ? key_list_add(keys, records->members[i].key, err) : DQ_OK;
        if (rc == DQ_INVALID)
            dq_error_prefix(err, "%s: line %lld", records->window.reader.blob->name,
                            (long long)records->line);
        DQ_TRY(rc);
    }
    return DQ_OK;
}

static dq_status read_in_order(struct records *records, struct outline_piece piece,
                               struct progress *progress, struct outline *out, struct dq_error *err)
{
    DQ_TRY(records_seek(records, piece.text, piece.place, err));
    for (;; out->rows++) {
        bool found = false;
        DQ_TRY(records_next(records, false, &found, err));
        if (!found)
            break;
        DQ_TRY(learn_keys(records, &out->keys, err));
        if (records->offset - piece.text.start < PIECE_SIZE || out->rows < piece.first_row)
            continue;
        struct outline_piece next = {{records->offset, piece.text.end, records->line},
                                     out->is_array ? PLACE_AFTER_COMMA : PLACE_BETWEEN_LINES,
                                     out->rows + 1};
        piece.text.end = records->offset;
        buffer_append(&out->pieces, &piece, sizeof piece);
        piece = next;
        DQ_TRY(progress_check(progress, err));
    }
    buffer_append(&out->pieces, &piece, sizeof piece);
    return buffer_status(&out->pieces, err);
}

struct lines_piece {
    struct text_piece text;
    struct key_list keys;
    int64_t rows, lines;
    bool is_read;
};

struct lines {
    const struct blob *blob;
    struct progress *progress;
    struct lines_piece *pieces;
};

static dq_status count_records(struct records *records, struct lines_piece *piece,
                               struct dq_error *err)
{
    DQ_TRY(records_seek(records, piece->text, PLACE_BETWEEN_LINES, err));
    for (int64_t rows = 0;; rows++) {
        bool found = false;
        DQ_TRY(records_next(records, false, &found, err));
        if (!found) {
            piece->rows = rows;
            piece->lines = records->scanner.lines - piece->text.first_line;
            piece->is_read = true;
            return DQ_OK;
        }
        DQ_TRY(learn_keys(records, &piece->keys, err));
    }
}

static dq_status read_piece(void *context, size_t worker, size_t piece, struct dq_error *err)
{
    (void)worker;
    const struct lines *lines = context;
    DQ_TRY(progress_check(lines->progress, err));
    struct records records = {.window = {.reader.blob = lines->blob, .step = RECORDS_STEP / 8}};
    dq_status rc = count_records(&records, &lines->pieces[piece], err);
    records_close(&records);
    return rc;
}

/* A piece that failed did not know its first line. Read again, it fails with the right one. */
static dq_status join_pieces(struct lines *lines, size_t count, struct outline *out,
                             struct dq_error *err)
{
    int64_t line = 1;
    for (size_t i = 0; i < count; i++) {
        struct lines_piece *piece = &lines->pieces[i];
        piece->text.first_line = line;
        if (!piece->is_read)
            DQ_TRY(read_piece(lines, 0, i, err));
        struct outline_piece joined = {piece->text, PLACE_BETWEEN_LINES, out->rows + 1};
        buffer_append(&out->pieces, &joined, sizeof joined);
        line += piece->lines;
        out->rows += piece->rows;
        for (size_t k = 0; k < key_list_count(&piece->keys); k++) {
            struct bytes key = key_list_at(&piece->keys, k);
            bool known = key_list_find(&out->keys, key, k) != NAME_UNKNOWN;
            dq_status rc = known ? DQ_OK : key_list_add(&out->keys, key, err);
            if (rc == DQ_INVALID)
                dq_error_prefix(err, "%s", lines->blob->name);
            DQ_TRY(rc);
        }
    }
    return buffer_status(&out->pieces, err);
}

static dq_status read_in_parallel(const struct blob *blob, struct text_piece whole,
                                  const struct source_request *request, struct outline *out,
                                  struct dq_error *err)
{
    struct buffer cuts = {0};
    dq_status rc = blob_cut_at_lines(blob, whole, '\n', PIECE_SIZE, &cuts, err);
    size_t count = cuts.size / sizeof whole;
    struct lines lines = {blob, request->progress, calloc(count + 1, sizeof *lines.pieces)};
    if (!lines.pieces)
        rc = dq_no_memory(err);
    for (size_t i = 0; rc == DQ_OK && i < count; i++)
        lines.pieces[i].text = ((const struct text_piece *)cuts.data)[i];
    if (rc == DQ_OK) {
        rc = parallel_for(count, parallel_workers(request->threads), read_piece, &lines, err);
        if (rc == DQ_OK || rc == DQ_INVALID)
            rc = join_pieces(&lines, count, out, err);
    }
    for (size_t i = 0; lines.pieces && i < count; i++)
        key_list_free(&lines.pieces[i].keys);
    free(lines.pieces);
    buffer_free(&cuts);
    return rc;
}

static dq_status read_outline(struct records *records, const struct source_request *request,
                              struct outline *out, struct dq_error *err)
{
    const struct blob *blob = records->window.reader.blob;
    struct outline_piece whole = {{0, blob->size, 1}, PLACE_BETWEEN_LINES, 1};
    DQ_TRY(records_seek(records, whole.text, whole.place, err));
    whole.text.start = (int64_t)byte_order_mark_size(buffer_bytes(&records->window.text));
    records->scanner.at += whole.text.start;
    scan_whitespace(&records->scanner);
    out->is_array = *records->scanner.at == '[';
    if (out->is_array) {
        whole.place = PLACE_BEFORE_ARRAY;
        return read_in_order(records, whole, request->progress, out, err);
    }
    bool found = false;
    DQ_TRY(records_next(records, false, &found, err));
    if (!found)
        return dq_fail(err, "%s: the file is empty but for blank lines", blob->name);
    if (records->scanner.lines > records->line)
        return read_in_order(records, whole, request->progress, out, err);
    return read_in_parallel(blob, whole.text, request, out, err);
}

dq_status outline_read(const struct blob *blob, const struct source_request *request,
                       struct outline *out, struct dq_error *err)
{
    *out = (struct outline){0};
    struct records records = {.window = {.reader.blob = blob, .step = RECORDS_STEP / 8}};
    dq_status rc = read_outline(&records, request, out, err);
    records_close(&records);
    return rc;
}

void outline_free(struct outline *outline)
{
    key_list_free(&outline->keys);
    buffer_free(&outline->pieces);
}
