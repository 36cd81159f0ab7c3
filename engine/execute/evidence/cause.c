#include "engine/execute/evidence/cause.h"

#include <math.h>
#include <stdlib.h>

#include "engine/execute/evidence/contingency.h"
#include "model/base/hash.h"

enum {
    BINS = 16,
    MANY_VALUES = 32, /* a number or time with more gets ranges */
    MAX_TERMS = 3,
    SLOTS = 1024, /* four times the largest sample of failing rows */
};
static const double FIRST_COVERAGE = 0.3, FURTHER_COVERAGE = 0.9, MIN_RATIO = 3, ALARM = 0.001;

struct column_shape {
    size_t candidates; /* how many terms on it could have been picked */
    bool has_ranges;
    double edges[BINS - 1];
    uint8_t *bins; /* of the background's rows; BINS where there is no number */
};

struct cause_search {
    const struct row_table *background;
    int64_t rows;
    struct column_shape *shapes;
};

/* Some rows of a sample, each of which stands for `weight` rows of the data. */
struct cause_side {
    const struct row_table *table;
    uint32_t *rows;
    size_t count;
    double weight;
};

struct segment {
    struct cause_side failing, passing;
};

struct term {
    size_t column;
    bool is_range;
    int first_bin, last_bin;
    size_t row, last_row; /* failing rows that hold the value, or the ends of the range */
    struct contingency table;
    double score;
};

/* The best term so far, and what a better one must meet. */
struct contest {
    const struct segment *segment;
    double coverage;
    size_t candidates;
    struct term best;
};

/* NaN where the row has no place on a scale. */
static double number_at(const struct row_table *table, size_t column, size_t row)
{
    const struct vector *values = &table->columns[column].values;
    if (vector_is_null(values, row))
        return NAN;
    enum storage storage = type_storage(values->type);
    return storage == STORAGE_INT    ? (double)values->ints[row]
           : storage == STORAGE_WIDE ? (double)values->wides[row]
           : storage == STORAGE_REAL ? values->reals[row]
                                     : NAN;
}

