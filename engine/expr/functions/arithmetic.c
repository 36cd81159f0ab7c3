/* Arithmetic on numbers and times. The variant is the operator. */
#include <math.h>

#include "engine/expr/bind.h"
#include "engine/expr/evaluate.h"

enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, FLOOR_DIVIDE, MODULO };

/* --- Loops that cannot fail */

#define EACH_ROW(result)                                                                           \
    for (size_t i = 0; i < rows; i++)                                                              \
    out[i] = (result)
#define LEFT (left_varies ? a[i] : a[0])
#define RIGHT (right_varies ? b[i] : b[0])

static dq_status run_reals(struct call *call)
{
    const double *a = call->args[0].reals, *b = call->args[1].reals;
    bool left_varies = call->args[0].length != 1, right_varies = call->args[1].length != 1;
    size_t rows = call->rows;
    int operation = call->node->variant;
    double *restrict out = call_values(call);
    if (!out)
        return dq_no_memory(call->err);
    if (operation == ADD)
        EACH_ROW(LEFT + RIGHT);
    else if (operation == SUBTRACT)
        EACH_ROW(LEFT - RIGHT);
    else if (operation == MULTIPLY)
        EACH_ROW(LEFT * RIGHT);
    else if (operation == DIVIDE)
        EACH_ROW(LEFT / RIGHT);
    else if (operation == FLOOR_DIVIDE)
        EACH_ROW(floor(LEFT / RIGHT));
    else
        EACH_ROW(LEFT - RIGHT * floor(LEFT / RIGHT));
    if (call->out->type->id == TYPE_FLOAT32)
        EACH_ROW((float)out[i]);
    return DQ_OK;
}

/* For operands too narrow to overflow. It is unsigned because null rows may hold anything. */
static dq_status run_narrow(struct call *call)
{
    const uint64_t *a = call->args[0].values, *b = call->args[1].values;
    bool left_varies = call->args[0].length != 1, right_varies = call->args[1].length != 1;
    size_t rows = call->rows;
    uint64_t *restrict out = call_values(call);
    if (!out)
        return dq_no_memory(call->err);
    if (call->node->variant == ADD)
        EACH_ROW(LEFT + RIGHT);
    else if (call->node->variant == SUBTRACT)
        EACH_ROW(LEFT - RIGHT);
    else
        EACH_ROW(LEFT * RIGHT);
    return DQ_OK;
}

/* --- Exact arithmetic, on operands and results of either 64 or 128 bits */

enum outcome { NO_RESULT, RESULT, OVERFLOW };

static inline enum outcome divide_exactly(int operation, wide_int a, wide_int b, wide_int *out)
{
    if (b == 0)
        return NO_RESULT;
    if (b == -1)
        return __builtin_sub_overflow(0, operation == MODULO ? 0 : a, out) ? OVERFLOW : RESULT;
    wide_int quotient = a == (int64_t)a && b == (int64_t)b ? (int64_t)a / (int64_t)b : a / b;
    wide_int rest = a - quotient * b;
    bool rounded_up = rest != 0 && (rest < 0) != (b < 0);
    *out = operation == MODULO ? rest + (rounded_up ? b : 0) : quotient - rounded_up;
    return RESULT;
}

static inline enum outcome operate(int operation, wide_int a, wide_int b, wide_int *out)
{
    if (operation > MULTIPLY)
        return divide_exactly(operation, a, b, out);
    bool overflows = operation == ADD        ? __builtin_add_overflow(a, b, out)
                     : operation == SUBTRACT ? __builtin_sub_overflow(a, b, out)
                                             : __builtin_mul_overflow(a, b, out);
    return overflows ? OVERFLOW : RESULT;
}

/* Decimals mostly fit 64 bits, and a sum or a product of two then cannot overflow 128. False if
 * some do not fit. */
static bool run_on_halves(const struct call *call, wide_int *restrict out)
{
    const wide_int *a = call->args[0].wides, *b = call->args[1].wides;
    bool left_varies = call->args[0].length != 1, right_varies = call->args[1].length != 1;
    size_t rows = call->rows;
    uint64_t excess = 0;
    for (size_t i = 0; i < rows; i++) {
        wide_int left = (int64_t)LEFT, right = (int64_t)RIGHT;
        excess |= (uint64_t)(((left ^ LEFT) | (right ^ RIGHT)) >> 64);
        out[i] = call->node->variant == MULTIPLY ? left * right
                 : call->node->variant == ADD    ? left + right
                                                 : left - right;
    }
    return excess == 0;
}

