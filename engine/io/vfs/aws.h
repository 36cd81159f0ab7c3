/* Where S3 is and who the user is, from the AWS_* variables and the AWS files alone. No metadata
 * service is asked, and nothing comes from a history. */
#pragma once

#include "engine/io/vfs/backend.h"

struct aws_settings {
    const char *region;
    const char *endpoint;    /* without a slash at its end; NULL: AWS itself */
    const char *authorities; /* optional */
    const char *addressing;  /* "path", "virtual", or anything else for what suits the endpoint */
    bool is_anonymous;
};

/* Read once for a job, and valid as long as that. */
DQ_CHECKED dq_status aws_settings(struct vfs *vfs, const struct aws_settings **out,
                                  struct dq_error *err);

struct aws_keys {
    const char *id, *secret, *token;
};

/* Copies them into `arena`. Runs the profile's credential_process if its keys are about to end. */
DQ_CHECKED dq_status aws_keys(struct vfs *vfs, struct arena *arena, struct aws_keys *out,
                              struct dq_error *err);

/* Whether it can stand in a host's name: letters, digits and `others`. */
bool aws_name_is_plain(const char *name, const char *others);
