#include "model/triage/findings.h"

#include "model/base/hash.h"
#include "model/base/hash_index.h"
#include "model/run/rule_match.h"
#include "model/triage/label.h"
#include "model/watch/anomaly.h"

struct search {
    const struct partition_state *partition;
    const struct surroundings *around;
    struct findings *out;
    struct hash_index streaks_before, streaks_after, accepted; /* by series */
    struct hash_index by_rule, by_definition;                  /* the verdicts */
    uint64_t *copies; /* for each streak after: so many series from its own on are taken */
};

struct sizing partition_sizing(const struct partition_state *partition, struct thin_window window)
{
    struct sizing sizing = {thin_usual_rows(partition->rows, window), COUNT_UNKNOWN};
    if (partition->is_shared && partition->rows == 0)
        sizing.usual_rows = DQ_MAX(sizing.usual_rows, 1);
    if (partition->is_shared && thin_usual_rows(partition->own_rows, window) == 0)
        sizing.kept_rows = partition->own_rows;
    return sizing;
}

static uint64_t rule_series(enum incident_kind kind, const char *rule, uint64_t definition)
{
    return incident_series(kind, hash_bytes(rule_stem(rule)) ^ definition);
}

static struct streak *find_streak(const struct streak_list *streaks, const struct hash_index *index,
                                  uint64_t series)
{
    hash_index_foreach (i, index, series) {
        if (streaks->items[i].series == series)
            return &streaks->items[i];
    }
    return NULL;
}

static struct streak *handed_on(const struct search *search, uint64_t series)
{
    return find_streak(&search->out->streaks, &search->streaks_after, series);
}

static struct streak *hand_on(struct search *search, enum incident_kind kind, uint64_t series)
{
    struct streak_list *streaks = &search->out->streaks;
    struct streak *streak = handed_on(search, series);
    if (!streak) {
        hash_index_add(&search->streaks_after, series, streaks->count);
        streak = &streaks->items[streaks->count++];
        *streak = (struct streak){.kind = kind, .series = series};
    }
    return streak;
}

static const struct acceptance *find_acceptance(const struct search *search, uint64_t series,
                                                uint64_t fingerprint)
{
    const struct acceptance *accepted = search->around->accepted;
    hash_index_foreach (i, &search->accepted, series) {
        if (accepted[i].series == series && accepted[i].fingerprint == fingerprint)
            return &accepted[i];
    }
    return NULL;
}

/* As partition_verdict. */
static const struct verdict *verdict_named(const struct search *search, const char *rule)
{
    hash_index_foreach (i, &search->by_rule, hash_bytes(bytes_of(rule))) {
        if (strcmp(search->partition->verdicts[i].rule, rule) == 0)
            return &search->partition->verdicts[i];
    }
    return NULL;
}

static struct incident *add_finding(struct search *search, enum incident_kind kind, uint64_t series,
                                    uint64_t fingerprint)
{
    const struct surroundings *around = search->around;
    const struct streak *before = find_streak(&around->streaks, &search->streaks_before, series);
    struct finding *finding = &search->out->items[search->out->count++];
    finding->starts = !before || !before->unbroken;
    finding->fingerprint = fingerprint;
    finding->incident = (struct incident){
        .kind = kind,
        .series = series,
        .first = search->partition->label,
        .last = search->partition->label,
        .partitions = 1,
        .failed = COUNT_UNKNOWN,
        .run = search->partition->run,
    };
    const struct acceptance *accepted = find_acceptance(search, series, fingerprint);
    finding->incident.waiver.id = accepted ? accepted->waiver : 0;
    hand_on(search, kind, series)->unbroken = true;
    return &finding->incident;
}

/* What a changed rule expects now; NULL if it was removed. */
static const char *expects_now(const struct search *search, const char *rule)
{
    const struct verdict *now = verdict_named(search, rule);
    if (!now || now->superseded)
        return NULL;
    return now->expects ? now->expects : "";
}

/* A schema may hold the same check twice: each copy has its own series. */
static uint64_t unused_series(const struct search *search, enum incident_kind kind,
                              const struct verdict *verdict)
{
    uint64_t series =
        rule_series(kind, verdict->rule, kind == INCIDENT_ROWS_LOST ? 0 : verdict->definition);
    const struct streak *first = handed_on(search, series);
    if (!first)
        return series;
    uint64_t *copies = &search->copies[first - search->out->streaks.items];
    while (handed_on(search, series + *copies))
        ++*copies;
    return series + *copies;
}