static dq_status run_exact(struct call *call)
{
    const struct vector a = call->args[0], b = call->args[1], given = *call->out;
    bool a_is_wide = type_storage(a.type) == STORAGE_WIDE,
         b_is_wide = type_storage(b.type) == STORAGE_WIDE;
    bool is_wide = type_storage(given.type) == STORAGE_WIDE;
    int operation = call->node->variant;
    void *out = call_values(call);
    uint8_t *valid = ARENA_RAW(call->arena, uint8_t, given.length);
    if (!out || !valid)
        return dq_no_memory(call->err);
    if (a_is_wide && b_is_wide && is_wide && operation <= MULTIPLY && run_on_halves(call, out))
        return DQ_OK;
    for (size_t i = 0; i < given.length; i++) {
        size_t j = operand_row(&a, i), k = operand_row(&b, i);
        wide_int result = 0;
        enum outcome outcome = operate(operation, a_is_wide ? a.wides[j] : a.ints[j],
                                       b_is_wide ? b.wides[k] : b.ints[k], &result);
        outcome = !is_wide && result != (int64_t)result ? OVERFLOW : outcome;
        if (is_wide)
            ((wide_int *)out)[i] = result;
        else
            ((int64_t *)out)[i] = (int64_t)result;
        valid[i] = outcome == RESULT && !vector_is_null(&given, i);
        if (outcome == OVERFLOW && !vector_is_null(&given, i))
            DQ_TRY(call_reject(call, i, TOO_LARGE));
    }
    call->out->valid = mask_count(valid, given.length) < given.length ? valid : NULL;
    return DQ_OK;
}

/* --- Typing */

/* How many bits the magnitude of an integer may need. */
static int magnitude_bits(const struct node *node)
{
    wide_int least = 0, greatest = 0;
    type_integer_range(&node->type, &least, &greatest);
    if (node->constant && type_storage(&node->type) == STORAGE_INT)
        least = greatest = node->constant->ints[0];
    wide_uint magnitude = least < 0 ? -(wide_uint)least : (wide_uint)greatest;
    int bits = 0;
    for (; magnitude > 0; magnitude >>= 1)
        bits++;
    return bits;
}

static void type_integers(struct node *node)
{
    int a = magnitude_bits(node->args[0]), b = magnitude_bits(node->args[1]);
    int bits = node->variant == MULTIPLY       ? a + b
               : node->variant == FLOOR_DIVIDE ? a
               : node->variant == MODULO       ? b
                                               : DQ_MAX(a, b) + 1;
    node->type = *plain_type(bits < 64 ? TYPE_INT64 : TYPE_INTEGER);
    node->can_fail = bits > 127;
    if (bits < 64 && node->variant <= MULTIPLY && a < 64 && b < 64)
        node->kernel = run_narrow;
}

static dq_status type_reals(struct binder *binder, struct node *node)
{
    bool single = false, others = false;
    for (size_t i = 0; i < 2; i++) {
        single |= node->args[i]->type.id == TYPE_FLOAT32;
        others |= node->args[i]->type.id != TYPE_FLOAT32 && !node->args[i]->constant;
    }
    node->type = *plain_type(single && !others ? TYPE_FLOAT32 : TYPE_FLOAT64);
    node->kernel = run_reals;
    node->can_fail = false;
    DQ_TRY(coerce(binder, &node->args[0], &node->type));
    return coerce(binder, &node->args[1], &node->type);
}

static dq_status type_numbers(struct binder *binder, struct node *node)
{
    const struct type *a = &node->args[0]->type, *b = &node->args[1]->type;
    int scale =
        node->variant == MULTIPLY ? scale_of(a) + scale_of(b) : DQ_MAX(scale_of(a), scale_of(b));
    if (type_is_float(a) || type_is_float(b) || node->variant == DIVIDE ||
        scale > DECIMAL_MAX_PRECISION)
        return type_reals(binder, node);
    if (type_is_integer(a) && type_is_integer(b)) {
        type_integers(node);
        return DQ_OK;
    }
    struct type decimal = {TYPE_DECIMAL, .precision = DECIMAL_MAX_PRECISION, .scale = scale};
    node->type = node->variant == FLOOR_DIVIDE ? *plain_type(TYPE_INTEGER) : decimal;
    for (size_t i = 0; i < 2 && node->variant != MULTIPLY; i++) {
        if (scale_of(&node->args[i]->type) != scale)
            DQ_TRY(coerce(binder, &node->args[i], &decimal));
    }
    return DQ_OK;
}

