#include "engine/workflows/backtest/backtest.h"

#include <ctype.h>

#include "engine/dialects/dialects.h"
#include "engine/run/replay.h"

/* --- Starting */

json_t *check_of_expression(const char *expression)
{
    enum { NAME_LIMIT = 48 };
    static const char *const signs[][2] = {{"<=", "at_most"}, {">=", "at_least"}, {"!=", "is_not"},
                                           {"<>", "is_not"},  {"==", "is"},       {"<", "under"},
                                           {">", "over"},     {"=", "is"},        {"-", "minus"}};
    struct buffer name = {0};
    for (const char *at = expression; *at && name.size < NAME_LIMIT;) {
        struct bytes word = {at, 0};
        while (isalnum((uint8_t)at[word.size]) || at[word.size] == '_')
            word.size++;
        size_t taken = DQ_MAX(word.size, 1);
        for (size_t i = 0; word.size == 0 && i < DQ_COUNT(signs); i++) {
            if (strncmp(at, signs[i][0], strlen(signs[i][0])) == 0) {
                word = bytes_of(signs[i][1]);
                taken = strlen(signs[i][0]);
            }
        }
        buffer_puts(&name, name.size > 0 && word.size > 0 ? "_" : "");
        for (size_t i = 0; i < word.size; i++)
            buffer_putc(&name, (char)tolower((uint8_t)word.data[i]));
        at += taken;
    }
    buffer_puts(&name, name.size > 0 ? "" : "check");
    return json_pack("{so so}", "name", dq_json_from_buffer(&name), "expr",
                     dq_json_from_text(expression));
}

static dq_status compare_schemas(struct backtest *backtest, const struct trial_request *request,
                                 const json_t *document, struct dq_error *err)
{
    struct schema *last = NULL, *amended = NULL;
    dq_status rc = schema_from_json(document, "native", NULL, &last, err);
    if (rc == DQ_OK && !request->schema)
        rc = schema_with_check(document, request->check, &amended, err);
    if (rc == DQ_OK)
        rc = schema_diff(last, amended ? amended : request->schema, &backtest->diff, err);
    schema_free(last);
    schema_free(amended);
    return rc;
}

dq_status asset_last_schema(struct history *history, struct arena *arena, const char *asset,
                            int64_t *number, json_t **document, struct dq_error *err)
{
    int64_t run = 0;
    DQ_TRY(history_newest_schema_run(history, asset, &run, err));
    if (!run)
        return dq_fail(err, "no run of %s recorded a schema to compare with", asset);
    DQ_TRY(history_run_schema(history, run, number, err));
    return history_schema(history, arena, *number, document, err);
}

static dq_status find_changes(struct backtest *backtest, const struct trial_request *request,
                              struct dq_error *err)
{
    const struct partition_list *partitions = &backtest->recorded.partitions;
    int64_t number = 0;
    json_t *document = NULL;
    DQ_TRY(asset_last_schema(request->history, &backtest->arena, backtest->asset, &number,
                             &document, err));
    for (size_t i = 0; request->schema && i < partitions->count; i++)
        backtest->n_older += partitions->items[i].schema && partitions->items[i].schema != number;
    return compare_schemas(backtest, request, document, err);
}

static json_t *sharers_of(const struct backtest *backtest, size_t place)
{
    return json_object_get(backtest->backfills,
                           format_count(backtest->recorded.partitions.items[place].run).text);
}

static dq_status find_backfills(struct backtest *backtest, struct dq_error *err)
{
    const struct partition_list *partitions = &backtest->recorded.partitions;
    for (size_t place = partitions->count; place-- > 0;) {
        if (!partitions->items[place].is_shared)
            continue;
        if (!sharers_of(backtest, place))
            DQ_TRY(dq_json_put(backtest->backfills, format_count(partitions->items[place].run).text,
                               json_array(), err));
        DQ_TRY(dq_json_push(sharers_of(backtest, place), json_integer((json_int_t)place), err));
    }
    return DQ_OK;
}

