/* Whether values, rows and the elements of lists are in a set. */
#include "engine/expr/bind.h"
#include "engine/expr/evaluate.h"
#include "engine/expr/value_set.h"

enum { FEW_MEMBERS = 8 };

/* A constant list, as values of the type that is looked up in it. */
struct members {
    struct value_set set; /* of row_keys; of the bare bytes if `is_bare` */
    bool is_bare;
    bool has_null, has_stranger; /* an item that is NULL; one that equals no value of the type */
};

static bool can_be_bare(const struct type *type)
{
    return type_storage(type) == STORAGE_INT || type_storage(type) == STORAGE_BYTES;
}

static struct bytes bare_key(const struct vector *vector, enum storage storage, size_t row)
{
    return storage == STORAGE_BYTES
               ? vector->texts[row]
               : (struct bytes){(const char *)&vector->ints[row], sizeof(int64_t)};
}

/* As `=` would compare it. */
static dq_status fit_strictly(struct binder *binder, struct node **item, const struct type *type,
                              bool *fits)
{
    DQ_TRY(coerce_text(binder, item, type));
    if (!have_common_type(type, &(*item)->type))
        return dq_fail(binder->err, "IN cannot look for %s among %s", type_words(binder, type),
                       type_words(binder, &(*item)->type));
    return fit_constant(binder, item, type, fits);
}

/* As Python would compare it. */
static dq_status fit_leniently(struct binder *binder, struct node **item, const struct type *type,
                               bool *fits)
{
    const struct type *given = &(*item)->type;
    struct type read;
    int64_t ticks = 0;
    if (type_is_text(given) && !node_is_null(*item) &&
        (!type_is_temporal(type) ||
         read_temporal((*item)->constant->texts[0], type, &read, &ticks)))
        DQ_TRY(coerce_text(binder, item, type));
    if (given->id == TYPE_BOOLEAN && type_is_numeric(type))
        DQ_TRY(coerce(binder, item, plain_type(TYPE_INT64)));
    if (type_is_numeric(given) && type->id == TYPE_BOOLEAN) {
        DQ_TRY(fit_constant(binder, item, plain_type(TYPE_INT64), fits));
        *fits = *fits && (uint64_t)(*item)->constant->ints[0] <= 1;
        return *fits ? coerce(binder, item, type) : DQ_OK;
    }
    return fit_constant(binder, item, type_is_float(type) ? plain_type(TYPE_FLOAT64) : type, fits);
}

static dq_status new_members(struct binder *binder, struct node *node, struct node *list,
                             struct members **out)
{
    DQ_TRY(constant_items(binder, list));
    if (!(node->data = *out = ARENA_NEW(binder->arena, struct members, 1)))
        return dq_no_memory(binder->err);
    return value_set_init(&(*out)->set, binder->arena, list->n_args, binder->err);
}

static dq_status add_row(struct binder *binder, struct members *members,
                         const struct vector *values, size_t count)
{
    const struct bytes *key = NULL;
    if (members->is_bare) {
        value_set_add(&members->set, bare_key(values, type_storage(values->type), 0));
        return DQ_OK;
    }
    DQ_TRY(
        row_keys(binder->arena, &binder->evaluator->scratch, values, count, 1, &key, binder->err));
    value_set_add(&members->set, *key);
    return DQ_OK;
}

static dq_status gather_members(struct binder *binder, struct node *node, struct node *list,
                                const struct type *type, bool strict, bool may_be_bare)
{
    struct members *members = NULL;
    DQ_TRY(new_members(binder, node, list, &members));
    members->is_bare = may_be_bare && can_be_bare(type);
    for (size_t i = 0; i < list->n_args; i++) {
        struct node *item = list->args[i];
        bool fits = false;
        if (node_is_null(item)) {
            members->has_null |= strict;
            continue;
        }
        if (type->id != TYPE_NULL)
            DQ_TRY((strict ? fit_strictly : fit_leniently)(binder, &item, type, &fits));
        members->has_stranger |= !fits;
        if (fits)
            DQ_TRY(add_row(binder, members, item->constant, 1));
    }
    return DQ_OK;
}

/* --- One value or one row */

WIDE_REGISTERS static void find_few_ints(const struct value_set *set, const int64_t *ints,
                                         size_t rows, uint8_t *restrict found)
{
    memset(found, 0, rows);
    for (size_t m = 0; m < set->count; m++) {
        int64_t member = 0;
        memcpy(&member, set->members[m].data, sizeof member);
        for (size_t i = 0; i < rows; i++)
            found[i] |= ints[i] == member;
    }
}

