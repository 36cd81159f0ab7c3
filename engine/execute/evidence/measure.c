#include "engine/execute/evidence/measure.h"

#include <math.h>

#include "engine/execute/evidence/traits.h"
#include "model/base/encodings.h"
#include "model/base/hash.h"
#include "model/triage/observe.h"

/* These keep a column's measures under a kilobyte. */
enum {
    LONGEST_TEXT = 32,
    LIST_TEXT_BUDGET = 200,
    FEW_VALUES = 12,
    FEW_SHAPES = 4,
    LONGEST_TYPE = 60
};

/* The sampled rows that have one value, or one shape. */
struct cluster {
    uint64_t identity;
    uint32_t row, count;
};

struct clusters {
    struct cluster *items; /* in the order of their first rows */
    size_t count;
    uint32_t *slots; /* positions from 1 */
    size_t mask;
};

struct measuring {
    const struct row_table *sample;
    struct run *run;
    struct arena scratch; /* lasts for one column */
    struct dq_error *err;
};

static dq_status clusters_init(struct measuring *measuring, size_t most, struct clusters *out)
{
    size_t slots = (size_t)4 << (63 - __builtin_clzll(most | 1));
    *out = (struct clusters){.items = ARENA_RAW(&measuring->scratch, struct cluster, most),
                             .slots = ARENA_NEW(&measuring->scratch, uint32_t, slots),
                             .mask = slots - 1};
    return out->items && out->slots ? DQ_OK : dq_no_memory(measuring->err);
}

static void clusters_add(struct clusters *clusters, uint64_t identity, uint32_t row, uint32_t count)
{
    size_t slot = identity & clusters->mask;
    while (clusters->slots[slot] && clusters->items[clusters->slots[slot] - 1].identity != identity)
        slot = (slot + 1) & clusters->mask;
    if (!clusters->slots[slot]) {
        clusters->items[clusters->count++] = (struct cluster){.identity = identity, .row = row};
        clusters->slots[slot] = (uint32_t)clusters->count;
    }
    clusters->items[clusters->slots[slot] - 1].count += count;
}

static void count_traits(struct column_measures *column, unsigned traits, uint32_t count)
{
    column->sampled += traits & TRAITS_PRESENT ? count : 0;
    for (traits &= ~TRAITS_PRESENT; traits; traits &= traits - 1)
        column->traits[__builtin_ctz(traits)] += count;
}

static bool is_commoner(const struct cluster *a, const struct cluster *b)
{
    return a->count != b->count ? a->count > b->count : a->identity < b->identity;
}

/* Puts the `most` commonest in `top`, in order, and returns how many there are. */
static size_t find_commonest(const struct clusters *clusters, size_t most, struct cluster *top)
{
    size_t count = 0;
    for (size_t i = 0; i < clusters->count; i++) {
        const struct cluster *cluster = &clusters->items[i];
        if (count == most && !is_commoner(cluster, &top[most - 1]))
            continue;
        size_t at = count < most ? count++ : most - 1;
        for (; at > 0 && is_commoner(cluster, &top[at - 1]); at--)
            top[at] = top[at - 1];
        top[at] = *cluster;
    }
    return count;
}

static struct bytes keep_cut(struct arena *arena, struct buffer *text, size_t longest)
{
    if (text->data && text->size > longest) {
        text->size = utf8_cut(buffer_bytes(text), longest);
        buffer_puts(text, "…");
    }
    size_t size = text->size;
    return (struct bytes){arena_take_text(arena, text), size};
}

static void write_shape(struct buffer *out, const struct vector *vector, size_t row)
{
    char room[SHAPE_LIMIT];
    struct bytes shape = text_shape(vector->texts[row], room);
    buffer_append(out, shape.data, shape.size);
}

/* A column of categories has all its values listed. Of any other, a value that was seen once is a
 * row's own, and no measure. */
static dq_status list_common(struct measuring *measuring, const struct clusters *clusters,
                             const struct vector *vector, bool are_shapes,
                             struct column_measures *column)
{
    struct common_list *list = are_shapes ? &column->shapes : &column->values;
    struct cluster top[COMMON_LIMIT + 1];
    bool are_few = clusters->count <= COMMON_LIMIT && clusters->count * 2 <= column->sampled;
    size_t most = are_shapes ? FEW_SHAPES : are_few ? COMMON_LIMIT : FEW_VALUES, spent = 0;
    size_t least = are_few ? 1 : DQ_MAX(2, column->sampled / 200);
    size_t count = find_commonest(clusters, most + 1, top);
    if (!(list->items = ARENA_NEW(&measuring->run->arena, struct common_value, count)))
        return dq_no_memory(measuring->err);
    for (; list->count < DQ_MIN(count, most) && spent < LIST_TEXT_BUDGET; list->count++) {
        const struct cluster *cluster = &top[list->count];
        struct buffer text = {0};
        if (cluster->count < least)
            break;
        (are_shapes ? write_shape : vector_write_text)(&text, vector, cluster->row);
        struct common_value *value = &list->items[list->count];
        *value = (struct common_value){(uint32_t)cluster->identity, (uint16_t)cluster->count,
                                       keep_cut(&measuring->run->arena, &text, LONGEST_TEXT)};
        if (!value->text.data)
            return dq_no_memory(measuring->err);
        spent += value->text.size;
    }
    list->cutoff = list->count < count ? (uint16_t)top[list->count].count : 0;
    return DQ_OK;
}

