#include "model/watch/judge.h"

#include "model/watch/clumping.h"
#include "model/watch/layout.h"
#include "model/watch/suspects.h"

/* Sets `out->words` only for what is to be reported. */
static dq_status run_detector(const struct detector *detector, struct track *track,
                              struct rating *rating, struct detection *out, struct dq_error *err)
{
    *rating = (struct rating){0};
    if (!track_prepare(track) && !detector->is_exact)
        return DQ_OK;
    detector->detect(track, out);
    struct surprise surprise = out->surprise;
    if (surprise.strength > 1 && !(out->words && out->value && out->usual))
        return dq_no_memory(err);
    /* Another hour of the day may have another mix of rows. */
    if (!detector->is_exact && track->n_peers == 0 && out->mix != MIX_NONE &&
        out->mix != MIX_COPIES)
        surprise = (struct surprise){0};
    /* A step near the limit would otherwise come and go. */
    bool goes_on = !detector->is_exact && surprise.strength > 0.5 &&
                   !(detector->names_values && surprise.is_news) &&
                   track_count_alike(track, surprise) >= STEP_AFTER;
    if (surprise.strength > 1 || goes_on)
        *rating = (struct rating){surprise.is_news && !goes_on ? RATING_REPORTED : RATING_LASTING,
                                  (float)surprise.deviation};
    out->words = rating->state == RATING_REPORTED ? out->words : NULL;
    return DQ_OK;
}

static void note_detection(struct suspect *suspect, const struct track *track, struct rating rating,
                           const struct detection *detection)
{
    suspect->has_lasting |= rating.state == RATING_LASTING;
    suspect->has_lasting_loss |= rating.state == RATING_LASTING && detection->mix >= MIX_SIZE;
    if (!detection->words)
        return;
    suspect->detection = *detection;
    suspect->is_step = track_count_alike(track, detection->surprise) == STEP_AFTER - 1;
}

/* Holds `column` against the earlier columns that are named `name`. */
static dq_status judge_column(struct arena *arena, const struct baseline *baseline,
                              const char *name, struct suspect *suspect, struct dq_error *err)
{
    struct column_measures *column = suspect->column;
    const struct column_measures *earlier[BASELINE_LIMIT];
    bool was_calendar = false;
    double best = 0;
    if (column->nulls == COUNT_UNKNOWN)
        return DQ_OK;
    for (size_t i = 0; i < baseline->count; i++) {
        const struct measures *measures = baseline->earlier[i].measures;
        bool is_unjudged =
            !baseline->is_pair && measures->ratings[RATING_OF_REPEAT].state != RATING_USUAL;
        earlier[i] = is_unjudged ? NULL : measures_column(measures, name);
        /* However long a rule has failed, its repair is no anomaly. */
        if (earlier[i] && earlier[i]->is_failing && !column->is_failing && !baseline->is_pair)
            earlier[i] = NULL;
        was_calendar |= earlier[i] && earlier[i]->is_calendar;
    }
    double independent = clumping_discount(baseline, earlier, column);
    for (size_t i = 0; i < n_column_detectors; i++) {
        const struct detector *detector = &column_detectors[i];
        struct track track = {.baseline = baseline,
                              .detector = i,
                              .columns = earlier,
                              .column = column,
                              .independent = independent};
        struct detection detection = {.arena = arena, .is_pair = baseline->is_pair};
        if (detector->reads_values && column->is_calendar && was_calendar)
            continue;
        DQ_TRY(run_detector(detector, &track, &column->ratings[i], &detection, err));
        double score =
            detection.reach * detector->weight * (detection.mix == MIX_EFFECT ? 0.25 : 1);
        detection.words = score >= best ? detection.words : NULL;
        best = detection.words ? score : best;
        note_detection(suspect, &track, column->ratings[i], &detection);
    }
    return DQ_OK;
}

bool suspect_fits_past_of(struct judgement *judgement, const struct suspect *suspect,
                          const struct suspect *other)
{
    struct column_measures copy = *suspect->column;
    struct suspect trial = {.column = &copy};
    struct dq_error ignored; /* without memory, the two are told apart */
    return copy.kind == other->column->kind && copy.has_quantiles &&
           judge_column(judgement->arena, judgement->baseline, other->column->name, &trial,
                        &ignored) == DQ_OK &&
           !trial.detection.words;
}

