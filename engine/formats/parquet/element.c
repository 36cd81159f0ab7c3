#include "engine/formats/parquet/element.h"

#include "engine/formats/arrow/arrow_types.h"

static const struct annotation converted_types[] = {
    [CONVERTED_UTF8] = {.logical = LOGICAL_STRING},
    [CONVERTED_MAP] = {.logical = LOGICAL_MAP},
    [CONVERTED_MAP_KEY_VALUE] = {.logical = LOGICAL_MAP},
    [CONVERTED_LIST] = {.logical = LOGICAL_LIST},
    [CONVERTED_ENUM] = {.logical = LOGICAL_ENUM},
    [CONVERTED_DECIMAL] = {.logical = LOGICAL_DECIMAL},
    [CONVERTED_DATE] = {.logical = LOGICAL_DATE},
    [CONVERTED_TIME_MILLIS] = {.logical = LOGICAL_TIME, .unit = UNIT_MILLI},
    [CONVERTED_TIME_MICROS] = {.logical = LOGICAL_TIME, .unit = UNIT_MICRO},
    [CONVERTED_TIMESTAMP_MILLIS] = {.logical = LOGICAL_TIMESTAMP,
                                    .unit = UNIT_MILLI,
                                    .may_be_naive = true},
    [CONVERTED_TIMESTAMP_MICROS] = {.logical = LOGICAL_TIMESTAMP,
                                    .unit = UNIT_MICRO,
                                    .may_be_naive = true},
    [CONVERTED_UINT_8] = {.logical = LOGICAL_INTEGER, .bits = 8},
    [CONVERTED_UINT_16] = {.logical = LOGICAL_INTEGER, .bits = 16},
    [CONVERTED_UINT_32] = {.logical = LOGICAL_INTEGER, .bits = 32},
    [CONVERTED_UINT_64] = {.logical = LOGICAL_INTEGER, .bits = 64},
    [CONVERTED_INT_8] = {.logical = LOGICAL_INTEGER, .bits = 8, .is_signed = true},
    [CONVERTED_INT_16] = {.logical = LOGICAL_INTEGER, .bits = 16, .is_signed = true},
    [CONVERTED_INT_32] = {.logical = LOGICAL_INTEGER, .bits = 32, .is_signed = true},
    [CONVERTED_INT_64] = {.logical = LOGICAL_INTEGER, .bits = 64, .is_signed = true},
};

static const struct {
    enum type_id id;
    size_t width;
} physical_types[] = {
    [PHYSICAL_BOOLEAN] = {TYPE_BOOLEAN, 0},   [PHYSICAL_INT32] = {TYPE_INT32, 4},
    [PHYSICAL_INT64] = {TYPE_INT64, 8},       [PHYSICAL_INT96] = {TYPE_DATETIME, 12},
    [PHYSICAL_FLOAT] = {TYPE_FLOAT32, 4},     [PHYSICAL_DOUBLE] = {TYPE_FLOAT64, 8},
    [PHYSICAL_BYTE_ARRAY] = {TYPE_BINARY, 0}, [PHYSICAL_FIXED] = {TYPE_BINARY, 0},
};

static struct annotation read_logical(const struct thrift_struct *logical)
{
    struct annotation out = {.logical = (enum logical)thrift_member(logical)};
    struct thrift_struct member, unit;
    thrift_child(logical, (int)out.logical, &member);
    if (out.logical == LOGICAL_DECIMAL) {
        out.scale = thrift_number(&member, DECIMAL_SCALE, 0);
        out.precision = thrift_number(&member, DECIMAL_PRECISION, 0);
    } else if (out.logical == LOGICAL_INTEGER) {
        out.bits = thrift_number(&member, INTEGER_BITS, 0);
        out.is_signed = thrift_number(&member, INTEGER_IS_SIGNED, true);
    } else if (out.logical == LOGICAL_TIME || out.logical == LOGICAL_TIMESTAMP) {
        thrift_child(&member, CLOCK_UNIT, &unit);
        int which = thrift_member(&unit);
        if (which < CLOCK_MILLIS || which > CLOCK_NANOS)
            return (struct annotation){.logical = LOGICAL_NONE};
        out.unit = (enum time_unit)(UNIT_MILLI + which - CLOCK_MILLIS);
        out.is_utc = thrift_number(&member, CLOCK_IS_UTC, false);
    }
    return out;
}

