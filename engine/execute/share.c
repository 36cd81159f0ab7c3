/* A saved tally is the plan's digest, the share's number, the counts, each running rule's refusal
 * or aggregates, the evidence, and a hash of all that. */
#include "engine/execute/share.h"

#include <stdlib.h>

#include "db/secret.h"
#include "engine/execute/execution.h"
#include "engine/execute/saved.h"
#include "model/base/hash.h"
#include "model/base/version.h"

struct share_merger {
    struct execution execution;
    uint64_t digest;
    struct key_table added; /* the shares' numbers */
};

static dq_status digest_plan(const struct plan *plan, uint64_t *out, struct dq_error *err)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s %zu %d %d\n", DQVIEW_VERSION, sizeof(long double), plan->reads_rows,
                  plan->failed_cast_hides_row);
    buffer_puts(&text, plan->secret ? plan->secret->id : "");
    for (size_t i = 0; i < plan->n_columns; i++) {
        buffer_printf(&text, "%s %d ", plan->columns[i].name, plan->columns[i].kept);
        type_format(&text, &plan->columns[i].type);
    }
    for (size_t i = 0; i < plan->n_rules; i++) {
        const struct rule *rule = &plan->rules[i];
        buffer_printf(&text, "\n%s %d %llx", rule->result.id, (int)rule->primitive,
                      (unsigned long long)rule->result.definition_hash);
    }
    *out = hash_bytes(buffer_bytes(&text));
    dq_status rc = buffer_status(&text, err);
    buffer_free(&text);
    return rc;
}

static dq_status save_task(struct buffer *out, struct task *task, struct dq_error *err)
{
    struct buffer aggregates = {0};
    dq_status rc = DQ_OK;
    if (task_is_live(task) && task->frame)
        rc = task_absorb(task, 0, aggregation_save(&aggregates, task->frame, err), err);
    saved_put_bytes(out, bytes_of(task->refusal ? task->refusal->message : ""));
    saved_put_bytes(out, buffer_bytes(&aggregates));
    buffer_free(&aggregates);
    return rc;
}

static dq_status save(struct buffer *out, struct execution *execution, uint32_t number,
                      struct dq_error *err)
{
    size_t start = out->size;
    uint64_t digest = 0;
    DQ_TRY(digest_plan(execution->setting.plan, &digest, err));
    buffer_append(out, &digest, sizeof digest);
    buffer_append(out, &number, sizeof number);
    tally_save(out, &execution->judges->tally);
    for (size_t i = 0; i < execution->n_tasks; i++)
        DQ_TRY(save_task(out, &execution->tasks[i], err));
    if (execution->judges->evidence)
        evidence_save(out, execution->judges->evidence);
    DQ_TRY(buffer_status(out, err));
    uint64_t hash = hash_bytes((struct bytes){out->data + start, out->size - start});
    buffer_append(out, &hash, sizeof hash);
    return buffer_status(out, err);
}

dq_status share_execute(const struct plan *plan, const struct source *source,
                        const struct execute_options *options, uint32_t number, struct buffer *out,
                        struct dq_error *err)
{
    struct execution execution;
    dq_status rc = execution_open(&execution, plan, source, options, true, err);
    execution.first_piece = (size_t)((uint64_t)number << 32);
    if (rc == DQ_OK && plan->reads_rows)
        rc = execution_read(&execution, err);
    if (rc == DQ_OK)
        rc = save(out, &execution, number, err);
    execution_close(&execution);
    return rc;
}

dq_status share_merger_new(const struct plan *plan, const struct execute_options *options,
                           struct share_merger **out, struct dq_error *err)
{
    struct share_merger *merger = *out = calloc(1, sizeof *merger);
    if (!merger)
        return dq_no_memory(err);
    dq_status rc = execution_open(&merger->execution, plan, NULL, options, true, err);
    if (rc == DQ_OK)
        rc = digest_plan(plan, &merger->digest, err);
    if (rc != DQ_OK) {
        share_merger_free(merger);
        *out = NULL;
    }
    return rc;
}

void share_merger_free(struct share_merger *merger)
{
    if (!merger)
        return;
    execution_close(&merger->execution);
    key_table_free(&merger->added);
    free(merger);
}

static dq_status merge_task(struct task *task, uint32_t number, struct bytes *saved,
                            struct dq_error *err)
{
    struct bytes refusal, aggregates;
    if (!saved_take_bytes(saved, &refusal) || !saved_take_bytes(saved, &aggregates) ||
        refusal.size >= sizeof err->message || (refusal.size > 0 && !task->ops))
        return saved_damaged(err);
    if (refusal.size > 0)
        return task_absorb(task, number, dq_fail(err, "%.*s", (int)refusal.size, refusal.data),
                           err);
    if (!task_is_live(task) || !task->frame)
        return DQ_OK;
    return task_absorb(task, number, aggregation_merge_saved(task->frame, &aggregates, err), err);
}

/* Checks the hash at the end, and leaves it off. */
static bool is_intact(struct bytes *saved)
{
    uint64_t hash = 0;
    if (saved->size < sizeof hash)
        return false;
    saved->size -= sizeof hash;
    memcpy(&hash, saved->data + saved->size, sizeof hash);
    return hash == hash_bytes(*saved);
}

dq_status share_merger_add(struct share_merger *merger, struct bytes saved, struct dq_error *err)
{
    struct execution *execution = &merger->execution;
    uint64_t digest = 0;
    uint32_t number = 0;
    if (!is_intact(&saved) || !bytes_take(&saved, &digest, sizeof digest) ||
        !bytes_take(&saved, &number, sizeof number))
        return saved_damaged(err);
    if (digest != merger->digest)
        return dq_fail(
            err,
            "share %u was judged with another schema, other column types, other 'watched' keys or "
            "another version of dqview",
            number);
    struct key_entry *added = key_table_add(&merger->added, hash_mix(number), (struct bytes){0});
    if (!added)
        return dq_no_memory(err);
    if (added->value++ > 0)
        return dq_fail(err, "share %u was given twice", number);
    DQ_TRY(tally_merge_saved(&execution->judges->tally, &saved, err));
    for (size_t i = 0; i < execution->n_tasks; i++)
        DQ_TRY(merge_task(&execution->tasks[i], number, &saved, err));
    if (execution->judges->evidence)
        DQ_TRY(evidence_merge_saved(execution->judges->evidence, &saved, err));
    return saved.size == 0 ? DQ_OK : saved_damaged(err);
}

dq_status share_merger_finish(struct share_merger *merger, struct run *run, struct dq_error *err)
{
    return execution_finish(&merger->execution, run, err);
}
