/* One pass chooses the rows, as a bit for each. Later passes only look the bits up. */
#include "engine/run/filter.h"

#include "engine/batch/derived.h"
#include "engine/formats/reader.h"
#include "engine/run/latest.h"
#include "model/base/members.h"
#include "model/base/nearest.h"

/* What the filtered source keeps. */
struct choice {
    int64_t *piece_starts; /* the rows before each piece, and lastly all of them */
    const char *bits;
};

struct row_sieve {
    struct arena arena;
    struct plan plan; /* only columns: the shaped ones, then the source's others */
    struct field *fields;
    bool *needed;
    struct expr *where;
    struct latest latest; /* `key` is NULL without keep_latest */
    int64_t *piece_starts;
    struct buffer bits;
    int64_t matching, chosen;
};

/* Whether the run will fail whatever the rows hold. */
static bool plan_already_fails(const struct plan *plan)
{
    for (size_t i = 0; i < plan->n_rules; i++) {
        const struct rule *rule = &plan->rules[i];
        if (rule->primitive == PRIMITIVE_SETTLED && rule->result.status == RULE_FAILED)
            return true;
    }
    return false;
}

static void offer_column(struct row_sieve *sieve, struct shaped_column column)
{
    sieve->fields[sieve->plan.n_columns] = (struct field){column.name, column.type};
    sieve->plan.columns[sieve->plan.n_columns++] = column;
}

static dq_status offer_columns(struct row_sieve *sieve, const struct plan *plan,
                               const struct source *source, struct dq_error *err)
{
    size_t room = plan->n_columns + source->n_columns;
    bool *shaped = ARENA_NEW(&sieve->arena, bool, source->n_columns);
    sieve->plan.columns = ARENA_NEW(&sieve->arena, struct shaped_column, room);
    sieve->fields = ARENA_NEW(&sieve->arena, struct field, room);
    sieve->needed = ARENA_NEW(&sieve->arena, bool, room);
    if (!shaped || !sieve->plan.columns || !sieve->fields || !sieve->needed)
        return dq_no_memory(err);
    for (size_t i = 0; i < plan->n_columns; i++) {
        if (plan->columns[i].kept)
            offer_column(sieve, plan->columns[i]);
        if (plan->columns[i].kept && plan->columns[i].source != NO_COLUMN)
            shaped[plan->columns[i].source] = true;
    }
    for (size_t i = 0; i < source->n_columns; i++) {
        const struct source_column *column = &source->columns[i];
        if (!shaped[i])
            offer_column(sieve,
                         (struct shaped_column){column->name, column->type, .source = (int)i});
    }
    return DQ_OK;
}

static dq_status bind_where(struct row_sieve *sieve, const char *text, struct dq_error *err)
{
    struct expr_scope scope = {.columns = sieve->fields, .n_columns = sieve->plan.n_columns};
    const struct expr_aggregate *aggregates = NULL;
    DQ_TRY(expr_compile(text, &scope, &sieve->where, err));
    if (expr_aggregates(sieve->where, &aggregates) > 0)
        return dq_fail(err, "it cannot hold an aggregate");
    enum type_id result = expr_type(sieve->where)->id;
    if (result != TYPE_BOOLEAN && result != TYPE_NULL)
        return dq_fail(err, "it gives %s, not a condition", type_name(result));
    expr_mark_columns(sieve->where, sieve->needed);
    return DQ_OK;
}

static dq_status bind_column(struct row_sieve *sieve, const char *name, size_t *out,
                             struct dq_error *err)
{
    struct nearest nearest = {.typed = name};
    for (*out = 0; *out < sieve->plan.n_columns; ++*out) {
        if (strcmp(sieve->fields[*out].name, name) == 0) {
            sieve->needed[*out] = true;
            return DQ_OK;
        }
        nearest_offer(&nearest, sieve->fields[*out].name);
    }
    return nearest_fail(&nearest, "column", err);
}

static dq_status bind_latest(struct row_sieve *sieve, const json_t *wanted, struct dq_error *err)
{
    struct latest *latest = &sieve->latest;
    const json_t *names = dq_json_member(wanted, "key");
    size_t *key = ARENA_NEW(&sieve->arena, size_t, json_array_size(names));
    if (!key)
        return dq_no_memory(err);
    latest->key = key;
    latest->n_key = json_array_size(names);
    for (size_t i = 0; i < latest->n_key; i++)
        DQ_TRY(bind_column(sieve, dq_json_text(json_array_get(names, i)), &key[i], err));
    DQ_TRY(bind_column(sieve, member_text(wanted, "by"), &latest->by, err));
    const struct field *by = &sieve->fields[latest->by];
    if (!latest_can_order(&by->type))
        return dq_fail(err, "'%s' is a %s, which has no order", by->name, type_name(by->type.id));
    return DQ_OK;
}

static dq_status bind(struct row_sieve *sieve, const struct row_filter *filter,
                      struct dq_error *err)
{
    dq_status rc = filter->where ? bind_where(sieve, filter->where, err) : DQ_OK;
    const char *part = rc == DQ_OK ? "keep_latest" : "where";
    if (rc == DQ_OK && filter->keep_latest)
        rc = bind_latest(sieve, filter->keep_latest, err);
    if (rc != DQ_OK)
        dq_error_prefix(err, "%s", part);
    return rc;
}

static void choose(void *context, size_t piece, int64_t row)
{
    struct row_sieve *sieve = context;
    int64_t number = sieve->piece_starts[piece] + row;
    ((uint8_t *)sieve->bits.data)[number / 8] |= (uint8_t)(1 << number % 8);
    sieve->chosen++;
}

