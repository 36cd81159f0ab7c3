/* Each is read with its own run's reader options and filters, but shaped by the schema of the run
 * at hand, so that both sides' keys mean the same. */
#include "engine/run/earlier.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <unistd.h>

#include "db/earlier.h"
#include "engine/execute/keys/lookup.h"
#include "engine/rules/hints.h"
#include "engine/run/convoy.h"
#include "engine/run/quarantine.h"
#include "engine/run/receipt.h"
#include "model/base/members.h"
#include "model/run/inputs.h"

enum { MOST_EXPLAINED = 3 };

/* One earlier partition, for one rule. */
struct earlier_reading {
    struct validation *validation;
    struct task *task;
    struct arena arena;
    struct run *run;         /* its newest that finished */
    struct request recorded; /* that run's */
    bool is_reached;         /* its data was found as it was validated, if only to be of no use */
};

/* A place that may hold its rows, and how to know that it does. */
struct holding {
    struct location location;
    const char *hash;   /* NULL: any */
    const json_t *rows; /* if it is a store: how many were put there */
};

static struct column_hint *find_hint(struct column_hint *hints, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(hints[i].name, name) == 0)
            return &hints[i];
    }
    return NULL;
}

/* A key that the schema gives no type takes the one that it has here, in place of another guess. */
static dq_status hint_source(struct earlier_reading *reading, struct source_request *request,
                             struct dq_error *err)
{
    const struct task *task = reading->task;
    DQ_TRY(schema_hints(&reading->arena, reading->validation->schema, request, err));
    request->only_hinted_columns &= !filter_is_set(&reading->recorded.filter);
    struct column_hint *hints =
        ARENA_NEW(&reading->arena, struct column_hint, request->n_hints + task->rule->n_columns);
    if (!hints)
        return dq_no_memory(err);
    request->hints = memcpy(hints, request->hints, request->n_hints * sizeof *hints);
    for (size_t i = 0; i < task->rule->n_columns; i++) {
        const struct shaped_column *column = lookup_column(task, i);
        struct column_hint *hint = find_hint(hints, request->n_hints, column->name);
        if (!column->parse && !column->format && (!hint || hint->type.id == TYPE_ANY))
            *(hint ? hint : &hints[request->n_hints++]) = lookup_hint(column, column->name);
    }
    return DQ_OK;
}

static dq_status hint_store(struct earlier_reading *reading, struct source_request *request,
                            struct dq_error *err)
{
    const struct task *task = reading->task;
    struct column_hint *hints = ARENA_NEW(&reading->arena, struct column_hint, task->n_reads);
    if (!hints)
        return dq_no_memory(err);
    for (size_t i = 0; i < task->n_reads; i++) {
        const struct shaped_column *column = &task->setting->plan->columns[task->reads[i]];
        hints[i] = lookup_hint(column, column->name);
    }
    request->hints = hints;
    request->n_hints = task->n_reads;
    request->only_hinted_columns = request->quotes_no_values = true;
    return DQ_OK;
}

static dq_status offer_rows(struct earlier_reading *reading, const struct holding *holding,
                            struct key_holder *holder, struct dq_error *err)
{
    const struct rule *own = reading->task->rule;
    const struct plan *plan = holder->plan;
    for (size_t i = 0; !holder->rule && i < plan->n_rules; i++) {
        if (strcmp(plan->rules[i].result.id, own->result.id) == 0)
            holder->rule = &plan->rules[i];
    }
    if (!holder->rule)
        return dq_fail(err, "%s has no column '%s'", holder->name, own->result.column);
    if (holder->rule->primitive != own->primitive)
        return dq_fail(err, "%s: %s", holder->name, holder->rule->result.reason);
    struct holder_counts counts;
    DQ_TRY(lookup_offer(reading->task, holder, &counts, err));
    if (holding->rows && counts.rows != json_integer_value(holding->rows))
        return dq_fail(err, "%s no longer holds the rows that were stored", holder->name);
    if (counts.unreadable > 0 && counts.keys == 0)
        return dq_fail(err, "%s: none of its keys is of the type that they have here",
                       holder->name);
    return DQ_OK;
}

