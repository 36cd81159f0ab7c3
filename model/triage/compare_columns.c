/* The columns that differ between two runs, the most changed first. */
#include <math.h>
#include <stdlib.h>

#include "model/run/origin.h"
#include "model/triage/compare.h"
#include "model/triage/observe.h"
#include "model/watch/judge.h"

/* Above any shift's rank. */
enum { RANK_OF_LAYOUT = 4 };

static bool same_profile(const struct column_profile *a, const struct column_profile *b)
{
    return a->nulls == b->nulls && dq_json_same(a->min, b->min) && dq_json_same(a->max, b->max);
}

/* Another tool's run may name columns, and knows nothing else of them. */
static bool is_profiled(const struct run *run)
{
    return run->n_columns > 0 && !run_is_of_other_tool(run);
}

static bool is_measured(const struct run *run)
{
    return run->measures && run->measures->is_whole;
}

static bool is_under_repair(const struct comparison *all, const char *column)
{
    for (size_t i = 0; all->same_partition && i < all->n_rules - all->n_quiet; i++) {
        const struct rule_change *rule = &all->rules[i];
        if (rule_reads(rule->before ? rule->before : rule->after, column))
            return true;
    }
    return false;
}

/* What a sample can miss: the first null, or one value far from all the others. */
static bool has_outlier(const struct column_profile *a, const struct column_profile *b)
{
    double min[] = {dq_json_to_double(a->min), dq_json_to_double(b->min)};
    double max[] = {dq_json_to_double(a->max), dq_json_to_double(b->max)};
    double narrow = fmin(max[0] - min[0], max[1] - min[1]);
    return (a->nulls == 0) != (b->nulls == 0) ||
           fmax(max[0] - min[0], max[1] - min[1]) > 4 * narrow;
}

static dq_status weigh(struct arena *arena, const struct comparison *all,
                       struct column_change *change, struct dq_error *err)
{
    struct column_shift shift = {0};
    bool are_measured = is_measured(all->before) && is_measured(all->after);
    change->rank = RANK_OF_LAYOUT;
    change->shows_bounds = true;
    if (!change->before || !text_equal(change->before->type, change->after->type))
        return DQ_OK;
    if (are_measured && !comparison_has_same_rows(all)) {
        struct observation before = observe_label(all->before->partition, all->before->measures);
        struct observation after = observe_label(all->after->partition, all->after->measures);
        DQ_TRY(column_shift_find(arena, &before, &after, change->name, &shift, err));
    }
    /* Extremes and counts of nulls differ by chance between any two sets of rows. */
    change->shows_bounds =
        !same_profile(change->before, change->after) &&
        (!are_measured || comparison_has_same_rows(all) || is_under_repair(all, change->name) ||
         (!shift.words && has_outlier(change->before, change->after)));
    change->shift = shift.words;
    change->rank = shift.words ? shift.rank : 0;
    return DQ_OK;
}

/* Where a partition has no shift at all, it was edited here and there, and each edit is of
 * interest. */
static void drop_unchanged(struct comparison *all)
{
    bool is_edit = all->same_partition;
    size_t count = 0;
    for (size_t i = 0; i < all->n_columns; i++)
        is_edit &= !all->columns[i].shift;
    for (size_t i = 0; i < all->n_columns; i++) {
        struct column_change change = all->columns[i];
        change.shows_bounds =
            change.shows_bounds || (is_edit && !same_profile(change.before, change.after));
        if (change.shift || change.shows_bounds)
            all->columns[count++] = change;
    }
    all->n_columns = count;
}

static int compare_ranks(const void *a, const void *b)
{
    const struct column_change *x = a, *y = b;
    if (x->rank != y->rank)
        return x->rank > y->rank ? -1 : 1;
    return (x->position > y->position) - (x->position < y->position);
}

dq_status comparison_find_columns(struct arena *arena, struct comparison *all, struct dq_error *err)
{
    const struct run *before = all->before, *after = all->after;
    if (!is_profiled(before) || !is_profiled(after))
        return DQ_OK;
    all->columns = ARENA_NEW(arena, struct column_change, before->n_columns + after->n_columns);
    struct column_profile *recorded = ARENA_NEW(arena, struct column_profile, after->n_columns);
    if (!all->columns || !recorded)
        return dq_no_memory(err);
    for (size_t i = 0; i < after->n_columns; i++) {
        struct column_profile *now = &recorded[i];
        *now = after->columns[i];
        DQ_TRY(run_value_as_recorded(arena, &now->min, err));
        DQ_TRY(run_value_as_recorded(arena, &now->max, err));
        struct column_change *change = &all->columns[all->n_columns];
        *change = (struct column_change){.name = now->name,
                                         .before = run_find_column(before, now->name),
                                         .after = now,
                                         .position = i};
        DQ_TRY(weigh(arena, all, change, err));
        all->n_columns++;
    }
    drop_unchanged(all);
    for (size_t i = 0; i < before->n_columns; i++) {
        const struct column_profile *was = &before->columns[i];
        if (!run_find_column(after, was->name))
            all->columns[all->n_columns++] =
                (struct column_change){.name = was->name,
                                       .before = was,
                                       .rank = RANK_OF_LAYOUT,
                                       .position = after->n_columns + i};
    }
    qsort(all->columns, all->n_columns, sizeof *all->columns, compare_ranks);
    return DQ_OK;
}
