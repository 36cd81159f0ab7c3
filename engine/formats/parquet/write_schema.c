#include "engine/formats/parquet/write_schema.h"

static const struct written_type written_types[] = {
    [TYPE_ANY] = {PHYSICAL_INT32, 4, LOGICAL_NULL, .arrow = ARROW_NULL},
    [TYPE_NULL] = {PHYSICAL_INT32, 4, LOGICAL_NULL, .arrow = ARROW_NULL},
    [TYPE_BOOLEAN] = {PHYSICAL_BOOLEAN, 1, LOGICAL_NONE, .arrow = ARROW_BOOL},
    [TYPE_INT8] = {PHYSICAL_INT32, 4, LOGICAL_INTEGER, ARROW_INT, .bits = 8, .is_signed = true},
    [TYPE_INT16] = {PHYSICAL_INT32, 4, LOGICAL_INTEGER, ARROW_INT, .bits = 16, .is_signed = true},
    [TYPE_INT32] = {PHYSICAL_INT32, 4, LOGICAL_NONE, ARROW_INT, .bits = 32, .is_signed = true},
    [TYPE_INT64] = {PHYSICAL_INT64, 8, LOGICAL_NONE, ARROW_INT, .bits = 64, .is_signed = true},
    [TYPE_UINT8] = {PHYSICAL_INT32, 4, LOGICAL_INTEGER, ARROW_INT, .bits = 8},
    [TYPE_UINT16] = {PHYSICAL_INT32, 4, LOGICAL_INTEGER, ARROW_INT, .bits = 16},
    [TYPE_UINT32] = {PHYSICAL_INT32, 4, LOGICAL_INTEGER, ARROW_INT, .bits = 32},
    [TYPE_UINT64] = {PHYSICAL_INT64, 8, LOGICAL_INTEGER, ARROW_INT, .bits = 64},
    [TYPE_INTEGER] = {PHYSICAL_FIXED, 16, LOGICAL_DECIMAL, .arrow = ARROW_DECIMAL},
    [TYPE_FLOAT16] = {PHYSICAL_FIXED, 2, LOGICAL_FLOAT16, ARROW_FLOAT, .bits = 16},
    [TYPE_FLOAT32] = {PHYSICAL_FLOAT, 4, LOGICAL_NONE, ARROW_FLOAT, .bits = 32},
    [TYPE_FLOAT64] = {PHYSICAL_DOUBLE, 8, LOGICAL_NONE, ARROW_FLOAT, .bits = 64},
    [TYPE_FLOAT] = {PHYSICAL_DOUBLE, 8, LOGICAL_NONE, ARROW_FLOAT, .bits = 64},
    [TYPE_DECIMAL] = {PHYSICAL_FIXED, 16, LOGICAL_DECIMAL, .arrow = ARROW_DECIMAL},
    [TYPE_STRING] = {PHYSICAL_BYTE_ARRAY, 0, LOGICAL_STRING, .arrow = ARROW_UTF8},
    [TYPE_CATEGORICAL] = {PHYSICAL_BYTE_ARRAY, 0, LOGICAL_STRING, .arrow = ARROW_UTF8},
    [TYPE_ENUM] = {PHYSICAL_BYTE_ARRAY, 0, LOGICAL_STRING, .arrow = ARROW_UTF8},
    [TYPE_BINARY] = {PHYSICAL_BYTE_ARRAY, 0, LOGICAL_NONE, .arrow = ARROW_BINARY},
    [TYPE_DATE] = {PHYSICAL_INT32, 4, LOGICAL_DATE, .arrow = ARROW_DATE},
    [TYPE_TIME] = {PHYSICAL_INT64, 8, LOGICAL_TIME, ARROW_TIME, .unit = UNIT_NANO},
    [TYPE_DATETIME] = {PHYSICAL_INT64, 8, LOGICAL_TIMESTAMP, ARROW_TIMESTAMP, .unit = UNIT_MICRO},
    [TYPE_DURATION] = {PHYSICAL_INT64, 8, LOGICAL_NONE, ARROW_DURATION, .unit = UNIT_MICRO},
    [TYPE_LIST] = {.logical = LOGICAL_LIST, .arrow = ARROW_LIST},
    [TYPE_ARRAY] = {.logical = LOGICAL_LIST, .arrow = ARROW_FIXED_LIST},
    [TYPE_STRUCT] = {.arrow = ARROW_STRUCT},
};

struct written_type written_type_of(const struct type *type)
{
    enum { INT64_DIGITS = 18 };
    struct written_type out = written_types[type->id];
    if (type->unit != UNIT_ANY)
        out.unit = DQ_MAX(type->unit, UNIT_MILLI);
    if (out.logical == LOGICAL_DECIMAL) {
        out.precision = type->precision ? type->precision : DECIMAL_MAX_PRECISION;
        out.scale = DQ_MAX(type->scale, 0);
    }
    if (out.logical == LOGICAL_DECIMAL && out.precision <= INT64_DIGITS) {
        out.physical = PHYSICAL_INT64;
        out.width = sizeof(int64_t);
    }
    return out;
}

