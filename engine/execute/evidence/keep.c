/* From the merged samples to what a run keeps. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/execute/evidence/cause.h"
#include "engine/execute/evidence/collector.h"
#include "engine/execute/evidence/measure.h"
#include "engine/execute/evidence/row_keys.h"

/* The budgets count packed bytes. Compressed in the history, the two come to about 2 MB. */
enum { ROWS_SHOWN = 100, VALUES_SHOWN = 5, ROWS_BUDGET = 1500000, KEYS_BUDGET = 4000000 };

struct keeping {
    struct evidence *evidence;
    struct run *run;
    struct arena arena, scratch; /* `scratch` lasts for one rule */
    struct row_table background;
    struct cause_search *search;
    json_t *shown;                 /* rows by their piece and number, so that rules share them */
    size_t rowless;                /* failing rules past FIRST_ROWS_CELLS */
    size_t rows_share, keys_share; /* of the budgets, for each rule */
};

static dq_status profile_column(const struct shaped_column *column, const struct extent *extent,
                                struct arena *arena, struct column_profile *out,
                                struct dq_error *err)
{
    /* The names of fields and of categories may have come from the values. */
    bool withheld =
        column->sensitive && (column->type.n_fields > 0 || column->type.id == TYPE_ENUM);
    *out = (struct column_profile){.name = arena_strdup(arena, column->name),
                                   .type = withheld ? type_name(column->type.id)
                                                    : type_text(arena, &column->type),
                                   .nulls = extent->nulls,
                                   .sensitive = column->sensitive};
    if (!out->name || !out->type)
        return dq_no_memory(err);
    if (column->sensitive || !extent->has_values)
        return DQ_OK;
    DQ_TRY(extent_to_json(extent, &column->type, arena, &out->min, &out->max, err));
    out->min = arena_keep(arena, value_shortened(json_incref(out->min)));
    out->max = arena_keep(arena, value_shortened(json_incref(out->max)));
    return out->min && out->max ? DQ_OK : dq_no_memory(err);
}

static dq_status profile_columns(const struct evidence *evidence, struct run *run,
                                 struct dq_error *err)
{
    const struct plan *plan = evidence->plan;
    run->n_columns = 0;
    run->columns = ARENA_NEW(&run->arena, struct column_profile, evidence->n_kept);
    if (!run->columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < plan->n_columns; i++) {
        if (!plan->columns[i].kept)
            continue;
        struct column_profile *profile = &run->columns[run->n_columns++];
        DQ_TRY(profile_column(&plan->columns[i], &evidence->extents[i], &run->arena, profile, err));
        profile->nulls = plan->reads_rows ? profile->nulls : COUNT_UNKNOWN;
    }
    return DQ_OK;
}

/* How many of the sample's first rows are shown within `budget`; never none. */
static size_t rows_within(const struct sample *rows, size_t budget, size_t *size)
{
    size_t count = 0;
    for (*size = 0; count < DQ_MIN(sample_count(rows), ROWS_SHOWN) && *size <= budget; count++)
        *size += sample_contents(rows, count).size;
    return count;
}

static dq_status settle_samples(struct keeping *keeping, struct dq_error *err)
{
    struct evidence *evidence = keeping->evidence;
    size_t count = evidence->plan->n_rules;
    size_t *row_needs = ARENA_NEW(&keeping->arena, size_t, count);
    size_t *key_needs = ARENA_NEW(&keeping->arena, size_t, count);
    if (!row_needs || !key_needs)
        return dq_no_memory(err);
    DQ_TRY(evidence_limit_samples(evidence, err));
    for (size_t i = 0; i < count; i++) {
        DQ_TRY(sample_settle(&evidence->rules[i].rows, err));
        DQ_TRY(sample_settle(&evidence->rules[i].keys, err));
        rows_within(&evidence->rules[i].rows, SIZE_MAX, &row_needs[i]);
        key_needs[i] = evidence->rules[i].keys.contents.size;
    }
    keeping->rows_share = fair_share(row_needs, count, ROWS_BUDGET);
    keeping->keys_share = fair_share(key_needs, count, KEYS_BUDGET);
    return DQ_OK;
}

