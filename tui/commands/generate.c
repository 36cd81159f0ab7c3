/* The man page and the shells' completion, from the table of commands. */
#include <ctype.h>

#include "model/base/version.h"
#include "tui/commands/command_line.h"
#include "tui/commands/print.h"

/* Appends `text` with each `from[i]` replaced by `to[i]`. */
static void put_replacing(struct buffer *out, const char *text, const char *from,
                          const char *const *to)
{
    for (; *text; text++) {
        const char *found = strchr(from, *text);
        if (found)
            buffer_puts(out, to[found - from]);
        else
            buffer_putc(out, *text);
    }
}

static void put_roff(struct buffer *out, const char *before, const char *text)
{
    buffer_puts(out, before);
    put_replacing(out, text, "-\\", (const char *const[]){"\\-", "\\e"});
}

static void put_roff_option(struct buffer *out, const struct option_spec *spec)
{
    put_roff(out, ".TP\n\\fB\\-\\-", spec->name);
    put_roff(out, "\\fR \\fI", spec->argument ? spec->argument : "");
    put_roff(out, "\\fR\n\\&", spec->help);
    buffer_puts(out, spec->repeats ? " (repeatable)\n" : "\n");
}

static void put_roff_heading(struct buffer *out, const char *heading)
{
    buffer_puts(out, ".SH ");
    for (; *heading; heading++)
        buffer_putc(out, (char)toupper((uint8_t)*heading));
    buffer_putc(out, '\n');
}

static void put_roff_command(struct buffer *out, const struct command *command)
{
    put_roff(out, ".SS dqview ", command->name);
    put_roff(out, " ", command->usage);
    put_roff(out, "\n", command->summary);
    if (command->details)
        put_roff(out, "\n", command->details);
    if (command->formats)
        put_roff(out, "\nFurther formats: ", command->formats);
    buffer_putc(out, '\n');
    struct option_table table;
    option_table_fill(&table, command);
    for (size_t i = 0; i < table.n_own; i++)
        put_roff_option(out, &table.specs[i]);
}

static void write_man(struct buffer *out)
{
    buffer_puts(
        out,
        ".TH DQVIEW 1 \"\" \"dqview " DQVIEW_VERSION "\"\n"
        ".SH NAME\ndqview \\- validate partitions of data, and see what broke, since when and why\n"
        ".SH SYNOPSIS\n.B dqview\n.I HISTORY\n.br\n.B dqview\n.IR COMMAND \" [\" OPTION ...]\n"
        ".SH DESCRIPTION\ndqview validates a partition of data against a schema and records the "
        "run in a\n"
        "SQLite history. Given only a history, it opens a browser of assets, runs, schemas and\n"
        "failing rules; press\n.B ?\nthere for the keys.\n"
        ".SH OPTIONS\nEvery command takes these.\n");
    struct option_table common;
    option_table_fill(&common, &browse_command);
    for (size_t i = 0; i < common.count; i++)
        put_roff_option(out, &common.specs[i]);
    for (const struct command_row *row = commands; row->command; row++) {
        if (row->task)
            put_roff_heading(out, row->task);
        put_roff_command(out, row->command);
    }
    buffer_puts(
        out,
        ".SH EXIT STATUS\n0: passed, perhaps with warnings. 1: failed. 2: could not run.\n"
        ".SH ENVIRONMENT\n.TP\n.B DQVIEW_HISTORY\nThe default history.\n"
        ".TP\n.B NO_COLOR\nTurns colour off.\n"
        ".TP\n.B TMPDIR\nWhere keys spill and pipes are spooled.\n"
        ".SH SEE ALSO\nThe manual in\n.I share/doc/dqview\nunder the installation's prefix.\n");
}

static bool is_choice(const struct option_spec *spec)
{
    return spec->argument && strchr(spec->argument, '|');
}

static void put_choices(struct buffer *out, const struct option_spec *spec)
{
    put_replacing(out, spec->argument, "|", (const char *const[]){" "});
}

