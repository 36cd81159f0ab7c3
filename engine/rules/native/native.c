/* The keys of a native schema and of its columns. */
#include "engine/rules/native/native.h"

#include "engine/expr/clock.h"
#include "engine/io/files.h"
#include "engine/rules/plan.h"
#include "model/base/members.h"

static const char *const libraries[] = {"dataframely", "pandera", "great_expectations", NULL};

static const struct member schema_members[] = {
    {.key = "name", .kind = MEMBER_TEXT},
    {.key = "description", .kind = MEMBER_TEXT},
    {.key = "columns", .kind = MEMBER_LIST},
    {.key = "checks", .kind = MEMBER_LIST},
    {.key = "cast", .kind = MEMBER_FLAG},
    {.key = "extra_columns", .kind = MEMBER_TEXT, .choices = extra_columns_names},
    {.key = "ordered", .kind = MEMBER_FLAG},
    {.key = "index_ordered", .kind = MEMBER_FLAG},
    {.key = "index_strict", .kind = MEMBER_FLAG},
    {.key = "nan_is_null", .kind = MEMBER_ANY},
    {.key = "add_missing_columns", .kind = MEMBER_FLAG},
    {.key = "drop_invalid_rows", .kind = MEMBER_FLAG},
    {.key = "failed_cast_hides_row", .kind = MEMBER_FLAG},
    {.key = "times_as_text", .kind = MEMBER_TEXTS},
    {.key = "rule_packs", .kind = MEMBER_TEXTS},
    {.key = "rules", .kind = MEMBER_LIST},
    {.key = "library", .kind = MEMBER_TEXT, .choices = libraries},
    {.key = "meta", .kind = MEMBER_ANY},
    {0},
};

/* A list's element and a struct's field take the keys from `name` on. */
enum { COLUMN_ONLY_MEMBERS = 11 };
static const struct member column_members[] = {
    {.key = "required", .kind = MEMBER_FLAG},
    {.key = "sensitive", .kind = MEMBER_FLAG},
    {.key = "pattern", .kind = MEMBER_TEXT},
    {.key = "index", .kind = MEMBER_ANY},
    {.key = "parse", .kind = MEMBER_TEXT},
    {.key = "cast", .kind = MEMBER_ANY},
    {.key = "null_fails_cast", .kind = MEMBER_FLAG},
    {.key = "format", .kind = MEMBER_TEXT},
    {.key = "nan_is_null", .kind = MEMBER_ANY},
    {.key = "default", .kind = MEMBER_ANY},
    {.key = "drop_invalid_rows", .kind = MEMBER_FLAG},
    [COLUMN_ONLY_MEMBERS] = {.key = "name", .kind = MEMBER_TEXT},
    {.key = "type", .kind = MEMBER_ANY},
    {.key = "nullable", .kind = MEMBER_FLAG},
    {.key = "primary_key", .kind = MEMBER_FLAG},
    {.key = "unique", .kind = MEMBER_FLAG},
    {.key = "description", .kind = MEMBER_TEXT},
    {.key = "checks", .kind = MEMBER_LIST},
    {.key = "inner", .kind = MEMBER_OBJECT},
    {.key = "fields", .kind = MEMBER_LIST},
    {.key = "meta", .kind = MEMBER_ANY},
    {0},
};

const struct member *const inner_members = column_members + COLUMN_ONLY_MEMBERS;

static dq_status read_value(struct loader *loader, const struct check_site *site,
                            const json_t *written);

dq_status loader_place(struct loader *loader, dq_status rc, const char *kind, const json_t *written,
                       size_t position)
{
    const char *name = member_text(written, "name");
    if (rc != DQ_OK && name)
        dq_error_prefix(loader->err, "%s '%s'", kind, name);
    else if (rc != DQ_OK)
        dq_error_prefix(loader->err, "%s %zu", kind, position + 1);
    return rc;
}

