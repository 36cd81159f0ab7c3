/* The directory of a zip archive. Debian 12's minizip misreads zip64 sizes and then skips the
 * checksum, and takes the last of two joined archives for the whole. */
#pragma once

#include "engine/io/blob.h"

enum { ZIP_NAME_SIZE = 256 };

struct zip_member {
    char name[ZIP_NAME_SIZE]; /* without its folder, and fit for a message */
    int64_t start, end;       /* of its bytes in the archive */
    bool is_deflated;         /* or else stored */
    uint64_t size;            /* these two are of the unpacked bytes */
    uint32_t crc;
};

bool zip_starts(struct bytes text);

/* The archive's only file, apart from those that a file manager adds. Any other number is an
 * error, and so is a file that cannot be unpacked. */
DQ_CHECKED dq_status zip_find_member(const struct blob *archive, struct progress *progress,
                                     struct zip_member *out, struct dq_error *err);
