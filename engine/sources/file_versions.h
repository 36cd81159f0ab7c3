/* The version and the fingerprint of files and folders, as location.h describes them. */
#pragma once

#include "engine/sources/location.h"

DQ_CHECKED dq_status files_version(const struct location *location, struct location_version *out,
                                   struct dq_error *err);
DQ_CHECKED dq_status files_audience(const struct location *location, struct audience *out,
                                    struct dq_error *err);
DQ_CHECKED dq_status files_fingerprint(const struct source_request *request,
                                       struct fingerprint *out, struct dq_error *err);
