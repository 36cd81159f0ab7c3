/* Pairing the checks of two schemas, and telling which way each pair has moved. */
#include "model/schema/schema_changes.h"

/* What is compared one by one. The columns' own changes cover `shaping`. */
static const char *const aspects[] = {"params", "severity", "mostly", "where",
                                      "drops",  "shaping",  NULL};

static const char *sorted_text(struct differ *differ, const json_t *json)
{
    struct buffer text = {0};
    dq_json_write(&text, json, DQ_JSON_SORTED);
    return differ_take(differ, &text);
}

/* The definition without the keys `left_out`, which end with NULL. */
static const char *meaning(struct differ *differ, const struct schema_check *check,
                           const char *const *left_out)
{
    json_t *rest = json_object();
    differ->changes.failed |= json_object_update(rest, check->definition) != 0;
    for (; *left_out; left_out++)
        json_object_del(rest, *left_out);
    const char *text = sorted_text(differ, rest);
    json_decref(rest);
    return text;
}

/* Whether the list `outer` has every member of `inner`. */
static bool holds_all(struct differ *differ, const json_t *outer, const json_t *inner)
{
    json_t *members = json_object();
    bool holds = json_is_array(outer) && json_is_array(inner);
    for (size_t i = 0; holds && i < json_array_size(outer); i++)
        differ->changes.failed |=
            json_object_set_new(members, sorted_text(differ, json_array_get(outer, i)),
                                json_true()) != 0;
    for (size_t i = 0; holds && i < json_array_size(inner); i++)
        holds = json_object_get(members, sorted_text(differ, json_array_get(inner, i))) != NULL;
    json_decref(members);
    return holds;
}

static bool read_digits(const json_t *number, int scale, wide_int *digits)
{
    struct buffer text = {0};
    dq_json_write_number(&text, number);
    bool fits = !text.failed && parse_decimal(buffer_bytes(&text), scale, digits, NULL);
    buffer_free(&text);
    return fits;
}

/* Whether bound `a` is surely below `b`. A time is an object of one number. */
static bool is_below(const json_t *a, const json_t *b)
{
    if (json_is_object(a) && json_object_size(a) == 1) {
        void *member = json_object_iter((json_t *)a);
        return is_below(json_object_iter_value(member),
                        json_object_get(b, json_object_iter_key(member)));
    }
    if (dq_json_to_double(a) != dq_json_to_double(b))
        return dq_json_to_double(a) < dq_json_to_double(b);
    wide_int a_digits = 0, b_digits = 0;
    for (int scale = DECIMAL_MAX_PRECISION; scale >= 0; scale--) {
        if (read_digits(a, scale, &a_digits) && read_digits(b, scale, &b_digits))
            return a_digits < b_digits;
    }
    return false;
}

/* Whether `a` lets through all that `b` does. A bound that is not given is open. */
static bool covers(struct differ *differ, const json_t *declaration, const json_t *a,
                   const json_t *b)
{
    const json_t *looser = json_object_get(declaration, "looser");
    bool means_all_columns = dq_json_is_word(json_object_get(declaration, "type"), "columns") &&
                             (json_array_size(a) == 0 || json_array_size(b) == 0);
    if (dq_json_is_word(looser, "lower") || dq_json_is_word(looser, "higher"))
        return !a || (b && (dq_json_is_word(looser, "lower") ? is_below(a, b) : is_below(b, a)));
    if (dq_json_is_word(looser, "more") || dq_json_is_word(looser, "fewer"))
        return !means_all_columns && (dq_json_is_word(looser, "more") ? holds_all(differ, a, b)
                                                                      : holds_all(differ, b, a));
    return looser && json_is_true(a) == dq_json_is_word(looser, "true");
}

/* In its one spelling; a definition leaves out what has its default. */
static const json_t *plain_param(const struct schema_check *check, const char *name)
{
    const json_t *plain = json_object_get(json_object_get(check->definition, "params"), name);
    return plain ? plain : json_object_get(check->params, name);
}

static void compare_param(struct differ *differ, const struct schema_check *before,
                          const struct schema_check *after, const char *name)
{
    const json_t *declarations = json_object_get(after->entry, "params");
    const json_t *declaration = json_object_get(declarations, name);
    const json_t *old = plain_param(before, name), *new = plain_param(after, name);
    struct buffer what = {0};
    if (dq_json_same(old, new))
        return;
    buffer_puts(&what, after->name);
    if (json_object_size(declarations) > 1)
        buffer_printf(&what, " %s", name);
    differ_add_values(differ, differ_take(differ, &what), json_object_get(before->params, name),
                      json_object_get(after->params, name),
                      strictness_of_sets(covers(differ, declaration, new, old),
                                         covers(differ, declaration, old, new)));
}

static void compare_params(struct differ *differ, const struct schema_check *before,
                           const struct schema_check *after)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (before->params, name, value)
        compare_param(differ, before, after, name);
    json_object_foreach (after->params, name, value) {
        if (!json_object_get(before->params, name))
            compare_param(differ, before, after, name);
    }
}

/* "min severity" */
static const char *label(struct differ *differ, const struct schema_check *check, const char *key)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s %s", check->name, key);
    return differ_take(differ, &text);
}

