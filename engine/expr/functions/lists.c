/* Making lists, reading their elements, lambdas over them, and the fields of structs. */
#include "engine/expr/bind.h"
#include "engine/expr/evaluate.h"
#include "model/base/nearest.h"

/* Gives the result `offsets` and the picked rows of `sources` as its elements. */
static dq_status give_lists(struct call *call, const int64_t *offsets, const struct vector *sources,
                            const struct pick *picks)
{
    struct vector *elements = ARENA_NEW(call->arena, struct vector, 1);
    if (!elements)
        return dq_no_memory(call->err);
    call->out->offsets = offsets;
    call->out->children = elements;
    return vector_pick(call->arena, element_type(call->out->type), sources, picks,
                       (size_t)offsets[call->rows], elements, call->err);
}

static dq_status run_make_list(struct call *call)
{
    size_t width = call->node->n_args;
    int64_t *offsets = ARENA_NEW(call->arena, int64_t, call->rows + 1);
    struct pick *picks = ARENA_RAW(call->arena, struct pick, call->rows * width);
    if (!offsets || !picks)
        return dq_no_memory(call->err);
    for (size_t row = 0; row < call->rows; row++) {
        offsets[row + 1] = offsets[row] + (int64_t)width;
        for (size_t i = 0; i < width; i++)
            picks[row * width + i] =
                (struct pick){(uint32_t)i, (uint32_t)operand_row(&call->args[i], row)};
    }
    return give_lists(call, offsets, call->args, picks);
}

/* Constants of different kinds make a list of their texts. What is looked up in it goes by the
 * items themselves. */
static dq_status write_items(struct binder *binder, struct node **items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct buffer text = {0};
        vector_write_json(&text, items[i]->constant, 0);
        union value value = {.text.size = text.size};
        if (!(value.text.data = arena_take_text(binder->arena, &text)))
            return dq_no_memory(binder->err);
        DQ_TRY(build_constant(binder, plain_type(TYPE_STRING),
                              node_is_null(items[i]) ? NULL : &value, &items[i]));
    }
    return DQ_OK;
}

static dq_status prepare_make_list(struct binder *binder, struct node *node)
{
    size_t count = node->n_args;
    struct node **items = ARENA_NEW(binder->arena, struct node *, count);
    if (!items)
        return dq_no_memory(binder->err);
    bool is_constant = true;
    for (size_t i = 0; i < count; i++) {
        items[i] = node->args[i];
        is_constant &= items[i]->constant != NULL;
    }
    dq_status rc = unify(binder, node->args, count, CONVERT_IMPLICIT);
    if (rc == DQ_INVALID && is_constant) {
        memcpy(node->args, items, count * sizeof *items);
        rc = write_items(binder, node->args, count);
    }
    DQ_TRY(rc);
    DQ_TRY(list_type(binder, count ? &node->args[0]->type : plain_type(TYPE_NULL), &node->type));
    if (!is_constant)
        return DQ_OK;
    DQ_TRY(work_out(binder, node));
    node->args = items;
    node->n_args = count;
    return DQ_OK;
}

static dq_status run_list_length(struct call *call)
{
    int64_t *lengths = call_values(call);
    if (!lengths)
        return dq_no_memory(call->err);
    for (size_t i = 0; i < call->rows; i++)
        lengths[i] = call->args->offsets[i + 1] - call->args->offsets[i];
    return DQ_OK;
}

/* A value of type Null is always a constant, so that no kernel has to expect one. */
static dq_status give_type(struct binder *binder, struct node *node, const struct type *type)
{
    node->type = *type;
    return type->id == TYPE_NULL ? become_constant(binder, node, type, NULL) : DQ_OK;
}

static dq_status prepare_get(struct binder *binder, struct node *node)
{
    return give_type(binder, node, element_type(&node->args[0]->type));
}

static dq_status run_get(struct call *call)
{
    const struct vector *lists = &call->args[0], *indexes = &call->args[1];
    struct pick *picks = ARENA_RAW(call->arena, struct pick, call->rows);
    if (!picks)
        return dq_no_memory(call->err);
    for (size_t i = 0; i < call->rows; i++) {
        const int64_t *range = &lists->offsets[operand_row(lists, i)];
        int64_t index = indexes->ints[operand_row(indexes, i)], length = range[1] - range[0];
        int64_t at = index < 0 ? length + index : index - 1;
        bool exists = at >= 0 && at < length && !vector_is_null(call->out, i);
        picks[i] =
            exists ? (struct pick){0, (uint32_t)(range[0] + at)} : (struct pick){PICK_NULL, 0};
    }
    return vector_pick(call->arena, call->out->type, lists->children, picks, call->rows, call->out,
                       call->err);
}

static dq_status prepare_contains(struct binder *binder, struct node *node)
{
    return become_meaning(
        binder, node,
        node->args[0]->constant
            ? "is_member({2}, {1})"
            : "if({1} IS NULL OR {2} IS NULL, NULL, list_position({1}, {2}) IS NOT NULL)");
}

