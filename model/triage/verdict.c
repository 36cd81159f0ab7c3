#include "model/triage/verdict.h"

#include "model/base/hash.h"
#include "model/run/inputs.h"
#include "model/run/rule_match.h"
#include "model/watch/anomaly.h"

/* One run being taken into a partition. */
struct absorption {
    const struct run *run;
    int64_t schema, extra_copies;
    uint64_t rows;                     /* their hash */
    const struct rule_identity *rules; /* the run's */
    struct verdict *verdicts;
    size_t count;
};

const char *mark_name(enum mark mark)
{
    static const char *const names[] = {"passed",    "waived",       "warned",  "anomalous",
                                        "partial",   "thin",         "missing", "late",
                                        "rows lost", "rule changed", "error",   "failed"};
    return names[mark];
}

struct partition_state partition_unseen(const char *label)
{
    return (struct partition_state){.label = label,
                                    .rows = COUNT_UNKNOWN,
                                    .failed_rows = COUNT_UNKNOWN,
                                    .own_rows = COUNT_UNKNOWN};
}

const struct verdict *partition_verdict(const struct partition_state *partition, const char *rule)
{
    /* Superseded verdicts come last. */
    for (size_t i = 0; i < partition->n_verdicts; i++) {
        if (strcmp(partition->verdicts[i].rule, rule) == 0)
            return &partition->verdicts[i];
    }
    return NULL;
}

static uint64_t failure_fingerprint(const struct absorption *step, const struct verdict *verdict)
{
    uint64_t inputs = step->rows ^ run_lookup_hash(step->run, verdict->rule);
    return hash_mix(hash_mix(inputs ^ (uint64_t)verdict->failed) ^
                    (uint64_t)verdict->failing_since);
}

static uint64_t definition_of(const struct absorption *step, const struct rule_result *rule)
{
    return step->rules[rule - step->run->rules].definition;
}

/* `rule` is NULL if the run lacks it. */
static struct loss follow_loss(const struct absorption *step, const struct rule_result *rule,
                               const struct verdict *earlier)
{
    return loss_after(earlier ? earlier->loss : NO_LOSS,
                      &(struct loss_step){.run = step->run,
                                          .extra_copies = step->extra_copies,
                                          .rule = rule && !rule->inapplicable ? rule : NULL,
                                          .earlier_run = earlier ? earlier->run : 0,
                                          .was_failing = earlier && earlier->status == RULE_FAILED,
                                          .failed_before = earlier ? earlier->failed : 0});
}

/* `earlier` is the same rule's verdict so far, or NULL. */
static struct verdict judge(const struct absorption *step, const struct rule_result *rule,
                            const struct verdict *earlier)
{
    struct verdict verdict = {
        .rule = rule->id,
        .expects = rule->expects,
        .definition = definition_of(step, rule),
        .status = rule->status,
        .failed = rule->failed,
        .tested = rule->tested,
        .is_shared = step->run->backfill.count > 0,
        .observed = rule->observed,
        .run = step->run->id,
        .schema = step->schema,
        .failing_since = earlier ? earlier->failing_since : 0,
        .failing_until = earlier ? earlier->failing_until : 0,
        .loss = follow_loss(step, rule, earlier),
    };
    bool was_failing = earlier && earlier->status == RULE_FAILED;
    if (rule->status == RULE_FAILED) {
        verdict.cause = json_array_size(rule->cause) > 0 ? rule->cause : NULL;
        verdict.failing_since = was_failing ? verdict.failing_since : step->run->id;
        verdict.failing_until = 0;
        verdict.fingerprint = failure_fingerprint(step, &verdict);
    } else if (was_failing) {
        verdict.failing_until = step->run->id;
    }
    return verdict;
}

static bool same_schema(const struct absorption *step, const struct verdict *verdict)
{
    return step->schema != 0 && step->schema == verdict->schema;
}

/* Whether no later run may forget it. */
static bool is_owing(const struct verdict *verdict)
{
    return verdict->status == RULE_FAILED || loss_rows(&verdict->loss) > 0;
}

/* Whatever the edit was: if nothing else has changed, it is what ended the failure. `rule` is NULL
 * if the run lacks it. */