/* `out` is 1 where the filter has all the values that it reads. */
static void find_readable(const struct row_sieve *sieve, const struct batch *batch, uint8_t *out)
{
    memset(out, 1, batch->rows);
    for (size_t i = 0; batch->rows > 0 && i < batch->n_columns; i++) {
        const uint8_t *unreadable = sieve->needed[i] ? batch->columns[i].unreadable : NULL;
        for (size_t row = 0; unreadable && row < batch->rows; row++)
            out[row] &= !unreadable[row];
    }
}

static dq_status sift(void *context, const struct chunk *chunk, struct dq_error *err)
{
    struct row_sieve *sieve = context;
    size_t rows = chunk->batch.rows;
    int64_t end = sieve->piece_starts[chunk->piece + 1] = chunk->row_number + (int64_t)rows;
    while (sieve->bits.size <= (size_t)end / 8 && !sieve->bits.failed)
        buffer_putc(&sieve->bits, 0);
    DQ_TRY(buffer_status(&sieve->bits, err));

    uint8_t readable[BATCH_ROWS];
    const uint8_t *matches = readable;
    find_readable(sieve, &chunk->batch, readable);
    if (sieve->where && rows > 0)
        DQ_TRY(chunk_where(chunk, sieve->where, readable, &matches, err));
    for (size_t row = 0; row < rows; row++) {
        sieve->matching += !readable[row] || matches[row];
        if (!readable[row] || (matches[row] && !sieve->latest.key))
            choose(sieve, chunk->piece, chunk->first_row + (int64_t)row);
    }
    return sieve->latest.key ? latest_add(&sieve->latest, chunk, matches, err) : DQ_OK;
}

static dq_status choose_rows(struct row_sieve *sieve, const struct source *source,
                             const struct execute_options *options, struct dq_error *err)
{
    if (options->progress)
        atomic_fetch_add(&options->progress->total, (int64_t)source->n_pieces);
    dq_status rc =
        latest_open(&sieve->latest, options->memory ? options->memory : EXECUTE_DEFAULT_MEMORY,
                    options->progress, err);
    /* With one worker, each piece's start is known by the time that it is read. */
    if (rc == DQ_OK)
        rc = pass_run(&(struct pass){.plan = &sieve->plan,
                                     .source = source,
                                     .needed = sieve->needed,
                                     .piece_starts = sieve->piece_starts,
                                     .workers = 1,
                                     .progress = options->progress,
                                     .visit = sift,
                                     .context = sieve},
                      err);
    if (rc == DQ_OK)
        rc = latest_visit_winners(&sieve->latest, choose, sieve, err);
    latest_close(&sieve->latest);
    return rc;
}

static dq_status take_chosen(const struct derivation *at, struct batch *batch,
                             struct vector *columns, struct dq_error *err)
{
    const struct choice *choice = at->context;
    int64_t first = choice->piece_starts[at->piece] + at->first_row;
    if (first + (int64_t)batch->rows > choice->piece_starts[at->piece + 1])
        return dq_fail(err, "the source changed while it was read");
    uint32_t *rows = ARENA_RAW(at->arena, uint32_t, batch->rows);
    int64_t *places = ARENA_RAW(at->arena, int64_t, batch->rows);
    if (!rows || !places)
        return dq_no_memory(err);
    size_t count = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        rows[count] = row;
        places[count] = batch_place(batch, row);
        count += (uint8_t)choice->bits[(first + row) / 8] >> (first + row) % 8 & 1;
    }
    for (size_t i = 0; count > 0 && count < batch->rows && i < batch->n_columns; i++) {
        if (at->wanted[i])
            DQ_TRY(vector_take(at->arena, &columns[i], rows, count, &columns[i], err));
    }
    batch->rows = count;
    batch->places = places;
    return DQ_OK;
}

static dq_status fill_source(struct row_sieve *sieve, struct derived_source *filtered,
                             const struct execute_options *options, struct run *run,
                             struct dq_error *err)
{
    struct arena *arena = &filtered->base.arena;
    size_t pieces = filtered->base.n_pieces;
    struct choice *choice = ARENA_NEW(arena, struct choice, 1);
    if (!choice || !(choice->piece_starts = ARENA_NEW(arena, int64_t, pieces + 1)))
        return dq_no_memory(err);
    sieve->piece_starts = choice->piece_starts;
    DQ_TRY(choose_rows(sieve, filtered->inner, options, err));
    if (!(choice->bits = arena_take_text(arena, &sieve->bits)))
        return dq_no_memory(err);
    filtered->context = choice;
    filtered->base.rows = sieve->chosen;
    json_int_t read = choice->piece_starts[pieces];
    return dq_json_put(run->extra, "filtered",
                       json_pack("{sI sI sI}", "read", read, "where", read - sieve->matching,
                                 "keep_latest", (json_int_t)(sieve->matching - sieve->chosen)),
                       err);
}

dq_status filter_apply(const struct row_filter *filter, const struct plan *plan,
                       struct source *source, const struct execute_options *options,
                       struct run *run, struct source **out, struct dq_error *err)
{
    *out = NULL;
    struct row_sieve sieve = {0};
    dq_status rc = offer_columns(&sieve, plan, source, err);
    if (rc == DQ_OK)
        rc = bind(&sieve, filter, err);
    if (rc == DQ_INVALID && plan_already_fails(plan)) {
        struct dq_error why = *err;
        rc = run_add_note(run, err, "no row was filtered out: %s", why.message);
    } else if (rc == DQ_OK) {
        struct derived_source *filtered = derived_source_new(source, take_chosen);
        rc = filtered ? fill_source(&sieve, filtered, options, run, err) : dq_no_memory(err);
        rc = source_finish(filtered ? &filtered->base : NULL, rc, out);
    }
    expr_free(sieve.where);
    buffer_free(&sieve.bits);
    arena_free(&sieve.arena);
    return rc;
}
