/* Compiling an expression, and what can be asked of it. */
#include <stdlib.h>

#include "engine/expr/bind.h"
#include "engine/expr/regex.h"

static dq_status compile(struct expr *expr, const char *text, const struct syntax *syntax,
                         const struct expr_scope *scope, struct dq_error *err)
{
    /* A place in a rule's template means nothing to the rule's user. */
    bool is_template = scope->n_bindings > 0 && strchr(text, '{');
    struct binder binder = {.arena = &expr->arena,
                            .scope = scope,
                            .whole = expr,
                            .part = expr,
                            .evaluator = evaluator_new(),
                            .err = err,
                            .text = is_template ? NULL : text};
    dq_status rc = binder.evaluator ? bind_syntax(&binder, syntax, &expr->root) : dq_no_memory(err);
    if (rc == DQ_OK)
        rc = share_dictionary_work(&binder, &expr->root);
    evaluator_free(binder.evaluator);
    return rc;
}

static bool is_comparison(const struct syntax *syntax)
{
    return syntax->kind == SYNTAX_CALL &&
           (strchr("=!<>", *syntax->text) || strcmp(syntax->text, "BETWEEN") == 0);
}

static const struct syntax *first_aggregate(const struct syntax *syntax)
{
    const struct function *function =
        syntax->kind == SYNTAX_CALL ? function_named(syntax->text) : NULL;
    const struct syntax *found = function && function->is_aggregate ? syntax : NULL;
    for (size_t i = 0; !found && i < syntax->n_args; i++)
        found = first_aggregate(syntax->args[i]);
    return found;
}

static const struct syntax *first_compared(const struct syntax *syntax)
{
    if (syntax->kind != SYNTAX_CALL || first_aggregate(syntax) == syntax)
        return NULL;
    const struct syntax *found = NULL;
    for (size_t i = 0; !found && i < syntax->n_args; i++) {
        const struct syntax *arg = syntax->args[i];
        found = !is_comparison(syntax) ? first_compared(arg) : first_aggregate(arg) ? arg : NULL;
    }
    return found;
}

static dq_status compile_part(const char *text, const struct expr_scope *scope, bool observed,
                              struct expr **out, struct dq_error *err)
{
    struct expr *expr = calloc(1, sizeof *expr);
    const struct syntax *syntax = NULL;
    struct arena tree = {0};
    dq_status rc = expr ? syntax_parse(&expr->arena, &tree, text, &syntax, err) : dq_no_memory(err);
    if (rc == DQ_OK && observed)
        syntax = first_compared(syntax) ? first_compared(syntax) : first_aggregate(syntax);
    if (rc == DQ_OK && syntax)
        rc = compile(expr, text, syntax, scope, err);
    *out = rc == DQ_OK && syntax ? expr : NULL;
    if (!*out)
        expr_free(expr);
    arena_free(&tree);
    return rc;
}

dq_status expr_compile(const char *text, const struct expr_scope *scope, struct expr **out,
                       struct dq_error *err)
{
    return compile_part(text, scope, false, out, err);
}

dq_status expr_compile_observed(const char *text, const struct expr_scope *scope, struct expr **out,
                                struct dq_error *err)
{
    return compile_part(text, scope, true, out, err);
}

void expr_free(struct expr *expr)
{
    if (!expr)
        return;
    for (size_t i = 0; i < expr->parts.size / sizeof(struct expr *); i++)
        buffer_free(&((struct expr **)expr->parts.data)[i]->columns);
    for (size_t i = 0; i < expr->regexes.size / sizeof(struct regex *); i++)
        regex_free(((struct regex **)expr->regexes.data)[i]);
    buffer_free(&expr->parts);
    buffer_free(&expr->regexes);
    buffer_free(&expr->aggregates);
    buffer_free(&expr->columns);
    arena_free(&expr->arena);
    free(expr);
}

static bool node_equal(const struct node *a, const struct node *b)
{
    bool same = a->kind == b->kind && type_equal(&a->type, &b->type) && a->index == b->index &&
                a->n_args == b->n_args;
    if (same && a->constant)
        same = rows_compare(a->constant, 0, b->constant, 0) == 0;
    else
        same = same && a->function == b->function && a->kernel == b->kernel &&
               a->scalar == b->scalar && a->variant == b->variant;
    for (size_t i = 0; same && i < a->n_args; i++)
        same = node_equal(a->args[i], b->args[i]);
    return same;
}

bool expr_equal(const struct expr *a, const struct expr *b)
{
    return a && b ? node_equal(a->root, b->root) : a == b;
}

const struct type *expr_type(const struct expr *expr)
{
    return &expr->root->type;
}

size_t expr_columns(const struct expr *expr, const size_t **positions)
{
    *positions = (const size_t *)expr->columns.data;
    return expr->columns.size / sizeof(size_t);
}

void expr_mark_columns(const struct expr *expr, bool *used)
{
    const size_t *positions = NULL;
    for (size_t i = expr_columns(expr, &positions); i-- > 0;)
        used[positions[i]] = true;
}

bool expr_reads_rows(const struct expr *expr)
{
    return expr->reads_rows;
}

bool expr_reads_clock(const struct expr *expr)
{
    return expr->reads_clock;
}

bool expr_uses_row_number(const struct expr *expr)
{
    return expr->uses_row_number;
}

size_t expr_aggregates(const struct expr *expr, const struct expr_aggregate **aggregates)
{
    *aggregates = (const struct expr_aggregate *)expr->aggregates.data;
    return expr->aggregates.size / sizeof(struct expr_aggregate);
}
