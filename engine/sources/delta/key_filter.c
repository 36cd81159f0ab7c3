#include "engine/sources/delta/key_filter.h"

#include "engine/sources/hive.h"
#include "engine/sources/pattern.h"
#include "model/base/encodings.h"

static dq_status find_key(const struct snapshot *snapshot, const char *name, size_t *out,
                          struct dq_error *err)
{
    const struct delta_schema *schema = &snapshot->schema;
    struct buffer known = {0};
    for (*out = 0; *out < schema->n_keys; (*out)++) {
        if (strcmp(delta_key(schema, *out)->name, name) == 0)
            return DQ_OK;
    }
    for (size_t i = 0; i < schema->n_keys; i++)
        buffer_printf(&known, "%s'%s'", i ? ", " : "", delta_key(schema, i)->name);
    dq_error_set(err, "%s: '%s' is no partition column of the Delta table, which has %s",
                 snapshot->root, name, schema->n_keys ? buffer_text(&known) : "none");
    buffer_free(&known);
    return DQ_INVALID;
}

/* Cuts up `name`, and leaves `*value` at the text that follows its key, still escaped. */
static dq_status split_name(const struct snapshot *snapshot, char *name, size_t *key, char **value,
                            struct dq_error *err)
{
    if (!(*value = strchr(name, '=')))
        return dq_fail(err, "%s: a partition of a Delta table is named key=value, not '%s'",
                       snapshot->root, name);
    *(*value)++ = '\0';
    percent_decode(name);
    return find_key(snapshot, name, key, err);
}

static dq_status parse_condition(struct arena *arena, const struct snapshot *snapshot, char *name,
                                 struct key_condition *out, struct dq_error *err)
{
    char *value = NULL;
    DQ_TRY(split_name(snapshot, name, &out->key, &value, err));
    percent_decode(value);
    const struct field *column = delta_key(&snapshot->schema, out->key);
    dq_status rc = partition_value_spell(arena, &column->type, bytes_of(value), &out->value, err);
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s: the partition column '%s'", snapshot->root, column->name);
    return rc;
}

dq_status key_filter_parse(struct arena *arena, const struct snapshot *snapshot, const char *text,
                           struct key_filter *out, struct dq_error *err)
{
    char *names = arena_strdup(arena, text), *rest = NULL;
    size_t most = 1;
    for (const char *at = text; *at; at++)
        most += *at == '/';
    *out = (struct key_filter){.conditions = ARENA_NEW(arena, struct key_condition, most)};
    if (!names || !out->conditions)
        return dq_no_memory(err);
    for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest))
        DQ_TRY(parse_condition(arena, snapshot, name, &out->conditions[out->count++], err));
    return DQ_OK;
}

/* As in a folder's name, the text that stands for null cannot be told from it. */
static struct bytes as_named(struct bytes value)
{
    return value.size ? value : bytes_of(HIVE_NULL);
}

bool key_filter_matches(const struct key_filter *filter, const struct bytes *values)
{
    for (size_t i = 0; i < filter->count; i++) {
        const struct key_condition *condition = &filter->conditions[i];
        if (!bytes_equal(as_named(values[condition->key]), as_named(condition->value)))
            return false;
    }
    return true;
}

/* Escapes only what could not stand in a label, or would be read as something else. */
static void escape(struct buffer *out, struct bytes text, const char *special, bool starts_name)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if ((uint8_t)c < ' ' || strchr(special, c) || (i == 0 && starts_name && strchr("._", c)))
            buffer_printf(out, "%%%02X", (uint8_t)c);
        else
            buffer_putc(out, c);
    }
}

/* A pattern, taken apart. */
struct label_form {
    struct key_filter fixed; /* of the names without the marker */
    bool is_whole_names;     /* the marker stands alone. Else the first one is in the value: */
    size_t key;
    struct bytes before;
    size_t markers, fixed_size; /* of that value */
};

