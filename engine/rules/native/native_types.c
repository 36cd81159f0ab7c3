/* A column's type, from its keys `type`, `inner` and `fields`. */
#include "engine/expr/clock.h"
#include "engine/rules/native/native.h"
#include "model/base/nearest.h"
#include "model/schema/type.h"

static dq_status complete_type(struct loader *loader, const json_t *written, struct type *type);

static dq_status read_type_text(struct loader *loader, const json_t *text, struct type *out)
{
    if (!member_is(text, MEMBER_TEXT))
        return dq_fail(loader->err, "'type' must be text, such as \"Int64\"");
    DQ_TRY(type_parse(loader->arena, dq_json_text(text), out, loader->err));
    struct type concrete;
    DQ_TRY(type_concrete(loader->arena, out, &concrete, loader->err));
    return zones_check(loader->arena, &concrete, loader->err);
}

/* The types that were just parsed are the loader's to complete. */
static struct type *element_of(const struct type *list)
{
    return (struct type *)&list->fields[0].type;
}

struct type *native_field(const struct type *type, const char *name)
{
    for (size_t i = 0; i < type->n_fields; i++) {
        if (strcmp(type->fields[i].name, name) == 0)
            return (struct type *)&type->fields[i].type;
    }
    return NULL;
}

bool native_skips_dimension(const struct type *list, const json_t *inner)
{
    const char *inner_type = member_text(inner, "type");
    return list->id == TYPE_ARRAY && element_of(list)->id == TYPE_ARRAY && inner_type &&
           element_of(list)->n_fields > 0 && strncmp(inner_type, "Array", 5) != 0;
}

/* Reconciles the `type` of an element or field with what the type around it says. */
static dq_status complete_part(struct loader *loader, const json_t *written, struct type *type)
{
    struct type own = {0};
    DQ_TRY(members_check(written, inner_members, NULL, loader->err));
    if (dq_json_member(written, "type"))
        DQ_TRY(read_type_text(loader, dq_json_member(written, "type"), &own));
    if (type_accepts(type, &own))
        *type = own;
    else if (!type_accepts(&own, type))
        return dq_fail(loader->err, "its type %s is not the one in the type around it",
                       member_text(written, "type"));
    return complete_type(loader, written, type);
}

static dq_status add_open_fields(struct loader *loader, const json_t *names, size_t count,
                                 struct type *type)
{
    struct field *fields = ARENA_NEW(loader->arena, struct field, count);
    if (!fields)
        return dq_no_memory(loader->err);
    for (size_t i = 0; i < count; i++) {
        const char *name = member_text(json_array_get(names, i), "name");
        fields[i].name = name ? name : "item";
    }
    type->fields = fields;
    type->n_fields = count;
    return DQ_OK;
}

static dq_status complete_element(struct loader *loader, const json_t *inner, struct type *type)
{
    if (type->id != TYPE_LIST && (type->id != TYPE_ARRAY || type->n_fields == 0))
        return dq_fail(loader->err, "'inner' is for a List, or an Array with its shape");
    if (type->n_fields == 0)
        DQ_TRY(add_open_fields(loader, NULL, 1, type));
    while (native_skips_dimension(type, inner))
        type = element_of(type);
    dq_status rc = complete_part(loader, inner, element_of(type));
    if (rc != DQ_OK)
        dq_error_prefix(loader->err, "inner");
    return rc;
}

static dq_status complete_field(struct loader *loader, const json_t *written, struct type *type)
{
    struct nearest nearest = {.typed = member_text(written, "name")};
    if (!nearest.typed)
        return dq_fail(loader->err, "expected an object with a 'name'");
    struct type *field = native_field(type, nearest.typed);
    if (field)
        return complete_part(loader, written, field);
    for (size_t i = 0; i < type->n_fields; i++)
        nearest_offer(&nearest, type->fields[i].name);
    return nearest_fail(&nearest, "field", loader->err);
}

/* Fills what a nested `type` leaves open from the keys `inner` and `fields`. */
static dq_status complete_type(struct loader *loader, const json_t *written, struct type *type)
{
    const json_t *inner = dq_json_member(written, "inner"),
                 *fields = dq_json_member(written, "fields");
    if (inner)
        DQ_TRY(complete_element(loader, inner, type));
    if (fields && type->id != TYPE_STRUCT)
        return dq_fail(loader->err, "'fields' is for a Struct");
    if (fields && type->n_fields == 0)
        DQ_TRY(add_open_fields(loader, fields, json_array_size(fields), type));
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        DQ_TRY(loader_place(loader, complete_field(loader, field, type), "field", field, i));
    }
    return DQ_OK;
}

dq_status native_read_types(struct loader *loader, struct schema_column *column)
{
    const json_t *written = dq_json_member(column->written, "type");
    column->n_types = DQ_MAX(json_array_size(written), 1);
    struct type *types = ARENA_NEW(loader->arena, struct type, column->n_types);
    if (!types)
        return dq_no_memory(loader->err);
    for (size_t i = 0; written && i < column->n_types; i++) {
        const json_t *text = json_is_array(written) ? json_array_get(written, i) : written;
        DQ_TRY(read_type_text(loader, text, &types[i]));
    }
    DQ_TRY(complete_type(loader, column->written, &types[0]));
    column->types = types;
    column->type = types[0];
    return DQ_OK;
}
