#include "engine/workflows/materialize/attempt.h"

#include <inttypes.h>

#include "db/queries.h"
#include "engine/rules/hints.h"
#include "engine/run/quarantine.h"
#include "model/run/rule_match.h"
#include "model/schema/type.h"

/* What one worker has staged and not yet handed over. */
struct stager {
    void *part;
    struct vector *columns; /* the store's, of the current batch */
};

struct store_attempt {
    const struct store_target *target;
    const struct store_ops *ops;
    const struct request *request;
    const struct run_context *context;
    const char *definition;
    struct store *store; /* NULL until it is opened */
    size_t *kept;        /* the store's columns, among the plan's */
    struct stager *stagers;
    bool is_previewed;
    struct arena arena;
};

dq_status asset_definition(struct arena *arena, const struct asset *asset,
                           const struct schema *schema, const char **out, struct dq_error *err)
{
    json_t *keys = arena_keep(arena, dq_json_copy(asset->written));
    uint64_t hash = 0;
    json_object_del(keys, "deps");
    json_object_del(keys, "description");
    json_object_del(keys, "schedule");
    DQ_TRY(dq_json_put(keys, "schema", json_incref(schema->document), err));
    DQ_TRY(dq_json_hash(keys, &hash, err));
    *out = arena_printf(arena, "%016" PRIx64, hash);
    return *out ? DQ_OK : dq_no_memory(err);
}

/* The store outlives the plan, so it gets names and types of its own. */
static dq_status list_columns(struct store_attempt *attempt, const struct plan *plan,
                              struct store *store, struct dq_error *err)
{
    struct arena *arena = &attempt->arena;
    struct field *columns = ARENA_NEW(arena, struct field, plan->n_columns);
    if (!columns || !(attempt->kept = ARENA_NEW(arena, size_t, plan->n_columns)))
        return dq_no_memory(err);
    store->columns = columns;
    for (size_t i = 0; i < plan->n_columns; i++) {
        if (!plan->columns[i].kept)
            continue;
        struct field *column = &columns[store->n_columns];
        attempt->kept[store->n_columns++] = i;
        if (!(column->name = arena_strdup(arena, plan->columns[i].name)))
            return dq_no_memory(err);
        DQ_TRY(type_copy(arena, &plan->columns[i].type, &column->type, err));
    }
    return DQ_OK;
}

/* Without a schema they are all of the query's, and have no types. */
static dq_status list_query_columns(struct store_attempt *attempt, const struct source *query,
                                    struct store *store, struct dq_error *err)
{
    struct field *columns = ARENA_NEW(&attempt->arena, struct field, query->n_columns);
    store->columns = columns;
    store->n_columns = query->n_columns;
    for (size_t i = 0; i < query->n_columns; i++) {
        if (!columns || !(columns[i].name = arena_strdup(&attempt->arena, query->columns[i].name)))
            return dq_no_memory(err);
    }
    return DQ_OK;
}

static dq_status open_store(struct store_attempt *attempt, const struct validation *validation,
                            struct dq_error *err)
{
    struct store *store = arena_alloc(&attempt->arena, 1, attempt->ops->size);
    if (!store)
        return dq_no_memory(err);
    store->target = *attempt->target;
    store->receipt = arena_keep(&attempt->arena,
                                json_pack("{so}", "path", dq_json_from_text(store->target.path)));
    if (!store->receipt)
        return dq_no_memory(err);
    DQ_TRY(store->target.asset->request.schema_path
               ? list_columns(attempt, validation->plan, store, err)
               : list_query_columns(attempt, validation->source, store, err));
    attempt->store = store;
    return attempt->ops->open(store, validation, err);
}

struct first_rows {
    struct store_attempt *attempt;
    struct kept_rows kept;
};

static dq_status preview(void *context, struct dq_error *err)
{
    const struct first_rows *first = context;
    return first->attempt->ops->preview(first->attempt->store, first->kept, err);
}

static dq_status add_kept_rows(struct store_attempt *attempt, const struct judged_batch *judged,
                               size_t *held, struct dq_error *err)
{
    const struct stager *stager = &attempt->stagers[judged->worker];
    uint32_t rows[BATCH_ROWS];
    struct kept_rows kept = {stager->columns, rows, 0};
    for (uint32_t row = 0; row < judged->batch->rows; row++) {
        rows[kept.count] = row;
        kept.count += !judged->dropped || !judged->dropped[row];
    }
    if (kept.count == 0)
        return DQ_OK;
    for (size_t i = 0; i < attempt->store->n_columns; i++)
        stager->columns[i] = judged->batch->columns[attempt->kept[i]];
    if (attempt->ops->preview)
        DQ_TRY(turn_once(judged->turn, &attempt->is_previewed, preview,
                         &(struct first_rows){attempt, kept}, err));
    return attempt->ops->add(attempt->store, stager->part, kept, held, err);
}

