/* A validation that also gives back each row's verdicts, as an Arrow stream. */
#include <errno.h>
#include <stdlib.h>

#include "engine/api/handle.h"
#include "engine/formats/arrow/arrow_export.h"

/* The shaped columns that differ from the frame's, then a Boolean for each rule. */
struct judged_rows {
    struct arena arena;
    struct type table;
    size_t *shaped, n_shaped;
    struct rule *rules;   /* the plan's, with only `primitive` and `drops` */
    struct buffer arrays; /* of struct ArrowArray */
    size_t next;
};

static const struct type verdict_type = {.id = TYPE_BOOLEAN};

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    if (arrow_export_schema("", &((struct judged_rows *)stream->private_data)->table, out))
        return 0;
    if (out->release)
        out->release(out);
    return ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct judged_rows *rows = stream->private_data;
    bool has_more = rows->next < rows->arrays.size / sizeof *out;
    *out =
        has_more ? ((struct ArrowArray *)rows->arrays.data)[rows->next++] : (struct ArrowArray){0};
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    struct judged_rows *rows = stream->private_data;
    for (struct ArrowArray array; get_next(stream, &array) == 0 && array.release;)
        array.release(&array);
    buffer_free(&rows->arrays);
    arena_free(&rows->arena);
    free(rows);
    stream->release = NULL;
}

static bool list_vectors(const struct judged_rows *rows, const struct judged_batch *judged,
                         struct arena *scratch, struct vector *out)
{
    size_t length = judged->batch->rows;
    const uint8_t *none = ARENA_NEW(scratch, uint8_t, length);
    for (size_t i = 0; i < rows->n_shaped; i++)
        *out++ = judged->batch->columns[rows->shaped[i]];
    for (size_t rule = 0; rule < rows->table.n_fields - rows->n_shaped; rule++) {
        const uint8_t *fails = judged->failures[rule];
        *out++ = (struct vector){
            .type = &verdict_type, .length = length, .values = fails ? fails : none};
    }
    return none != NULL;
}

static dq_status keep_batch(void *context, const struct judged_batch *judged, struct dq_error *err)
{
    struct judged_rows *rows = context;
    struct arena scratch = {0};
    struct ArrowArray array = {0};
    struct vector *columns = ARENA_NEW(&scratch, struct vector, rows->table.n_fields);
    struct vector table = {
        .type = &rows->table, .length = judged->batch->rows, .children = columns};
    bool made = columns && buffer_reserve(&rows->arrays, sizeof array) &&
                list_vectors(rows, judged, &scratch, columns) && arrow_export_array(&table, &array);
    if (made)
        buffer_append(&rows->arrays, &array, sizeof array);
    else if (array.release)
        array.release(&array);
    arena_free(&scratch);
    return made ? DQ_OK : dq_no_memory(err);
}

static bool is_reshaped(const struct shaped_column *column, const struct validation *validation)
{
    const struct schema_column *declared = schema_find_column(validation->schema, column->name);
    if (!column->kept || (declared && declared->is_index))
        return false;
    return column->parse || column->fill || column->source == NO_COLUMN ||
           !type_equal(&column->type, &validation->source->columns[column->source].type);
}

static dq_status list_fields(struct judged_rows *rows, const struct validation *validation,
                             struct dq_error *err)
{
    const struct plan *plan = validation->plan;
    struct field *fields = ARENA_NEW(&rows->arena, struct field, plan->n_columns + plan->n_rules);
    rows->rules = ARENA_NEW(&rows->arena, struct rule, plan->n_rules);
    if (!fields || !rows->rules ||
        !(rows->shaped = ARENA_NEW(&rows->arena, size_t, plan->n_columns)))
        return dq_no_memory(err);
    rows->table = (struct type){.id = TYPE_STRUCT, .fields = fields};
    for (size_t i = 0; i < plan->n_columns; i++) {
        if (!is_reshaped(&plan->columns[i], validation))
            continue;
        rows->shaped[rows->n_shaped++] = i;
        if (!(fields->name = arena_strdup(&rows->arena, plan->columns[i].name)))
            return dq_no_memory(err);
        DQ_TRY(type_copy(&rows->arena, &plan->columns[i].type, &fields++->type, err));
    }
    for (size_t i = 0; i < plan->n_rules; i++) {
        rows->rules[i] =
            (struct rule){.primitive = plan->rules[i].primitive, .drops = plan->rules[i].drops};
        *fields = (struct field){arena_printf(&rows->arena, "dqview fails %zu", i), verdict_type};
        if (!fields++->name)
            return dq_no_memory(err);
    }
    rows->table.n_fields = rows->n_shaped + plan->n_rules;
    return DQ_OK;
}