static dq_status read_marked(const struct snapshot *snapshot, char *name, struct label_form *form,
                             struct dq_error *err)
{
    char *value = NULL;
    if ((form->is_whole_names = strcmp(name, PATTERN_MARKER) == 0))
        return snapshot->schema.n_keys > 0
                   ? DQ_OK
                   : dq_fail(err, "%s: the Delta table has no partition columns", snapshot->root);
    DQ_TRY(split_name(snapshot, name, &form->key, &value, err));
    percent_decode(value);
    for (const char *at = value; (at = strstr(at, PATTERN_MARKER)); at++) {
        if (form->markers++ == 0)
            form->before = (struct bytes){value, (size_t)(at - value)};
    }
    form->fixed_size = strlen(value) - form->markers * strlen(PATTERN_MARKER);
    return DQ_OK;
}

static dq_status read_form(struct arena *arena, const struct snapshot *snapshot,
                           const char *pattern, struct label_form *form, struct dq_error *err)
{
    char *names = arena_strdup(arena, pattern), *rest = NULL, *marked = NULL;
    struct buffer fixed = {0};
    dq_status rc = DQ_OK;
    if (!names)
        return dq_no_memory(err);
    for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        if (!pattern_has_partition(name))
            buffer_printf(&fixed, "%s/", name);
        else if (!marked)
            marked = name;
        else if (rc == DQ_OK)
            rc = read_marked(snapshot, name, &(struct label_form){0}, err);
    }
    const char *text = arena_take_text(arena, &fixed);
    DQ_TRY(rc);
    DQ_TRY(text ? key_filter_parse(arena, snapshot, text, &form->fixed, err) : dq_no_memory(err));
    return marked ? read_marked(snapshot, marked, form, err) : DQ_OK;
}

static bool is_fixed(const struct label_form *form, size_t key)
{
    for (size_t i = 0; i < form->fixed.count; i++) {
        if (form->fixed.conditions[i].key == key)
            return true;
    }
    return false;
}

/* Writes nothing if no label could do. */
static void guess_label(struct buffer *out, const struct delta_schema *schema,
                        const struct label_form *form, const struct bytes *values)
{
    for (size_t i = 0; form->is_whole_names && i < schema->n_keys; i++) {
        if (is_fixed(form, i))
            continue;
        buffer_puts(out, out->size ? "/" : "");
        escape(out, bytes_of(delta_key(schema, i)->name), "%/{=", true);
        buffer_putc(out, '=');
        escape(out, as_named(values[i]), "%/{", false);
    }
    struct bytes value = form->markers ? as_named(values[form->key]) : (struct bytes){0};
    if (form->markers && value.size > form->fixed_size)
        escape(out,
               (struct bytes){value.data + form->before.size,
                              (value.size - form->fixed_size) / form->markers},
               "%/{", true);
}

/* A guess counts if the path that it gives selects the partition. */
static dq_status try_partition(struct arena *arena, const struct snapshot *snapshot,
                               const char *pattern, const struct label_form *form,
                               const struct bytes *values, json_t *labels, struct dq_error *err)
{
    struct buffer guess = {0};
    struct key_filter filter;
    guess_label(&guess, &snapshot->schema, form, values);
    const char *label = arena_take_text(arena, &guess);
    const char *text = label ? pattern_expand(arena, pattern, label) : NULL;
    dq_status rc = text ? key_filter_parse(arena, snapshot, text, &filter, err) : dq_no_memory(err);
    if (rc == DQ_OK && *label && key_filter_matches(&filter, values))
        return dq_json_put(labels, label, json_true(), err);
    /* Where the pattern takes any value, one that no path can select must not go unchecked. */
    if (rc == DQ_OK && *label && form->fixed_size == 0 && strstr(label, "%00"))
        return dq_fail(err, "%s: no path can name a partition whose value holds a NUL",
                       snapshot->root);
    return rc == DQ_INVALID ? DQ_OK : rc;
}

dq_status key_filter_find_labels(const struct snapshot *snapshot, const char *pattern,
                                 json_t *labels, struct dq_error *err)
{
    struct arena lasting = {0}, passing = {0};
    struct label_form form = {0};
    dq_status rc = read_form(&lasting, snapshot, pattern, &form, err);
    for (size_t i = 0; rc == DQ_OK && i < snapshot->n_partitions; i++) {
        const struct bytes *values = snapshot->partitions[i].values;
        arena_reset(&passing);
        if (key_filter_matches(&form.fixed, values))
            rc = try_partition(&passing, snapshot, pattern, &form, values, labels, err);
    }
    arena_free(&passing);
    arena_free(&lasting);
    return rc;
}