static dq_status stage_batch(void *context, const struct judged_batch *judged, struct dq_error *err)
{
    struct store_attempt *attempt = context;
    size_t held = 0;
    DQ_TRY(add_kept_rows(attempt, judged, &held, err));
    if (judged->batch->rows > 0 && held < STORE_PART_BYTES)
        return DQ_OK;
    return attempt->ops->take(attempt->store, attempt->stagers[judged->worker].part, judged->turn,
                              err);
}

/* Where parts end must not depend on threads or memory, so memory limits how many there are. */
static dq_status execute_and_stage(struct store_attempt *attempt, struct validation *validation,
                                   struct dq_error *err)
{
    struct execute_options *options = &validation->execute;
    size_t memory = options->memory ? options->memory : EXECUTE_DEFAULT_MEMORY;
    size_t count =
        DQ_MIN(parallel_workers(options->threads), DQ_MAX(memory / 2 / STORE_PART_BYTES, 1));
    if (!(attempt->stagers = ARENA_NEW(&attempt->arena, struct stager, count)))
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        struct stager *stager = &attempt->stagers[i];
        stager->part = arena_alloc(&attempt->arena, 1, attempt->ops->part_size);
        stager->columns = ARENA_NEW(&attempt->arena, struct vector, attempt->store->n_columns);
        if (!stager->part || !stager->columns)
            return dq_no_memory(err);
    }
    options->visit = stage_batch;
    options->context = attempt;
    options->visitors = count;
    dq_status rc = validation_execute(validation, err);
    for (size_t i = 0; i < count; i++)
        attempt->ops->free_part(attempt->stagers[i].part);
    return rc;
}

/* A column that is missing or of another type leaves nothing to store, whatever is waived. */
static bool may_be_stored(const struct validation *validation)
{
    const struct plan *plan = validation->plan;
    for (size_t i = 0; i < plan->n_rules; i++) {
        const struct rule_result *rule = &plan->rules[i].result;
        if (plan->rules[i].primitive == PRIMITIVE_SETTLED && rule->status == RULE_FAILED &&
            (filter_is_set(&validation->request->filter) || rule_is_cast(rule->id) ||
             rule_is_missing_column(rule->id)))
            return false;
    }
    return true;
}

/* The rows that are staged are the very ones that are judged. */
static dq_status validate_and_stage(struct store_attempt *attempt, struct run **out,
                                    struct dq_error *err)
{
    const struct asset *asset = attempt->target->asset;
    struct validation validation;
    dq_status rc = validation_begin(&validation, attempt->request, attempt->context, err);
    if (rc == DQ_OK && may_be_stored(&validation))
        rc = open_store(attempt, &validation, err);
    bool stages = attempt->store && asset->request.schema_path && !asset->is_view;
    if (rc == DQ_OK)
        rc = stages ? execute_and_stage(attempt, &validation, err)
                    : validation_execute(&validation, err);
    return validation_end(&validation, rc, out, err);
}

static dq_status prepare_store(struct store_attempt *attempt, struct run *run, struct dq_error *err)
{
    const struct asset *asset = attempt->target->asset;
    json_t *receipt = attempt->store->receipt;
    int64_t dropped = json_integer_value(dq_json_member(run->extra, "dropped_rows"));
    if (asset->is_view && dropped > 0)
        return dq_fail(err, "a view cannot drop its invalid rows; make it a 'query'");
    DQ_TRY(dq_json_put(receipt, "rows", json_integer(run->rows - dropped), err));
    DQ_TRY(dq_json_put(receipt, "definition", json_string(attempt->definition), err));
    return attempt->ops->prepare ? attempt->ops->prepare(attempt->store, err) : DQ_OK;
}

static void close_store(struct store_attempt *attempt)
{
    if (attempt->store) {
        attempt->ops->close(attempt->store);
        arena_free(&attempt->store->arena);
    }
    attempt->store = NULL;
}

static dq_status record_refusal(struct store_attempt *attempt, struct run *run, dq_status rc,
                                struct dq_error *err)
{
    close_store(attempt);
    if (rc == DQ_CANCELLED || rc == DQ_NO_MEMORY)
        return rc;
    dq_error_prefix(err, "not stored");
    run->id = 0;
    run->report = NULL;
    return run_mark_as_error(run, err)
               ? validate_record(attempt->request, attempt->context, run, rc, err)
               : dq_no_memory(err);
}