static dq_status judge_table(struct judgement *judgement, bool *is_ended)
{
    for (size_t i = 0; i < n_table_detectors && !*is_ended; i++) {
        struct rating *rating = &judgement->measures->ratings[i];
        struct track track = {.baseline = judgement->baseline, .detector = i};
        struct detection detection = {.arena = judgement->arena};
        DQ_TRY(run_detector(&table_detectors[i], &track, rating, &detection, judgement->err));
        struct suspect *suspect = &judgement->suspects[judgement->count++];
        note_detection(suspect, &track, *rating, &detection);
        *is_ended = detection.words && table_detectors[i].ends_judgement;
    }
    return DQ_OK;
}

static dq_status mark_failing(const struct run *run, struct measures *measures,
                              struct dq_error *err)
{
    json_t *failing = json_object();
    int failed = !failing;
    for (size_t i = 0; run && i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (!rule_fails_share(run, rule, 0.01))
            continue;
        failed |= rule->column && json_object_set_new(failing, rule->column, json_true());
        for (size_t j = 0; j < json_array_size(rule->columns); j++)
            failed |= json_object_set_new(failing, dq_json_text(json_array_get(rule->columns, j)),
                                          json_true());
    }
    for (size_t i = 0; i < measures->n_columns; i++)
        measures->columns[i].is_failing = json_object_get(failing, measures->columns[i].name);
    json_decref(failing);
    return failed ? dq_no_memory(err) : DQ_OK;
}

static dq_status judge_columns(struct judgement *judgement, json_t *anomalies)
{
    struct measures *measures = judgement->measures;
    DQ_TRY(mark_failing(judgement->baseline->run, measures, judgement->err));
    DQ_TRY(layout_judge(judgement->baseline, measures, anomalies, judgement->err));
    for (size_t i = 0; i < measures->n_columns; i++) {
        struct suspect *suspect = &judgement->suspects[judgement->count++];
        *suspect = (struct suspect){.column = &measures->columns[i]};
        DQ_TRY(judge_column(judgement->arena, judgement->baseline, suspect->column->name, suspect,
                            judgement->err));
        if (suspect->column->is_retyped)
            suspect->detection.words = NULL; /* its new type says it all */
    }
    return DQ_OK;
}

dq_status anomalies_find(struct arena *arena, const struct baseline *baseline,
                         struct measures *measures, json_t **anomalies, struct dq_error *err)
{
    struct judgement judgement = {
        .arena = arena,
        .baseline = baseline,
        .measures = measures,
        .suspects = ARENA_NEW(arena, struct suspect, n_table_detectors + measures->n_columns),
        .err = err};
    bool is_ended = false;
    if (!(*anomalies = arena_keep(arena, json_array())) || !judgement.suspects)
        return dq_no_memory(err);
    measures->is_repeat = false;
    for (size_t i = 0; i < baseline->count && measures->digest != 0; i++)
        measures->is_repeat |= baseline->earlier[i].measures->digest == measures->digest;
    DQ_TRY(judge_table(&judgement, &is_ended));
    if (!is_ended)
        DQ_TRY(judge_columns(&judgement, *anomalies));
    return causes_tell(&judgement, *anomalies);
}

dq_status column_shift_find(struct arena *arena, const struct observation *before,
                            const struct observation *after, const char *column,
                            struct column_shift *out, struct dq_error *err)
{
    struct baseline pair = {.now = *after, .earlier = {*before}, .count = 1, .is_pair = true};
    const struct column_measures *found = measures_column(after->measures, column);
    *out = (struct column_shift){0};
    if (!found)
        return DQ_OK;
    struct column_measures copy = *found;
    struct suspect suspect = {.column = &copy};
    DQ_TRY(judge_column(arena, &pair, column, &suspect, err));
    out->words = suspect.detection.words;
    if (out->words)
        out->rank = suspect.detection.reach + (suspect.detection.mix == MIX_LOSS     ? 2
                                               : suspect.detection.mix == MIX_EFFECT ? 0
                                                                                     : 1);
    return DQ_OK;
}
