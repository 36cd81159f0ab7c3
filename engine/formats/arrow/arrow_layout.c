#include "engine/formats/arrow/arrow_layout.h"

/* A code that ends in a colon is followed by parameters. */
static const struct format {
    const char *code;
    enum type_id id;
    enum layout_kind kind;
    size_t width;
    int64_t factor;
    enum time_unit unit;
} formats[] = {
    {"n", TYPE_NULL, LAYOUT_NULL, .width = 0},
    {"b", TYPE_BOOLEAN, LAYOUT_BITS, .width = 0},
    {"c", TYPE_INT8, LAYOUT_SIGNED, .width = 1},
    {"s", TYPE_INT16, LAYOUT_SIGNED, .width = 2},
    {"i", TYPE_INT32, LAYOUT_SIGNED, .width = 4},
    {"l", TYPE_INT64, LAYOUT_SIGNED, .width = 8},
    {"_pli128", TYPE_INTEGER, LAYOUT_SIGNED, .width = 16},
    {"C", TYPE_UINT8, LAYOUT_UNSIGNED, .width = 1},
    {"S", TYPE_UINT16, LAYOUT_UNSIGNED, .width = 2},
    {"I", TYPE_UINT32, LAYOUT_UNSIGNED, .width = 4},
    {"L", TYPE_UINT64, LAYOUT_UNSIGNED, .width = 8},
    {"e", TYPE_FLOAT16, LAYOUT_REAL, .width = 2},
    {"f", TYPE_FLOAT32, LAYOUT_REAL, .width = 4},
    {"g", TYPE_FLOAT64, LAYOUT_REAL, .width = 8},
    {"d:", TYPE_DECIMAL, LAYOUT_SIGNED, .width = 16},
    {"u", TYPE_STRING, LAYOUT_BYTES, .width = 4},
    {"U", TYPE_STRING, LAYOUT_BYTES, .width = 8},
    {"vu", TYPE_STRING, LAYOUT_BYTE_VIEWS, .width = 16},
    {"z", TYPE_BINARY, LAYOUT_BYTES, .width = 4},
    {"Z", TYPE_BINARY, LAYOUT_BYTES, .width = 8},
    {"vz", TYPE_BINARY, LAYOUT_BYTE_VIEWS, .width = 16},
    {"w:", TYPE_BINARY, LAYOUT_FIXED_BYTES, .width = 0},
    {"tdD", TYPE_DATE, LAYOUT_SIGNED, .width = 4},
    {"tdm", TYPE_DATETIME, LAYOUT_SIGNED, .width = 8, .unit = UNIT_MILLI},
    {"tts", TYPE_TIME, LAYOUT_SIGNED, .width = 4, .factor = 1000000000},
    {"ttm", TYPE_TIME, LAYOUT_SIGNED, .width = 4, .factor = 1000000},
    {"ttu", TYPE_TIME, LAYOUT_SIGNED, .width = 8, .factor = 1000},
    {"ttn", TYPE_TIME, LAYOUT_SIGNED, .width = 8},
    {"tss:", TYPE_DATETIME, LAYOUT_SIGNED, .width = 8, .factor = 1000, .unit = UNIT_SECOND},
    {"tsm:", TYPE_DATETIME, LAYOUT_SIGNED, .width = 8, .unit = UNIT_MILLI},
    {"tsu:", TYPE_DATETIME, LAYOUT_SIGNED, .width = 8, .unit = UNIT_MICRO},
    {"tsn:", TYPE_DATETIME, LAYOUT_SIGNED, .width = 8, .unit = UNIT_NANO},
    {"tDs", TYPE_DURATION, LAYOUT_SIGNED, .width = 8, .factor = 1000, .unit = UNIT_SECOND},
    {"tDm", TYPE_DURATION, LAYOUT_SIGNED, .width = 8, .unit = UNIT_MILLI},
    {"tDu", TYPE_DURATION, LAYOUT_SIGNED, .width = 8, .unit = UNIT_MICRO},
    {"tDn", TYPE_DURATION, LAYOUT_SIGNED, .width = 8, .unit = UNIT_NANO},
    {"tin", TYPE_DURATION, LAYOUT_INTERVAL, .width = 16, .unit = UNIT_NANO},
    {"+l", TYPE_LIST, LAYOUT_LIST, .width = 4},
    {"+L", TYPE_LIST, LAYOUT_LIST, .width = 8},
    {"+m", TYPE_LIST, LAYOUT_LIST, .width = 4},
    {"+vl", TYPE_LIST, LAYOUT_LIST_VIEWS, .width = 4},
    {"+vL", TYPE_LIST, LAYOUT_LIST_VIEWS, .width = 8},
    {"+w:", TYPE_ARRAY, LAYOUT_FIXED_LIST, .width = 0},
    {"+s", TYPE_STRUCT, LAYOUT_STRUCT, .width = 0},
    {"+r", TYPE_ANY, LAYOUT_RUNS, .width = 0},
};

