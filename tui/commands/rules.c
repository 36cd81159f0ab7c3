/* dqview rules: the registry, or one of its entries. */
#include "engine/rules/reference.h"
#include "engine/rules/registry.h"
#include "model/base/members.h"
#include "tui/commands/command.h"
#include "tui/commands/print.h"

/* A long name gets a line of its own, so that it does not push every description aside. */
static void print_entry(const json_t *entry)
{
    enum { NAME_WIDTH = 26 };
    const char *name = member_text(entry, "name");
    bool fits = strlen(name) <= NAME_WIDTH;
    if (!fits)
        print_line(TONE_PLAIN, "  %s", name);
    print_line(TONE_PLAIN, "  %-*s  %s", NAME_WIDTH, fits ? name : "", member_text(entry, "doc"));
}

static void print_list(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        if (reference_starts_group(list, i) && i > 0)
            print_blank_line();
        if (reference_starts_group(list, i))
            print_line(TONE_STRONG, "%s: %s", member_text(entry, "category"),
                       member_text(entry, "subcategory"));
        print_entry(entry);
    }
}

static dq_status print_params(const json_t *entry, struct dq_error *err)
{
    struct listing listing = {.headings =
                                  (const char *const[]){"PARAMETER", "TAKES", "MEANING", NULL}};
    struct buffer takes = {0};
    const char *name = NULL;
    json_t *declaration = NULL;
    json_object_foreach (json_object_get(entry, "params"), name, declaration) {
        takes.size = 0;
        reference_describe_param(&takes, declaration);
        listing_cell(&listing, TONE_PLAIN, "%s", name);
        listing_cell(&listing, TONE_PLAIN, "%s", printable(&takes));
        listing_cell(&listing, TONE_PLAIN, "%s", member_text(declaration, "doc"));
    }
    listing.text.failed |= takes.failed;
    buffer_free(&takes);
    print_blank_line();
    return listing_print(&listing, err);
}

/* Prints nothing for NULL. */
static dq_status print_fact(const char *label, const json_t *value, struct dq_error *err)
{
    struct buffer text = {0};
    dq_json_write_plain(&text, value);
    dq_status rc = buffer_status(&text, err);
    if (rc == DQ_OK && value)
        print_line(TONE_PLAIN, "%-10s %s", label, printable(&text));
    buffer_free(&text);
    return rc;
}

static dq_status print_example(struct arena *arena, const json_t *entry, struct dq_error *err)
{
    const json_t *example = dq_json_member(entry, "example");
    const json_t *check = arena_keep(arena, reference_example_check(entry));
    if (!check)
        return dq_no_memory(err);
    print_blank_line();
    DQ_TRY(print_fact("example", check, err));
    DQ_TRY(print_fact("earlier", dq_json_member(example, "earlier"), err));
    DQ_TRY(print_fact("passes", dq_json_member(example, "passes"), err));
    return print_fact("fails", dq_json_member(example, "fails"), err);
}

static dq_status explain(struct arena *arena, const json_t *entry, struct dq_error *err)
{
    static const char *const facts[] = {"library", "scope",  "types",   "primitive",
                                        "expr",    "tested", "observed"};
    print_line(TONE_STRONG, "%s (%s: %s)", member_text(entry, "name"),
               member_text(entry, "category"), member_text(entry, "subcategory"));
    print_line(TONE_PLAIN, "%s", member_text(entry, "doc"));
    print_blank_line();
    for (size_t i = 0; i < DQ_COUNT(facts); i++)
        DQ_TRY(print_fact(facts[i], dq_json_member(entry, facts[i]), err));
    if (json_object_size(json_object_get(entry, "params")) > 0)
        DQ_TRY(print_params(entry, err));
    return dq_json_member(entry, "example") ? print_example(arena, entry, err) : DQ_OK;
}

/* The entries that were asked for, as reference_list gives them. */
static dq_status select_entries(const struct invocation *call, struct arena *arena, json_t **list,
                                struct dq_error *err)
{
    struct registry registry = {.arena = arena};
    const json_t *packs = option_list(call, "pack"), *entry = NULL;
    json_t *entries = NULL;
    for (size_t i = 0; i < json_array_size(packs); i++)
        DQ_TRY(registry_add_pack(&registry, dq_json_text(json_array_get(packs, i)), err));
    if (call->n_arguments > 0)
        DQ_TRY(registry_require(&registry, call->arguments[0], &entry, err));
    else
        DQ_TRY(registry_list(&registry, &entries, err));
    *list = arena_keep(arena,
                       entry ? json_pack("[o]", reference_entry(entry)) : reference_list(entries));
    return *list ? DQ_OK : dq_no_memory(err);
}

static dq_status print_rules(const struct invocation *call, struct arena *arena,
                             struct dq_error *err)
{
    json_t *list = NULL;
    struct buffer page = {0};
    DQ_TRY(select_entries(call, arena, &list, err));
    json_t *one = call->n_arguments > 0 ? json_array_get(list, 0) : NULL;
    if (format_is(call, "json"))
        return print_json(json_incref(one ? one : list), err);
    if (format_is(call, "markdown")) {
        reference_markdown(&page, list);
        return print_buffer(&page, err);
    }
    if (one)
        return explain(arena, one, err);
    print_list(list);
    return DQ_OK;
}

static dq_status run_rules(const struct invocation *call, enum exit_code *code,
                           struct dq_error *err)
{
    (void)code;
    struct arena arena = {0};
    dq_status rc = print_rules(call, &arena, err);
    arena_free(&arena);
    return rc;
}

const struct command rules_command = {
    .name = "rules",
    .usage = "[NAME]",
    .summary = "List the rules that a schema can name, or explain one.",
    .max_arguments = 1,
    .options =
        (const struct option_spec[]){
            {.name = "pack",
             .argument = "FILE",
             .help = "check this rule pack, and include its rules",
             .repeats = true},
            {0},
        },
    .formats = "markdown",
    .run = run_rules,
};
