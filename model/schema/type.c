#include "model/schema/type.h"

enum family { OTHER, SIGNED, UNSIGNED, FLOATING, TEXT, TEMPORAL };

static const struct {
    const char *name;
    enum storage storage;
    enum family family;
    int bits;
} kinds[] = {
    [TYPE_ANY] = {"Any", STORAGE_NONE, OTHER, 0},
    [TYPE_NULL] = {"Null", STORAGE_NONE, OTHER, 0},
    [TYPE_BOOLEAN] = {"Boolean", STORAGE_BOOLEAN, OTHER, 0},
    [TYPE_INT8] = {"Int8", STORAGE_INT, SIGNED, 8},
    [TYPE_INT16] = {"Int16", STORAGE_INT, SIGNED, 16},
    [TYPE_INT32] = {"Int32", STORAGE_INT, SIGNED, 32},
    [TYPE_INT64] = {"Int64", STORAGE_INT, SIGNED, 64},
    [TYPE_UINT8] = {"UInt8", STORAGE_INT, UNSIGNED, 8},
    [TYPE_UINT16] = {"UInt16", STORAGE_INT, UNSIGNED, 16},
    [TYPE_UINT32] = {"UInt32", STORAGE_INT, UNSIGNED, 32},
    [TYPE_UINT64] = {"UInt64", STORAGE_WIDE, UNSIGNED, 64},
    [TYPE_INTEGER] = {"Integer", STORAGE_WIDE, SIGNED, 128},
    [TYPE_FLOAT16] = {"Float16", STORAGE_REAL, FLOATING, 0},
    [TYPE_FLOAT32] = {"Float32", STORAGE_REAL, FLOATING, 0},
    [TYPE_FLOAT64] = {"Float64", STORAGE_REAL, FLOATING, 0},
    [TYPE_FLOAT] = {"Float", STORAGE_REAL, FLOATING, 0},
    [TYPE_DECIMAL] = {"Decimal", STORAGE_WIDE, OTHER, 0},
    [TYPE_STRING] = {"String", STORAGE_BYTES, TEXT, 0},
    [TYPE_CATEGORICAL] = {"Categorical", STORAGE_BYTES, TEXT, 0},
    [TYPE_ENUM] = {"Enum", STORAGE_BYTES, TEXT, 0},
    [TYPE_BINARY] = {"Binary", STORAGE_BYTES, OTHER, 0},
    [TYPE_DATE] = {"Date", STORAGE_INT, TEMPORAL, 0},
    [TYPE_TIME] = {"Time", STORAGE_INT, TEMPORAL, 0},
    [TYPE_DATETIME] = {"Datetime", STORAGE_INT, TEMPORAL, 0},
    [TYPE_DURATION] = {"Duration", STORAGE_INT, TEMPORAL, 0},
    [TYPE_LIST] = {"List", STORAGE_LIST, OTHER, 0},
    [TYPE_ARRAY] = {"Array", STORAGE_LIST, OTHER, 0},
    [TYPE_STRUCT] = {"Struct", STORAGE_STRUCT, OTHER, 0},
};

const char *type_name(enum type_id id)
{
    return kinds[id].name;
}

enum storage type_storage(const struct type *type)
{
    return kinds[type->id].storage;
}

bool type_is_integer(const struct type *type)
{
    return kinds[type->id].bits > 0;
}

bool type_is_float(const struct type *type)
{
    return kinds[type->id].family == FLOATING;
}

bool type_is_numeric(const struct type *type)
{
    return type_is_integer(type) || type_is_float(type) || type->id == TYPE_DECIMAL;
}

bool type_is_text(const struct type *type)
{
    return kinds[type->id].family == TEXT;
}

bool type_is_temporal(const struct type *type)
{
    return kinds[type->id].family == TEMPORAL;
}

bool type_has_date(const struct type *type)
{
    return type->id == TYPE_DATE || type->id == TYPE_DATETIME;
}

void type_integer_range(const struct type *type, wide_int *least, wide_int *greatest)
{
    bool is_signed = kinds[type->id].family == SIGNED;
    *greatest = (wide_int)(((wide_uint)1 << (kinds[type->id].bits - is_signed)) - 1);
    *least = is_signed ? -*greatest - 1 : 0;
}

static bool same_clock(const struct type *a, const struct type *b)
{
    bool same_zone = a->zone && b->zone ? strcmp(a->zone, b->zone) == 0 : a->zone == b->zone;
    return a->unit == b->unit && same_zone;
}

static bool same_categories(const struct type *a, const struct type *b)
{
    bool same = a->n_categories == b->n_categories;
    for (size_t i = 0; same && i < a->n_categories; i++)
        same = strcmp(a->categories[i], b->categories[i]) == 0;
    return same;
}

