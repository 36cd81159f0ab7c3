#include "model/triage/losses.h"

#include "model/base/members.h"
#include "model/run/rule_match.h"

enum { COUNT_LIMIT_BITS = 48 }; /* keeps the sums of an untrusted history's counts in range */

static int64_t bounded(int64_t count)
{
    return DQ_MIN(DQ_MAX(count, 0), INT64_C(1) << COUNT_LIMIT_BITS);
}

static bool is_key_rule(const struct rule_result *rule)
{
    static const char *const names[] = {"primary_key", "unique", "unique_rows",
                                        "expect_column_values_to_be_unique",
                                        "expect_compound_columns_to_be_unique"};
    const char *name = member_text(rule->definition, "rule");
    for (size_t i = 0; i < DQ_COUNT(names); i++) {
        if (text_equal(name, names[i]))
            return true;
    }
    return false;
}

/* Where another engine judged the key, all but one of its failing rows may be copies. */
int64_t run_extra_copies(const struct run *run)
{
    const json_t *counted = dq_json_member(run->extra, "extra_copies");
    int64_t most = json_integer_value(counted);
    for (size_t i = 0; !counted && i < run->n_rules; i++) {
        if (run->rules[i].failed > most && is_key_rule(&run->rules[i]))
            most = run->rules[i].failed - 1;
    }
    return bounded(most);
}

static struct volume volume_of(const struct loss_step *step)
{
    const struct run *run = step->run;
    const struct rule_result *rule = step->rule;
    if (!rule || run->rows == COUNT_UNKNOWN)
        return (struct volume){rule ? COUNT_UNKNOWN : 0, 0};
    int64_t rows = bounded(bounded(run->rows) - step->extra_copies), nulls = 0;
    for (size_t i = 0; i < run->n_columns; i++) {
        if (run->columns[i].nulls > 0 && rule_reads(rule, run->columns[i].name))
            nulls = bounded(nulls + bounded(run->columns[i].nulls));
    }
    /* A profile counts a value that cannot be read as a null. */
    if (rule_is_cast(rule->id))
        nulls -= bounded(rule->failed);
    return (struct volume){rows, rows - nulls};
}

static bool fails(const struct rule_result *rule)
{
    return rule && rule->status == RULE_FAILED;
}

/* Fewer rows mend neither a missing column nor a rule on their number. Rows that an earlier
 * partition holds are extra copies, and are not lost when they go. */
static bool fails_by_values(const struct rule_result *rule)
{
    if (rule && rule_looks_back(rule))
        return false;
    return fails(rule) && (rule->failed != COUNT_UNKNOWN ||
                           (!rule->reason && (rule->column || json_array_size(rule->columns) > 0)));
}

/* How many of the rows that failed no longer do. An aggregate may have failed by any number. */
static int64_t rows_at_stake(const struct loss_step *step, int64_t shortfall)
{
    if (!step->was_failing)
        return 0;
    if (step->failed_before == COUNT_UNKNOWN)
        return fails(step->rule) ? 0 : shortfall;
    return bounded(bounded(step->failed_before) - bounded(step->rule ? step->rule->failed : 0));
}

static int64_t shortfall_of(struct volume owed, struct volume now)
{
    return bounded(DQ_MAX(owed.rows - now.rows, owed.values - now.values));
}

static struct loss follow(struct loss before, const struct loss_step *step)
{
    const struct rule_result *rule = step->rule;
    if (before.owed.rows == COUNT_UNKNOWN && !fails_by_values(rule))
        return before;
    struct volume now = volume_of(step);
    if (now.rows == COUNT_UNKNOWN)
        return before;
    if (before.owed.rows == COUNT_UNKNOWN)
        return (struct loss){.owed = now};
    struct loss loss = before;
    /* A run that arrived later, and counts as earlier, cannot undo a loss that keys have shown. */
    bool is_followed =
        rule && rule->followed != 0 &&
        (rule->followed == step->earlier_run ||
         (rule->lost > 0 && step->run->id != 0 && step->earlier_run > step->run->id));
    loss.by_key = is_followed ? bounded(rule->lost) : 0;
    loss.owed.values += is_followed ? 0 : before.by_key;
    int64_t shortfall = shortfall_of(loss.owed, now), at_stake = rows_at_stake(step, shortfall);
    loss.by_count =
        DQ_MIN(shortfall, is_followed ? before.by_count : loss_rows(&before) + at_stake);
    if (loss_rows(&loss) == 0)
        return fails_by_values(rule) ? (struct loss){.owed = now} : NO_LOSS;
    if (at_stake > 0 || loss_rows(&loss) > loss_rows(&before))
        loss.since = step->run->id;
    if (loss.by_count == 0)
        loss.owed = now;
    else if (fails(rule))
        loss.owed =
            (struct volume){DQ_MAX(loss.owed.rows, now.rows), DQ_MAX(loss.owed.values, now.values)};
    return loss;
}

struct loss loss_after(struct loss before, const struct loss_step *step)
{
    uint64_t backfill = step->run->backfill.hash;
    if (backfill != 0 && before.backfill == 0 && loss_rows(&before) > 0)
        return before;
    struct loss loss = follow(before.backfill == backfill ? before : NO_LOSS, step);
    loss.backfill = backfill;
    return loss;
}