static void find_in_verdict(struct search *search, const struct verdict *verdict)
{
    uint64_t series = unused_series(search, INCIDENT_RULE, verdict);
    if (verdict->status == RULE_FAILED && (verdict->superseded || !search->partition->overtaken)) {
        enum incident_kind kind = verdict->superseded ? INCIDENT_RULE_CHANGED : INCIDENT_RULE;
        struct incident *incident =
            add_finding(search, kind, unused_series(search, kind, verdict), verdict->fingerprint);
        incident->rule = verdict->rule;
        incident->expects = verdict->expects;
        incident->failed = verdict->failed;
        incident->is_shared = verdict->is_shared;
        incident->cause = verdict->cause;
        incident->run = verdict->run;
        if (verdict->superseded)
            incident->detail = expects_now(search, verdict->rule);
    }
    if (loss_rows(&verdict->loss) > 0) {
        struct incident *lost = add_finding(search, INCIDENT_ROWS_LOST,
                                            unused_series(search, INCIDENT_ROWS_LOST, verdict),
                                            (uint64_t)verdict->loss.since);
        lost->rule = verdict->rule;
        lost->expects = verdict->expects;
        lost->failed = loss_rows(&verdict->loss);
        lost->is_shared = verdict->loss.backfill != 0;
        lost->run = verdict->run;
        /* Only the rule that they failed can tell whether they came back repaired. */
        lost->detail = verdict->superseded ? "the rule has changed since" : NULL;
    }
    if (verdict->failing_since == 0 || search->partition->overtaken)
        return;
    struct streak *streak = hand_on(search, INCIDENT_RULE, series);
    streak->rule = verdict->rule;
    streak->expects = verdict->expects;
    streak->definition = verdict->definition;
    streak->schema = verdict->schema;
    streak->since = verdict->failing_since;
    streak->until = verdict->failing_until;
    if (find_acceptance(search, series, FINGERPRINT_OF_ADOPTION))
        streak->until = streak->since;
}

/* The first with its definition, or with its name where either definition is unknown. */
static const struct verdict *verdict_on(const struct search *search, const struct streak *streak)
{
    const struct verdict *verdicts = search->partition->verdicts;
    size_t first = NO_ITEM;
    hash_index_foreach (i, &search->by_definition, streak->definition) {
        if (verdicts[i].definition == streak->definition) {
            first = i;
            break;
        }
    }
    hash_index_foreach (i, &search->by_rule, hash_bytes(bytes_of(streak->rule))) {
        if (!(verdicts[i].definition && streak->definition) &&
            strcmp(verdicts[i].rule, streak->rule) == 0)
            first = DQ_MIN(first, i);
    }
    return first == NO_ITEM ? NULL : &verdicts[first];
}

static bool precedes(const struct search *search, int64_t run, int64_t other)
{
    const struct surroundings *around = search->around;
    return around->precedes ? around->precedes(around->context, run, other) : run < other;
}

/* Whether the partition was judged without a rule that was failing before it at the time. */
static bool escapes(const struct search *search, const struct streak *streak)
{
    const struct partition_state *partition = search->partition;
    if (!streak->rule || partition->schema_since == 0 || verdict_on(search, streak))
        return false;
    if (partition->schema != 0 && partition->schema == streak->schema)
        return false;
    if (rule_is_extra_column(streak->rule) && partition->forbids_extra_columns)
        return false;
    return precedes(search, streak->since, partition->schema_since) &&
           (streak->until == 0 || precedes(search, partition->schema_since, streak->until));
}

/* The change marks every later partition that lacks the rule, until a waiver accepts it. */
static void find_escape(struct search *search, const struct streak *streak)
{
    uint64_t series = rule_series(INCIDENT_RULE_CHANGED, streak->rule, streak->definition);
    if (handed_on(search, series))
        return;
    struct incident *incident = add_finding(search, INCIDENT_RULE_CHANGED, series, 0);
    incident->rule = streak->rule;
    incident->expects = streak->expects;
    incident->detail = expects_now(search, streak->rule);
    if (incident->waiver.id != 0)
        return;
    struct streak *next = hand_on(search, INCIDENT_RULE_CHANGED, series);
    next->rule = streak->rule;
    next->expects = streak->expects;
    next->definition = streak->definition;
    next->schema = streak->schema;
}

