/* The failure reports of dataframely (lines of text) and pandera (JSON), read back. */

#include "engine/dialects/report.h"
#include "engine/workflows/import/readers.h"
#include "model/base/members.h"

static const char rules_heading[] = " rules failed validation";
static const char missing_heading[] = " missing columns for schema ";
static const char dtype_heading[] = " columns with invalid dtype for schema ";

static dq_status mark_failed(struct run *run, const char *column, const char *name, int64_t rows,
                             struct dq_error *err)
{
    const char *id = column ? arena_printf(&run->arena, "%s|%s", column, name) : name;
    if (!id)
        return dq_no_memory(err);
    struct rule_result *rule = run_find_rule(run, id);
    if (!rule)
        DQ_TRY(imported_add_rule(run, column, name, &rule, err));
    rule->status = RULE_FAILED;
    rule->failed = rows;
    rule->reason = NULL;
    return DQ_OK;
}

static bool has_failed(const struct run *run, const char *column, const char *name)
{
    for (size_t i = 0; i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (rule->status == RULE_FAILED && rule->failed == COUNT_UNKNOWN && rule->column &&
            strcmp(rule->column, column) == 0 && strcmp(rule->id + strlen(column) + 1, name) == 0)
            return true;
    }
    return false;
}

/* A report lists every failure, so the other rules passed, if their column could be checked. */
static void pass_the_rest(struct run *run, bool named_only_too)
{
    for (size_t i = 0; i < run->n_rules; i++) {
        struct rule_result *rule = &run->rules[i];
        bool hidden = rule->column && (has_failed(run, rule->column, "missing") ||
                                       has_failed(run, rule->column, "dtype"));
        if (rule->status == RULE_SKIPPED && !hidden &&
            (named_only_too || dq_json_member(rule->definition, "rule"))) {
            rule->status = RULE_PASSED;
            rule->reason = NULL;
        }
    }
}

/* --- dataframely */

/* If `line` is "OPENING name CLOSING...", ends the name in place and returns it. */
static char *cut_between(char *line, const char *opening, const char *closing, char **rest)
{
    char *name = line + strspn(line, " ");
    if (strncmp(name, opening, strlen(opening)) != 0)
        return NULL;
    name += strlen(opening);
    char *end = strstr(name, closing);
    if (!end)
        return NULL;
    *end = '\0';
    *rest = end + strlen(closing);
    return name;
}

/* "1,234 rows" */
static int64_t read_count(const char *text)
{
    int64_t count = 0;
    size_t size = strspn(text, "0123456789,");
    for (size_t i = 0; i < size && size < 19; i++)
        count = text[i] == ',' ? count : count * 10 + (text[i] - '0');
    return count > 0 ? count : COUNT_UNKNOWN;
}

static dq_status read_rule_lines(char *text, const char *heading, struct run *run,
                                 struct dq_error *err)
{
    const char *number = heading;
    while (number > text && strchr("0123456789,", number[-1]))
        number--;
    int64_t announced = read_count(number), listed = 0;
    char *state = NULL, *rest = NULL, *column = NULL, *name = NULL;
    for (char *line = strtok_r(text, "\r\n", &state); line; line = strtok_r(NULL, "\r\n", &state)) {
        if ((name = cut_between(line, "* Column '", "' failed validation for ", &rest))) {
            column = name;
        } else if ((name = cut_between(line, "- '", "' failed for ", &rest))) {
            DQ_TRY(mark_failed(run, column, name, read_count(rest), err));
            listed++;
        }
    }
    if (listed != announced)
        return dq_fail(err, "the report announces %lld failed rules and lists %lld",
                       (long long)announced, (long long)listed);
    pass_the_rest(run, true);
    return DQ_OK;
}

/* dataframely stops at these faults, so no other rule ran. */
static dq_status read_structure(const char *heading, bool missing, struct run *run,
                                struct dq_error *err)
{
    const json_t *columns = dq_json_member(run->schema, "columns");
    const char *list = strstr(heading, "':");
    for (size_t i = 0; list && i < json_array_size(columns); i++) {
        const char *name = member_text(json_array_get(columns, i), "name");
        const char *mention = arena_printf(&run->arena, missing ? " '%s'" : "- '%s', got", name);
        if (!mention)
            return dq_no_memory(err);
        if (strstr(list, mention))
            DQ_TRY(mark_failed(run, name, missing ? "missing" : "dtype", COUNT_UNKNOWN, err));
    }
    return DQ_OK;
}

