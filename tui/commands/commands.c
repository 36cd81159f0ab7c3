#include "tui/commands/command.h"

const struct command *const commands[] = {
    &validate_command, &revalidate_command, &status_command,      &runs_command,
    &show_command,     &rows_command,       &diff_command,        &backtest_command,
    &column_command,   &gate_command,       &waive_command,       &schedule_command,
    &events_command,   &notify_command,     &materialize_command, &check_keys_command,
    &import_command,   &schema_command,     &profile_command,     &infer_command,
    &rules_command,    &prune_command,      &generate_command,    NULL,
};