/* Implies the check `primary_key` if any of `candidates`, columns or fields, is part of one. */
static dq_status imply_key(struct loader *loader, const struct check_site *site,
                           const json_t *candidates, const char *rule, const char *param)
{
    json_t *given = arena_keep(loader->arena, json_pack("{s[]}", param));
    json_t *names = json_object_get(given, param);
    for (size_t i = 0; names && i < json_array_size(candidates); i++) {
        const json_t *candidate = json_array_get(candidates, i);
        if (member_flag(candidate, "primary_key", false) &&
            json_array_append(names, json_object_get(candidate, "name")) != 0)
            names = NULL;
    }
    if (!names)
        return dq_no_memory(loader->err);
    return json_array_size(names) ? check_imply(loader, site, "primary_key", rule, given) : DQ_OK;
}

static dq_status read_element(struct loader *loader, const struct check_site *site,
                              const json_t *inner)
{
    struct check_site list = *site, element;
    while (native_skips_dimension(list.type, inner)) {
        DQ_TRY(site_enter(loader, &list, NULL, &list.type->fields[0].type, &element));
        list = element;
        list.prefix = site->prefix;
    }
    DQ_TRY(site_enter(loader, &list, NULL, &list.type->fields[0].type, &element));
    dq_status rc = read_value(loader, &element, inner);
    if (rc != DQ_OK)
        dq_error_prefix(loader->err, "inner");
    return rc;
}

/* The checks of a column, element or field and of all inside it, in dataframely's order. */
static dq_status read_value(struct loader *loader, const struct check_site *site,
                            const json_t *written)
{
    const json_t *inner = dq_json_member(written, "inner"),
                 *fields = dq_json_member(written, "fields");
    if (!member_flag(written, "nullable", false))
        DQ_TRY(check_imply(loader, site, "nullability",
                           site->nan_is_missing ? "not_null_or_nan" : "nullability", NULL));
    else if (member_flag(written, "primary_key", false))
        return dq_fail(loader->err, "a primary key cannot be nullable");
    if (member_flag(written, "unique", false))
        DQ_TRY(check_imply(loader, site, "unique", "unique", NULL));
    if (member_flag(inner, "primary_key", false))
        DQ_TRY(check_imply(loader, site, "primary_key", "unique_elements", NULL));
    else if (dq_json_member(inner, "fields"))
        DQ_TRY(
            imply_key(loader, site, dq_json_member(inner, "fields"), "unique_elements", "fields"));
    DQ_TRY(checks_read(loader, site, dq_json_member(written, "checks")));
    if (inner)
        DQ_TRY(read_element(loader, site, inner));
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        const char *name = member_text(field, "name");
        struct check_site part;
        DQ_TRY(site_enter(loader, site, name, native_field(site->type, name), &part));
        DQ_TRY(loader_place(loader, read_value(loader, &part, field), "field", field, i));
    }
    return DQ_OK;
}

/* Moves the checks that were gathered into the arena, whatever `rc` says. */
static dq_status keep_checks(struct loader *loader, dq_status rc, struct buffer *gathered,
                             struct schema_check **checks, size_t *count)
{
    *count = gathered->size / sizeof **checks;
    *checks = (void *)arena_take_text(loader->arena, gathered);
    return rc == DQ_OK && !*checks ? dq_no_memory(loader->err) : rc;
}

static dq_status read_nan_policy(struct loader *loader, const json_t *holder, enum nan_policy *nan)
{
    const json_t *value = dq_json_member(holder, "nan_is_null");
    if (json_is_boolean(value))
        *nan = json_is_true(value) ? NAN_IS_NULL : NAN_IS_VALUE;
    else if (dq_json_is_word(value, "nullability"))
        *nan = NAN_FAILS_NULLABILITY;
    else if (value)
        return dq_fail(loader->err, "'nan_is_null' must be true, false or \"nullability\"");
    return DQ_OK;
}

