/* Partition values, as the log writes them and as people do in a path. */
#include "engine/expr/value.h"
#include "engine/sources/delta/schema.h"
#include "engine/sources/hive.h"

/* Some writers give a whole number a fraction of zeros. */
static bool parse_exact(const struct type *type, struct bytes text, union value *out)
{
    wide_int least = 0, greatest = 0, digits = 0;
    bool is_exact = false;
    if (type->id == TYPE_DECIMAL)
        least = -(greatest = power_of_ten(type->precision) - 1);
    else
        type_integer_range(type, &least, &greatest);
    if (!parse_decimal(text, scale_of(type), &digits, &is_exact))
        return false;
    *out = type->id == TYPE_DECIMAL ? (union value){.wide = digits}
                                    : (union value){.integer = (int64_t)digits};
    return is_exact && digits >= least && digits <= greatest;
}

/* A time without an offset is in its writer's zone, which nothing records. It is taken as UTC. */
static bool parse_time(const struct type *type, struct bytes text, int64_t *out)
{
    struct moment moment;
    if (!parse_moment(text, &moment))
        return false;
    if (type->id == TYPE_DATETIME)
        return (type->zone || moment.offset == 0) &&
               ticks_from_seconds(moment.seconds - moment.offset, moment.nanos, type->unit, out);
    *out = floor_divide(moment.seconds, SECONDS_PER_DAY);
    return !moment.has_time && !moment.has_offset;
}

static bool parse_value(const struct type *type, struct bytes text, union value *out)
{
    if (type_has_date(type))
        return parse_time(type, text, &out->integer);
    if (type_is_float(type)) {
        bool is_number = parse_double(text, &out->real);
        if (is_number && type->id == TYPE_FLOAT32)
            out->real = (float)out->real;
        return is_number;
    }
    if (type_is_numeric(type))
        return parse_exact(type, text, out);
    if (type->id == TYPE_BOOLEAN) {
        out->boolean = bytes_are_caseless(text, "true");
        return out->boolean || bytes_are_caseless(text, "false");
    }
    out->text = text;
    return type_storage(type) == STORAGE_BYTES;
}

dq_status partition_value_read(struct arena *arena, const struct type *type, struct bytes text,
                               struct vector *out, struct dq_error *err)
{
    if (text.size == 0 || (type->id != TYPE_STRING && bytes_are(text, HIVE_NULL)))
        return vector_nulls(arena, type, 1, out, err);
    union value *value = ARENA_NEW(arena, union value, 1);
    if (!value)
        return dq_no_memory(err);
    *out = (struct vector){.type = type, .length = 1, .values = value};
    return parse_value(type, text, value) ? DQ_OK
                                          : dq_fail(err, "the value is no %s", type_name(type->id));
}

dq_status partition_value_spell(struct arena *arena, const struct type *type, struct bytes text,
                                struct bytes *out, struct dq_error *err)
{
    struct vector value;
    struct buffer spelled = {0};
    DQ_TRY(partition_value_read(arena, type, text, &value, err));
    if (!vector_is_null(&value, 0) && type->id == TYPE_BINARY)
        buffer_append(&spelled, text.data, text.size);
    else if (!vector_is_null(&value, 0))
        vector_write_text(&spelled, &value, 0);
    out->size = spelled.size;
    out->data = arena_take_text(arena, &spelled);
    return out->data ? DQ_OK : dq_no_memory(err);
}
