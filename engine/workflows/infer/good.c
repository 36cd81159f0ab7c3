/* Which partitions are fit to learn from, by what the history says of them. */
#include <inttypes.h>
#include <math.h>

#include "db/measures.h"
#include "engine/workflows/infer/study.h"
#include "model/base/members.h"
#include "model/triage/label.h"

enum { UNJUDGED = 7 }; /* an asset's first partitions, which had no baseline */

/* A change that stayed. The anomalies tell of it only until they take it for the new level. */
struct step {
    const char *column; /* NULL for the table */
    const char *label;
    size_t next; /* the position of the first good partition after it */
    bool is_waived;
};

struct choice {
    struct study *study;
    struct buffer partitions; /* of struct good_partition */
    struct buffer steps;
    bool takes_warned;
};

static struct step *choice_steps(const struct choice *choice, size_t *count)
{
    *count = choice->steps.size / sizeof(struct step);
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
    if (state->partial || state->rows < 0 ||
        (state->status != RUN_PASSED && state->status != RUN_WARNED))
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
        struct step step = {member_text(anomaly, "column"), state->label, choice_count(choice),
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
    struct step *steps = choice_steps(choice, &n_steps);
    struct good_partition *all = (void *)arena_take_text(&study->arena, &choice->partitions);
    if (!all)
        return dq_no_memory(study->err);
    study->partitions = all + old;
    study->n_partitions = count - old;
    for (size_t i = 0; i < n_steps; i++)
        steps[i].next -= DQ_MIN(steps[i].next, old);
    return DQ_OK;
}

/* --- What the anomalies did not report, or no longer */

static bool is_accepted(const struct choice *choice, const char *column, size_t position)
{
    size_t count = 0;
    const struct step *steps = choice_steps(choice, &count);
    while (count-- > 0) {
        if (steps[count].next <= position && text_equal(steps[count].column, column))
            return steps[count].is_waived;
    }
    return false;
}

static bool is_rated_unusual(const struct rating ratings[RATINGS])
{
    bool is_unusual = false;
    for (size_t i = 0; i < RATINGS; i++)
        is_unusual |= ratings[i].state != RATING_USUAL;
    return is_unusual;
}

static dq_status read_measures(struct choice *choice, size_t position)
{
    static const struct measures none;
    struct study *study = choice->study;
    struct good_partition *partition = &study->partitions[position];
    struct measures *measures = NULL;
    DQ_TRY(progress_check(study->request->progress, study->err));
    DQ_TRY(stored_measures_read(study->request->history, &study->arena, partition->run, &measures,
                                study->err));
    partition->recorded = measures ? measures : &none;
    bool is_unusual =
        is_rated_unusual(partition->recorded->ratings) && !is_accepted(choice, NULL, position);
    for (size_t i = 0; i < partition->recorded->n_columns; i++) {
        const struct column_measures *column = &partition->recorded->columns[i];
        is_unusual |=
            is_rated_unusual(column->ratings) && !is_accepted(choice, column->name, position);
    }
    if (is_unusual)
        study_leave_out(study, partition, OMITTED_ANOMALOUS);
    return DQ_OK;
}

enum level { LEVEL_MEDIAN, LEVEL_TOP, LEVEL_NULLS, LEVELS };

/* NaN if it has none that can be compared. */
static double level_of(const struct good_partition *partition, const char *name, enum level level)
{
    const struct column_measures *column = measures_column(partition->recorded, name);
    if (!column || column->nulls < 0 || partition->rows == 0)
        return NAN;
    if (level == LEVEL_NULLS)
        return (double)column->nulls / (double)partition->rows;
    if (!column->has_quantiles || column->kind != VALUES_NUMBER || column->distinct <= 2)
        return NAN;
    return column->quantiles[level == LEVEL_MEDIAN ? MEDIAN : QUANTILE_HIGH];
}

/* A column's usual levels. */
struct yardstick {
    const char *column;
    struct bounds bounds[LEVELS];
};

static struct yardstick yardstick_of(const struct study *study, const char *column, size_t from,
                                     size_t end)
{
    struct yardstick yardstick = {.column = column};
    for (enum level level = 0; level < LEVELS; level++) {
        struct series series = {0};
        struct bounds *bounds = &yardstick.bounds[level];
        for (size_t i = from; i < end; i++) {
            if (!study->partitions[i].is_left_out)
                series_add(&series, level_of(&study->partitions[i], column, level));
        }
        *bounds = (struct bounds){.low = -INFINITY, .high = INFINITY};
        if (series.count < LEARN_FEWEST || series_is_monotone(&series))
            continue;
        *bounds = bounds_around_size(&series);
        bounds_widen(bounds, level == LEVEL_NULLS ? 0.1 : fabs(series_median(&series)) / 5);
    }
    return yardstick;
}

static bool is_unlike(const struct yardstick *yardstick, const struct good_partition *partition)
{
    for (enum level level = 0; level < LEVELS; level++) {
        double value = level_of(partition, yardstick->column, level);
        if (value < yardstick->bounds[level].low || value > yardstick->bounds[level].high)
            return true;
    }
    return false;
}

/* Until someone waives a step, what is still like it is not good. */
static dq_status follow_step(struct study *study, const struct step *step)
{
    if (step->next == 0)
        return DQ_OK;
    if (step->column && !step->is_waived) {
        struct yardstick before = yardstick_of(study, step->column, 0, step->next);
        for (size_t i = step->next;
             i < study->n_partitions && is_unlike(&before, &study->partitions[i]); i++)
            study_leave_out(study, &study->partitions[i], OMITTED_UNLIKE);
    }
    /* Not in the anomaly's words, which may quote a column that has become sensitive since. */
    return study_note(
        study, arena_printf(
                   &study->arena,
                   "%s had changed for good by %s; to learn its new level alone, start after that",
                   step->column ? step->column : "the table", step->label));
}

static void judge_first(struct study *study)
{
    size_t count = DQ_MIN(study->n_partitions, UNJUDGED);
    const struct measures *columns = count > 0 ? study->partitions[count - 1].recorded : NULL;
    for (size_t c = 0; columns && c < columns->n_columns; c++) {
        struct yardstick later =
            yardstick_of(study, columns->columns[c].name, count, study->n_partitions);
        for (size_t i = 0; i < count; i++) {
            if (is_unlike(&later, &study->partitions[i]))
                study_leave_out(study, &study->partitions[i], OMITTED_UNLIKE);
        }
    }
}

dq_status study_choose(struct study *study)
{
    struct choice choice = {.study = study};
    size_t n_steps = 0;
    dq_status rc = list_partitions(&choice);
    for (size_t i = 0; rc == DQ_OK && i < study->n_partitions; i++)
        rc = read_measures(&choice, i);
    const struct step *steps = choice_steps(&choice, &n_steps);
    for (size_t i = 0; rc == DQ_OK && i < n_steps; i++)
        rc = follow_step(study, &steps[i]);
    if (rc == DQ_OK)
        judge_first(study);
    buffer_free(&choice.partitions);
    buffer_free(&choice.steps);
    return rc;
}
