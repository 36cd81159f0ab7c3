/* A subcommand is one `struct command`. Help, completion and the man page derive from it. */
#pragma once

#include "db/history.h"
#include "engine/io/parallel.h"
#include "model/run/options.h"

enum exit_code { EXIT_PASSED = 0, EXIT_FAILED = 1, EXIT_COULD_NOT_RUN = 2 };

struct option_spec {
    const char *name;     /* without the dashes */
    const char *argument; /* as help shows it: FILE, or any|all for a choice; NULL for a flag */
    const char *help;
    bool required, repeats;
};

/* A command line that has been checked against its command. */
struct invocation {
    const struct command *command;
    struct arena *arena; /* freed when the command ends */
    const char *const *arguments;
    size_t n_arguments;
    json_t *options;           /* read with the functions below */
    const char *format;        /* "text", "json" or one of the command's own */
    const char *history;       /* --history, else $DQVIEW_HISTORY, else history.db */
    struct progress *progress; /* Ctrl-C sets its `cancel` */
};

enum { ANY_NUMBER = 1 << 30 };

struct command {
    const char *name, *usage, *summary; /* usage: the arguments, such as "RUN RULE" */
    const char *details;                /* lines that only its own help has; may be NULL */
    size_t min_arguments, max_arguments;
    int request_options;               /* the groups that it takes; see option_request */
    const char *required;              /* the one among them that it needs, if any */
    const struct option_spec *options; /* its own, beside --history and --format; ends with {0} */
    const char *formats;               /* beyond text and json, such as "markdown|junit" */
    /* `*code` starts as EXIT_PASSED. An error is printed by the caller and exits 2. */
    dq_status (*run)(const struct invocation *call, enum exit_code *code, struct dq_error *err);
};

struct command_row {
    const struct command *command;
    const char *task; /* on the first of the commands that serve one task: their heading */
};

extern const struct command_row commands[]; /* ends with {0} */

extern const struct command validate_command, revalidate_command, status_command, runs_command,
    show_command, rows_command, diff_command, gate_command, waive_command, schedule_command,
    schema_command, materialize_command, check_keys_command, profile_command, infer_command,
    rules_command, prune_command, import_command, generate_command, events_command, notify_command,
    backtest_command, column_command, report_command;

/* What runs when no command is named. */
extern const struct command browse_command;

/* The whole program but for the process's set-up. */
enum exit_code command_main(int argc, char **argv, struct progress *progress);

const char *option_text(const struct invocation *call, const char *name); /* NULL if not given */
bool option_given(const struct invocation *call, const char *name);
const json_t *option_list(const struct invocation *call, const char *name); /* texts, or NULL */
bool format_is(const struct invocation *call, const char *format);

/* A whole number from 0. `*out` is untouched if it was not given. */
DQ_CHECKED dq_status option_count(const struct invocation *call, const char *name, int64_t *out,
                                  struct dq_error *err);

/* A request with the command's `request_options`, and no source. */
DQ_CHECKED dq_status option_request(const struct invocation *call, struct request *out,
                                    struct dq_error *err);

/* Opens the invocation's history, and prints its path if that created it. */
DQ_CHECKED dq_status command_open_history(const struct invocation *call, enum history_mode mode,
                                          struct history **out, struct dq_error *err);

/* Loads the run whose number is `argument`. */
DQ_CHECKED dq_status command_load_run(struct history *history, const char *argument,
                                      enum history_depth depth, struct run **out,
                                      struct dq_error *err);
