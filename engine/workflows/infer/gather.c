/* Each good partition's facts: from every row where its data can be read again, and else from what
 * the history holds. */
#include <math.h>

#include "engine/run/rerun.h"
#include "engine/workflows/infer/study.h"
#include "engine/workflows/profile.h"
#include "model/base/hash.h"

enum { LONGEST_MEMBER = 64 };

/* The values of one column in one partition. They count only once it has passed. */
struct sighting {
    struct key_table values; /* with their rows */
    struct text_form form;
    bool has_many_values, has_nan, has_prose, is_whole, is_listed;
};

struct partition_study {
    struct study *study;
    struct good_partition *partition;
    struct arena arena;
    struct sighting *sightings; /* for each of the plan's columns; none without a reading */
    size_t n_sightings;
    json_t *positions; /* among them, by name */
    struct buffer text;
};

/* --- Reading again */

dq_status study_read(struct study *study, const struct run *recorded, const struct schema *schema,
                     validation_watcher *watch, void *context, struct run **out)
{
    struct request lenient = {.threads = study->request->threads,
                              .memory = study->request->memory,
                              .allow_skipped = true};
    struct run_context setting = {
        .history = study->request->history, .progress = study->request->progress, .schema = schema};
    struct rerun rerun;
    *out = NULL;
    if (!recorded->source.hash)
        return DQ_OK;
    dq_status rc = rerun_begin(&rerun, recorded, NULL, &lenient, &setting, study->err);
    if (rc == DQ_OK && watch)
        rc = watch(context, &rerun.validation);
    if (rc == DQ_OK)
        rc = validation_execute(&rerun.validation, study->err);
    rc = rerun_end(&rerun, rc, out, study->err);
    if (*out && (rc != DQ_OK || !text_equal((*out)->source.hash, recorded->source.hash))) {
        run_free(*out);
        *out = NULL;
    }
    return rc == DQ_CANCELLED || rc == DQ_NO_MEMORY ? rc : DQ_OK;
}

static dq_status sight(struct sighting *sighting, struct bytes value, int64_t rows, bool is_text,
                       struct dq_error *err)
{
    sighting->has_many_values |= value.size > LONGEST_MEMBER || sighting->values.count > SET_LIMIT;
    if (!sighting->has_many_values) {
        struct key_entry *entry = key_table_add(&sighting->values, hash_bytes(value), value);
        if (!entry)
            return dq_no_memory(err);
        entry->value += rows;
        if (entry->value > rows)
            return DQ_OK;
    }
    if (is_text)
        text_form_add(&sighting->form, value);
    return DQ_OK;
}

static dq_status sight_vector(struct sighting *sighting, const struct vector *vector,
                              struct buffer *digits, struct dq_error *err)
{
    bool is_text = type_is_text(vector->type), is_integer = type_is_integer(vector->type);
    sighting->has_nan |= vector_holds_nan(vector);
    sighting->has_prose |= vector_holds_prose(vector);
    for (size_t row = 0;
         row < vector->length && (is_text || (is_integer && !sighting->has_many_values)); row++) {
        if (vector_is_null(vector, row))
            continue;
        digits->size = 0;
        if (is_integer)
            vector_write_text(digits, vector, row);
        DQ_TRY(
            sight(sighting, is_text ? vector->texts[row] : buffer_bytes(digits), 1, is_text, err));
    }
    return buffer_status(digits, err);
}

static dq_status sight_batch(void *context, const struct judged_batch *judged, struct dq_error *err)
{
    struct partition_study *one = context;
    for (size_t i = 0; i < one->n_sightings; i++) {
        if (one->sightings[i].is_whole)
            DQ_TRY(sight_vector(&one->sightings[i], &judged->batch->columns[i], &one->text, err));
    }
    return DQ_OK;
}

static dq_status watch_values(void *context, struct validation *validation)
{
    struct partition_study *one = context;
    struct dq_error *err = one->study->err;
    const struct plan *plan = validation->plan;
    one->sightings = ARENA_NEW(&one->arena, struct sighting, plan->n_columns);
    one->positions = arena_keep(&one->arena, json_object());
    if (!one->sightings || !one->positions)
        return dq_no_memory(err);
    one->n_sightings = plan->n_columns;
    for (size_t i = 0; i < plan->n_columns; i++) {
        one->sightings[i].is_whole = plan->columns[i].kept;
        if (plan->columns[i].kept &&
            json_object_set_new_nocheck(one->positions, plan->columns[i].name,
                                        json_integer((json_int_t)i)))
            return dq_no_memory(err);
    }
    validation->execute.visit = sight_batch;
    validation->execute.context = one;
    return DQ_OK;
}

/* --- From the history alone */

