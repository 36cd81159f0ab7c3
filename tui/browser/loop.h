/* The browser: `dqview HISTORY`. */
#pragma once

#include "tui/browser/state.h"

/* Runs on the terminal until the user quits, and restores it on every way out. */
DQ_CHECKED dq_status browser_run(const struct browser_setup *setup, const char *history_path,
                                 struct dq_error *err);