static dq_status offer_source(struct earlier_reading *reading, const struct holding *holding,
                              struct source *source, struct dq_error *err)
{
    const struct validation *validation = reading->validation;
    struct plan_options shaping = {.shaping = holding->rows ? SHAPE_NO_MORE : SHAPE_IN_ANY_TYPE,
                                   .cast = reading->recorded.cast || validation->request->cast};
    /* The task's records may hold half of the memory already. */
    struct execute_options sieving = {.memory = reading->task->setting->spill.memory / 2 + 1,
                                      .progress = validation->execute.progress};
    struct plan *plan = NULL;
    struct source *filtered = NULL;
    const char *path = holding->location.paths[0];
    bool was_filtered = json_object_get(reading->run->extra, "filtered");
    dq_status rc = plan_build(validation->schema, source, &shaping, &plan, err);
    if (rc == DQ_OK && !holding->rows && filter_is_set(&reading->recorded.filter)) {
        rc = filter_apply(&reading->recorded.filter, plan, source, &sieving, reading->run,
                          &filtered, err);
        if (rc == DQ_OK && was_filtered && !filtered)
            rc = dq_fail(err, "%s: its filter does not suit this schema", path);
    }
    if (rc == DQ_OK)
        rc =
            offer_rows(reading, holding,
                       &(struct key_holder){path, filtered ? filtered : source, .plan = plan}, err);
    plan_free(plan);
    source_close(filtered);
    return rc;
}

static dq_status offer_holding(struct earlier_reading *reading, const struct holding *holding,
                               struct dq_error *err)
{
    const struct execute_options *options = &reading->validation->execute;
    struct source_request request = {.location = holding->location,
                                     .timeout = options->timeout,
                                     .threads = options->threads,
                                     .progress = options->progress,
                                     .vfs = options->vfs};
    struct source_watch watch = {0};
    struct source *source = NULL;
    DQ_TRY((holding->rows ? hint_store : hint_source)(reading, &request, err));
    dq_status rc = source_watch_open(&watch, &request, &source, err);
    if (rc == DQ_OK)
        rc = offer_source(reading, holding, source, err);
    source_close(source);
    rc = source_watch_finish(&watch, rc, err);
    const char *hash = watch.fingerprint.hash;
    reading->is_reached = *hash && (!holding->hash || strcmp(hash, holding->hash) == 0);
    if (rc == DQ_CANCELLED || rc == DQ_NO_MEMORY || reading->task->is_broken ||
        reading->is_reached || !*hash)
        return rc;
    return dq_fail(err, "%s has changed since run %" PRId64, holding->location.paths[0],
                   reading->run->id);
}

/* --- Where its rows may be. Each leaves `out` without a path if they are not there. */

static dq_status find_source(struct earlier_reading *reading, struct holding *out,
                             struct dq_error *err)
{
    const struct run *run = reading->run;
    if (reading->recorded.source.n_paths == 0)
        return dq_fail(err, "run %" PRId64 " was of a frame, a pipe or an import", run->id);
    if (!run->source.hash)
        return dq_fail(err, "run %" PRId64 " has no hash of its source", run->id);
    *out = (struct holding){reading->recorded.source, .hash = run->source.hash};
    return DQ_OK;
}

static dq_status set_path(struct arena *arena, const char *path, struct location *out,
                          struct dq_error *err)
{
    const char **paths = ARENA_NEW(arena, const char *, 1);
    if (!paths || !(paths[0] = arena_strdup(arena, path)))
        return dq_no_memory(err);
    *out = (struct location){.paths = paths, .n_paths = 1};
    return DQ_OK;
}

static dq_status find_quarantined(struct earlier_reading *reading, struct holding *out,
                                  struct dq_error *err)
{
    const char *path = quarantine_path(reading->run);
    return path ? set_path(&reading->arena, path, &out->location, err) : DQ_OK;
}