bool type_equal(const struct type *a, const struct type *b)
{
    bool same = a->id == b->id && same_clock(a, b) && same_categories(a, b) &&
                a->width == b->width && a->n_fields == b->n_fields;
    if (same && a->id == TYPE_DECIMAL)
        return a->precision == b->precision && a->scale == b->scale;
    for (size_t i = 0; same && i < a->n_fields; i++) {
        same = (a->id != TYPE_STRUCT || strcmp(a->fields[i].name, b->fields[i].name) == 0) &&
               type_equal(&a->fields[i].type, &b->fields[i].type);
    }
    return same;
}

/* The same names in any order, each with an accepted type. */
static bool accepts_fields(const struct type *declared, const struct type *actual)
{
    size_t accepted = 0;
    for (size_t i = 0; i < declared->n_fields; i++) {
        for (size_t j = 0; j < actual->n_fields; j++) {
            accepted += strcmp(declared->fields[i].name, actual->fields[j].name) == 0 &&
                        type_accepts(&declared->fields[i].type, &actual->fields[j].type);
        }
    }
    return accepted == declared->n_fields && accepted == actual->n_fields;
}

static bool is_taken_as_naive(const struct type *declared, const struct type *actual)
{
    return actual->may_be_naive && declared->unit == actual->unit && !declared->zone;
}

static bool takes_any_zone(const struct type *declared)
{
    return declared->zone && strcmp(declared->zone, "*") == 0;
}

static bool accepts_parameters(const struct type *declared, const struct type *actual)
{
    switch (declared->id) {
    case TYPE_DATETIME:
    case TYPE_DURATION:
        return declared->unit == UNIT_ANY || same_clock(declared, actual) ||
               is_taken_as_naive(declared, actual) ||
               (takes_any_zone(declared) && actual->zone && declared->unit == actual->unit);
    case TYPE_DECIMAL:
        return (declared->precision == 0 || declared->precision == actual->precision) &&
               (declared->scale == SCALE_ANY || declared->scale == actual->scale);
    case TYPE_ENUM:
        return same_categories(declared, actual);
    case TYPE_LIST:
    case TYPE_ARRAY:
        return declared->n_fields == 0 ||
               (declared->width == actual->width && actual->n_fields == 1 &&
                type_accepts(&declared->fields[0].type, &actual->fields[0].type));
    case TYPE_STRUCT:
        return declared->n_fields == 0 || accepts_fields(declared, actual);
    default:
        return true;
    }
}

bool type_accepts(const struct type *declared, const struct type *actual)
{
    if (declared->id == TYPE_INTEGER)
        return type_is_integer(actual);
    if (declared->id == TYPE_FLOAT)
        return type_is_float(actual);
    return declared->id == TYPE_ANY ||
           (declared->id == actual->id && accepts_parameters(declared, actual));
}

bool type_may_be_naive(const struct type *type)
{
    bool may = type->may_be_naive;
    for (size_t i = 0; !may && i < type->n_fields; i++)
        may = type_may_be_naive(&type->fields[i].type);
    return may;
}

dq_status type_as_accepted(struct arena *arena, const struct type *declared,
                           const struct type *actual, struct type *out, struct dq_error *err)
{
    *out = *actual;
    if (is_taken_as_naive(declared, actual))
        *out = *declared;
    if (declared->n_fields == 0 || !type_may_be_naive(actual))
        return DQ_OK;
    struct field *fields = ARENA_NEW(arena, struct field, actual->n_fields);
    if (!(out->fields = fields))
        return dq_no_memory(err);
    for (size_t i = 0; i < actual->n_fields; i++) {
        const struct field *field = &actual->fields[i], *twin = declared->fields;
        const struct field *last = &declared->fields[declared->n_fields - 1];
        while (twin < last && strcmp(twin->name, field->name) != 0)
            twin++;
        fields[i].name = field->name;
        DQ_TRY(type_as_accepted(arena, &twin->type, &field->type, &fields[i].type, err));
    }
    return DQ_OK;
}

dq_status type_concrete(struct arena *arena, const struct type *declared, struct type *out,
                        struct dq_error *err)
{
    enum { OPEN_SCALE = 18 }; /* as much on each side of the point as 38 digits allow */
    struct type type = *declared;
    if (type.id == TYPE_INTEGER || type.id == TYPE_FLOAT)
        type.id = type.id == TYPE_INTEGER ? TYPE_INT64 : TYPE_FLOAT64;
    if ((type.id == TYPE_DATETIME || type.id == TYPE_DURATION) && type.unit == UNIT_ANY)
        type.unit = UNIT_MICRO;
    if (takes_any_zone(&type))
        type.zone = "UTC";
    if (type.id == TYPE_DECIMAL) {
        type.precision = type.precision ? type.precision : DECIMAL_MAX_PRECISION;
        type.scale = type.scale == SCALE_ANY ? DQ_MIN(OPEN_SCALE, type.precision / 2) : type.scale;
    }
    struct field *fields = NULL;
    if (type.n_fields > 0 && !(fields = ARENA_NEW(arena, struct field, type.n_fields)))
        return dq_no_memory(err);
    for (size_t i = 0; fields && i < type.n_fields; i++) {
        fields[i].name = type.fields[i].name;
        DQ_TRY(type_concrete(arena, &type.fields[i].type, &fields[i].type, err));
    }
    type.fields = fields;
    *out = type;
    return DQ_OK;
}

