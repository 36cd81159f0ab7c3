/* Draws the samples of rows and keys from each batch, within budgets that all rules share. */
#include "engine/execute/evidence/collector.h"
#include "engine/execute/evidence/packed_rows.h"
#include "engine/execute/evidence/row_keys.h"
#include "engine/execute/row_bits.h"
#include "model/base/hash.h"

enum {
    FAILING_ROWS = 256, /* the two sizes that the search for a cause was tuned on */
    BACKGROUND_ROWS = 4096,
    SAMPLED_CELLS = 500000, /* in the background, and again in all the rules' samples together */
    NARROWEST_ROW = 8,      /* with its place and its file, a row costs at least so many cells */
    SAMPLED_KEYS = 450000, /* in all the rules' samples together: as many integers as a run keeps */
    SLICE_ROWS = 256,      /* whose failed rules are gathered at a time */
};

static size_t clamp(size_t value, size_t least, size_t most)
{
    return DQ_MIN(DQ_MAX(value, least), most);
}

/* With the row count known, rows that cannot stay in the background are never packed. The margin is
 * over ten standard deviations. */
void evidence_start_samples(struct evidence *evidence, int64_t rows)
{
    for (size_t i = 0; i < evidence->plan->n_rules; i++)
        evidence->rules[i] = (struct rule_samples){.rows = SAMPLE_OF(FAILING_ROWS),
                                                   .keys = SAMPLE_OF(KEYS_KEPT_LIMIT)};
    size_t limit = clamp(SAMPLED_CELLS / DQ_MAX(evidence->n_kept, 1), 1, BACKGROUND_ROWS);
    uint64_t ample = limit + limit / 8 + 400;
    evidence->background = SAMPLE_OF(limit);
    if (rows > (int64_t)ample)
        evidence->background.ceiling = UINT64_MAX / (uint64_t)rows * ample;
}

dq_status evidence_limit_samples(struct evidence *evidence, struct dq_error *err)
{
    size_t n_rules = evidence->plan->n_rules, width = DQ_MAX(evidence->n_kept, NARROWEST_ROW);
    size_t rows =
        clamp(fair_share(evidence->failed, n_rules, SAMPLED_CELLS / width), 1, FAILING_ROWS);
    size_t keys = clamp(fair_share(evidence->failed, n_rules, SAMPLED_KEYS), 1, KEYS_KEPT_LIMIT);
    for (size_t i = 0, failing = 0; i < n_rules; i++) {
        failing += evidence->failed[i] > 0;
        bool has_rows = failing * evidence->n_kept <= FIRST_ROWS_CELLS;
        DQ_TRY(sample_limit(&evidence->rules[i].rows, has_rows ? rows : 0, err));
        DQ_TRY(sample_limit(&evidence->rules[i].keys, keys, err));
    }
    return DQ_OK;
}

static uint64_t row_priority(const struct judged_batch *judged, size_t row)
{
    return hash_mix(hash_mix(judged->piece + 1) + (uint64_t)judged->first_row + row);
}

static size_t select_wanted(const struct sample *sample, const struct judged_batch *judged,
                            uint32_t *selected)
{
    size_t count = 0;
    for (uint32_t row = 0, rows = (uint32_t)judged->batch->rows; row < rows; row++) {
        if (sample_wants(sample, row_priority(judged, row)))
            selected[count++] = row;
    }
    return count;
}

static dq_status draw_background(struct evidence *evidence, const struct judged_batch *judged,
                                 const uint32_t *rows, size_t count, struct dq_error *err)
{
    struct sample *sample = &evidence->background;
    size_t n_rules = evidence->plan->n_rules, size = row_bits_size(n_rules);
    evidence->row_bits.size = 0;
    char *bits = buffer_extend(&evidence->row_bits, count * size);
    if (!bits)
        return dq_no_memory(err);
    row_bits_gather(judged->failures, n_rules, rows, count, (uint8_t *)bits);
    for (size_t i = 0; i < count; i++) {
        uint64_t priority = row_priority(judged, rows[i]);
        if (!sample_wants(sample, priority))
            continue;
        size_t start = sample->contents.size;
        row_pack(&sample->contents, evidence->plan, judged, (struct bytes){bits + i * size, size},
                 rows[i]);
        DQ_TRY(sample_add(sample, priority, start, err));
    }
    return DQ_OK;
}

