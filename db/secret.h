/* The secret that keys the digests of sensitive keys. It is kept in a file of the user's and never
 * in a history, so that whoever has only the history cannot test a guess. */
#pragma once

#include "model/base/buffer.h"

enum { SECRET_KEY_SIZE = 16, SECRET_ID_SIZE = 16, SECRET_SALT_SIZE = 16 };

struct secret {
    unsigned char key[SECRET_KEY_SIZE];
    char id[SECRET_ID_SIZE + 1]; /* tells one secret from another, and nothing of either */
};

/* For others who call libsodium. */
DQ_CHECKED dq_status secret_start_library(struct dq_error *err);

/* Reads $DQVIEW_SECRET_FILE, else dqview/secret in $XDG_CONFIG_HOME or ~/.config. Makes that file
 * if there is none, but never replaces one. */
DQ_CHECKED dq_status secret_load(struct secret *out, struct dq_error *err);

/* `plain` is the unkeyed hash of a value's spelling, which is what version 1 of a history held. */
uint64_t secret_digest(const struct secret *secret, uint64_t plain);

/* A digest of a password that makes each guess slow. It needs no secret, because a job whose home
 * folder is new each time must get the same one. */
DQ_CHECKED dq_status secret_disguise(const char *text, const char salt[SECRET_SALT_SIZE],
                                     uint64_t *out, struct dq_error *err);

/* For the other processes that judge one partition, which have no such file. */
void secret_export(struct buffer *out, const struct secret *secret);
DQ_CHECKED dq_status secret_import(const char *text, struct secret *out, struct dq_error *err);