/* The list is whole if the sample was the table, and no value was left off or cut short. */
static dq_status sight_listed(struct sighting *sighting, const struct column_measures *measures,
                              int64_t values, struct dq_error *err)
{
    const struct bytes cut = bytes_of("…");
    sighting->is_listed = measures->values.cutoff == 0;
    sighting->is_whole = sighting->is_listed && measures->sampled == values;
    sighting->has_nan = measures->sampled < values || measures->traits[TRAIT_NOT_FINITE] > 0;
    for (size_t i = 0; i < measures->values.count; i++) {
        const struct common_value *value = &measures->values.items[i];
        struct bytes end = value->text;
        if (end.size >= cut.size && bytes_skip(&end, end.size - cut.size) &&
            bytes_equal(end, cut)) {
            sighting->has_many_values = true;
            sighting->is_whole = sighting->is_listed = false;
            continue;
        }
        DQ_TRY(sight(sighting, value->text, value->count, measures->kind == VALUES_TEXT, err));
    }
    return DQ_OK;
}

/* A run under another schema cannot know what the present one withholds. Only a column that is
 * declared by its name, and is not parsed, is surely no sensitive one in another guise. */
static bool may_be_withheld(const struct schema *schema, const struct schema_column *declared)
{
    bool is_plain = declared && !declared->parse && declared->index_level == INDEX_BY_NAME;
    for (size_t i = 0; i < schema->n_columns; i++) {
        const struct schema_column *other = &schema->columns[i];
        if (other->sensitive &&
            (!is_plain || other->pattern || other->index_level != INDEX_BY_NAME))
            return true;
    }
    return false;
}

/* --- Adding a partition to its columns */

static dq_status find_column(struct study *study, const char *name, struct studied_column **out)
{
    size_t count = 0;
    struct studied_column **columns = study_columns(study, &count);
    const json_t *position = json_object_get(study->positions, name);
    if (position) {
        *out = columns[json_integer_value(position)];
        return DQ_OK;
    }
    struct studied_column *column = ARENA_NEW(&study->arena, struct studied_column, 1);
    if (!column || !(column->name = arena_strdup(&study->arena, name)) ||
        !(column->facts = ARENA_NEW(&study->arena, struct column_facts, study->n_partitions)) ||
        json_object_set_new_nocheck(study->positions, name, json_integer((json_int_t)count)))
        return dq_no_memory(study->err);
    const struct schema_column *declared = schema_find_column(study->schema, name);
    column->declared = declared && !declared->pattern ? declared : NULL;
    column->is_sensitive = declared && declared->sensitive;
    column->type.id = TYPE_NULL;
    buffer_append(&study->columns, &column, sizeof column);
    *out = column;
    return buffer_status(&study->columns, study->err);
}

/* Whole numbers in one file and fractions in another are all numbers. */
static dq_status merge_type(struct study *study, struct studied_column *column, const char *text)
{
    struct type type = {.id = TYPE_ANY}, *known = &column->type;
    if (text && type_parse(&study->arena, text, &type, study->err) == DQ_NO_MEMORY)
        return DQ_NO_MEMORY;
    if (known->id == TYPE_NULL)
        *known = type;
    else if (type.id == known->id || (type_is_text(known) && type_is_text(&type)))
        return DQ_OK;
    else if (type_is_integer(known) && type_is_integer(&type))
        *known = (struct type){.id = TYPE_INT64};
    else
        *known = (struct type){.id = type_is_numeric(known) && type_is_numeric(&type) ? TYPE_FLOAT64
                                                                                      : TYPE_ANY};
    return DQ_OK;
}

static dq_status merge_values(struct study *study, struct studied_column *column,
                              const struct sighting *sighting, struct column_facts *facts)
{
    const struct key_table *values = &sighting->values;
    column->has_many_values |= sighting->has_many_values;
    if (column->has_many_values)
        return DQ_OK;
    if (!(facts->counts = ARENA_NEW(&study->arena, struct value_count, values->count)))
        return dq_no_memory(study->err);
    for (size_t i = 0; i < values->count; i++) {
        const struct key_entry *entry =
            key_table_add(&column->values, values->entries[i].hash, key_table_body(values, i));
        if (!entry)
            return dq_no_memory(study->err);
        facts->counts[facts->n_counts++] = (struct value_count){
            (size_t)(entry - column->values.entries), values->entries[i].value};
    }
    column->has_many_values = column->values.count > SET_LIMIT;
    return DQ_OK;
}

static dq_status merge_sighting(struct partition_study *one, struct studied_column *column,
                                const struct sighting *sighting, struct column_facts *facts)
{
    facts->is_whole = sighting->is_whole;
    facts->is_listed = sighting->is_whole || sighting->is_listed;
    facts->may_hold_nan = sighting->has_nan;
    column->has_prose |= sighting->has_prose;
    text_form_merge(&column->form, &sighting->form);
    one->text.size = 0;
    text_form_write(&one->text, &column->form);
    DQ_TRY(buffer_status(&one->text, one->study->err));
    facts->pattern = hash_bytes(bytes_of(buffer_text(&one->text)));
    return merge_values(one->study, column, sighting, facts);
}

