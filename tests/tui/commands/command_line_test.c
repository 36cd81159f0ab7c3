#include <ctype.h>

#include "model/base/version.h"
#include "tests/support/support.h"
#include "tui/commands/command_line.h"

static void every_command_has_help_that_names_its_options(void)
{
    const char *overview = test_shell("dqview --help").out;
    for (const struct command_row *row = commands; row->command; row++) {
        assert_contains(overview, row->command->summary);
        struct outcome help = test_shell("dqview %s --help", row->command->name);
        assert_int_equal(help.code, 0);
        struct option_table table;
        option_table_fill(&table, row->command);
        for (size_t i = 0; i < table.count; i++)
            assert_contains(help.out, test_printf("--%s", table.specs[i].name));
    }
}

static void the_commands_stand_under_their_tasks_in_help_and_in_the_man_page(void)
{
    const char *overview = test_shell("dqview --help").out;
    const char *man = test_shell("dqview generate man | tr -d '\\\\'").out;
    assert_non_null(commands[0].task);
    for (const struct command_row *row = commands; row->command; row++) {
        if (row->task) {
            assert_contains(overview, test_printf("\n\n%s\n  %s ", row->task, row->command->name));
            assert_non_null(strcasestr(
                man, test_printf("\n.SH %s\n.SS dqview %s ", row->task, row->command->name)));
        }
    }
}

/* A summary is a sentence that fits an 80-column overview; an option says what it does. */
static void the_help_has_one_voice(void)
{
    for (const struct command_row *row = commands; row->command; row++) {
        const char *summary = row->command->summary;
        assert_true(isupper(*summary) && strlen(summary) <= 65);
        assert_string_equal(strchr(summary, '.'), ".");
        struct option_table table;
        option_table_fill(&table, row->command);
        for (size_t i = 0; i < table.count; i++) {
            const char *help = table.specs[i].help;
            assert_true(islower(*help) && strstr(help, "default") != help);
        }
    }
}

static void mistakes_get_one_line_and_exit_2(void)
{
    static const char *const mistakes[][2] = {
        {"valdate a.csv --schema s.json", "did you mean 'validate'"},
        {"validate a.csv --shema=s.json", "did you mean '--schema'"},
        {"validate a.csv", "needs --schema FILE"},
        {"validate --schema s.json", "an argument is missing"},
        {"validate a.csv --schema", "--schema needs a value"},
        {"validate a.csv --schema a --schema b", "given twice"},
        {"validate a.csv --schema s --partition ''", "--partition is empty"},
        {"validate a.csv --schema s --format csv", "takes text|json|junit"},
        {"validate a.csv --schema s --threads two", "whole number"},
        {"validate a.csv --schema s --memory 5X", "such as 512M"},
        {"validate a.csv --schema s --label job", "KEY=VALUE"},
        {"validate a.csv --schema s --tag-mode all", "at least one --tag"},
        {"show 1 2", "unexpected argument '2'"},
        {"show 1", "history.db"},
        {"absent.db", "absent.db"},
    };
    for (size_t i = 0; i < DQ_COUNT(mistakes); i++) {
        struct outcome outcome = test_shell("dqview %s", mistakes[i][0]);
        assert_int_equal(outcome.code, 2);
        assert_contains(outcome.err, mistakes[i][1]);
        assert_string_equal(strchr(outcome.err, '\n'), "\n");
    }
    assert_string_equal(test_shell("ls").out, "");
}

static void output_that_cannot_be_written_is_an_error(void)
{
    assert_contains(test_shell("dqview --version").out, "dqview " DQVIEW_VERSION "\n");
    struct outcome outcome = test_shell("dqview --version >/dev/full");
    assert_int_equal(outcome.code, 2);
    assert_contains(outcome.err, "No space left");
}

TESTS(TEST(every_command_has_help_that_names_its_options),
      TEST(the_commands_stand_under_their_tasks_in_help_and_in_the_man_page),
      TEST(the_help_has_one_voice), TEST(mistakes_get_one_line_and_exit_2),
      TEST(output_that_cannot_be_written_is_an_error))
