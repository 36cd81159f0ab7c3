/* Comparing two runs, and adding comparisons up. */
#include "model/triage/compare.h"

#include <stdlib.h>

#include "model/base/members.h"
#include "model/run/inputs.h"
#include "model/run/rule_match.h"
#include "model/triage/fates.h"
#include "model/triage/losses.h"

static bool lookups_changed(const struct run *before, const struct run *after)
{
    const json_t *lookups = dq_json_member(before->extra, "lookups");
    for (size_t i = 0; i < json_array_size(lookups); i++) {
        const char *rule = member_text(json_array_get(lookups, i), "rule");
        const struct rule_result *now = rule ? run_find_rule(after, rule) : NULL;
        if (now && now->status != RULE_SKIPPED &&
            run_lookup_hash(before, rule) != run_lookup_hash(after, rule))
            return true;
    }
    return false;
}

static enum answer data_changed(const struct run *before, const struct run *after)
{
    if (run_data_hash(before) && run_data_hash(after))
        return text_equal(run_data_hash(before), run_data_hash(after)) ? ANSWER_NO : ANSWER_YES;
    bool counted = before->rows != COUNT_UNKNOWN && after->rows != COUNT_UNKNOWN &&
                   run_filter_hash(before) == run_filter_hash(after);
    return counted && before->rows != after->rows ? ANSWER_YES : ANSWER_UNKNOWN;
}

static dq_status compare_schemas(struct arena *arena, struct comparison *all, struct dq_error *err)
{
    bool is_same = false;
    if (!all->before->schema || !all->after->schema)
        return DQ_OK;
    DQ_TRY(run_has_schema_of(arena, all->after, all->before, &is_same, err));
    all->schema_changed = is_same ? ANSWER_NO : ANSWER_YES;
    return DQ_OK;
}

static bool breaks(const struct rule_result *rule)
{
    return rule && rule_broken(rule->status);
}

/* Whether nothing but the schema can have changed a verdict. */
static bool has_same_inputs(const struct comparison *all)
{
    return comparison_has_same_rows(all) && !all->lookups_changed;
}

/* A rule that one run lacks was added or removed, unless it comes and goes with the data. */
static bool was_edited(const struct comparison *all, const struct rule_change *rule, bool redefined)
{
    if (all->schema_changed == ANSWER_NO)
        return false;
    bool fails_less = !rule->after || rule->failed_after < rule->failed_before ||
                      rule->after->status == RULE_PASSED;
    bool ran = !rule->after || rule->after->status != RULE_SKIPPED;
    if (has_same_inputs(all) && breaks(rule->before) && ran && fails_less)
        return true;
    if (rule->before && rule->after)
        return redefined;
    const struct run *lacking = rule->before ? all->after : all->before;
    return !rule_is_extra_column(rule->id) || !run_forbids_extra_columns(lacking);
}

static bool was_skipped(const struct rule_result *rule)
{
    return rule && rule->status == RULE_SKIPPED;
}

/* Whether rows that failed may have left the data, or become null, instead of being mended. */
static bool may_have_lost_rows(const struct comparison *all, const struct rule_change *rule)
{
    if (!all->same_partition || comparison_has_same_rows(all))
        return false;
    if (rule->fates[FATE_GONE].count > 0)
        return true;
    if (all->rows_before == COUNT_UNKNOWN || all->rows_after == COUNT_UNKNOWN)
        return rule->failed_before > 0;
    struct rule_result failed = *rule->before;
    failed.status = RULE_FAILED; /* a warning's rows can be lost too */
    struct loss_step before = {
        .run = all->before, .extra_copies = all->extra_copies[0], .rule = &failed};
    bool is_followed = rule->after && rule->has_fates && !rule->fates[FATE_GONE].open_ended;
    struct loss loss =
        loss_after(loss_after(NO_LOSS, &before),
                   &(struct loss_step){.run = all->after,
                                       .extra_copies = all->extra_copies[1],
                                       .rule = rule->after,
                                       .earlier_run = is_followed ? rule->after->followed : 0,
                                       .was_failing = true,
                                       .failed_before = failed.failed});
    return loss_rows(&loss) > 0;
}

static double failure_rate(const struct rule_result *rule, const struct run *run)
{
    int64_t of = rule->tested > 0 ? rule->tested : run->rows;
    return (double)rule->failed / (double)(of > 0 ? of : 1);
}

/* Of a rule that ran on both sides, unedited. */
static enum change judge_change(const struct comparison *all, const struct rule_change *rule)
{
    if (!breaks(rule->before))
        return breaks(rule->after) ? CHANGE_NEW : CHANGE_UNCHANGED;
    if (!breaks(rule->after))
        return rule->failed_after > 0 || may_have_lost_rows(all, rule) ? CHANGE_IMPROVED
                                                                       : CHANGE_FIXED;
    if (rule->failed_before == COUNT_UNKNOWN || rule->failed_after == COUNT_UNKNOWN)
        return CHANGE_UNCHANGED;
    double before = (double)rule->failed_before, after = (double)rule->failed_after;
    if (!all->same_partition) {
        before = failure_rate(rule->before, all->before);
        after = failure_rate(rule->after, all->after);
    }
    return after < before ? CHANGE_IMPROVED : after > before ? CHANGE_WORSE : CHANGE_UNCHANGED;
}