static dq_status look_up(struct call *call, const struct vector *values, size_t count)
{
    const struct members *members = call->node->data;
    enum storage storage = type_storage(values->type);
    const struct bytes *keys = NULL;
    uint8_t *found = call_values(call);
    if (!found)
        return dq_no_memory(call->err);
    if (!members->is_bare)
        DQ_TRY(row_keys(call->arena, call->text, values, count, call->rows, &keys, call->err));
    if (!keys && storage == STORAGE_INT && members->set.count <= FEW_MEMBERS) {
        find_few_ints(&members->set, values->ints, call->rows, found);
    } else {
        for (size_t i = 0; i < call->rows; i++)
            found[i] =
                value_set_find(&members->set, keys ? keys[i] : bare_key(values, storage, i)) !=
                NOT_A_MEMBER;
    }
    return mask_both(call->arena, call->out->valid, members->has_null ? found : NULL, call->rows,
                     &call->out->valid, call->err);
}

static dq_status run_member(struct call *call)
{
    return look_up(call, call->args, 1);
}

static dq_status run_row_in(struct call *call)
{
    return look_up(call, call->args + 1, call->node->n_args - 1);
}

static dq_status compare_with_each(struct binder *binder, struct node *node)
{
    const struct node *list = node->args[1];
    struct node **tests = ARENA_NEW(binder->arena, struct node *, list->n_args);
    if (!tests)
        return dq_no_memory(binder->err);
    for (size_t i = 0; i < list->n_args; i++)
        DQ_TRY(
            build_call(binder, "=", (struct node *[]){node->args[0], list->args[i]}, 2, &tests[i]));
    return become_call(binder, node, "OR", tests, list->n_args);
}

/* The variant tells whether it is strict. */
static dq_status prepare_member(struct binder *binder, struct node *node)
{
    struct node *list = node->args[1];
    if (list->constant)
        return gather_members(binder, node, list, &node->args[0]->type, node->variant, true);
    if (list->function == function_named("["))
        return compare_with_each(binder, node);
    return become_meaning(binder, node, "list_contains({2}, {1})");
}

static dq_status prepare_row_in(struct binder *binder, struct node *node)
{
    struct node *list = node->args[0];
    size_t width = node->n_args - 1;
    if (node_is_null(list))
        return become_constant(binder, node, &node->type, NULL);
    struct members *members = NULL;
    struct vector *values = ARENA_NEW(binder->arena, struct vector, width);
    DQ_TRY(values ? new_members(binder, node, list, &members) : dq_no_memory(binder->err));
    for (size_t i = 0; i < list->n_args; i++) {
        struct node *row = list->args[i];
        bool fits = type_storage(&row->type) == STORAGE_LIST;
        if (fits)
            DQ_TRY(constant_items(binder, row));
        if (!fits || row->n_args != width)
            return dq_fail(binder->err, "row_in takes a list of lists of %zu values each", width);
        for (size_t j = 0; fits && j < width; j++) {
            struct node *item = row->args[j];
            const struct type *type = &node->args[j + 1]->type;
            fits = node_is_null(item);
            if (!fits && type->id != TYPE_NULL)
                DQ_TRY(fit_leniently(binder, &item, type, &fits));
            values[j] = *item->constant;
        }
        if (fits)
            DQ_TRY(add_row(binder, members, values, width));
    }
    return DQ_OK;
}

/* --- Lists as sets. The first argument's elements are looked up among the second's. */

enum { NONE_MISSING = 1, ALL_FOUND = 2, ANY_FOUND = 4 };

struct keyed_lists {
    struct vector lists;
    const struct bytes *keys; /* of the elements */
};

static dq_status key_elements(struct call *call, const struct vector *lists,
                              struct keyed_lists *out)
{
    DQ_TRY(vector_spread(call->arena, lists, call->rows, &out->lists, call->err));
    size_t count = (size_t)out->lists.offsets[call->rows];
    return row_keys(call->arena, call->text, out->lists.children, 1, count, &out->keys, call->err);
}

static dq_status set_of_row(struct call *call, const struct keyed_lists *keyed, size_t row,
                            bool with_nulls, struct value_set *out)
{
    size_t start = (size_t)keyed->lists.offsets[row], end = (size_t)keyed->lists.offsets[row + 1];
    DQ_TRY(value_set_init(out, call->arena, end - start, call->err));
    for (size_t i = start; i < end; i++) {
        if (with_nulls || !vector_is_null(keyed->lists.children, i))
            value_set_add(out, keyed->keys[i]);
    }
    return DQ_OK;
}

static int relate(const struct value_set *own, const struct members *other)
{
    size_t found = 0;
    for (size_t i = 0; i < own->count; i++)
        found += value_set_find(&other->set, own->members[i]) != NOT_A_MEMBER;
    return (found == own->count ? NONE_MISSING : 0) | (found > 0 ? ANY_FOUND : 0) |
           (found == other->set.count && !other->has_stranger ? ALL_FOUND : 0);
}

