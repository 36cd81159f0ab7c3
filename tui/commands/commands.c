#include "tui/commands/command.h"

const struct command_row commands[] = {
    {.command = &validate_command, .task = "Validate data"},
    {.command = &revalidate_command},
    {.command = &materialize_command},
    {.command = &check_keys_command},

    {.command = &status_command, .task = "Find what broke"},
    {.command = &runs_command},
    {.command = &show_command},
    {.command = &rows_command},
    {.command = &column_command},
    {.command = &diff_command},

    {.command = &gate_command, .task = "Decide what may go on"},
    {.command = &waive_command},

    {.command = &schedule_command, .task = "Keep watch"},
    {.command = &notify_command},
    {.command = &events_command},
    {.command = &report_command},

    {.command = &profile_command, .task = "Write or change a schema"},
    {.command = &infer_command},
    {.command = &rules_command},
    {.command = &schema_command},
    {.command = &backtest_command},

    {.command = &import_command, .task = "Look after the history and the installation"},
    {.command = &prune_command},
    {.command = &generate_command},
    {0},
};
