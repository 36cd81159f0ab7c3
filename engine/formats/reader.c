#include "engine/formats/reader.h"

#include <stdarg.h>
#include <stdio.h>

/* Takes over `note`. */
static dq_status append_note(struct source *source, json_t *note, struct dq_error *err)
{
    if (!source->notes)
        source->notes = arena_keep(&source->arena, json_array());
    return dq_json_push(source->notes, note, err);
}

dq_status source_add_note(struct source *source, struct dq_error *err, const char *format, ...)
{
    char text[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return append_note(source, dq_json_from_text(text), err);
}

dq_status source_copy_notes(struct source *source, const struct source *from, struct dq_error *err)
{
    for (size_t i = 0; i < json_array_size(from->notes); i++) {
        json_t *note = json_array_get(from->notes, i);
        bool known = false;
        for (size_t j = 0; j < json_array_size(source->notes) && !known; j++)
            known = json_equal(note, json_array_get(source->notes, j));
        if (!known)
            DQ_TRY(append_note(source, json_incref(note), err));
    }
    return DQ_OK;
}

size_t name_find(const json_t *names, struct bytes name)
{
    const json_t *number = json_object_getn(names, name.size ? name.data : "", name.size);
    return number ? (size_t)json_integer_value(number) : NAME_UNKNOWN;
}

dq_status name_put(json_t *names, struct bytes name, size_t number, struct dq_error *err)
{
    int failed = json_object_setn_new_nocheck(names, name.size ? name.data : "", name.size,
                                              json_integer((json_int_t)number));
    return failed ? dq_no_memory(err) : DQ_OK;
}

dq_status hint_index_build(struct arena *arena, const struct source_request *request,
                           struct hint_index *out, struct dq_error *err)
{
    *out = (struct hint_index){request->hints, arena_keep(arena, json_object()),
                               request->quotes_no_values};
    if (!out->names)
        return dq_no_memory(err);
    for (size_t i = 0; i < request->n_hints; i++)
        DQ_TRY(name_put(out->names, bytes_of(request->hints[i].name), i, err));
    return DQ_OK;
}

const struct column_hint *hint_find(const struct hint_index *index, const char *name)
{
    size_t number = name_find(index->names, bytes_of(name));
    return number == NAME_UNKNOWN ? NULL : &index->hints[number];
}

bool hint_is_sensitive(const struct hint_index *index, const char *name)
{
    const struct column_hint *hint = hint_find(index, name);
    return index->all_are_sensitive || (hint && hint->sensitive);
}
