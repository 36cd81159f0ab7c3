/* A check, written as text or as an object, into a struct schema_check. */
#include "engine/rules/native/native.h"

#include "engine/io/files.h"
#include "engine/rules/entry.h"
#include "engine/rules/plan.h"
#include "model/base/literal.h"
#include "model/base/url.h"

#define INNER "inner_"

static const char *const kind_keys[] = {
    [CHECK_RULE] = "rule", [CHECK_EXPR] = "expr", [CHECK_SQL] = "sql", [CHECK_SKIP] = "skip"};
static const char *const null_policies[] = {"skip", "pass", "fail", NULL};
static const char *const structure_names[] = {"missing", "extra", "dtype", "column_order", NULL};
static const char only_a_name[] =
    "only its name is known, not its code; write it with the key 'expr'";

static const struct member reference_members[] = {
    {.key = "source", .kind = MEMBER_TEXT, .required = true},
    {.key = "columns", .kind = MEMBER_TEXTS},
    {.key = "table", .kind = MEMBER_TEXT},
    {0},
};

dq_status site_enter(struct loader *loader, const struct check_site *outer, const char *field,
                     const struct type *type, struct check_site *out)
{
    struct inner_step *step = ARENA_NEW(loader->arena, struct inner_step, 1);
    const char *prefix = arena_printf(loader->arena, "%s" INNER "%s%s", outer->prefix,
                                      field ? field : "", field ? "_" : "");
    if (!step || !prefix)
        return dq_no_memory(loader->err);
    *step = (struct inner_step){.outer = outer->inner, .field = field, .type = type};
    *out = *outer;
    out->inner = step;
    out->type = type;
    out->prefix = prefix;
    out->nan_is_missing = false;
    return DQ_OK;
}

static struct schema_check check_at(const struct check_site *site, const json_t *written)
{
    return (struct schema_check){.written = written,
                                 .column = site->column,
                                 .inner = site->inner,
                                 .mostly = 1,
                                 .drops = site->drops};
}

static void describe_steps(struct buffer *out, const struct inner_step *step)
{
    if (!step)
        return;
    describe_steps(out, step->outer);
    buffer_printf(out, "%s ", step->field ? step->field : "each element");
}

/* An expression on one line. */
static void describe_code(struct buffer *out, const char *text, const char *column)
{
    while (*text) {
        size_t spaces = strspn(text, " \t\r\n");
        bool is_column = column && strncmp(text, "{column}", 8) == 0;
        if (is_column)
            buffer_puts(out, column);
        else
            buffer_putc(out, spaces ? ' ' : *text);
        text += is_column ? 8 : DQ_MAX(spaces, 1);
    }
}

static void describe(struct buffer *out, const struct schema_check *check)
{
    buffer_puts(out, check->each_column ? "each column " : "");
    describe_steps(out, check->inner);
    buffer_puts(out, check->kind == CHECK_SQL ? "no row from " : "");
    if (member_text(check->written, "expects"))
        buffer_puts(out, member_text(check->written, "expects"));
    else if (check->kind == CHECK_RULE)
        entry_describe(out, check->entry, check->params);
    else if (check->kind != CHECK_SKIP)
        describe_code(out, check->text, check->inner ? "it" : check->column);
    else
        buffer_puts(out, check->name);
    for (size_t i = 0; i < json_array_size(check->group_by); i++)
        buffer_printf(out, "%s%s", i ? ", " : " per ",
                      dq_json_text(json_array_get(check->group_by, i)));
    if (check->where) {
        buffer_puts(out, " where ");
        describe_code(out, check->where, check->column);
    }
    if (check->mostly < 1)
        buffer_printf(out, " in %.10g%% of rows", check->mostly * 100);
}

static dq_status add_check(struct loader *loader, const struct check_site *site, const char *name,
                           struct schema_check *check)
{
    for (size_t i = 0; !site->inner && structure_names[i]; i++) {
        bool of_column = structure_names[i + 1] != NULL;
        if (strcmp(name, structure_names[i]) == 0 && of_column == (check->column != NULL))
            return dq_fail(loader->err, "this name belongs to a structure rule");
    }
    const json_t *key = entry_key_names(check->entry, check->params);
    check->reads_all_columns =
        check->each_column || check->kind == CHECK_SQL || (key && json_array_size(key) == 0);
    struct buffer expects = {0};
    check->name = site->inner ? arena_printf(loader->arena, "%s%s", site->prefix, name) : name;
    if (check->name)
        describe(&expects, check);
    check->expects = arena_take_text(loader->arena, &expects);
    if (!check->name || !check->expects)
        return dq_no_memory(loader->err);
    buffer_append(site->checks, check, sizeof *check);
    return DQ_OK;
}

