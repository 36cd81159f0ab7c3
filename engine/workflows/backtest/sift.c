/* The rows that fail a rule under one schema and not under the other. Each side is read with a bit
 * for every row, so this is exact, and needs no key. */
#include <limits.h>

#include "engine/execute/evidence/evidence.h"
#include "engine/run/rerun.h"
#include "engine/workflows/backtest/trial.h"

struct sieve {
    struct trial_rule *rule;
    size_t position;           /* in the plan that is running */
    struct buffer bits[SIDES]; /* of the rows that fail */
    int64_t failed[SIDES];
    int64_t alone; /* rows that fail in this reading, and not on the other side */
    uint8_t mask[BATCH_ROWS];
};

struct sifting {
    const struct trial_request *request;
    struct trial *trial;
    struct sieve *sieves;
    size_t count;
    /* Of one reading. */
    enum side side;
    size_t rows;
    struct evidence
        *evidence;         /* of the rows that fail alone; NULL before the other side is known */
    const uint8_t **masks; /* for each of the plan's rules */
};

static bool has_bit(const struct buffer *bits, size_t row)
{
    return row / CHAR_BIT < bits->size && (uint8_t)bits->data[row / CHAR_BIT] >> row % CHAR_BIT & 1;
}

static void set_bit(struct buffer *bits, size_t row)
{
    while (bits->size <= row / CHAR_BIT && !bits->failed)
        buffer_putc(bits, 0);
    if (!bits->failed)
        ((uint8_t *)bits->data)[row / CHAR_BIT] |= 1U << row % CHAR_BIT;
}

static dq_status visit(void *context, const struct judged_batch *judged, struct dq_error *err)
{
    struct sifting *sifting = context;
    enum side side = sifting->side;
    for (struct sieve *sieve = sifting->sieves; sieve < sifting->sieves + sifting->count; sieve++) {
        const uint8_t *fails = judged->failures[sieve->position];
        int64_t earlier = sieve->alone;
        for (size_t i = 0; fails && i < judged->batch->rows; i++) {
            sieve->mask[i] = fails[i] && !has_bit(&sieve->bits[!side], sifting->rows + i);
            sieve->alone += sieve->mask[i];
            sieve->failed[side] += fails[i];
            if (fails[i])
                set_bit(&sieve->bits[side], sifting->rows + i);
        }
        sifting->masks[sieve->position] = sieve->alone > earlier ? sieve->mask : NULL;
        DQ_TRY(buffer_status(&sieve->bits[side], err));
    }
    sifting->rows += judged->batch->rows;
    struct judged_batch alone = *judged;
    alone.failures = sifting->masks;
    return sifting->evidence ? evidence_observe(sifting->evidence, &alone, err) : DQ_OK;
}

/* Leaves only the sieves' rules to run, and the casts, which may hide rows from them. */
static dq_status narrow_plan(struct sifting *sifting, struct plan *plan, struct dq_error *err)
{
    bool *is_wanted = ARENA_NEW(&plan->arena, bool, plan->n_rules);
    sifting->masks = ARENA_NEW(&plan->arena, const uint8_t *, plan->n_rules);
    if (!is_wanted || !sifting->masks)
        return dq_no_memory(err);
    for (struct sieve *sieve = sifting->sieves; sieve < sifting->sieves + sifting->count; sieve++) {
        const char *id = sieve->rule->sides[sifting->side]->id;
        size_t at = 0;
        while (at < plan->n_rules && strcmp(plan->rules[at].result.id, id) != 0)
            at++;
        if (at == plan->n_rules)
            return dq_fail(err, "the rule %s cannot be run again", id);
        is_wanted[sieve->position = at] = true;
        sieve->failed[sifting->side] = sieve->alone = 0;
    }
    for (size_t i = 0; i < plan->n_rules; i++) {
        if (!is_wanted[i] && plan->rules[i].primitive != PRIMITIVE_CAST)
            plan->rules[i].primitive = PRIMITIVE_SETTLED;
    }
    return DQ_OK;
}

