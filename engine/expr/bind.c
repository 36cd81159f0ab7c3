/* Giving names their meaning: columns, variables, parameters and functions. */
#include "engine/expr/bind.h"

#include <ctype.h>

#include "model/base/nearest.h"

enum { BIND_DEPTH_LIMIT = 2 * SYNTAX_DEPTH_LIMIT, STEP_LIMIT = 500000 };

static dq_status note_column(struct binder *binder, struct expr *expr, size_t position)
{
    const size_t *positions = NULL;
    for (size_t i = expr_columns(expr, &positions); i-- > 0;) {
        if (positions[i] == position)
            return DQ_OK;
    }
    buffer_append(&expr->columns, &position, sizeof position);
    return buffer_status(&expr->columns, binder->err);
}

/* `scope->n_columns` if there is none. */
static size_t find_column(const struct expr_scope *scope, const char *name)
{
    if (scope->positions) {
        const json_t *position = json_object_get(scope->positions, name);
        return position ? (size_t)json_integer_value(position) : scope->n_columns;
    }
    size_t i = 0;
    while (i < scope->n_columns && strcmp(scope->columns[i].name, name) != 0)
        i++;
    return i;
}

static dq_status refuse_column(struct binder *binder, const char *name)
{
    struct nearest nearest = {.typed = name};
    for (const struct variable *variable = binder->variables; variable; variable = variable->outer)
        nearest_offer(&nearest, variable->name);
    for (size_t i = 0; i < binder->scope->n_columns; i++)
        nearest_offer(&nearest, binder->scope->columns[i].name);
    return nearest_fail(&nearest, "column", binder->err);
}

static dq_status bind_column(struct binder *binder, const char *name, struct node **out)
{
    const struct expr_scope *scope = binder->scope;
    size_t position = find_column(scope, name);
    binder->part->reads_rows = true;
    if (position >= scope->n_columns)
        return scope->open ? build_leaf(binder, NODE_COLUMN, plain_type(TYPE_ANY), out)
                           : refuse_column(binder, name);
    DQ_TRY(note_column(binder, binder->part, position));
    DQ_TRY(note_column(binder, binder->whole, position));
    struct type type = scope->columns[position].type;
    if (type.id == TYPE_NULL)
        return build_constant(binder, &type, NULL, out);
    if (type.id != TYPE_INTEGER)
        DQ_TRY(type_concrete(binder->arena, &scope->columns[position].type, &type, binder->err));
    DQ_TRY(build_leaf(binder, NODE_COLUMN, &type, out));
    (*out)->index = (*out)->reads = position;
    return DQ_OK;
}

static dq_status bind_name(struct binder *binder, const char *name, struct node **out)
{
    const struct variable *variable = binder->variables;
    while (variable && strcmp(variable->name, name) != 0)
        variable = variable->outer;
    if (!variable)
        return bind_column(binder, name, out);
    if (variable->type->id == TYPE_NULL)
        return build_constant(binder, variable->type, NULL, out);
    DQ_TRY(build_leaf(binder, NODE_VARIABLE, variable->type, out));
    (*out)->index = variable->level;
    return DQ_OK;
}

/* Binds another text than the expression's own, whose places are therefore of no use. */
static dq_status bind_text(struct binder *binder, const char *text, struct node **out)
{
    const struct syntax *syntax = NULL;
    const char *outer = binder->text;
    struct arena tree = {0};
    dq_status rc = syntax_parse(binder->arena, &tree, text, &syntax, binder->err);
    binder->text = NULL;
    if (rc == DQ_OK)
        rc = bind_syntax(binder, syntax, out);
    binder->text = outer;
    arena_free(&tree);
    return rc;
}

dq_status bind_meaning(struct binder *binder, const char *text, struct node *const *args,
                       struct node **out)
{
    struct node *const *outer = binder->macro_args;
    binder->macro_args = args;
    struct node *meant = NULL; /* `out` may be one of `args` */
    dq_status rc = bind_text(binder, text, &meant);
    binder->macro_args = outer;
    *out = meant;
    return rc;
}

static const struct expr_binding *find_binding(const struct binder *binder,
                                               const struct syntax *syntax)
{
    const struct expr_scope *scope = binder->scope;
    for (size_t i = 0; syntax->kind == SYNTAX_PARAMETER && i < scope->n_bindings; i++) {
        if (!binder->macro_args && strcmp(scope->bindings[i].name, syntax->text) == 0)
            return &scope->bindings[i];
    }
    return NULL;
}

static dq_status bind_named(struct binder *binder, const struct expr_binding *binding,
                            const json_t *value, struct node **out)
{
    if (!dq_json_is_text(value))
        return dq_fail(binder->err, "{%s} must be %s", binding->name,
                       binding->kind == BIND_COLUMNS ? "a column's name here" : "an expression");
    return (binding->kind == BIND_COLUMNS ? bind_column : bind_text)(binder, dq_json_text(value),
                                                                     out);
}

static dq_status bind_parameter(struct binder *binder, const struct syntax *syntax,
                                struct node **out)
{
    if (binder->macro_args) {
        *out = binder->macro_args[*syntax->text - '1'];
        return DQ_OK;
    }
    const struct expr_binding *binding = find_binding(binder, syntax);
    if (!binding) {
        struct nearest nearest = {.typed = syntax->text};
        for (size_t i = 0; i < binder->scope->n_bindings; i++)
            nearest_offer(&nearest, binder->scope->bindings[i].name);
        return nearest_fail(&nearest, "parameter", binder->err);
    }
    if (binding->kind == BIND_VALUE || !binding->value || json_is_null(binding->value))
        return build_json(binder, binding->value, out);
    return bind_named(binder, binding, binding->value, out);
}

