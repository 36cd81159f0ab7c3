#include <stdlib.h>

#include "engine/execute/evidence/collector.h"
#include "engine/execute/evidence/row_keys.h"

static dq_status set_up(struct evidence *evidence, const struct key_set *watched, int64_t rows,
                        struct dq_error *err)
{
    const struct plan *plan = evidence->plan;
    evidence->extents = ARENA_NEW(&evidence->arena, struct extent, plan->n_columns);
    evidence->rules = ARENA_NEW(&evidence->arena, struct rule_samples, plan->n_rules);
    evidence->failed = ARENA_NEW(&evidence->arena, size_t, plan->n_rules);
    if (!evidence->extents || !evidence->rules || !evidence->failed)
        return dq_no_memory(err);
    for (size_t i = 0; i < plan->n_columns; i++)
        evidence->n_kept += plan->columns[i].kept;
    evidence_start_samples(evidence, rows);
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
    buffer_free(&evidence->row_bits);
    sketch_free(&evidence->sketch);
    arena_free(&evidence->arena);
    free(evidence);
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
    DQ_TRY(evidence_draw(evidence, judged, err));
    if (evidence->watched.keys) {
        DQ_TRY(row_keys_code(plan, batch, NULL, batch->rows, evidence->key_codes, err));
        watch_list_see(&evidence->watched, evidence->key_codes, batch);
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
        into->failed[i] += from->failed[i];
        DQ_TRY(sample_merge(&into->rules[i].rows, &from->rules[i].rows, err));
        DQ_TRY(sample_merge(&into->rules[i].keys, &from->rules[i].keys, err));
        sample_free(&from->rules[i].rows);
        sample_free(&from->rules[i].keys);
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
        buffer_append(out, &evidence->failed[i], sizeof *evidence->failed);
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
        size_t failed = 0;
        if (!bytes_take(saved, &failed, sizeof failed) ||
            __builtin_add_overflow(into->failed[i], failed, &into->failed[i]))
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