dq_status backtest_start(const struct trial_request *request, const struct label_range *range,
                         struct backtest *out, struct dq_error *err)
{
    *out = (struct backtest){0};
    struct arena *arena = &out->arena;
    DQ_TRY(survey_some(request->history, arena, range, &out->recorded, err));
    size_t count = out->states[TRIAL_PENDING] = out->recorded.partitions.count;
    out->asset = arena_strdup(arena, range->asset);
    out->tried = ARENA_NEW(arena, struct tried_partition, count);
    out->positions = arena_keep(arena, json_object());
    DQ_TRY(privacy_load(request->history, arena, range->asset, &out->privacy, err));
    out->backfills = arena_keep(arena, json_object());
    if (!out->asset || !out->tried || !out->positions || !out->backfills)
        return dq_no_memory(err);
    DQ_TRY(find_backfills(out, err));
    return find_changes(out, request, err);
}

static struct tried_rule *rule_at(const struct backtest *backtest, size_t position)
{
    return ((struct tried_rule **)backtest->rules.data)[position];
}

void backtest_free(struct backtest *backtest)
{
    for (size_t i = 0; i < backtest->rules.size / sizeof(struct tried_rule *); i++)
        buffer_free(&rule_at(backtest, i)->cells);
    buffer_free(&backtest->rules);
    buffer_free(&backtest->edited);
    schema_diff_free(&backtest->diff);
    arena_free(&backtest->arena);
}

/* --- Adding a trial */

/* The partitions that one trial answers for. */
struct places {
    size_t first;
    const json_t *all; /* of a backfill; NULL if there is only the first */
};

static size_t count_places(struct places places)
{
    return places.all ? json_array_size(places.all) : 1;
}

static size_t place_at(struct places places, size_t i)
{
    return places.all ? (size_t)json_integer_value(json_array_get(places.all, i)) : places.first;
}

int64_t backtest_next(const struct backtest *backtest, size_t *place)
{
    while (*place > 0) {
        size_t at = --*place;
        if (backtest->tried[at].state == TRIAL_PENDING &&
            place_at((struct places){at, sharers_of(backtest, at)}, 0) == at)
            return backtest->recorded.partitions.items[at].run;
    }
    return 0;
}

static const char *id_of(const struct trial_rule *rule)
{
    return rule->sides[rule->sides[AFTER] ? AFTER : BEFORE]->id;
}

static dq_status find_rule(struct backtest *backtest, const char *id, struct tried_rule **out,
                           struct dq_error *err)
{
    const json_t *position = json_object_get(backtest->positions, id);
    if (position) {
        *out = rule_at(backtest, (size_t)json_integer_value(position));
        return DQ_OK;
    }
    size_t count = json_object_size(backtest->positions);
    *out = ARENA_NEW(&backtest->arena, struct tried_rule, 1);
    if (!*out || !((*out)->id = arena_strdup(&backtest->arena, id)))
        return dq_no_memory(err);
    buffer_append(&backtest->rules, out, sizeof(struct tried_rule *));
    DQ_TRY(buffer_status(&backtest->rules, err));
    return dq_json_put(backtest->positions, id, json_integer((json_int_t)count), err);
}

static dq_status add_side(struct arena *arena, struct tried_side *sum,
                          const struct rule_result *rule, int64_t partitions, struct dq_error *err)
{
    if (!sum->expects && !(sum->expects = arena_strdup(arena, rule->expects ? rule->expects : "")))
        return dq_no_memory(err);
    if (rule->status != RULE_SKIPPED && (rule->failed != COUNT_UNKNOWN || rule_severity(rule) > 0))
        sum->rows = count_add(sum->rows, rule->failed);
    sum->failed += rule->status == RULE_FAILED ? partitions : 0;
    sum->warned += rule->status == RULE_WARNED ? partitions : 0;
    sum->skipped += rule_is_unjudged(rule) ? partitions : 0;
    return DQ_OK;
}

static dq_status add_cells(struct tried_rule *sum, const struct trial_rule *rule,
                           struct places places, struct dq_error *err)
{
    struct tried_cell cell = {0};
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct rule_result *result = rule->sides[side];
        if (!result || result->inapplicable)
            continue;
        cell.sides[side].status = result->status;
        cell.sides[side].failed = result->failed;
        cell.sides[side].tested = result->tested;
    }
    if (cell.sides[BEFORE].status == RULE_PASSED && cell.sides[AFTER].status == RULE_PASSED)
        return DQ_OK;
    for (size_t i = 0; i < count_places(places); i++) {
        cell.partition = place_at(places, i);
        buffer_append(&sum->cells, &cell, sizeof cell);
    }
    return buffer_status(&sum->cells, err);
}

