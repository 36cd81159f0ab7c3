/* Reads a source whole, for tests of the formats. */
#pragma once

#include "engine/formats/formats.h"
#include "engine/sources/location.h"
#include "tests/support/support.h"

struct table_read {
    const char *error;   /* "" if there was none; else the rest is what was read before it */
    const char *columns; /* "id Int64; name String" */
    json_t *rows;        /* arrays of values; one that is unreadable is {"unreadable": TEXT} */
    json_t *places;      /* each row's line or number */
    json_t *files;       /* each row's file */
    const char *notes;   /* one a line */
    size_t n_pieces;
};

/* `hints` is "id Int64; day Date %d.%m.%Y": names, types and formats without spaces. A name that
 * starts with ! is sensitive. */
struct table_read read_source(struct source_request request, const char *hints);
struct table_read read_file(const char *path, const char *hints);

/* Writes `text` to test_path(name) and reads it. */
struct table_read read_text(const char *name, const char *text, const char *hints);

/* `expected` is as for test_json. */
#define assert_rows(read, expected)                                                                \
    do {                                                                                           \
        struct table_read read_ = (read);                                                          \
        assert_string_equal(read_.error, "");                                                      \
        assert_json(read_.rows, expected);                                                         \
    } while (0)

/* The file as it is now. */
const struct blob *test_blob(const char *path);

/* Creates the database test_path(name) if need be, runs `sql` in it and returns its path. */
const char *write_database(const char *name, const char *sql);