static void compare_modifiers(struct differ *differ, const struct schema_check *before,
                              const struct schema_check *after)
{
    differ_add(differ, label(differ, after, "severity"), before->warns ? "warn" : "error",
               after->warns ? "warn" : "error", strictness_of_sets(after->warns, before->warns));
    if (before->mostly != after->mostly)
        differ_add_values(differ, label(differ, after, "mostly"),
                          json_object_get(before->definition, "mostly"),
                          json_object_get(after->definition, "mostly"),
                          after->mostly < before->mostly ? STRICTNESS_LOOSER : STRICTNESS_STRICTER);
    bool counts_rows = after->more_rows_are_stricter && after->mostly == 1;
    if (!dq_json_same(json_object_get(before->definition, "where"),
                      json_object_get(after->definition, "where")))
        differ_add(differ, label(differ, after, "where"), before->where, after->where,
                   strictness_of_sets(counts_rows && !before->where, counts_rows && !after->where));
    if (!schema_find_column(differ->after, after->column))
        differ_add_flag(differ, label(differ, after, "drops rows"), before->drops, after->drops,
                        STRICTNESS_LOOSER);
}

static void compare_pair(struct differ *differ, const struct schema_check *before,
                         const struct schema_check *after)
{
    if (strcmp(meaning(differ, before, aspects), meaning(differ, after, aspects)) == 0) {
        compare_params(differ, before, after);
        compare_modifiers(differ, before, after);
    } else {
        bool reads_the_same = strcmp(before->expects, after->expects) == 0;
        differ_add(differ, after->name,
                   reads_the_same ? sorted_text(differ, before->definition) : before->expects,
                   reads_the_same ? sorted_text(differ, after->definition) : after->expects,
                   strictness_of_sets(after->kind == CHECK_SKIP && before->kind != CHECK_SKIP,
                                      before->kind == CHECK_SKIP && after->kind != CHECK_SKIP));
    }
    differ_add(differ, "name of a check", before->name, after->name, STRICTNESS_SAME);
    differ_add(differ, label(differ, after, "description"), before->description, after->description,
               STRICTNESS_SAME);
    differ_add_values(differ, label(differ, after, "tags"), before->tags, after->tags,
                      STRICTNESS_SAME);
}

struct side {
    const struct schema_check *checks;
    size_t count;
    const struct schema_check **partners; /* of each check, on the other side */
};

typedef const char *pairing_key(struct differ *differ, const struct schema_check *check);

static const char *by_meaning(struct differ *differ, const struct schema_check *check)
{
    static const char *const columns_own[] = {"drops", "shaping", NULL};
    return meaning(differ, check, columns_own);
}

static const char *by_name(struct differ *differ, const struct schema_check *check)
{
    return label(differ, check, check->column ? check->column : "");
}

/* Pairs the checks that are still single and have the same key, in their order. */
static void pair(struct differ *differ, struct side *before, struct side *after, pairing_key *key)
{
    json_t *waiting = json_object(); /* by key: a stack of positions in `after` */
    for (size_t i = after->count; i-- > 0;) {
        if (after->partners[i])
            continue;
        const char *text = key(differ, &after->checks[i]);
        if (!json_object_get(waiting, text))
            json_object_set_new(waiting, text, json_array());
        differ->changes.failed |=
            json_array_append_new(json_object_get(waiting, text), json_integer(i)) != 0;
    }
    for (size_t i = 0; i < before->count; i++) {
        json_t *stack =
            before->partners[i] ? NULL : json_object_get(waiting, key(differ, &before->checks[i]));
        size_t size = json_array_size(stack);
        if (size == 0)
            continue;
        size_t partner = json_integer_value(json_array_get(stack, size - 1));
        json_array_remove(stack, size - 1);
        before->partners[i] = &after->checks[partner];
        after->partners[partner] = &before->checks[i];
    }
    json_decref(waiting);
}

static void turn_to(struct differ *differ, const struct schema_check *check)
{
    differ->column = check->column;
    differ->rule = check->id;
}

void differ_compare_checks(struct differ *differ, const struct schema_check *before,
                           size_t n_before, const struct schema_check *after, size_t n_after)
{
    struct side old = {before, n_before,
                       ARENA_NEW(differ->arena, const struct schema_check *, n_before)};
    struct side new = {after, n_after,
                       ARENA_NEW(differ->arena, const struct schema_check *, n_after)};
    if (!old.partners || !new.partners) {
        differ->changes.failed = true;
        return;
    }
    pair(differ, &old, &new, by_meaning);
    pair(differ, &old, &new, by_name);
    for (size_t i = 0; i < n_before; i++) {
        turn_to(differ, old.partners[i] ? old.partners[i] : &before[i]);
        if (old.partners[i])
            compare_pair(differ, &before[i], old.partners[i]);
        else
            differ_add(differ, before[i].name, before[i].expects, NULL, STRICTNESS_LOOSER);
    }
    for (size_t i = 0; i < n_after; i++) {
        turn_to(differ, &after[i]);
        if (!new.partners[i])
            differ_add(differ, after[i].name, NULL, after[i].expects, STRICTNESS_STRICTER);
    }
}