static void write_bash_cases(struct buffer *out, const struct command *command)
{
    struct option_table table;
    option_table_fill(&table, command);
    for (size_t i = 0; i < table.count; i++) {
        if (is_choice(&table.specs[i])) {
            buffer_printf(out, "    '%s --%s '*) words='", command->name, table.specs[i].name);
            put_choices(out, &table.specs[i]);
            buffer_puts(out, "' ;;\n");
        }
    }
    buffer_printf(out, "    '%s '*' -'*) words='", command->name);
    for (size_t i = 0; i < table.count; i++)
        buffer_printf(out, "%s--%s", i ? " " : "", table.specs[i].name);
    buffer_puts(out, "' ;;\n");
}

static void write_bash(struct buffer *out)
{
    buffer_puts(out, "_dqview() {\n    local words=\n    case \"${COMP_WORDS[1]} $3 $2\" in\n");
    for (const struct command_row *row = commands; row->command; row++)
        write_bash_cases(out, row->command);
    buffer_puts(out, "    esac\n    [ \"$COMP_CWORD\" != 1 ] || words='--help");
    for (const struct command_row *row = commands; row->command; row++)
        buffer_printf(out, " %s", row->command->name);
    buffer_puts(out, "'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
                     "complete -o default -F _dqview dqview\n");
}

static void put_zsh(struct buffer *out, const char *text)
{
    put_replacing(out, text, "'[]:", (const char *const[]){"'\\''", "\\[", "\\]", "\\:"});
}

static void write_zsh_option(struct buffer *out, const struct option_spec *spec)
{
    buffer_printf(out, " \\\n    '%s--%s%s[", spec->repeats ? "*" : "", spec->name,
                  spec->argument ? "=" : "");
    put_zsh(out, spec->help);
    buffer_putc(out, ']');
    if (is_choice(spec)) {
        buffer_puts(out, ":value:(");
        put_choices(out, spec);
        buffer_putc(out, ')');
    } else if (spec->argument) {
        bool is_path = strcmp(spec->argument, "FILE") == 0 || strcmp(spec->argument, "PATH") == 0;
        buffer_puts(out, is_path ? ":file:_files" : ":value: ");
    }
    buffer_putc(out, '\'');
}

static void write_zsh(struct buffer *out)
{
    buffer_puts(out, "#compdef dqview\nif (( CURRENT == 2 )); then\n  local -a names=(\n");
    for (const struct command_row *row = commands; row->command; row++) {
        buffer_printf(out, "    '%s:", row->command->name);
        put_zsh(out, row->command->summary);
        buffer_puts(out, "'\n");
    }
    buffer_puts(out, "  )\n  _describe command names\n  _files\n  return\nfi\n"
                     "shift words\n(( CURRENT-- ))\ncase $words[1] in\n");
    for (const struct command_row *row = commands; row->command; row++) {
        struct option_table table;
        option_table_fill(&table, row->command);
        buffer_printf(out, "  %s) _arguments '*:file:_files'", row->command->name);
        for (size_t i = 0; i < table.count; i++)
            write_zsh_option(out, &table.specs[i]);
        buffer_puts(out, " ;;\n");
    }
    buffer_puts(out, "esac\n");
}

static dq_status generate(const struct invocation *call, enum exit_code *code, struct dq_error *err)
{
    static const struct {
        const char *name;
        void (*write)(struct buffer *out);
    } kinds[] = {{"man", write_man}, {"bash", write_bash}, {"zsh", write_zsh}};
    (void)code;
    for (size_t i = 0; i < DQ_COUNT(kinds); i++) {
        if (strcmp(kinds[i].name, call->arguments[0]) == 0) {
            struct buffer text = {0};
            kinds[i].write(&text);
            return print_buffer(&text, err);
        }
    }
    return dq_fail(err, "generate takes %s, not '%s'", generate_command.usage, call->arguments[0]);
}

const struct command generate_command = {
    .name = "generate",
    .usage = "man|bash|zsh",
    .summary = "Print the man page or a shell's completion.",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = generate,
};