static int compare_places(const void *a, const void *b)
{
    const struct row_place *x = *(const struct row_place *const *)a,
                           *y = *(const struct row_place *const *)b;
    if (x->piece != y->piece)
        return x->piece < y->piece ? -1 : 1;
    return (x->row > y->row) - (x->row < y->row);
}

/* Borrowed; NULL if memory runs out. */
static json_t *shown_row(struct keeping *keeping, const struct row_table *table, size_t row)
{
    char key[48];
    snprintf(key, sizeof key, "%" PRIu64 " %" PRId64, table->places[row].piece,
             table->places[row].row);
    json_t *json = json_object_get(keeping->shown, key);
    if (json)
        return json;
    json = row_table_row_json(table, row);
    return json_object_set_new_nocheck(keeping->shown, key, json) == 0 ? json : NULL;
}

/* The first `count` rows, which are a uniform sample too, in the source's order. */
static dq_status show_rows(struct keeping *keeping, const struct row_table *table, size_t count,
                           json_t **out, struct dq_error *err)
{
    const struct row_place *order[ROWS_SHOWN];
    for (size_t i = 0; i < count; i++)
        order[i] = &table->places[i];
    qsort(order, count, sizeof *order, compare_places);
    *out = arena_keep(&keeping->run->arena, json_array());
    for (size_t i = 0; i < count; i++) {
        if (json_array_append(*out,
                              shown_row(keeping, table, (size_t)(order[i] - table->places))) != 0)
            return dq_no_memory(err);
    }
    return DQ_OK;
}

/* How often the row's value occurs; 0 unless this is its first row. */
static size_t occurrences(const uint64_t *identities, size_t rows, size_t row)
{
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        if (identities[i] == identities[row] && i < row)
            return 0;
        count += identities[i] == identities[row];
    }
    return count;
}

/* A value that was drawn once is not common, unless there are only a few failing rows. */
static dq_status show_values(struct keeping *keeping, const struct row_table *table, size_t column,
                             json_t **out, struct dq_error *err)
{
    size_t *counts = ARENA_RAW(&keeping->scratch, size_t, table->rows);
    *out = arena_keep(&keeping->run->arena, json_array());
    if (!counts || !*out)
        return dq_no_memory(err);
    for (size_t row = 0; row < table->rows; row++)
        counts[row] = occurrences(table->columns[column].identities, table->rows, row);
    for (size_t shown = 0; shown < VALUES_SHOWN; shown++) {
        size_t best = 0;
        for (size_t row = 1; row < table->rows; row++)
            best = counts[row] > counts[best] ? row : best;
        if (counts[best] < (table->rows > VALUES_SHOWN ? 2U : 1U))
            break;
        double share = round(1000.0 * (double)counts[best] / (double)table->rows) / 1000;
        if (json_array_append_new(*out, json_pack("{so sf}", "value",
                                                  row_table_cell_json(table, column, best), "share",
                                                  share)) != 0)
            return dq_no_memory(err);
        counts[best] = 0;
    }
    return DQ_OK;
}

/* The column that the rule is about, if it has one and that was sampled. */
static bool find_subject(const struct row_table *table, const struct rule_result *rule,
                         size_t *column)
{
    const char *name = rule->column;
    if (!name && json_array_size(rule->columns) == 1)
        name = dq_json_text(json_array_get(rule->columns, 0));
    for (*column = 0; name && *column < table->plan->n_columns; ++*column) {
        if (strcmp(table->plan->columns[*column].name, name) == 0)
            return table->columns[*column].identities != NULL;
    }
    return false;
}

