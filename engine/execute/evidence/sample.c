#include "engine/execute/evidence/sample.h"

#include <stdlib.h>

enum { SHORT_RUN = 16 };

size_t sample_count(const struct sample *sample)
{
    return sample->items.size / sizeof(struct sample_item);
}

static struct sample_item item_at(const struct sample *sample, size_t position)
{
    struct sample_item item; /* copied, because a saved sample's items are not aligned */
    memcpy(&item, sample->items.data + position * sizeof item, sizeof item);
    return item;
}

struct bytes sample_contents(const struct sample *sample, size_t item)
{
    struct sample_item found = item_at(sample, item);
    struct bytes all = buffer_bytes(&sample->contents);
    return all.data ? (struct bytes){all.data + found.start, found.size} : (struct bytes){"", 0};
}

static int compare_items(const void *a, const void *b)
{
    const struct sample_item *x = a, *y = b;
    return (x->priority > y->priority) - (x->priority < y->priority);
}

static void sort_run(struct sample_item *items, size_t count)
{
    if (count > SHORT_RUN) {
        qsort(items, count, sizeof *items, compare_items);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        struct sample_item item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].priority > item.priority; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* Priorities are uniform, so dealing them into about as many buckets as items all but sorts them.
 */
static bool sort_items(struct sample_item *items, size_t count)
{
    if (count < 2)
        return true;
    uint64_t all = 1;
    for (size_t i = 0; i < count; i++)
        all |= items[i].priority;
    int bucket_bits = 64 - __builtin_clzll(count);
    int shift = DQ_MAX(64 - __builtin_clzll(all) - bucket_bits, 0);
    size_t buckets = (size_t)1 << bucket_bits;
    uint32_t *ends = calloc(buckets + 1, sizeof *ends);
    struct sample_item *dealt = malloc(count * sizeof *dealt);
    bool sorted = ends && dealt;
    if (sorted) {
        memcpy(dealt, items, count * sizeof *dealt);
        for (size_t i = 0; i < count; i++)
            ends[(dealt[i].priority >> shift) + 1]++;
        for (size_t i = 1; i < buckets; i++)
            ends[i] += ends[i - 1];
        for (size_t i = 0; i < count; i++)
            items[ends[dealt[i].priority >> shift]++] = dealt[i];
        for (size_t i = 0, start = 0; i < buckets; start = ends[i++])
            sort_run(items + start, ends[i] - start);
    }
    free(ends);
    free(dealt);
    return sorted;
}

/* How many items it gathers before it settles. */
static size_t room_of(const struct sample *sample)
{
    return sample->limit + sample->limit / 4 + 1;
}

dq_status sample_settle(struct sample *sample, struct dq_error *err)
{
    struct sample_item *items = (struct sample_item *)sample->items.data;
    size_t count = sample_count(sample), kept = 0;
    if (count == 0)
        return DQ_OK;
    if (!sort_items(items, count))
        return dq_no_memory(err);
    struct buffer contents = {0};
    if (sample->limit > 0)
        buffer_reserve(&contents, sample->contents.size * DQ_MIN(room_of(sample), count) / count);
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && items[i].priority == items[kept - 1].priority)
            continue;
        if (kept == sample->limit) {
            sample->capped = true;
            sample->ceiling = kept > 0 ? items[kept - 1].priority : 0;
            break;
        }
        struct bytes item = sample_contents(sample, i);
        items[kept++] =
            (struct sample_item){items[i].priority, (uint32_t)contents.size, items[i].size};
        buffer_append(&contents, item.data, item.size);
    }
    buffer_free(&sample->contents);
    sample->contents = contents;
    sample->items.size = contents.failed ? 0 : kept * sizeof *items;
    return buffer_status(&contents, err);
}

dq_status sample_add(struct sample *sample, uint64_t priority, size_t start, struct dq_error *err)
{
    struct sample_item item = {priority, (uint32_t)start,
                               (uint32_t)(sample->contents.size - start)};
    DQ_TRY(buffer_status(&sample->contents, err));
    if (sample->contents.size > UINT32_MAX)
        return dq_no_memory(err);
    buffer_append(&sample->items, &item, sizeof item);
    DQ_TRY(buffer_status(&sample->items, err));
    return sample_limit(sample, sample->limit, err);
}

dq_status sample_limit(struct sample *sample, size_t limit, struct dq_error *err)
{
    sample->limit = limit;
    sample->ceiling = limit > 0 ? sample->ceiling : 0;
    return sample_count(sample) >= room_of(sample) ? sample_settle(sample, err) : DQ_OK;
}

size_t fair_share(const size_t *needs, size_t count, size_t budget)
{
    for (size_t share = 0;;) {
        size_t left = budget, wanting = 0;
        for (size_t i = 0; i < count; i++) {
            wanting += needs[i] > share;
            left -= needs[i] > share ? 0 : needs[i];
        }
        if (wanting == 0)
            return SIZE_MAX;
        if (left / wanting == share)
            return share;
        share = left / wanting;
    }
}

dq_status sample_merge(struct sample *into, const struct sample *from, struct dq_error *err)
{
    into->capped |= from->capped;
    into->limit = DQ_MIN(into->limit, from->limit);
    into->ceiling = DQ_MIN(into->ceiling, from->ceiling);
    for (size_t i = 0; i < sample_count(from); i++) {
        struct sample_item item = item_at(from, i);
        if ((size_t)item.start + item.size > from->contents.size)
            return dq_fail(err, "a saved sample is damaged");
        if (!sample_wants(into, item.priority))
            continue;
        size_t start = into->contents.size;
        struct bytes contents = sample_contents(from, i);
        buffer_append(&into->contents, contents.data, contents.size);
        DQ_TRY(sample_add(into, item.priority, start, err));
    }
    return DQ_OK;
}

struct saved_sample {
    uint64_t limit, ceiling, capped, items_size, contents_size;
};

void sample_save(struct buffer *out, const struct sample *sample)
{
    struct saved_sample head = {sample->limit, sample->ceiling, sample->capped, sample->items.size,
                                sample->contents.size};
    buffer_append(out, &head, sizeof head);
    buffer_append(out, sample->items.data, sample->items.size);
    buffer_append(out, sample->contents.data, sample->contents.size);
}

dq_status sample_merge_saved(struct sample *into, struct bytes *saved, struct dq_error *err)
{
    struct saved_sample head = {0};
    bool whole = bytes_take(saved, &head, sizeof head);
    char *items = (char *)saved->data;
    if (!whole || !bytes_skip(saved, head.items_size) || !bytes_skip(saved, head.contents_size))
        return dq_fail(err, "a saved sample is cut short");
    struct sample from = {
        .limit = head.limit,
        .ceiling = head.ceiling,
        .capped = head.capped,
        .items = {.data = items, .size = head.items_size},
        .contents = {.data = items + head.items_size, .size = head.contents_size}};
    return sample_merge(into, &from, err);
}

void sample_free(struct sample *sample)
{
    buffer_free(&sample->items);
    buffer_free(&sample->contents);
}