/* The parent's path is made absolute in the document itself. */
static dq_status read_references(struct loader *loader, json_t *references)
{
    dq_status rc = members_check(references, reference_members, NULL, loader->err);
    const char *path = member_text(references, "source");
    if (rc != DQ_OK) {
        dq_error_prefix(loader->err, "references");
        return rc;
    }
    const char *shown = url_concealed(loader->arena, path);
    if (!shown)
        return dq_no_memory(loader->err);
    if (strcmp(shown, path) != 0)
        return dq_fail(
            loader->err,
            "references: a schema is recorded, so its source cannot hold a password, a token or a "
            "parameter that may be one; %s",
            url_has_scheme(path, URL_POSTGRES) ? "give a password in ~/.pgpass or $PGPASSWORD"
                                               : "use an address that needs none");
    DQ_TRY(path_absolute(loader->arena, loader->folder, path, &path, loader->err));
    return dq_json_put(references, "source", dq_json_from_text(path), loader->err);
}

static dq_status bind_entry(struct loader *loader, const json_t *entry, const json_t *given,
                            struct schema_check *check)
{
    check->entry = entry;
    check->is_builtin = !registry_is_own(&loader->registry, entry);
    if (!(check->params = arena_keep(loader->arena, json_object())))
        return dq_no_memory(loader->err);
    DQ_TRY(entry_read_params(entry, given, check->params, loader->err));
    if (entry_primitive(entry) == ENTRY_FOREIGN_KEY)
        DQ_TRY(read_references(loader, json_object_get(check->params, "references")));
    if (check->is_builtin)
        return DQ_OK;
    return dq_json_put(loader->used, member_text(entry, "name"), json_incref((json_t *)entry),
                       loader->err);
}

dq_status check_imply(struct loader *loader, const struct check_site *site, const char *name,
                      const char *rule, const json_t *given)
{
    struct schema_check check = check_at(site, NULL);
    const json_t *entry = NULL;
    DQ_TRY(registry_find_builtin(&loader->registry, rule, &entry, loader->err));
    DQ_TRY(bind_entry(loader, entry, given, &check));
    return add_check(loader, site, name, &check);
}

static dq_status add_name_only(struct loader *loader, const struct check_site *site,
                               const json_t *written)
{
    struct schema_check check = check_at(site, written);
    check.kind = CHECK_SKIP;
    check.text = only_a_name;
    return add_check(loader, site, dq_json_text(written), &check);
}

/* The site inside `site` that the start of a name such as inner_lat_min points to, if any. */
static dq_status enter_by_name(struct loader *loader, struct check_site *site, const char **name)
{
    while (site->type && strncmp(*name, INNER, strlen(INNER)) == 0) {
        const char *rest = *name + strlen(INNER);
        const struct field *found = NULL;
        bool is_struct = site->type->id == TYPE_STRUCT;
        size_t skipped = 0;
        for (size_t i = 0; i < site->type->n_fields; i++) {
            const struct field *field = &site->type->fields[i];
            size_t size = strlen(field->name);
            bool named = strncmp(rest, field->name, size) == 0 && rest[size] == '_';
            if (!is_struct || (named && size >= skipped)) {
                found = field;
                skipped = is_struct ? size + 1 : 0;
            }
        }
        if (!found)
            break;
        DQ_TRY(site_enter(loader, site, is_struct ? found->name : NULL, &found->type, site));
        *name = rest + skipped;
    }
    return DQ_OK;
}

/* The parameters that `name=LITERAL` gives: a dict names them, and anything else is the first. */
static dq_status read_literal(struct loader *loader, const json_t *entry, struct bytes text,
                              json_t **given)
{
    static const struct member none[] = {{0}};
    json_t *declarations = json_object_get(entry, "params"), *value = NULL;
    const char *first = json_object_iter_key(json_object_iter(declarations));
    if (!first)
        return dq_fail(loader->err, "the rule takes no value");
    DQ_TRY(literal_parse(text, &value, loader->err));
    *given =
        arena_keep(loader->arena, json_is_object(value) ? value : json_pack("{so}", first, value));
    return *given ? members_check(*given, none, declarations, loader->err)
                  : dq_no_memory(loader->err);
}

/* Metadata lists custom checks by their bare names, which a rule of the registry may share. */
static bool stands_alone(const json_t *entry, const struct check_site *site)
{
    if (!site->column)
        return entry_scope(entry) == SCOPE_FRAME &&
               !json_object_size(dq_json_member(entry, "params"));
    return !site->inner || !entry_requires_params(entry);
}