bool element_take(struct bytes *from, struct element *out)
{
    struct thrift_struct fields, logical;
    if (!thrift_take(from, &fields))
        return false;
    *out = (struct element){.name = thrift_binary(&fields, ELEMENT_NAME),
                            .repetition = thrift_number(&fields, ELEMENT_REPETITION, REQUIRED),
                            .physical = thrift_number(&fields, ELEMENT_PHYSICAL, -1),
                            .length = thrift_number(&fields, ELEMENT_LENGTH, 0),
                            .n_children = thrift_number(&fields, ELEMENT_CHILDREN, 0),
                            .field_id = thrift_number(&fields, ELEMENT_FIELD_ID, NO_FIELD_ID)};
    uint64_t converted = (uint64_t)thrift_number(&fields, ELEMENT_CONVERTED, -1);
    if (thrift_child(&fields, ELEMENT_LOGICAL, &logical) && thrift_member(&logical)) {
        out->annotation = read_logical(&logical);
    } else if (converted < DQ_COUNT(converted_types)) {
        out->annotation = converted_types[converted];
        out->annotation.scale = thrift_number(&fields, ELEMENT_SCALE, 0);
        out->annotation.precision = thrift_number(&fields, ELEMENT_PRECISION, 0);
    }
    return out->name.data && out->repetition >= REQUIRED && out->repetition <= REPEATED &&
           out->n_children >= 0;
}

static dq_status apply_annotation(const struct annotation *note, struct leaf *leaf,
                                  struct dq_error *err)
{
    struct type *type = leaf->type;
    bool is_int32 = type->id == TYPE_INT32, is_int64 = type->id == TYPE_INT64;
    bool is_bytes = type->id == TYPE_BINARY;
    enum type_id integer = arrow_integer_type(note->bits, note->is_signed);
    if (note->logical == LOGICAL_DECIMAL && (is_int32 || is_int64 || is_bytes)) {
        return arrow_decimal_type(note->precision, note->scale, type, err);
    } else if (note->logical == LOGICAL_STRING && is_bytes) {
        type->id = TYPE_STRING;
    } else if (note->logical == LOGICAL_FLOAT16 && is_bytes && leaf->width == 2) {
        type->id = TYPE_FLOAT16;
    } else if (note->logical == LOGICAL_DATE && is_int32) {
        type->id = TYPE_DATE;
    } else if (note->logical == LOGICAL_TIME && (is_int32 || is_int64)) {
        type->id = TYPE_TIME;
        leaf->factor = NANOS_PER_SECOND / ticks_per_second(note->unit);
    } else if (note->logical == LOGICAL_TIMESTAMP && is_int64) {
        *type = (struct type){.id = TYPE_DATETIME,
                              .unit = note->unit,
                              .zone = note->is_utc || note->may_be_naive ? "UTC" : NULL,
                              .may_be_naive = note->may_be_naive};
    } else if (integer != TYPE_ANY &&
               (note->bits <= 32 ? is_int32 : note->bits == 64 && is_int64)) {
        type->id = integer;
    }
    return DQ_OK;
}

static void apply_arrow(const struct type *arrow, struct leaf *leaf)
{
    struct type *type = leaf->type;
    bool is_bytes = type->id == TYPE_BINARY || type->id == TYPE_STRING;
    if (arrow->id == TYPE_DATETIME && type->id == TYPE_DATETIME) {
        type->zone = arrow->zone;
        type->may_be_naive = false;
        if (leaf->physical == PHYSICAL_INT96)
            type->unit = arrow->unit;
    } else if (arrow->id == TYPE_DATETIME && type->id == TYPE_DATE) {
        *type = (struct type){.id = TYPE_DATETIME, .unit = UNIT_MILLI};
        leaf->factor = MILLIS_PER_DAY;
    } else if (arrow->id == TYPE_DURATION && type->id == TYPE_INT64) {
        *type = (struct type){.id = TYPE_DURATION, .unit = DQ_MAX(arrow->unit, UNIT_MILLI)};
        leaf->factor = ticks_per_second(type->unit) / ticks_per_second(arrow->unit);
    } else if (arrow->id == TYPE_NULL || (type_is_text(arrow) && is_bytes) ||
               (arrow->id == TYPE_INTEGER && is_bytes && leaf->width == sizeof(wide_int))) {
        *type = *arrow;
    }
}

dq_status element_describe_leaf(const struct element *element, const struct type *arrow,
                                struct leaf *leaf, struct dq_error *err)
{
    if (element->physical < 0 || element->physical > PHYSICAL_FIXED)
        return dq_fail(err, "it has neither fields nor a known physical type");
    leaf->physical = (enum physical)element->physical;
    leaf->width = physical_types[leaf->physical].width;
    leaf->factor = 1;
    if (leaf->physical == PHYSICAL_FIXED) {
        if (element->length < 1 || element->length > INT32_MAX)
            return dq_fail(err, "its values are said to have %lld bytes",
                           (long long)element->length);
        leaf->width = (size_t)element->length;
    }
    *leaf->type = (struct type){.id = physical_types[leaf->physical].id,
                                .unit = leaf->physical == PHYSICAL_INT96 ? UNIT_NANO : UNIT_ANY};
    DQ_TRY(apply_annotation(&element->annotation, leaf, err));
    if (arrow->id != TYPE_NULL || element->annotation.logical == LOGICAL_NULL)
        apply_arrow(arrow, leaf);
    return DQ_OK;
}