/* Two values of one kind of time. */
static dq_status type_like_times(struct binder *binder, struct node *node)
{
    DQ_TRY(unify(binder, node->args, 2, CONVERT_IMPLICIT));
    for (size_t i = 0; i < 2 && node->args[i]->type.id == TYPE_DATE; i++)
        DQ_TRY(coerce(binder, &node->args[i], &(struct type){TYPE_DATETIME, .unit = UNIT_MICRO}));
    const struct type *type = &node->args[0]->type;
    node->type =
        (struct type){TYPE_DURATION, .unit = type->id == TYPE_TIME ? UNIT_NANO : type->unit};
    if (node->variant == FLOOR_DIVIDE)
        node->type = *plain_type(TYPE_INT64);
    return node->variant == DIVIDE ? type_reals(binder, node) : DQ_OK;
}

static dq_status type_shift(struct binder *binder, struct node *node)
{
    const struct type *moment = &node->args[0]->type;
    struct type length = {TYPE_DURATION, .unit = moment->unit ? moment->unit : UNIT_MICRO};
    bool fits = false;
    DQ_TRY(fit_constant(binder, &node->args[1], &length, &fits));
    length.unit = DQ_MAX(length.unit, node->args[1]->type.unit);
    node->type = (struct type){TYPE_DATETIME, .unit = length.unit, .zone = moment->zone};
    DQ_TRY(coerce(binder, &node->args[0], &node->type));
    return coerce(binder, &node->args[1], &length);
}

/* Puts the time first where the order does not matter. */
static void order_operands(struct node *node)
{
    struct node *a = node->args[0], *b = node->args[1];
    bool commutes = node->variant == ADD || node->variant == MULTIPLY;
    if (commutes &&
        (type_has_date(&b->type) || (b->type.id == TYPE_DURATION && type_is_integer(&a->type)))) {
        node->args[0] = b;
        node->args[1] = a;
    }
}

static dq_status prepare_arithmetic(struct binder *binder, struct node *node)
{
    DQ_TRY(coerce_text(binder, &node->args[0], &node->args[1]->type));
    DQ_TRY(coerce_text(binder, &node->args[1], &node->args[0]->type));
    order_operands(node);
    const struct type *a = &node->args[0]->type, *b = &node->args[1]->type;
    int operation = node->variant;
    bool is_sum = operation == ADD || operation == SUBTRACT;
    node->type = *a;
    if (type_is_numeric(a) && type_is_numeric(b))
        return type_numbers(binder, node);
    if ((a->id == TYPE_DURATION && b->id == TYPE_DURATION && operation != MULTIPLY) ||
        (operation == SUBTRACT &&
         ((type_has_date(a) && type_has_date(b)) || (a->id == TYPE_TIME && b->id == TYPE_TIME))))
        return type_like_times(binder, node);
    if (is_sum && type_has_date(a) && b->id == TYPE_DURATION)
        return type_shift(binder, node);
    if (type_is_integer(b) &&
        ((is_sum && a->id == TYPE_DATE) || (operation == MULTIPLY && a->id == TYPE_DURATION)))
        return DQ_OK;
    return dq_fail(binder->err, "%s %s %s has no meaning", type_words(binder, a),
                   node->function->name, type_words(binder, b));
}

static dq_status prepare_negation(struct binder *binder, struct node *node)
{
    if (!type_is_numeric(&node->type) && node->type.id != TYPE_DURATION)
        return refuse_argument(binder, node, 0, "a number or a Duration");
    const struct vector *constant = node->args[0]->constant;
    if (constant && node->type.id == TYPE_INT64 && constant->ints[0] != INT64_MIN)
        return become_constant(binder, node, &node->type,
                               &(union value){.integer = -constant->ints[0]});
    return become_meaning(binder, node, "{1} * -1");
}

#define ARITHMETIC(operation)                                                                      \
    {ANYTHING, ANYTHING}, .kernel = run_exact, .variant = (operation), .can_fail = true,           \
                          .prepare = prepare_arithmetic

const struct function arithmetic_functions[] = {
    {"+", ARITHMETIC(ADD)},
    {"-", ARITHMETIC(SUBTRACT)},
    {"*", ARITHMETIC(MULTIPLY)},
    {"/", ARITHMETIC(DIVIDE)},
    {"//", ARITHMETIC(FLOOR_DIVIDE)},
    {"%", ARITHMETIC(MODULO)},
    {"-x", {ANYTHING}, .prepare = prepare_negation},
    {"row_sum", {NUMBER | REPEATED}, .folds = "+"},
    {0},
};
