#include "engine/formats/parquet/spill.h"

#include <unistd.h>

#include "engine/io/files.h"

#define SPILL_NAME "a temporary file"

enum { FLUSH_SIZE = 256 << 10 };

/* A batch is its values, or for text their 32-bit sizes, then its mask, then the bytes of its text.
 */

dq_status leaf_spill_restart(struct leaf_spill *spill, struct dq_error *err)
{
    if (!spill->is_open)
        DQ_TRY(file_open_scratch(&spill->fd, err));
    spill->is_open = true;
    spill->written = 0;
    spill->pending.size = 0;
    return lseek(spill->fd, 0, SEEK_SET) == 0 ? DQ_OK : dq_fail_errno(err, SPILL_NAME);
}

int64_t leaf_spill_end(const struct leaf_spill *spill)
{
    return spill->written + (int64_t)spill->pending.size;
}

dq_status leaf_spill_flush(struct leaf_spill *spill, struct dq_error *err)
{
    struct bytes pending = buffer_bytes(&spill->pending);
    DQ_TRY(buffer_status(&spill->pending, err));
    spill->written = leaf_spill_end(spill);
    spill->pending.size = 0;
    return file_write_all(spill->fd, SPILL_NAME, pending.data, pending.size, err);
}

static void put_text_sizes(struct buffer *out, const struct vector *vector)
{
    char *sizes = buffer_extend(out, vector->length * sizeof(uint32_t));
    for (size_t i = 0; sizes && i < vector->length; i++)
        memcpy(sizes + i * sizeof(uint32_t), &(uint32_t){(uint32_t)vector->texts[i].size},
               sizeof(uint32_t));
}

dq_status leaf_spill_put(struct leaf_spill *spill, const struct vector *vector,
                         struct dq_error *err)
{
    enum storage storage = type_storage(vector->type);
    if (storage == STORAGE_BYTES)
        put_text_sizes(&spill->pending, vector);
    else
        buffer_append(&spill->pending, vector->values, vector->length * storage_size(storage));
    uint8_t *valid = buffer_extend(&spill->pending, vector->length);
    if (!valid)
        return dq_no_memory(err);
    if (vector->valid)
        memcpy(valid, vector->valid, vector->length);
    else
        memset(valid, 1, vector->length);
    for (size_t i = 0; storage == STORAGE_BYTES && i < vector->length; i++)
        buffer_append(&spill->pending, vector->texts[i].data, vector->texts[i].size);
    return spill->pending.size >= FLUSH_SIZE ? leaf_spill_flush(spill, err) : DQ_OK;
}

static dq_status take_bytes(const struct leaf_spill *spill, int64_t *place, size_t size,
                            struct arena *scratch, char **out, struct dq_error *err)
{
    if (!(*out = arena_alloc_raw(scratch, size, 1)))
        return dq_no_memory(err);
    DQ_TRY(file_read_at(spill->fd, SPILL_NAME, *place, *out, size, err));
    *place += (int64_t)size;
    return DQ_OK;
}

/* Replaces the sizes that `out` has as its values with the texts. */
static dq_status take_texts(const struct leaf_spill *spill, int64_t *place, struct arena *scratch,
                            struct vector *out, struct dq_error *err)
{
    const uint32_t *sizes = out->values;
    struct bytes *texts = ARENA_RAW(scratch, struct bytes, out->length);
    if (!texts)
        return dq_no_memory(err);
    size_t total = 0;
    char *text = NULL;
    for (size_t i = 0; i < out->length; i++)
        total += sizes[i];
    DQ_TRY(take_bytes(spill, place, total, scratch, &text, err));
    for (size_t i = 0; i < out->length; text += sizes[i++])
        texts[i] = (struct bytes){text, sizes[i]};
    out->texts = texts;
    return DQ_OK;
}

dq_status leaf_spill_take(const struct leaf_spill *spill, int64_t *place, const struct type *type,
                          size_t rows, struct arena *scratch, struct vector *out,
                          struct dq_error *err)
{
    enum storage storage = type_storage(type);
    size_t size = rows * (storage == STORAGE_BYTES ? sizeof(uint32_t) : storage_size(storage));
    char *values = NULL;
    DQ_TRY(take_bytes(spill, place, size + rows, scratch, &values, err));
    const uint8_t *valid = (const uint8_t *)values + size;
    *out = (struct vector){.type = type,
                           .length = rows,
                           .valid = memchr(valid, 0, rows) ? valid : NULL,
                           .values = values};
    return storage == STORAGE_BYTES ? take_texts(spill, place, scratch, out, err) : DQ_OK;
}

void leaf_spill_free(struct leaf_spill *spill)
{
    if (spill->is_open)
        close(spill->fd);
    buffer_free(&spill->pending);
}