/* A run of its own holds the evidence, as if only those rows had failed. */
static dq_status keep_evidence(struct sifting *sifting, size_t n_rules, struct dq_error *err)
{
    struct run *run = sifting->trial->sifted[sifting->side] = run_new();
    if (!run || !(run->rules = ARENA_NEW(&run->arena, struct rule_result, n_rules)))
        return dq_no_memory(err);
    run->n_rules = n_rules;
    run->rows = (int64_t)sifting->rows;
    for (struct sieve *sieve = sifting->sieves; sieve < sifting->sieves + sifting->count; sieve++) {
        const struct rule_result *whole = sieve->rule->sides[sifting->side];
        struct rule_result *part = &run->rules[sieve->position];
        *part = (struct rule_result){.id = whole->id,
                                     .column = whole->column,
                                     .columns = whole->columns,
                                     .status = whole->status,
                                     .failed = sieve->alone,
                                     .tested = whole->tested};
        sieve->rule->effects[sifting->side] = (struct trial_effect){sieve->alone, part, run};
    }
    return evidence_finish(sifting->evidence, run, err);
}

static dq_status read_side(struct sifting *sifting, enum side side, bool keeps_evidence,
                           struct dq_error *err)
{
    struct rerun rerun;
    struct validation *validation = &rerun.validation;
    struct run *run = NULL;
    sifting->side = side;
    sifting->rows = 0;
    sifting->evidence = NULL;
    dq_status rc = trial_begin(sifting->request, sifting->trial, side, &rerun, err);
    validation->execute.visit = visit;
    validation->execute.context = sifting;
    if (rc == DQ_OK)
        rc = narrow_plan(sifting, validation->plan, err);
    if (rc == DQ_OK && keeps_evidence)
        rc = evidence_new(validation->plan, NULL, sifting->trial->sides[side]->rows,
                          &sifting->evidence, err);
    if (rc == DQ_OK)
        rc = validation_execute(validation, err);
    if (rc == DQ_OK && keeps_evidence)
        rc = keep_evidence(sifting, validation->plan->n_rules, err);
    if (sifting->evidence)
        evidence_free(sifting->evidence);
    rc = rerun_end(&rerun, rc, &run, err);
    run_free(run);
    return rc;
}

static dq_status sift(struct sifting *sifting, struct dq_error *err)
{
    struct run **sides = sifting->trial->sides;
    bool lets_through = false;
    DQ_TRY(read_side(sifting, BEFORE, false, err));
    DQ_TRY(read_side(sifting, AFTER, true, err));
    for (struct sieve *sieve = sifting->sieves; sieve < sifting->sieves + sifting->count; sieve++)
        lets_through |= sieve->failed[BEFORE] > sieve->failed[AFTER] - sieve->alone;
    if (lets_through)
        DQ_TRY(read_side(sifting, BEFORE, true, err));
    /* A query counts rows but points at none, and a filter may choose others than before. */
    for (struct sieve *sieve = sifting->sieves; sieve < sifting->sieves + sifting->count; sieve++) {
        struct trial_rule *rule = sieve->rule;
        if (sides[BEFORE]->rows != sides[AFTER]->rows ||
            sieve->failed[BEFORE] != rule->sides[BEFORE]->failed ||
            sieve->failed[AFTER] != rule->sides[AFTER]->failed)
            rule->effects[LET_THROUGH] = rule->effects[NEWLY_FAILING] =
                (struct trial_effect){.rows = COUNT_UNKNOWN};
    }
    return DQ_OK;
}

dq_status trial_sift(const struct trial_request *request, struct trial *trial, struct dq_error *err)
{
    struct sifting sifting = {.request = request, .trial = trial};
    size_t count = 0;
    for (size_t i = 0; i < trial->n_rules; i++)
        count += trial_rule_needs_sifting(&trial->rules[i]);
    if (count == 0)
        return DQ_OK;
    if (!(sifting.sieves = ARENA_NEW(&trial->recorded->arena, struct sieve, count)))
        return dq_no_memory(err);
    for (size_t i = 0; i < trial->n_rules; i++) {
        if (trial_rule_needs_sifting(&trial->rules[i]))
            sifting.sieves[sifting.count++].rule = &trial->rules[i];
    }
    dq_status rc = sift(&sifting, err);
    for (size_t i = 0; i < sifting.count; i++) {
        buffer_free(&sifting.sieves[i].bits[BEFORE]);
        buffer_free(&sifting.sieves[i].bits[AFTER]);
    }
    return rc;
}