static void take_measures(struct column_facts *facts, const struct column_measures *measures)
{
    bool has_quantiles = measures && measures->has_quantiles && measures->kind == VALUES_NUMBER;
    facts->distinct = measures ? measures->distinct : COUNT_UNKNOWN;
    facts->is_sampled = measures && measures->sampled < facts->values;
    facts->is_calendar = measures && measures->is_calendar;
    for (size_t i = 0; i < QUANTILES; i++)
        facts->quantiles[i] = has_quantiles ? measures->quantiles[i] : NAN;
}

static dq_status add_column(struct partition_study *one, const struct column_profile *profile,
                            const struct measures *all, bool is_same_schema)
{
    struct study *study = one->study;
    const struct good_partition *partition = one->partition;
    const struct column_measures *measures = all ? measures_column(all, profile->name) : NULL;
    struct studied_column *column = NULL;
    DQ_TRY(find_column(study, profile->name, &column));
    if (column->n_facts > 0 && column->facts[column->n_facts - 1].partition == partition)
        return DQ_OK;
    struct column_facts *facts = &column->facts[column->n_facts++];
    *facts = (struct column_facts){.partition = partition,
                                   .nulls = profile->nulls,
                                   .values = partition->rows - profile->nulls,
                                   .min = arena_keep(&study->arena, json_incref(profile->min)),
                                   .max = arena_keep(&study->arena, json_incref(profile->max))};
    if ((profile->min && !facts->min) || (profile->max && !facts->max))
        return dq_no_memory(study->err);
    take_measures(facts, measures);
    column->is_sensitive |=
        profile->sensitive || (!is_same_schema && may_be_withheld(study->schema, column->declared));
    if (facts->values > 0)
        DQ_TRY(merge_type(study, column, profile->type));
    const json_t *position = json_object_get(one->positions, profile->name);
    if (partition->was_read && position)
        return merge_sighting(one, column, &one->sightings[json_integer_value(position)], facts);
    struct sighting listed = {.has_nan = facts->values > 0};
    dq_status rc = measures && all->is_whole
                       ? sight_listed(&listed, measures, facts->values, study->err)
                       : DQ_OK;
    if (rc == DQ_OK)
        rc = merge_sighting(one, column, &listed, facts);
    key_table_free(&listed.values);
    return rc;
}

/* `run` is the one that was made just now, or else the recorded one. */
static dq_status add_run(struct partition_study *one, const struct run *run)
{
    struct study *study = one->study;
    struct good_partition *partition = one->partition;
    const struct measures *measures = partition->was_read ? run->measures : partition->recorded;
    bool is_same_schema = partition->was_read;
    if (run->status == RUN_FAILED || run->rows < 0) {
        study_leave_out(study, partition, OMITTED_FAILING_NOW);
        return DQ_OK;
    }
    partition->rows = run->rows;
    if (!partition->was_read)
        DQ_TRY(run_has_schema_of(&one->arena, &(struct run){.schema = study->schema->document}, run,
                                 &is_same_schema, study->err));
    for (size_t i = 0; i < run->n_columns; i++) {
        if (run->columns[i].nulls >= 0 && run->columns[i].nulls <= run->rows)
            DQ_TRY(add_column(one, &run->columns[i], measures, is_same_schema));
    }
    return DQ_OK;
}

static dq_status gather_partition(struct study *study, struct good_partition *partition)
{
    struct partition_study one = {.study = study, .partition = partition};
    struct run *recorded = NULL, *again = NULL;
    DQ_TRY(history_load_run(study->request->history, partition->run, HISTORY_RESULTS, &recorded,
                            study->err));
    dq_status rc = study_read(study, recorded, study->schema, watch_values, &one, &again);
    partition->was_read = again != NULL;
    if (rc == DQ_OK)
        rc = add_run(&one, again ? again : recorded);
    for (size_t i = 0; i < one.n_sightings; i++)
        key_table_free(&one.sightings[i].values);
    buffer_free(&one.text);
    arena_free(&one.arena);
    run_free(again);
    run_free(recorded);
    return rc;
}

dq_status study_gather(struct study *study)
{
    if (!(study->positions = arena_keep(&study->arena, json_object())))
        return dq_no_memory(study->err);
    for (size_t i = 0; i < study->n_partitions; i++) {
        DQ_TRY(
            progress_begin_part(study->request->progress, i, 2 * study->n_partitions, study->err));
        if (!study->partitions[i].is_left_out)
            DQ_TRY(gather_partition(study, &study->partitions[i]));
    }
    return DQ_OK;
}
