/* The one file of a zip archive, through libzip. That brings a library of ciphers with it, so it is
 * loaded when it is first needed. Debian 12's minizip misreads zip64 sizes. */
#pragma once

#include <sys/types.h>

#include "engine/io/blob.h"

struct zip_member;

bool zip_starts(struct bytes text);

/* The archive's only file, apart from those that a file manager adds. Any other number is an
 * error, and so is a file that cannot be unpacked. Close `*out` whatever happens. */
DQ_CHECKED dq_status zip_member_open(const struct blob *archive, struct progress *progress,
                                     struct zip_member **out, struct dq_error *err);

const char *zip_member_name(const struct zip_member *member); /* fit for a message */

/* `*got` is 0 at its end, once its size and its checksum were right. */
DQ_CHECKED dq_status zip_member_read(struct zip_member *member, char *data, size_t room,
                                     ssize_t *got, struct dq_error *err);
void zip_member_close(struct zip_member *member); /* takes NULL */
