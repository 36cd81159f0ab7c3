#include "engine/formats/parquet/read_ahead.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    WORTH_A_THREAD = 128 << 10, /* bytes of a chunk, once decompressed */
    KEPT_BYTES_LIMIT = 32 << 20,
    KEPT_PAGES_LIMIT = 1024,
    THREAD_LIMIT = 16,
};

enum page_state { PAGE_WAITING, PAGE_LOADING, PAGE_KEPT, PAGE_REFUSED };

struct kept_page {
    struct page_header header;
    enum codec codec;
    enum page_state state;
    struct buffer body;
};

struct read_ahead {
    const struct parquet_file *file;
    pthread_mutex_t lock; /* for the pages' states and `next` */
    pthread_cond_t loaded;
    struct kept_page *pages; /* in the order of their first rows */
    size_t n_pages, next;    /* none before `next` is waiting */
    size_t n_threads;
    pthread_t threads[THREAD_LIMIT];
};

/* --- Choosing the pages */

/* How far the listing of one chunk has come. */
struct front {
    const struct column_chunk *chunk;
    int64_t next_page;
    double done; /* the share of its entries */
};

static struct front *hindmost(struct front *fronts, size_t count)
{
    struct front *found = NULL;
    for (struct front *front = fronts; front < fronts + count; front++) {
        bool has_pages = front->done < 1 && front->next_page < front->chunk->end;
        found = has_pages && (!found || front->done < found->done) ? front : found;
    }
    return found;
}

/* Ends at a limit, or at a damaged header, which is left for the reading to report. */
static dq_status list_pages(struct page_input *input, struct front *fronts, size_t count,
                            struct buffer *pages, struct dq_error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < KEPT_PAGES_LIMIT; i++) {
        struct front *front = hindmost(fronts, count);
        struct page_header header;
        dq_status rc = front ? page_read_header(input, front->next_page, &header, err) : DQ_INVALID;
        if (rc != DQ_OK)
            return rc == DQ_INVALID ? DQ_OK : rc;
        if ((bytes += DQ_MAX(header.plain_size, header.stored_size)) > KEPT_BYTES_LIMIT)
            break;
        front->next_page = header.body_start + (int64_t)header.stored_size;
        if (header.kind != PAGE_DICTIONARY)
            front->done += (double)header.entries / (double)DQ_MAX(front->chunk->entries, 1);
        struct kept_page page = {.header = header, .codec = front->chunk->codec};
        buffer_append(pages, &page, sizeof page);
    }
    return DQ_OK;
}

static dq_status choose_pages(struct read_ahead *ahead, const bool *wanted, struct dq_error *err)
{
    const struct parquet_file *file = ahead->file;
    struct page_input input = {.file = file, .reader.blob = file->blob};
    struct buffer fronts = {0}, pages = {0};
    for (size_t i = 0; file->n_groups > 0 && i < file->schema.n_leaves; i++) {
        const struct column_chunk *chunk = &file->groups[0].chunks[i];
        if (wanted[i] && chunk->plain_size >= WORTH_A_THREAD)
            buffer_append(&fronts, &(struct front){chunk, chunk->start, 0}, sizeof(struct front));
    }
    size_t count = fronts.size / sizeof(struct front);
    dq_status rc = buffer_status(&fronts, err);
    if (rc == DQ_OK && count > 0)
        rc = list_pages(&input, (struct front *)fronts.data, count, &pages, err);
    ahead->pages = (struct kept_page *)pages.data;
    ahead->n_pages = pages.size / sizeof *ahead->pages;
    buffer_free(&fronts);
    page_input_free(&input);
    return rc == DQ_OK ? buffer_status(&pages, err) : rc;
}

/* --- Loading them. These are called with the lock held. */

static struct kept_page *next_waiting(struct read_ahead *ahead)
{
    while (ahead->next < ahead->n_pages && ahead->pages[ahead->next].state != PAGE_WAITING)
        ahead->next++;
    return ahead->next < ahead->n_pages ? &ahead->pages[ahead->next] : NULL;
}

