#include <stdlib.h>

#include "engine/execute/evidence/collector.h"
#include "engine/execute/evidence/packed_rows.h"
#include "engine/execute/evidence/row_keys.h"
#include "model/base/hash.h"

enum {
    FAILING_ROWS = 256, /* the two sizes that the search for a cause was tuned on */
    BACKGROUND_ROWS = 4096,
    SAMPLED_CELLS = 500000, /* in the background, and again in all the rules' samples together */
    SAMPLED_KEYS = 600000,  /* in all the rules' samples together */
    FEW_KEYS = 1000,        /* a rule always keeps this many */
};

static size_t clamp(size_t value, size_t least, size_t most)
{
    return DQ_MIN(DQ_MAX(value, least), most);
}

void evidence_limit_samples(struct evidence *evidence)
{
    size_t failing = 0, failing_often = 0;
    for (size_t i = 0; i < evidence->plan->n_rules; i++) {
        failing += evidence->rules[i].failed > 0;
        failing_often += evidence->rules[i].failed > FEW_KEYS;
    }
    size_t rows = clamp(SAMPLED_CELLS / DQ_MAX(evidence->n_kept * failing, 1), 1, FAILING_ROWS);
    size_t keys = clamp(SAMPLED_KEYS / DQ_MAX(failing_often, 1), FEW_KEYS, KEYS_KEPT_LIMIT);
    for (size_t i = 0; i < evidence->plan->n_rules; i++) {
        evidence->rules[i].rows.limit = rows;
        evidence->rules[i].keys.limit = keys;
    }
}

/* With the row count known, rows that cannot stay in the background are never packed. The margin is
 * over ten standard deviations. */
static struct sample new_background(size_t columns, int64_t rows)
{
    struct sample background =
        SAMPLE_OF(clamp(SAMPLED_CELLS / DQ_MAX(columns, 1), 1, BACKGROUND_ROWS));
    uint64_t ample = background.limit + background.limit / 8 + 400;
    if (rows > (int64_t)ample)
        background.ceiling = UINT64_MAX / (uint64_t)rows * ample;
    return background;
}

static dq_status set_up(struct evidence *evidence, const struct key_set *watched, int64_t rows,
                        struct dq_error *err)
{
    const struct plan *plan = evidence->plan;
    evidence->extents = ARENA_NEW(&evidence->arena, struct extent, plan->n_columns);
    evidence->rules = ARENA_NEW(&evidence->arena, struct rule_samples, plan->n_rules);
    evidence->failing_rules = ARENA_RAW(&evidence->arena, uint32_t, plan->n_rules);
    if (!evidence->extents || !evidence->rules || !evidence->failing_rules)
        return dq_no_memory(err);
    for (size_t i = 0; i < plan->n_columns; i++)
        evidence->n_kept += plan->columns[i].kept;
    for (size_t i = 0; i < plan->n_rules; i++)
        evidence->rules[i] = (struct rule_samples){.rows = SAMPLE_OF(FAILING_ROWS),
                                                   .keys = SAMPLE_OF(KEYS_KEPT_LIMIT)};
    evidence->background = new_background(evidence->n_kept, rows);
    DQ_TRY(sketch_init(&evidence->sketch, plan, err));
    if (!watched || !row_keys_are_kept(plan))
        return DQ_OK;
    return watch_list_init(&evidence->watched, &evidence->arena, plan, watched, err);
}

dq_status evidence_new(const struct plan *plan, const struct key_set *watched, int64_t rows,
                       struct evidence **out, struct dq_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return dq_no_memory(err);
    (*out)->plan = plan;
    dq_status rc = set_up(*out, watched, rows, err);
    if (rc != DQ_OK) {
        evidence_free(*out);
        *out = NULL;
    }
    return rc;
}

void evidence_free(struct evidence *evidence)
{
    if (!evidence)
        return;
    for (size_t i = 0; evidence->extents && i < evidence->plan->n_columns; i++)
        extent_free(&evidence->extents[i]);
    for (size_t i = 0; evidence->rules && i < evidence->plan->n_rules; i++) {
        sample_free(&evidence->rules[i].rows);
        sample_free(&evidence->rules[i].keys);
    }
    sample_free(&evidence->background);
    sketch_free(&evidence->sketch);
    arena_free(&evidence->arena);
    free(evidence);
}

static dq_status keep_row(struct evidence *evidence, struct sample *sample,
                          const struct judged_batch *judged, size_t row, struct dq_error *err)
{
    size_t start = sample->contents.size;
    row_pack(&sample->contents, evidence->plan, judged, evidence->failing_rules,
             evidence->n_failing_rules, row);
    return sample_add(sample, evidence->priorities[row], start, err);
}

static dq_status keep_keys(struct evidence *evidence, struct sample *keys,
                           const struct batch *batch, size_t count, struct dq_error *err)
{
    DQ_TRY(
        row_keys_hash(evidence->plan, batch, evidence->selected, count, evidence->key_hashes, err));
    for (size_t i = 0; i < count; i++) {
        if (!sample_wants(keys, evidence->key_hashes[i]))
            continue;
        size_t start = keys->contents.size;
        row_key_pack(&keys->contents, evidence->plan, batch, evidence->selected[i]);
        DQ_TRY(sample_add(keys, evidence->key_hashes[i], start, err));
    }
    return DQ_OK;
}

