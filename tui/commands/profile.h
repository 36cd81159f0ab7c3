/* What `profile` and `infer` share. */
#pragma once

#include "engine/workflows/profile.h"
#include "tui/commands/command.h"

typedef dq_status profile_printer(const struct invocation *call, const struct profile *profile,
                                  struct dq_error *err);

/* Profiles the invocation's data, prints the notes, and leaves the rest to `print`. */
DQ_CHECKED dq_status command_profile(const struct invocation *call, profile_printer *print,
                                     struct dq_error *err);
