/* The failing rows of one run or of many, as one CSV. */
#include "db/reporting.h"
#include "engine/run/replay.h"
#include "engine/run/rerun.h"
#include "engine/workflows/privacy.h"
#include "engine/workflows/report/export.h"
#include "model/export/export.h"
#include "model/export/report.h"

enum shortfall {
    SHORT_CHANGED,
    SHORT_UNSURE,
    SHORT_UNREACHABLE,
    SHORT_DROPPED,
    SHORT_UNREAD,
    SHORT_COUNT
};

static const char *const shortfalls[SHORT_COUNT] = {
    [SHORT_CHANGED] = "the source has changed",
    [SHORT_UNSURE] = "the source may have changed",
    [SHORT_UNREACHABLE] = "the source is out of reach",
    [SHORT_DROPPED] = "the run is no longer kept",
};

/* One rule's failure in one run. */
struct failure {
    int64_t run, rows;
    const char *rule;
    bool is_kept;
};

struct collection {
    struct history *history;
    struct progress *progress;
    struct export_file *file;
    struct dq_error *err;
    struct arena arena;
    struct privacy privacy;

    struct buffer failures;
    json_t *taken, *rules, *partitions; /* sets */
    json_t *columns;                    /* of the file: positions by name */
    size_t n_leading;                   /* columns before those: the partition and the rule */

    int64_t rows, wanted, missing[SHORT_COUNT];
    struct dq_error unread; /* why a source that was unchanged did not give its rows */

    /* Of the failure that is being written. */
    const struct run *run;
    const char *rule;
    bool is_own_fault; /* the file failed, and not the source */
};

/* --- Which failures */

/* A NULL `key` means that memory ran out. */
static dq_status note(json_t *set, const char *key, struct dq_error *err)
{
    json_int_t position = (json_int_t)json_object_size(set);
    if (key && json_object_get(set, key))
        return DQ_OK;
    return key && json_object_set_new_nocheck(set, key, json_integer(position)) == 0
               ? DQ_OK
               : dq_no_memory(err);
}

/* A backfill's run comes up for each of its partitions. */
static dq_status add_failure(struct collection *all, struct failure failure)
{
    const char *key = arena_printf(&all->arena, "%lld %s", (long long)failure.run, failure.rule);
    if (key && json_object_get(all->taken, key))
        return DQ_OK;
    DQ_TRY(note(all->taken, key, all->err));
    DQ_TRY(note(all->rules, failure.rule, all->err));
    DQ_TRY(history_has_run(all->history, failure.run, &failure.is_kept, all->err));
    all->wanted += DQ_MIN(failure.rows, INT64_MAX - all->wanted);
    buffer_append(&all->failures, &failure, sizeof failure);
    return buffer_status(&all->failures, all->err);
}

static dq_status add_incident(struct collection *all, const struct incident *incident)
{
    struct incident_list shares;
    if (!incident_has_failures(incident))
        return DQ_OK;
    DQ_TRY(history_incident_shares(all->history, &all->arena, incident, &shares, all->err));
    for (size_t i = 0; i < shares.count; i++) {
        const struct incident *share = &shares.items[i];
        if (share->failed <= 0 || !share->rule)
            continue;
        DQ_TRY(note(all->partitions, share->first ? share->first : "", all->err));
        DQ_TRY(add_failure(all, (struct failure){share->run, share->failed, .rule = share->rule}));
    }
    return DQ_OK;
}

static dq_status add_asset(struct collection *all, const char *asset)
{
    struct incident_list open;
    struct incident_filter filter = {.asset = asset, .rules_only = true};
    DQ_TRY(history_incidents(all->history, &all->arena, &filter, &open, all->err));
    for (size_t i = 0; i < open.count; i++)
        DQ_TRY(add_incident(all, &open.items[i]));
    return DQ_OK;
}