/* --- pandera */

/* Where its JSON starts, or NULL. */
static const char *pandera_json(const char *text)
{
    for (const char *brace = text; (brace = strchr(brace, '{')); brace++) {
        const char *key = brace + 1 + strspn(brace + 1, " \t\r\n");
        if (strncmp(key, "\"SCHEMA\"", strlen("\"SCHEMA\"")) == 0 ||
            strncmp(key, "\"DATA\"", strlen("\"DATA\"")) == 0)
            return brace;
    }
    return NULL;
}

/* The name, within its column, of the rule that pandera calls `check`; NULL if none is. */
static const char *find_check(const struct run *run, const char *column, const char *check)
{
    const char *found = NULL;
    struct buffer spelled = {0};
    for (size_t i = 0; !found && i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (column ? !rule->column || strcmp(rule->column, column) != 0 : rule->column != NULL)
            continue;
        spelled.size = 0;
        report_pandera_check(&spelled, run, rule);
        if (strcmp(buffer_text(&spelled), check) == 0)
            found = rule->id + (column ? strlen(column) + 1 : 0);
    }
    buffer_free(&spelled);
    return found;
}

static bool declares(const struct run *run, const char *column)
{
    for (size_t i = 0; column && i < run->n_rules; i++) {
        if (run->rules[i].column && strcmp(run->rules[i].column, column) == 0)
            return true;
    }
    return false;
}

/* For a check of the frame, pandera's "column" is the schema's name. */
static dq_status read_pandera_failure(const json_t *failure, struct run *run, bool *all_known,
                                      struct dq_error *err)
{
    const char *check = member_text(failure, "check"), *column = member_text(failure, "column");
    if (!check)
        return dq_fail(err, "a failure names no check");
    if (!declares(run, column) &&
        json_equal(dq_json_member(failure, "column"), dq_json_member(failure, "schema")))
        column = NULL;
    const char *name = find_check(run, column, check);
    if (!name && (strncmp(check, "dtype(", strlen("dtype(")) == 0 ||
                  strncmp(check, "coerce_dtype(", strlen("coerce_dtype(")) == 0))
        name = "dtype";
    *all_known &= name != NULL;
    return mark_failed(run, column, name ? name : check, COUNT_UNKNOWN, err);
}

/* {"SCHEMA" or "DATA": {REASON: [failure, ...]}} */
static dq_status read_pandera_failures(const json_t *json, struct run *run, bool *all_known,
                                       struct dq_error *err)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        DQ_TRY(read_pandera_failure(json_array_get(json, i), run, all_known, err));
    const char *key = NULL;
    json_t *inner = NULL;
    json_object_foreach ((json_t *)json, key, inner) {
        DQ_TRY(read_pandera_failures(inner, run, all_known, err));
    }
    return DQ_OK;
}

static dq_status read_pandera(const char *start, struct run *run, struct dq_error *err)
{
    const char *end = strrchr(start, '}');
    json_t *json = NULL;
    DQ_TRY(dq_json_parse((struct bytes){start, end ? (size_t)(end + 1 - start) : strlen(start)},
                         &json, err));
    /* A failure that matches no rule may be any of the checks that are known only by name. */
    bool all_known = true;
    dq_status rc = read_pandera_failures(json, run, &all_known, err);
    json_decref(json);
    pass_the_rest(run, all_known);
    return rc;
}

bool is_failure_report(const char *text)
{
    return pandera_json(text) || strstr(text, rules_heading) || strstr(text, missing_heading) ||
           strstr(text, dtype_heading);
}

dq_status read_failure_report(const char *text, struct run *run, struct dq_error *err)
{
    char *lines = arena_strdup(&run->arena, text);
    run->report = dq_json_text(arena_keep(&run->arena, dq_json_from_text(text)));
    if (!lines || !run->report)
        return dq_no_memory(err);
    const char *missing = strstr(text, missing_heading), *mistyped = strstr(text, dtype_heading);
    if (pandera_json(text))
        DQ_TRY(read_pandera(pandera_json(text), run, err));
    else if (missing || mistyped)
        DQ_TRY(read_structure(missing ? missing : mistyped, missing != NULL, run, err));
    else
        DQ_TRY(read_rule_lines(lines, strstr(lines, rules_heading), run, err));
    run_settle(run);
    return run->status == RUN_FAILED
               ? DQ_OK
               : dq_fail(err, "the report names no rule or column of the schema");
}
