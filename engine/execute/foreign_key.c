/* Rows whose key is not in another source. Both sides' keys go into one shuffle, the parent's under
 * lower piece numbers, so that each bucket yields all its parents before any child. */
#include "engine/execute/key_records.h"
#include "engine/expr/cast.h"
#include "engine/expr/value.h"
#include "engine/sources/source_watch.h"

#define FIRST_CHILD_PIECE (SIZE_MAX / 2)

/* The rows of `rows` whose key holds no null. */
static const uint8_t *whole_keys(struct key_columns key, const uint8_t *rows, size_t count,
                                 uint8_t *space)
{
    for (size_t i = 0; count > 0 && i < key.count; i++)
        rows = masks_and(rows, key.vectors[key.positions[i]].valid, count, space);
    return rows;
}

static dq_status survey(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                        struct dq_error *err)
{
    uint8_t space[BATCH_ROWS];
    struct key_columns key = rule_key(task->rule, chunk);
    return keys_add(&task->records, chunk, FIRST_CHILD_PIECE + chunk->piece, key,
                    whole_keys(key, rows, chunk->batch.rows, space), err);
}

static const struct shaped_column *child_column(const struct task *task, size_t i)
{
    return &task->setting->plan->columns[task->rule->columns[i]];
}

/* Whether equal values of the two types have the same encoding. */
static bool encoded_alike(const struct type *a, const struct type *b)
{
    if (type_storage(a) != type_storage(b))
        return false;
    return type_equal(a, b) || (type_is_text(a) && type_is_text(b)) ||
           (type_is_integer(a) && type_is_integer(b)) || (type_is_float(a) && type_is_float(b));
}

static bool comparable(const struct type *a, const struct type *b)
{
    bool moments = type_has_date(a) && type_has_date(b);
    bool related = moments || (type_is_numeric(a) && type_is_numeric(b)) ||
                   (a->id == b->id && type_is_temporal(a));
    return encoded_alike(a, b) || a->id == TYPE_NULL || b->id == TYPE_NULL ||
           (related && cast_is_possible(a, b) && cast_is_possible(b, a));
}

/* The parent's values in the child's type. One that does not survive the way there and back equals
 * no child's value, and becomes null. */
static dq_status convert(struct arena *arena, const struct vector *parent, const struct type *type,
                         struct vector *out, struct dq_error *err)
{
    struct vector back;
    *out = *parent;
    if (encoded_alike(parent->type, type))
        return DQ_OK;
    if (type->id == TYPE_NULL || parent->type->id == TYPE_NULL)
        return vector_nulls(arena, type, parent->length, out, err);
    DQ_TRY(cast_vector(arena, parent, type, NULL, out, err));
    DQ_TRY(cast_vector(arena, out, parent->type, NULL, &back, err));
    uint8_t *same = ARENA_RAW(arena, uint8_t, parent->length);
    if (!same)
        return dq_no_memory(err);
    for (size_t i = 0; i < parent->length; i++)
        same[i] = !vector_is_null(&back, i) && rows_compare(parent, i, &back, i) == 0;
    out->valid = same;
    return DQ_OK;
}

static dq_status add_parents(void *context, const struct chunk *chunk, struct dq_error *err)
{
    struct task *task = context;
    size_t count = task->rule->n_columns;
    struct vector *vectors = ARENA_NEW(chunk->arena, struct vector, count);
    size_t *positions = ARENA_NEW(chunk->arena, size_t, count);
    if (!vectors || !positions)
        return dq_no_memory(err);
    for (size_t i = 0; chunk->batch.rows > 0 && i < count; i++) {
        positions[i] = i;
        DQ_TRY(convert(chunk->arena, &chunk->batch.columns[i], &child_column(task, i)->type,
                       &vectors[i], err));
    }
    uint8_t space[BATCH_ROWS];
    struct key_columns key = {vectors, positions, count};
    struct chunk unnumbered = *chunk; /* a parent's row numbers are never asked for */
    unnumbered.first_row = 0;
    return keys_add(&task->records, &unnumbered, chunk->piece, key,
                    whole_keys(key, NULL, chunk->batch.rows, space), err);
}

static dq_status find_parent_column(struct task *task, const struct source *parent, size_t i,
                                    struct shaped_column *out, struct dq_error *err)
{
    const char *path = task->rule->parent.path, *name = task->rule->parent.columns[i];
    const struct shaped_column *child = child_column(task, i);
    size_t at = 0;
    while (at < parent->n_columns && strcmp(parent->columns[at].name, name) != 0)
        at++;
    if (at == parent->n_columns)
        return dq_fail(err, "%s has no column '%s'", path, name);
    *out =
        (struct shaped_column){.name = name, .type = parent->columns[at].type, .source = (int)at};
    if (comparable(&out->type, &child->type))
        return DQ_OK;
    return dq_fail(err, "%s: column '%s' is %s, which cannot be compared with the %s of '%s'", path,
                   name, type_name(out->type.id), type_name(child->type.id), child->name);
}

