#include "engine/run/validate.h"

dq_status source_check(const struct source_record *source, struct progress *progress,
                       enum source_state *out, struct dq_error *err)
{
    *out = SOURCE_NONE;
    if (json_array_size(source->paths) == 0)
        return DQ_OK;
    struct arena arena = {0};
    struct source_request request = {.progress = progress};
    struct fingerprint now = {0};
    dq_status rc = location_of_record(&arena, source, &request.location, err);
    if (rc == DQ_OK)
        rc = source_fingerprint(&request, &now, err);
    arena_free(&arena);
    if (rc != DQ_OK)
        *out = SOURCE_UNREACHABLE;
    else
        *out =
            source->hash && strcmp(source->hash, now.hash) == 0 ? SOURCE_UNCHANGED : SOURCE_CHANGED;
    return rc == DQ_CANCELLED || rc == DQ_NO_MEMORY ? rc : DQ_OK;
}
