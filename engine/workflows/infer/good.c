/* Which partitions are fit to learn from, by what the history says of them. */
#include <inttypes.h>

#include "engine/workflows/infer/study.h"
#include "model/base/members.h"
#include "model/triage/label.h"

struct choice {
    struct study *study;
    struct buffer partitions; /* of struct good_partition */
    struct buffer steps;
    bool takes_warned;
};

static struct lasting_change *choice_steps(const struct choice *choice, size_t *count)
{
    *count = choice->steps.size / sizeof(struct lasting_change);
    return (void *)choice->steps.data;
}

static size_t choice_count(const struct choice *choice)
{
    return choice->partitions.size / sizeof(struct good_partition);
}

/* OMISSIONS if there is no reason. */
static enum omission why_omitted(const struct choice *choice, const struct partition_state *state)
{
    struct time_span span;
    if (state->mark == MARK_WAIVED)
        return OMITTED_WAIVED;
    if (state->mark >= MARK_ROWS_LOST || state->status == RUN_FAILED || state->status == RUN_ERROR)
        return OMITTED_FAILING;
    if (state->thin)
        return OMITTED_THIN;
    if (state->partial || state->rows < 0 || !run_succeeded(state->status))
        return OMITTED_PARTIAL;
    if (state->is_shared || state->overtaken ||
        (label_span(state->label, &span) && span_is_range(span)))
        return OMITTED_SHARED;
    if (json_array_size(state->anomalies) > 0)
        return OMITTED_ANOMALOUS;
    return state->status == RUN_WARNED && !choice->takes_warned ? OMITTED_WARNED : OMISSIONS;
}

static void offer(struct choice *choice, const struct partition_state *state)
{
    enum omission why = why_omitted(choice, state);
    struct good_partition good = {.label = state->label, .run = state->run, .rows = state->rows};
    if (why == OMISSIONS)
        buffer_append(&choice->partitions, &good, sizeof good);
    else
        choice->study->omitted[why]++;
    for (size_t i = 0; i < json_array_size(state->anomalies); i++) {
        const json_t *anomaly = json_array_get(state->anomalies, i);
        struct lasting_change step = {member_text(anomaly, "column"), state->label,
                                      choice_count(choice),
                                      .is_waived = state->mark == MARK_WAIVED};
        if (json_is_true(dq_json_member(anomaly, "lasting")))
            buffer_append(&choice->steps, &step, sizeof step);
    }
}

/* A warning that most partitions have is no sign of a bad one. */
static void offer_all(struct choice *choice, const struct partition_list *states)
{
    size_t warned = 0;
    for (size_t i = 0; i < states->count; i++)
        warned += states->items[i].status == RUN_WARNED;
    choice->takes_warned = 2 * warned > states->count;
    for (size_t i = 0; i < states->count; i++)
        offer(choice, &states->items[i]);
}

/* `seen` has the hashes of the data that newer runs had. */
static dq_status add_run_state(struct study *study, const struct run *run, json_t *seen,
                               struct partition_list *out)
{
    const char *hash = run->source.hash;
    if (hash && json_object_get(seen, hash))
        return DQ_OK;
    if (hash)
        DQ_TRY(dq_json_put(seen, hash, json_true(), study->err));
    out->count++;
    *--out->items = (struct partition_state){
        .label = arena_printf(&study->arena, "run %" PRId64, run->id),
        .run = run->id,
        .status = run->status,
        .partial = run->partial,
        .rows = run->rows,
        .anomalies = arena_keep(&study->arena, json_incref(run->anomalies))};
    return out->items->label && (out->items->anomalies || !run->anomalies)
               ? DQ_OK
               : dq_no_memory(study->err);
}

/* An asset without partitions has its runs on different data in their place, oldest first. */
static dq_status list_runs(struct study *study, struct partition_list *out)
{
    struct history *history = study->request->history;
    struct run_filter filter = {
        .asset = study->request->range.asset, .one_partition = true, .limit = LEARN_MOST};
    struct run_list runs;
    DQ_TRY(history_runs(history, &study->arena, &filter, &runs, study->err));
    struct partition_state *states = ARENA_NEW(&study->arena, struct partition_state, runs.count);
    json_t *seen = arena_keep(&study->arena, json_object());
    if (!states || !seen)
        return dq_no_memory(study->err);
    *out = (struct partition_list){states + runs.count, 0};
    for (size_t i = 0; i < runs.count; i++) {
        struct run *run = NULL;
        DQ_TRY(history_load_run(history, runs.items[i].id, HISTORY_HEADER, &run, study->err));
        dq_status rc = add_run_state(study, run, seen, out);
        run_free(run);
        DQ_TRY(rc);
    }
    return DQ_OK;
}

static dq_status list_partitions(struct choice *choice)
{
    struct study *study = choice->study;
    struct range_survey survey;
    DQ_TRY(history_survey(study->request->history, &study->arena, &study->request->range, &survey,
                          study->err));
    struct partition_list states = survey.partitions;
    if (states.count > 0 && !states.items[0].label) {
        states = (struct partition_list){states.items + 1, states.count - 1};
        if (states.count == 0)
            DQ_TRY(list_runs(study, &states));
    }
    offer_all(choice, &states);
    DQ_TRY(buffer_status(&choice->steps, study->err));
    size_t count = choice_count(choice), n_steps = 0;
    size_t old = study->omitted[OMITTED_OLD] = count - DQ_MIN(count, LEARN_MOST);
    struct lasting_change *steps = choice_steps(choice, &n_steps);
    struct good_partition *all = (void *)arena_take_text(&study->arena, &choice->partitions);
    if (!all)
        return dq_no_memory(study->err);
    study->partitions = all + old;
    study->n_partitions = count - old;
    for (size_t i = 0; i < n_steps; i++)
        steps[i].next -= DQ_MIN(steps[i].next, old);
    return DQ_OK;
}

dq_status study_choose(struct study *study)
{
    struct choice choice = {.study = study};
    size_t n_steps = 0;
    dq_status rc = list_partitions(&choice);
    const struct lasting_change *steps = choice_steps(&choice, &n_steps);
    if (rc == DQ_OK)
        rc = study_drop_outliers(study, steps, n_steps);
    buffer_free(&choice.partitions);
    buffer_free(&choice.steps);
    return rc;
}
