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

/* An asset without partitions has in their place the newest run on each data, oldest first. */
static dq_status take_distinct_runs(struct study *study, struct partition_list *out)
{
    struct partition_list runs;
    json_t *seen = arena_keep(&study->arena, json_object());
    DQ_TRY(history_runs_as_partitions(study->request->history, &study->arena,
                                      study->request->range.asset, LEARN_MOST, &runs, study->err));
    *out = (struct partition_list){runs.items + runs.count, 0};
    for (size_t i = runs.count; i-- > 0;) {
        struct partition_state run = runs.items[i];
        const char *data = arena_printf(&study->arena, "%" PRIx64, run.data);
        if (!data || !(run.label = arena_printf(&study->arena, "run %" PRId64, run.run)))
            return dq_no_memory(study->err);
        if (run.data && json_object_get(seen, data))
            continue;
        DQ_TRY(dq_json_put(seen, data, json_true(), study->err));
        *--out->items = run;
        out->count++;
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
            DQ_TRY(take_distinct_runs(study, &states));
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
