/* The browser: `dqview HISTORY`. */
#pragma once

#include "model/base/status.h"

/* Runs on the terminal until the user quits, and restores it on every way out. */
DQ_CHECKED dq_status browser_run(const char *history_path, struct dq_error *err);