static dq_status add_run(struct collection *all, const struct run *run, const char *wanted)
{
    DQ_TRY(privacy_load(all->history, &all->arena, run->asset, &all->privacy, all->err));
    for (size_t i = 0; i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (rule->failed <= 0 || (wanted && strcmp(rule->id, wanted) != 0))
            continue;
        const char *id = arena_strdup(&all->arena, rule->id);
        return id ? add_failure(all, (struct failure){run->id, rule->failed, .rule = id})
                  : dq_no_memory(all->err);
    }
    return DQ_OK;
}

static dq_status find_failures(struct collection *all, const struct rows_request *request)
{
    if (request->incident || !request->run) {
        const char *asset = request->incident ? request->incident->asset : request->asset;
        all->n_leading = 2;
        DQ_TRY(privacy_load(all->history, &all->arena, asset, &all->privacy, all->err));
        return request->incident ? add_incident(all, request->incident) : add_asset(all, asset);
    }
    struct run *run = NULL;
    DQ_TRY(history_load_run(all->history, request->run, HISTORY_RESULTS, &run, all->err));
    dq_status status = add_run(all, run, request->rule);
    run_free(run);
    return status;
}

/* --- Writing them */

static dq_status add_columns(struct collection *all, const struct failure *failure)
{
    struct run *run = NULL;
    DQ_TRY(progress_check(all->progress, all->err));
    DQ_TRY(history_load_run(all->history, failure->run, HISTORY_RESULTS, &run, all->err));
    dq_status status = DQ_OK;
    for (size_t i = 0; status == DQ_OK && i < run->n_columns; i++)
        status = note(all->columns, run->columns[i].name, all->err);
    run_free(run);
    return status;
}

static void write_header(struct collection *all)
{
    struct buffer *out = &all->file->text;
    const char *name = NULL;
    json_t *unused = NULL;
    if (all->n_leading > 0) {
        export_csv_column(out, "_partition");
        export_csv_column(out, "_rule");
    }
    json_object_foreach (all->columns, name, unused) {
        export_csv_column(out, name);
    }
    export_csv_end_header(out);
}

/* The row's values under the file's columns. NULL if memory runs out. */
static json_t *spread_values(const struct collection *all, const json_t *values)
{
    json_t *spread = json_array();
    int failed = 0;
    if (all->n_leading > 0) {
        failed |= json_array_append_new(spread, dq_json_from_text(all->run->partition));
        failed |= json_array_append_new(spread, dq_json_from_text(all->rule));
    }
    for (size_t i = 0; i < json_object_size(all->columns); i++)
        failed |= json_array_append_new(spread, json_null());
    for (size_t i = 0; i < all->run->n_columns; i++) {
        const char *name = all->run->columns[i].name;
        size_t at =
            all->n_leading + (size_t)json_integer_value(json_object_get(all->columns, name));
        failed |= json_array_set_new(spread, at,
                                     privacy_value(&all->privacy, name, json_array_get(values, i)));
    }
    if (!failed)
        return spread;
    json_decref(spread);
    return NULL;
}

static dq_status write_row(void *context, const json_t *row, struct dq_error *err)
{
    struct collection *all = context;
    json_t *file = dq_json_member(row, "file");
    json_t *spread =
        json_pack("{so sO? sO? sO?}", "values", spread_values(all, dq_json_member(row, "values")),
                  "file", privacy_hides_path(&all->privacy, dq_json_text(file)) ? NULL : file,
                  "line", dq_json_member(row, "line"), "row", dq_json_member(row, "row"));
    export_csv_row(&all->file->text, spread);
    all->file->text.failed |= !spread;
    json_decref(spread);
    all->rows++;
    dq_status status = export_file_spill(all->file, err);
    all->is_own_fault |= status != DQ_OK;
    return status;
}

/* `*why` stays if that worked. Else nothing is written, and it says why. */
static dq_status try_source(struct collection *all, enum shortfall *why)
{
    const struct run *run = all->run;
    enum source_state source = SOURCE_NONE;
    const char *copy = NULL;
    DQ_TRY(rerun_find_data(run, NULL, all->progress, &source, &copy, all->err));
    if (source != SOURCE_UNCHANGED) {
        *why = source != SOURCE_CHANGED ? SHORT_UNREACHABLE
               : run->source.hash       ? SHORT_CHANGED
                                        : SHORT_UNSURE;
        return DQ_OK;
    }
    int64_t size = export_file_size(all->file), rows = all->rows;
    dq_status status = replay_failing_rows(run, all->rule, history_path(all->history),
                                           all->progress, write_row, all, all->err);
    if (all->is_own_fault || (status != DQ_INVALID && status != DQ_IO))
        return status;
    *why = SHORT_UNREAD;
    all->unread = *all->err;
    all->rows = rows;
    return export_file_cut(all->file, size, all->err);
}

