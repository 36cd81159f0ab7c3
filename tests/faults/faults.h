/* Runs the program with a fault of inject.c. Commands are as for test_shell. */
#pragma once

#include "tests/support/support.h"

/* The builds that faults.mk makes, as words for the shell. */
#define FAST "\"$ROOT/build/faults/fast\""
#define SANITIZED "\"$ROOT/build/faults/sanitized\""

/* Validates what fault_write_orders wrote. */
#define VALIDATE_ORDERS " validate orders.csv --schema orders.json"

struct trial {
    const char *fault;
    const char *prepare; /* optional: a command that runs before each try */
    const char *command;
    size_t
        tries; /* at seeded moments; at every moment if there are no more, or with $FAULT_SWEEP */
    /* What must hold after each try. `unharmed` is the outcome without the fault. */
    void (*check)(struct outcome outcome, struct outcome unharmed);
};

/* Checks the run without the fault first. Returns how many tries changed the exit code. */
size_t fault_try(const struct trial *trial);

/* A command for the fault "memory". FAULT_SWEEP=fast gives up the sanitizers, which makes a sweep
 * several times as fast. */
const char *fault_starved(const char *arguments);

/* orders.json, and orders.csv with the ids from 0. With `failing`, each tenth amount is wrong. */
void fault_write_orders(size_t rows, bool failing);

/* Opens history.db as the next command would, and checks its integrity and that each of its runs
 * loads. Equal contents give equal text, whenever they were recorded. */
const char *fault_history_state(void);

/* No journal is left in the scratch folder, no file that was written aside, nothing in $TMPDIR. */
void assert_no_litter(void);

/* Exit code 2, and a last line on standard error that holds `words`. */
void assert_could_not_run(struct outcome outcome, const char *words);
