#include "tui/commands/command_line.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/base/nearest.h"

enum { FIRST_OPTION_CODE = 256 };

void option_table_fill(struct option_table *table, const struct command *command)
{
    snprintf(table->formats, sizeof table->formats, "text|json%s%s", command->formats ? "|" : "",
             command->formats ? command->formats : "");
    const struct option_spec common[] = {
        {.name = "history",
         .argument = "FILE",
         .help = "use this history; default: $DQVIEW_HISTORY, else history.db"},
        {.name = "format",
         .argument = table->formats,
         .help = "print in this format; default: text"},
        {.name = "help", .help = "show this help"},
        {.name = "version", .help = "show the version"},
    };
    table->count = 0;
    for (const struct request_option *option = request_options; option->key; option++) {
        if (option->flag && option->group & command->request_options)
            table->specs[table->count++] = (struct option_spec){
                option->flag, option->argument, option->help,
                .required = text_equal(option->flag, command->required),
                .repeats = option->kind == OPTION_TEXTS || option->kind == OPTION_PAIRS};
    }
    for (const struct option_spec *spec = command->options; spec && spec->name; spec++)
        table->specs[table->count++] = *spec;
    table->n_own = table->count;
    for (size_t i = 0; i < DQ_COUNT(common); i++)
        table->specs[table->count++] = common[i];
}

/* An argument such as any|all lists the only values. */
static bool is_allowed(const char *argument, const char *value)
{
    if (!strchr(argument, '|'))
        return true;
    for (const char *choice = argument; *choice; choice += strspn(choice, "|")) {
        size_t size = strcspn(choice, "|");
        if (bytes_are((struct bytes){choice, size}, value))
            return true;
        choice += size;
    }
    return false;
}

/* Values are kept byte for byte, because a path need not be UTF-8. One that names a recorded
 * partition is spelled as that was. */
static dq_status keep_option(struct invocation *call, const struct option_spec *spec,
                             const char *value, struct dq_error *err)
{
    if (spec->argument && !is_allowed(spec->argument, value))
        return dq_fail(err, "--%s takes %s, not '%s'", spec->name, spec->argument, value);
    if (spec->argument && !*value)
        return dq_fail(err, "--%s is empty", spec->name);
    if (spec->argument && !spec->repeats && option_given(call, spec->name))
        return dq_fail(err, "--%s is given twice", spec->name);
    if (!option_given(call, spec->name))
        json_object_set_new(call->options, spec->name, json_array());
    json_t *values = json_object_get(call->options, spec->name);
    bool is_recorded = text_equal(spec->argument, "PARTITION");
    return dq_json_push(values,
                        is_recorded ? dq_json_from_text(value)
                                    : json_string_nocheck(spec->argument ? value : ""),
                        err);
}

static dq_status refuse_option(const struct option_table *table, const char *word,
                               struct dq_error *err)
{
    if (optopt >= FIRST_OPTION_CODE) {
        const struct option_spec *spec = &table->specs[optopt - FIRST_OPTION_CODE];
        if (spec->argument)
            return dq_fail(err, "--%s needs a value: %s", spec->name, spec->argument);
        return dq_fail(err, "--%s takes no value", spec->name);
    }
    if (optopt != 0)
        return dq_fail(err, "unknown option '-%c'; see --help", optopt);
    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    struct nearest nearest = {.typed = typed};
    for (size_t i = 0; i < table->count; i++)
        nearest_offer(&nearest, table->specs[i].name);
    return dq_fail(err, "unknown option '--%s'; did you mean '--%s'?", typed, nearest.best);
}

static dq_status read_options(const struct option_table *table, int argc, char **argv,
                              struct invocation *call, struct dq_error *err)
{
    struct option known[OPTION_LIMIT + 1] = {{0}};
    for (size_t i = 0; i < table->count; i++)
        known[i] = (struct option){.name = table->specs[i].name,
                                   .has_arg = table->specs[i].argument != NULL,
                                   .val = FIRST_OPTION_CODE + (int)i};
    opterr = 0;
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (code == '?')
            return refuse_option(table, argv[optind - 1], err);
        const struct option_spec *spec = code == 'h' ? &(struct option_spec){.name = "help"}
                                                     : &table->specs[code - FIRST_OPTION_CODE];
        DQ_TRY(keep_option(call, spec, optarg, err));
    }
    call->arguments = (const char *const *)argv + optind;
    call->n_arguments = (size_t)(argc - optind);
    return DQ_OK;
}

/* A history spells a byte that is not UTF-8 as \xNN. What follows an asset is a name too. */
static dq_status spell_names(struct invocation *call, struct dq_error *err)
{
    const char **names = ARENA_NEW(call->arena, const char *, call->n_arguments);
    for (size_t i = 0; names && i < call->n_arguments; i++) {
        names[i] = dq_json_text(arena_keep(call->arena, dq_json_from_text(call->arguments[i])));
        if (!names[i])
            return dq_no_memory(err);
    }
    call->arguments = names;
    return names ? DQ_OK : dq_no_memory(err);
}

static dq_status check_complete(const struct option_table *table, const struct invocation *call,
                                struct dq_error *err)
{
    const struct command *command = call->command;
    if (call->n_arguments < command->min_arguments)
        return dq_fail(err, "an argument is missing: dqview %s %s", command->name, command->usage);
    if (call->n_arguments > command->max_arguments)
        return dq_fail(err, "unexpected argument '%s'; see --help",
                       call->arguments[command->max_arguments]);
    for (const struct option_spec *spec = table->specs; spec < table->specs + table->n_own;
         spec++) {
        if (spec->required && !option_given(call, spec->name))
            return dq_fail(err, "%s needs --%s %s", command->name, spec->name, spec->argument);
    }
    return DQ_OK;
}

dq_status command_line_parse(const struct command *command, int argc, char **argv,
                             struct invocation *call, struct dq_error *err)
{
    struct option_table table;
    option_table_fill(&table, command);
    call->command = command;
    call->options = json_object();
    if (!call->options)
        return dq_no_memory(err);
    DQ_TRY(read_options(&table, argc, argv, call, err));
    if (strstr(command->usage, "ASSET"))
        DQ_TRY(spell_names(call, err));
    const char *inherited = getenv("DQVIEW_HISTORY");
    call->format = option_given(call, "format") ? option_text(call, "format") : "text";
    call->history = option_text(call, "history");
    if (!call->history)
        call->history = inherited && *inherited ? inherited : "history.db";
    if (option_given(call, "help") || option_given(call, "version"))
        return DQ_OK;
    return check_complete(&table, call, err);
}