static dq_status observe_rule(struct evidence *evidence, const struct judged_batch *judged,
                              size_t rule, struct dq_error *err)
{
    struct rule_samples *samples = &evidence->rules[rule];
    size_t count = mask_select(judged->failures[rule], judged->batch->rows, evidence->selected);
    for (size_t i = 0; i < count; i++) {
        if (sample_wants(&samples->rows, evidence->priorities[evidence->selected[i]]))
            DQ_TRY(keep_row(evidence, &samples->rows, judged, evidence->selected[i], err));
    }
    return row_keys_are_kept(evidence->plan)
               ? keep_keys(evidence, &samples->keys, judged->batch, count, err)
               : DQ_OK;
}

static void count_failures(struct evidence *evidence, const struct judged_batch *judged)
{
    evidence->n_failing_rules = 0;
    for (size_t rule = 0; rule < evidence->plan->n_rules; rule++) {
        if (judged->failures[rule]) {
            evidence->failing_rules[evidence->n_failing_rules++] = (uint32_t)rule;
            evidence->rules[rule].failed +=
                (int64_t)mask_count(judged->failures[rule], judged->batch->rows);
        }
    }
    evidence_limit_samples(evidence);
}

dq_status evidence_observe(struct evidence *evidence, const struct judged_batch *judged,
                           struct dq_error *err)
{
    const struct plan *plan = evidence->plan;
    const struct batch *batch = judged->batch;
    for (size_t i = 0; i < plan->n_columns; i++) {
        if (plan->columns[i].kept)
            DQ_TRY(extent_add(&evidence->extents[i], &batch->columns[i], err));
    }
    DQ_TRY(sketch_add(&evidence->sketch, batch, err));
    count_failures(evidence, judged);
    uint64_t first = hash_mix(judged->piece + 1) + (uint64_t)judged->first_row;
    for (size_t row = 0; row < batch->rows; row++) {
        evidence->priorities[row] = hash_mix(first + row);
        if (sample_wants(&evidence->background, evidence->priorities[row]))
            DQ_TRY(keep_row(evidence, &evidence->background, judged, row, err));
    }
    for (size_t i = 0; i < evidence->n_failing_rules; i++)
        DQ_TRY(observe_rule(evidence, judged, evidence->failing_rules[i], err));
    if (evidence->watched.keys) {
        DQ_TRY(row_keys_hash(plan, batch, NULL, batch->rows, evidence->key_hashes, err));
        watch_list_see(&evidence->watched, evidence->key_hashes, batch);
    }
    return DQ_OK;
}

static size_t watched_count(const struct evidence *evidence)
{
    return evidence->watched.keys ? evidence->watched.keys->count : 0;
}

static void merge_seen(struct evidence *into, const uint8_t *seen)
{
    for (size_t i = 0; i < watched_count(into); i++)
        into->watched.seen[i] |= seen[i] != 0;
}

dq_status evidence_merge(struct evidence *into, struct evidence *from, struct dq_error *err)
{
    const struct plan *plan = into->plan;
    for (size_t i = 0; i < plan->n_columns; i++)
        DQ_TRY(extent_merge(&into->extents[i], &from->extents[i], &plan->columns[i].type, err));
    for (size_t i = 0; i < plan->n_rules; i++) {
        into->rules[i].failed += from->rules[i].failed;
        DQ_TRY(sample_merge(&into->rules[i].rows, &from->rules[i].rows, err));
        DQ_TRY(sample_merge(&into->rules[i].keys, &from->rules[i].keys, err));
    }
    sketch_merge(&into->sketch, &from->sketch);
    merge_seen(into, from->watched.seen);
    for (size_t i = 0; from->watched.nulls && i < watched_count(into); i++)
        into->watched.nulls[i] |= from->watched.nulls[i];
    return sample_merge(&into->background, &from->background, err);
}

void evidence_save(struct buffer *out, struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->plan->n_columns; i++) {
        const struct extent *extent = &evidence->extents[i];
        bool sensitive = evidence->plan->columns[i].sensitive;
        extent_save(out, sensitive ? &(struct extent){.nulls = extent->nulls} : extent);
    }
    for (size_t i = 0; i < evidence->plan->n_rules; i++) {
        buffer_append(out, &evidence->rules[i].failed, sizeof(int64_t));
        sample_save(out, &evidence->rules[i].rows);
        sample_save(out, &evidence->rules[i].keys);
    }
    sample_save(out, &evidence->background);
    sketch_save(out, &evidence->sketch);
    buffer_append(out, evidence->watched.seen, watched_count(evidence));
}

dq_status evidence_merge_saved(struct evidence *into, struct bytes *saved, struct dq_error *err)
{
    const struct plan *plan = into->plan;
    for (size_t i = 0; i < plan->n_columns; i++)
        DQ_TRY(extent_merge_saved(&into->extents[i], &plan->columns[i].type, saved, err));
    for (size_t i = 0; i < plan->n_rules; i++) {
        int64_t failed = 0;
        if (!bytes_take(saved, &failed, sizeof failed) ||
            __builtin_add_overflow(into->rules[i].failed, failed, &into->rules[i].failed))
            return dq_fail(err, "saved evidence is damaged");
        DQ_TRY(sample_merge_saved(&into->rules[i].rows, saved, err));
        DQ_TRY(sample_merge_saved(&into->rules[i].keys, saved, err));
    }
    DQ_TRY(sample_merge_saved(&into->background, saved, err));
    DQ_TRY(sketch_merge_saved(&into->sketch, saved, err));
    const uint8_t *seen = (const uint8_t *)saved->data;
    if (!bytes_skip(saved, watched_count(into)))
        return dq_fail(err, "saved evidence is cut short");
    merge_seen(into, seen);
    into->is_of_shares = true;
    return DQ_OK;
}
