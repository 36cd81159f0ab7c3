/* A suite declares no columns: each expectation becomes a check of the frame. */
#include "engine/dialects/dialect.h"
#include "engine/dialects/gx.h"
#include "engine/dialects/translate.h"

static bool names_text(const json_t *type)
{
    static const char *const names[] = {"str", "string", "string_types", "object", "O", NULL};
    return dq_json_is_text(type) && is_among(dq_json_text(type), names);
}

/* pandas leaves the dates of a CSV file as text, and such an expectation is about that text. */
static bool expects_text(const json_t *expectation)
{
    const json_t *kwargs = dq_json_member(expectation, "kwargs");
    const json_t *types = dq_json_member(kwargs, "type_list");
    const char *type = gx_type(expectation);
    bool found = names_text(dq_json_member(kwargs, "type_"));
    for (size_t i = 0; i < json_array_size(types); i++)
        found = found || names_text(json_array_get(types, i));
    return found || strstr(type, "_match_") || strstr(type, "_lengths_");
}

static dq_status add_times_as_text(json_t *expectations, json_t *native, struct dq_error *err)
{
    struct arena arena = {0};
    json_t *seen = arena_keep(&arena, json_object()), *names = arena_keep(&arena, json_array());
    dq_status rc = seen && names ? DQ_OK : dq_no_memory(err);
    for (size_t i = 0; rc == DQ_OK && i < json_array_size(expectations); i++) {
        const char *column = gx_column(json_array_get(expectations, i));
        if (!column || json_object_get(seen, column) ||
            !expects_text(json_array_get(expectations, i)))
            continue;
        rc = dq_json_put(seen, column, json_true(), err);
        if (rc == DQ_OK)
            rc = dq_json_push(names, json_string(column), err);
    }
    if (rc == DQ_OK && json_array_size(names) > 0)
        rc = dq_json_put(native, "times_as_text", json_incref(names), err);
    arena_free(&arena);
    return rc;
}

static dq_status add_checks(const json_t *document, json_t *checks, struct dq_error *err)
{
    const struct gx_suite suite = {
        .version = either_member(dq_json_member(document, "meta"), "great_expectations_version",
                                 "great_expectations.__version__"),
        .parameters = either_member(document, "suite_parameters", "evaluation_parameters"),
    };
    json_t *expectations = dq_json_member(document, "expectations"), *expectation = NULL;
    size_t i = 0;
    if (!json_is_array(expectations))
        return dq_fail(err, "'expectations' must be a list");
    json_array_foreach (expectations, i, expectation) {
        json_t *check = NULL;
        dq_status rc = gx_translate_expectation(&suite, expectation, &check, err);
        if (rc != DQ_OK) {
            dq_error_prefix(err, "expectations[%zu]", i);
            return rc;
        }
        DQ_TRY(dq_json_push(checks, check, err));
    }
    return DQ_OK;
}

static dq_status translate(const json_t *document, json_t **native, struct dq_error *err)
{
    json_t *notes = dq_json_member(document, "notes");
    *native = json_pack("{ss sO* sO* sb s[]}", "library", "great_expectations", "name",
                        either_member(document, "name", "expectation_suite_name"), "description",
                        dq_json_is_text(notes) ? notes : NULL, "nan_is_null", true, "checks");
    if (!*native)
        return dq_no_memory(err);
    dq_status rc = add_checks(document, dq_json_member(*native, "checks"), err);
    if (rc == DQ_OK)
        rc = add_times_as_text(dq_json_member(document, "expectations"), *native, err);
    if (rc != DQ_OK) {
        json_decref(*native);
        *native = NULL;
    }
    return rc;
}

static bool recognises(const json_t *document)
{
    return json_object_get(document, "expectations") != NULL;
}

const struct dialect gx_dialect = {
    .name = "great-expectations",
    .recognises = recognises,
    .translate = translate,
};