static dq_status note_stored(struct store_attempt *attempt, struct run *run, struct dq_error *err)
{
    json_t *receipt = attempt->store->receipt;
    DQ_TRY(dq_json_put(run->extra, "stored", json_incref(receipt), err));
    dq_status rc = history_set_extra(attempt->context->history, run->id, "stored", receipt, err);
    if (rc != DQ_OK)
        dq_error_prefix(err, "stored, but the history does not say so");
    return rc;
}

/* Nothing is stored without a run, and no run says "stored" before it is so. */
static dq_status store_valid(struct store_attempt *attempt, struct run *run, struct dq_error *err)
{
    dq_status rc = prepare_store(attempt, run, err);
    if (rc != DQ_OK)
        return record_refusal(attempt, run, rc, err);
    DQ_TRY(validate_record(attempt->request, attempt->context, run, DQ_OK, err));
    if ((rc = attempt->ops->commit(attempt->store, err)) != DQ_OK)
        return record_refusal(attempt, run, rc, err);
    return note_stored(attempt, run, err);
}

static dq_status refuse_unfit(const struct store_attempt *attempt, const struct run *run,
                              struct dq_error *err)
{
    for (size_t i = 0; i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (rule->status == RULE_FAILED && rule_is_cast(rule->id))
            return dq_fail(err, "values of '%s' are not of its type", rule->column);
    }
    return attempt->store ? DQ_OK : dq_fail(err, "its columns are not those of the schema");
}

/* The run is recorded. A refusal is not, so that the waiver goes on fitting the newest run. */
static dq_status store_waived(struct store_attempt *attempt, struct run *run, struct dq_error *err)
{
    dq_status rc = refuse_unfit(attempt, run, err);
    if (rc == DQ_OK) {
        attempt->store->is_waived = true;
        rc = prepare_store(attempt, run, err);
    }
    if (rc == DQ_OK)
        rc = attempt->ops->commit(attempt->store, err);
    if (rc == DQ_OK)
        return note_stored(attempt, run, err);
    dq_error_prefix(err, "waived, but its store cannot hold it");
    return rc;
}

dq_status run_is_accepted(struct history *history, const struct run *run, bool *out,
                          struct dq_error *err)
{
    enum mark mark = MARK_FAILED;
    if (run->status == RUN_FAILED && !run->unchecked)
        DQ_TRY(history_partition_mark(history, run->asset, run->partition, &mark, err));
    *out = run_succeeded(run->status) || !mark_is_failing(mark);
    return DQ_OK;
}

/* The schema's names tell a CSV file's separator and header. */
static dq_status quarantine(struct store_attempt *attempt, struct run *run, struct dq_error *err)
{
    struct source_request source = validate_source_request(attempt->request, attempt->context);
    DQ_TRY(schema_hints(&attempt->arena, attempt->context->schema, &source, err));
    source.only_hinted_columns = false;
    return quarantine_keep(attempt->target->project->quarantine, &source, run, err);
}

static dq_status run_attempt(struct store_attempt *attempt, struct run **out, struct dq_error *err)
{
    dq_status rc = validate_and_stage(attempt, out, err);
    struct run *run = *out;
    if (rc != DQ_OK) {
        close_store(attempt);
        return validate_record(attempt->request, attempt->context, run, rc, err);
    }
    /* If the history never hears of the commit, this shows that there may have been one. */
    if (attempt->store)
        DQ_TRY(dq_json_put(run->options, "store", dq_json_from_text(attempt->target->path), err));
    if (attempt->store && run_succeeded(run->status))
        return store_valid(attempt, run, err);
    if (run->status == RUN_FAILED && attempt->target->project->quarantine && run->source.hash)
        DQ_TRY(quarantine(attempt, run, err));
    bool is_waived = false;
    DQ_TRY(validate_record(attempt->request, attempt->context, run, DQ_OK, err));
    DQ_TRY(run_is_accepted(attempt->context->history, run, &is_waived, err));
    return is_waived ? store_waived(attempt, run, err) : DQ_OK;
}

dq_status partition_store(const struct store_target *target, const struct request *request,
                          const struct run_context *context, const char *definition,
                          struct run **out, struct dq_error *err)
{
    struct store_attempt attempt = {.target = target,
                                    .ops = target->asset->store_ops,
                                    .request = request,
                                    .context = context,
                                    .definition = definition};
    dq_status rc = run_attempt(&attempt, out, err);
    close_store(&attempt);
    arena_free(&attempt.arena);
    return rc;
}
