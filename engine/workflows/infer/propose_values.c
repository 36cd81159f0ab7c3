/* The checks that need every value: sets, patterns and keys. */
#include <math.h>
#include <stdlib.h>

#include "engine/workflows/infer/key_guess.h"
#include "engine/workflows/infer/study.h"
#include "model/base/members.h"

enum { ROWS_PER_MEMBER = 5, NUMBERS_IN_SET = 12, SPARSENESS = 3, LEAST_MOSTLY = 95 };

/* The partitions whose values are known. Their first third stands for the past, and the rest show
 * what would have come as a surprise. */
struct known_partitions {
    const struct column_facts *items[LEARN_MOST];
    size_t count, early;
    int64_t values;
    bool are_sampled; /* else every row counts */
    struct witnesses witnesses;
};

static int64_t count_listed(const struct column_facts *facts)
{
    int64_t rows = 0;
    for (size_t i = 0; i < facts->n_counts; i++)
        rows += facts->counts[i].rows;
    return rows;
}

static void find_known(const struct studied_column *column, bool are_sampled,
                       struct known_partitions *out)
{
    *out = (struct known_partitions){.are_sampled = are_sampled};
    for (size_t i = 0; i < column->n_facts; i++) {
        const struct column_facts *facts = &column->facts[i];
        int64_t values = facts->is_whole ? facts->values : count_listed(facts);
        if (!(are_sampled ? facts->is_listed : facts->is_whole) || values == 0)
            continue;
        out->items[out->count++] = facts;
        out->values += values;
        witnesses_add(&out->witnesses, facts->partition);
    }
    out->early = out->count / 3;
}

/* Among few partitions, even one surprise is too many. */
static size_t surprises_allowed(const struct known_partitions *known)
{
    return known->count >= (size_t)2 * LEARN_FEWEST;
}

/* What the later partitions held that the early ones did not. */
struct novelty {
    size_t arrivals;   /* partitions that were the first to hold some value */
    size_t partitions; /* that hold a value which the early ones lack */
    double share;      /* the most of a partition's values that such make up */
    size_t rarest;     /* the fewest partitions that any value is in */
};

static struct novelty find_novelty(const struct studied_column *column,
                                   const struct known_partitions *known)
{
    size_t held[SET_LIMIT] = {0};
    bool is_early[SET_LIMIT] = {0};
    struct novelty novelty = {.rarest = known->count};
    for (size_t i = 0; i < known->count; i++) {
        const struct column_facts *facts = known->items[i];
        bool is_arrival = false;
        int64_t novel = 0;
        for (const struct value_count *value = facts->counts;
             value < facts->counts + facts->n_counts; value++) {
            is_early[value->number] |= i < known->early;
            is_arrival |= held[value->number]++ == 0 && i >= known->early;
            novel += is_early[value->number] ? 0 : value->rows;
        }
        novelty.arrivals += is_arrival;
        novelty.partitions += novel > 0;
        novelty.share = fmax(novelty.share, (double)novel / (double)count_listed(facts));
    }
    for (size_t i = 0; i < column->values.count; i++)
        novelty.rarest = DQ_MIN(novelty.rarest, held[i]);
    return novelty;
}

static int compare_texts(const void *a, const void *b)
{
    return bytes_compare(*(const struct bytes *)a, *(const struct bytes *)b);
}

static int compare_wholes(const void *a, const void *b)
{
    wide_int left = 0, right = 0;
    parse_wide(*(const struct bytes *)a, &left);
    parse_wide(*(const struct bytes *)b, &right);
    return (left > right) - (left < right);
}

/* In their order; NULL if memory runs out. */
static json_t *list_members(struct arena *arena, const struct studied_column *column)
{
    struct bytes members[SET_LIMIT];
    bool is_text = type_is_text(&column->type);
    json_t *list = arena_keep(arena, json_array());
    for (size_t i = 0; i < column->values.count; i++)
        members[i] = key_table_body(&column->values, i);
    qsort(members, column->values.count, sizeof *members, is_text ? compare_texts : compare_wholes);
    for (size_t i = 0; list && i < column->values.count; i++) {
        wide_int whole = 0;
        bool is_whole = !is_text && parse_wide(members[i], &whole);
        if (json_array_append_new(list, is_whole ? dq_json_from_wide(whole)
                                                 : dq_json_from_bytes(members[i])) != 0)
            return NULL;
    }
    return list;
}