/* Against several versions of a schema, a rule that is new to some and changed in others is
 * changed. */
static dq_status add_rule(struct backtest *backtest, const struct trial *trial,
                          const struct trial_rule *rule, struct places places, struct dq_error *err)
{
    struct tried_rule *sum = NULL;
    int64_t partitions = (int64_t)count_places(places);
    DQ_TRY(find_rule(backtest, id_of(rule), &sum, err));
    if (sum->edit == EDIT_NONE && rule->edit != EDIT_NONE) {
        buffer_append(&backtest->edited, &sum, sizeof(struct tried_rule *));
        sum->sides[BEFORE].expects = rule->sides[BEFORE] ? NULL : sum->sides[BEFORE].expects;
    }
    sum->edit = DQ_MAX(sum->edit, rule->edit);
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct trial_effect *one = &rule->effects[side];
        struct tried_effect *effect = &sum->effects[side];
        if (rule->sides[side])
            DQ_TRY(
                add_side(&backtest->arena, &sum->sides[side], rule->sides[side], partitions, err));
        if (one->rows == 0 && !(one->rule && one->rule == rule->sides[side]))
            continue;
        effect->rows = count_add(effect->rows, one->rows);
        effect->partitions += one->rule ? partitions : 0;
        DQ_TRY(tried_effect_sample(&backtest->arena, effect, one, trial->recorded->partition,
                                   &backtest->privacy, err));
    }
    DQ_TRY(buffer_status(&backtest->edited, err));
    return add_cells(sum, rule, places, err);
}

enum effect tried_partition_effect(const struct tried_partition *partition)
{
    enum run_status before = partition->sides[BEFORE], after = partition->sides[AFTER];
    if (partition->state != TRIAL_TESTED || before == after ||
        (run_succeeded(before) && run_succeeded(after)))
        return EFFECTS;
    return run_succeeded(after) || (before == RUN_FAILED && after == RUN_INCOMPLETE)
               ? LET_THROUGH
               : NEWLY_FAILING;
}

dq_status backtest_add(struct backtest *backtest, size_t place, const struct trial *trial,
                       struct dq_error *err)
{
    struct places places = {place, sharers_of(backtest, place)};
    struct tried_partition tried = {.state = trial->state, .reason = trial->reason};
    if (trial->state == TRIAL_TESTED)
        tried =
            (struct tried_partition){TRIAL_TESTED,
                                     {trial->sides[BEFORE]->status, trial->sides[AFTER]->status},
                                     trial->sides[AFTER]->error};
    if (!arena_own_text(&backtest->arena, &tried.reason))
        return dq_no_memory(err);
    DQ_TRY(privacy_add_run(&backtest->privacy, &backtest->arena, trial->recorded, err));
    DQ_TRY(privacy_add_run(&backtest->privacy, &backtest->arena, trial->sides[AFTER], err));
    for (size_t i = 0; trial->state == TRIAL_TESTED && i < trial->n_rules; i++)
        DQ_TRY(add_rule(backtest, trial, &trial->rules[i], places, err));
    for (size_t i = 0; i < count_places(places); i++)
        backtest->tried[place_at(places, i)] = tried;
    backtest->states[TRIAL_PENDING] -= count_places(places);
    backtest->states[tried.state] += count_places(places);
    if (tried_partition_effect(&tried) != EFFECTS)
        backtest->verdicts[tried_partition_effect(&tried)] += count_places(places);
    return DQ_OK;
}

bool backtest_wants_rows(const struct backtest *backtest, const struct trial *trial)
{
    for (size_t i = 0; trial->state == TRIAL_TESTED && i < trial->n_rules; i++) {
        const struct trial_rule *rule = &trial->rules[i];
        if (rule->edit == EDIT_NONE)
            continue;
        const json_t *position = json_object_get(backtest->positions, id_of(rule));
        const struct tried_rule *sum =
            position ? rule_at(backtest, (size_t)json_integer_value(position)) : NULL;
        for (enum side side = BEFORE; side < SIDES; side++) {
            if (tried_effect_wants(sum ? &sum->effects[side] : NULL, &rule->effects[side]))
                return true;
        }
        if (trial_rule_needs_sifting(rule))
            return true;
    }
    return false;
}