static dq_status read_origin(struct loader *loader, struct schema_column *column)
{
    const json_t *index = dq_json_member(column->written, "index");
    json_int_t level = json_is_integer(index) ? json_integer_value(index) : INDEX_BY_NAME;
    if (index && !json_is_boolean(index) && (level < 0 || level >= SOURCE_COLUMN_LIMIT))
        return dq_fail(loader->err, "'index' must be true, false or a level from 0");
    column->is_index = index && !json_is_false(index);
    column->index_level = level;
    column->pattern = member_text(column->written, "pattern");
    column->parse = member_text(column->written, "parse");
    if (column->parse && !(column->parse_meaning = code_meaning(loader, column->parse)))
        return dq_no_memory(loader->err);
    if (column->pattern && (column->is_index || column->primary_key))
        return dq_fail(loader->err, "a 'pattern' cannot be an index or part of the primary key");
    return DQ_OK;
}

static dq_status read_cast(struct loader *loader, struct schema_column *column)
{
    const json_t *cast = dq_json_member(column->written, "cast");
    column->casts_leniently = dq_json_is_word(cast, "lenient");
    if (cast && !json_is_boolean(cast) && !column->casts_leniently)
        return dq_fail(loader->err, "'cast' must be true, false or \"lenient\"");
    column->cast =
        cast ? !json_is_false(cast) : member_flag(loader->schema->document, "cast", false);
    column->null_fails_cast = member_flag(column->written, "null_fails_cast", false);
    return DQ_OK;
}

static dq_status read_column_keys(struct loader *loader, struct schema_column *column)
{
    const json_t *written = column->written, *document = loader->schema->document;
    DQ_TRY(members_check(written, column_members, NULL, loader->err));
    if (!(column->name = member_text(written, "name")))
        return dq_fail(loader->err, "the key 'name' is missing");
    column->description = member_text(written, "description");
    column->nullable = member_flag(written, "nullable", false);
    column->primary_key = member_flag(written, "primary_key", false);
    column->unique = member_flag(written, "unique", false);
    column->sensitive = member_flag(written, "sensitive", false);
    column->required = member_flag(written, "required", true);
    column->drops = member_flag(written, "drop_invalid_rows",
                                member_flag(document, "drop_invalid_rows", false));
    column->format = member_text(written, "format");
    column->fill = dq_json_member(written, "default");
    column->nan = loader->schema->nan;
    DQ_TRY(read_nan_policy(loader, written, &column->nan));
    DQ_TRY(read_origin(loader, column));
    DQ_TRY(read_cast(loader, column));
    DQ_TRY(native_read_types(loader, column));
    bool has_offset = false;
    return column->format && type_is_temporal(&column->type)
               ? time_format_check(column->format, &has_offset, loader->err)
               : DQ_OK;
}

static dq_status read_column(struct loader *loader, struct schema_column *column)
{
    struct schema *schema = loader->schema;
    DQ_TRY(read_column_keys(loader, column));
    if (schema_find_column(schema, column->name))
        return dq_fail(loader->err, "it is declared twice");
    DQ_TRY(dq_json_put(schema->positions, column->name, json_integer(column - schema->columns),
                       loader->err));
    struct buffer checks = {0};
    struct check_site site = {.checks = &checks,
                              .column = column->name,
                              .type = &column->type,
                              .prefix = "",
                              .drops = column->drops,
                              .nan_is_missing = column->nan == NAN_FAILS_NULLABILITY};
    dq_status rc = read_value(loader, &site, column->written);
    return keep_checks(loader, rc, &checks, &column->checks, &column->n_checks);
}

static dq_status read_columns(struct loader *loader)
{
    struct schema *schema = loader->schema;
    const json_t *columns = dq_json_member(schema->document, "columns");
    schema->n_columns = json_array_size(columns);
    if (schema->n_columns > SOURCE_COLUMN_LIMIT)
        return dq_fail(loader->err, "more than %d columns", SOURCE_COLUMN_LIMIT);
    schema->columns = ARENA_NEW(loader->arena, struct schema_column, schema->n_columns);
    schema->positions = arena_keep(loader->arena, json_object());
    if (!schema->columns || !schema->positions)
        return dq_no_memory(loader->err);
    for (size_t i = 0; i < schema->n_columns; i++) {
        struct schema_column *column = &schema->columns[i];
        column->written = json_array_get(columns, i);
        DQ_TRY(loader_place(loader, read_column(loader, column), "column", column->written, i));
    }
    return DQ_OK;
}

