#include "engine/formats/json/records.h"

static size_t position(const struct records *records)
{
    return (size_t)(records->scanner.at - records->window.text.data);
}

static dq_status slide(struct records *records, size_t used, struct dq_error *err)
{
    dq_status rc = window_slide(&records->window, used, records->scanner.lines, err);
    records->scanner.at = records->window.text.data;
    return rc;
}

dq_status records_seek(struct records *records, struct text_piece piece, enum record_place place,
                       struct dq_error *err)
{
    window_seek(&records->window, piece.start, piece.end);
    records->scanner.lines = piece.first_line;
    records->place = place;
    return slide(records, 0, err);
}

void records_close(struct records *records)
{
    window_close(&records->window);
    buffer_free(&records->scanner.members);
}

static dq_status fail(const struct records *records, int64_t line, const char *fault,
                      struct dq_error *err)
{
    const struct blob *blob = records->window.reader.blob;
    const char *rest = records->scanner.at + strspn(records->scanner.at, " \t\r\n");
    if (records->window.offset + (rest - records->window.text.data) >= blob->size)
        fault = "the file ends too soon; is it truncated?";
    return dq_fail(err, "%s: line %lld: invalid JSON: %s", blob->name, (long long)line, fault);
}

/* Takes a bracket or a comma between records, if one may stand here. */
static bool take_punctuation(struct records *records)
{
    static const struct {
        enum record_place from;
        char mark;
        enum record_place to;
    } steps[] = {{PLACE_AFTER_ITEM, ',', PLACE_AFTER_COMMA},
                 {PLACE_AFTER_ITEM, ']', PLACE_AFTER_ARRAY},
                 {PLACE_BEFORE_ARRAY, '[', PLACE_ARRAY_OPENED},
                 {PLACE_ARRAY_OPENED, ']', PLACE_AFTER_ARRAY}};
    for (size_t i = 0; i < DQ_COUNT(steps); i++) {
        if (steps[i].from == records->place && steps[i].mark == *records->scanner.at) {
            records->place = steps[i].to;
            records->scanner.at++;
            return true;
        }
    }
    return false;
}

static const char *misplaced(const struct records *records)
{
    if (records->place == PLACE_AFTER_ITEM)
        return "',' or ']' was expected after a row";
    if (records->place == PLACE_AFTER_ARRAY)
        return "text follows the array; each row must be an object, alone or in one array";
    if (*records->scanner.at == ',' || *records->scanner.at == ']')
        return "a comma has no row to follow it, or stands between lines";
    return *records->scanner.at == '{' ? NULL : "a row was expected, as an object in { }";
}

static dq_status keep_record(struct records *records, const char *start, struct dq_error *err)
{
    struct object_scanner *scanner = &records->scanner;
    struct bytes text = {start, (size_t)(scanner->at - start)};
    if (scanner->beyond_ascii)
        DQ_TRY(blob_require_utf8(records->window.reader.blob, text, records->line, '\n', err));
    struct record_member *members = (struct record_member *)scanner->members.data;
    records->members = members;
    records->n_members = scanner->members.size / sizeof *members;
    records->offset = records->window.offset + (start - records->window.text.data);
    for (size_t i = 0; i < records->n_members; i++) {
        if (members[i].key_has_escapes)
            members[i].key = unescape_string(members[i].key);
    }
    if (records->place != PLACE_BETWEEN_LINES)
        records->place = PLACE_AFTER_ITEM;
    return DQ_OK;
}

static bool may_be_cut(const struct records *records)
{
    return !window_reaches_end(&records->window) &&
           position(records) + SCANNER_LOOKAHEAD >= records->window.text.size;
}

/* Without a fault and without a record, the window ends before the next one does. */
static dq_status read_in_window(struct records *records, bool *found, struct dq_error *err)
{
    struct object_scanner *scanner = &records->scanner;
    do
        scan_whitespace(scanner);
    while (*scanner->at != '{' && take_punctuation(records));
    const char *start = scanner->at;
    if (position(records) == records->window.text.size) {
        if (may_be_cut(records) && position(records) > 0 && start[-1] == '\r') { /* half a CRLF? */
            scanner->at--;
            scanner->lines--;
        }
        return DQ_OK;
    }
    if (misplaced(records))
        return fail(records, scanner->lines, misplaced(records), err);
    records->line = scanner->lines;
    *found = scan_object(scanner);
    DQ_TRY(buffer_status(&scanner->members, err));
    if (*found)
        return keep_record(records, start, err);
    if (!may_be_cut(records))
        return fail(records, records->place == PLACE_BETWEEN_LINES ? records->line : scanner->lines,
                    scanner->fault, err);
    scanner->at = start;
    scanner->lines = records->line;
    return DQ_OK;
}

dq_status records_next(struct records *records, bool stay, bool *found, struct dq_error *err)
{
    const struct window *window = &records->window;
    for (*found = false;;) {
        DQ_TRY(read_in_window(records, found, err));
        if (*found || stay)
            return DQ_OK;
        if (window_reaches_end(window))
            break;
        DQ_TRY(slide(records, position(records), err));
    }
    bool may_end = records->place == PLACE_BETWEEN_LINES || records->place == PLACE_AFTER_ARRAY;
    if (may_end || window->end < window->reader.blob->size)
        return DQ_OK;
    return fail(records, records->scanner.lines, "the array is not closed", err);
}