static struct rule_presence presence_of(const struct rule_result *rule)
{
    return (struct rule_presence){.exists = rule,
                                  .ran = rule && !was_skipped(rule),
                                  .is_partial = rule && rule_is_unjudged(rule),
                                  .failed = rule && rule->status == RULE_FAILED,
                                  .warned = rule && rule->status == RULE_WARNED};
}

static dq_status add_rule(struct arena *arena, struct comparison *all,
                          const struct key_pool *broken, const char *id,
                          const struct rule_result *before, const struct rule_result *after,
                          bool redefined, struct dq_error *err)
{
    struct rule_change *rule = &all->rules[all->n_rules++];
    *rule = (struct rule_change){.id = id,
                                 .change = CHANGE_NOT_COMPARED,
                                 .before = before,
                                 .after = after,
                                 .failed_before = before ? before->failed : COUNT_UNKNOWN,
                                 .failed_after = after ? after->failed : COUNT_UNKNOWN,
                                 .sides = {presence_of(before), presence_of(after)}};
    if (!run_finished(all->before->status) || !run_finished(all->after->status))
        return DQ_OK;
    bool left_out = (!before && all->before->partial) || (!after && all->after->partial);
    if (was_edited(all, rule, redefined) && !(left_out && all->schema_changed == ANSWER_UNKNOWN)) {
        rule->change = CHANGE_RULE_CHANGED;
        return DQ_OK;
    }
    if (was_skipped(before) || was_skipped(after) || (left_out && !rule_is_extra_column(rule->id)))
        return DQ_OK;
    if (fates_obstacle(all, rule) == OBSTACLE_NONE)
        DQ_TRY(fates_follow(arena, all, broken, rule, err));
    rule->change = judge_change(all, rule);
    rule->quiet = !breaks(before) && !breaks(after);
    return DQ_OK;
}

/* Stable, so that rules of one kind keep the schema's order. */
static dq_status sort_rules(struct arena *arena, struct comparison *all, struct dq_error *err)
{
    struct rule_change *sorted = ARENA_NEW(arena, struct rule_change, all->n_rules);
    if (!sorted)
        return dq_no_memory(err);
    enum { QUIET = CHANGE_NOT_COMPARED + 1 };
    size_t count = 0;
    for (int rank = 0; rank <= QUIET; rank++) {
        all->n_quiet = all->n_rules - count;
        for (size_t i = 0; i < all->n_rules; i++) {
            if (rank == (all->rules[i].quiet ? QUIET : (int)all->rules[i].change))
                sorted[count++] = all->rules[i];
        }
    }
    if (count > 0)
        memcpy(all->rules, sorted, count * sizeof *sorted);
    return DQ_OK;
}

static dq_status compare_rules(struct arena *arena, struct comparison *all, struct dq_error *err)
{
    const struct run *before = all->before, *after = all->after;
    struct rule_identity *old = rule_identities(arena, before),
                         *now = rule_identities(arena, after);
    all->rules = ARENA_NEW(arena, struct rule_change, before->n_rules + after->n_rules);
    if (!old || !now || !all->rules)
        return dq_no_memory(err);
    struct key_pool broken = {0};
    if (all->same_partition)
        DQ_TRY(fates_pool(arena, after, POOL_BROKEN, &broken, err));
    DQ_TRY(rules_match(old, before->n_rules, now, after->n_rules, err));
    for (size_t i = 0; i < after->n_rules; i++) {
        const struct rule_result *was =
            now[i].match == NO_MATCH ? NULL : &before->rules[now[i].match];
        bool redefined = was && definitions_differ(old[now[i].match].definition, now[i].definition);
        DQ_TRY(add_rule(arena, all, &broken, now[i].id, was, &after->rules[i], redefined, err));
    }
    for (size_t i = 0; i < before->n_rules; i++) {
        if (old[i].match == NO_MATCH)
            DQ_TRY(add_rule(arena, all, &broken, old[i].id, &before->rules[i], NULL, false, err));
    }
    return sort_rules(arena, all, err);
}

dq_status compare_runs(struct arena *arena, const struct run *before, const struct run *after,
                       struct comparison *out, struct dq_error *err)
{
    *out = (struct comparison){
        .before = before,
        .after = after,
        .pairs = 1,
        .same_partition = runs_share_partition(before, after),
        .data_changed = data_changed(before, after),
        .filter_changed = run_filter_hash(before) != run_filter_hash(after),
        .lookups_changed = lookups_changed(before, after),
        .extra_copies = {run_extra_copies(before), run_extra_copies(after)},
        .schema_changed = ANSWER_UNKNOWN,
        .rows_before = before->rows,
        .rows_after = after->rows,
    };
    DQ_TRY(compare_schemas(arena, out, err));
    DQ_TRY(compare_rules(arena, out, err));
    DQ_TRY(comparison_find_columns(arena, out, err));
    return comparison_annotate(arena, out, err);
}

