/* Making leaves, and reading constants while compiling. */
#include "engine/expr/bind.h"
#include "model/base/nearest.h"

dq_status build_leaf(struct binder *binder, enum node_kind kind, const struct type *type,
                     struct node **out)
{
    if (!(*out = ARENA_NEW(binder->arena, struct node, 1)))
        return dq_no_memory(binder->err);
    size_t reads = kind == NODE_CONSTANT ? READS_NOTHING : READS_MORE;
    **out = (struct node){.kind = kind, .type = *type, .reads = reads};
    return DQ_OK;
}

dq_status build_constant(struct binder *binder, const struct type *type, const union value *value,
                         struct node **out)
{
    struct {
        struct vector vector;
        union value value;
    } *held = arena_alloc(binder->arena, 1, sizeof *held);
    if (!held)
        return dq_no_memory(binder->err);
    DQ_TRY(build_leaf(binder, NODE_CONSTANT, type, out));
    (*out)->constant = &held->vector;
    if (!value)
        return vector_nulls(binder->arena, &(*out)->type, 1, &held->vector, binder->err);
    held->value = *value;
    held->vector = (struct vector){.type = &(*out)->type, .length = 1, .values = &held->value};
    return DQ_OK;
}

dq_status become_constant(struct binder *binder, struct node *node, const struct type *type,
                          const union value *value)
{
    struct node *constant = NULL;
    DQ_TRY(build_constant(binder, type, value, &constant));
    *node = *constant;
    return DQ_OK;
}

dq_status build_number(struct binder *binder, struct bytes text, struct node **out)
{
    struct type type;
    union value value;
    if (!read_number(text, &type, &value))
        return dq_fail(binder->err, "%.*s is no number", (int)text.size, text.data);
    return build_constant(binder, &type, &value, out);
}

static dq_status build_json_list(struct binder *binder, const json_t *json, struct node **out)
{
    size_t count = json_array_size(json);
    struct node **items = ARENA_NEW(binder->arena, struct node *, count);
    if (!items)
        return dq_no_memory(binder->err);
    for (size_t i = 0; i < count; i++)
        DQ_TRY(build_json(binder, json_array_get(json, i), &items[i]));
    return build_call(binder, "[", items, count, out);
}

dq_status build_json(struct binder *binder, const json_t *json, struct node **out)
{
    if (!json || json_is_null(json))
        return build_constant(binder, plain_type(TYPE_NULL), NULL, out);
    if (json_is_boolean(json))
        return build_constant(binder, plain_type(TYPE_BOOLEAN),
                              &(union value){.boolean = json_is_true(json)}, out);
    if (json_is_array(json))
        return build_json_list(binder, json, out);
    struct buffer written = {0};
    (dq_json_is_numeric(json) ? dq_json_write_number : dq_json_write_plain)(&written, json);
    union value value = {.text.size = written.size};
    if (!(value.text.data = arena_take_text(binder->arena, &written)))
        return dq_no_memory(binder->err);
    return dq_json_is_numeric(json) ? build_number(binder, value.text, out)
                                    : build_constant(binder, plain_type(TYPE_STRING), &value, out);
}

dq_status constant_items(struct binder *binder, struct node *list)
{
    if (list->args)
        return DQ_OK;
    const struct vector *vector = list->constant;
    size_t count = (size_t)(vector->offsets[1] - vector->offsets[0]);
    struct node **items = ARENA_NEW(binder->arena, struct node *, count);
    struct vector *values = ARENA_NEW(binder->arena, struct vector, count);
    if (!items || !values)
        return dq_no_memory(binder->err);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = (uint32_t)((size_t)vector->offsets[0] + i);
        DQ_TRY(vector_take(binder->arena, vector->children, &row, 1, &values[i], binder->err));
        DQ_TRY(build_leaf(binder, NODE_CONSTANT, values[i].type, &items[i]));
        items[i]->constant = &values[i];
    }
    list->args = items;
    list->n_args = count;
    return DQ_OK;
}

dq_status constant_text(struct binder *binder, const struct node *node, const char **out)
{
    struct bytes text = node->constant->texts[0];
    *out = arena_copy(binder->arena, text.data, text.size);
    return *out ? DQ_OK : dq_no_memory(binder->err);
}

dq_status constant_word(struct binder *binder, const struct node *node, const char *kind,
                        const char *const *words, size_t n_words, int *out)
{
    struct nearest nearest = {0};
    DQ_TRY(constant_text(binder, node, &nearest.typed));
    for (*out = 0; (size_t)*out < n_words; ++*out) {
        if (strcmp(words[*out], nearest.typed) == 0)
            return DQ_OK;
        nearest_offer(&nearest, words[*out]);
    }
    return nearest_fail(&nearest, kind, binder->err);
}
