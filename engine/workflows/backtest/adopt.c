/* Making a draft the asset's schema, and settling the incidents of the rules that it redefines. */
#include "db/waivers.h"
#include "engine/dialects/dialects.h"
#include "engine/io/aside.h"
#include "engine/io/files.h"
#include "engine/workflows/backtest/draft.h"
#include "model/run/rule_match.h"

/* --- Planning */

static struct count_text series_key(const struct incident *incident)
{
    return format_count((int64_t)(incident->series >> 1));
}

static dq_status note_rule(json_t *rules, const char *id, bool may_be_looser, struct dq_error *err)
{
    may_be_looser |= json_is_true(json_object_get(rules, id));
    return dq_json_put(rules, id, json_boolean(may_be_looser), err);
}

/* The schemas' difference also knows the rules that no trial has met. */
static dq_status find_rules(const struct backtest *backtest, json_t *rules, struct dq_error *err)
{
    for (size_t i = 0; i < backtest_count_edited(backtest); i++) {
        const struct tried_rule *rule = backtest_edited(backtest, i);
        bool lets_through = rule->edit == EDIT_CHANGED && rule->effects[LET_THROUGH].partitions > 0;
        if (rule->edit != EDIT_NEW)
            DQ_TRY(note_rule(rules, rule->id, lets_through || rule->edit == EDIT_GONE, err));
    }
    for (size_t i = 0; i < backtest->diff.n_changes; i++) {
        const struct schema_change *change = &backtest->diff.changes[i];
        if (change->rule && change->before && change->strictness != STRICTNESS_SAME)
            DQ_TRY(note_rule(rules, change->rule, change->strictness != STRICTNESS_STRICTER, err));
    }
    return DQ_OK;
}

static const char *place_key(struct arena *arena, const char *id, const char *label)
{
    struct bytes column = rule_id_column(id);
    return arena_printf(arena, "%zu %.*s%s", column.size, (int)column.size,
                        column.data ? column.data : "", label ? label : "");
}

static dq_status note_same_data(struct arena *arena, struct adoption *adoption, const char *rule,
                                const char *label, struct dq_error *err)
{
    const char *key = place_key(arena, rule, label);
    if (!rule_id_column(rule).data)
        return DQ_OK;
    return key ? dq_json_put(adoption->columns, key, json_true(), err) : dq_no_memory(err);
}

/* A waived failure that would still fail keeps its waiver for as long as it is left alone. */
static dq_status plan_targets(struct arena *arena, const struct backtest *backtest,
                              struct adoption *out, struct replay_target *targets,
                              struct dq_error *err)
{
    const struct range_survey *recorded = &backtest->recorded;
    const char *asset = arena_strdup(arena, backtest->asset);
    size_t place = 0, planned = SIZE_MAX;
    for (size_t i = 0; i < recorded->incidents.count; i++) {
        const struct incident *finding = &recorded->incidents.items[i];
        const json_t *looser =
            finding->kind == INCIDENT_RULE ? json_object_get(out->rules, finding->rule) : NULL;
        while (looser && place + 1 < recorded->partitions.count &&
               !text_equal(recorded->partitions.items[place].label, finding->first))
            place++;
        if (json_is_true(looser))
            DQ_TRY(dq_json_put(out->loosened, series_key(finding).text, json_true(), err));
        if (!looser ||
            (finding->waiver.id && tried_partition_effect(&backtest->tried[place]) != LET_THROUGH))
            continue;
        if (backtest->tried[place].state == TRIAL_TESTED)
            DQ_TRY(note_same_data(arena, out, finding->rule, finding->first, err));
        if (place == planned)
            continue;
        struct replay_target *target = &targets[out->targets.count++];
        *target = (struct replay_target){asset, finding->first};
        planned = place;
        if (!asset || !arena_own_text(arena, &target->partition))
            return dq_no_memory(err);
    }
    return DQ_OK;
}

dq_status adoption_plan(struct arena *arena, const struct backtest *backtest, struct adoption *out,
                        struct dq_error *err)
{
    struct replay_target *targets =
        ARENA_NEW(arena, struct replay_target, backtest->recorded.partitions.count);
    *out = (struct adoption){.targets.items = targets,
                             .rules = arena_keep(arena, json_object()),
                             .loosened = arena_keep(arena, json_object()),
                             .columns = arena_keep(arena, json_object())};
    if (!targets || !out->rules || !out->loosened || !out->columns)
        return dq_no_memory(err);
    DQ_TRY(find_rules(backtest, out->rules, err));
    return plan_targets(arena, backtest, out, targets, err);
}

/* --- Adopting */

struct adopting {
    const struct draft *draft;
    struct adoption *adoption;
    struct history *history;
    struct arena arena;
    json_t *kept_open; /* the series that are not the change's to waive */
    int64_t first_run; /* of those that it has recorded */
};

static dq_status replace_file(struct adopting *adopting, struct dq_error *err)
{
    const struct draft *draft = adopting->draft;
    bool is_stale = false;
    struct dq_error why;
    dq_status rc =
        file_replace_unchanged(draft->path, draft->original, draft->text, &is_stale, &why);
    adopting->adoption->is_replaced = rc == DQ_OK && !is_stale;
    if (adopting->adoption->is_replaced)
        return DQ_OK;
    if (is_stale)
        dq_error_set(&why, "%s has been changed since you opened it", draft->path);
    const char *kept = NULL;
    DQ_TRY(file_write_private(&adopting->arena, path_name(draft->path), draft->text, &kept, err));
    return dq_fail(err, "Nothing was adopted: %s. Your version is in %s", why.message, kept);
}