static dq_status read_text(struct loader *loader, const struct check_site *outer,
                           const json_t *written)
{
    struct bytes literal = dq_json_bytes(written), keyword = literal_take_keyword(&literal);
    const char *name = keyword.size ? arena_copy(loader->arena, keyword.data, keyword.size)
                                    : dq_json_text(written);
    struct check_site site = *outer;
    const json_t *entry = NULL;
    json_t *given = NULL;
    if (!name)
        return dq_no_memory(loader->err);
    DQ_TRY(enter_by_name(loader, &site, &name));
    if (site.type && type_storage(site.type) == STORAGE_LIST && strcmp(name, "primary_key") == 0)
        return check_imply(loader, &site, name, "unique_elements", NULL);
    if (keyword.size) {
        DQ_TRY(registry_require(&loader->registry, name, &entry, loader->err));
        DQ_TRY(read_literal(loader, entry, literal, &given));
    } else {
        DQ_TRY(registry_find(&loader->registry, name, &entry, loader->err));
        if (!entry || !stands_alone(entry, &site))
            return add_name_only(loader, outer, written);
    }
    struct schema_check check = check_at(&site, written);
    DQ_TRY(bind_entry(loader, entry, given, &check));
    return add_check(loader, &site, name, &check);
}

static dq_status read_kind(struct loader *loader, const json_t *written, struct schema_check *check)
{
    check->kind = CHECK_SKIP;
    for (size_t kind = 0; kind < DQ_COUNT(kind_keys); kind++) {
        const char *text = member_text(written, kind_keys[kind]);
        if (text && check->text)
            return dq_fail(loader->err, "a check has only one of 'rule', 'expr', 'sql' and 'skip'");
        if (text) {
            check->kind = kind;
            check->text = text;
        }
    }
    return DQ_OK;
}

static dq_status read_subject(struct loader *loader, const json_t *written,
                              struct schema_check *check)
{
    const char *column = member_text(written, "column");
    column = column ? column : member_text(written, "column_name");
    check->each_column = member_flag(written, "each_column", false);
    if (check->column && column && strcmp(column, check->column) != 0)
        return dq_fail(loader->err, "it stands under one column and names another, '%s'", column);
    if (check->each_column && (column || check->column))
        return dq_fail(loader->err, "'each_column' is for a check of the frame");
    if (column && !check->column) {
        const struct schema_column *declared = schema_find_column(loader->schema, column);
        check->column = column;
        check->drops = declared ? declared->drops : check->drops;
    }
    return DQ_OK;
}

static dq_status read_modifiers(struct loader *loader, const json_t *written,
                                struct schema_check *check)
{
    const char *severity = member_text(written, "severity"), *nulls = member_text(written, "nulls");
    int policy = -1;
    if (nulls)
        DQ_TRY(choice_find(null_policies, nulls, "nulls", &policy, loader->err));
    check->nulls = NULLS_SKIP + policy;
    check->description = member_text(written, "description");
    check->where = member_text(written, "where");
    check->observed = member_text(written, "observed");
    check->group_by = dq_json_member(written, "group_by");
    check->tags = dq_json_member(written, "tags");
    check->warns = severity && strcmp(severity, "warn") == 0;
    if (dq_json_member(written, "mostly"))
        check->mostly = dq_json_to_double(dq_json_member(written, "mostly"));
    if (!(check->mostly >= 0 && check->mostly <= 1))
        return dq_fail(loader->err, "'mostly' must be from 0 to 1");
    return tags_check(check->tags, loader->err);
}

static dq_status read_object(struct loader *loader, const struct check_site *site,
                             const json_t *written)
{
    struct schema_check check = check_at(site, written);
    const char *name = member_text(written, "name");
    const json_t *entry = NULL;
    DQ_TRY(read_kind(loader, written, &check));
    if (check.kind == CHECK_RULE)
        DQ_TRY(registry_require(&loader->registry, check.text, &entry, loader->err));
    DQ_TRY(members_check(written, check_members, json_object_get(entry, "params"), loader->err));
    DQ_TRY(read_subject(loader, written, &check));
    DQ_TRY(read_modifiers(loader, written, &check));
    if (entry)
        DQ_TRY(bind_entry(loader, entry, written, &check));
    if (!check.text && !name && !check.description)
        return dq_fail(loader->err, "a check needs one of 'rule', 'expr' and 'sql'");
    if (!name)
        name = entry ? check.text : check.text ? "check" : check.description;
    check.text = check.text ? check.text : only_a_name;
    return add_check(loader, site, name, &check);
}

dq_status checks_read(struct loader *loader, const struct check_site *site, json_t *checks)
{
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *written = json_array_get(checks, i);
        dq_status rc = json_is_object(written) ? read_object(loader, site, written)
                       : member_is(written, MEMBER_TEXT)
                           ? read_text(loader, site, written)
                           : dq_fail(loader->err, "a check is text or an object");
        if (rc == DQ_OK)
            continue;
        const char *label =
            dq_json_is_text(written) ? dq_json_text(written) : member_text(written, "name");
        label = label ? label : member_text(written, "rule");
        if (label)
            dq_error_prefix(loader->err, "check '%.*s'", (int)strcspn(label, "="), label);
        else
            dq_error_prefix(loader->err, "check %zu", i + 1);
        return rc;
    }
    return DQ_OK;
}
