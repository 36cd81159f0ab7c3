/* Bringing values that meet to one type. */
#include "engine/expr/bind.h"
#include "engine/expr/cast.h"
#include "engine/expr/evaluate.h"

struct converter {
    struct type from, to;
    struct conversion how;
    const char *reason; /* NULL if a row that fails is null */
};

static dq_status run_conversion(struct call *call)
{
    const struct converter *converter = call->node->data;
    DQ_TRY(
        conversion_run(&converter->how, call->arena, call->text, call->args, call->out, call->err));
    const uint8_t *lost = call->out->unreadable;
    for (size_t i = 0; lost && converter->reason && i < call->rows; i++) {
        if (lost[i])
            DQ_TRY(call_reject(call, i, converter->reason));
    }
    return DQ_OK;
}

dq_status convert_node(struct binder *binder, struct node **node, const struct type *to,
                       enum convert_style style, bool strict)
{
    const struct type *from = &(*node)->type;
    if (to->id == TYPE_ANY || type_equal(from, to))
        return DQ_OK;
    if (node_is_null(*node))
        return build_constant(binder, to, NULL, node);
    if (!cast_is_possible(from, to))
        return dq_fail(binder->err, "%s cannot be cast to %s", type_words(binder, from),
                       type_words(binder, to));
    struct converter *converter = ARENA_NEW(binder->arena, struct converter, 1);
    struct node *call = ARENA_NEW(binder->arena, struct node, 1);
    struct node **args = ARENA_NEW(binder->arena, struct node *, 1);
    if (!converter || !call || !args)
        return dq_no_memory(binder->err);
    *converter =
        (struct converter){*from, *to, {&converter->from, &converter->to, .style = style}, NULL};
    DQ_TRY(conversion_prepare(binder->arena, &converter->how, binder->err));
    bool can_fail = strict && !conversion_is_total(&converter->how);
    if (can_fail &&
        !(converter->reason = arena_printf(binder->arena, "a value cannot be cast from %s to %s",
                                           type_words(binder, from), type_words(binder, to))))
        return dq_no_memory(binder->err);
    args[0] = *node;
    *call = (struct node){.type = *to,
                          .args = args,
                          .n_args = 1,
                          .kernel = run_conversion,
                          .variant = 2 * (int)style + strict,
                          .data = converter,
                          .can_fail = can_fail};
    *node = call;
    return finish_node(binder, call);
}

dq_status coerce(struct binder *binder, struct node **node, const struct type *to)
{
    return convert_node(binder, node, to, CONVERT_IMPLICIT, true);
}

dq_status coerce_text(struct binder *binder, struct node **node, const struct type *like)
{
    if (!(*node)->constant || node_is_null(*node) || !type_is_text(&(*node)->type))
        return DQ_OK;
    struct bytes text = (*node)->constant->texts[0];
    if (type_is_numeric(like) && bytes_are(text, DQ_JSON_NAN))
        return build_number(binder, text, node);
    if (!type_is_temporal(like))
        return DQ_OK;
    struct type type;
    union value value;
    if (!read_temporal(text, like, &type, &value.integer))
        return dq_fail(binder->err, "'%.*s' is no %s", (int)text.size, text.size ? text.data : "",
                       type_name(like->id));
    return build_constant(binder, &type, &value, node);
}

const struct type *element_type(const struct type *list)
{
    if (list->id == TYPE_NULL)
        return list;
    return type_storage(list) == STORAGE_LIST && list->n_fields ? &list->fields[0].type
                                                                : plain_type(TYPE_ANY);
}

dq_status list_type(struct binder *binder, const struct type *element, struct type *out)
{
    struct field *field = ARENA_NEW(binder->arena, struct field, 1);
    if (!field)
        return dq_no_memory(binder->err);
    *field = (struct field){"item", *element};
    *out = (struct type){TYPE_LIST, .fields = field, .n_fields = 1};
    return DQ_OK;
}

