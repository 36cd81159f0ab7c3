#include "engine/formats/parquet/file_schema.h"

#include "engine/formats/arrow/arrow_types.h"
#include "engine/formats/parquet/element.h"

#define DAMAGED_SCHEMA "the schema in the footer is damaged"

/* Elements come depth first. */
struct schema_builder {
    struct arena *arena;
    struct bytes elements;
    size_t elements_left;
    size_t column;
    struct parquet_schema *schema;
    struct dq_error *err;
};

/* A place in a column's type that is yet to be filled. */
struct element_slot {
    struct type *type;
    struct nesting *shape;
    struct levels levels;
    struct arrow_field arrow;
    int depth;
};

static dq_status build_field(struct schema_builder *builder, const struct element *element,
                             struct element_slot slot);

static dq_status next_element(struct schema_builder *builder, struct element *out)
{
    if (builder->elements_left == 0 || !element_take(&builder->elements, out) ||
        (uint64_t)out->n_children > --builder->elements_left)
        return dq_fail(builder->err, DAMAGED_SCHEMA);
    return DQ_OK;
}

static bool next_is_repeated(const struct schema_builder *builder)
{
    struct bytes rest = builder->elements;
    struct element next;
    return element_take(&rest, &next) && next.repetition == REPEATED;
}

/* The entry is trusted only where it agrees with the file on the name. */
static struct arrow_field named_child(struct arrow_field parent, size_t index, struct bytes name)
{
    struct arrow_field child = arrow_field_child(parent, index);
    return bytes_equal(arrow_field_name(child), name) ? child : (struct arrow_field){0};
}

/* Makes `slot` a type with `count` fields. */
static dq_status add_fields(struct schema_builder *builder, struct element_slot slot,
                            enum type_id id, size_t count, struct field **fields)
{
    *fields = ARENA_NEW(builder->arena, struct field, count);
    *slot.type = (struct type){.id = id, .fields = *fields, .n_fields = count};
    *slot.shape = (struct nesting){.levels = slot.levels,
                                   .first_leaf = builder->schema->n_leaves,
                                   .children = ARENA_NEW(builder->arena, struct nesting, count)};
    return *fields && slot.shape->children ? DQ_OK : dq_no_memory(builder->err);
}

static dq_status build_leaf(struct schema_builder *builder, const struct element *element,
                            struct element_slot slot)
{
    struct type arrow;
    DQ_TRY(arrow_field_type(builder->arena, slot.arrow, &arrow, builder->err));
    *slot.shape = (struct nesting){.levels = slot.levels, .first_leaf = builder->schema->n_leaves};
    struct leaf *leaf = &builder->schema->leaves[builder->schema->n_leaves++];
    *leaf = (struct leaf){.type = slot.type, .column = builder->column, .levels = slot.levels};
    return element_describe_leaf(element, &arrow, leaf, builder->err);
}

static dq_status build_struct(struct schema_builder *builder, const struct element *group,
                              bool is_pair, struct element_slot slot)
{
    struct field *fields = NULL;
    DQ_TRY(add_fields(builder, slot, TYPE_STRUCT, (size_t)group->n_children, &fields));
    for (size_t i = 0; i < slot.type->n_fields; i++) {
        struct element child;
        DQ_TRY(next_element(builder, &child));
        struct bytes name = is_pair ? bytes_of(i == 0 ? "key" : "value") : child.name;
        DQ_TRY(arrow_copy_name(builder->arena, name, &fields[i].name, builder->err));
        struct element_slot inner = {&fields[i].type, &slot.shape->children[i], slot.levels,
                                     is_pair ? arrow_field_child(slot.arrow, i)
                                             : named_child(slot.arrow, i, name),
                                     slot.depth + 1};
        DQ_TRY(build_field(builder, &child, inner));
        inner.shape->field_id = child.field_id;
    }
    return DQ_OK;
}

/* Makes `*slot` a list, and moves on to the slot of its element. */
static dq_status enter_list(struct schema_builder *builder, struct element_slot *slot)
{
    struct type arrow;
    struct field *element = NULL;
    DQ_TRY(arrow_field_type(builder->arena, slot->arrow, &arrow, builder->err));
    DQ_TRY(
        add_fields(builder, *slot, arrow.id == TYPE_ARRAY ? TYPE_ARRAY : TYPE_LIST, 1, &element));
    slot->type->width = arrow.width;
    element->name = "item";
    uint8_t present = slot->levels.defined + 1;
    *slot = (struct element_slot){&element->type,
                                  slot->shape->children,
                                  {slot->levels.repetition + 1, present, present},
                                  arrow_field_child(slot->arrow, 0),
                                  slot->depth + 1};
    return DQ_OK;
}

