/* The checks of a pandera schema file, in each of its three layouts:
 *
 *     "greater_than": 0                                       a key of the column
 *     "checks": {"greater_than": 0}                           the oldest
 *     "checks": [{"min_value": 0, "options": {"check_name": "greater_than"}}] */
#include "engine/dialects/pandera.h"

#include "engine/dialects/pandera_check.h"
#include "engine/dialects/translate.h"

#define ONLY_A_NAME "the schema holds only its name; its code is in Python"

static const char *const check_options[] = {
    "check_name", "ignore_na", "raise_warning", "n_failure_cases", "groupby", "groups",
    "error",      "name",      "title",         "description",     NULL,
};

/* One check in any layout. */
struct written {
    const char *name;
    json_t *arguments, *options;
};

/* Files hold a duration as a count of nanoseconds. */
static json_t *native_value(const struct pandera_site *site, json_t *value)
{
    if (!site->type || site->type->id != TYPE_DURATION || !json_is_integer(value))
        return json_incref(value);
    struct buffer text = {0};
    format_duration(&text, json_integer_value(value), UNIT_NANO);
    return dq_json_from_buffer(&text);
}

static dq_status add_argument(const struct pandera_site *site, const char *param, json_t *value,
                              json_t *check, struct dq_error *err)
{
    if (json_is_null(value))
        return DQ_OK;
    if (!json_is_array(value))
        return dq_json_put(check, param, native_value(site, value), err);
    json_t *values = json_array(), *item = NULL;
    size_t i = 0;
    DQ_TRY(dq_json_put(check, param, values, err));
    json_array_foreach (value, i, item)
        DQ_TRY(dq_json_push(values, native_value(site, item), err));
    return DQ_OK;
}

static dq_status add_arguments(const struct pandera_site *site, const struct pandera_check *known,
                               json_t *arguments, json_t *check, struct dq_error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (arguments, key, value) {
        /* polars files, and the short layouts, call a lone argument `value`. */
        const char *param = strcmp(key, "value") == 0 ? known->params[0] : key;
        if (!is_among(param, known->params)) {
            struct nearest nearest = {.typed = key};
            nearest_offer_all(&nearest, known->params);
            nearest_offer_all(&nearest, check_options);
            return nearest_fail(&nearest, "parameter", err);
        }
        DQ_TRY(add_argument(site, param, value, check, err));
    }
    if (known->arguments == PANDERA_LENGTH && json_object_size(check) == 1)
        return dq_fail(err, "give a length, or min_value or max_value");
    if (known->arguments != PANDERA_REGEX)
        return DQ_OK;
    bool ascii = site->type && site->type->ascii_patterns;
    const char *syntax = site->polars ? "rust" : ascii ? "ascii" : "python";
    return dq_json_put(check, "syntax", json_string(syntax), err);
}

static dq_status add_options(const struct pandera_site *site, const struct pandera_check *known,
                             const json_t *options, json_t *check, struct dq_error *err)
{
    bool ignore_na = true, raise_warning = false;
    DQ_TRY(translate_flag(options, "ignore_na", &ignore_na, err));
    DQ_TRY(translate_flag(options, "raise_warning", &raise_warning, err));
    if (!ignore_na && strcmp(known->name, "unique_values_eq") != 0) {
        bool masked = site->type && site->type->masks_nulls && known->arguments == PANDERA_VALUE;
        bool passes = known->is_negative && !site->polars && !masked;
        DQ_TRY(dq_json_put(check, "nulls", json_string(passes ? "pass" : "fail"), err));
    }
    if (raise_warning)
        DQ_TRY(dq_json_put(check, "severity", json_string("warn"), err));
    if (!site->type)
        DQ_TRY(dq_json_put(check, "each_column", json_true(), err));
    json_t *error = dq_json_member(options, "error");
    if (error)
        DQ_TRY(dq_json_put(check, "meta", json_pack("{sO}", "error", error), err));
    return translate_copy(check, options, "description", err);
}

static dq_status add_skipped(const char *name, const char *reason, json_t *checks,
                             struct dq_error *err)
{
    return dq_json_push(checks, json_pack("{ss ss}", "name", name, "skip", reason), err);
}

