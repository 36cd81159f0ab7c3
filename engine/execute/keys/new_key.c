/* Rows whose key is in an earlier partition. Those partitions hold many times as many keys, so the
 * table is of the rows' own, which go under lower piece numbers and come first in each bucket. */
#include "engine/execute/keys/lookup.h"

#define FIRST_OFFER (SIZE_MAX / 2)

enum { MOST_NAMED = 10 };

/* One attempt to read an earlier partition. Its keys go under FIRST_OFFER plus its position. */
struct offer {
    const char *label;    /* NULL unless it was accepted */
    _Atomic int64_t keys; /* the different ones of ours that it holds */
};

static struct offer *list_offers(const struct task *task, size_t *count)
{
    const struct buffer *offers = task->state;
    *count = offers->size / sizeof(struct offer);
    return (struct offer *)offers->data;
}

dq_status lookup_offer(struct task *task, const struct key_holder *holder,
                       struct holder_counts *out, struct dq_error *err)
{
    size_t count = 0;
    buffer_append(task->state, &(struct offer){0}, sizeof(struct offer));
    DQ_TRY(buffer_status(task->state, err));
    list_offers(task, &count);
    return lookup_add_keys(task, holder, FIRST_OFFER + count - 1, out, err);
}

void lookup_accept(struct task *task, const char *label)
{
    size_t count = 0;
    struct offer *offers = list_offers(task, &count);
    offers[count - 1].label = label;
}

static dq_status survey(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                        struct dq_error *err)
{
    return lookup_add_own(task, chunk, chunk->piece, rows, err);
}

/* Each offer's records are together. A key's entry holds 1 + the last offer that had it. */
static bool find_offered(struct key_worker *worker, struct bucket_reader *reader,
                         struct record record)
{
    size_t count = 0;
    struct offer *offers = list_offers(worker->task, &count);
    bool found_any = false;
    for (bool more = true; more;) {
        size_t piece = record.piece, number = piece - FIRST_OFFER;
        int64_t found = 0;
        for (; more && record.piece == piece; more = bucket_next(reader, &record)) {
            struct key_entry *entry = key_table_find(&worker->table, record.hash, record.body);
            if (!entry || !offers[number].label || entry->value == (int64_t)number + 1)
                continue;
            entry->value = (int64_t)number + 1;
            found++;
        }
        if (found > 0)
            offers[number].keys += found;
        found_any |= found > 0;
    }
    return found_any;
}

/* A bucket that is too large is given up before anything is counted, so nothing counts twice. */
static dq_status mark_old_keys(struct key_worker *worker, struct bucket_reader *reader,
                               struct dq_error *err)
{
    struct key_table *own = &worker->table;
    struct record record;
    bool more = bucket_next(reader, &record);
    for (; more && record.piece < FIRST_OFFER; more = bucket_next(reader, &record)) {
        if (!key_table_add(own, record.hash, record.body))
            return dq_no_memory(err);
        if (bucket_gives_up(reader, own->count, key_table_size(own)))
            return DQ_OK;
    }
    if (!more || own->count == 0 || !find_offered(worker, reader, record))
        return DQ_OK;
    bucket_rewind(reader);
    while (bucket_next(reader, &record) && record.piece < FIRST_OFFER) {
        if (key_table_find(own, record.hash, record.body)->value > 0)
            lookup_fail(worker->task, record);
    }
    return DQ_OK;
}

/* "2 keys are in 2026-12-02, 1 in 2026-12-01", and the same as `observed`. */
static dq_status name_partitions(struct task *task, struct dq_error *err)
{
    size_t count = 0, named = 0;
    struct offer *offers = list_offers(task, &count);
    struct buffer text = {0};
    task->observed = json_object();
    for (struct offer *offer = offers; offer < offers + count; offer++) {
        int64_t keys = offer->keys;
        if (keys == 0)
            continue;
        text.failed |=
            json_object_set_new_nocheck(task->observed, offer->label, json_integer(keys));
        if (named++ < MOST_NAMED)
            buffer_printf(&text, "%s%s%s in %s", named > 1 ? ", " : "", format_count(keys).text,
                          named > 1   ? ""
                          : keys == 1 ? " key is"
                                      : " keys are",
                          offer->label);
    }
    if (named > MOST_NAMED)
        buffer_printf(&text, ", and some in %zu more", named - MOST_NAMED);
    if (named == 0) {
        json_decref(task->observed);
        task->observed = NULL;
        return DQ_OK;
    }
    task->finding = arena_take_text(&task->arena, &text);
    return task->finding ? DQ_OK : dq_no_memory(err);
}

static dq_status resolve(struct task *task, struct dq_error *err)
{
    const struct earlier_reader *earlier = &task->setting->earlier;
    struct buffer offers = {0};
    task->state = &offers;
    dq_status rc = earlier->read(earlier->context, task, err);
    if (rc == DQ_OK)
        rc = keys_resolve(task, mark_old_keys, err);
    if (rc == DQ_OK && offers.size > 0)
        rc = name_partitions(task, err);
    task->state = NULL;
    buffer_free(&offers);
    return rc;
}

const struct primitive_ops new_key_ops = {
    .needs_all_rows = "a look into earlier partitions cannot be distributed",
    .start = lookup_start,
    .survey = survey,
    .resolve = resolve,
    .judge = lookup_judge,
};
