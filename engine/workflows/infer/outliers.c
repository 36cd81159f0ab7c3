/* Faults that the anomalies did not report, or report no longer, by the recorded measures. */
#include <math.h>

#include "db/measures.h"
#include "engine/workflows/infer/study.h"

enum {
    UNJUDGED = 7,    /* an asset's first partitions, which had no baseline */
    GROSS_FACTOR = 8 /* by which a median is off only if its unit is */
};

static bool is_accepted(const struct lasting_change *steps, size_t count, const char *column,
                        size_t position)
{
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

static dq_status read_measures(struct study *study, const struct lasting_change *steps,
                               size_t n_steps, size_t position)
{
    static const struct measures none;
    struct good_partition *partition = &study->partitions[position];
    struct measures *measures = NULL;
    DQ_TRY(progress_check(study->request->progress, study->err));
    DQ_TRY(stored_measures_read(study->request->history, &study->arena, partition->run, &measures,
                                study->err));
    partition->recorded = measures ? measures : &none;
    bool is_unusual = is_rated_unusual(partition->recorded->ratings) &&
                      !is_accepted(steps, n_steps, NULL, position);
    for (size_t i = 0; i < partition->recorded->n_columns; i++) {
        const struct column_measures *column = &partition->recorded->columns[i];
        is_unusual |= is_rated_unusual(column->ratings) &&
                      !is_accepted(steps, n_steps, column->name, position);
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

static void find_levels(const struct study *study, const char *column, enum level level,
                        size_t from, size_t end, struct series *out)
{
    out->count = 0;
    for (size_t i = from; i < end; i++) {
        if (!study->partitions[i].is_left_out)
            series_add(out, level_of(&study->partitions[i], column, level));
    }
    if (out->count < LEARN_FEWEST || series_is_monotone(out))
        out->count = 0;
}

static struct yardstick yardstick_of(const struct study *study, const char *column, size_t from,
                                     size_t end)
{
    struct yardstick yardstick = {.column = column};
    for (enum level level = 0; level < LEVELS; level++) {
        struct series series;
        struct bounds *bounds = &yardstick.bounds[level];
        find_levels(study, column, level, from, end, &series);
        *bounds = (struct bounds){.low = -INFINITY, .high = INFINITY};
        if (series.count == 0)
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
static void follow_step(struct study *study, const struct lasting_change *step)
{
    if (!step->column || step->is_waived)
        return;
    struct yardstick before = yardstick_of(study, step->column, 0, step->next);
    for (size_t i = step->next;
         i < study->n_partitions && is_unlike(&before, &study->partitions[i]); i++)
        study_leave_out(study, &study->partitions[i], OMITTED_UNLIKE);
}

/* Each column's last, and not in the anomaly's words: those may quote a column that has become
 * sensitive since. */
static dq_status note_steps(struct study *study, const struct lasting_change *steps, size_t count)
{
    json_t *noted = arena_keep(&study->arena, json_object());
    for (size_t i = count; i-- > 0;) {
        const char *name = steps[i].column ? steps[i].column : "the table";
        if (steps[i].next == 0 || json_object_get(noted, name))
            continue;
        DQ_TRY(dq_json_put(noted, name, json_true(), study->err));
        DQ_TRY(study_note(
            study,
            arena_printf(
                &study->arena,
                "a change of %s had lasted by %s; to learn the new level alone, start after that",
                name, steps[i].label)));
    }
    return DQ_OK;
}

/* One such fault in a baseline hides the next from the anomalies. It has to be off at its top too,
 * since the median of a column that straddles zero can be any multiple of itself. */
static void judge_gross(struct study *study, const char *column)
{
    double least[LEVEL_TOP + 1] = {0}, greatest[LEVEL_TOP + 1] = {0};
    for (enum level level = 0; level <= LEVEL_TOP; level++) {
        struct series series;
        find_levels(study, column, level, 0, study->n_partitions, &series);
        series_trimmed(&series, &least[level], &greatest[level]);
    }
    for (size_t i = 0; i < study->n_partitions; i++) {
        bool is_off = true;
        for (enum level level = 0; level <= LEVEL_TOP; level++) {
            double value = level_of(&study->partitions[i], column, level);
            is_off &= least[level] > 0 && (value > greatest[level] * GROSS_FACTOR ||
                                           value < least[level] / GROSS_FACTOR);
        }
        if (is_off)
            study_leave_out(study, &study->partitions[i], OMITTED_UNLIKE);
    }
}

static void judge_first(struct study *study, const char *column)
{
    size_t count = DQ_MIN(study->n_partitions, UNJUDGED);
    struct yardstick later = yardstick_of(study, column, count, study->n_partitions);
    for (size_t i = 0; i < count; i++) {
        if (is_unlike(&later, &study->partitions[i]))
            study_leave_out(study, &study->partitions[i], OMITTED_UNLIKE);
    }
}

static void judge_columns(struct study *study)
{
    const struct measures *last =
        study->n_partitions > 0 ? study->partitions[study->n_partitions - 1].recorded : NULL;
    for (size_t i = 0; last && i < last->n_columns; i++) {
        judge_gross(study, last->columns[i].name);
        judge_first(study, last->columns[i].name);
    }
}

dq_status study_drop_outliers(struct study *study, const struct lasting_change *steps,
                              size_t n_steps)
{
    for (size_t i = 0; i < study->n_partitions; i++)
        DQ_TRY(read_measures(study, steps, n_steps, i));
    for (size_t i = 0; i < n_steps; i++)
        follow_step(study, &steps[i]);
    judge_columns(study);
    return note_steps(study, steps, n_steps);
}
