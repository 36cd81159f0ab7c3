/* Lists and structs from JSON. One value inside that cannot be read spoils its whole row. */
#include "engine/formats/cells/cells.h"

enum cell_kind cell_from_json(const json_t *value, struct buffer *text)
{
    if (!value || json_is_null(value))
        return CELL_NULL;
    if (dq_json_is_numeric(value)) {
        dq_json_write_number(text, value);
        return CELL_NUMBER;
    }
    dq_json_write_plain(text, value);
    return dq_json_is_text(value)   ? CELL_STRING
           : json_is_boolean(value) ? CELL_BOOLEAN
                                    : CELL_NESTED;
}

/* JSON values that are to become one vector; NULL and JSON's null are null. */
struct level {
    const json_t **values;
    size_t count;
    uint8_t *spoiled; /* set for each value that does not fit */
};

static dq_status level_new(struct arena *arena, size_t count, struct level *out,
                           struct dq_error *err)
{
    *out = (struct level){ARENA_NEW(arena, const json_t *, count), count,
                          ARENA_NEW(arena, uint8_t, count)};
    return out->values && out->spoiled ? DQ_OK : dq_no_memory(err);
}

static dq_status read_level(struct arena *arena, struct level level, const struct type *type,
                            struct vector *out, struct dq_error *err);

static dq_status read_leaves(struct arena *arena, struct level level, const struct type *type,
                             struct vector *out, struct dq_error *err)
{
    struct cell_reading reading = {
        .type = type, .convention = type_is_numeric(type) ? CONVENTION_USUAL : CONVENTION_NONE};
    struct cells cells;
    DQ_TRY(cells_new(arena, level.count, &cells, err));
    if (type->zone)
        DQ_TRY(zone_load(arena, type->zone, &reading.zone, err));
    struct buffer text = {0};
    dq_status rc = DQ_OK;
    for (size_t i = 0; i < level.count && rc == DQ_OK; i++) {
        text.size = 0;
        enum cell_kind kind = cell_from_json(level.values[i], &text);
        rc = text.failed ? dq_no_memory(err)
                         : cells_copy(arena, cells, i, kind, buffer_bytes(&text), err);
    }
    buffer_free(&text);
    DQ_TRY(rc);
    struct vector leaves = cells_vector(cells, level.count);
    DQ_TRY(cells_read(arena, &leaves, &reading, out, err));
    for (size_t i = 0; out->unreadable && i < level.count; i++)
        level.spoiled[i] |= out->unreadable[i];
    out->unreadable = NULL;
    out->originals = NULL;
    return DQ_OK;
}

static dq_status read_elements(struct arena *arena, struct level level, struct vector *elements,
                               struct vector *out, struct dq_error *err)
{
    int64_t *offsets = ARENA_NEW(arena, int64_t, level.count + 1);
    if (!offsets)
        return dq_no_memory(err);
    out->offsets = offsets;
    for (size_t i = 0; i < level.count; i++)
        offsets[i + 1] = offsets[i] + (int64_t)json_array_size(level.values[i]);
    struct level inner;
    DQ_TRY(level_new(arena, (size_t)offsets[level.count], &inner, err));
    for (size_t i = 0; i < level.count; i++) {
        for (int64_t j = offsets[i]; j < offsets[i + 1]; j++)
            inner.values[j] = json_array_get(level.values[i], (size_t)(j - offsets[i]));
    }
    DQ_TRY(read_level(arena, inner, &out->type->fields[0].type, elements, err));
    for (size_t i = 0; i < level.count; i++) {
        for (int64_t j = offsets[i]; j < offsets[i + 1]; j++)
            level.spoiled[i] |= inner.spoiled[j];
    }
    return DQ_OK;
}

static dq_status read_fields(struct arena *arena, struct level level, const struct type *type,
                             struct vector *fields, struct dq_error *err)
{
    struct level inner;
    DQ_TRY(level_new(arena, level.count, &inner, err));
    inner.spoiled = level.spoiled;
    for (size_t f = 0; f < type->n_fields; f++) {
        for (size_t i = 0; i < level.count; i++)
            inner.values[i] = json_object_get(level.values[i], type->fields[f].name);
        DQ_TRY(read_level(arena, inner, &type->fields[f].type, &fields[f], err));
    }
    return DQ_OK;
}

static bool has_shape_of(const json_t *value, const struct type *type)
{
    if (type->id == TYPE_STRUCT)
        return json_is_object(value);
    return json_is_array(value) && (type->id == TYPE_LIST || json_array_size(value) == type->width);
}

static dq_status read_level(struct arena *arena, struct level level, const struct type *type,
                            struct vector *out, struct dq_error *err)
{
    enum storage storage = type_storage(type);
    if (storage != STORAGE_LIST && storage != STORAGE_STRUCT)
        return read_leaves(arena, level, type, out, err);
    uint8_t *valid = ARENA_NEW(arena, uint8_t, level.count);
    struct vector *children = ARENA_NEW(arena, struct vector, type->n_fields);
    if (!valid || !children)
        return dq_no_memory(err);
    *out = (struct vector){type, level.count, valid, .children = children};
    for (size_t i = 0; i < level.count; i++) {
        if (has_shape_of(level.values[i], type))
            continue;
        level.spoiled[i] |= level.values[i] && !json_is_null(level.values[i]);
        level.values[i] = NULL;
    }
    DQ_TRY(storage == STORAGE_LIST ? read_elements(arena, level, children, out, err)
                                   : read_fields(arena, level, type, children, err));
    for (size_t i = 0; i < level.count; i++)
        valid[i] = level.values[i] && !level.spoiled[i];
    return DQ_OK;
}

dq_status cells_read_nested(struct arena *arena, const struct vector *cells,
                            const struct type *type, struct vector *out, struct dq_error *err)
{
    struct level level;
    DQ_TRY(level_new(arena, cells->length, &level, err));
    for (size_t i = 0; i < cells->length; i++) {
        enum cell_kind kind = cells->valid[i];
        if (kind == CELL_NULL ||
            (kind == CELL_BARE && spelling_is_null(spelling_trim(cells->texts[i]))))
            continue;
        json_t *parsed = NULL;
        dq_status rc =
            kind == CELL_BLOB ? DQ_INVALID : dq_json_parse(cells->texts[i], &parsed, err);
        level.spoiled[i] = rc != DQ_OK;
        if (rc == DQ_NO_MEMORY || (parsed && !(level.values[i] = arena_keep(arena, parsed))))
            return dq_no_memory(err);
    }
    DQ_TRY(read_level(arena, level, type, out, err));
    out->unreadable = memchr(level.spoiled, 1, level.count) ? level.spoiled : NULL;
    return DQ_OK;
}