static dq_status prepare_position(struct binder *binder, struct node *node)
{
    struct node *pair[2] = {NULL, node->args[1]};
    struct type list;
    DQ_TRY(build_leaf(binder, NODE_VARIABLE, element_type(&node->args[0]->type), &pair[0]));
    DQ_TRY(unify(binder, pair, 2, CONVERT_TO_COMPARE));
    node->args[1] = pair[1];
    DQ_TRY(list_type(binder, &pair[0]->type, &list));
    return convert_node(binder, &node->args[0], &list, CONVERT_TO_COMPARE, true);
}

static dq_status run_position(struct call *call)
{
    const struct vector *lists = &call->args[0], *sought = &call->args[1];
    int64_t *positions = call_values(call);
    uint8_t *valid = ARENA_RAW(call->arena, uint8_t, call->rows);
    if (!positions || !valid)
        return dq_no_memory(call->err);
    for (size_t i = 0; i < call->rows; i++) {
        const int64_t *range = &lists->offsets[operand_row(lists, i)];
        int64_t at = range[0];
        while (at < range[1] &&
               rows_compare(lists->children, (size_t)at, sought, operand_row(sought, i)) != 0)
            at++;
        positions[i] = at - range[0] + 1;
        valid[i] = at < range[1] && !vector_is_null(call->out, i);
    }
    call->out->valid = valid;
    return DQ_OK;
}

static dq_status prepare_sum(struct binder *binder, struct node *node)
{
    const struct type *element = element_type(&node->args[0]->type);
    struct type list;
    if (!type_is_numeric(element) && element->id != TYPE_BOOLEAN &&
        type_storage(element) != STORAGE_NONE)
        return refuse_argument(binder, node, 0, "a list of numbers");
    node->type = element->id == TYPE_DECIMAL
                     ? *element
                     : *plain_type(type_is_float(element) ? TYPE_FLOAT64 : TYPE_INTEGER);
    node->type.precision = element->id == TYPE_DECIMAL ? DECIMAL_MAX_PRECISION : 0;
    DQ_TRY(list_type(binder, &node->type, &list));
    return coerce(binder, &node->args[0], &list);
}

static dq_status run_sum(struct call *call)
{
    const struct vector *lists = call->args, *elements = lists->children;
    enum storage storage = type_storage(call->out->type);
    void *sums = call_values(call);
    if (!sums)
        return dq_no_memory(call->err);
    for (size_t i = 0; i < call->rows; i++) {
        union value sum = {0};
        for (size_t j = (size_t)lists->offsets[i]; j < (size_t)lists->offsets[i + 1]; j++) {
            if (vector_is_null(lists, i) || vector_is_null(elements, j))
                continue;
            if (storage == STORAGE_REAL)
                sum.real += elements->reals[j];
            else if (__builtin_add_overflow(sum.wide, elements->wides[j], &sum.wide))
                DQ_TRY(call_reject(call, i, TOO_LARGE));
        }
        value_store(sums, storage, i, sum);
    }
    return DQ_OK;
}

/* --- Lambdas. The second argument is the body. */

static dq_status prepare_lambda(struct binder *binder, struct node *node)
{
    if (node_is_null(node->args[0]))
        return become_constant(binder, node, &node->type, NULL);
    node->index = binder->variables ? binder->variables->level + 1 : 1;
    if (node->function->gives == TYPE_ANY && !node->variant)
        return list_type(binder, &node->args[1]->type, &node->type);
    if (node->args[1]->type.id != TYPE_BOOLEAN && node->args[1]->type.id != TYPE_NULL)
        return refuse_argument(binder, node, 1, "a condition");
    DQ_TRY(coerce(binder, &node->args[1], plain_type(TYPE_BOOLEAN)));
    return node->function->gives
               ? DQ_OK
               : list_type(binder, element_type(&node->args[0]->type), &node->type);
}

/* Drops the elements before the first list's, as a slice of a longer vector has them. */
static dq_status start_at_zero(struct call *call, struct vector *lists)
{
    uint32_t *rows = ARENA_RAW(call->arena, uint32_t, call->rows);
    if (!rows)
        return dq_no_memory(call->err);
    for (size_t i = 0; i < call->rows; i++)
        rows[i] = (uint32_t)i;
    return vector_take(call->arena, lists, rows, call->rows, lists, call->err);
}

/* Evaluates the lists, whose offsets then start at 0, and the body for each of their elements. */
static dq_status map_elements(struct call *call, struct vector *lists, struct vector *results)
{
    DQ_TRY(evaluate_rows(call->node->args[0], call->frame, call->wanted, lists));
    if (lists->offsets[0] != 0)
        DQ_TRY(start_at_zero(call, lists));
    struct vector elements = *lists->children;
    size_t count = elements.length = (size_t)lists->offsets[call->rows];
    uint32_t *owners = ARENA_RAW(call->arena, uint32_t, count);
    uint8_t *wanted = ARENA_RAW(call->arena, uint8_t, count);
    if (!owners || !wanted)
        return dq_no_memory(call->err);
    for (size_t i = 0; i < call->rows; i++) {
        for (int64_t j = lists->offsets[i]; j < lists->offsets[i + 1]; j++) {
            owners[j] = (uint32_t)i;
            wanted[j] = !vector_is_null(lists, i) && (!call->wanted || call->wanted[i]);
        }
    }
    struct eval_frame frame = *call->frame;
    frame.rows = count;
    frame.subject = &elements;
    frame.level = call->node->index;
    frame.outer = call->frame;
    frame.outer_rows = owners;
    call->out->valid = lists->valid;
    return evaluate_rows(call->node->args[1], &frame, wanted, results);
}

