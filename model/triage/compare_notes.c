/* Only the first notes hold counts and names, so that a summary can list each other note once. */
#include "model/triage/fates.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/run/origin.h"

/* A failed allocation sticks, as in a buffer. */
struct notes {
    json_t *texts;
    bool failed;
};

DQ_PRINTF(2, 3) static void note(struct notes *notes, const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    json_t *json = size < 0 ? NULL : dq_json_from_text(text);
    if (size >= 0)
        free(text);
    for (size_t i = 0; i < json_array_size(notes->texts); i++) {
        if (json_equal(json_array_get(notes->texts, i), json)) {
            json_decref(json);
            return;
        }
    }
    notes->failed |= json_array_append_new(notes->texts, json) != 0;
}

static bool got_better(const struct rule_change *rule)
{
    return rule->change == CHANGE_FIXED || rule->change == CHANGE_IMPROVED ||
           rule->fates[FATE_FIXED].count > 0;
}

/* How many more nulls a column has, if that could explain a rule's getting better. */
static int64_t suspect_nulls(const struct comparison *all, const struct column_change *column)
{
    if (!all->same_partition || !column->before || !column->after ||
        column->before->nulls == COUNT_UNKNOWN || column->after->nulls <= column->before->nulls)
        return 0;
    for (size_t i = 0; i < all->n_rules; i++) {
        if (got_better(&all->rules[i]) && rule_reads(all->rules[i].before, column->name))
            return column->after->nulls - column->before->nulls;
    }
    return 0;
}

/* A key that failed several rules counts once, and counts even if its rule was since edited. */
static dq_status count_gone(struct arena *arena, struct comparison *all, struct dq_error *err)
{
    const struct run *before = all->before, *after = all->after;
    struct key_pool failed;
    if (!all->same_partition || after->gone.count == 0 || !json_equal(before->key, after->key))
        return DQ_OK;
    DQ_TRY(fates_pool(arena, before, POOL_ALL, &failed, err));
    for (size_t k = 0; k < after->gone.count; k++)
        all->losses.gone += key_set_contains(&failed.keys, after->gone.keys[k]);
    return DQ_OK;
}

static void note_losses(struct notes *notes, struct comparison *all)
{
    int64_t gone = all->losses.gone, nulled = all->losses.nulled;
    if (gone > 0)
        note(notes, "%s %s no longer in the data.", format_count(gone).text,
             gone == 1 ? "row that failed before is" : "rows that failed before are");
    if (nulled > 0)
        note(notes, "%s more %s null where a rule got better, and a null passes most rules.",
             format_count(nulled).text, nulled == 1 ? "value is" : "values are");
    bool counted = all->rows_before != COUNT_UNKNOWN && all->rows_after != COUNT_UNKNOWN;
    int64_t fewer = all->same_partition && counted ? all->rows_before - all->rows_after : 0;
    if (fewer > gone)
        note(notes, "The data has %s %s fewer.", format_count(fewer).text,
             fewer == 1 ? "row" : "rows");
}

static void note_edit(struct notes *notes, const struct rule_change *rule)
{
    const char *was = rule->before ? rule->before->expects : NULL;
    const char *now = rule->after ? rule->after->expects : NULL;
    if (!rule->before || !rule->after)
        note(notes, "%s was %s.", rule->id, rule->after ? "added" : "removed");
    else if (was && now && strcmp(was, now) != 0)
        note(notes, "%s was redefined: it expected %s, and now %s.", rule->id, was, now);
    else
        note(notes, "%s was redefined.", rule->id);
}

static void note_skip(struct notes *notes, const struct rule_change *rule)
{
    const struct rule_result *before = rule->before, *after = rule->after;
    if (!before || !after || before->status == RULE_PASSED || before->status == RULE_SKIPPED)
        return;
    note(notes, "%s failed before and has not run since%s%s.", rule->id, after->reason ? ": " : "",
         after->reason ? after->reason : "");
}

static bool is_reversed(const struct comparison *all)
{
    const struct run *before = all->before, *after = all->after;
    if (before->time != after->time)
        return before->time > after->time;
    return before->micros != after->micros ? before->micros > after->micros
                                           : after->id && before->id > after->id;
}

static void note_doubts(struct notes *notes, const struct comparison *all,
                        const struct rule_change *rule)
{
    bool open_ended = false;
    for (int fate = 0; fate < FATE_COUNT; fate++)
        open_ended |= rule->fates[fate].open_ended;
    if (!open_ended)
        return;
    if (rule->failed_before == 0 || fates_were_watched(all))
        note(notes, "Not every failing key was kept, so some counts are lower bounds.");
    else if (is_reversed(all))
        note(notes,
             "The runs are in reverse order, so fixed rows cannot be told from deleted ones.");
    else if (run_is_from_outbox(all->after))
        note(notes, "The later run came through an outbox and could not look for the earlier one's "
                    "keys, so fixed rows cannot be told from deleted ones.");
    else
        note(notes,
             "The later run has no record of which earlier keys it still held, so fixed rows "
             "cannot be told from deleted ones.");
}