static void format_quoted(struct buffer *out, const char *text)
{
    buffer_putc(out, '\'');
    for (; *text; text++) {
        if (*text == '\'' || *text == '\\' || *text == '\n')
            buffer_putc(out, '\\');
        buffer_putc(out, *text == '\n' ? 'n' : *text);
    }
    buffer_putc(out, '\'');
}

static void format_clock(struct buffer *out, const struct type *type)
{
    static const char *const units[] = {"", "s", "ms", "us", "ns"};
    buffer_printf(out, "(time_unit='%s'", units[type->unit]);
    if (type->id == TYPE_DATETIME)
        buffer_puts(out, type->zone ? ", time_zone=" : ", time_zone=None");
    if (type->zone)
        format_quoted(out, type->zone);
    buffer_putc(out, ')');
}

static void format_categories(struct buffer *out, const struct type *type)
{
    buffer_puts(out, "(categories=[");
    for (size_t i = 0; i < type->n_categories; i++) {
        buffer_puts(out, i ? ", " : "");
        format_quoted(out, type->categories[i]);
    }
    buffer_puts(out, "])");
}

static void format_fields(struct buffer *out, const struct type *type)
{
    buffer_puts(out, "({");
    for (size_t i = 0; i < type->n_fields; i++) {
        buffer_puts(out, i ? ", " : "");
        format_quoted(out, type->fields[i].name);
        buffer_puts(out, ": ");
        type_format(out, &type->fields[i].type);
    }
    buffer_puts(out, "})");
}

/* polars prints nested arrays as one, with a shape. */
static void format_array(struct buffer *out, const struct type *type)
{
    const struct type *element = type;
    while (element->id == TYPE_ARRAY && element->n_fields == 1)
        element = &element->fields[0].type;
    buffer_putc(out, '(');
    type_format(out, element);
    buffer_puts(out, ", shape=(");
    for (const struct type *level = type; level != element; level = &level->fields[0].type)
        buffer_printf(out, level == type ? "%zu" : ", %zu", level->width);
    buffer_puts(out, &type->fields[0].type == element ? ",))" : "))");
}

void type_format(struct buffer *out, const struct type *type)
{
    buffer_puts(out, type_name(type->id));
    if (type->unit != UNIT_ANY) {
        format_clock(out, type);
    } else if (type->id == TYPE_DECIMAL && type->precision > 0) {
        buffer_printf(out, "(precision=%d, scale=%d)", type->precision, DQ_MAX(type->scale, 0));
    } else if (type->id == TYPE_DECIMAL && type->scale != SCALE_ANY) {
        buffer_printf(out, "(precision=None, scale=%d)", type->scale);
    } else if (type->id == TYPE_ENUM) {
        format_categories(out, type);
    } else if (type->id == TYPE_STRUCT && type->n_fields > 0) {
        format_fields(out, type);
    } else if (type->id == TYPE_ARRAY && type->n_fields > 0) {
        format_array(out, type);
    } else if (type->n_fields > 0) {
        buffer_putc(out, '(');
        type_format(out, &type->fields[0].type);
        buffer_putc(out, ')');
    }
}

const char *type_text(struct arena *arena, const struct type *type)
{
    struct buffer text = {0};
    type_format(&text, type);
    return arena_take_text(arena, &text);
}

dq_status type_copy(struct arena *arena, const struct type *type, struct type *out,
                    struct dq_error *err)
{
    const char **categories = ARENA_NEW(arena, const char *, type->n_categories);
    struct field *fields = ARENA_NEW(arena, struct field, type->n_fields);
    *out = *type;
    out->categories = categories;
    out->fields = fields;
    bool copied = categories && fields && arena_own_text(arena, &out->zone);
    for (size_t i = 0; copied && i < type->n_categories; i++) {
        categories[i] = type->categories[i];
        copied = arena_own_text(arena, &categories[i]);
    }
    for (size_t i = 0; copied && i < type->n_fields; i++) {
        fields[i].name = type->fields[i].name;
        DQ_TRY(type_copy(arena, &type->fields[i].type, &fields[i].type, err));
        copied = arena_own_text(arena, &fields[i].name);
    }
    return copied ? DQ_OK : dq_no_memory(err);
}
