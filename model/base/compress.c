#include "model/base/compress.h"

#include <zstd.h>
#include <zstd_errors.h>

dq_status text_compress(struct bytes text, struct buffer *out, struct dq_error *err)
{
    if (text.size == 0)
        return DQ_OK;
    if (text.size > COMPRESSED_TEXT_LIMIT)
        return dq_fail(err, "the failing rows take more than %d MB", COMPRESSED_TEXT_LIMIT >> 20);
    size_t room = ZSTD_compressBound(text.size);
    ZSTD_CCtx *context = buffer_reserve(out, room) ? ZSTD_createCCtx() : NULL;
    if (!context)
        return dq_no_memory(err);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, out->data + out->size, room, text.data, text.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        return dq_no_memory(err);
    out->size += size;
    return DQ_OK;
}

dq_status text_expand(struct bytes frame, struct buffer *out, struct dq_error *err)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (size > COMPRESSED_TEXT_LIMIT)
        return dq_fail(err, "it is no zstd frame of at most %d MB", COMPRESSED_TEXT_LIMIT >> 20);
    char *text = buffer_extend(out, size);
    if (!text)
        return dq_no_memory(err);
    size_t expanded = ZSTD_decompress(text, size, frame.data, frame.size);
    if (ZSTD_getErrorCode(expanded) == ZSTD_error_memory_allocation)
        return dq_no_memory(err);
    return expanded == size ? DQ_OK : dq_fail(err, "it cannot be unpacked");
}
