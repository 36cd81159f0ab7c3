/* Whether a source is still what a run saw. Only content counts: never a file's time. */
#pragma once

#include "model/base/buffer.h"

struct fingerprint {
    char hash[33]; /* XXH3-128 in hexadecimal; of a SQLite source, of its table's rows alone */
    int64_t size;  /* of a SQLite source, of its table's values */
    char table_version[21]; /* of a Delta table, in digits; else empty */
};

/* A fingerprint in the making. Histories hold these, so what is added, and how, cannot change. */
struct hashing {
    void *state;
    int64_t size; /* the caller's to count */
};

DQ_CHECKED dq_status hashing_begin(struct hashing *hashing, struct dq_error *err);
void hashing_add(struct hashing *hashing, const void *data, size_t size);

/* Frees the state. Sets `out` if that is not NULL and `rc`, which it returns, is DQ_OK. */
DQ_CHECKED dq_status hashing_end(struct hashing *hashing, dq_status rc, struct fingerprint *out);