static dq_status run_set_relation(struct call *call)
{
    const struct members *constant = call->node->data;
    struct keyed_lists first, second;
    uint8_t *out = call_values(call);
    DQ_TRY(out ? key_elements(call, &call->args[0], &first) : dq_no_memory(call->err));
    if (!constant)
        DQ_TRY(key_elements(call, &call->args[1], &second));
    for (size_t i = 0; i < call->rows; i++) {
        struct value_set own;
        struct members other = {0};
        DQ_TRY(set_of_row(call, &first, i, false, &own));
        if (!constant)
            DQ_TRY(set_of_row(call, &second, i, false, &other.set));
        out[i] = (relate(&own, constant ? constant : &other) & call->node->variant) ==
                 call->node->variant;
    }
    return DQ_OK;
}

static dq_status prepare_set_relation(struct binder *binder, struct node *node)
{
    struct node *first = node->args[0], *second = node->args[1];
    if (!first->constant && !second->constant)
        return unify(binder, node->args, 2, CONVERT_TO_COMPARE);
    if (!second->constant) {
        node->args[0] = second;
        node->args[1] = first;
        node->variant = node->variant == ALL_FOUND ? NONE_MISSING : node->variant;
    }
    return gather_members(binder, node, node->args[1], element_type(&node->args[0]->type), false,
                          false);
}

/* --- Repeats within a list */

/* Replaces the elements' keys by those of the fields that the node's data lists. */
static dq_status key_fields(struct call *call, struct keyed_lists *keyed)
{
    const size_t *positions = call->node->data, count = call->node->args[1]->n_args;
    const struct vector *structs = keyed->lists.children;
    struct vector *fields = ARENA_RAW(call->arena, struct vector, count);
    if (!fields)
        return dq_no_memory(call->err);
    for (size_t i = 0; i < count; i++) {
        fields[i] = structs->children[positions[i]];
        DQ_TRY(mask_both(call->arena, structs->valid, fields[i].valid, structs->length,
                         &fields[i].valid, call->err));
    }
    return row_keys(call->arena, call->text, fields, count,
                    (size_t)keyed->lists.offsets[call->rows], &keyed->keys, call->err);
}

static dq_status run_is_unique(struct call *call)
{
    struct keyed_lists keyed = {.lists = call->args[0]};
    uint8_t *out = call_values(call);
    if (!out)
        return dq_no_memory(call->err);
    DQ_TRY(call->node->data ? key_fields(call, &keyed) : key_elements(call, call->args, &keyed));
    for (size_t i = 0; i < call->rows; i++) {
        struct value_set set;
        DQ_TRY(set_of_row(call, &keyed, i, true, &set));
        out[i] = (int64_t)set.count == keyed.lists.offsets[i + 1] - keyed.lists.offsets[i];
    }
    return DQ_OK;
}

static dq_status prepare_is_unique(struct binder *binder, struct node *node)
{
    if (node->n_args == 1)
        return DQ_OK;
    struct node *names = node->args[1], *pair[2] = {NULL}, *field = NULL;
    DQ_TRY(constant_items(binder, names));
    size_t *positions = ARENA_NEW(binder->arena, size_t, names->n_args);
    if (!positions)
        return dq_no_memory(binder->err);
    DQ_TRY(build_leaf(binder, NODE_VARIABLE, element_type(&node->args[0]->type), &pair[0]));
    for (size_t i = 0; i < names->n_args; i++) {
        pair[1] = names->args[i];
        DQ_TRY(build_call(binder, "field", pair, 2, &field));
        if (field->constant)
            return dq_fail(binder->err,
                           "list_is_unique takes the names of fields that hold values");
        positions[i] = field->index;
    }
    node->data = names->n_args > 0 ? positions : NULL;
    return DQ_OK;
}

#define SET_RELATION(relation)                                                                     \
    {LIST, LIST}, TYPE_BOOLEAN, run_set_relation, .variant = (relation),                           \
                                                  .prepare = prepare_set_relation

const struct function membership_functions[] = {
    {"IN", {ANYTHING, LIST}, TYPE_BOOLEAN, run_member, .variant = true, .prepare = prepare_member},
    {"is_member", {ANYTHING, LIST | CONSTANT}, TYPE_BOOLEAN, run_member, .prepare = prepare_member},
    {"row_in",
     {LIST | CONSTANT, ANYTHING | REPEATED},
     TYPE_BOOLEAN,
     run_row_in,
     .nulls = NULLS_ARE_VALUES,
     .prepare = prepare_row_in},
    {"list_has_all", SET_RELATION(ALL_FOUND)},
    {"list_has_any", SET_RELATION(ANY_FOUND)},
    {"list_same_set", SET_RELATION(ALL_FOUND | NONE_MISSING)},
    {"list_is_unique",
     {LIST, LIST | CONSTANT | OPTIONAL},
     TYPE_BOOLEAN,
     run_is_unique,
     .prepare = prepare_is_unique},
    {0},
};