/* Older writers repeat the element itself, with no group around it. These are the specification's
 * rules for telling the two apart. */
static bool is_wrapper(const struct schema_builder *builder, const struct element *list,
                       const struct element *repeated)
{
    struct bytes suffix = repeated->name;
    bool is_tuple = bytes_skip(&suffix, list->name.size) && bytes_are(suffix, "_tuple") &&
                    bytes_equal((struct bytes){repeated->name.data, list->name.size}, list->name);
    return repeated->n_children == 1 && !next_is_repeated(builder) && !is_tuple &&
           !bytes_are(repeated->name, "array");
}

static dq_status build_list(struct schema_builder *builder, const struct element *list,
                            struct element_slot slot)
{
    struct element inner;
    DQ_TRY(next_element(builder, &inner));
    DQ_TRY(enter_list(builder, &slot));
    if (list->annotation.logical == LOGICAL_MAP && inner.n_children == 2)
        return build_struct(builder, &inner, true, slot);
    if (is_wrapper(builder, list, &inner))
        DQ_TRY(next_element(builder, &inner));
    else
        inner.repetition = REQUIRED;
    return build_field(builder, &inner, slot);
}

static dq_status build_field(struct schema_builder *builder, const struct element *element,
                             struct element_slot slot)
{
    if (element->repetition == REPEATED)
        DQ_TRY(enter_list(builder, &slot));
    if (slot.depth >= TYPE_DEPTH_LIMIT)
        return dq_fail(builder->err, "it is nested more than %d deep", TYPE_DEPTH_LIMIT);
    slot.levels.defined += element->repetition == OPTIONAL;
    if (element->n_children == 0)
        return build_leaf(builder, element, slot);
    enum logical logical = element->annotation.logical;
    if ((logical == LOGICAL_LIST || logical == LOGICAL_MAP) && element->n_children == 1 &&
        next_is_repeated(builder))
        return build_list(builder, element, slot);
    return build_struct(builder, element, false, slot);
}

static dq_status build_column(struct schema_builder *builder, struct source_column *column,
                              struct arrow_field arrow)
{
    struct element element;
    DQ_TRY(next_element(builder, &element));
    DQ_TRY(arrow_copy_name(builder->arena, element.name, &column->name, builder->err));
    struct element_slot slot = {.type = &column->type,
                                .shape = &builder->schema->shapes[builder->column],
                                .arrow = named_child(arrow, builder->column, element.name)};
    dq_status rc = build_field(builder, &element, slot);
    slot.shape->field_id = element.field_id;
    if (rc != DQ_OK)
        dq_error_prefix(builder->err, "column '%s'", column->name);
    return rc;
}

dq_status parquet_schema_read(struct source *source, struct bytes elements, size_t count,
                              struct arrow_field arrow, struct parquet_schema *out,
                              struct dq_error *err)
{
    struct schema_builder builder = {&source->arena, elements, count, 0, out, err};
    struct element root;
    DQ_TRY(next_element(&builder, &root));
    if (root.n_children > SOURCE_COLUMN_LIMIT || count > 10 * (size_t)SOURCE_COLUMN_LIMIT)
        return dq_fail(err, "it has more than %d columns", SOURCE_COLUMN_LIMIT);
    source->n_columns = (size_t)root.n_children;
    source->columns = ARENA_NEW(builder.arena, struct source_column, source->n_columns);
    *out = (struct parquet_schema){.shapes =
                                       ARENA_NEW(builder.arena, struct nesting, source->n_columns),
                                   .leaves = ARENA_NEW(builder.arena, struct leaf, count)};
    if (!source->columns || !out->shapes || !out->leaves)
        return dq_no_memory(err);
    for (; builder.column < source->n_columns; builder.column++)
        DQ_TRY(build_column(&builder, &source->columns[builder.column], arrow));
    return builder.elements_left == 0 ? DQ_OK : dq_fail(err, DAMAGED_SCHEMA);
}
