/* Rows whose key is not in another source. The parent is read first. If it is small, the last pass
 * looks each row up in a table of its keys. Else the rows' keys are stored under higher piece
 * numbers, so that each bucket yields all its parents before any child. */
#include "engine/execute/keys/lookup.h"
#include "engine/sources/source_watch.h"
#include "model/base/url.h"

enum { PARENT_PIECE, FIRST_CHILD_PIECE };

static dq_status survey(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                        struct dq_error *err)
{
    return lookup_add_own(task, chunk, FIRST_CHILD_PIECE + chunk->piece, rows, err);
}

static dq_status read_parent(struct task *task, const struct source *parent, struct dq_error *err)
{
    const char *path = task->rule->parent.path;
    struct plan plan = {.n_columns = task->rule->n_columns};
    plan.columns = ARENA_NEW(&task->arena, struct shaped_column, plan.n_columns);
    size_t *columns = ARENA_NEW(&task->arena, size_t, plan.n_columns);
    if (!plan.columns || !columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < plan.n_columns; i++) {
        const char *name = task->rule->parent.columns[i];
        size_t at = 0;
        while (at < parent->n_columns && strcmp(parent->columns[at].name, name) != 0)
            at++;
        if (at == parent->n_columns)
            return dq_fail(err, "%s has no column '%s'", path, name);
        plan.columns[i] = (struct shaped_column){name, parent->columns[at].type, .source = (int)at};
        columns[i] = i;
    }
    struct rule key = {.columns = columns, .n_columns = plan.n_columns};
    return lookup_add_keys(task, &(struct key_holder){path, parent, &plan, &key}, PARENT_PIECE,
                           &(struct holder_counts){0}, err);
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
    for (size_t i = 0; i < rule->n_columns; i++)
        hints[i] = lookup_hint(lookup_column(task, i), rule->parent.columns[i]);
    *request = (struct source_request){.location = {.paths = &rule->parent.path,
                                                    .n_paths = 1,
                                                    .is_recorded = true,
                                                    .table = rule->parent.table},
                                       .timeout = task->setting->timeout,
                                       .hints = hints,
                                       .n_hints = rule->n_columns,
                                       .threads = task->setting->spill.workers,
                                       .progress = task->setting->spill.progress,
                                       .vfs = task->setting->vfs};
    dq_status rc = source_watch_open(watch, request, out, err);
    /* The rule fails and the run goes on, but another machine's silence says nothing of the data.
     */
    return rc == DQ_IO && !location_is_remote(&request->location) ? DQ_INVALID : rc;
}

static dq_status mark_orphans(struct key_worker *worker, struct bucket_reader *reader,
                              struct dq_error *err)
{
    struct key_table *parents = &worker->table;
    for (struct record record; bucket_next(reader, &record);) {
        if (record.piece >= FIRST_CHILD_PIECE) {
            record.piece -= FIRST_CHILD_PIECE;
            if (!key_table_find(parents, record.hash, record.body))
                lookup_fail(worker->task, record);
        } else if (!key_table_add(parents, record.hash, record.body)) {
            return dq_no_memory(err);
        } else if (bucket_gives_up(reader, parents->count, key_table_size(parents))) {
            break;
        }
    }
    return DQ_OK;
}

static dq_status add_parents(void *table, struct bucket_reader *reader, struct dq_error *err)
{
    for (struct record record; bucket_next(reader, &record);) {
        if (!key_table_add(table, record.hash, record.body))
            return dq_no_memory(err);
    }
    return DQ_OK;
}

/* The table is the task's state. */
static dq_status keep_small_parent(struct task *task, struct dq_error *err)
{
    enum { SMALL = 2 << 20, TABLE_TO_RECORDS = 4 }; /* a larger table leaves the cache */
    struct shuffle *records = &task->records;
    DQ_TRY(shuffle_seal(records, err));
    if (records->size > SMALL || !spill_claim(records->spill, TABLE_TO_RECORDS * records->size))
        return DQ_OK;
    if (!(task->state = ARENA_NEW(&task->arena, struct key_table, 1)))
        return dq_no_memory(err);
    task->way = WAY_UNSURVEYED;
    DQ_TRY(shuffle_each_bucket(records, 1, add_parents, task->state, err));
    shuffle_free(records);
    return DQ_OK;
}

static dq_status prepare(struct task *task, struct dq_error *err)
{
    struct source_request request;
    struct source *parent = NULL;
    struct source_watch watch = {0};
    dq_status rc = open_parent(task, &request, &watch, &parent, err);
    if (rc == DQ_OK) {
        rc = read_parent(task, parent, err);
        source_close(parent);
    }
    dq_status watched = source_watch_finish(&watch, rc, err);
    bool was_lost =
        watched == DQ_INVALID && rc != DQ_INVALID && path_is_url(task->rule->parent.path);
    rc = was_lost ? DQ_IO : watched;
    /* A parent that could not be used is recorded too, so that its repair shows as a change. */
    if (rc == DQ_OK || rc == DQ_INVALID)
        DQ_TRY(record_lookup(task, &watch.fingerprint, err));
    if (rc == DQ_INVALID || rc == DQ_IO)
        dq_error_prefix(err, "cannot use the parent");
    return rc == DQ_OK ? keep_small_parent(task, err) : rc;
}

static dq_status resolve(struct task *task, struct dq_error *err)
{
    return task->state ? DQ_OK : keys_resolve(task, mark_orphans, err);
}

static dq_status judge(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                       struct verdicts *out, struct dq_error *err)
{
    uint8_t space[BATCH_ROWS];
    uint32_t numbers[BATCH_ROWS];
    bool absent = false;
    DQ_TRY(lookup_judge(task, chunk, rows, out, err));
    if (!task->state)
        return DQ_OK;
    DQ_TRY(lookup_own_rows(task, chunk, &rows, space, err));
    DQ_TRY(chunk_number_keys(chunk, rule_key(task->rule, chunk), rows, task->state, &absent,
                             numbers, err));
    if (!absent)
        return DQ_OK;
    for (size_t i = 0; i < chunk->batch.rows; i++)
        out->failed_space[i] = numbers[i] == KEY_ABSENT;
    out->failed = out->failed_space;
    return DQ_OK;
}

static void release(struct task *task)
{
    if (task->state)
        key_table_free(task->state);
}

const struct primitive_ops foreign_key_ops = {
    .needs_all_rows = "a foreign key cannot be distributed unless its verdicts are supplied",
    .start = lookup_start,
    .prepare = prepare,
    .survey = survey,
    .resolve = resolve,
    .judge = judge,
    .release = release,
};
