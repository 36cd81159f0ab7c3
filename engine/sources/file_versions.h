/* The version and the fingerprint of files and folders, as location.h describes them. */
#pragma once

#include "engine/sources/listing.h"
#include "engine/sources/location.h"

DQ_CHECKED dq_status files_version(const struct source_request *request,
                                   struct location_version *out, struct dq_error *err);
DQ_CHECKED dq_status files_audience(const struct source_request *request, struct audience *out,
                                    struct dq_error *err);
DQ_CHECKED dq_status files_fingerprint(const struct source_request *request,
                                       struct fingerprint *out, struct dq_error *err);

/* The same of files that are listed already. A remote file counts by its ETag, and is not read. */
DQ_CHECKED dq_status file_list_fingerprint(const struct file_list *list,
                                           const struct source_request *request,
                                           struct fingerprint *out, struct dq_error *err);

/* Adds one file of this machine. With a `log_ending` it is a database, whose tables share it. */
DQ_CHECKED dq_status file_add_to_version(const char *path, const char *log_ending,
                                         struct location_version *version, struct dq_error *err);
