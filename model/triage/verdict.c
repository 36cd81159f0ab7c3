#include "model/triage/verdict.h"

#include "model/base/hash.h"
#include "model/run/rule_match.h"

/* One run being taken into a partition. */
struct absorption {
    const struct run *run;
    int64_t schema;
    struct verdict *verdicts;
    size_t count;
};

const char *mark_name(enum mark mark)
{
    static const char *const names[] = {"passed",  "waived",       "warned", "partial", "thin",
                                        "missing", "rule changed", "error",  "failed"};
    return names[mark];
}

struct partition_state partition_unseen(const char *label)
{
    return (struct partition_state){
        .label = label, .rows = COUNT_UNKNOWN, .failed_rows = COUNT_UNKNOWN};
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

/* Without a hash of the data, no other run is known to have seen the same failure. */
static uint64_t failure_fingerprint(const struct run *run, const struct verdict *verdict)
{
    uint64_t data = run->source.hash ? hash_bytes(bytes_of(run->source.hash)) : (uint64_t)run->id;
    return hash_mix(hash_mix(data ^ (uint64_t)verdict->failed) ^ (uint64_t)verdict->failing_since);
}

/* `earlier` is the same rule's verdict so far, or NULL. */
static struct verdict judge(const struct absorption *step, const struct rule_result *rule,
                            const struct verdict *earlier)
{
    struct verdict verdict = {
        .rule = rule->id,
        .expects = rule->expects,
        .definition = rule->definition_hash,
        .status = rule->status,
        .failed = rule->failed,
        .tested = rule->tested,
        .observed = rule->observed,
        .run = step->run->id,
        .schema = step->schema,
        .failing_since = earlier ? earlier->failing_since : 0,
        .failing_until = earlier ? earlier->failing_until : 0,
    };
    bool was_failing = earlier && earlier->status == RULE_FAILED;
    if (rule->status == RULE_FAILED) {
        verdict.cause = json_array_size(rule->cause) > 0 ? rule->cause : NULL;
        verdict.failing_since = was_failing ? verdict.failing_since : step->run->id;
        verdict.failing_until = 0;
        verdict.fingerprint = failure_fingerprint(step->run, &verdict);
    } else if (was_failing) {
        verdict.failing_until = step->run->id;
    }
    return verdict;
}

static bool same_schema(const struct absorption *step, const struct verdict *verdict)
{
    return step->schema != 0 && step->schema == verdict->schema;
}

static bool is_redefined(const struct absorption *step, const struct verdict *earlier,
                         const struct rule_result *rule)
{
    return !same_schema(step, earlier) &&
           definitions_differ(earlier->definition, rule->definition_hash);
}

static void add_current(struct absorption *step, const struct rule_result *rule,
                        const struct verdict *earlier)
{
    struct verdict *verdict = &step->verdicts[step->count++];
    bool redefined = earlier && is_redefined(step, earlier, rule);
    bool left_out = rule->status == RULE_SKIPPED && !rule->inapplicable;
    if (!left_out || !earlier || (redefined && earlier->status != RULE_FAILED)) {
        *verdict = judge(step, rule, redefined ? NULL : earlier);
        return;
    }
    *verdict = *earlier;
    verdict->rule = rule->id;
    if (earlier->superseded) {
        verdict->superseded = false;
        verdict->failing_until = 0;
    }
}

/* `successor` is the rule of the run that `earlier` matches, or NULL. */
static bool becomes_superseded(const struct absorption *step, const struct verdict *earlier,
                               const struct rule_result *successor)
{
    if (earlier->status != RULE_FAILED)
        return false;
    if (successor)
        return successor->status != RULE_SKIPPED && is_redefined(step, earlier, successor);
    /* A run of a known schema lists even the rules that it skips. */
    bool lists_all = !step->run->partial || (step->schema != 0 && earlier->schema != 0);
    return lists_all && !same_schema(step, earlier);
}

/* Keeps what the run's own rules do not settle of an earlier verdict. */
static void add_leftover(struct absorption *step, const struct verdict *earlier,
                         const struct rule_result *successor)
{
    struct verdict verdict = *earlier;
    if (!successor && rule_is_extra_column(earlier->rule) && run_forbids_extra_columns(step->run))
        return;
    bool unexamined = step->run->partial && earlier->status == RULE_FAILED;
    if (!earlier->superseded && becomes_superseded(step, earlier, successor)) {
        verdict.superseded = true;
        verdict.failing_until = step->run->id;
    } else if (successor || !(earlier->superseded || unexamined)) {
        return;
    }
    step->verdicts[step->count++] = verdict;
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
    for (size_t i = 0; i < n_earlier; i++) {
        before[i].id = earlier[i].superseded && earlier[i].definition ? NULL : earlier[i].rule;
        before[i].definition = earlier[i].definition;
    }
    rules_match(before, n_earlier, after, run->n_rules);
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

dq_status partition_absorb(struct arena *arena, struct partition_state *partition,
                           const struct run *run, int64_t schema, struct dq_error *err)
{
    partition->run = run->id;
    partition->time = run->time;
    partition->status = run->status;
    partition->partial = run->partial;
    if (run->status == RUN_ERROR) {
        partition->error_since = partition->error ? partition->error_since : run->id;
        partition->error_run = run->id;
        partition->error = run->error ? run->error : "the run could not finish";
    }
    if (!run_finished(run->status))
        return DQ_OK;

    partition->error = NULL;
    partition->error_run = partition->error_since = 0;
    if (!run->partial || run->rows != COUNT_UNKNOWN)
        partition->rows = run->rows;
    partition->failed_rows = run->failed_rows;
    if (partition->schema_since == 0 || partition->schema != schema) {
        partition->schema_replaced = partition->schema_since != 0;
        partition->schema_since = run->id;
        partition->schema = schema;
    }
    partition->forbids_extra_columns = run_forbids_extra_columns(run);
    return absorb_rules(arena, partition, &(struct absorption){.run = run, .schema = schema}, err);
}