static bool is_silenced(const struct absorption *step, const struct verdict *earlier,
                        const struct rule_result *rule)
{
    bool fails_less = !rule || (!rule_is_unjudged(rule) &&
                                (rule->status != RULE_FAILED || (rule->failed != COUNT_UNKNOWN &&
                                                                 rule->failed < earlier->failed)));
    return earlier->status == RULE_FAILED && !same_schema(step, earlier) && fails_less &&
           failure_fingerprint(step, earlier) == earlier->fingerprint;
}

static enum supersession find_edit(const struct absorption *step, const struct verdict *earlier,
                                   const struct rule_result *rule)
{
    if (!same_schema(step, earlier) &&
        definitions_differ(earlier->definition, definition_of(step, rule)))
        return SUPERSEDED;
    return !earlier->superseded && is_silenced(step, earlier, rule) ? SUPERSEDED_IN_PLACE
                                                                    : NOT_SUPERSEDED;
}

static void add_current(struct absorption *step, const struct rule_result *rule,
                        const struct verdict *earlier)
{
    struct verdict *verdict = &step->verdicts[step->count++];
    bool edited = earlier && find_edit(step, earlier, rule);
    if (!rule_is_unjudged(rule) || !earlier || (edited && !is_owing(earlier))) {
        *verdict = judge(step, rule, edited ? NULL : earlier);
        return;
    }
    *verdict = *earlier;
    verdict->rule = rule->id;
    if (earlier->superseded) {
        verdict->superseded = NOT_SUPERSEDED;
        verdict->failing_until = earlier->status == RULE_FAILED ? 0 : earlier->failing_until;
    }
}

/* `successor` is the rule of the run that `earlier` matches, or NULL. */
static enum supersession find_supersession(const struct absorption *step,
                                           const struct verdict *earlier,
                                           const struct rule_result *successor)
{
    if (successor)
        return rule_is_unjudged(successor) ? NOT_SUPERSEDED : find_edit(step, earlier, successor);
    /* A run of a known schema lists even the rules that it skips. */
    bool lists_all = !step->run->partial || (step->schema != 0 && earlier->schema != 0);
    if (!lists_all || same_schema(step, earlier))
        return NOT_SUPERSEDED;
    bool is_declared = rule_is_extra_column(earlier->rule) && run_forbids_extra_columns(step->run);
    return is_declared ? SUPERSEDED_IN_PLACE : SUPERSEDED;
}

/* COLUMN|extra ends with its column, unless it was the schema that took the column in. */
static bool extra_column_is_gone(const struct absorption *step, const struct verdict *earlier)
{
    return rule_is_extra_column(earlier->rule) && run_forbids_extra_columns(step->run) &&
           (earlier->superseded == SUPERSEDED_IN_PLACE ? same_schema(step, earlier)
                                                       : !is_silenced(step, earlier, NULL));
}

/* Keeps what the run's own rules do not settle of an earlier verdict. */
static void add_leftover(struct absorption *step, const struct verdict *earlier,
                         const struct rule_result *successor)
{
    struct verdict verdict = *earlier;
    if (!is_owing(earlier) || (!successor && extra_column_is_gone(step, earlier)))
        return;
    if (!earlier->superseded)
        verdict.superseded = find_supersession(step, earlier, successor);
    bool is_newly_superseded = verdict.superseded && !earlier->superseded;
    if (successor && !is_newly_superseded)
        return;
    if (!verdict.superseded && !step->run->partial) {
        /* Its column, which a pattern matched, has left the data; or needs no cast any more. */
        verdict.loss = rule_is_cast(earlier->rule) ? NO_LOSS : follow_loss(step, NULL, earlier);
        verdict.status = RULE_SKIPPED;
        verdict.run = step->run->id;
    }
    if (earlier->status == RULE_FAILED && (is_newly_superseded || verdict.status != RULE_FAILED))
        verdict.failing_until = step->run->id;
    if (is_owing(&verdict))
        step->verdicts[step->count++] = verdict;
}

/* A superseded rule comes back only with its definition, or if that never changed, with the very
 * schema. It then takes the place of the verdict that succeeded it. */