/* Whether the partition says too little about a rule to end its incident. */
static bool is_silent(const struct search *search, const struct streak *streak)
{
    const struct partition_state *partition = search->partition;
    if (streak->kind != INCIDENT_RULE && streak->kind != INCIDENT_RULE_CHANGED)
        return false;
    if (partition->schema_since == 0)
        return true;
    const struct verdict *verdict = streak->rule ? verdict_on(search, streak) : NULL;
    if (streak->rule && !verdict)
        verdict = verdict_named(search, streak->rule); /* it may not apply here */
    return search->around->sizing.usual_rows > 0 || (verdict && verdict->status == RULE_SKIPPED);
}

/* Hands on the watch for a rule's change, together with the partition's own. */
static void keep_watching(const struct search *search, struct streak *next,
                          const struct streak *streak)
{
    struct streak own = *next;
    *next = *streak;
    next->unbroken = own.unbroken;
    if (own.rule && precedes(search, own.since, streak->since))
        next->since = own.since;
    if (own.rule && streak->until && (!own.until || precedes(search, streak->until, own.until)))
        next->until = own.until;
}

static void follow_streak(struct search *search, const struct streak *streak)
{
    const struct partition_state *partition = search->partition;
    if (escapes(search, streak)) {
        find_escape(search, streak);
        return;
    }
    bool silent = is_silent(search, streak);
    /* Judging one partition by the old rule again says nothing for those after it. */
    bool restored = streak->rule && partition->schema_replaced && verdict_on(search, streak);
    if (!silent && !restored)
        return;
    struct streak *next = hand_on(search, streak->kind, streak->series);
    if (streak->rule)
        keep_watching(search, next, streak);
    next->unbroken |= silent && streak->unbroken;
}

/* Returns its `baseline_rows`. Thin partitions become usual only through a waiver, and empty ones
 * not even so. A range has the rows of many. */
static int64_t find_thinness(struct search *search)
{
    const struct partition_state *partition = search->partition;
    struct time_span span;
    bool is_range = label_span(partition->label, &span) && span_is_range(span);
    struct sizing sizing = search->around->sizing;
    bool is_own = !is_range && !partition->is_shared;
    if (sizing.usual_rows == 0)
        return is_own ? partition->rows : sizing.kept_rows;
    uint64_t same = (uint64_t)partition->rows ^ (uint64_t)partition->data_since << 32;
    struct incident *thin =
        add_finding(search, INCIDENT_THIN, incident_series(INCIDENT_THIN, 0), same);
    thin->rows = partition->rows;
    thin->usual_rows = sizing.usual_rows;
    thin->is_shared = partition->is_shared;
    return thin->waiver.id && partition->rows > 0 && is_own ? partition->rows : sizing.kept_rows;
}

/* A thin partition's size is an incident already. */
static dq_status find_anomaly(struct arena *arena, struct search *search, json_t *anomaly,
                              struct dq_error *err)
{
    const char *id = anomaly_id(arena, anomaly);
    uint64_t value = 0;
    if (!id)
        return dq_no_memory(err);
    uint64_t series =
        incident_series(INCIDENT_ANOMALY, hash_bytes(bytes_of(anomaly_subject(anomaly))));
    if (handed_on(search, series) || anomaly_is_told_otherwise(anomaly, search->partition->label) ||
        (search->around->sizing.usual_rows > 0 && anomaly_is_of_size(anomaly)))
        return DQ_OK;
    if (dq_json_member(anomaly, "value"))
        DQ_TRY(dq_json_hash(dq_json_member(anomaly, "value"), &value, err));
    struct incident *incident = add_finding(search, INCIDENT_ANOMALY, series, value);
    incident->rule = id;
    incident->run = search->partition->measured;
    incident->anomaly = anomaly;
    incident->detail = anomaly_description(anomaly);
    return DQ_OK;
}

