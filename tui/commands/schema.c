/* dqview schema: any dialect as a native schema, its metadata, or its difference from another. */
#include "engine/dialects/dialects.h"
#include "model/schema/schema_diff.h"
#include "tui/commands/command.h"
#include "tui/commands/print.h"
#include "tui/widgets/text.h"

static json_t *diff_to_json(const struct schema_diff *diff)
{
    json_t *changes = json_array();
    for (size_t i = 0; changes && i < diff->n_changes; i++) {
        const struct schema_change *change = &diff->changes[i];
        json_t *item =
            json_pack("{ss? ss? ss ss? ss? ss}", "column", change->column, "rule", change->rule,
                      "what", change->what, "before", change->before, "after", change->after,
                      "strictness", strictness_name(change->strictness));
        if (json_array_append_new(changes, item) != 0) {
            json_decref(changes);
            return NULL;
        }
    }
    return json_pack("{sb so}", "may_be_looser", diff->may_be_looser, "changes", changes);
}

static dq_status print_changes(const struct schema_diff *diff, struct dq_error *err)
{
    static const enum tone tones[] = {[STRICTNESS_SAME] = TONE_DIM,
                                      [STRICTNESS_STRICTER] = TONE_PLAIN,
                                      [STRICTNESS_LOOSER] = TONE_BAD,
                                      [STRICTNESS_UNKNOWN] = TONE_WARN};
    struct buffer line = {0};
    for (size_t i = 0; i < diff->n_changes && !line.failed; i++) {
        line.size = 0;
        schema_change_describe(&line, &diff->changes[i], text_sign(SIGN_ARROW));
        print_line(tones[diff->changes[i].strictness], "%s", printable(&line));
    }
    if (diff->n_changes == 0)
        print_line(TONE_PLAIN, "No difference.");
    dq_status rc = buffer_status(&line, err);
    buffer_free(&line);
    return rc;
}

static dq_status print_diff(const struct invocation *call, const struct schema *schema,
                            enum exit_code *code, struct dq_error *err)
{
    struct schema *old = NULL;
    struct schema_diff diff;
    DQ_TRY(schema_load(option_text(call, "diff"), option_text(call, "dialect"), &old, err));
    dq_status rc = schema_diff(old, schema, &diff, err);
    if (rc == DQ_OK)
        rc = format_is(call, "json") ? print_json(diff_to_json(&diff), err)
                                     : print_changes(&diff, err);
    *code = diff.may_be_looser ? EXIT_FAILED : EXIT_PASSED;
    schema_diff_free(&diff);
    schema_free(old);
    return rc;
}

static dq_status print_metadata(const struct schema *schema, struct dq_error *err)
{
    json_t *metadata = NULL;
    DQ_TRY(schema_metadata(schema, &metadata, err));
    return print_json(metadata, err);
}

static dq_status run_schema(const struct invocation *call, enum exit_code *code,
                            struct dq_error *err)
{
    struct schema *schema = NULL;
    if (option_given(call, "diff") && option_given(call, "metadata"))
        return dq_fail(err, "give either --diff or --metadata");
    DQ_TRY(schema_load(call->arguments[0], option_text(call, "dialect"), &schema, err));
    dq_status rc = option_given(call, "diff") ? print_diff(call, schema, code, err)
                   : option_given(call, "metadata")
                       ? print_metadata(schema, err)
                       : print_json(json_incref(schema->document), err);
    schema_free(schema);
    return rc;
}

const struct command schema_command = {
    .name = "schema",
    .usage = "FILE",
    .summary = "Print a schema in the native form, or compare two.",
    .min_arguments = 1,
    .max_arguments = 1,
    .options =
        (const struct option_spec[]){
            {.name = "dialect",
             .argument = "NAME",
             .help = "read the schema as this dialect; default: detected"},
            {.name = "metadata", .help = "print the metadata that its runs carry"},
            {.name = "diff",
             .argument = "OLD",
             .help = "list the changes from OLD; exit 1 if one may be looser"},
            {0},
        },
    .run = run_schema,
};