static dq_status read_frame_checks(struct loader *loader)
{
    struct schema *schema = loader->schema;
    struct buffer checks = {0};
    struct check_site site = {.checks = &checks,
                              .prefix = "",
                              .drops = member_flag(schema->document, "drop_invalid_rows", false)};
    dq_status rc = checks_read(loader, &site, dq_json_member(schema->document, "checks"));
    if (rc == DQ_OK)
        rc = imply_key(loader, &site, dq_json_member(schema->document, "columns"), "primary_key",
                       "columns");
    return keep_checks(loader, rc, &checks, &schema->checks, &schema->n_checks);
}

static dq_status read_options(struct loader *loader)
{
    struct schema *schema = loader->schema;
    const json_t *document = schema->document, *columns = dq_json_member(document, "columns");
    DQ_TRY(members_check(document, schema_members, NULL, loader->err));
    if (!columns && !dq_json_member(document, "checks"))
        return dq_fail(loader->err, "a schema needs 'columns' or 'checks'");
    schema->name =
        json_string_length(dq_json_member(document, "name")) ? member_text(document, "name") : NULL;
    schema->description = member_text(document, "description");
    schema->library = libraries[member_choice(document, "library", libraries, 0)];
    schema->extra_columns = member_choice(document, "extra_columns", extra_columns_names,
                                          json_array_size(columns) ? EXTRA_DROP : EXTRA_KEEP);
    schema->ordered = member_flag(document, "ordered", false);
    schema->index_ordered = member_flag(document, "index_ordered", false);
    schema->index_strict = member_flag(document, "index_strict", false);
    schema->add_missing_columns = member_flag(document, "add_missing_columns", false);
    schema->failed_cast_hides_row = member_flag(document, "failed_cast_hides_row", true);
    return read_nan_policy(loader, document, &schema->nan);
}

static dq_status read_packs(struct loader *loader)
{
    const json_t *document = loader->schema->document,
                 *packs = dq_json_member(document, "rule_packs");
    DQ_TRY(registry_add_entries(&loader->registry, dq_json_member(document, "rules"), loader->err));
    for (size_t i = 0; i < json_array_size(packs); i++) {
        const char *path = dq_json_text(json_array_get(packs, i));
        DQ_TRY(path_absolute(loader->arena, loader->folder, path, &path, loader->err));
        DQ_TRY(path_refuse_stream(path, loader->err));
        DQ_TRY(registry_add_pack(&loader->registry, path, loader->err));
    }
    return DQ_OK;
}

/* Replaces the packs by the entries that are used. */
static dq_status absorb_packs(struct loader *loader)
{
    json_t *document = loader->schema->document, *entry = NULL;
    const char *name = NULL;
    json_object_del(document, "rule_packs");
    json_object_del(document, "rules");
    if (json_object_size(loader->used) > 0)
        DQ_TRY(dq_json_put(document, "rules", json_array(), loader->err));
    json_object_foreach (loader->used, name, entry) {
        if (json_array_append(json_object_get(document, "rules"), entry) != 0)
            return dq_no_memory(loader->err);
    }
    return DQ_OK;
}

dq_status native_read(struct schema *schema, const char *folder, struct dq_error *err)
{
    struct loader loader = {
        .schema = schema,
        .arena = &schema->arena,
        .registry = {.arena = &schema->arena},
        .folder = folder,
        .used = arena_keep(&schema->arena, json_object()),
        .err = err,
    };
    if (!loader.used)
        return dq_no_memory(err);
    DQ_TRY(read_options(&loader));
    DQ_TRY(read_packs(&loader));
    DQ_TRY(read_columns(&loader));
    DQ_TRY(read_frame_checks(&loader));
    DQ_TRY(plan_rehearse(schema, err));
    for (size_t i = 0; i < schema->n_checks; i++)
        DQ_TRY(check_define(&loader, &schema->checks[i]));
    for (size_t i = 0; i < schema->n_columns; i++) {
        for (size_t j = 0; j < schema->columns[i].n_checks; j++)
            DQ_TRY(check_define(&loader, &schema->columns[i].checks[j]));
    }
    return absorb_packs(&loader);
}