/* For older readers; the specification asks for it on naive times too. Negative if there is none.
 */
static int converted_type_of(struct written_type written)
{
    switch (written.logical) {
    case LOGICAL_STRING:
        return CONVERTED_UTF8;
    case LOGICAL_LIST:
        return CONVERTED_LIST;
    case LOGICAL_DECIMAL:
        return CONVERTED_DECIMAL;
    case LOGICAL_DATE:
        return CONVERTED_DATE;
    case LOGICAL_INTEGER:
        return (written.is_signed ? CONVERTED_INT_8 : CONVERTED_UINT_8) +
               __builtin_ctz((unsigned)written.bits / 8);
    case LOGICAL_TIMESTAMP:
        if (written.unit == UNIT_NANO)
            return -1;
        return written.unit == UNIT_MILLI ? CONVERTED_TIMESTAMP_MILLIS : CONVERTED_TIMESTAMP_MICROS;
    default:
        return -1;
    }
}

static void write_logical_type(struct thrift_writer *writer, const struct type *type,
                               struct written_type written)
{
    thrift_begin(writer, ELEMENT_LOGICAL);
    thrift_begin(writer, (int)written.logical);
    if (written.logical == LOGICAL_DECIMAL) {
        thrift_put_number(writer, DECIMAL_SCALE, THRIFT_I32, written.scale);
        thrift_put_number(writer, DECIMAL_PRECISION, THRIFT_I32, written.precision);
    } else if (written.logical == LOGICAL_INTEGER) {
        thrift_put_number(writer, INTEGER_BITS, THRIFT_I8, written.bits);
        thrift_put_boolean(writer, INTEGER_IS_SIGNED, written.is_signed);
    } else if (written.unit != UNIT_ANY) {
        thrift_put_boolean(writer, CLOCK_IS_UTC, type->zone != NULL);
        thrift_begin(writer, CLOCK_UNIT);
        thrift_begin(writer, CLOCK_MILLIS + (int)written.unit - UNIT_MILLI);
        thrift_end(writer);
        thrift_end(writer);
    }
    thrift_end(writer);
    thrift_end(writer);
}

static void write_element(struct thrift_writer *writer, const char *name, const struct type *type)
{
    struct written_type written = written_type_of(type);
    int converted = converted_type_of(written);
    thrift_begin(writer, THRIFT_ITEM);
    if (type->n_fields == 0)
        thrift_put_number(writer, ELEMENT_PHYSICAL, THRIFT_I32, written.physical);
    if (written.physical == PHYSICAL_FIXED)
        thrift_put_number(writer, ELEMENT_LENGTH, THRIFT_I32, (int64_t)written.width);
    thrift_put_number(writer, ELEMENT_REPETITION, THRIFT_I32, OPTIONAL);
    thrift_put_text(writer, ELEMENT_NAME, name);
    if (type->n_fields > 0)
        thrift_put_number(writer, ELEMENT_CHILDREN, THRIFT_I32, (int64_t)type->n_fields);
    if (converted >= 0)
        thrift_put_number(writer, ELEMENT_CONVERTED, THRIFT_I32, converted);
    if (written.logical == LOGICAL_DECIMAL) {
        thrift_put_number(writer, ELEMENT_SCALE, THRIFT_I32, written.scale);
        thrift_put_number(writer, ELEMENT_PRECISION, THRIFT_I32, written.precision);
    }
    if (written.logical != LOGICAL_NONE)
        write_logical_type(writer, type, written);
    thrift_end(writer);
}

static void write_group(struct thrift_writer *writer, const char *name, enum repetition repetition,
                        size_t n_children)
{
    thrift_begin(writer, THRIFT_ITEM);
    thrift_put_number(writer, ELEMENT_REPETITION, THRIFT_I32, repetition);
    thrift_put_text(writer, ELEMENT_NAME, name);
    thrift_put_number(writer, ELEMENT_CHILDREN, THRIFT_I32, (int64_t)n_children);
    thrift_end(writer);
}

static void write_field(struct thrift_writer *writer, const char *name, const struct type *type)
{
    bool is_list = type_storage(type) == STORAGE_LIST;
    write_element(writer, name, type);
    if (is_list)
        write_group(writer, LIST_GROUP_NAME, REPEATED, 1);
    for (size_t i = 0; i < type->n_fields; i++)
        write_field(writer, is_list ? LIST_ELEMENT_NAME : type->fields[i].name,
                    &type->fields[i].type);
}

static size_t count_elements(const struct field *fields, size_t count)
{
    size_t elements = count;
    for (size_t i = 0; i < count; i++) {
        const struct type *type = &fields[i].type;
        elements +=
            (type_storage(type) == STORAGE_LIST) + count_elements(type->fields, type->n_fields);
    }
    return elements;
}

void write_schema_elements(struct thrift_writer *writer, const struct field *columns, size_t count)
{
    thrift_put_list(writer, FILE_SCHEMA, THRIFT_STRUCT, 1 + count_elements(columns, count));
    write_group(writer, "schema", REQUIRED, count);
    for (size_t i = 0; i < count; i++)
        write_field(writer, columns[i].name, &columns[i].type);
}
