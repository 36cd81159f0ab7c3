/* Which source column each declared one stands for. */
#include "engine/expr/regex.h"
#include "engine/rules/plan.h"
#include "engine/rules/planner.h"

size_t planner_find_slot(const struct planner *planner, const char *name)
{
    const json_t *position = json_object_get(planner->positions, name);
    return position ? (size_t)json_integer_value(position) : NO_SLOT;
}

int planner_find_source(const struct planner *planner, const char *name)
{
    const json_t *position = json_object_get(planner->source_scope.positions, name);
    return position ? (int)json_integer_value(position) : NO_COLUMN;
}

const struct match *planner_matches(const struct planner *planner, size_t *count)
{
    *count = planner->matches.size / sizeof(struct match);
    return (const void *)planner->matches.data;
}

static dq_status index_source(struct planner *planner)
{
    const struct source *source = planner->source;
    struct field *fields = ARENA_NEW(plan_arena(planner), struct field, source->n_columns);
    json_t *positions = arena_keep(&planner->arena, json_object());
    planner->claimed = ARENA_NEW(&planner->arena, bool, source->n_columns);
    planner->is_index = ARENA_NEW(&planner->arena, bool, source->n_columns);
    planner->table_positions = ARENA_NEW(&planner->arena, int, source->n_columns);
    planner->table_columns = arena_keep(&planner->arena, json_array());
    if (!fields || !positions || !planner->claimed || !planner->is_index ||
        !planner->table_positions || !planner->table_columns)
        return dq_no_memory(planner->err);
    for (size_t i = 0; i < source->n_columns; i++) {
        const struct source_column *column = &source->columns[i];
        fields[i] = (struct field){column->name, column->type};
        planner->is_index[i] = column->is_index;
        planner->claimed[i] =
            column->is_index || holds_verdicts(planner->options->supplied, column->name);
        planner->table_positions[i] = json_array_size(planner->table_columns);
        if (json_object_set_new_nocheck(positions, column->name, json_integer(i)) ||
            (!planner->claimed[i] &&
             json_array_append_new(planner->table_columns, dq_json_from_text(column->name))))
            return dq_no_memory(planner->err);
    }
    planner->source_scope = (struct expr_scope){.columns = fields,
                                                .n_columns = source->n_columns,
                                                .positions = positions,
                                                .open = planner->rehearsal != NULL};
    return DQ_OK;
}

/* Compiled expressions borrow the columns' types, so the arrays are made once, with room for all.
 */
static dq_status make_room(struct planner *planner)
{
    const struct schema *schema = planner->schema;
    size_t sources = planner->source->n_columns;
    size_t room = schema->n_columns + sources + json_object_size(planner->options->supplied);
    planner->scope.open = schema->extra_columns == EXTRA_KEEP;
    for (size_t i = 0; i < schema->n_columns; i++) {
        const struct schema_column *column = &schema->columns[i];
        planner->scope.open |= column->pattern != NULL;
        for (size_t j = 0; j < column->n_checks; j++)
            room += !column->checks[j].inner ? 0 : column->pattern ? sources : 1;
    }
    planner->plan->columns = ARENA_NEW(plan_arena(planner), struct shaped_column, room);
    planner->scope.columns = planner->fields = ARENA_NEW(plan_arena(planner), struct field, room);
    planner->scope.positions = planner->positions = arena_keep(&planner->arena, json_object());
    planner->scope.open &= planner->rehearsal != NULL;
    planner->slots = ARENA_NEW(&planner->arena, struct slot, room);
    bool made = planner->plan->columns && planner->fields && planner->positions && planner->slots;
    return made ? DQ_OK : dq_no_memory(planner->err);
}

static size_t add_slot(struct planner *planner, const char *name, int source)
{
    size_t slot = planner->plan->n_columns++;
    planner->scope.n_columns++;
    planner->plan->columns[slot] =
        (struct shaped_column){.name = name, .source = source, .type.id = TYPE_NULL};
    if (source != NO_COLUMN) {
        planner->slots[slot].found = &planner->source->columns[source].type;
        planner->plan->columns[slot].type = *planner->slots[slot].found;
    }
    return slot;
}