static const char *reason_to_skip(const struct pandera_site *site, const struct written *written,
                                  const struct pandera_check *known)
{
    if (!known)
        return ONLY_A_NAME;
    if (dq_json_member(written->options, "groupby"))
        return "a check with groupby is given its groups by Python code";
    if (!site->type && strcmp(known->name, "unique_values_eq") == 0)
        return "pandera runs it on a column only";
    return NULL;
}

static dq_status add_check(const struct pandera_site *site, const struct written *written,
                           json_t *checks, struct dq_error *err)
{
    const struct pandera_check *known = pandera_check_find(bytes_of(written->name));
    const char *reason = reason_to_skip(site, written, known);
    if (reason)
        return add_skipped(written->name, reason, checks, err);
    json_t *check = json_pack("{ss}", "rule", known->name);
    DQ_TRY(dq_json_push(checks, check, err));
    DQ_TRY(translate_known_keys(written->options, check_options, err));
    DQ_TRY(add_arguments(site, known, written->arguments, check, err));
    return add_options(site, known, written->options, check, err);
}

/* Options stand under "options", or beside the arguments. */
static dq_status split_options(json_t *given, struct written *written, struct dq_error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    if (!json_is_object(given))
        return dq_json_put(written->arguments, "value", json_incref(given), err);
    json_object_foreach (given, key, value) {
        json_t *into = is_among(key, check_options) ? written->options : written->arguments;
        if (strcmp(key, "options") != 0)
            DQ_TRY(dq_json_put(into, key, json_incref(value), err));
    }
    json_t *options = dq_json_member(given, "options");
    if (options && !json_is_object(options))
        return dq_fail(err, "'options' must be a mapping");
    json_object_foreach (options, key, value)
        DQ_TRY(dq_json_put(written->options, key, json_incref(value), err));
    return DQ_OK;
}

/* `also_known` are the other names that could have been meant. */
static dq_status translate_check(const struct pandera_site *site, const char *name, json_t *given,
                                 const char *const *also_known, json_t *checks,
                                 struct dq_error *err)
{
    if (!pandera_check_find(bytes_of(name))) {
        struct nearest nearest = {.typed = name};
        for (const struct pandera_check *check = pandera_checks; check->name; check++)
            nearest_offer(&nearest, check->name);
        if (also_known)
            nearest_offer_all(&nearest, also_known);
        if (nearest_is_slip(&nearest))
            return nearest_fail(&nearest, also_known ? "key" : "check", err);
    }
    struct written written = {.name = name,
                              .arguments = arena_keep(site->arena, json_object()),
                              .options = arena_keep(site->arena, json_object())};
    if (!written.arguments || !written.options)
        return dq_no_memory(err);
    dq_status rc = split_options(given, &written, err);
    if (rc == DQ_OK)
        rc = add_check(site, &written, checks, err);
    if (rc != DQ_OK)
        dq_error_prefix(err, "check '%s'", name);
    return rc;
}

dq_status pandera_translate_checks(const struct pandera_site *site, const json_t *owner,
                                   const char *const *options, json_t *checks, struct dq_error *err)
{
    json_t *listed = dq_json_member(owner, "checks"), *given = NULL;
    const char *name = NULL;
    size_t i = 0;
    if (listed && !json_is_array(listed) && !json_is_object(listed))
        return dq_fail(err, "'checks' must be a list or a mapping");
    json_array_foreach (listed, i, given) {
        const json_t *given_options = dq_json_member(given, "options");
        const char *label = dq_json_text(dq_json_member(given_options, "name"));
        name = dq_json_text(dq_json_member(given_options, "check_name"));
        if (!name && !label)
            return dq_fail(err, "check %zu has no options.check_name", i + 1);
        DQ_TRY(name ? translate_check(site, name, given, NULL, checks, err)
                    : add_skipped(label, ONLY_A_NAME, checks, err));
    }
    json_object_foreach (listed, name, given)
        DQ_TRY(translate_check(site, name, given, NULL, checks, err));
    json_object_foreach (options ? (json_t *)owner : NULL, name, given) {
        if (!is_among(name, options))
            DQ_TRY(translate_check(site, name, given, options, checks, err));
    }
    return DQ_OK;
}
