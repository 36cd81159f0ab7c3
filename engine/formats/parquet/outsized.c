#include "engine/formats/parquet/outsized.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/formats/parquet/codings.h"
#include "engine/formats/stream_codec.h"
#include "engine/io/files.h"
#include "engine/io/huge_pages.h"

#define SCRATCH_NAME "a temporary file"

enum {
    STEP = 256 << 10, /* bytes that are read or unpacked at a time */
    REGION = 4 << 20, /* of the file, which stays mapped while its entries are copied */
    LENGTH = sizeof(uint32_t),
};

struct outsized {
    const struct leaf *leaf;
    struct page_header header;
    enum codec codec;
    int fd;
    char *map;           /* of the file, which no one else can shorten */
    uint32_t *starts;    /* of each byte array, and the last one's end; NULL for a fixed width */
    atomic_size_t ready; /* entries that are in the file; 1 more than all once the page has ended */

    pthread_mutex_t lock;              /* for the rest */
    const struct stream_codec *stream; /* NULL for a codec that unpacks only whole pages */
    struct decoder decoder;
    enum decoded decoded;
    size_t n_read, n_written, n_started; /* bytes of the page, of the file, and `starts` less 1 */
    dq_status status;                    /* stays once it has failed */
    struct dq_error error;
    char stored[STEP], plain[LENGTH + STEP]; /* the latter starts with the end of the step before */
};

static size_t entry_start(const struct outsized *outsized, size_t entry)
{
    return outsized->starts ? outsized->starts[entry] : entry * outsized->leaf->width;
}

/* --- Unpacking */

static dq_status read_stored(struct outsized *outsized, struct page_input *input,
                             struct dq_error *err)
{
    size_t size = DQ_MIN(outsized->header.stored_size - outsized->n_read, STEP);
    DQ_TRY(blob_read_at(&input->reader, outsized->header.body_start + (int64_t)outsized->n_read,
                        outsized->stored, size, err));
    outsized->n_read += size;
    outsized->decoder.in = (struct bytes){outsized->stored, size};
    return DQ_OK;
}

/* Appends `plain`, which has the LENGTH bytes before it in front unless it starts the page. */
static dq_status add_plain(struct outsized *outsized, struct bytes plain, struct dq_error *err)
{
    size_t before = outsized->n_written, end = before + plain.size,
           count = outsized->header.entries;
    if (end > outsized->header.plain_size)
        return page_is_damaged(outsized->codec, err);
    DQ_TRY(file_write_all(outsized->fd, SCRATCH_NAME, plain.data, plain.size, err));
    outsized->n_written = end;
    if (!outsized->starts) {
        outsized->ready = DQ_MIN(end / outsized->leaf->width, count);
        return DQ_OK;
    }
    size_t started = outsized->n_started, at = outsized->starts[started];
    while (started < count && at + LENGTH <= end) {
        uint32_t size = 0;
        memcpy(&size, plain.data + ((ptrdiff_t)at - (ptrdiff_t)before), LENGTH);
        if ((at += LENGTH + (size_t)size) > outsized->header.plain_size)
            return dq_fail(err, TOO_FEW_VALUES);
        outsized->starts[++started] = (uint32_t)at;
    }
    outsized->n_started = started;
    outsized->ready = started - (at > end);
    return DQ_OK;
}

static dq_status end_page(struct outsized *outsized, struct dq_error *err)
{
    if (outsized->n_written != outsized->header.plain_size)
        return page_is_damaged(outsized->codec, err);
    if (outsized->ready < outsized->header.entries)
        return dq_fail(err, TOO_FEW_VALUES);
    outsized->ready++;
    return DQ_OK;
}

static dq_status unpack_whole(struct outsized *outsized, struct page_input *input,
                              struct dq_error *err)
{
    dq_status rc = page_read_body(input, &outsized->header, outsized->codec, &input->passing, err);
    if (rc == DQ_OK)
        rc = add_plain(outsized, buffer_bytes(&input->passing), err);
    page_input_shrink(input);
    return rc == DQ_OK ? end_page(outsized, err) : rc;
}

