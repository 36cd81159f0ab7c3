/* The files of an import, sorted by kind and time before any is recorded. */
#pragma once

#include "engine/workflows/import/import.h"

enum found_kind { FOUND_RESULT, FOUND_METADATA, FOUND_REPORT, FOUND_OTHER, FOUND_BROKEN };

struct found_file {
    const char *path; /* absolute */
    enum found_kind kind;
    int64_t time;       /* of a result's run; else when the file was written */
    const char *why;    /* FOUND_OTHER and FOUND_BROKEN */
    const char *report; /* FOUND_METADATA: the path of the failure report that goes with it */
};

struct inventory {
    struct arena arena;
    struct buffer files; /* of struct found_file, oldest first */
};

enum { IMPORTED_FILE_LIMIT = 256 << 20 };

DQ_CHECKED dq_status inventory_take(struct inventory *inventory,
                                    const struct import_request *request, struct dq_error *err);
size_t inventory_count(const struct inventory *inventory);
struct found_file *inventory_file(const struct inventory *inventory, size_t position);
void inventory_free(struct inventory *inventory);

/* The schema in a metadata file, bare or under its key; NULL if it holds none. */
const json_t *metadata_schema(const json_t *document, const char **dialect);