static dq_status list_shapes(struct measuring *measuring, const struct clusters *values,
                             const struct vector *vector, struct column_measures *column)
{
    struct clusters shapes;
    char room[SHAPE_LIMIT];
    DQ_TRY(clusters_init(measuring, values->count, &shapes));
    for (size_t i = 0; i < values->count; i++) {
        const struct cluster *value = &values->items[i];
        clusters_add(&shapes, hash_bytes(text_shape(vector->texts[value->row], room)), value->row,
                     value->count);
    }
    return list_common(measuring, &shapes, vector, true, column);
}

/* A magnitude, as bits that sort as it does. */
struct ranked {
    uint64_t bits;
    uint32_t row, count;
};

static uint64_t ordered_bits(double number)
{
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

/* A byte at a time, between two arrays; gives the one that ends up sorted. With qsort, this was a
 * twentieth of a run of 100,000 rows. */
static struct ranked *sort_ranked(struct ranked *items, struct ranked *spare, size_t count)
{
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= items[i].bits ^ items[0].bits;
    for (int shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(varying >> shift) == 0)
            continue;
        uint16_t starts[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(items[i].bits >> shift) + 1]++;
        for (size_t i = 1; i <= UINT8_MAX; i++)
            starts[i] += starts[i - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(uint8_t)(items[i].bits >> shift)]++] = items[i];
        struct ranked *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

static dq_status find_quantiles(struct measuring *measuring, const struct clusters *values,
                                const struct vector *vector, struct column_measures *column)
{
    struct ranked *items = ARENA_RAW(&measuring->scratch, struct ranked, 2 * values->count);
    double total = 0, passed = 0;
    size_t count = 0;
    if (!items)
        return dq_no_memory(measuring->err);
    for (const struct cluster *value = values->items; value < values->items + values->count;
         value++) {
        double magnitude = value_magnitude(vector, value->row);
        if (!isfinite(magnitude))
            continue;
        items[count++] = (struct ranked){ordered_bits(magnitude), value->row, value->count};
        total += value->count;
    }
    items = sort_ranked(items, items + count, count);
    column->has_quantiles = count > 0;
    for (size_t position = 0; count > 0 && position < QUANTILES; position++) {
        while (passed + items->count <= round(quantile_rank(position) * (total - 1)))
            passed += items++->count;
        column->quantiles[position] = value_magnitude(vector, items->row);
    }
    return DQ_OK;
}

static bool repeats_label(const struct column_measures *column, const char *label)
{
    int64_t origin = observe_label(label, NULL).origin;
    if (column->distinct > 2 || origin == 0)
        return false;
    for (size_t i = 0; i < column->values.count; i++) {
        if (text_names_time(column->values.items[i].text, origin))
            return true;
    }
    return false;
}

static bool was_cut(const struct sampled_column *cells, size_t row)
{
    return cells->stand_ins[row].data && !cells->unreadable[row];
}

/* A value that was too long to be sampled is null in the sample. A text's start stands in for it.
 */
static dq_status restore_texts(struct measuring *measuring, const struct sampled_column *cells,
                               struct vector *out)
{
    struct bytes *texts = ARENA_RAW(&measuring->scratch, struct bytes, out->length);
    uint8_t *valid = ARENA_RAW(&measuring->scratch, uint8_t, out->length);
    if (!texts || !valid)
        return dq_no_memory(measuring->err);
    for (size_t row = 0; row < out->length; row++) {
        texts[row] = was_cut(cells, row) ? cells->stand_ins[row] : out->texts[row];
        valid[row] = was_cut(cells, row) || !vector_is_null(out, row);
    }
    out->texts = texts;
    out->valid = valid;
    return DQ_OK;
}

static dq_status measure_values(struct measuring *measuring, const struct sampled_column *cells,
                                struct column_measures *column)
{
    struct vector whole = cells->values, *vector = &whole;
    struct clusters values;
    size_t rows = measuring->sample->rows, cut = 0;
    for (size_t row = 0; row < rows; row++)
        cut += was_cut(cells, row);
    if (cut > 0 && column->kind == VALUES_TEXT)
        DQ_TRY(restore_texts(measuring, cells, &whole));
    DQ_TRY(clusters_init(measuring, rows, &values));
    for (uint32_t row = 0; row < rows; row++) {
        if (!vector_is_null(vector, row))
            clusters_add(&values, cells->identities[row], row, 1);
    }
    for (size_t i = 0; i < values.count; i++)
        count_traits(column, value_traits(vector, values.items[i].row), values.items[i].count);
    bool is_exact = cut == 0 && (int64_t)rows == measuring->run->rows;
    if (is_exact || (int64_t)values.count > column->distinct)
        column->distinct = (int64_t)values.count;
    if (column->kind == VALUES_TEXT)
        DQ_TRY(list_shapes(measuring, &values, vector, column));
    if (column->kind == VALUES_TEXT || column->kind == VALUES_NUMBER ||
        vector->type->id == TYPE_BOOLEAN)
        DQ_TRY(list_common(measuring, &values, vector, false, column));
    else
        column->values.cutoff = column->sampled;
    column->is_calendar = repeats_label(column, measuring->run->partition);
    return find_quantiles(measuring, &values, vector, column);
}

static dq_status measure_column(struct measuring *measuring, size_t position,
                                const struct value_sketch *sketch, int64_t nulls,
                                struct column_measures *column)
{
    const struct shaped_column *shaped = &measuring->sample->plan->columns[position];
    const struct sampled_column *cells = &measuring->sample->columns[position];
    int64_t values = measuring->run->rows - nulls;
    column->kind = value_kind_of(&shaped->type);
    column->nulls = nulls;
    column->distinct = DQ_MIN(DQ_MAX(sketch_distinct(sketch) - (nulls > 0), 1), values);
    arena_reset(&measuring->scratch);
    if (!shaped->sensitive)
        return measure_values(measuring, cells, column);
    for (size_t row = 0; row < measuring->sample->rows; row++)
        count_traits(column, cells->traits[row], 1);
    column->values.cutoff = column->shapes.cutoff = column->sampled;
    return DQ_OK;
}

/* The names of fields and of categories may have come from the values. */
static dq_status name_column(struct measuring *measuring, const struct source_column *source,
                             struct column_measures *column)
{
    struct arena *arena = &measuring->run->arena;
    const struct type *type = &source->type;
    struct buffer text = {0};
    if (type->n_fields > 0 || type->id == TYPE_ENUM)
        buffer_puts(&text, type_name(type->id));
    else if (type->id != TYPE_NULL)
        type_format(&text, type);
    *column = (struct column_measures){
        .name = dq_json_text(arena_keep(arena, dq_json_from_text(source->name))),
        .type = keep_cut(arena, &text, LONGEST_TYPE).data,
        .is_guessed = source->untyped,
        .nulls = COUNT_UNKNOWN,
        .distinct = COUNT_UNKNOWN};
    return column->name && column->type ? DQ_OK : dq_no_memory(measuring->err);
}

/* A column of one value may be the partition's name or the time of loading, which a repeated
 * delivery has anew. Nothing that a sensitive value decides is kept. */
static dq_status measure_columns(struct measuring *measuring, const struct sketch *sketch,
                                 const struct extent *extents, struct measures *out)
{
    enum { TELLING_VALUES = 5 };
    const struct plan *plan = sketch->plan;
    const struct source *source = plan->source;
    struct column_measures **of_source =
        ARENA_NEW(&measuring->run->arena, struct column_measures *, source->n_columns);
    uint64_t digest = 0;
    bool is_telling = false;
    if (!of_source)
        return dq_no_memory(measuring->err);
    for (size_t i = 0; i < source->n_columns; i++) {
        if (holds_verdicts(plan->supplied, source->columns[i].name))
            continue;
        of_source[i] = &out->columns[out->n_columns++];
        DQ_TRY(name_column(measuring, &source->columns[i], of_source[i]));
    }
    for (size_t i = 0; i < plan->n_columns; i++) {
        const struct shaped_column *shaped = &plan->columns[i];
        struct column_measures *column =
            shaped->kept && shaped->source != NO_COLUMN ? of_source[shaped->source] : NULL;
        if (!column || column->nulls != COUNT_UNKNOWN)
            continue;
        DQ_TRY(measure_column(measuring, i, &sketch->columns[i], extents[i].nulls, column));
        if (shaped->sensitive || column->distinct < 2)
            continue;
        digest += hash_mix(sketch->columns[i].sum ^ hash_bytes(bytes_of(column->name)));
        is_telling |= column->distinct >= TELLING_VALUES;
    }
    measures_sort(out);
    out->digest = is_telling ? digest : 0;
    return DQ_OK;
}

dq_status measure_run(const struct row_table *sample, const struct sketch *sketch,
                      const struct extent *extents, struct run *run, struct dq_error *err)
{
    struct measuring measuring = {.sample = sample, .run = run, .err = err};
    struct measures *measures = ARENA_NEW(&run->arena, struct measures, 1);
    if (!measures)
        return dq_no_memory(err);
    *measures = (struct measures){
        .rows = run->rows,
        .repeated_rows = sketch_repeated_rows(sketch, run->rows),
        .is_whole = true,
        .columns = ARENA_NEW(&run->arena, struct column_measures, sketch->plan->source->n_columns)};
    dq_status rc = measures->columns ? measure_columns(&measuring, sketch, extents, measures)
                                     : dq_no_memory(err);
    arena_free(&measuring.scratch);
    run->measures = rc == DQ_OK ? measures : NULL;
    return rc;
}
