/* Finding and running the command, and what commands share of the history. */
#include <unistd.h>

#include "model/base/nearest.h"
#include "model/base/version.h"
#include "tui/commands/command_line.h"
#include "tui/commands/print.h"

/* The position of the first word that is no option: --history and --format may come before it. */
static int first_argument(int argc, char **argv)
{
    int at = 1;
    while (at < argc && argv[at][0] == '-')
        at += strcmp(argv[at], "--history") == 0 || strcmp(argv[at], "--format") == 0 ? 2 : 1;
    return at;
}

/* Removes the command's name from the line. */
static const struct command *take_command(int *argc, char **argv)
{
    int at = first_argument(*argc, argv);
    for (const struct command_row *row = commands; at < *argc && row->command; row++) {
        if (strcmp(row->command->name, argv[at]) == 0) {
            memmove(&argv[at], &argv[at + 1], (size_t)(--*argc - at) * sizeof *argv);
            return row->command;
        }
    }
    return &browse_command;
}

/* A bare word that names no file was more likely meant as a command than as a history. */
static dq_status refuse_mistyped_command(const char *word, struct dq_error *err)
{
    if (strpbrk(word, "./") || access(word, F_OK) == 0)
        return DQ_OK;
    struct nearest nearest = {.typed = word};
    for (const struct command_row *row = commands; row->command; row++)
        nearest_offer(&nearest, row->command->name);
    return nearest_fail(&nearest, "command", err);
}

static dq_status dispatch(int argc, char **argv, struct invocation *call, enum exit_code *code,
                          struct dq_error *err)
{
    const struct command *command = take_command(&argc, argv);
    int at = first_argument(argc, argv);
    if (command == &browse_command && at < argc)
        DQ_TRY(refuse_mistyped_command(argv[at], err));
    DQ_TRY(command_line_parse(command, argc, argv, call, err));
    if (option_given(call, "help"))
        return print_help(command, err);
    if (!option_given(call, "version"))
        return command->run(call, code, err);
    print_line(TONE_PLAIN, "dqview %s", DQVIEW_VERSION);
    return DQ_OK;
}

enum exit_code command_main(int argc, char **argv, struct progress *progress)
{
    struct arena arena = {0};
    struct invocation call = {.arena = &arena, .progress = progress};
    struct dq_error err;
    enum exit_code code = EXIT_PASSED;
    dq_status rc = dispatch(argc, argv, &call, &code, &err);
    json_decref(call.options);
    arena_free(&arena);
    if (rc == DQ_OK)
        rc = print_finish(&err);
    if (rc == DQ_OK)
        return code;
    print_failure(err.message);
    return EXIT_COULD_NOT_RUN;
}

dq_status command_open_history(const struct invocation *call, enum history_mode mode,
                               struct history **out, struct dq_error *err)
{
    DQ_TRY(history_open_cancellable(call->history, mode, &call->progress->cancel, out, err));
    if (history_was_created(*out))
        print_note("Created the history %s", history_path(*out));
    return DQ_OK;
}

dq_status command_load_run(struct history *history, const char *argument, enum history_depth depth,
                           struct run **out, struct dq_error *err)
{
    int64_t id = 0;
    if (!parse_int64(bytes_of(argument), &id))
        return dq_fail(err, "'%s' is not a run's number; `dqview runs` lists them", argument);
    return history_load_run(history, id, depth, out, err);
}