struct layout_builder {
    struct arena *arena;
    size_t n_dictionaries;
    int depth;
    struct dq_error *err;
};

/* Metadata is a count of pairs, then each key and value behind its length. */
static struct bytes take_text(const char **from)
{
    int32_t size = 0;
    memcpy(&size, *from, sizeof size);
    struct bytes text = {*from + sizeof size, (size_t)DQ_MAX(size, 0)};
    *from = text.data + text.size;
    return text;
}

static struct bytes find_metadata(const char *metadata, bool (*is_key)(struct bytes key))
{
    int32_t pairs = 0;
    if (metadata) {
        memcpy(&pairs, metadata, sizeof pairs);
        metadata += sizeof pairs;
    }
    for (; pairs > 0; pairs--) {
        struct bytes key = take_text(&metadata), value = take_text(&metadata);
        if (is_key(key))
            return value;
    }
    return (struct bytes){0};
}

static bool is_pandas_key(struct bytes key)
{
    return bytes_are(key, PANDAS_KEY);
}

struct bytes arrow_pandas_metadata(const struct ArrowSchema *schema)
{
    return find_metadata(schema->metadata, is_pandas_key);
}

static const struct format *find_format(const char *text)
{
    for (size_t i = 0; i < DQ_COUNT(formats); i++) {
        size_t size = strlen(formats[i].code);
        if (strncmp(text, formats[i].code, size + (formats[i].code[size - 1] != ':')) == 0)
            return &formats[i];
    }
    return NULL;
}

/* The next of some numbers with commas between them. */
static int64_t take_number(const char **from, int64_t if_absent)
{
    struct bytes text = {*from, strcspn(*from, ",")};
    int64_t number = 0;
    *from += text.size + (text.data[text.size] == ',');
    return parse_int64(text, &number) ? number : if_absent;
}

static dq_status refuse_format(struct layout_builder *builder, const struct ArrowSchema *schema)
{
    return dq_fail(builder->err, "the Arrow type '%s'%s is not supported", schema->format,
                   strncmp(schema->format, "+u", 2) == 0 ? ", a union," : "");
}

static dq_status read_format(struct layout_builder *builder, const struct ArrowSchema *schema,
                             struct type *type, struct layout *layout)
{
    const struct format *format = find_format(schema->format);
    if (!format)
        return refuse_format(builder, schema);
    const char *rest = schema->format + strlen(format->code);
    *type = (struct type){.id = format->id};
    *layout = (struct layout){.kind = format->kind,
                              .type = type,
                              .width = format->width,
                              .factor = DQ_MAX(format->factor, 1)};
    if (format->unit != UNIT_ANY)
        return arrow_clock_type(builder->arena, format->id, format->unit, bytes_of(rest), type,
                                builder->err);
    int64_t first = take_number(&rest, -1);
    if (format->id == TYPE_DECIMAL) {
        int64_t scale = take_number(&rest, -1), bits = take_number(&rest, 128);
        if (bits != 32 && bits != 64 && bits != 128 && bits != 256)
            return refuse_format(builder, schema);
        layout->width = (size_t)bits / 8;
        return arrow_decimal_type(first, scale, type, builder->err);
    }
    if (format->kind == LAYOUT_FIXED_BYTES || format->kind == LAYOUT_FIXED_LIST) {
        if (first < 0 || first > INT32_MAX)
            return refuse_format(builder, schema);
        *(format->id == TYPE_ARRAY ? &type->width : &layout->width) = (size_t)first;
    }
    return DQ_OK;
}

static dq_status read_layout(struct layout_builder *builder, const struct ArrowSchema *schema,
                             struct type *type, struct layout *layout);

