#include "tui/commands/command_line.h"
#include "tui/commands/print.h"

static void print_overview(void)
{
    print_lines("dqview validates partitions of data, records every run, and shows what broke.\n"
                "\n"
                "usage: dqview HISTORY          browse a history\n"
                "       dqview COMMAND [--help]");
    int width = 0;
    for (const struct command_row *row = commands; row->command; row++)
        width = DQ_MAX(width, (int)strlen(row->command->name));
    for (const struct command_row *row = commands; row->command; row++) {
        if (row->task) {
            print_blank_line();
            print_line(TONE_STRONG, "%s", row->task);
        }
        print_line(TONE_PLAIN, "  %-*s  %s", width, row->command->name, row->command->summary);
    }
    print_blank_line();
    print_lines("Every command takes --history FILE and --format text|json.\n"
                "Exit 0: passed, perhaps with warnings. 1: failed. 2: could not run.");
}

dq_status print_help(const struct command *command, struct dq_error *err)
{
    if (command == &browse_command) {
        print_overview();
        return DQ_OK;
    }
    print_line(TONE_PLAIN, "usage: dqview %s%s%s", command->name, *command->usage ? " " : "",
               command->usage);
    print_blank_line();
    print_line(TONE_PLAIN, "%s", command->summary);
    if (command->details)
        print_lines(command->details);
    print_blank_line();
    struct option_table table;
    option_table_fill(&table, command);
    struct listing listing = {.headings = (const char *const[]){"", "", NULL}};
    for (size_t i = 0; i < table.count; i++) {
        const struct option_spec *spec = &table.specs[i];
        listing_cell(&listing, TONE_STRONG, "  --%s %s", spec->name,
                     spec->argument ? spec->argument : "");
        listing_cell(&listing, TONE_PLAIN, "%s%s", spec->help,
                     spec->required  ? " (required)"
                     : spec->repeats ? " (repeatable)"
                                     : "");
    }
    return listing_print(&listing, err);
}