static dq_status watch_rows(struct api_call *call, struct validation *validation,
                            struct dq_error *err)
{
    struct judged_rows *rows = calloc(1, sizeof *rows);
    if (!rows)
        return dq_no_memory(err);
    *(struct ArrowArrayStream *)call->arguments =
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, rows};
    validation->execute.visit = keep_batch;
    validation->execute.context = rows;
    return list_fields(rows, validation, err);
}

/* The rules whose failing rows are to be taken out; or else one that cannot name them all. */
static dq_status describe_split(const struct judged_rows *rows, const struct run *run,
                                json_t *answer, struct dq_error *err)
{
    json_t *removing = json_array();
    DQ_TRY(dq_json_put(answer, "removing", removing, err));
    for (size_t i = 0; i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        bool has_failed = rule->status == RULE_FAILED;
        if (has_failed && (!rule_names_rows(&rows->rules[i]) || rule->failed == COUNT_UNKNOWN ||
                           rule->may_fail_more))
            return dq_json_put(answer, "without_rows", dq_json_from_text(rule->id), err);
        if (has_failed || (rule->status == RULE_WARNED && rows->rules[i].drops))
            DQ_TRY(dq_json_push(removing, dq_json_from_text(rule->id), err));
    }
    return DQ_OK;
}

static dq_status answer_with_split(struct api_call *call, const struct judged_rows *rows,
                                   const struct run *run, struct dq_error *err)
{
    json_t *answer = arena_keep(&call->arena, run_to_json(run, RUN_WHOLE));
    DQ_TRY(answer ? describe_split(rows, run, answer, err) : dq_no_memory(err));
    DQ_TRY(api_answer(call, json_incref(answer), err));
    if (call->request.allow_skipped || dq_json_member(answer, "without_rows"))
        return DQ_OK;
    for (const struct rule_result *rule = run->rules; rule < run->rules + run->n_rules; rule++) {
        if (rule_is_unjudged(rule) && !rule->left_out)
            return dq_fail(err, "'%s' could not run (%s), so no row is known to be valid", rule->id,
                           rule->reason ? rule->reason : "no reason was given");
    }
    return DQ_OK;
}

static dq_status call_filter(struct api_call *call, struct dq_error *err)
{
    struct ArrowArrayStream *out = call->arguments;
    struct run *run = NULL;
    if (!call->frame || call->request.structure_only || filter_is_set(&call->request.filter))
        return dq_fail(err, "filtering needs a frame and all of its rows, so it takes no 'depth', "
                            "'where' or 'keep_latest'");
    dq_status rc = api_validate(call, watch_rows, &run, err);
    if (rc == DQ_OK && run->status != RUN_INCOMPLETE) {
        rc = answer_with_split(call, out->private_data, run, err);
        run_free(run);
    } else {
        rc = api_answer_run(call, run, rc, err);
    }
    if (rc != DQ_OK && out->release)
        out->release(out);
    return rc;
}

enum dqview_status dqview_filter(struct dqview *handle, const char *request,
                                 struct ArrowArrayStream *frame, struct ArrowArrayStream *out)
{
    *out = (struct ArrowArrayStream){0};
    struct api_call call = {.handle = handle, .frame = frame, .arguments = out};
    return api_run(call, request, call_filter);
}
