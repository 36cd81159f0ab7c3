#include "engine/formats/parquet/dictionary.h"

#include <stdlib.h>

#include "engine/formats/parquet/codings.h"
#include "engine/formats/parquet/read_ahead.h"
#include "engine/io/huge_pages.h"

enum { WORTH_SHARING = 2 << 20 }; /* bytes of a page; most writers stop at half of that */

struct shared_dictionary {
    struct dictionary_shelf *shelf; /* whose lock guards `next` and `users` */
    struct shared_dictionary *next;
    size_t users;
    const struct column_chunk *chunk;
    pthread_mutex_t loading;
    bool is_loaded;
    struct dictionary dictionary;
    struct outsized *outsized; /* in its place */
};

static dq_status load(struct dictionary *dictionary, struct page_input *input,
                      const struct leaf *leaf, enum codec codec, const struct page_header *header,
                      struct dq_error *err)
{
    enum storage storage = type_storage(leaf->type);
    size_t count = header->entries;
    struct buffer *page = storage == STORAGE_BYTES ? &dictionary->page : &input->passing;
    struct bytes plain;
    DQ_TRY(read_ahead_body(input, header, codec, page, &plain, err));
    if (count * (leaf->width ? leaf->width : sizeof(uint32_t)) > plain.size)
        return dq_fail(err, TOO_FEW_VALUES);
    dictionary->values.size = 0;
    void *values = buffer_extend(&dictionary->values, count * storage_size(storage));
    if (!values)
        return dq_no_memory(err);
    prefer_huge_pages(values, dictionary->values.size);
    dictionary->vector = (struct vector){.type = leaf->type, .length = count, .values = values};
    return plain_take(leaf, &plain, count, values, err);
}

static void free_buffers(struct dictionary *dictionary)
{
    buffer_free(&dictionary->page);
    buffer_free(&dictionary->values);
}

/* NULL if memory runs out. */
static struct shared_dictionary *join_users(struct dictionary_shelf *shelf,
                                            const struct column_chunk *chunk)
{
    pthread_mutex_lock(&shelf->lock);
    struct shared_dictionary **link = &shelf->first;
    while (*link && (*link)->chunk != chunk)
        link = &(*link)->next;
    if (!*link && (*link = malloc(sizeof **link)))
        **link = (struct shared_dictionary){
            .shelf = shelf, .chunk = chunk, .loading = PTHREAD_MUTEX_INITIALIZER};
    struct shared_dictionary *shared = *link;
    if (shared)
        shared->users++;
    pthread_mutex_unlock(&shelf->lock);
    return shared;
}

static void leave_users(struct shared_dictionary *shared)
{
    struct dictionary_shelf *shelf = shared->shelf;
    pthread_mutex_lock(&shelf->lock);
    struct shared_dictionary **link = &shelf->first;
    while (*link != shared)
        link = &(*link)->next;
    if (--shared->users == 0) {
        *link = shared->next;
        free_buffers(&shared->dictionary);
        outsized_close(shared->outsized);
        free(shared);
    }
    pthread_mutex_unlock(&shelf->lock);
}

dq_status dictionary_take(struct dictionary_hold *hold, struct page_input *input,
                          const struct leaf *leaf, const struct column_chunk *chunk,
                          const struct page_header *header, struct dq_error *err)
{
    dictionary_drop(hold);
    bool is_outsized = header->plain_size > input->shelf->held_limit;
    if (header->plain_size < WORTH_SHARING && !is_outsized) {
        DQ_TRY(load(&hold->own, input, leaf, chunk->codec, header, err));
        hold->vector = &hold->own.vector;
        return DQ_OK;
    }
    struct shared_dictionary *shared = hold->shared = join_users(input->shelf, chunk);
    if (!shared)
        return dq_no_memory(err);
    pthread_mutex_lock(&shared->loading);
    dq_status rc = shared->is_loaded ? DQ_OK
                   : is_outsized
                       ? outsized_open(input, leaf, chunk->codec, header, &shared->outsized, err)
                       : load(&shared->dictionary, input, leaf, chunk->codec, header, err);
    shared->is_loaded = rc == DQ_OK;
    pthread_mutex_unlock(&shared->loading);
    page_input_shrink(input);
    hold->vector = rc == DQ_OK && !is_outsized ? &shared->dictionary.vector : NULL;
    hold->outsized = rc == DQ_OK ? shared->outsized : NULL;
    return rc;
}

void dictionary_drop(struct dictionary_hold *hold)
{
    if (hold->shared)
        leave_users(hold->shared);
    hold->shared = NULL;
    hold->vector = NULL;
    hold->outsized = NULL;
}

void dictionary_free(struct dictionary_hold *hold)
{
    dictionary_drop(hold);
    free_buffers(&hold->own);
}
