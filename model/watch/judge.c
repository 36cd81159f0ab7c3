#include "model/watch/judge.h"

#include <math.h>

#include "model/watch/anomaly.h"
#include "model/watch/clumping.h"
#include "model/watch/detectors.h"
#include "model/watch/layout.h"

/* What is to be told of a column, or by one detector of the table. */
struct suspect {
    struct column_measures *column; /* NULL for the table */
    size_t position;                /* of the column */
    struct detection detection;     /* `words` is NULL if there is nothing */
    bool is_step;                   /* it is the last of its kind that will be reported */
    bool has_lasting;               /* some detector found a step that goes on */
    bool has_lasting_loss;
    struct suspect *cause; /* whose entry tells of this too */
    const char *swapped_with;
};

struct judgement {
    struct arena *arena;
    const struct baseline *baseline;
    struct measures *measures;
    struct suspect *suspects;
    size_t count;
    struct dq_error *err;
};

/* Beside a step that goes on, anything this weak is more of the same. */
static const double weak = 2;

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
    for (size_t i = 0; i < baseline->count; i++) {
        const struct measures *measures = baseline->earlier[i].measures;
        bool is_unjudged =
            !baseline->is_pair && measures->ratings[RATING_OF_REPEAT].state != RATING_USUAL;
        earlier[i] = is_unjudged ? NULL : measures_column(measures, name, suspect->position);
        /* However long a rule has failed, its repair is no anomaly. */
        if (earlier[i] && earlier[i]->is_failing && !column->is_failing && !baseline->is_pair)
            earlier[i] = NULL;
        was_calendar |= earlier[i] && earlier[i]->is_calendar;
    }
    double independent = clumping_discount(baseline, earlier, column);
    for (size_t i = 0; i < n_column_detectors && column->nulls != COUNT_UNKNOWN; i++) {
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

static bool is_told(const struct suspect *suspect)
{
    return suspect->detection.words && !suspect->cause;
}

static bool fits_past_of(struct judgement *judgement, const struct suspect *suspect,
                         const struct suspect *other)
{
    struct column_measures copy = *suspect->column;
    struct suspect trial = {.column = &copy, .position = other->position};
    struct dq_error ignored; /* without memory, the two are told apart */
    return copy.kind == other->column->kind && copy.has_quantiles &&
           judge_column(judgement->arena, judgement->baseline, other->column->name, &trial,
                        &ignored) == DQ_OK &&
           !trial.detection.words;
}

static bool is_swap(struct judgement *judgement, const struct suspect *a, const struct suspect *b)
{
    return a->detection.reach > 0.2 && b->detection.reach > 0.2 && fits_past_of(judgement, a, b) &&
           fits_past_of(judgement, b, a);
}

/* A join that fails empties several columns in the same rows, and a clock moves several times. */
static bool is_same_change(const struct detection *a, const struct detection *b)
{
    bool is_shared = strcmp(a->measure, "null_share") == 0 || strcmp(a->measure, "time") == 0;
    double x = a->surprise.deviation, y = b->surprise.deviation;
    return is_shared && strcmp(a->measure, b->measure) == 0 && fabs(x - y) <= 0.15 * fabs(x);
}

static void join_pairs(struct judgement *judgement)
{
    enum { MOST_TRIED = 8 }; /* the work grows with its square */
    struct suspect *leaders[MOST_TRIED];
    size_t count = 0;
    for (size_t i = 0; i < judgement->count; i++) {
        struct suspect *suspect = &judgement->suspects[i];
        for (size_t j = 0; j < count && suspect->column && is_told(suspect); j++) {
            if (is_same_change(&leaders[j]->detection, &suspect->detection)) {
                suspect->cause = leaders[j];
            } else if (!leaders[j]->swapped_with && is_swap(judgement, leaders[j], suspect)) {
                suspect->cause = leaders[j];
                leaders[j]->swapped_with = suspect->column->name;
                leaders[j]->detection.mix = MIX_NONE;
            }
        }
        if (suspect->column && is_told(suspect) && count < MOST_TRIED)
            leaders[count++] = suspect;
    }
}

/* In a narrow table, rows become copies when a column is emptied or filled with one value. */
static void join_copies(struct judgement *judgement)
{
    struct suspect *first = judgement->suspects, *end = first + judgement->count;
    for (struct suspect *copies = first; copies < end && !copies->column; copies++) {
        for (struct suspect *column = first; column < end && copies->detection.mix == MIX_COPIES;
             column++) {
            if (column->column && is_told(column) && is_told(copies) &&
                column->detection.mix == MIX_NONE &&
                column->detection.reach >= 0.9 * copies->detection.reach)
                copies->cause = column;
        }
    }
}

/* Copies explain a size, and so does a lost category if it is most of what is missing. Of equal
 * losses, a name says more than a number. */
static double claim_to_cause(const struct suspect *suspect)
{
    static const double weights[] = {
        [MIX_EFFECT] = 0.01, [MIX_SIZE] = 0.4, [MIX_LOSS] = 1, [MIX_COPIES] = 10};
    bool is_text = suspect->column && suspect->column->kind == VALUES_TEXT;
    return weights[suspect->detection.mix] * suspect->detection.reach * (is_text ? 1.1 : 1);
}

/* When some kind of row is lost or added, every column's mix changes. */
static void join_mixes(struct judgement *judgement)
{
    struct suspect *first = judgement->suspects, *end = first + judgement->count, *cause = NULL;
    bool has_lasting_loss = false;
    for (struct suspect *suspect = first; suspect < end; suspect++)
        has_lasting_loss |= suspect->has_lasting_loss;
    for (struct suspect *suspect = first; suspect < end; suspect++) {
        struct detection *detection = &suspect->detection;
        if (detection->surprise.strength < weak &&
            (suspect->has_lasting || (has_lasting_loss && detection->mix != MIX_NONE)))
            detection->words = NULL;
        if (is_told(suspect) && detection->mix != MIX_NONE &&
            (!cause || claim_to_cause(suspect) > claim_to_cause(cause)))
            cause = suspect;
    }
    for (struct suspect *suspect = first; suspect < end; suspect++) {
        if (is_told(suspect) && suspect->detection.mix != MIX_NONE && suspect != cause)
            suspect->cause = cause;
    }
}

static bool fails_share(const struct run *run, const struct rule_result *rule, double share)
{
    return rule->status == RULE_FAILED && rule->failed > 0 &&
           (double)rule->failed >= share * (double)run->rows;
}

/* A rule explains an anomaly if it fails a good part of the rows that the anomaly is about. */
static const char *explaining_rule(const struct run *run, const struct suspect *suspect)
{
    for (size_t i = 0; run && i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (fails_share(run, rule, suspect->detection.reach / 4) &&
            (suspect->column
                 ? rule_reads(rule, suspect->column->name)
                 : suspect->detection.mix == MIX_COPIES && strcmp(rule->id, "primary_key") == 0))
            return rule->id;
    }
    return NULL;
}

/* The columns whose changes this one's entry stands for. */
static json_t *list_effects(const struct judgement *judgement, const struct suspect *cause)
{
    json_t *names = json_array();
    for (size_t i = 0; i < judgement->count; i++) {
        const struct suspect *suspect = &judgement->suspects[i], *root = suspect;
        while (root->cause)
            root = root->cause;
        if (root == cause && suspect != cause && suspect->column &&
            json_array_append_new(names, dq_json_from_text(suspect->column->name)) != 0) {
            json_decref(names);
            return NULL;
        }
    }
    return names;
}

static dq_status tell(struct judgement *judgement, const struct suspect *suspect, json_t *anomalies)
{
    enum { MOST_NAMED = 3 };
    const struct detection *detection = &suspect->detection;
    json_t *also = arena_keep(judgement->arena, list_effects(judgement, suspect));
    size_t count = json_array_size(also);
    struct buffer text = {0};
    buffer_puts(&text, detection->words);
    if (suspect->swapped_with)
        buffer_printf(&text, "; it looks swapped with %s", suspect->swapped_with);
    for (size_t i = 0;
         i < DQ_MIN(count, MOST_NAMED) && !suspect->swapped_with && detection->mix == MIX_NONE; i++)
        buffer_printf(&text, "%s%s", i == 0 ? "; also in " : ", ",
                      dq_json_text(json_array_get(also, i)));
    if (count > MOST_NAMED && !suspect->swapped_with && detection->mix == MIX_NONE)
        buffer_printf(&text, " and %zu more", count - MOST_NAMED);
    const char *words = arena_take_text(judgement->arena, &text);
    if (!also || !words)
        return dq_no_memory(judgement->err);
    json_t *anomaly =
        anomaly_new(suspect->column ? suspect->column->name : NULL, detection->measure,
                    json_incref(detection->value), json_incref(detection->usual), words);
    DQ_TRY(dq_json_push(anomalies, anomaly, judgement->err));
    if (count > 0)
        DQ_TRY(dq_json_put(anomaly, "also", json_incref(also), judgement->err));
    const char *rule = explaining_rule(judgement->baseline->run, suspect);
    if (rule)
        return dq_json_put(anomaly, "rule", dq_json_from_text(rule), judgement->err);
    return suspect->is_step ? dq_json_put(anomaly, "lasting", json_true(), judgement->err) : DQ_OK;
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

static bool names_column(const json_t *anomalies, const char *name)
{
    for (size_t i = 0; i < json_array_size(anomalies); i++) {
        if (dq_json_is_word(dq_json_member(json_array_get(anomalies, i), "column"), name))
            return true;
    }
    return false;
}

static dq_status mark_failing(const struct run *run, struct measures *measures,
                              struct dq_error *err)
{
    json_t *failing = json_object();
    int failed = !failing;
    for (size_t i = 0; run && i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (!fails_share(run, rule, 0.01))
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
    DQ_TRY(layout_judge(judgement->baseline, &measures->ratings[RATING_OF_LAYOUT], anomalies,
                        judgement->err));
    for (size_t i = 0; i < measures->n_columns; i++) {
        struct suspect *suspect = &judgement->suspects[judgement->count++];
        *suspect = (struct suspect){.column = &measures->columns[i], .position = i};
        DQ_TRY(judge_column(judgement->arena, judgement->baseline, suspect->column->name, suspect,
                            judgement->err));
        if (suspect->detection.words && names_column(anomalies, suspect->column->name))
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
    join_pairs(&judgement);
    join_copies(&judgement);
    join_mixes(&judgement);
    for (size_t i = 0; i < judgement.count; i++) {
        if (is_told(&judgement.suspects[i]))
            DQ_TRY(tell(&judgement, &judgement.suspects[i], *anomalies));
    }
    return DQ_OK;
}

dq_status column_shift_find(struct arena *arena, const struct observation *before,
                            const struct observation *after, const char *column, size_t hint,
                            struct column_shift *out, struct dq_error *err)
{
    struct baseline pair = {.now = *after, .earlier = {*before}, .count = 1, .is_pair = true};
    const struct column_measures *found = measures_column(after->measures, column, hint);
    *out = (struct column_shift){0};
    if (!found)
        return DQ_OK;
    struct column_measures copy = *found;
    struct suspect suspect = {.column = &copy, .position = hint};
    DQ_TRY(judge_column(arena, &pair, column, &suspect, err));
    out->words = suspect.detection.words;
    if (out->words)
        out->rank = suspect.detection.reach + (suspect.detection.mix == MIX_LOSS     ? 2
                                               : suspect.detection.mix == MIX_EFFECT ? 0
                                                                                     : 1);
    return DQ_OK;
}