/* Lets expressions name a column that has been shaped. */
static dq_status publish(struct planner *planner, size_t slot)
{
    const struct shaped_column *column = &planner->plan->columns[slot];
    planner->fields[slot].name = column->name;
    if (planner->slots[slot].state == SLOT_READY)
        planner->fields[slot].type = column->type;
    if (json_object_set_new_nocheck(planner->positions, column->name, json_integer(slot)))
        return dq_no_memory(planner->err);
    return DQ_OK;
}

static dq_status shape(struct planner *planner, const struct schema_column *declared,
                       const char *name, int source, size_t *out)
{
    size_t slot = *out = add_slot(planner, name, source);
    struct shaped_column *column = &planner->plan->columns[slot];
    planner->slots[slot].declared = declared;
    if (source != NO_COLUMN)
        planner->claimed[source] = true;
    DQ_TRY(plan_shape(planner, slot));
    column->kept = planner->slots[slot].state == SLOT_READY || source != NO_COLUMN;
    column->sensitive = declared->sensitive;
    return publish(planner, slot);
}

/* A file that has lost its pandas metadata still has pyarrow's name for an unnamed level. */
static int find_declared(const struct planner *planner, const struct schema_column *declared)
{
    int level = declared->index_level;
    if (level == INDEX_BY_NAME || planner->rehearsal || planner->options->shaping == SHAPE_NO_MORE)
        return planner_find_source(planner, declared->name);
    char unnamed[sizeof "__index_level_-2147483648__"];
    snprintf(unnamed, sizeof unnamed, "__index_level_%d__", level);
    for (size_t i = 0; i < planner->source->n_columns; i++) {
        if (planner->source->columns[i].is_index && level-- == 0)
            return i;
    }
    return planner_find_source(planner, unnamed);
}

/* A column that several entries stand for is shaped by the one that names it, else by the first. */
static dq_status add_match(struct planner *planner, const struct schema_column *declared,
                           const char *name, int source)
{
    const struct schema_column *named = schema_find_column(planner->schema, name);
    struct match match = {declared, planner_find_slot(planner, name)};
    if (match.slot == NO_SLOT)
        DQ_TRY(
            shape(planner, named && !named->pattern ? named : declared, name, source, &match.slot));
    planner->plan->columns[match.slot].sensitive |= declared->sensitive;
    buffer_append(&planner->matches, &match, sizeof match);
    return buffer_status(&planner->matches, planner->err);
}

/* A pattern that matches nothing gets a slot under its label, which no expression can name. */
static dq_status add_unmatched(struct planner *planner, const struct schema_column *declared)
{
    struct match match = {declared, add_slot(planner, declared->name, NO_COLUMN)};
    planner->slots[match.slot].declared = declared;
    planner->fields[match.slot].name = declared->name;
    buffer_append(&planner->matches, &match, sizeof match);
    DQ_TRY(buffer_status(&planner->matches, planner->err));
    return planner_block(planner, match.slot, declared->required ? SLOT_MISSING : SLOT_ABSENT,
                         "no column's name matches the pattern");
}

static dq_status match_pattern(struct planner *planner, const struct schema_column *declared)
{
    struct regex *regex = NULL;
    size_t before = planner->matches.size;
    struct regex_matcher *matcher = regex_matcher_new();
    dq_status rc = matcher ? regex_compile(bytes_of(declared->pattern), REGEX_PYTHON,
                                           REGEX_ANYWHERE, &regex, planner->err)
                           : dq_no_memory(planner->err);
    for (size_t i = 0; rc == DQ_OK && i < planner->source->n_columns; i++) {
        const struct source_column *column = &planner->source->columns[i];
        struct bytes name = bytes_of(column->name);
        uint8_t matches = planner->rehearsal && column->name == declared->name;
        if (!planner->rehearsal && !planner->is_index[i] &&
            !holds_verdicts(planner->options->supplied, column->name))
            rc = regex_test(regex, matcher, &name, NULL, 1, &matches, planner->err);
        if (rc == DQ_OK && matches)
            rc = add_match(planner, declared, column->name, i);
    }
    regex_matcher_free(matcher);
    regex_free(regex);
    return rc == DQ_OK && planner->matches.size == before ? add_unmatched(planner, declared) : rc;
}