/* Numbers are codes if they lie far apart, or if even the rarest is common. A count's are neither.
 */
static bool are_codes(const json_t *members, const struct novelty *novelty, size_t partitions)
{
    size_t count = json_array_size(members);
    double span = dq_json_to_double(json_array_get(members, count - 1)) -
                  dq_json_to_double(json_array_get(members, 0));
    return count > 1 && count <= NUMBERS_IN_SET &&
           (span > (double)(SPARSENESS * count) || novelty->rarest == partitions);
}

/* A lone text with a digit, such as Q1 or v2, is the present one of a sequence. */
static bool is_edition(const json_t *members)
{
    const char *text = dq_json_text(json_array_get(members, 0));
    return json_array_size(members) == 1 && text && strpbrk(text, "0123456789");
}

/* A set that is still growing, or that only samples speak for, allows a few other values. */
static dq_status propose_open_set(struct study *study, const struct studied_column *column,
                                  const struct known_partitions *known, json_t *members,
                                  double novel_share)
{
    double mostly = floor(99 - 200 * novel_share);
    if (mostly < LEAST_MOSTLY)
        return DQ_OK;
    return propose(study, column, "set",
                   json_pack("{ss sO so}", "rule", "is_in", "values", members, "mostly",
                             bound_to_json(mostly / 100)),
                   &known->witnesses,
                   arena_printf(&study->arena,
                                "Latecomers made up at most %.2g%% of a partition. All %s %svalues "
                                "were among these %zu",
                                100 * novel_share, format_count(known->values).text,
                                known->are_sampled ? "sampled " : "", json_array_size(members)));
}

dq_status propose_set(struct study *study, const struct studied_column *column, bool *is_closed)
{
    struct known_partitions known;
    size_t count = column->values.count;
    bool is_text = type_is_text(&column->type);
    find_known(column, false, &known);
    if (known.count < LEARN_FEWEST && is_text)
        find_known(column, true, &known);
    *is_closed = column->type.id == TYPE_ENUM || study_has_check(study, column, "is_in");
    if (*is_closed || column->has_many_values || known.count < LEARN_FEWEST ||
        known.values < (int64_t)count * ROWS_PER_MEMBER)
        return DQ_OK;
    struct novelty novelty = find_novelty(column, &known);
    json_t *members = list_members(&study->arena, column);
    if (!members)
        return dq_no_memory(study->err);
    bool is_quantity =
        study_has_check(study, column, "max") || study_has_check(study, column, "value_between");
    if (is_text ? is_edition(members) : is_quantity || !are_codes(members, &novelty, known.count))
        return DQ_OK;
    *is_closed = !known.are_sampled && (novelty.arrivals <= surprises_allowed(&known) ||
                                        novelty.partitions * 25 <= known.count);
    if (!*is_closed)
        return is_text ? propose_open_set(study, column, &known, members, novelty.share) : DQ_OK;
    return propose(study, column, "set", json_pack("{ss sO}", "rule", "is_in", "values", members),
                   &known.witnesses,
                   arena_printf(&study->arena, "All %s values were among these %zu",
                                format_count(known.values).text, count));
}

dq_status propose_pattern(struct study *study, const struct studied_column *column)
{
    struct known_partitions known;
    struct buffer pattern = {0};
    size_t changes = 0, calendar = 0;
    find_known(column, false, &known);
    if (known.count < LEARN_FEWEST || study_has_check(study, column, "regex"))
        return DQ_OK;
    for (size_t i = known.early; i < known.count; i++) {
        changes += known.items[i]->pattern != known.items[i - 1]->pattern;
        calendar += known.items[i]->is_calendar;
    }
    if (changes > surprises_allowed(&known) + known.count / 50 || calendar > 0 ||
        !text_form_write(&pattern, &column->form))
        return DQ_OK;
    return propose(study, column, "pattern",
                   json_pack("{ss so}", "rule", "regex", "pattern", dq_json_from_buffer(&pattern)),
                   &known.witnesses,
                   arena_printf(&study->arena, "All %s values had this form",
                                format_count(known.values).text));
}