static dq_status bind_lambda(struct binder *binder, const struct syntax *lambda,
                             const struct node *list, struct node **out)
{
    if (lambda->kind != SYNTAX_LAMBDA)
        return dq_fail(binder->err, "expected a lambda, such as x -> x > 0");
    const struct variable *outer = binder->variables;
    struct variable variable = {lambda->text, element_type(&list->type),
                                outer ? outer->level + 1 : 1, outer};
    binder->variables = &variable;
    dq_status rc = bind_syntax(binder, lambda->args[0], out);
    binder->variables = outer;
    return rc;
}

/* The binding of an argument that is a list of columns, or NULL. */
static const struct expr_binding *spread_binding(const struct binder *binder,
                                                 const struct syntax *syntax)
{
    const struct expr_binding *binding = find_binding(binder, syntax);
    return binding && binding->kind == BIND_COLUMNS && json_is_array(binding->value) ? binding
                                                                                     : NULL;
}

static dq_status bind_argument(struct binder *binder, const struct syntax *arg, struct node *call)
{
    const struct expr_binding *spread = spread_binding(binder, arg);
    for (size_t i = 0; spread && i < json_array_size(spread->value); i++)
        DQ_TRY(bind_named(binder, spread, json_array_get(spread->value, i),
                          &call->args[call->n_args++]));
    if (spread)
        return DQ_OK;
    if (call->n_args == 1 && call->function->takes[1] == LAMBDA)
        return bind_lambda(binder, arg, call->args[0], &call->args[call->n_args++]);
    return bind_syntax(binder, arg, &call->args[call->n_args++]);
}

static bool is_known_to_be(const struct node *node, bool truth)
{
    return node->constant && node->type.id == TYPE_BOOLEAN && !node_is_null(node) &&
           node->constant->booleans[0] == truth;
}

/* Whether the arguments so far make the next one needless. */
static bool rules_out_next(const struct node *call, bool *rules_out_rest)
{
    const struct function *function = call->function;
    size_t count = call->n_args;
    if (function->skips == SKIPS_AFTER_VARIANT && count > 0)
        *rules_out_rest |= is_known_to_be(call->args[count - 1], function->variant);
    if (function->skips != SKIPS_BRANCHES || count == 0)
        return *rules_out_rest;
    if (count % 2 == 0)
        return *rules_out_rest |= is_known_to_be(call->args[count - 2], true);
    const struct node *condition = call->args[count - 1];
    return *rules_out_rest || node_is_null(condition) || is_known_to_be(condition, false);
}

static dq_status refuse_function(struct binder *binder, const char *name)
{
    struct nearest nearest = {.typed = name};
    for (const struct function *const *family = function_families; *family; family++) {
        for (const struct function *function = *family; function->name; function++) {
            if (islower((uint8_t)*function->name))
                nearest_offer(&nearest, function->name);
        }
    }
    return nearest_fail(&nearest, "function", binder->err);
}

static dq_status bind_call(struct binder *binder, const struct syntax *syntax, struct node **out)
{
    const struct function *function = function_named(syntax->text);
    if (!function)
        return refuse_function(binder, syntax->text);
    if (function->is_aggregate)
        return bind_aggregate(binder, syntax, function, out);
    if (syntax->filter)
        return dq_fail(binder->err, "FILTER belongs after an aggregate, and %s is none",
                       syntax->text);
    size_t room = syntax->n_args;
    for (size_t i = 0; i < syntax->n_args; i++) {
        const struct expr_binding *spread = spread_binding(binder, syntax->args[i]);
        room += spread ? json_array_size(spread->value) : 0;
    }
    struct node *call = *out = ARENA_NEW(binder->arena, struct node, 1);
    if (!call || !(call->args = ARENA_NEW(binder->arena, struct node *, room)))
        return dq_no_memory(binder->err);
    call->function = function;
    call->data = syntax->type;
    bool rules_out_rest = false;
    for (size_t i = 0; i < syntax->n_args; i++)
        DQ_TRY(rules_out_next(call, &rules_out_rest)
                   ? build_json(binder, NULL, &call->args[call->n_args++])
                   : bind_argument(binder, syntax->args[i], call));
    return build_node(binder, call);
}

static dq_status bind_kind(struct binder *binder, const struct syntax *syntax, struct node **out)
{
    const char *text = syntax->text;
    switch (syntax->kind) {
    case SYNTAX_NUMBER:
        return build_number(binder, bytes_of(text), out);
    case SYNTAX_TEXT:
        return build_constant(binder, plain_type(TYPE_STRING),
                              &(union value){.text = bytes_of(text)}, out);
    case SYNTAX_KEYWORD:
        return build_json(binder, *text == 'N' ? NULL : json_boolean(*text == 'T'), out);
    case SYNTAX_NAME:
        return bind_name(binder, text, out);
    case SYNTAX_PARAMETER:
        return bind_parameter(binder, syntax, out);
    case SYNTAX_CALL:
        return bind_call(binder, syntax, out);
    default:
        return dq_fail(binder->err, "a lambda belongs in a function such as list_all");
    }
}

dq_status bind_syntax(struct binder *binder, const struct syntax *syntax, struct node **out)
{
    if (binder->depth == BIND_DEPTH_LIMIT || ++binder->steps > STEP_LIMIT)
        return dq_fail(binder->err,
                       "the expression is too large once its parameters are filled in");
    binder->depth++;
    dq_status rc = bind_kind(binder, syntax, out);
    binder->depth--;
    if (rc == DQ_INVALID && binder->text && !binder->located) {
        syntax_locate_error(binder->text, syntax->at, binder->err);
        binder->located = true;
    }
    return rc;
}
