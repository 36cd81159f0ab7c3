#include "model/schema/type.h"

static dq_status own_name(struct arena *arena, const char *name, const char **out,
                          struct dq_error *err)
{
    *out = name ? arena_strdup(arena, name) : NULL;
    return name && !*out ? dq_no_memory(err) : DQ_OK;
}

dq_status type_copy(struct arena *arena, const struct type *type, struct type *out,
                    struct dq_error *err)
{
    const char **categories = ARENA_NEW(arena, const char *, type->n_categories);
    struct field *fields = ARENA_NEW(arena, struct field, type->n_fields);
    if (!categories || !fields)
        return dq_no_memory(err);
    *out = *type;
    out->categories = categories;
    out->fields = fields;
    for (size_t i = 0; i < type->n_categories; i++)
        DQ_TRY(own_name(arena, type->categories[i], &categories[i], err));
    for (size_t i = 0; i < type->n_fields; i++) {
        DQ_TRY(own_name(arena, type->fields[i].name, &fields[i].name, err));
        DQ_TRY(type_copy(arena, &type->fields[i].type, &fields[i].type, err));
    }
    return own_name(arena, type->zone, &out->zone, err);
}
