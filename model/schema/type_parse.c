#include "model/schema/type.h"

#include "model/base/literal.h"
#include "model/base/nearest.h"

struct type_parser {
    struct arena *arena;
    struct bytes text;
    int depth;
    struct dq_error *err;
};

/* One parameter of a type. `value` is the argument, unless `take` reads it from the text. */
struct type_parameter {
    enum type_id id;
    const char *keyword;
    dq_status (*set)(struct type_parser *parser, const json_t *value, struct type *type);
    dq_status (*take)(struct type_parser *parser, struct type *type);
};

static dq_status take_type(struct type_parser *parser, struct type *out);

static dq_status set_unit(struct type_parser *parser, const json_t *value, struct type *type)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    for (size_t i = 0; dq_json_is_text(value) && i < DQ_COUNT(units); i++) {
        if (strcmp(dq_json_text(value), units[i]) == 0) {
            type->unit = UNIT_SECOND + i;
            return DQ_OK;
        }
    }
    return dq_fail(parser->err, "the time unit must be 's', 'ms', 'us' or 'ns'");
}

static dq_status set_zone(struct type_parser *parser, const json_t *value, struct type *type)
{
    type->zone = dq_json_text(value);
    if (!type->zone && !json_is_null(value))
        return dq_fail(parser->err, "the time zone must be a quoted name or None");
    return DQ_OK;
}

static bool is_between(const json_t *value, json_int_t least, json_int_t greatest)
{
    return json_is_integer(value) && json_integer_value(value) >= least &&
           json_integer_value(value) <= greatest;
}

static dq_status set_precision(struct type_parser *parser, const json_t *value, struct type *type)
{
    if (!json_is_null(value) && !is_between(value, 1, DECIMAL_MAX_PRECISION))
        return dq_fail(parser->err, "the precision must be None or from 1 to 38");
    type->precision = json_integer_value(value);
    return DQ_OK;
}

static dq_status set_scale(struct type_parser *parser, const json_t *value, struct type *type)
{
    if (!is_between(value, 0, DECIMAL_MAX_PRECISION))
        return dq_fail(parser->err, "the scale must be from 0 to 38");
    type->scale = json_integer_value(value);
    return DQ_OK;
}

static dq_status set_categories(struct type_parser *parser, const json_t *value, struct type *type)
{
    const char **categories = ARENA_NEW(parser->arena, const char *, json_array_size(value));
    if (!categories)
        return dq_no_memory(parser->err);
    bool texts = json_is_array(value);
    for (size_t i = 0; texts && i < json_array_size(value); i++)
        texts = (categories[i] = dq_json_text(json_array_get(value, i))) != NULL;
    type->categories = categories;
    type->n_categories = json_array_size(value);
    return texts ? DQ_OK : dq_fail(parser->err, "the categories must be a list of quoted texts");
}

/* Each further dimension of a shape is one more Array around the element. */
static dq_status set_shape(struct type_parser *parser, const json_t *value, struct type *type)
{
    size_t dimensions = json_is_array(value) ? json_array_size(value) : 1;
    if (dimensions == 0 || parser->depth + dimensions > TYPE_DEPTH_LIMIT || type->n_fields == 0)
        return dq_fail(parser->err, "an Array is written Array(Int64, 3)");
    for (size_t i = dimensions; i-- > 0;) {
        const json_t *width = json_is_array(value) ? json_array_get(value, i) : value;
        if (!is_between(width, 1, INT32_MAX))
            return dq_fail(parser->err, "an Array's shape must be whole numbers from 1");
        type->width = json_integer_value(width);
        if (i == 0)
            break;
        struct field *element = ARENA_NEW(parser->arena, struct field, 1);
        if (!element)
            return dq_no_memory(parser->err);
        *element = (struct field){"item", *type};
        type->fields = element;
    }
    return DQ_OK;
}

static dq_status take_element(struct type_parser *parser, struct type *type)
{
    struct field *element = ARENA_NEW(parser->arena, struct field, 1);
    if (!element)
        return dq_no_memory(parser->err);
    element->name = "item";
    type->fields = element;
    type->n_fields = 1;
    return take_type(parser, &element->type);
}

static dq_status take_literal(struct type_parser *parser, json_t **value)
{
    DQ_TRY(literal_take(&parser->text, value, parser->err));
    return arena_keep(parser->arena, *value) ? DQ_OK : dq_no_memory(parser->err);
}

static dq_status malformed_struct(struct type_parser *parser)
{
    return dq_fail(parser->err, "a Struct is written Struct({'name': Int64, ...})");
}

static dq_status take_field(struct type_parser *parser, struct buffer *fields)
{
    json_t *name = NULL;
    DQ_TRY(take_literal(parser, &name));
    struct field field = {.name = dq_json_text(name)};
    if (!field.name || !literal_take_char(&parser->text, ':'))
        return malformed_struct(parser);
    DQ_TRY(take_type(parser, &field.type));
    literal_take_char(&parser->text, ',');
    buffer_append(fields, &field, sizeof field);
    return DQ_OK;
}

static dq_status take_fields(struct type_parser *parser, struct type *type)
{
    struct buffer fields = {0};
    dq_status rc = literal_take_char(&parser->text, '{') ? DQ_OK : malformed_struct(parser);
    while (rc == DQ_OK && !literal_take_char(&parser->text, '}'))
        rc = take_field(parser, &fields);
    type->n_fields = fields.size / sizeof(struct field);
    type->fields = (const void *)arena_take_text(parser->arena, &fields);
    return rc == DQ_OK && !type->fields ? dq_no_memory(parser->err) : rc;
}