/* Adds to the rules' counts, and selects the rows that fail any. */
static size_t count_failures(struct evidence *evidence, const struct judged_batch *judged)
{
    size_t rows = judged->batch->rows;
    uint8_t any[BATCH_ROWS] = {0};
    for (size_t rule = 0; rule < evidence->plan->n_rules; rule++) {
        const uint8_t *failed = judged->failures[rule];
        if (!failed)
            continue;
        evidence->failed[rule] += mask_count(failed, rows);
        for (size_t row = 0; row < rows; row++)
            any[row] |= failed[row];
    }
    return mask_select(any, rows, evidence->selected);
}

static void set_lot(struct lots *lots, size_t row, uint64_t priority)
{
    lots->priorities[row] = priority;
    lots->top_bytes[row] = (uint8_t)(priority >> 56);
}

/* Of the `count` selected rows, once for all rules. */
static dq_status cast_lots(struct evidence *evidence, const struct judged_batch *judged,
                           size_t count, struct dq_error *err)
{
    const uint32_t *rows = evidence->selected;
    for (size_t i = 0; i < count; i++)
        set_lot(&evidence->row_lots, rows[i], row_priority(judged, rows[i]));
    if (!row_keys_are_kept(evidence->plan))
        return DQ_OK;
    DQ_TRY(row_keys_code(evidence->plan, judged->batch, rows, count, evidence->key_codes, err));
    for (size_t i = 0; i < count; i++)
        set_lot(&evidence->key_lots, rows[i], hash_mix(evidence->key_codes[i]));
    return DQ_OK;
}

/* Selects the failing rows that the sample may want. Their top bytes rule out most, 16 at a time.
 */
static size_t select_hopeful(const struct sample *sample, const struct lots *lots,
                             const uint8_t *failed, size_t rows, uint32_t *selected)
{
    uint8_t hopeful[BATCH_ROWS], highest = (uint8_t)(sample->ceiling >> 56);
    for (size_t row = 0; row < rows; row++)
        hopeful[row] = failed[row] & (lots->top_bytes[row] <= highest);
    return mask_select(hopeful, rows, selected);
}

enum drawing { DRAW_ROWS, DRAW_KEYS };

static dq_status draw_failing(struct evidence *evidence, const struct judged_batch *judged,
                              size_t rule, enum drawing what, struct dq_error *err)
{
    struct rule_samples *samples = &evidence->rules[rule];
    struct sample *sample = what == DRAW_KEYS ? &samples->keys : &samples->rows;
    const struct lots *lots = what == DRAW_KEYS ? &evidence->key_lots : &evidence->row_lots;
    size_t count = select_hopeful(sample, lots, judged->failures[rule], judged->batch->rows,
                                  evidence->selected);
    for (size_t i = 0; i < count; i++) {
        size_t row = evidence->selected[i], start = sample->contents.size;
        if (!sample_wants(sample, lots->priorities[row]))
            continue;
        if (what == DRAW_KEYS)
            row_key_pack(&sample->contents, evidence->plan, judged->batch, row);
        else
            row_pack(&sample->contents, evidence->plan, judged, (struct bytes){0}, row);
        DQ_TRY(sample_add(sample, lots->priorities[row], start, err));
    }
    return DQ_OK;
}

dq_status evidence_draw(struct evidence *evidence, const struct judged_batch *judged,
                        struct dq_error *err)
{
    size_t wanted = select_wanted(&evidence->background, judged, evidence->selected);
    for (size_t i = 0; i < wanted; i += SLICE_ROWS)
        DQ_TRY(draw_background(evidence, judged, evidence->selected + i,
                               DQ_MIN(wanted - i, SLICE_ROWS), err));
    size_t failing = count_failures(evidence, judged);
    if (failing == 0)
        return DQ_OK;
    DQ_TRY(evidence_limit_samples(evidence, err));
    DQ_TRY(cast_lots(evidence, judged, failing, err));
    bool keeps_keys = row_keys_are_kept(evidence->plan);
    for (size_t rule = 0; rule < evidence->plan->n_rules; rule++) {
        if (judged->failures[rule])
            DQ_TRY(draw_failing(evidence, judged, rule, DRAW_ROWS, err));
        if (judged->failures[rule] && keeps_keys)
            DQ_TRY(draw_failing(evidence, judged, rule, DRAW_KEYS, err));
    }
    return DQ_OK;
}
