/* What the formats' readers share. */
#pragma once

#include "engine/formats/formats.h"
#include "engine/formats/window.h"

/* Ends an opener: hands over the source if `status` is DQ_OK, else closes it. Returns `status`. */
static inline dq_status source_finish(struct source *source, dq_status status, struct source **out)
{
    *out = status == DQ_OK ? source : NULL;
    if (status != DQ_OK)
        source_close(source);
    return status;
}

DQ_CHECKED dq_status source_add_note(struct source *source, struct dq_error *err,
                                     const char *format, ...) DQ_PRINTF(3, 4);

/* Adds the notes of `from` that are new to `source`. */
DQ_CHECKED dq_status source_copy_notes(struct source *source, const struct source *from,
                                       struct dq_error *err);

/* Numbers for names. `names` is a JSON object, which keeps them in the order of their coming. */
#define NAME_UNKNOWN SIZE_MAX
size_t name_find(const json_t *names, struct bytes name);
DQ_CHECKED dq_status name_put(json_t *names, struct bytes name, size_t number,
                              struct dq_error *err);

struct hint_index {
    const struct column_hint *hints;
    json_t *names;
    bool all_are_sensitive;
};

DQ_CHECKED dq_status hint_index_build(struct arena *arena, const struct source_request *request,
                                      struct hint_index *out, struct dq_error *err);

/* NULL if there is no hint of that name. */
const struct column_hint *hint_find(const struct hint_index *index, const char *name);

/* Whether no message or note may quote the values of the column `name`. */
bool hint_is_sensitive(const struct hint_index *index, const char *name);

/* --- Turns a source that yields cells into one that yields the types of the request's hints. */

/* Takes over `cells`, whatever happens. Its vectors of other types are cast to their column's. */
DQ_CHECKED dq_status typed_open(struct source *cells, const struct source_request *request,
                                struct source **out, struct dq_error *err);