/* A Categorical's ordering or set of categories does not change what it accepts. */
static dq_status skip_arguments(struct type_parser *parser, struct type *type)
{
    (void)type;
    for (size_t open = 0; parser->text.size > 0; bytes_skip(&parser->text, 1)) {
        char c = parser->text.data[0];
        if (c == ')' && open-- == 0)
            break;
        open += c == '(';
    }
    return DQ_OK;
}

/* Each type's parameters, in their positional order. */
static const struct type_parameter parameters[] = {
    {TYPE_DATETIME, "time_unit", .set = set_unit},
    {TYPE_DATETIME, "time_zone", .set = set_zone},
    {TYPE_DURATION, "time_unit", .set = set_unit},
    {TYPE_DECIMAL, "precision", .set = set_precision},
    {TYPE_DECIMAL, "scale", .set = set_scale},
    {TYPE_ENUM, "categories", .set = set_categories},
    {TYPE_CATEGORICAL, "ordering", .take = skip_arguments},
    {TYPE_LIST, "inner", .take = take_element},
    {TYPE_ARRAY, "inner", .take = take_element},
    {TYPE_ARRAY, "shape", .set = set_shape},
    {TYPE_STRUCT, "fields", .take = take_fields},
};

static dq_status take_argument(struct type_parser *parser, size_t position, struct type *type)
{
    struct bytes keyword = literal_take_keyword(&parser->text);
    for (size_t i = 0; i < DQ_COUNT(parameters); i++) {
        const struct type_parameter *parameter = &parameters[i];
        if (parameter->id != type->id)
            continue;
        if (keyword.size ? !bytes_are(keyword, parameter->keyword) : position-- > 0)
            continue;
        if (parameter->take)
            return parameter->take(parser, type);
        json_t *value = NULL;
        DQ_TRY(take_literal(parser, &value));
        return parameter->set(parser, value, type);
    }
    if (keyword.size)
        return dq_fail(parser->err, "%s has no parameter '%.*s'", type_name(type->id),
                       (int)keyword.size, keyword.data);
    return dq_fail(parser->err, "too many parameters for %s", type_name(type->id));
}

/* With brackets, what is not given takes polars' default; a bare name takes anything. */
static dq_status take_arguments(struct type_parser *parser, struct type *type)
{
    type->scale = 0;
    if (type->id == TYPE_DATETIME || type->id == TYPE_DURATION)
        type->unit = UNIT_MICRO;
    for (size_t i = 0; !literal_take_char(&parser->text, ')'); i++) {
        if (i > 0 && !literal_take_char(&parser->text, ','))
            return dq_fail(parser->err, "expected ',' or ')' in %s(...)", type_name(type->id));
        DQ_TRY(take_argument(parser, i, type));
    }
    if (type->precision > 0 && type->scale > type->precision)
        return dq_fail(parser->err, "the scale is above the precision");
    if (type->id == TYPE_ARRAY && type->width == 0)
        return dq_fail(parser->err, "an Array needs its shape: Array(Int64, 3)");
    return DQ_OK;
}

static dq_status find_id(struct type_parser *parser, struct bytes name, enum type_id *id)
{
    static const struct {
        const char *name;
        enum type_id id;
    } aliases[] = {{"Bool", TYPE_BOOLEAN}, {"Utf8", TYPE_STRING}, {"Object", TYPE_ANY}};
    for (*id = TYPE_ANY; *id <= TYPE_STRUCT; ++*id) {
        if (bytes_are(name, type_name(*id)))
            return DQ_OK;
    }
    for (size_t i = 0; i < DQ_COUNT(aliases); i++) {
        *id = aliases[i].id;
        if (bytes_are(name, aliases[i].name))
            return DQ_OK;
    }
    struct nearest nearest = {.typed = arena_copy(parser->arena, name.data, name.size)};
    if (!nearest.typed)
        return dq_no_memory(parser->err);
    for (enum type_id known = TYPE_ANY; known <= TYPE_STRUCT; known++)
        nearest_offer(&nearest, type_name(known));
    return nearest_fail(&nearest, "type", parser->err);
}

static dq_status take_type(struct type_parser *parser, struct type *out)
{
    if (++parser->depth > TYPE_DEPTH_LIMIT)
        return dq_fail(parser->err, "a type is nested more than %d deep", TYPE_DEPTH_LIMIT);
    struct bytes name = literal_take_name(&parser->text);
    if (name.size == 0)
        return dq_fail(parser->err, "expected the name of a type");
    *out = (struct type){0};
    DQ_TRY(find_id(parser, name, &out->id));
    if (out->id == TYPE_DECIMAL)
        out->scale = SCALE_ANY;
    if (literal_take_char(&parser->text, '('))
        DQ_TRY(take_arguments(parser, out));
    if (out->id == TYPE_ENUM && !out->categories)
        return dq_fail(parser->err, "an Enum needs its categories: Enum(['a', 'b'])");
    parser->depth--;
    return DQ_OK;
}

dq_status type_take(struct arena *arena, struct bytes *text, struct type *out, struct dq_error *err)
{
    struct type_parser parser = {.arena = arena, .text = *text, .err = err};
    DQ_TRY(take_type(&parser, out));
    *text = parser.text;
    return DQ_OK;
}

dq_status type_parse(struct arena *arena, const char *text, struct type *out, struct dq_error *err)
{
    struct bytes rest = bytes_of(text);
    DQ_TRY(type_take(arena, &rest, out, err));
    if (literal_take_name(&rest).size > 0 || rest.size > 0)
        return dq_fail(err, "unexpected text after the type in '%s'", text);
    return DQ_OK;
}