static dq_status match_declared(struct planner *planner, const struct schema_column *declared)
{
    dq_status rc = declared->pattern ? match_pattern(planner, declared)
                                     : add_match(planner, declared, declared->name,
                                                 find_declared(planner, declared));
    if (rc != DQ_OK)
        dq_error_prefix(planner->err, "column '%s'", declared->name);
    return rc;
}

static dq_status keep_undeclared(struct planner *planner, int source)
{
    const struct source_column *stored = &planner->source->columns[source];
    size_t slot = add_slot(planner, stored->name, source);
    planner->plan->columns[slot].kept = true;
    planner->plan->columns[slot].nan_is_null = planner->schema->nan == NAN_IS_NULL;
    planner->slots[slot].casts = column_has_strays(stored);
    return publish(planner, slot);
}

/* Marks the source's columns that hold sensitive values, and tells whether a sensitive column is
 * absent, from any file. What a sensitive column is parsed from is sensitive too, unless it is
 * declared otherwise. */
static bool find_sensitive_sources(const struct planner *planner, bool *sources)
{
    bool absent = false;
    for (size_t i = 0; i < planner->plan->n_columns; i++) {
        const struct shaped_column *column = &planner->plan->columns[i];
        const struct schema_column *declared = planner->slots[i].declared;
        if (!column->sensitive && !(declared && declared->sensitive))
            continue;
        const size_t *reads = NULL;
        for (size_t j = column->parse ? expr_columns(column->parse, &reads) : 0; j-- > 0;)
            sources[reads[j]] |= !planner->claimed[reads[j]];
        if (column->source != NO_COLUMN)
            sources[column->source] = true;
        absent |= column->source == NO_COLUMN
                      ? !column->parse
                      : planner->source->columns[column->source].absent_from != NULL;
    }
    return absent;
}

/* Sensitive values stay so under another name: in a column that is parsed from them, and in an
 * undeclared one that may be an absent sensitive column, renamed. */
static dq_status spread_sensitivity(struct planner *planner)
{
    bool *sources = ARENA_NEW(&planner->arena, bool, planner->source->n_columns);
    if (!sources)
        return dq_no_memory(planner->err);
    bool absent = find_sensitive_sources(planner, sources);
    for (size_t i = 0; i < planner->plan->n_columns; i++) {
        struct shaped_column *column = &planner->plan->columns[i];
        const size_t *reads = NULL;
        for (size_t j = column->parse ? expr_columns(column->parse, &reads) : 0; j-- > 0;)
            column->sensitive |= sources[reads[j]];
        if (!planner->slots[i].declared)
            column->sensitive |= absent || sources[column->source];
    }
    return DQ_OK;
}

dq_status plan_columns(struct planner *planner)
{
    const struct schema *schema = planner->schema;
    DQ_TRY(index_source(planner));
    DQ_TRY(make_room(planner));
    for (size_t i = 0; i < schema->n_columns; i++) {
        int level =
            schema->columns[i].is_index ? find_declared(planner, &schema->columns[i]) : NO_COLUMN;
        if (level != NO_COLUMN)
            planner->is_index[level] = true;
    }
    for (size_t i = 0; i < schema->n_columns; i++)
        DQ_TRY(match_declared(planner, &schema->columns[i]));
    for (size_t i = 0; schema->extra_columns != EXTRA_DROP && i < planner->source->n_columns; i++) {
        const char *name = planner->source->columns[i].name;
        if (!planner->claimed[i] && planner_find_slot(planner, name) == NO_SLOT)
            DQ_TRY(keep_undeclared(planner, i));
    }
    return spread_sensitivity(planner);
}

dq_status plan_helper_column(struct planner *planner, const char *name, int source,
                             const char *parse, size_t *slot)
{
    const struct expr *value = NULL;
    if (parse)
        DQ_TRY(planner_compile(planner, parse, &planner->source_scope, &value));
    *slot = add_slot(planner, name, source);
    struct shaped_column *column = &planner->plan->columns[*slot];
    column->parse = value;
    column->type = value ? *expr_type(value) : column->type;
    return publish(planner, *slot);
}