static dq_status write_run(struct collection *all, const struct failure *failure)
{
    const struct rule_result *rule = run_find_rule(all->run, failure->rule);
    const json_t *sample = rule && rule->evidence ? rule->evidence->rows : NULL;
    int64_t beyond = failure->rows - (int64_t)json_array_size(sample);
    if (beyond > 0) {
        enum shortfall why = SHORT_COUNT;
        DQ_TRY(try_source(all, &why));
        if (why == SHORT_COUNT)
            return DQ_OK;
        all->missing[why] += beyond;
    }
    for (size_t i = 0; i < json_array_size(sample); i++)
        DQ_TRY(write_row(all, json_array_get(sample, i), all->err));
    return DQ_OK;
}

static dq_status write_failure(struct collection *all, const struct failure *failure)
{
    struct run *run = NULL;
    if (!failure->is_kept) {
        all->missing[SHORT_DROPPED] += failure->rows;
        return DQ_OK;
    }
    DQ_TRY(history_load_run(all->history, failure->run, HISTORY_ROWS, &run, all->err));
    all->run = run;
    all->rule = failure->rule;
    dq_status status = write_run(all, failure);
    run_free(run);
    return status;
}

static void describe(const struct collection *all, const char *rule, struct buffer *out)
{
    buffer_printf(out, "%s of the ", format_count(all->rows).text);
    format_counted(out, all->wanted, "row", "rows");
    if (json_object_size(all->rules) > 1)
        buffer_printf(out, " failing %zu rules", json_object_size(all->rules));
    else
        buffer_printf(out, " failing %s", rule);
    if (json_object_size(all->partitions) > 1)
        buffer_printf(out, " in %s partitions",
                      format_count((int64_t)json_object_size(all->partitions)).text);
    size_t start = out->size;
    for (enum shortfall why = 0; why < SHORT_COUNT; why++) {
        if (all->missing[why] > 0)
            buffer_printf(out, "%s%s missing: %s", out->size > start ? "; " : " (",
                          format_count(all->missing[why]).text,
                          shortfalls[why] ? shortfalls[why] : all->unread.message);
    }
    buffer_puts(out, out->size > start ? ")" : "");
}

static dq_status collect(struct collection *all, const struct rows_request *request,
                         struct buffer *said)
{
    DQ_TRY(find_failures(all, request));
    const struct failure *failures = (const struct failure *)all->failures.data;
    size_t count = all->failures.size / sizeof *failures;
    if (count == 0)
        return dq_fail(all->err, "There are no failing rows to export.");
    for (size_t i = 0; i < count; i++) {
        if (failures[i].is_kept)
            DQ_TRY(add_columns(all, &failures[i]));
    }
    write_header(all);
    for (size_t i = 0; i < count; i++) {
        DQ_TRY(progress_begin_part(all->progress, i, count, all->err));
        DQ_TRY(write_failure(all, &failures[i]));
    }
    describe(all, failures[0].rule, said);
    return DQ_OK;
}

dq_status export_failing_rows(struct history *history, const struct rows_request *request,
                              struct progress *progress, struct export_file *file,
                              struct buffer *said, struct dq_error *err)
{
    struct collection all = {.history = history, .progress = progress, .file = file, .err = err};
    all.taken = arena_keep(&all.arena, json_object());
    all.rules = arena_keep(&all.arena, json_object());
    all.partitions = arena_keep(&all.arena, json_object());
    all.columns = arena_keep(&all.arena, json_object());
    dq_status status = collect(&all, request, said);
    buffer_free(&all.failures);
    arena_free(&all.arena);
    return status;
}