/* A page may be several streams in a row. */
static dq_status unpack_step(struct outsized *outsized, struct page_input *input,
                             struct dq_error *err)
{
    struct decoder *decoder = &outsized->decoder;
    if (decoder->in.size == 0)
        DQ_TRY(read_stored(outsized, input, err));
    size_t offered = decoder->in.size;
    if (outsized->decoded == DECODED_STREAM && offered == 0)
        return end_page(outsized, err);
    if (outsized->decoded == DECODED_STREAM)
        outsized->decoded = outsized->stream->begin(decoder);
    decoder->out = outsized->plain + LENGTH;
    decoder->room = STEP;
    if (outsized->decoded == DECODED_SOME)
        outsized->decoded = outsized->stream->step(decoder);
    size_t size = STEP - decoder->room;
    if (outsized->decoded == DECODED_NO_MEMORY)
        return dq_no_memory(err);
    if (outsized->decoded != DECODED_STREAM &&
        (outsized->decoded != DECODED_SOME || (size == 0 && decoder->in.size == offered)))
        return page_is_damaged(outsized->codec, err);
    DQ_TRY(add_plain(outsized, (struct bytes){outsized->plain + LENGTH, size}, err));
    memmove(outsized->plain, outsized->plain + size, LENGTH);
    return DQ_OK;
}

static dq_status await_entries(struct outsized *outsized, struct page_input *input, size_t count,
                               struct dq_error *err)
{
    dq_status rc = DQ_OK;
    while (rc == DQ_OK && outsized->ready < count) {
        pthread_mutex_lock(&outsized->lock);
        if (outsized->status == DQ_OK && outsized->ready < count)
            outsized->status =
                (outsized->stream ? unpack_step : unpack_whole)(outsized, input, &outsized->error);
        if (outsized->ready < count && (rc = outsized->status) != DQ_OK)
            *err = outsized->error;
        pthread_mutex_unlock(&outsized->lock);
    }
    return rc;
}

/* Streams are gzip and zstd, as a whole file has them. A checksum comes before any entry is used.
 */
static dq_status choose_stream(struct outsized *outsized, struct page_input *input,
                               struct dq_error *err)
{
    const struct page_header *header = &outsized->header;
    if (outsized->codec != CODEC_GZIP && outsized->codec != CODEC_ZSTD)
        return DQ_OK;
    uLong checksum = 0;
    while (header->has_checksum && outsized->n_read < header->stored_size) {
        DQ_TRY(read_stored(outsized, input, err));
        checksum = crc32_z(checksum, (const Bytef *)outsized->stored, outsized->decoder.in.size);
    }
    if (header->has_checksum && checksum != header->checksum)
        return dq_fail(err, WRONG_CHECKSUM);
    outsized->n_read = 0;
    DQ_TRY(read_stored(outsized, input, err));
    const struct stream_codec *stream = stream_codec_by_magic(outsized->decoder.in);
    if (stream && strcmp(stream->name, codec_name(outsized->codec)) == 0)
        outsized->stream = stream;
    outsized->decoded = DECODED_STREAM;
    return DQ_OK;
}

static dq_status prepare(struct outsized *outsized, struct page_input *input, struct dq_error *err)
{
    const struct page_header *header = &outsized->header;
    size_t width = outsized->leaf->width;
    DQ_TRY(page_check_size(header, err));
    if (header->entries * (width ? width : LENGTH) > header->plain_size)
        return dq_fail(err, TOO_FEW_VALUES);
    if (width == 0 && !(outsized->starts = calloc(header->entries + 1, sizeof *outsized->starts)))
        return dq_no_memory(err);
    prefer_huge_pages(outsized->starts, header->entries * sizeof *outsized->starts);
    DQ_TRY(file_open_scratch(&outsized->fd, err));
    void *map = mmap(NULL, header->plain_size + 1, PROT_READ, MAP_SHARED, outsized->fd, 0);
    if (map == MAP_FAILED)
        return dq_fail_errno(err, SCRATCH_NAME);
    outsized->map = map;
    return choose_stream(outsized, input, err);
}

