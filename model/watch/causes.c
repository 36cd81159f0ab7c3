/* One fault moves many measures. This finds which detections stand for the others, and words them.
 */
#include <math.h>

#include "model/watch/anomaly.h"
#include "model/watch/suspects.h"

/* Beside a step that goes on, anything this weak is more of the same. */
static const double weak = 2;

static bool is_told(const struct suspect *suspect)
{
    return suspect->detection.words && !suspect->cause;
}

static bool is_swap(struct judgement *judgement, const struct suspect *a, const struct suspect *b)
{
    return a->detection.reach > 0.2 && b->detection.reach > 0.2 &&
           suspect_fits_past_of(judgement, a, b) && suspect_fits_past_of(judgement, b, a);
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

/* A rule explains an anomaly if it fails a good part of the rows that the anomaly is about. */
static const char *explaining_rule(const struct run *run, const struct suspect *suspect)
{
    for (size_t i = 0; run && i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (rule_fails_share(run, rule, suspect->detection.reach / 4) &&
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
    size_t others = suspect->swapped_with || detection->mix != MIX_NONE ? 0 : count;
    struct buffer text = {0};
    buffer_puts(&text, detection->words);
    if (suspect->swapped_with)
        buffer_printf(&text, "; it looks swapped with %s", suspect->swapped_with);
    for (size_t i = 0; i < DQ_MIN(others, MOST_NAMED); i++)
        buffer_printf(&text, "%s%s", i == 0 ? "; also in " : ", ",
                      dq_json_text(json_array_get(also, i)));
    if (others > MOST_NAMED)
        buffer_printf(&text, " and %zu more", others - MOST_NAMED);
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

dq_status causes_tell(struct judgement *judgement, json_t *anomalies)
{
    enum { MOST_TOLD = 100 };
    size_t more = 0;
    join_pairs(judgement);
    join_copies(judgement);
    join_mixes(judgement);
    for (; json_array_size(anomalies) > MOST_TOLD; more++)
        json_array_remove(anomalies, json_array_size(anomalies) - 1);
    for (size_t i = 0; i < judgement->count; i++) {
        if (is_told(&judgement->suspects[i]) && json_array_size(anomalies) < MOST_TOLD)
            DQ_TRY(tell(judgement, &judgement->suspects[i], anomalies));
        else
            more += is_told(&judgement->suspects[i]);
    }
    if (more == 0)
        return DQ_OK;
    const char *words = arena_printf(judgement->arena, "%zu more columns are unusual", more);
    return dq_json_push(
        anomalies,
        words ? anomaly_new(NULL, "more", json_integer((json_int_t)more), json_null(), words)
              : NULL,
        judgement->err);
}
