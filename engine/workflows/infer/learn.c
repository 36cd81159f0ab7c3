#include "engine/workflows/infer/learn.h"

#include "engine/io/files.h"
#include "engine/workflows/infer/study.h"

static const char *const omissions[OMISSIONS] = {
    [OMITTED_FAILING] = "failing",
    [OMITTED_WAIVED] = "waived",
    [OMITTED_THIN] = "thin",
    [OMITTED_PARTIAL] = "not wholly checked",
    [OMITTED_WARNED] = "warned",
    [OMITTED_ANOMALOUS] = "anomalous",
    [OMITTED_UNLIKE] = "far from the others",
    [OMITTED_SHARED] = "in a backfill or a range",
    [OMITTED_FAILING_NOW] = "failing the present schema",
    [OMITTED_OLD] = "older than the last 1,000",
};

/* "3 failing, 1 thin"; empty if none was left out, and NULL if memory runs out. */
static const char *describe_omitted(struct study *study)
{
    struct buffer text = {0};
    for (size_t i = 0; i < OMISSIONS; i++) {
        if (study->omitted[i] > 0)
            buffer_printf(&text, "%s%s %s", text.size ? ", " : "",
                          format_count((int64_t)study->omitted[i]).text, omissions[i]);
    }
    return arena_take_text(&study->arena, &text);
}

static dq_status demand_enough(struct study *study)
{
    const struct label_range *range = &study->request->range;
    size_t count = study_count(study);
    if (count >= LEARN_FEWEST)
        return DQ_OK;
    const char *omitted = describe_omitted(study);
    if (!omitted)
        return dq_no_memory(study->err);
    return dq_fail(study->err, "%s has %zu good partition%s%s, and it takes %d to learn from%s%s",
                   range->asset, count, count == 1 ? "" : "s",
                   range->first || range->last ? " in that range" : "", LEARN_FEWEST,
                   *omitted ? "; left out: " : "", omitted);
}

/* Its file as it is now, which may have rules and sensitive columns that no run has seen. */
static dq_status load_schema_of(struct study *study, const struct run *run)
{
    struct request request;
    DQ_TRY(request_of_run(&study->arena, run, &request, study->err));
    const char *path = request.schema_path;
    bool is_gone = path && path_is_gone(path);
    if (!path || is_gone || path_is_stream(path))
        request = (struct request){.schema = run->schema, .dialect = "native"};
    if (is_gone)
        DQ_TRY(study_note(study, arena_printf(&study->arena,
                                              "the schema file %s is gone: added to the schema "
                                              "recorded with run %lld",
                                              path, (long long)run->id)));
    return validate_load_schema(&request, &study->schema, study->err);
}

static dq_status load_present_schema(struct study *study)
{
    const struct learn_request *request = study->request;
    struct run *run = NULL;
    int64_t id = 0;
    DQ_TRY(history_newest_schema_run(request->history, request->range.asset, &id, study->err));
    if (id != 0)
        DQ_TRY(history_load_run(request->history, id, HISTORY_SUMMARY, &run, study->err));
    dq_status rc = run && run->schema ? load_schema_of(study, run)
                                      : dq_fail(study->err, "no run of %s has a schema to add to",
                                                request->range.asset);
    run_free(run);
    return rc;
}

static const char *describe_unread(struct study *study, size_t unread)
{
    return arena_printf(
        &study->arena,
        "%zu of them cannot be read again as they were validated: their counts, ranges and samples "
        "are from the history, and the checks were not run on them",
        unread);
}

/* The sum comes before the notes that were made on the way. */
static dq_status sum_up(struct study *study, struct learned *out)
{
    struct witnesses good = {0};
    size_t count = 0, unread = 0;
    const struct proposal *proposals = study_proposals(study, &count);
    const char *omitted = describe_omitted(study);
    json_t *earlier = study->notes;
    if (!omitted)
        return dq_no_memory(study->err);
    for (size_t i = 0; i < count; i++)
        out->checks += !proposals[i].is_dropped;
    for (size_t i = 0; i < study->n_partitions; i++) {
        if (study->partitions[i].is_left_out)
            continue;
        witnesses_add(&good, &study->partitions[i]);
        unread += !study->partitions[i].was_read;
    }
    out->partitions = good.count;
    study->notes = out->notes;
    DQ_TRY(study_note(
        study, arena_printf(&study->arena, "Learned %zu check%s from %s good partitions, %s to %s.",
                            out->checks, out->checks == 1 ? "" : "s",
                            format_count((int64_t)good.count).text, good.first, good.last)));
    if (unread > 0)
        DQ_TRY(study_note(study, describe_unread(study, unread)));
    if (*omitted)
        DQ_TRY(study_note(study, arena_printf(&study->arena, "partitions left out: %s", omitted)));
    if (study->has_learned_before)
        DQ_TRY(study_note(study, "the checks that were learned before stay as they are; remove one "
                                 "from the schema to learn it again"));
    return json_array_extend(out->notes, earlier) == 0 ? DQ_OK : dq_no_memory(study->err);
}

static dq_status learn(struct study *study, struct arena *arena, struct learned *out)
{
    json_t *schema = NULL;
    study->notes = arena_keep(&study->arena, json_array());
    if (!study->notes || !(out->notes = arena_keep(arena, json_array())))
        return dq_no_memory(study->err);
    DQ_TRY(study_choose(study));
    DQ_TRY(demand_enough(study));
    DQ_TRY(load_present_schema(study));
    DQ_TRY(study_gather(study));
    DQ_TRY(demand_enough(study));
    DQ_TRY(study_propose(study));
    dq_status rc = study_try(study, &schema);
    out->schema = arena_keep(arena, schema);
    DQ_TRY(rc);
    return out->schema ? sum_up(study, out) : dq_no_memory(study->err);
}

dq_status learn_schema(const struct learn_request *request, struct arena *arena,
                       struct learned *out, struct dq_error *err)
{
    struct study study = {.request = request, .err = err};
    size_t count = 0;
    *out = (struct learned){0};
    dq_status rc = learn(&study, arena, out);
    struct studied_column **columns = study_columns(&study, &count);
    for (size_t i = 0; i < count; i++)
        key_table_free(&columns[i]->values);
    buffer_free(&study.columns);
    buffer_free(&study.proposals);
    schema_free(study.schema);
    arena_free(&study.arena);
    return rc;
}