/* The variant is the value that decides the result: FALSE for list_all. */
static dq_status run_quantifier(struct call *call)
{
    struct vector lists, results;
    uint8_t *deciding = NULL, *out = call_values(call);
    DQ_TRY(out ? map_elements(call, &lists, &results) : dq_no_memory(call->err));
    DQ_TRY(call_rows_where(call, &results, call->node->variant, &deciding));
    for (size_t i = 0; i < call->rows; i++) {
        size_t length = (size_t)(lists.offsets[i + 1] - lists.offsets[i]);
        out[i] = (mask_count(deciding + lists.offsets[i], length) > 0) == call->node->variant;
    }
    return DQ_OK;
}

static dq_status run_transform(struct call *call)
{
    struct vector lists, *results = ARENA_NEW(call->arena, struct vector, 1);
    DQ_TRY(results ? map_elements(call, &lists, results) : dq_no_memory(call->err));
    call->out->offsets = lists.offsets;
    call->out->children = results;
    return DQ_OK;
}

static dq_status run_filter(struct call *call)
{
    struct vector lists, results;
    DQ_TRY(map_elements(call, &lists, &results));
    int64_t *offsets = ARENA_NEW(call->arena, int64_t, call->rows + 1);
    struct pick *picks = ARENA_RAW(call->arena, struct pick, results.length);
    if (!offsets || !picks)
        return dq_no_memory(call->err);
    for (size_t i = 0, kept = 0; i < call->rows; i++) {
        for (size_t j = (size_t)lists.offsets[i]; j < (size_t)lists.offsets[i + 1]; j++) {
            if (!vector_is_null(&results, j) && results.booleans[j])
                picks[kept++] = (struct pick){0, (uint32_t)j};
        }
        offsets[i + 1] = (int64_t)kept;
    }
    return give_lists(call, offsets, lists.children, picks);
}

/* --- Structs */

static dq_status prepare_field(struct binder *binder, struct node *node)
{
    const struct type *type = &node->args[0]->type;
    struct nearest nearest = {0};
    DQ_TRY(constant_text(binder, node->args[1], &nearest.typed));
    for (node->index = 0; node->index < type->n_fields; node->index++) {
        const struct field *field = &type->fields[node->index];
        if (strcmp(field->name, nearest.typed) == 0)
            return give_type(binder, node, &field->type);
        nearest_offer(&nearest, field->name);
    }
    return type->n_fields ? nearest_fail(&nearest, "field", binder->err)
                          : give_type(binder, node, plain_type(TYPE_ANY));
}

static dq_status run_field(struct call *call)
{
    const struct vector *structs = call->args;
    *call->out = structs->children[call->node->index];
    call->out->length = call->rows;
    return mask_both(call->arena, structs->valid, call->out->valid, call->rows, &call->out->valid,
                     call->err);
}

#define OVER_ELEMENTS(run) .kernel = (run), .nulls = NULLS_LAZY, .prepare = prepare_lambda

const struct function list_functions[] = {
    {"[",
     {ANYTHING | OPTIONAL | REPEATED},
     .kernel = run_make_list,
     .nulls = NULLS_ARE_VALUES,
     .prepare = prepare_make_list},
    {"list_length", {LIST}, TYPE_INT64, .kernel = run_list_length},
    {"list_get", {LIST, WHOLE_NUMBER}, .kernel = run_get, .prepare = prepare_get},
    {"list_contains", {LIST, ANYTHING}, TYPE_BOOLEAN, .prepare = prepare_contains},
    {"list_position", {LIST, ANYTHING}, TYPE_INT64, run_position, .prepare = prepare_position},
    {"list_sum", {LIST}, .kernel = run_sum, .can_fail = true, .prepare = prepare_sum},
    {"list_all", {LIST, LAMBDA}, TYPE_BOOLEAN, OVER_ELEMENTS(run_quantifier), .variant = false},
    {"list_any", {LIST, LAMBDA}, TYPE_BOOLEAN, OVER_ELEMENTS(run_quantifier), .variant = true},
    {"list_transform", {LIST, LAMBDA}, OVER_ELEMENTS(run_transform)},
    {"list_filter", {LIST, LAMBDA}, OVER_ELEMENTS(run_filter), .variant = true},
    {"field", {STRUCT, TEXT | CONSTANT}, .kernel = run_field, .prepare = prepare_field},
    {0},
};