static dq_status count_run(void *context, const struct run_outcome *outcome, struct dq_error *err)
{
    struct adopting *adopting = context;
    (void)err;
    if (!outcome->run || !outcome->run->id)
        return DQ_OK;
    adopting->first_run = DQ_MIN(adopting->first_run, outcome->run->id);
    adopting->adoption->n_validated++;
    adopting->adoption->n_still_failing += !run_succeeded(outcome->run->status);
    return DQ_OK;
}

typedef bool finding_test(const struct adopting *adopting, const struct incident *finding);

static bool is_earlier_trouble(const struct adopting *adopting, const struct incident *finding)
{
    (void)adopting;
    return finding->kind == INCIDENT_RULE_CHANGED || finding->kind == INCIDENT_ANOMALY;
}

static bool fails_again(const struct adopting *adopting, const struct incident *finding)
{
    return finding->kind == INCIDENT_RULE && finding->run >= adopting->first_run;
}

static dq_status keep_open(struct adopting *adopting, finding_test *is_kept, struct dq_error *err)
{
    struct range_survey survey;
    DQ_TRY(history_survey(adopting->history, &adopting->arena,
                          &(struct label_range){.asset = adopting->draft->asset}, &survey, err));
    for (size_t i = 0; i < survey.incidents.count; i++) {
        const struct incident *finding = &survey.incidents.items[i];
        if (!finding->waiver.id && is_kept(adopting, finding))
            DQ_TRY(dq_json_put(adopting->kept_open, series_key(finding).text, json_true(), err));
    }
    return DQ_OK;
}

static bool had_failing_rule(struct adopting *adopting, const char *id, const char *label)
{
    const char *key = place_key(&adopting->arena, id, label);
    return key && json_object_get(adopting->adoption->columns, key);
}

/* What is left of a loosened rule's own incidents is on partitions that could not be read. An
 * anomaly that the rule used to explain is the same fault under another name. */
static bool is_accepted(struct adopting *adopting, const struct incident *incident)
{
    struct count_text series = series_key(incident);
    if (!incident->rule || json_object_get(adopting->kept_open, series.text) ||
        (incident->waiver.id && incident->kind != INCIDENT_RULE))
        return false;
    if (incident->kind == INCIDENT_ANOMALY)
        return had_failing_rule(adopting, incident->rule, incident->first) &&
               had_failing_rule(adopting, incident->rule, incident->last);
    if (incident->kind == INCIDENT_RULE_CHANGED)
        return json_object_get(adopting->adoption->rules, incident->rule);
    return json_object_get(adopting->adoption->loosened, series.text);
}

static dq_status waive_incidents(struct adopting *adopting, struct dq_error *err)
{
    struct adoption *adoption = adopting->adoption;
    struct incident_list open;
    struct incident_filter filter = {
        .asset = adopting->draft->asset, .with_waived = true, .with_anomalies = true};
    DQ_TRY(history_incidents(adopting->history, &adopting->arena, &filter, &open, err));
    size_t count = 0;
    for (size_t i = 0; i < open.count; i++) {
        if (is_accepted(adopting, &open.items[i]))
            open.items[count++] = open.items[i];
    }
    open.count = count;
    DQ_TRY(incidents_group(&adopting->arena, &open, err));
    for (size_t i = 0; i < open.count; i++) {
        const struct incident *incident = &open.items[i];
        struct waiver waiver = waiver_of_incident(incident);
        struct incident_list accepted;
        waiver.reason = adoption->reason;
        waiver.adopts = incident->kind == INCIDENT_RULE;
        DQ_TRY(history_waive(adopting->history, &adopting->arena, &waiver, &accepted, err));
        adoption->n_waived += incident->kind == INCIDENT_ANOMALY ? 0 : (int64_t)accepted.count;
    }
    return DQ_OK;
}

static dq_status settle_incidents(struct adopting *adopting, const struct run_context *context,
                                  struct dq_error *err)
{
    const struct draft *draft = adopting->draft;
    struct replay replay = {.changes = {.schema_path = draft->path, .dialect = draft->dialect},
                            .context = *context,
                            .listener = {count_run, adopting}};
    adopting->kept_open = arena_keep(&adopting->arena, json_object());
    DQ_TRY(keep_open(adopting, is_earlier_trouble, err));
    DQ_TRY(replay_run(&replay, adopting->adoption->targets, err));
    DQ_TRY(keep_open(adopting, fails_again, err));
    return waive_incidents(adopting, err);
}

dq_status draft_adopt(const struct draft *draft, struct adoption *adoption,
                      const struct run_context *context, struct dq_error *err)
{
    struct adopting adopting = {draft, adoption, context->history, .first_run = INT64_MAX};
    struct schema *schema = NULL;
    if (!draft->path)
        return dq_fail(err, "%s, so it cannot be adopted here.", draft->why_not);
    DQ_TRY(draft_load(draft, &schema, err));
    schema_free(schema);
    dq_status rc = replace_file(&adopting, err);
    if (rc == DQ_OK && adoption_needs_reason(adoption))
        rc = settle_incidents(&adopting, context, err);
    arena_free(&adopting.arena);
    return rc;
}