static dq_status read_children(struct layout_builder *builder, const struct ArrowSchema *schema,
                               struct type *type, struct layout *layout)
{
    size_t count = (size_t)schema->n_children;
    if (count > SOURCE_COLUMN_LIMIT)
        return dq_fail(builder->err, "it has more than %d columns", SOURCE_COLUMN_LIMIT);
    if (layout->kind != LAYOUT_STRUCT && count != (layout->kind == LAYOUT_RUNS ? 2 : 1))
        return refuse_format(builder, schema);
    struct field *fields = ARENA_NEW(builder->arena, struct field, count);
    if (!fields || !(layout->children = ARENA_NEW(builder->arena, struct layout, count)))
        return dq_no_memory(builder->err);
    layout->n_children = type->n_fields = count;
    type->fields = fields;
    for (size_t i = 0; i < count; i++) {
        const struct ArrowSchema *child = schema->children[i];
        struct bytes name = bytes_of(child->name ? child->name : "");
        DQ_TRY(arrow_copy_name(builder->arena, name, &fields[i].name, builder->err));
        dq_status rc = read_layout(builder, child, &fields[i].type, &layout->children[i]);
        if (rc != DQ_OK && builder->depth == 1)
            dq_error_prefix(builder->err, "column '%s'", fields[i].name);
        DQ_TRY(rc);
    }
    if (layout->kind != LAYOUT_RUNS)
        return DQ_OK;
    *type = fields[1].type;
    bool has_ends = layout->children[0].kind == LAYOUT_SIGNED && layout->children[0].width <= 8;
    return has_ends ? DQ_OK : refuse_format(builder, schema);
}

/* `layout` is that of the codes so far. */
static dq_status read_dictionary(struct layout_builder *builder, const struct ArrowSchema *schema,
                                 struct type *type, struct layout *layout)
{
    if (!type_is_integer(type) || layout->width > sizeof(int64_t))
        return refuse_format(builder, schema);
    struct layout *parts = ARENA_NEW(builder->arena, struct layout, 2);
    if (!parts)
        return dq_no_memory(builder->err);
    parts[0] = *layout;
    *layout = (struct layout){.kind = LAYOUT_DICTIONARY,
                              .type = type,
                              .children = parts,
                              .dictionary = builder->n_dictionaries++};
    DQ_TRY(read_layout(builder, schema->dictionary, type, &parts[1]));
    if (type->id != TYPE_STRING)
        return DQ_OK;
    return arrow_dictionary_type(builder->arena, find_metadata(schema->metadata, arrow_is_enum_key),
                                 type, builder->err);
}

static dq_status read_layout(struct layout_builder *builder, const struct ArrowSchema *schema,
                             struct type *type, struct layout *layout)
{
    if (builder->depth > TYPE_DEPTH_LIMIT)
        return dq_fail(builder->err, "it is nested more than %d deep", TYPE_DEPTH_LIMIT);
    builder->depth++;
    dq_status rc = read_format(builder, schema, type, layout);
    if (rc == DQ_OK && schema->dictionary)
        rc = read_dictionary(builder, schema, type, layout);
    else if (rc == DQ_OK && layout->kind >= LAYOUT_LIST)
        rc = read_children(builder, schema, type, layout);
    builder->depth--;
    return rc;
}

dq_status arrow_layout_read(struct arena *arena, const struct ArrowSchema *schema,
                            struct layout *out, size_t *n_dictionaries, struct dq_error *err)
{
    struct layout_builder builder = {.arena = arena, .err = err};
    struct type *type = ARENA_NEW(arena, struct type, 1);
    if (!type)
        return dq_no_memory(err);
    if (strcmp(schema->format, "+s") != 0)
        return dq_fail(err, "it is a single column, not a table");
    DQ_TRY(read_layout(&builder, schema, type, out));
    *n_dictionaries = builder.n_dictionaries;
    return DQ_OK;
}

static int64_t buffers_needed(enum layout_kind kind)
{
    if (kind == LAYOUT_NULL || kind == LAYOUT_RUNS)
        return 0;
    if (kind == LAYOUT_STRUCT || kind == LAYOUT_FIXED_LIST)
        return 1;
    return kind == LAYOUT_BYTES || kind == LAYOUT_BYTE_VIEWS || kind == LAYOUT_LIST_VIEWS ? 3 : 2;
}

bool arrow_layout_fits(const struct layout *layout, const struct ArrowArray *array)
{
    int64_t buffers = buffers_needed(layout->kind);
    if (!array || array->length < 0 || array->offset < 0 || array->n_buffers < buffers ||
        array->n_children != (int64_t)layout->n_children)
        return false;
    bool has_values = buffers > 1 && array->length > 0 &&
                      (layout->kind != LAYOUT_FIXED_BYTES || layout->width > 0);
    bool fits = !has_values || array->buffers[1];
    if (layout->kind == LAYOUT_DICTIONARY)
        return fits && arrow_layout_fits(&layout->children[1], array->dictionary);
    for (size_t i = 0; fits && i < layout->n_children; i++)
        fits = arrow_layout_fits(&layout->children[i], array->children[i]);
    return fits;
}