static dq_status locate_stored(struct earlier_reading *reading, const json_t *receipt,
                               struct holding *out, struct dq_error *err)
{
    const char *path = member_text(receipt, "path"), *table = member_text(receipt, "table");
    out->rows = arena_keep(&reading->arena, json_incref(dq_json_member(receipt, "rows")));
    bool is_there = path && (*path == '/' || url_has_scheme(path, URL_S3)) && out->rows;
    if (is_there && table)
        is_there = access(path, F_OK) == 0;
    else if (is_there)
        DQ_TRY(receipt_fits_file(reading->validation->execute.vfs, receipt, path, &is_there, err));
    if (!is_there)
        return DQ_OK;
    DQ_TRY(set_path(&reading->arena, path, &out->location, err));
    if (!table)
        return DQ_OK;
    char *query = sqlite3_mprintf("SELECT * FROM \"%w\" WHERE " PARTITION_COLUMN " = %Q", table,
                                  reading->run->partition);
    out->location.query = query ? arena_strdup(&reading->arena, query) : NULL;
    sqlite3_free(query);
    return out->location.query ? DQ_OK : dq_no_memory(err);
}

static dq_status find_stored(struct earlier_reading *reading, struct holding *out,
                             struct dq_error *err)
{
    struct history *history = reading->validation->earlier_history;
    const struct run *run = reading->run;
    struct run *stored = NULL;
    int64_t id = 0;
    DQ_TRY(history_newest_stored_run(history, run->asset, run->partition, &id, err));
    if (id == 0)
        return DQ_OK;
    DQ_TRY(history_load_run(history, id, HISTORY_HEADER, &stored, err));
    dq_status rc = run_rows_hash(stored) == run_rows_hash(run)
                       ? locate_stored(reading, dq_json_member(stored->extra, "stored"), out, err)
                       : DQ_OK;
    run_free(stored);
    return rc;
}

static const struct {
    const char *name;
    dq_status (*find)(struct earlier_reading *reading, struct holding *out, struct dq_error *err);
} places[] = {{"source", find_source}, {"quarantine", find_quarantined}, {"store", find_stored}};

static bool is_fatal(const struct task *task, dq_status rc)
{
    return rc != DQ_OK && (task->is_broken || (rc != DQ_INVALID && rc != DQ_IO));
}

/* Sets `*from` to the place where its data was found. A failure is that of the source. */
static dq_status read_partition(struct earlier_reading *reading, const char *label,
                                const char **from, struct dq_error *err)
{
    dq_status first = DQ_INVALID;
    for (size_t i = 0; !*from && i < DQ_COUNT(places); i++) {
        struct holding holding = {0};
        struct dq_error why;
        dq_status rc = places[i].find(reading, &holding, &why);
        if (rc == DQ_OK && holding.location.n_paths == 0)
            continue;
        if (rc == DQ_OK)
            rc = offer_holding(reading, &holding, &why);
        if (rc == DQ_OK || (i == 0 && reading->is_reached))
            *from = places[i].name;
        if (rc == DQ_OK)
            lookup_accept(reading->task, label);
        else if (i == 0 || is_fatal(reading->task, rc))
            *err = why;
        if (rc == DQ_OK || is_fatal(reading->task, rc))
            return rc;
        first = i == 0 ? rc : first;
    }
    return first;
}

static dq_status read_earlier(struct earlier_reading *reading,
                              const struct earlier_partition *partition, const char **from,
                              struct dq_error *err)
{
    if (!partition->run)
        return dq_fail(err, "none of its runs has finished");
    DQ_TRY(history_load_run(reading->validation->earlier_history, partition->run, HISTORY_HEADER,
                            &reading->run, err));
    if (partition->reaches_on || reading->run->rows == 0)
        *from = places[0].name;
    if (partition->reaches_on)
        return dq_fail(err, "run %" PRId64 " mixes its rows with this partition's or later ones",
                       partition->run);
    if (reading->run->rows == 0)
        return DQ_OK;
    DQ_TRY(request_of_run(&reading->arena, reading->run, &reading->recorded, err));
    return read_partition(reading, partition->label, from, err);
}

json_t *earlier_data_name(const struct run *run)
{
    return run ? json_sprintf("%016" PRIx64, run_rows_hash(run)) : json_null();
}

/* What one rule's look back has come to. */
struct look_back {
    json_t *partitions; /* for the run's "lookups" */
    json_t *inputs;     /* the same without what differs between two looks at the same data */
    struct buffer unseen;
    size_t n_unseen;
};