static enum answer add_answers(enum answer a, enum answer b)
{
    return a == ANSWER_YES || b == ANSWER_YES ? ANSWER_YES : DQ_MAX(a, b);
}

/* "Fixed" only if every partition where the rule failed was fixed. */
static enum change add_changes(const struct rule_change *sum, const struct rule_change *one)
{
    if (sum->quiet || one->quiet || sum->change == one->change)
        return sum->quiet ? one->change : sum->change;
    if (sum->change == CHANGE_RULE_CHANGED || one->change == CHANGE_RULE_CHANGED)
        return CHANGE_RULE_CHANGED;
    if (sum->failed_before == COUNT_UNKNOWN || sum->failed_after == COUNT_UNKNOWN ||
        sum->sides[0].is_partial || sum->sides[1].is_partial ||
        DQ_MAX(sum->change, one->change) == CHANGE_NOT_COMPARED) {
        enum change first = DQ_MIN(sum->change, one->change);
        return first == CHANGE_FIXED ? CHANGE_IMPROVED : first == CHANGE_NEW ? CHANGE_WORSE : first;
    }
    if (sum->failed_after == sum->failed_before)
        return CHANGE_UNCHANGED;
    return sum->failed_after < sum->failed_before ? CHANGE_IMPROVED : CHANGE_WORSE;
}

/* A partition where the rule did not run leaves the others' counts standing. */
static void add_side(struct rule_presence *sum, int64_t *failed, struct rule_presence one,
                     int64_t one_failed)
{
    *failed = one.ran ? count_add(*failed, one_failed) : *failed;
    sum->exists |= one.exists;
    sum->ran |= one.ran;
    sum->is_partial |= one.is_partial;
    sum->failed += one.failed;
    sum->warned += one.warned;
}

static void add_rule_change(struct rule_change *sum, const struct rule_change *one)
{
    add_side(&sum->sides[0], &sum->failed_before, one->sides[0], one->failed_before);
    add_side(&sum->sides[1], &sum->failed_after, one->sides[1], one->failed_after);
    bool is_compared = one->change != CHANGE_NOT_COMPARED;
    /* It passes now, and is not known to have failed; a note names the partition. */
    if (!is_compared && one->sides[1].ran && !breaks(one->before) && !breaks(one->after))
        return;
    bool unfollowed =
        is_compared && ((!one->has_fates && !one->quiet) ||
                        (!sum->has_fates && !sum->quiet && sum->change != CHANGE_NOT_COMPARED));
    for (int fate = 0; fate < FATE_COUNT; fate++) {
        sum->fates[fate].count += one->fates[fate].count;
        sum->fates[fate].open_ended |= one->fates[fate].open_ended || unfollowed;
    }
    sum->has_fates |= one->has_fates;
    sum->change = add_changes(sum, one);
    sum->quiet &= one->quiet;
}

static struct rule_change *find_sum(struct comparison *summary, const char *id)
{
    for (size_t i = 0; i < summary->n_rules; i++) {
        if (strcmp(summary->rules[i].id, id) == 0)
            return &summary->rules[i];
    }
    return NULL;
}

static dq_status add_rule_changes(struct arena *arena, struct comparison *summary,
                                  const struct comparison *one, struct dq_error *err)
{
    struct rule_change *room =
        ARENA_NEW(arena, struct rule_change, summary->n_rules + one->n_rules);
    if (!room)
        return dq_no_memory(err);
    if (summary->n_rules > 0)
        memcpy(room, summary->rules, summary->n_rules * sizeof *room);
    summary->rules = room;
    for (size_t i = 0; i < one->n_rules; i++) {
        struct rule_change *sum = find_sum(summary, one->rules[i].id);
        if (!sum) {
            const char *id = arena_strdup(arena, one->rules[i].id);
            if (!id)
                return dq_no_memory(err);
            sum = &room[summary->n_rules++];
            *sum = (struct rule_change){.id = id, .change = CHANGE_UNCHANGED, .quiet = true};
        }
        add_rule_change(sum, &one->rules[i]);
    }
    return sort_rules(arena, summary, err);
}

dq_status comparison_add(struct arena *arena, struct comparison *summary,
                         const struct comparison *one, struct dq_error *err)
{
    summary->same_partition =
        one->same_partition && (summary->pairs == 0 || summary->same_partition);
    summary->pairs += one->pairs;
    summary->data_changed = add_answers(summary->data_changed, one->data_changed);
    summary->filter_changed |= one->filter_changed;
    summary->lookups_changed |= one->lookups_changed;
    summary->schema_changed = add_answers(summary->schema_changed, one->schema_changed);
    summary->rows_before = count_add(summary->rows_before, one->rows_before);
    summary->rows_after = count_add(summary->rows_after, one->rows_after);
    summary->losses.gone += one->losses.gone;
    summary->losses.nulled += one->losses.nulled;
    DQ_TRY(add_rule_changes(arena, summary, one, err));
    return comparison_annotate_sum(arena, summary, one, err);
}