/* --- Keys. These are guesses from counts that may be estimates: verify.c settles them. */

/* The one of the median size among those that can be read. NULL if they are too few. */
static const struct good_partition *find_typical(const struct study *study,
                                                 struct witnesses *witnesses)
{
    struct series sizes = {0};
    const struct good_partition *typical = NULL, *end = study->partitions + study->n_partitions;
    for (const struct good_partition *at = study->partitions; at < end; at++) {
        if (at->is_left_out || !at->was_read)
            continue;
        series_add(&sizes, (double)at->rows);
        witnesses_add(witnesses, at);
    }
    int64_t rows = (int64_t)series_median(&sizes);
    for (const struct good_partition *at = study->partitions; at < end; at++)
        typical = !at->is_left_out && at->was_read && at->rows == rows ? at : typical;
    return sizes.count < LEARN_FEWEST ? NULL : typical;
}

static struct key_column key_column_of(const struct study *study,
                                       const struct studied_column *column,
                                       const struct good_partition *typical)
{
    struct key_column key = {.name = column->name,
                             .type = column->type,
                             .is_unfit = column->has_prose,
                             .may_be_unique = column->n_facts == study_count(study)};
    key.is_unfit |= !key.may_be_unique;
    for (const struct column_facts *facts = column->facts; facts < column->facts + column->n_facts;
         facts++) {
        /* A sample that was the table counted exactly. */
        bool is_estimate = facts->is_sampled || column->is_sensitive;
        double needed = (double)facts->partition->rows * (is_estimate ? 0.85 : 1);
        key.is_unfit |= facts->nulls > 0;
        key.may_be_unique &= facts->nulls == 0 && (facts->distinct == COUNT_UNKNOWN ||
                                                   (double)facts->distinct >= needed);
        if (facts->partition != typical)
            continue;
        key.min = facts->min;
        key.max = facts->max;
        key.distinct = facts->distinct;
    }
    return key;
}

static dq_status propose_key(struct study *study, const struct key_evidence *evidence,
                             const struct key_guess *guess, const struct witnesses *witnesses)
{
    size_t count = 0, before = 0;
    const struct studied_column *column = study_columns(study, &count)[guess->columns[0]];
    study_proposals(study, &before);
    if (guess->width > 1)
        DQ_TRY(propose(
            study, NULL, "key",
            json_pack("{ss so}", "rule", "unique", "columns", key_guess_names(evidence, guess)),
            witnesses, "No two rows had the same pair"));
    else if (!study_has_check(study, column, "unique") &&
             !(column->declared && column->declared->primary_key))
        DQ_TRY(propose(study, column, "key", json_pack("{ss}", "rule", "unique"), witnesses,
                       "No value was repeated"));
    struct proposal *proposals = study_proposals(study, &count);
    if (count > before)
        proposals[before].key_width = guess->width;
    return DQ_OK;
}

dq_status propose_keys(struct study *study)
{
    struct witnesses witnesses = {0};
    const struct good_partition *typical = find_typical(study, &witnesses);
    size_t count = 0;
    struct studied_column **columns = study_columns(study, &count);
    struct key_column *keys = ARENA_NEW(&study->arena, struct key_column, count);
    bool has_key =
        study_has_check(study, NULL, "primary_key") || study_has_check(study, NULL, "unique");
    if (!keys)
        return dq_no_memory(study->err);
    if (!typical)
        return DQ_OK;
    for (size_t i = 0; i < count; i++) {
        keys[i] = key_column_of(study, columns[i], typical);
        has_key |= study_has_check(study, columns[i], "unique");
    }
    struct key_evidence evidence = {keys, count, typical->rows, (int64_t)witnesses.count};
    struct key_guesses guesses = keys_guess(&evidence);
    for (size_t i = 0; i < guesses.count && (guesses.items[i].width == 1 || !has_key); i++)
        DQ_TRY(propose_key(study, &evidence, &guesses.items[i], &witnesses));
    return DQ_OK;
}