static dq_status read_parent(struct task *task, const struct source *parent, struct dq_error *err)
{
    const struct spill *spill = &task->setting->spill;
    struct plan plan = {.n_columns = task->rule->n_columns};
    plan.columns = ARENA_NEW(&task->arena, struct shaped_column, plan.n_columns);
    bool *needed = ARENA_RAW(&task->arena, bool, plan.n_columns);
    if (!plan.columns || !needed)
        return dq_no_memory(err);
    memset(needed, true, plan.n_columns);
    for (size_t i = 0; i < plan.n_columns; i++)
        DQ_TRY(find_parent_column(task, parent, i, &plan.columns[i], err));
    if (spill->progress)
        atomic_fetch_add(&spill->progress->total, (int64_t)parent->n_pieces);
    return pass_run(&(struct pass){.plan = &plan,
                                   .source = parent,
                                   .needed = needed,
                                   .workers = spill->workers,
                                   .progress = spill->progress,
                                   .visit = add_parents,
                                   .context = task},
                    err);
}

static dq_status record_lookup(struct task *task, const struct fingerprint *fingerprint,
                               struct dq_error *err)
{
    const struct rule *rule = task->rule;
    task->lookup = json_pack("{so so so ss? sI}", "rule", dq_json_from_text(rule->result.id),
                             "path", dq_json_from_text(rule->parent.path), "table",
                             dq_json_from_text(rule->parent.table), "hash",
                             *fingerprint->hash ? fingerprint->hash : NULL, "size",
                             (json_int_t)fingerprint->size);
    return task->lookup ? DQ_OK : dq_no_memory(err);
}

/* Opens the parent with the child's types, which formats without types of their own then take. */
static dq_status open_parent(struct task *task, struct source_request *request,
                             struct source_watch *watch, struct source **out, struct dq_error *err)
{
    const struct rule *rule = task->rule;
    struct column_hint *hints = ARENA_NEW(&task->arena, struct column_hint, rule->n_columns);
    if (!hints)
        return dq_no_memory(err);
    for (size_t i = 0; i < rule->n_columns; i++) {
        const struct shaped_column *child = child_column(task, i);
        hints[i] = (struct column_hint){
            .name = rule->parent.columns[i], .type = child->type, .sensitive = child->sensitive};
        if (child->type.id == TYPE_NULL)
            hints[i].type.id = TYPE_ANY;
    }
    *request = (struct source_request){
        .location = {.paths = &rule->parent.path, .n_paths = 1, .table = rule->parent.table},
        .timeout = task->setting->timeout,
        .hints = hints,
        .n_hints = rule->n_columns,
        .threads = task->setting->spill.workers,
        .progress = task->setting->spill.progress};
    dq_status rc = source_watch_open(watch, request, out, err);
    return rc == DQ_IO ? DQ_INVALID : rc; /* the rule fails; the run goes on */
}

static dq_status mark_orphans(struct key_worker *worker, struct bucket_reader *reader,
                              struct dq_error *err)
{
    struct key_table *parents = &worker->table;
    for (struct record record; bucket_next(reader, &record);) {
        if (record.piece >= FIRST_CHILD_PIECE) {
            record.piece -= FIRST_CHILD_PIECE;
            if (!key_table_find(parents, record.hash, record.body))
                marks_set(&worker->task->failing, record_row(worker->task, &record));
        } else if (!key_table_add(parents, record.hash, record.body)) {
            return dq_no_memory(err);
        } else if (bucket_gives_up(reader, parents->count, key_table_size(parents))) {
            break;
        }
    }
    return DQ_OK;
}

static dq_status resolve(struct task *task, struct dq_error *err)
{
    struct source_request request;
    struct source *parent = NULL;
    struct source_watch watch = {0};
    dq_status rc = open_parent(task, &request, &watch, &parent, err);
    if (rc == DQ_OK) {
        rc = read_parent(task, parent, err);
        source_close(parent);
    }
    rc = source_watch_finish(&watch, rc, err);
    /* A parent that could not be used is recorded too, so that its repair shows as a change. */
    if (rc == DQ_OK || rc == DQ_INVALID)
        DQ_TRY(record_lookup(task, &watch.fingerprint, err));
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "cannot use the parent");
    return rc == DQ_OK ? keys_resolve(task, mark_orphans, err) : rc;
}

static dq_status judge(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                       struct verdicts *out, struct dq_error *err)
{
    DQ_TRY(judge_by_marks(task, chunk, rows, out, err));
    out->tested =
        whole_keys(rule_key(task->rule, chunk), NULL, chunk->batch.rows, out->tested_space);
    return DQ_OK;
}

const struct primitive_ops foreign_key_ops = {
    .needs_all_rows = "a foreign key cannot be distributed unless its verdicts are supplied",
    .start = keys_start,
    .survey = survey,
    .resolve = resolve,
    .judge = judge,
};