static void load(struct read_ahead *ahead, struct kept_page *page, struct page_input *input)
{
    struct dq_error ignored;
    page->state = PAGE_LOADING;
    pthread_mutex_unlock(&ahead->lock);
    dq_status rc = page_read_body(input, &page->header, page->codec, &page->body, &ignored);
    pthread_mutex_lock(&ahead->lock);
    page->state = rc == DQ_OK ? PAGE_KEPT : PAGE_REFUSED;
    pthread_cond_broadcast(&ahead->loaded);
}

/* While another thread has the page, this one takes on the next. */
static bool await(struct read_ahead *ahead, struct kept_page *page, struct page_input *input)
{
    while (page->state < PAGE_KEPT) {
        struct kept_page *work = page->state == PAGE_WAITING ? page : next_waiting(ahead);
        if (work)
            load(ahead, work, input);
        else
            pthread_cond_wait(&ahead->loaded, &ahead->lock);
    }
    return page->state == PAGE_KEPT;
}

/* --- Starting, asking and stopping */

static void *load_all(void *argument)
{
    struct read_ahead *ahead = argument;
    struct page_input input = {.file = ahead->file, .reader.blob = ahead->file->blob};
    pthread_mutex_lock(&ahead->lock);
    for (struct kept_page *page; (page = next_waiting(ahead));)
        load(ahead, page, &input);
    pthread_mutex_unlock(&ahead->lock);
    page_input_free(&input);
    return NULL;
}

dq_status read_ahead_start(const struct parquet_file *file, const bool *wanted, size_t threads,
                           struct read_ahead **out, struct dq_error *err)
{
    struct read_ahead *ahead = *out = malloc(sizeof *ahead);
    if (!ahead)
        return dq_no_memory(err);
    *ahead = (struct read_ahead){
        .file = file, .lock = PTHREAD_MUTEX_INITIALIZER, .loaded = PTHREAD_COND_INITIALIZER};
    dq_status rc = choose_pages(ahead, wanted, err);
    if (rc != DQ_OK || ahead->n_pages == 0) {
        read_ahead_stop(ahead);
        *out = NULL;
        return rc;
    }
    /* A thread that cannot start leaves its pages to their readers. */
    threads = DQ_MIN(DQ_MIN(threads, ahead->n_pages), (size_t)THREAD_LIMIT);
    while (ahead->n_threads < threads &&
           !pthread_create(&ahead->threads[ahead->n_threads], NULL, load_all, ahead))
        ahead->n_threads++;
    return DQ_OK;
}

/* A damaged footer can give one page to two chunks, so all that decides its contents must match. */
static bool is_same_page(const struct kept_page *page, const struct page_header *header,
                         enum codec codec)
{
    return page->header.start == header->start && page->codec == codec;
}

static const struct buffer *find_kept(struct page_input *input, const struct page_header *header,
                                      enum codec codec)
{
    struct read_ahead *ahead = input->ahead;
    for (size_t i = 0; ahead && i < ahead->n_pages; i++) {
        struct kept_page *page = &ahead->pages[i];
        if (!is_same_page(page, header, codec))
            continue;
        pthread_mutex_lock(&ahead->lock);
        bool is_kept = await(ahead, page, input);
        pthread_mutex_unlock(&ahead->lock);
        return is_kept ? &page->body : NULL;
    }
    return NULL;
}

dq_status read_ahead_body(struct page_input *input, const struct page_header *header,
                          enum codec codec, struct buffer *space, struct bytes *out,
                          struct dq_error *err)
{
    const struct buffer *kept = find_kept(input, header, codec);
    if (!kept)
        DQ_TRY(page_read_body(input, header, codec, space, err));
    *out = buffer_bytes(kept ? kept : space);
    return DQ_OK;
}

void read_ahead_stop(struct read_ahead *ahead)
{
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->next = ahead->n_pages;
    pthread_mutex_unlock(&ahead->lock);
    for (size_t i = 0; i < ahead->n_threads; i++)
        pthread_join(ahead->threads[i], NULL);
    for (size_t i = 0; i < ahead->n_pages; i++)
        buffer_free(&ahead->pages[i].body);
    free(ahead->pages);
    free(ahead);
}