static int bin_of(const struct column_shape *shape, double number)
{
    int bin = 0;
    for (int i = 0; i < BINS - 1; i++)
        bin += number >= shape->edges[i];
    return isnan(number) ? BINS : bin;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The sample is in random order, so its first rows are enough for the quantiles. */
static void find_edges(struct column_shape *shape, const struct row_table *background,
                       size_t column)
{
    double numbers[512];
    size_t count = 0, distinct = 0;
    for (size_t row = 0; row < background->rows && count < DQ_COUNT(numbers); row++) {
        numbers[count] = number_at(background, column, row);
        count += !isnan(numbers[count]);
    }
    qsort(numbers, count, sizeof *numbers, compare_doubles);
    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || numbers[i] != numbers[i - 1];
    shape->has_ranges = distinct > MANY_VALUES;
    for (size_t i = 1; shape->has_ranges && i < BINS; i++)
        shape->edges[i - 1] = numbers[i * count / BINS];
}

/* The values seen CAUSE_MIN_ROWS times, counted by hash: a collision only makes the test stricter.
 */
static size_t count_frequent_values(const struct row_table *background, size_t column)
{
    uint8_t seen[1 << 15] = {0};
    size_t frequent = 0;
    for (size_t row = 0; row < background->rows; row++) {
        uint8_t *times = &seen[background->columns[column].identities[row] % sizeof seen];
        frequent += *times == CAUSE_MIN_ROWS - 1;
        *times += *times < CAUSE_MIN_ROWS;
    }
    return frequent;
}

dq_status cause_search_new(struct arena *arena, const struct row_table *background, int64_t rows,
                           struct cause_search **out, struct dq_error *err)
{
    struct column_shape *shapes =
        ARENA_NEW(arena, struct column_shape, background->plan->n_columns);
    *out = ARENA_NEW(arena, struct cause_search, 1);
    if (!shapes || !*out)
        return dq_no_memory(err);
    **out = (struct cause_search){background, rows, shapes};
    for (size_t column = 0; column < background->plan->n_columns; column++) {
        struct column_shape *shape = &shapes[column];
        if (!background->columns[column].identities)
            continue;
        find_edges(shape, background, column);
        shape->candidates = DQ_MAX(count_frequent_values(background, column), 1);
        if (!shape->has_ranges)
            continue;
        shape->candidates += BINS * (BINS + 1) / 2;
        if (!(shape->bins = ARENA_RAW(arena, uint8_t, background->rows)))
            return dq_no_memory(err);
        for (size_t row = 0; row < background->rows; row++)
            shape->bins[row] = (uint8_t)bin_of(shape, number_at(background, column, row));
    }
    return DQ_OK;
}

static bool covers_enough(const struct contest *contest, size_t failing)
{
    return failing >= CAUSE_MIN_ROWS &&
           (double)failing >= contest->coverage * (double)contest->segment->failing.count;
}

static void offer(struct contest *contest, struct term term, size_t failing, size_t passing)
{
    const struct segment *segment = contest->segment;
    if (!covers_enough(contest, failing))
        return;
    term.table = (struct contingency){.failing_in = (double)failing,
                                      .failing_out = (double)(segment->failing.count - failing),
                                      .passing_in = (double)passing,
                                      .passing_out = (double)(segment->passing.count - passing)};
    if (!contingency_rate_exceeds(term.table, segment->failing.weight, segment->passing.weight,
                                  MIN_RATIO))
        return;
    term.score = contingency_g(term.table);
    if (term.score > contest->best.score)
        contest->best = term;
}

struct value_count {
    uint64_t identity;
    uint32_t row, failing, passing;
};

static struct value_count *slot_of(struct value_count *slots, uint64_t identity)
{
    size_t at = identity % SLOTS;
    while (slots[at].failing > 0 && slots[at].identity != identity)
        at = (at + 1) % SLOTS;
    return &slots[at];
}

static void offer_values(struct contest *contest, size_t column)
{
    const struct cause_side *failing = &contest->segment->failing,
                            *passing = &contest->segment->passing;
    const struct sampled_column *cells = &failing->table->columns[column];
    struct value_count slots[SLOTS] = {{0}};
    uint32_t most = 0;
    for (size_t i = 0; i < failing->count; i++) {
        uint32_t row = failing->rows[i];
        struct value_count *slot = slot_of(slots, cells->identities[row]);
        if (!cells->stand_ins[row].data)
            *slot = (struct value_count){cells->identities[row], row, slot->failing + 1, 0};
        most = DQ_MAX(most, slot->failing);
    }
    if (!covers_enough(contest, most))
        return;
    for (size_t i = 0; i < passing->count; i++)
        slot_of(slots, passing->table->columns[column].identities[passing->rows[i]])->passing++;
    for (size_t i = 0; i < SLOTS; i++)
        offer(contest, (struct term){.column = column, .row = slots[i].row}, slots[i].failing,
              slots[i].passing);
}

static void offer_ranges(struct contest *contest, const struct column_shape *shape, size_t column)
{
    const struct cause_side *failing = &contest->segment->failing,
                            *passing = &contest->segment->passing;
    size_t failing_in[BINS + 1] = {0}, passing_in[BINS + 1] = {0};
    for (size_t i = 0; i < failing->count; i++)
        failing_in[bin_of(shape, number_at(failing->table, column, failing->rows[i]))]++;
    for (size_t i = 0; i < passing->count; i++)
        passing_in[shape->bins[passing->rows[i]]]++;
    for (int first = 0; first < BINS; first++) {
        size_t failing_sum = 0, passing_sum = 0;
        for (int last = first; last < BINS; last++) {
            failing_sum += failing_in[last];
            passing_sum += passing_in[last];
            offer(contest,
                  (struct term){
                      .column = column, .is_range = true, .first_bin = first, .last_bin = last},
                  failing_sum, passing_sum);
        }
    }
}

/* Fits a range of bins to the failing rows: those in it, and those beside it that come before any
 * passing row, since a window seldom ends where a bin does. */
static void find_ends(struct term *term, const struct column_shape *shape,
                      const struct segment *segment)
{
    const struct cause_side *failing = &segment->failing, *passing = &segment->passing;
    double below = -INFINITY, above = INFINITY, least = NAN, greatest = NAN;
    for (size_t i = 0; i < passing->count; i++) {
        double number = number_at(passing->table, term->column, passing->rows[i]);
        int bin = shape->bins[passing->rows[i]];
        below = bin < term->first_bin ? fmax(below, number) : below;
        above = bin > term->last_bin ? fmin(above, number) : above;
    }
    for (size_t i = 0; i < failing->count; i++) {
        double number = number_at(failing->table, term->column, failing->rows[i]);
        int bin = bin_of(shape, number);
        if ((bin < term->first_bin || bin > term->last_bin) && !(number > below && number < above))
            continue;
        if (!(number >= least)) {
            least = number;
            term->row = failing->rows[i];
        }
        if (!(number <= greatest)) {
            greatest = number;
            term->last_row = failing->rows[i];
        }
    }
}

/* The best term on the columns that are still `open`, if chance does not explain it. */
static bool find_term(const struct cause_search *search, const struct segment *segment,
                      const bool *open, double coverage, struct term *out)
{
    struct contest contest = {.segment = segment, .coverage = coverage};
    for (size_t column = 0; column < search->background->plan->n_columns; column++) {
        if (!open[column])
            continue;
        contest.candidates += search->shapes[column].candidates;
        offer_values(&contest, column);
        if (search->shapes[column].has_ranges)
            offer_ranges(&contest, &search->shapes[column], column);
    }
    *out = contest.best;
    if (out->is_range)
        find_ends(out, &search->shapes[out->column], segment);
    return out->score > 0 && contingency_fisher(out->table) * (double)contest.candidates <= ALARM;
}

static bool term_holds(const struct term *term, const struct row_table *failing,
                       const struct row_table *table, size_t row)
{
    size_t column = term->column;
    if (!term->is_range)
        return table->columns[column].identities[row] ==
               failing->columns[column].identities[term->row];
    double number = number_at(table, column, row);
    return number >= number_at(failing, column, term->row) &&
           number <= number_at(failing, column, term->last_row);
}

/* Moves the rows for which the term holds to the front, and makes them the whole side. */
static void narrow(struct cause_side *side, const struct term *term,
                   const struct row_table *failing)
{
    size_t kept = 0;
    for (size_t i = 0; i < side->count; i++) {
        uint32_t row = side->rows[i];
        if (term_holds(term, failing, side->table, row)) {
            side->rows[i] = side->rows[kept];
            side->rows[kept++] = row;
        }
    }
    side->count = kept;
}

static json_t *term_to_json(const struct term *term, const struct row_table *failing)
{
    json_t *name = dq_json_from_text(failing->plan->columns[term->column].name);
    json_t *value = row_table_cell_json(failing, term->column, term->row);
    if (!term->is_range)
        return json_pack("{so so}", "column", name, "value", value);
    return json_pack("{so so so}", "column", name, "min", value, "max",
                     row_table_cell_json(failing, term->column, term->last_row));
}

static void open_columns(const struct row_table *background, const struct rule_result *rule,
                         bool *open)
{
    for (size_t i = 0; i < background->plan->n_columns; i++)
        open[i] = background->columns[i].identities &&
                  !rule_reads(rule, background->plan->columns[i].name);
}

/* Narrows `segment` term by term. `*out` stays NULL if nothing stands out. */
static dq_status find_cause(const struct cause_search *search, struct segment *segment, bool *open,
                            struct arena *arena, json_t **out, struct dq_error *err)
{
    const struct row_table *failing = segment->failing.table;
    struct term term;
    for (int i = 0; i < MAX_TERMS; i++) {
        if (!find_term(search, segment, open, i ? FURTHER_COVERAGE : FIRST_COVERAGE, &term))
            break;
        *out = *out ? *out : arena_keep(arena, json_array());
        if (json_array_append_new(*out, term_to_json(&term, failing)) != 0)
            return dq_no_memory(err);
        open[term.column] = false;
        narrow(&segment->failing, &term, failing);
        narrow(&segment->passing, &term, failing);
    }
    return DQ_OK;
}

/* Rows that fail together, as a key's copies or a group's members do, are one piece of evidence. */
static uint64_t group_of(const struct rule *rule, const struct row_table *failing, size_t row)
{
    uint64_t group = 0;
    for (size_t i = 0; i < rule->n_columns; i++) {
        const uint64_t *identities = failing->columns[rule->columns[i]].identities;
        group = hash_mix(group + (identities ? identities[row] : 0));
    }
    return group;
}

static void list_failing(struct cause_side *side, const struct rule *rule)
{
    bool grouped = rule->n_columns > 0 && rule->primitive != PRIMITIVE_CAST &&
                   rule->primitive != PRIMITIVE_ORDER;
    struct value_count groups[SLOTS] = {{0}};
    for (size_t row = 0; row < DQ_MIN(side->table->rows, SLOTS / 4); row++) {
        uint64_t group = grouped ? group_of(rule, side->table, row) : row;
        struct value_count *slot = slot_of(groups, group);
        if (slot->failing == 0)
            side->rows[side->count++] = (uint32_t)row;
        *slot = (struct value_count){.identity = group, .failing = 1};
    }
}

static struct cause_side rest_of(struct cause_side all, struct cause_side part)
{
    return (struct cause_side){all.table, all.rows + part.count, all.count - part.count,
                               all.weight};
}

dq_status cause_find(const struct cause_search *search, struct arena *scratch,
                     const struct row_table *failing, size_t rule, struct run *run,
                     struct dq_error *err)
{
    const struct row_table *background = search->background;
    struct rule_result *result = &run->rules[rule];
    struct segment all = {
        .failing = {failing, ARENA_RAW(scratch, uint32_t, failing->rows), 0, 0},
        .passing = {background, ARENA_RAW(scratch, uint32_t, background->rows), 0, 0}};
    bool *open = ARENA_NEW(scratch, bool, background->plan->n_columns);
    if (!all.failing.rows || !all.passing.rows || !open)
        return dq_no_memory(err);
    list_failing(&all.failing, &background->plan->rules[rule]);
    for (size_t row = 0; row < background->rows; row++) {
        if (!row_table_fails(background, row, rule))
            all.passing.rows[all.passing.count++] = (uint32_t)row;
    }
    if (all.failing.count < CAUSE_MIN_ROWS || all.passing.count == 0)
        return DQ_OK;
    all.failing.weight = (double)result->failed / (double)all.failing.count;
    all.passing.weight = (double)(search->rows - result->failed) / (double)all.passing.count;

    struct segment found = all;
    open_columns(background, result, open);
    DQ_TRY(find_cause(search, &found, open, &run->arena, &result->cause, err));
    if (!result->cause)
        return DQ_OK;
    result->cause_share_of_failures = (double)found.failing.count / (double)all.failing.count;
    result->cause_share_of_rows = ((double)found.failing.count * all.failing.weight +
                                   (double)found.passing.count * all.passing.weight) /
                                  (double)search->rows;
    struct segment rest = {rest_of(all.failing, found.failing),
                           rest_of(all.passing, found.passing)};
    open_columns(background, result, open);
    return find_cause(search, &rest, open, &run->arena, &result->second_cause, err);
}