static void identify_verdicts(const struct absorption *step, const struct verdict *verdicts,
                              size_t count, struct rule_identity *out)
{
    for (size_t i = 0; i < count; i++) {
        const struct verdict *verdict = &verdicts[i];
        out[i].id = verdict->superseded && verdict->definition ? NULL : verdict->rule;
        out[i].definition = verdict->superseded == SUPERSEDED_IN_PLACE ? 0 : verdict->definition;
        if (verdict->superseded != SUPERSEDED_IN_PLACE || !same_schema(step, verdict))
            continue;
        for (size_t other = 0; other < i; other++) {
            if (out[other].definition == verdict->definition)
                out[other] = (struct rule_identity){0};
        }
        out[i].definition = verdict->definition;
    }
}

static dq_status absorb_rules(struct arena *arena, struct partition_state *partition,
                              struct absorption *step, struct dq_error *err)
{
    const struct run *run = step->run;
    const struct verdict *earlier = partition->verdicts;
    size_t n_earlier = partition->n_verdicts;
    struct rule_identity *before = ARENA_NEW(arena, struct rule_identity, n_earlier);
    struct rule_identity *after = rule_identities(arena, run);
    step->verdicts = ARENA_NEW(arena, struct verdict, n_earlier + run->n_rules);
    if (!before || !after || !step->verdicts)
        return dq_no_memory(err);
    identify_verdicts(step, earlier, n_earlier, before);
    step->rules = after;
    DQ_TRY(rules_match(before, n_earlier, after, run->n_rules, err));
    for (size_t i = 0; i < run->n_rules; i++)
        add_current(step, &run->rules[i],
                    after[i].match < n_earlier ? &earlier[after[i].match] : NULL);
    for (size_t i = 0; i < n_earlier; i++)
        add_leftover(step, &earlier[i],
                     before[i].match < run->n_rules ? &run->rules[before[i].match] : NULL);
    partition->verdicts = step->verdicts;
    partition->n_verdicts = step->count;
    return DQ_OK;
}

static void absorb_rows(struct partition_state *partition, const struct run *run)
{
    int64_t count = run->backfill.count;
    if (count == 0)
        partition->own_rows = COUNT_UNKNOWN;
    else if (!partition->is_shared)
        partition->own_rows = partition->rows;
    partition->is_shared = count > 0;
    partition->rows = count > 0 && run->rows > 0 ? (run->rows - 1) / count + 1 : run->rows;
}

dq_status partition_absorb(struct arena *arena, struct partition_state *partition,
                           const struct run *run, int64_t schema, struct dq_error *err)
{
    partition->arrived = partition->run ? DQ_MIN(partition->arrived, run->time) : run->time;
    partition->run = run->id;
    partition->time = run->time;
    partition->micros = run->micros;
    partition->status = run->status;
    partition->partial = run->partial;
    if (run->status == RUN_SKIPPED)
        return DQ_OK;
    bool erred = run->status == RUN_ERROR || run->error;
    partition->error_since = !erred ? 0 : partition->error ? partition->error_since : run->id;
    partition->error_run = erred ? run->id : 0;
    partition->error_data = erred && run->source.hash ? run_rows_hash(run) : 0;
    partition->error = !erred ? NULL : run->error ? run->error : "the run could not finish";
    if (!run_finished(run->status))
        return DQ_OK;

    struct absorption step = {.run = run,
                              .schema = schema,
                              .extra_copies = run_extra_copies(run),
                              .rows = run_rows_hash(run)};
    if (!run->partial || run->rows != COUNT_UNKNOWN) {
        absorb_rows(partition, run);
        partition->data_since = partition->data == step.rows ? partition->data_since : run->id;
        partition->data = step.rows;
    }
    if (run->n_columns > 0) {
        partition->measured = run->id;
        json_t *earlier = partition->label ? NULL : partition->anomalies;
        DQ_TRY(anomalies_carry(arena, earlier, run->anomalies, &partition->anomalies, err));
    }
    bool is_elsewhere = run->backfill.count > 0 && run->failed_rows > 0; /* perhaps */
    partition->failed_rows = is_elsewhere ? COUNT_UNKNOWN : run->failed_rows;
    if (partition->schema_since == 0 || partition->schema != schema) {
        partition->schema_replaced = partition->schema_since != 0;
        partition->schema_since = run->id;
        partition->schema = schema;
    }
    partition->forbids_extra_columns = run_forbids_extra_columns(run);
    return absorb_rules(arena, partition, &step, err);
}
