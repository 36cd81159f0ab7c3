/* Whether a file's first bytes are those of a database. */
#pragma once

#include "engine/io/vfs/vfs.h"

enum signature { SIGNED_OTHERWISE, SIGNED_SQLITE, SIGNED_DUCKDB };

/* A run asks many times, so `vfs`, which may be NULL, keeps the answer while the file is as it was.
 * All but a readable file of this machine is SIGNED_OTHERWISE. */
enum signature file_signature(struct vfs *vfs, const char *path);