static void find_in_partition(struct search *search)
{
    const struct partition_state *partition = search->partition;
    for (size_t i = 0; i < partition->n_verdicts; i++)
        find_in_verdict(search, &partition->verdicts[i]);
    if (partition->error && !partition->overtaken) {
        uint64_t same = hash_bytes(bytes_of(partition->error)) ^ (uint64_t)partition->error_since ^
                        partition->error_data;
        struct incident *error =
            add_finding(search, INCIDENT_ERROR, incident_series(INCIDENT_ERROR, 0), same);
        error->detail = partition->error;
        error->run = partition->error_run;
    }
    search->out->baseline_rows = find_thinness(search);
    for (size_t i = 0; i < search->around->streaks.count; i++)
        follow_streak(search, &search->around->streaks.items[i]);
}

static enum mark mark_of(const struct partition_state *partition, const struct findings *findings)
{
    enum mark mark = partition->status == RUN_WARNED ? MARK_WARNED : MARK_PASSED;
    if ((partition->partial || partition->status == RUN_SKIPPED) && !partition->overtaken)
        mark = MARK_PARTIAL;
    for (size_t i = 0; i < findings->count; i++) {
        const struct incident *incident = &findings->items[i].incident;
        enum mark own = incident_current_mark(incident);
        mark = DQ_MAX(mark, own);
    }
    return mark;
}

static dq_status find_gaps(struct arena *arena, struct search *search, struct dq_error *err)
{
    const struct surroundings *around = search->around;
    struct gap_list parts;
    DQ_TRY(gap_split(arena, around->gap, around->accepted_gaps, &parts, err));
    for (size_t i = 0; i < parts.count; i++) {
        struct incident gap = {.kind = INCIDENT_MISSING};
        DQ_TRY(gap_describe(arena, &around->schedule, parts.items[i], around->previous, &gap, err));
        if (gap.partitions == 0)
            continue;
        gap.series = incident_series(INCIDENT_MISSING, hash_bytes(bytes_of(gap.first)));
        search->out->items[search->out->count++] = (struct finding){gap, .starts = true};
    }
    return DQ_OK;
}

/* Of equal verdicts and streaks the first counts, and of acceptances the last. */
static bool index_all(struct arena *arena, struct search *search, size_t room)
{
    const struct surroundings *around = search->around;
    const struct verdict *verdicts = search->partition->verdicts;
    size_t n_verdicts = search->partition->n_verdicts;
    if (!(search->copies = ARENA_NEW(arena, uint64_t, room)) ||
        !hash_index_init(&search->streaks_after, arena, room) ||
        !hash_index_init(&search->streaks_before, arena, around->streaks.count) ||
        !hash_index_init(&search->accepted, arena, around->n_accepted) ||
        !hash_index_init(&search->by_rule, arena, n_verdicts) ||
        !hash_index_init(&search->by_definition, arena, n_verdicts))
        return false;
    for (size_t i = around->streaks.count; i-- > 0;)
        hash_index_add(&search->streaks_before, around->streaks.items[i].series, i);
    for (size_t i = 0; i < around->n_accepted; i++)
        hash_index_add(&search->accepted, around->accepted[i].series, i);
    for (size_t i = n_verdicts; i-- > 0;) {
        hash_index_add(&search->by_rule, hash_bytes(bytes_of(verdicts[i].rule)), i);
        if (verdicts[i].definition)
            hash_index_add(&search->by_definition, verdicts[i].definition, i);
    }
    return true;
}

dq_status findings_of(struct arena *arena, const struct partition_state *partition,
                      const struct surroundings *around, struct findings *out, struct dq_error *err)
{
    /* A verdict adds at most three streaks; an earlier streak, an anomaly, an error and thinness
     * add one. */
    size_t n_anomalies = partition->overtaken ? 0 : json_array_size(partition->anomalies);
    size_t room = 3 * partition->n_verdicts + around->streaks.count + n_anomalies + 2;
    *out = (struct findings){
        .items = ARENA_NEW(arena, struct finding, room + 2 * around->accepted_gaps.count + 1),
        .streaks.items = ARENA_NEW(arena, struct streak, room),
    };
    struct search search = {.partition = partition, .around = around, .out = out};
    if (!out->items || !out->streaks.items || !index_all(arena, &search, room))
        return dq_no_memory(err);
    find_in_partition(&search);
    for (size_t i = 0; i < n_anomalies; i++)
        DQ_TRY(find_anomaly(arena, &search, json_array_get(partition->anomalies, i), err));
    out->mark = mark_of(partition, out);
    return find_gaps(arena, &search, err);
}