static struct type common_number(const struct type *a, const struct type *b)
{
    if (type_is_float(a) || type_is_float(b))
        return *plain_type(TYPE_FLOAT64);
    if (a->id == TYPE_DECIMAL || b->id == TYPE_DECIMAL)
        return (struct type){TYPE_DECIMAL, .precision = DECIMAL_MAX_PRECISION,
                             .scale = DQ_MAX(scale_of(a), scale_of(b))};
    bool narrow = type_storage(a) == STORAGE_INT && type_storage(b) == STORAGE_INT;
    return *plain_type(narrow ? TYPE_INT64 : TYPE_INTEGER);
}

static bool common_time(const struct type *a, const struct type *b, struct type *out)
{
    *out = a->id == TYPE_DATE ? *b : *a;
    out->unit = DQ_MAX(a->unit, b->unit);
    out->zone = a->zone ? a->zone : b->zone;
    return a->id == b->id ||
           (out->id == TYPE_DATETIME && (a->id == TYPE_DATE || b->id == TYPE_DATE));
}

/* False for two different types of list, as for types that do not go together. */
static bool common_type(const struct type *a, const struct type *b, struct type *out)
{
    if (a->id == TYPE_NULL || b->id == TYPE_ANY)
        *out = *b;
    else if (b->id == TYPE_NULL || a->id == TYPE_ANY || type_equal(a, b))
        *out = *a;
    else if (type_is_numeric(a) && type_is_numeric(b))
        *out = common_number(a, b);
    else if (type_storage(a) == STORAGE_BYTES && type_storage(b) == STORAGE_BYTES)
        *out = *plain_type(type_is_text(a) && type_is_text(b) ? TYPE_STRING : TYPE_BINARY);
    else
        return type_is_temporal(a) && type_is_temporal(b) && common_time(a, b, out);
    return true;
}

bool have_common_type(const struct type *a, const struct type *b)
{
    struct type unused;
    if (type_storage(a) == STORAGE_LIST && type_storage(b) == STORAGE_LIST)
        return have_common_type(element_type(a), element_type(b));
    return common_type(a, b, &unused);
}

dq_status widen(struct binder *binder, struct type *type, const struct type *other)
{
    struct type common;
    if (!have_common_type(type, other))
        return dq_fail(binder->err, "%s and %s do not go together", type_words(binder, type),
                       type_words(binder, other));
    if (common_type(type, other, &common)) {
        *type = common;
        return DQ_OK;
    }
    common = *element_type(type);
    DQ_TRY(widen(binder, &common, element_type(other)));
    return list_type(binder, &common, type);
}

dq_status fit_constant(struct binder *binder, struct node **node, const struct type *to, bool *fits)
{
    *fits = type_equal(&(*node)->type, to);
    if (*fits || !(*node)->constant || !have_common_type(to, &(*node)->type))
        return DQ_OK;
    if (!cast_is_possible(&(*node)->type, to) ||
        (!node_is_null(*node) && !cast_is_possible(to, &(*node)->type)))
        return DQ_OK;
    struct node *there = *node;
    DQ_TRY(convert_node(binder, &there, to, CONVERT_IMPLICIT, false));
    struct node *back = there;
    if (!type_is_float(to) && !node_is_null(*node))
        DQ_TRY(convert_node(binder, &back, &(*node)->type, CONVERT_IMPLICIT, false));
    *fits = back == there || rows_compare(back->constant, 0, (*node)->constant, 0) == 0;
    *node = *fits ? there : *node;
    return DQ_OK;
}

/* Constants give way to the other nodes' type if they can, which spares converting a column. */
dq_status unify(struct binder *binder, struct node **nodes, size_t count, enum convert_style style)
{
    struct type type = *plain_type(TYPE_NULL);
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i]->constant || type_is_temporal(&nodes[i]->type) ||
            nodes[i]->type.id == TYPE_FLOAT32)
            DQ_TRY(widen(binder, &type, &nodes[i]->type));
    }
    for (size_t i = 0; i < count && type.id != TYPE_ANY; i++) {
        bool fits = false;
        DQ_TRY(coerce_text(binder, &nodes[i], &type));
        if (type.id != TYPE_NULL)
            DQ_TRY(fit_constant(binder, &nodes[i], &type, &fits));
        DQ_TRY(widen(binder, &type, &nodes[i]->type));
    }
    for (size_t i = 0; i < count; i++)
        DQ_TRY(convert_node(binder, &nodes[i], &type, style, true));
    return DQ_OK;
}