dq_status outsized_open(struct page_input *input, const struct leaf *leaf, enum codec codec,
                        const struct page_header *header, struct outsized **out,
                        struct dq_error *err)
{
    struct outsized *outsized = calloc(1, sizeof *outsized);
    if (!outsized)
        return dq_no_memory(err);
    outsized->leaf = leaf;
    outsized->header = *header;
    outsized->codec = codec;
    outsized->fd = -1;
    outsized->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    dq_status rc = prepare(outsized, input, err);
    if (rc == DQ_OK)
        *out = outsized;
    else
        outsized_close(outsized);
    return rc;
}

void outsized_close(struct outsized *outsized)
{
    if (!outsized)
        return;
    if (outsized->stream)
        outsized->stream->close(&outsized->decoder);
    if (outsized->map)
        munmap(outsized->map, outsized->header.plain_size + 1);
    if (outsized->fd >= 0)
        close(outsized->fd);
    free(outsized->starts);
    free(outsized);
}

size_t outsized_entries(const struct outsized *outsized)
{
    return outsized->header.entries;
}

size_t outsized_entries_in(const struct outsized *outsized, size_t bytes)
{
    size_t stored = outsized->header.plain_size / DQ_MAX(outsized->header.entries, 1);
    return bytes / (stored + storage_size(type_storage(outsized->leaf->type)));
}

/* --- Excerpts */

dq_status excerpt_restart(struct excerpt *excerpt, const struct outsized *outsized,
                          struct dq_error *err)
{
    size_t words = outsized->header.entries / 64 + 1;
    excerpt->used.size = excerpt->ranks.size = excerpt->plain.size = excerpt->values.size = 0;
    if (!buffer_extend(&excerpt->used, words * sizeof(uint64_t)) ||
        !buffer_extend(&excerpt->ranks, words * sizeof(uint32_t)))
        return dq_no_memory(err);
    memset(excerpt->used.data, 0, excerpt->used.size);
    return DQ_OK;
}

void excerpt_want(struct excerpt *excerpt, const uint32_t *codes, size_t count)
{
    uint64_t *used = (uint64_t *)excerpt->used.data;
    for (size_t i = 0; i < count; i++)
        used[codes[i] / 64] |= UINT64_C(1) << codes[i] % 64;
}

/* Entries that follow each other in the file. */
struct extract {
    uint32_t start, end;
};

enum { EXTRACTS_AT_ONCE = 1024 };

/* Lists the runs of wanted entries from word `*word` on, as many as surely fit. */
static size_t list_extracts(const struct excerpt *excerpt, const struct outsized *outsized,
                            size_t *word, size_t end, struct extract *out)
{
    const uint64_t *used = (const uint64_t *)excerpt->used.data;
    size_t count = 0;
    for (; *word < end && count + 32 <= EXTRACTS_AT_ONCE; ++*word) {
        uint64_t firsts = used[*word] & ~(used[*word] << 1),
                 lasts = used[*word] & ~(used[*word] >> 1);
        for (; firsts; firsts &= firsts - 1, lasts &= lasts - 1) {
            uint32_t first = (uint32_t)(64 * *word) + (uint32_t)__builtin_ctzll(firsts);
            uint32_t last = (uint32_t)(64 * *word) + (uint32_t)__builtin_ctzll(lasts);
            if (count > 0 && out[count - 1].end == first)
                first = out[--count].start;
            out[count++] = (struct extract){first, last + 1};
        }
    }
    /* From entries to bytes, in a loop of its own, so that its loads overlap. */
    for (size_t i = 0; i < count; i++)
        out[i] = (struct extract){(uint32_t)entry_start(outsized, out[i].start),
                                  (uint32_t)entry_start(outsized, out[i].end)};
    return count;
}