static dq_status explain_rows(struct keeping *keeping, size_t rule, struct dq_error *err)
{
    const struct sample *rows = &keeping->evidence->rules[rule].rows;
    struct run *run = keeping->run;
    struct rule_result *result = &run->rules[rule];
    struct row_table failing;
    size_t size = 0, column = 0;
    arena_reset(&keeping->scratch);
    DQ_TRY(row_table_unpack(&keeping->scratch, keeping->evidence->plan, rows, &failing, err));
    DQ_TRY(show_rows(keeping, &failing, rows_within(rows, keeping->rows_share, &size),
                     &result->evidence->rows, err));
    if (find_subject(&failing, result, &column))
        DQ_TRY(show_values(keeping, &failing, column, &result->evidence->values, err));
    if (failing.rows < CAUSE_MIN_ROWS)
        return DQ_OK;
    if (!keeping->search)
        DQ_TRY(cause_search_new(&keeping->arena, &keeping->background, run->rows, &keeping->search,
                                err));
    return cause_find(keeping->search, &keeping->scratch, &failing, rule, run, err);
}

/* Frees the rule's samples, to make room for what the run keeps of the next. */
static dq_status explain_rule(struct keeping *keeping, size_t rule, struct dq_error *err)
{
    struct rule_samples *samples = &keeping->evidence->rules[rule];
    struct run *run = keeping->run;
    struct rule_evidence *kept = ARENA_NEW(&run->arena, struct rule_evidence, 1);
    if (!(run->rules[rule].evidence = kept))
        return dq_no_memory(err);
    DQ_TRY(row_keys_spell(&run->arena, keeping->evidence->plan, &samples->keys,
                          DQ_MAX(keeping->keys_share, 1), &kept->keys, err));
    if (sample_count(&samples->rows) > 0)
        DQ_TRY(explain_rows(keeping, rule, err));
    keeping->rowless += !kept->rows;
    sample_free(&samples->rows);
    sample_free(&samples->keys);
    return DQ_OK;
}

static dq_status explain_rules(struct keeping *keeping, struct dq_error *err)
{
    const struct evidence *evidence = keeping->evidence;
    if (!(keeping->shown = arena_keep(&keeping->arena, json_object())))
        return dq_no_memory(err);
    for (size_t i = 0; i < evidence->plan->n_rules; i++) {
        if (keeping->run->rules[i].failed > 0 && evidence->failed[i] > 0)
            DQ_TRY(explain_rule(keeping, i, err));
    }
    if (keeping->rowless == 0)
        return DQ_OK;
    return run_add_note(keeping->run, err,
                        "no rows are kept for the last %s of the failing rules: one for each would "
                        "be more than %s values",
                        format_count((int64_t)keeping->rowless).text,
                        format_count(FIRST_ROWS_CELLS).text);
}

static dq_status measure(struct keeping *keeping, struct dq_error *err)
{
    struct evidence *evidence = keeping->evidence;
    DQ_TRY(sample_settle(&evidence->background, err));
    DQ_TRY(row_table_unpack(&keeping->arena, evidence->plan, &evidence->background,
                            &keeping->background, err));
    if (!evidence->plan->source)
        return DQ_OK;
    return measure_run(&keeping->background, &evidence->sketch, evidence->extents, keeping->run,
                       err);
}

dq_status evidence_finish(struct evidence *evidence, struct run *run, struct dq_error *err)
{
    const struct plan *plan = evidence->plan;
    DQ_TRY(profile_columns(evidence, run, err));
    DQ_TRY(evidence_key(&run->arena, plan, &run->key, err));
    if (evidence->watched.keys)
        DQ_TRY(watch_list_gone(&evidence->watched, &run->arena, &run->gone, err));
    struct keeping keeping = {.evidence = evidence, .run = run};
    dq_status rc = settle_samples(&keeping, err);
    if (rc == DQ_OK)
        rc = measure(&keeping, err);
    sketch_free(&evidence->sketch); /* to make room for what the run keeps of the rules */
    if (rc == DQ_OK)
        rc = explain_rules(&keeping, err);
    arena_free(&keeping.scratch);
    arena_free(&keeping.arena);
    return rc == DQ_OK ? evidence_find_lost(evidence, run, err) : rc;
}
