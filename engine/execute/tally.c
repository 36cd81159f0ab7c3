#include "engine/execute/tally.h"

#include <stdlib.h>

#include "engine/execute/row_bits.h"
#include "engine/execute/saved.h"
#include "model/base/hash.h"

dq_status tally_init(struct tally *tally, const struct plan *plan, struct dq_error *err)
{
    *tally = (struct tally){.plan = plan, .rules = calloc(plan->n_rules + 1, sizeof *tally->rules)};
    return tally->rules ? DQ_OK : dq_no_memory(err);
}

void tally_free(struct tally *tally)
{
    free(tally->rules);
    key_table_free(&tally->combinations);
    *tally = (struct tally){0};
}

static dq_status add_combination(struct tally *tally, struct bytes rules, int64_t rows,
                                 struct dq_error *err)
{
    struct key_entry *entry = key_table_add(&tally->combinations, hash_bytes(rules), rules);
    if (!entry)
        return dq_no_memory(err);
    entry->value += rows;
    return DQ_OK;
}

/* Adds `mask` to `*all`, which starts as NULL. */
static dq_status unite(struct arena *arena, uint8_t **all, const uint8_t *mask, size_t rows,
                       struct dq_error *err)
{
    if (!*all && !(*all = ARENA_NEW(arena, uint8_t, rows)))
        return dq_no_memory(err);
    uint8_t *united = *all;
    for (size_t i = 0; i < rows; i++)
        united[i] |= mask[i];
    return DQ_OK;
}

/* The rules with a tolerance that a batch's rows break. */
struct tolerated {
    const uint8_t **failures; /* NULL for every other rule */
    size_t count;
    uint8_t *rows;
};

/* A combination is a row's bits (row_bits.h), in which a zero byte is followed by how many more of
 * them there are. `out` has room for twice `size`. */
static struct bytes pack_combination(const uint8_t *bits, size_t size, uint8_t *out)
{
    size_t length = 0;
    for (size_t i = 0; i < size; i++) {
        out[length++] = bits[i];
        if (bits[i] != 0)
            continue;
        uint8_t more = 0;
        for (; more < UINT8_MAX && i + 1 < size && bits[i + 1] == 0; i++)
            more++;
        out[length++] = more;
    }
    return (struct bytes){(const char *)out, length};
}

/* A saved combination may hold any bytes. */
static bool has_failed_rule(struct bytes combination, const struct rule_result *results,
                            size_t n_rules)
{
    uint8_t bits = 0, more = 0;
    for (size_t first = 0; bytes_take(&combination, &bits, 1); first += 8) {
        if (bits == 0 && bytes_take(&combination, &more, 1))
            first += 8 * (size_t)more;
        for (size_t rule = first; bits != 0 && rule < n_rules; rule++, bits >>= 1) {
            if (bits & 1 && results[rule].status == RULE_FAILED)
                return true;
        }
    }
    return false;
}

static dq_status add_combinations(struct tally *tally, struct arena *arena, size_t rows,
                                  const struct tolerated *tolerated, struct dq_error *err)
{
    uint32_t selected[BATCH_ROWS];
    size_t count = mask_select(tolerated->rows, rows, selected);
    size_t n_rules = tally->plan->n_rules, size = row_bits_size(n_rules), alike = 1;
    if (tolerated->count == 1 && count > 0) {
        alike = count;
        count = 1;
    }
    uint8_t *bits = arena_alloc_raw(arena, count, size), *packed = arena_alloc_raw(arena, 2, size);
    if (!bits || !packed)
        return dq_no_memory(err);
    row_bits_gather(tolerated->failures, n_rules, selected, count, bits);
    for (size_t i = 0; i < count; i++)
        DQ_TRY(add_combination(tally, pack_combination(bits + i * size, size, packed),
                               (int64_t)alike, err));
    return DQ_OK;
}