/* Lets go of the mapped pages from `*mapped_from` up to `end`. */
static void unmap_until(const struct outsized *outsized, size_t *mapped_from, size_t end)
{
    madvise(outsized->map + *mapped_from, end - *mapped_from, MADV_DONTNEED);
    *mapped_from = end;
}

/* One sweep through the file, whose loads are asked for before they are needed. */
static void copy_entries(struct excerpt *excerpt, const struct outsized *outsized, size_t n_words)
{
    struct extract extracts[EXTRACTS_AT_ONCE];
    size_t mapped_from = 0;
    for (size_t word = 0; word < n_words;) {
        size_t count = list_extracts(excerpt, outsized, &word, n_words, extracts);
        for (size_t i = 0; i < count; i++) {
            enum { AHEAD = 16 };
            struct extract extract = extracts[i], ahead = extracts[DQ_MIN(i + AHEAD, count - 1)];
            __builtin_prefetch(outsized->map + ahead.start);
            __builtin_prefetch(outsized->map + ahead.end - 1);
            if (extract.start >= mapped_from + REGION)
                unmap_until(outsized, &mapped_from, extract.start / REGION * (size_t)REGION);
            buffer_append(&excerpt->plain, outsized->map + extract.start,
                          extract.end - extract.start);
        }
    }
    unmap_until(outsized, &mapped_from, outsized->header.plain_size);
}

/* Both count bits, for which the wider registers' machines have an instruction. */
WIDE_REGISTERS static size_t rank_words(struct excerpt *excerpt, size_t *n_words)
{
    const uint64_t *used = (const uint64_t *)excerpt->used.data;
    uint32_t *ranks = (uint32_t *)excerpt->ranks.data, count = 0;
    for (size_t i = 0; i < excerpt->used.size / sizeof *used; i++) {
        ranks[i] = count;
        count += (uint32_t)__builtin_popcountll(used[i]);
        *n_words = used[i] ? i + 1 : *n_words;
    }
    return count;
}

WIDE_REGISTERS static bool recode(const uint64_t *used, const uint32_t *ranks,
                                  uint32_t *restrict codes, size_t count)
{
    uint64_t all_wanted = 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t up_to = used[codes[i] / 64] << (63 - codes[i] % 64);
        all_wanted &= up_to >> 63;
        codes[i] = ranks[codes[i] / 64] + (uint32_t)__builtin_popcountll(up_to) - 1;
    }
    return all_wanted;
}

static void reserve(struct buffer *buffer, size_t size)
{
    if (size >= buffer->capacity && buffer_reserve(buffer, size + size / 4))
        prefer_huge_pages(buffer->data, buffer->capacity);
}

dq_status excerpt_fetch(struct excerpt *excerpt, struct outsized *outsized,
                        struct page_input *input, bool checks_all, struct dq_error *err)
{
    size_t n_words = 0, count = rank_words(excerpt, &n_words), all = outsized->header.entries;
    DQ_TRY(await_entries(outsized, input, checks_all ? all + 1 : DQ_MIN(64 * n_words, all), err));
    size_t size = count * storage_size(type_storage(outsized->leaf->type));
    reserve(&excerpt->plain, count * (outsized->header.plain_size / DQ_MAX(all, 1) + 1));
    reserve(&excerpt->values, size);
    copy_entries(excerpt, outsized, n_words);
    void *values = buffer_extend(&excerpt->values, size);
    if (!values || excerpt->plain.failed)
        return dq_no_memory(err);
    struct bytes plain = buffer_bytes(&excerpt->plain);
    return plain_take(outsized->leaf, &plain, count, values, err);
}

bool excerpt_recode(const struct excerpt *excerpt, uint32_t *codes, size_t count)
{
    return recode((const uint64_t *)excerpt->used.data, (const uint32_t *)excerpt->ranks.data,
                  codes, count);
}

void excerpt_free(struct excerpt *excerpt)
{
    buffer_free(&excerpt->used);
    buffer_free(&excerpt->ranks);
    buffer_free(&excerpt->plain);
    buffer_free(&excerpt->values);
}
