/* A JSON value as a vector of a given type. Nothing is rounded, but to a float. */
#include "engine/expr/cast.h"
#include "engine/expr/convert.h"

struct constant_reader {
    struct arena *arena;
    struct buffer scratch;
    struct dq_error *err;
};

static dq_status refuse(struct constant_reader *reader, const struct type *to)
{
    const char *name = type_text(reader->arena, to);
    return name ? dq_fail(reader->err, "expected a value of type %s", name)
                : dq_no_memory(reader->err);
}

/* The value in the type that it has as written; false if that is of another kind than `to`. */
static bool read_as_written(struct constant_reader *reader, const json_t *json,
                            const struct type *to, struct type *type, union value *value)
{
    if (type_is_numeric(to)) {
        reader->scratch.size = 0;
        if (dq_json_is_word(json, DQ_JSON_NAN))
            buffer_puts(&reader->scratch, DQ_JSON_NAN);
        else
            dq_json_write_number(&reader->scratch, json);
        *type = *plain_type(TYPE_FLOAT64);
        return type_is_float(to) ? parse_double(buffer_bytes(&reader->scratch), &value->real)
                                 : read_number(buffer_bytes(&reader->scratch), type, value);
    }
    if (to->id == TYPE_BOOLEAN) {
        *type = *to;
        value->boolean = json_is_true(json);
        return json_is_boolean(json);
    }
    if (!dq_json_is_text(json))
        return false;
    if (type_is_temporal(to))
        return read_temporal(dq_json_bytes(json), to, type, &value->integer);
    *type = *plain_type(TYPE_STRING);
    value->text = dq_json_bytes(json);
    value->text.data = arena_copy(reader->arena, value->text.data, value->text.size);
    reader->scratch.failed |= !value->text.data;
    return value->text.data != NULL;
}

static dq_status convert_one(struct constant_reader *reader, const struct vector *in,
                             const struct type *to, struct vector *out)
{
    struct conversion how = {.from = in->type, .to = to, .style = CONVERT_IMPLICIT};
    DQ_TRY(conversion_prepare(reader->arena, &how, reader->err));
    return conversion_run(&how, reader->arena, &reader->scratch, in, out, reader->err);
}

static dq_status read_flat(struct constant_reader *reader, const json_t *json,
                           const struct type *to, struct vector *out)
{
    struct type type;
    union value *value = ARENA_NEW(reader->arena, union value, 1);
    if (!value)
        return dq_no_memory(reader->err);
    bool is_read = read_as_written(reader, json, to, &type, value);
    DQ_TRY(buffer_status(&reader->scratch, reader->err));
    if (!is_read)
        return refuse(reader, to);
    struct vector written = {.type = &type, .length = 1, .values = value}, back;
    DQ_TRY(convert_one(reader, &written, to, out));
    DQ_TRY(convert_one(reader, out, &type, &back));
    return type_is_float(to) || rows_compare(&written, 0, &back, 0) == 0 ? DQ_OK
                                                                         : refuse(reader, to);
}

static dq_status read_value(struct constant_reader *reader, const json_t *json,
                            const struct type *to, struct vector *out);

static dq_status read_list(struct constant_reader *reader, const json_t *json, struct vector *out)
{
    const struct type *to = out->type, *element = &to->fields[0].type;
    size_t count = json_array_size(json);
    if (!json_is_array(json) || (to->id == TYPE_ARRAY && count != to->width))
        return refuse(reader, to);
    struct vector *items = ARENA_NEW(reader->arena, struct vector, count);
    struct pick *picks = ARENA_NEW(reader->arena, struct pick, count);
    if (!items || !picks)
        return dq_no_memory(reader->err);
    for (size_t i = 0; i < count; i++) {
        picks[i].source = (uint32_t)i;
        DQ_TRY(read_value(reader, json_array_get(json, i), element, &items[i]));
    }
    ((int64_t *)out->offsets)[1] = (int64_t)count;
    return vector_pick(reader->arena, element, items, picks, count, (struct vector *)out->children,
                       reader->err);
}

static dq_status read_struct(struct constant_reader *reader, const json_t *json, struct vector *out)
{
    const struct type *to = out->type;
    size_t known = 0;
    for (size_t i = 0; i < to->n_fields; i++) {
        const json_t *member = json_object_get(json, to->fields[i].name);
        known += member != NULL;
        DQ_TRY(read_value(reader, member, &to->fields[i].type, (struct vector *)&out->children[i]));
    }
    return json_is_object(json) && known == json_object_size(json) ? DQ_OK : refuse(reader, to);
}

static dq_status read_value(struct constant_reader *reader, const json_t *json,
                            const struct type *to, struct vector *out)
{
    DQ_TRY(vector_nulls(reader->arena, to, 1, out, reader->err));
    if (!json || json_is_null(json))
        return DQ_OK;
    if (!storage_is_nested(type_storage(to)))
        return read_flat(reader, json, to, out);
    out->valid = NULL;
    if (to->n_fields == 0)
        return refuse(reader, to);
    return to->id == TYPE_STRUCT ? read_struct(reader, json, out) : read_list(reader, json, out);
}

dq_status cast_constant(struct arena *arena, const json_t *value, const struct type *to,
                        size_t length, struct vector *out, struct dq_error *err)
{
    struct constant_reader reader = {.arena = arena, .err = err};
    struct vector one;
    dq_status rc = read_value(&reader, value, to, &one);
    buffer_free(&reader.scratch);
    return rc == DQ_OK ? vector_spread(arena, &one, length, out, err) : rc;
}
