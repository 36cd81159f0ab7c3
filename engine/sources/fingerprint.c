/* Under -Og, gcc cannot do the inlining that xxHash 0.8.1 demands for its 128-bit hashes. */
#define XXH_NO_INLINE_HINTS 1

#include "engine/sources/fingerprint.h"

#include <stdio.h>

#include "model/base/hash.h"

dq_status hashing_begin(struct hashing *hashing, struct dq_error *err)
{
    *hashing = (struct hashing){.state = XXH3_createState()};
    if (!hashing->state)
        return dq_no_memory(err);
    XXH3_128bits_reset(hashing->state);
    return DQ_OK;
}

void hashing_add(struct hashing *hashing, const void *data, size_t size)
{
    XXH3_128bits_update(hashing->state, data, size);
}

dq_status hashing_end(struct hashing *hashing, dq_status rc, struct fingerprint *out)
{
    if (rc == DQ_OK && out) {
        XXH128_hash_t hash = XXH3_128bits_digest(hashing->state);
        snprintf(out->hash, sizeof out->hash, "%016llx%016llx", (unsigned long long)hash.high64,
                 (unsigned long long)hash.low64);
        out->size = hashing->size;
    }
    XXH3_freeState(hashing->state);
    return rc;
}