dq_status tally_add_rows(struct tally *tally, struct arena *arena, size_t rows,
                         const uint8_t *const *failures, const uint8_t **dropped,
                         struct dq_error *err)
{
    const struct plan *plan = tally->plan;
    uint8_t *leaving = NULL, *failed = NULL;
    struct tolerated tolerated = {.failures = ARENA_NEW(arena, const uint8_t *, plan->n_rules)};
    if (!tolerated.failures)
        return dq_no_memory(err);
    for (size_t i = 0; i < plan->n_rules; i++) {
        const struct rule *rule = &plan->rules[i];
        if (!failures[i] || (rule->warns && !rule->drops))
            continue;
        uint8_t **all = rule->drops ? &leaving : rule->mostly < 1 ? &tolerated.rows : &failed;
        if (all == &tolerated.rows) {
            tolerated.failures[i] = failures[i];
            tolerated.count++;
        }
        DQ_TRY(unite(arena, all, failures[i], rows, err));
    }
    *dropped = leaving;
    tally->rows += (int64_t)rows;
    tally->dropped_rows += leaving ? (int64_t)mask_count(leaving, rows) : 0;
    tally->failed_rows += failed ? (int64_t)mask_count(failed, rows) : 0;
    for (size_t i = 0; tolerated.rows && failed && i < rows; i++)
        tolerated.rows[i] &= failed[i] ^ 1;
    return tolerated.rows ? add_combinations(tally, arena, rows, &tolerated, err) : DQ_OK;
}

dq_status tally_merge(struct tally *into, const struct tally *from, struct dq_error *err)
{
    into->rows += from->rows;
    into->dropped_rows += from->dropped_rows;
    into->failed_rows += from->failed_rows;
    for (size_t i = 0; i < into->plan->n_rules; i++) {
        into->rules[i].failed += from->rules[i].failed;
        into->rules[i].tested += from->rules[i].tested;
    }
    for (size_t i = 0; i < from->combinations.count; i++)
        DQ_TRY(add_combination(into, key_table_body(&from->combinations, i),
                               from->combinations.entries[i].value, err));
    return DQ_OK;
}

void tally_save(struct buffer *out, const struct tally *tally)
{
    saved_put_count(out, tally->rows);
    saved_put_count(out, tally->dropped_rows);
    saved_put_count(out, tally->failed_rows);
    for (size_t i = 0; i < tally->plan->n_rules; i++) {
        saved_put_count(out, tally->rules[i].failed);
        saved_put_count(out, tally->rules[i].tested);
    }
    saved_put_count(out, (int64_t)tally->combinations.count);
    for (size_t i = 0; i < tally->combinations.count; i++) {
        saved_put_count(out, tally->combinations.entries[i].value);
        saved_put_bytes(out, key_table_body(&tally->combinations, i));
    }
}

dq_status tally_merge_saved(struct tally *into, struct bytes *saved, struct dq_error *err)
{
    int64_t rows_before = into->rows, n_combinations = 0, combined = 0;
    bool whole = saved_add_count(saved, &into->rows) &&
                 saved_add_count(saved, &into->dropped_rows) &&
                 saved_add_count(saved, &into->failed_rows) && into->failed_rows <= into->rows &&
                 into->rows <= INT64_MAX / 2;
    for (size_t i = 0; whole && i < into->plan->n_rules; i++)
        whole = saved_add_count(saved, &into->rules[i].failed) &&
                saved_add_count(saved, &into->rules[i].tested);
    if (!whole || !saved_add_count(saved, &n_combinations))
        return saved_damaged(err);
    for (int64_t i = 0; i < n_combinations; i++) {
        int64_t before = combined;
        struct bytes rules;
        if (!saved_add_count(saved, &combined) || combined > into->rows - rows_before ||
            !saved_take_bytes(saved, &rules))
            return saved_damaged(err);
        DQ_TRY(add_combination(into, rules, combined - before, err));
    }
    return DQ_OK;
}

int64_t tally_failed_rows(const struct tally *tally, const struct rule_result *results)
{
    int64_t rows = tally->failed_rows;
    for (size_t i = 0; i < tally->combinations.count; i++) {
        if (has_failed_rule(key_table_body(&tally->combinations, i), results, tally->plan->n_rules))
            rows += tally->combinations.entries[i].value;
    }
    return rows;
}
