/* A condition on one text column is worked out once for each dictionary entry that a row uses. */
#include <stdlib.h>

#include "engine/expr/bind.h"
#include "engine/expr/evaluate.h"
#include "model/base/hash.h"

enum { RESULT_TRUE = 1, RESULT_VALID = 2, RESULT_UNKNOWN = 4 };

struct entry_results {
    const struct node *node;
    struct entry_results *next;
    uint64_t dictionary_id;
    struct buffer results; /* a byte for each entry, and a last one for null */
};

void entry_results_free(struct evaluator *evaluator)
{
    for (size_t i = 0; i < DQ_COUNT(evaluator->entries); i++) {
        for (struct entry_results *known = evaluator->entries[i], *next; known; known = next) {
            next = known->next;
            buffer_free(&known->results);
            free(known);
        }
    }
}

/* NULL if memory runs out. */
static uint8_t *results_for(struct call *call, const struct vector *column)
{
    struct evaluator *evaluator = call->frame->evaluator;
    struct entry_results **link =
        &evaluator->entries[hash_mix((uintptr_t)call->node) % DQ_COUNT(evaluator->entries)];
    while (*link && (*link)->node != call->node)
        link = &(*link)->next;
    if (!*link && !(*link = calloc(1, sizeof **link)))
        return NULL;
    struct entry_results *known = *link;
    size_t size = column->dictionary->length + 1;
    known->node = call->node;
    if (known->dictionary_id == column->dictionary_id && known->results.size == size)
        return (uint8_t *)known->results.data;
    known->dictionary_id = column->dictionary_id;
    known->results.size = 0;
    uint8_t *results = buffer_extend(&known->results, size);
    return results ? memset(results, RESULT_UNKNOWN, size) : NULL;
}

static size_t entry_of(const struct vector *column, size_t row)
{
    return vector_is_null(column, row) ? column->dictionary->length : column->codes[row];
}

/* Returns whether a result is unknown. */
static bool look_up(const uint8_t *results, const struct vector *column, uint8_t *restrict found)
{
    const uint32_t *codes = column->codes;
    const uint8_t *valid = column->valid;
    size_t rows = column->length;
    uint8_t any = 0, for_null = results[column->dictionary->length];
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++)
        found[i] = results[codes[i]];
    for (size_t i = 0; valid && i < rows; i++)
        found[i] = (uint8_t)((found[i] & -valid[i]) | (for_null & (valid[i] - 1)));
    for (size_t i = 0; i < rows; i++)
        any |= found[i];
    return any & RESULT_UNKNOWN;
}

/* Evaluates the condition on one wanted row of each entry whose result is unknown. */
static dq_status learn(struct call *call, const struct vector *column, uint8_t *results)
{
    uint32_t *rows = ARENA_RAW(call->arena, uint32_t, call->rows);
    if (!rows)
        return dq_no_memory(call->err);
    size_t count = 0;
    for (size_t i = 0; i < call->rows; i++) {
        if (results[entry_of(column, i)] == RESULT_UNKNOWN && (!call->wanted || call->wanted[i])) {
            results[entry_of(column, i)] = 0;
            rows[count++] = (uint32_t)i;
        }
    }
    struct vector entries, learned;
    struct eval_frame frame = {.evaluator = call->frame->evaluator,
                               .arena = call->arena,
                               .err = call->err,
                               .rows = count,
                               .subject = &entries};
    dq_status rc = vector_take(call->arena, column, rows, count, &entries, call->err);
    if (rc == DQ_OK)
        rc = evaluate(call->node->args[1], &frame, NULL, &learned);
    for (size_t i = 0; i < count; i++)
        results[entry_of(column, rows[i])] = rc != DQ_OK ? RESULT_UNKNOWN
                                             : vector_is_null(&learned, i)
                                                 ? 0
                                                 : RESULT_VALID | learned.booleans[i];
    return rc;
}

/* The arguments are the column and the condition. */
static dq_status run_by_entry(struct call *call)
{
    struct vector column;
    DQ_TRY(evaluate(call->node->args[0], call->frame, NULL, &column));
    if (!column.dictionary || call->frame->faults)
        return evaluate(call->node->args[1], call->frame, call->wanted, call->out);
    size_t rows = call->rows;
    uint8_t *results = results_for(call, &column), *values = call_values(call);
    uint8_t *valid = ARENA_RAW(call->arena, uint8_t, rows), all_valid = 1;
    if (!results || !values || !valid)
        return dq_no_memory(call->err);
    if (look_up(results, &column, values)) {
        DQ_TRY(learn(call, &column, results));
        look_up(results, &column, values);
    }
    for (size_t i = 0; i < rows; i++) {
        all_valid &= valid[i] = (values[i] & RESULT_VALID) != 0;
        values[i] &= RESULT_TRUE;
    }
    call->out->valid = all_valid ? NULL : valid;
    return DQ_OK;
}

static struct node *only_column(struct node *node)
{
    while (node->kind == NODE_CALL) {
        size_t i = 0;
        while (node->args[i]->reads == READS_NOTHING)
            i++;
        node = node->args[i];
    }
    return node;
}

/* Testing for null alone is cheaper than any look-up. */
static bool reads_the_text(const struct node *node)
{
    const char *name = node->function ? node->function->name : "";
    return strcmp(name, "NOT") == 0 ? reads_the_text(node->args[0]) : strcmp(name, "NULL") != 0;
}

dq_status share_dictionary_work(struct binder *binder, struct node **node)
{
    struct node *inner = *node;
    if (inner->kind != NODE_CALL || inner->kernel == run_by_entry)
        return DQ_OK;
    if (inner->type.id == TYPE_BOOLEAN && inner->reads < READS_NOTHING) {
        struct node *column = only_column(inner);
        if (!type_is_text(&column->type) || !reads_the_text(inner))
            return DQ_OK;
        struct node **args = ARENA_NEW(binder->arena, struct node *, 2);
        if (!args || !(*node = ARENA_NEW(binder->arena, struct node, 1)))
            return dq_no_memory(binder->err);
        args[0] = column;
        args[1] = inner;
        **node = (struct node){.type = inner->type,
                               .args = args,
                               .n_args = 2,
                               .kernel = run_by_entry,
                               .nulls = NULLS_LAZY};
        return finish_node(binder, *node);
    }
    for (size_t i = 0; i < inner->n_args; i++)
        DQ_TRY(share_dictionary_work(binder, &inner->args[i]));
    return DQ_OK;
}