static void note_rule(struct notes *notes, const struct comparison *all,
                      const struct rule_change *rule)
{
    static const char *const obstacles[] = {
        [OBSTACLE_NO_KEY] = "There is no primary key, so only counts are compared: fixed rows "
                            "cannot be told from deleted ones.",
        [OBSTACLE_OTHER_KEY] = "The primary key differs between the runs, so only counts are "
                               "compared: fixed rows cannot be told from deleted ones.",
        [OBSTACLE_NO_SECRET] =
            "The primary key is sensitive and a run had no secret to hash it with, so only counts "
            "are compared. $DQVIEW_SECRET_FILE names the secret.",
        [OBSTACLE_OTHER_SECRET] =
            "The primary key is sensitive and the runs hashed it with different secrets, so only "
            "counts are compared. $DQVIEW_SECRET_FILE names the secret.",
        [OBSTACLE_NO_EVIDENCE] = "The keys of some failing rows were pruned or never kept, so only "
                                 "their counts are compared.",
    };
    if (rule->change == CHANGE_RULE_CHANGED)
        note_edit(notes, rule);
    else if (rule->change == CHANGE_NOT_COMPARED)
        note_skip(notes, rule);
    else if (rule->has_fates)
        note_doubts(notes, all, rule);
    else if (!rule->quiet && obstacles[fates_obstacle(all, rule)])
        note(notes, "%s", obstacles[fates_obstacle(all, rule)]);
}

static void note_run(struct notes *notes, const struct run *run, const char *side)
{
    if (!run_finished(run->status))
        note(notes, "The run %s judged no rule: %s", side,
             run->error ? run->error : "it was skipped");
}

static void note_partial(struct notes *notes, const struct run *run, const char *side)
{
    if (run_finished(run->status) && run->partial)
        note(notes, "The run %s was partial: the rules that it skipped are not compared.", side);
}

static void name_partial(struct arena *arena, struct notes *notes, struct comparison *summary,
                         const struct comparison *one)
{
    enum { MOST_NAMED = 3 };
    const struct run *run = one->after->partial ? one->after : one->before;
    const char *named = summary->partial.named;
    if (run->partial && summary->partial.count++ < MOST_NAMED) {
        named = summary->partial.named =
            arena_printf(arena, "%s%s%s (run %lld)", named ? named : "", named ? ", " : "",
                         run->partition ? run->partition : run->asset, (long long)run->id);
        notes->failed |= !named;
    }
    size_t more = summary->partial.count - DQ_MIN(summary->partial.count, (size_t)MOST_NAMED);
    if (named)
        note(notes, "Partial: %s%s%s%s. The rules skipped there are not compared.", named,
             more ? " and " : "", more ? format_count((int64_t)more).text : "",
             more ? " more" : "");
}

dq_status comparison_annotate(struct arena *arena, struct comparison *comparison,
                              struct dq_error *err)
{
    struct notes notes = {.texts = arena_keep(arena, json_array())};
    DQ_TRY(count_gone(arena, comparison, err));
    for (size_t i = 0; i < comparison->n_columns; i++)
        comparison->losses.nulled += suspect_nulls(comparison, &comparison->columns[i]);
    note_losses(&notes, comparison);
    if (!comparison->same_partition)
        note(&notes, "These are different partitions, so rates are compared, not rows.");
    note_partial(&notes, comparison->before, "before");
    note_partial(&notes, comparison->after, "after");
    comparison->n_own_notes = json_array_size(notes.texts);
    note_run(&notes, comparison->before, "before");
    note_run(&notes, comparison->after, "after");
    for (size_t i = 0; i < comparison->n_rules; i++)
        note_rule(&notes, comparison, &comparison->rules[i]);
    comparison->notes = notes.texts;
    return notes.texts && !notes.failed ? DQ_OK : dq_no_memory(err);
}

static void copy_notes(struct notes *notes, const json_t *texts, size_t from)
{
    for (size_t i = from; i < json_array_size(texts); i++)
        note(notes, "%s", dq_json_text(json_array_get(texts, i)));
}

dq_status comparison_annotate_sum(struct arena *arena, struct comparison *summary,
                                  const struct comparison *one, struct dq_error *err)
{
    struct notes notes = {.texts = arena_keep(arena, json_array())};
    size_t outdated = summary->n_own_notes;
    note_losses(&notes, summary);
    name_partial(arena, &notes, summary, one);
    summary->n_own_notes = json_array_size(notes.texts);
    copy_notes(&notes, summary->notes, outdated);
    copy_notes(&notes, one->notes, one->n_own_notes);
    summary->notes = notes.texts;
    return notes.texts && !notes.failed ? DQ_OK : dq_no_memory(err);
}
