#include "tui/commands/print_rows.h"

#include "model/export/export.h"

enum { PAGE_ROWS = 1000 };

static dq_status start_listing(struct row_listing *rows, const json_t *first, struct dq_error *err)
{
    const struct run *run = rows->run;
    const char **headings = ARENA_NEW(&rows->arena, const char *, run->n_columns + 3);
    if (!headings)
        return dq_no_memory(err);
    rows->listing.headings = headings;
    rows->names_partitions = dq_json_member(first, "partition");
    if (rows->names_partitions)
        *headings++ = "PARTITION";
    headings[0] = dq_json_member(first, "line") ? ">LINE" : ">ROW";
    for (size_t i = 0; i < run->n_columns; i++) {
        bool right = dq_json_is_numeric(run->columns[i].min) || run->columns[i].name[0] == '>';
        headings[i + 1] =
            arena_printf(&rows->arena, "%s%s", right ? ">" : "", run->columns[i].name);
        if (!headings[i + 1])
            return dq_no_memory(err);
    }
    const json_t *paths = run->source.paths;
    rows->names_files =
        json_array_size(paths) > 1 ||
        (paths && !json_equal(json_array_get(paths, 0), dq_json_member(first, "file")));
    return DQ_OK;
}

/* Quotes show text that would otherwise be mistaken: empty, padded, or the word null. */
static void list_value(struct listing *listing, const json_t *value)
{
    struct buffer text = {0};
    export_cell_text(&text, value);
    bool quoted = dq_json_is_text(value) &&
                  (text.size == 0 || text.data[0] == ' ' || text.data[text.size - 1] == ' ' ||
                   strcmp(printable(&text), "null") == 0);
    if (!quoted && dq_json_is_text(value))
        listing_json(listing, value);
    else
        listing_cell(listing, json_is_null(value) ? TONE_DIM : TONE_PLAIN, quoted ? "\"%s\"" : "%s",
                     printable(&text));
    listing->text.failed |= text.failed;
    buffer_free(&text);
}

dq_status row_listing_add(struct row_listing *rows, const json_t *row, struct dq_error *err)
{
    if (rows->count == 0)
        DQ_TRY(start_listing(rows, row, err));
    else if (rows->count % PAGE_ROWS == 0)
        DQ_TRY(listing_print(&rows->listing, err));
    const json_t *place = dq_json_member(row, dq_json_member(row, "line") ? "line" : "row");
    const char *file = rows->names_files ? dq_json_text(dq_json_member(row, "file")) : NULL;
    const char *slash = file ? strrchr(file, '/') : NULL;
    rows->count++;
    if (rows->names_partitions)
        listing_json(&rows->listing, dq_json_member(row, "partition"));
    if (!place)
        listing_count(&rows->listing, COUNT_UNKNOWN);
    else
        listing_cell(&rows->listing, TONE_DIM, "%s%s%lld", slash ? slash + 1 : "", slash ? ":" : "",
                     (long long)json_integer_value(place));
    for (size_t i = 0; i < rows->run->n_columns; i++)
        list_value(&rows->listing, json_array_get(dq_json_member(row, "values"), i));
    return DQ_OK;
}

dq_status row_listing_end(struct row_listing *rows, dq_status rc, struct dq_error *err)
{
    if (rc == DQ_OK && rows->count > 0)
        rc = listing_print(&rows->listing, err);
    listing_free(&rows->listing);
    arena_free(&rows->arena);
    return rc;
}
