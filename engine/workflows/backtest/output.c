/* A back-test in words and as JSON. */
#include "engine/workflows/backtest/backtest.h"

static const char *const effect_keys[] = {
    [LET_THROUGH] = "let_through", [NEWLY_FAILING] = "newly_failing"};

const char *edit_name(enum edit edit)
{
    static const char *const names[] = {[EDIT_NONE] = "unchanged",
                                        [EDIT_AFFECTED] = "affected",
                                        [EDIT_GONE] = "gone",
                                        [EDIT_NEW] = "new",
                                        [EDIT_CHANGED] = "changed"};
    return names[edit];
}

/* Adds "N words" to a list that began at `start`, unless N is 0. */
static void put_item(struct buffer *out, size_t start, size_t count, const char *words)
{
    if (count > 0)
        buffer_printf(out, "%s%s %s", out->size > start ? ", " : "",
                      format_count((int64_t)count).text, words);
}

void backtest_describe(struct buffer *out, const struct backtest *backtest)
{
    const size_t *states = backtest->states;
    format_counted(out, (int64_t)states[TRIAL_TESTED], "partition", "partitions");
    buffer_puts(out, states[TRIAL_TESTED] > 0 ? " tested: " : " tested");
    size_t start = out->size;
    put_item(out, start, backtest->verdicts[NEWLY_FAILING], "would newly fail");
    put_item(out, start, backtest->verdicts[LET_THROUGH], "would no longer fail");
    if (out->size == start && states[TRIAL_TESTED] > 0)
        buffer_puts(out, "no verdict would change");
    buffer_puts(out, backtest_count_untested(backtest) > 0 ? ". Not tested: " : "");
    start = out->size;
    put_item(out, start, states[TRIAL_CHANGED], "whose data has changed");
    put_item(out, start, states[TRIAL_UNREADABLE], "that cannot be read");
    buffer_putc(out, '.');
}

const char *tried_effect_words(const struct tried_rule *rule, enum effect effect)
{
    if (rule->effects[effect].partitions == 0)
        return effect == LET_THROUGH ? "may let rows through" : "may fail other rows";
    if (effect == LET_THROUGH)
        return "let through";
    return rule->sides[AFTER].failed > 0 ? "newly failing" : "newly warned of";
}

void tried_effect_describe(struct buffer *out, const struct tried_rule *rule, enum effect effect)
{
    const struct tried_effect *sum = &rule->effects[effect];
    bool has_rows = sum->rows > 0;
    if (sum->partitions == 0) {
        buffer_puts(out, tried_effect_words(rule, effect));
        return;
    }
    if (has_rows) {
        format_counted(out, sum->rows, "row", "rows");
        buffer_printf(out, " %s, in ", tried_effect_words(rule, effect));
    }
    format_counted(out, sum->partitions, "partition", "partitions");
    if (!has_rows)
        buffer_printf(out, " %s", tried_effect_words(rule, effect));
}

void tried_partition_describe(struct buffer *out, const struct tried_partition *partition,
                              const char *arrow)
{
    if (partition->state == TRIAL_TESTED)
        buffer_printf(out, "%s %s %s", run_status_name(partition->sides[BEFORE]), arrow,
                      run_status_name(partition->sides[AFTER]));
    else
        buffer_puts(out, partition->state == TRIAL_PENDING ? "not tested yet" : "not tested");
    if (partition->reason)
        buffer_printf(out, ": %s", partition->reason);
}

void tried_side_describe(struct buffer *out, const struct tried_side *side)
{
    bool has_more = side->warned + side->skipped > 0;
    buffer_printf(out, "%s%s", side->expects ? format_count(side->failed).text : "-",
                  has_more ? " (" : "");
    size_t start = out->size;
    put_item(out, start, (size_t)side->warned, "warned");
    put_item(out, start, (size_t)side->skipped, "not run");
    buffer_puts(out, has_more ? ")" : "");
}

static json_t *effect_to_json(const struct tried_effect *effect)
{
    const json_t *rows = effect->rule.evidence ? effect->rule.evidence->rows : NULL;
    json_t *samples = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        dq_json_collect(&samples, run_row_to_json(&effect->table, json_array_get(rows, i)));
    return json_pack("{so sI sO? so so}", "rows", count_to_json(effect->rows), "partitions",
                     (json_int_t)effect->partitions, "cause", effect->rule.cause, "cause_partition",
                     dq_json_from_text(effect->cause_partition), "samples", samples);
}

static json_t *rule_to_json(const struct tried_rule *rule)
{
    const struct tried_side *before = &rule->sides[BEFORE], *after = &rule->sides[AFTER];
    return json_pack(
        "{so ss so so so so sI sI sI sI sI so so}", "id", dq_json_from_text(rule->id), "change",
        edit_name(rule->edit), "expects_before", dq_json_from_text(before->expects),
        "expects_after", dq_json_from_text(after->expects), "before", count_to_json(before->rows),
        "after", count_to_json(after->rows), "partitions_before", (json_int_t)before->failed,
        "partitions_after", (json_int_t)after->failed, "warned_before", (json_int_t)before->warned,
        "warned_after", (json_int_t)after->warned, "skipped_after", (json_int_t)after->skipped,
        effect_keys[NEWLY_FAILING], effect_to_json(&rule->effects[NEWLY_FAILING]),
        effect_keys[LET_THROUGH], effect_to_json(&rule->effects[LET_THROUGH]));
}

static json_t *verdict_to_json(const struct partition_state *recorded,
                               const struct tried_partition *tried)
{
    static const char *const states[] = {"pending", "tested", "changed", "unreadable"};
    bool is_tested = tried->state == TRIAL_TESTED;
    return json_pack("{so sI ss ss ss? so}", "partition", dq_json_from_text(recorded->label), "run",
                     (json_int_t)recorded->run, "state", states[tried->state], "before",
                     run_status_name(is_tested ? tried->sides[BEFORE] : recorded->status), "after",
                     is_tested ? run_status_name(tried->sides[AFTER]) : NULL, "reason",
                     dq_json_from_text(tried->reason));
}

json_t *backtest_to_json(const struct backtest *backtest)
{
    const struct partition_list *partitions = &backtest->recorded.partitions;
    json_t *rules = json_array(), *verdicts = json_array();
    for (size_t i = 0; i < backtest_count_edited(backtest); i++)
        dq_json_collect(&rules, rule_to_json(backtest_edited(backtest, i)));
    for (size_t i = 0; i < partitions->count; i++)
        dq_json_collect(&verdicts, verdict_to_json(&partitions->items[i], &backtest->tried[i]));
    return json_pack("{so sI sI sI sI sI so so}", "asset", dq_json_from_text(backtest->asset),
                     "partitions", (json_int_t)backtest->states[TRIAL_TESTED], "changed",
                     (json_int_t)backtest->states[TRIAL_CHANGED], "unreadable",
                     (json_int_t)backtest->states[TRIAL_UNREADABLE], effect_keys[NEWLY_FAILING],
                     (json_int_t)backtest->verdicts[NEWLY_FAILING], effect_keys[LET_THROUGH],
                     (json_int_t)backtest->verdicts[LET_THROUGH], "rules", rules, "verdicts",
                     verdicts);
}
