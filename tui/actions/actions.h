/* The keys that start work: each asks its questions, then runs a task. */
#pragma once

#include "tui/views/views.h"

extern const struct browser_setup history_browser;

void start_revalidate(struct browser *browser);
void start_revalidate_with(struct browser *browser);
void start_waive(struct browser *browser);
void start_export(struct browser *browser);
void start_edit(struct browser *browser);
void start_try(struct browser *browser);
void start_learning(struct browser *browser);
void start_adopt(struct browser *browser);