static dq_status look_into(struct validation *validation, struct task *task,
                           const struct earlier_partition *partition, struct look_back *look,
                           struct dq_error *err)
{
    struct earlier_reading reading = {.validation = validation, .task = task};
    const char *from = NULL;
    dq_status rc = read_earlier(&reading, partition, &from, err);
    json_t *label = dq_json_from_text(partition->label), *data = earlier_data_name(reading.run);
    bool failed = json_array_append_new(look->inputs, json_pack("[OOb]", label, data, rc == DQ_OK));
    failed |= json_array_append_new(
        look->partitions, json_pack("{so so so ss?}", "partition", label, "run",
                                    partition->run ? json_integer(partition->run) : json_null(),
                                    "data", data, "from", from));
    run_free(reading.run);
    arena_free(&reading.arena);
    if (is_fatal(task, rc))
        return rc;
    if (rc != DQ_OK && look->n_unseen++ < MOST_EXPLAINED)
        buffer_printf(&look->unseen, "%scannot read %s: %s", look->n_unseen > 1 ? "; " : "",
                      partition->label, err->message);
    return failed ? dq_no_memory(err) : DQ_OK;
}

static dq_status record_look(struct task *task, struct look_back *look, struct dq_error *err)
{
    uint64_t hash = 0;
    if (look->n_unseen > MOST_EXPLAINED)
        buffer_printf(&look->unseen, "; nor %zu more", look->n_unseen - MOST_EXPLAINED);
    if (look->n_unseen > 0 && !(task->unseen = arena_take_text(&task->arena, &look->unseen)))
        return dq_no_memory(err);
    DQ_TRY(dq_json_hash(look->inputs, &hash, err));
    task->lookup = json_pack("{so sI so sO}", "rule", dq_json_from_text(task->rule->result.id),
                             "within", (json_int_t)task->rule->within, "hash",
                             json_sprintf("%016" PRIx64, hash), "partitions", look->partitions);
    return task->lookup ? DQ_OK : dq_no_memory(err);
}

static dq_status read_all(void *context, struct task *task, struct dq_error *err)
{
    struct validation *validation = context;
    const struct run *run = validation->run;
    struct earlier_list earlier;
    struct look_back look = {.partitions = arena_keep(&task->arena, json_array()),
                             .inputs = arena_keep(&task->arena, json_array())};
    if (!look.partitions || !look.inputs)
        return dq_no_memory(err);
    dq_status rc = history_earlier(validation->earlier_history, &task->arena, run->asset,
                                   run->partition, task->rule->within, &earlier, err);
    for (size_t i = 0; rc == DQ_OK && i < earlier.count; i++)
        rc = look_into(validation, task, &earlier.items[i], &look, err);
    if (rc == DQ_OK)
        rc = record_look(task, &look, err);
    buffer_free(&look.unseen);
    return rc;
}

static bool looks_back(const struct plan *plan)
{
    for (size_t i = 0; i < plan->n_rules; i++) {
        if (plan->rules[i].primitive == PRIMITIVE_NEW_KEY)
            return true;
    }
    return false;
}

dq_status earlier_prepare(struct validation *validation, struct dq_error *err)
{
    struct earlier_reader *reader = &validation->execute.earlier;
    const struct run *run = validation->run;
    const char *path = validation->consulted;
    struct progress *progress = validation->execute.progress;
    struct earlier_list earlier;
    if (!looks_back(validation->plan))
        return DQ_OK;
    DQ_TRY(convoy_give_way(progress, err));
    validation->earlier_history = validation->history;
    if (!validation->history && path && access(path, F_OK) == 0)
        DQ_TRY(history_open_cancellable(path, HISTORY_READ, progress ? &progress->cancel : NULL,
                                        &validation->earlier_history, err));
    if (!validation->earlier_history)
        return DQ_OK;
    reader->why_not = "the run has no partition, so none is before it";
    if (!run->partition)
        return DQ_OK;
    DQ_TRY(history_earlier(validation->earlier_history, &validation->arena, run->asset,
                           run->partition, 1, &earlier, err));
    if (run->backfill.count > 0 || earlier.is_range)
        reader->why_not = "a run of several partitions does not tell which row is of which";
    else if (earlier.is_astray)
        reader->why_not = "its label is no time as the others are, so none is before it";
    else
        *reader = (struct earlier_reader){.read = read_all, .context = validation};
    return DQ_OK;
}
