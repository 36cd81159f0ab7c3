#include <unistd.h>

#include "tui/actions/actions.h"
#include "tui/browser/loop.h"
#include "tui/commands/command_line.h"

static dq_status browse(const struct invocation *call, enum exit_code *code, struct dq_error *err)
{
    struct invocation named = *call;
    named.n_arguments = 0;
    if (call->n_arguments > 0)
        named.history = call->arguments[0];
    else if (!option_given(call, "history") && access(call->history, F_OK) != 0)
        return print_help(&browse_command, err);
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && format_is(call, "text"))
        return browser_run(&history_browser, named.history, err);
    return runs_command.run(&named, code, err);
}

const struct command browse_command = {
    .name = "",
    .usage = "HISTORY",
    .summary = "Browse a history; without a terminal, list its runs.",
    .max_arguments = 1,
    .run = browse,
};
