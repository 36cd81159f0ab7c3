#include "engine/workflows/infer/key_guess.h"

#include <ctype.h>
#include <strings.h>

enum {
    /* Values that were drawn at random would have met this often, so they miss each other in one
     * table of 20,000. */
    TELLING_REPEATS = 10,
    /* A text's range says nothing of its chances, so it takes this many rows. */
    TELLING_CODES = 50,
    TELLING_LEADING_CODES = 12,
    /* A customer's address is unique in most of a shop's days, so a few of them say little. */
    TELLING_TABLES = 30,
    PAIRED_COLUMNS = 200 /* the first ones; the pairs of more would take long to list */
};

bool is_named_as_key(const char *name)
{
    static const char *const endings[] = {"id", "key", "uuid"};
    for (size_t i = 0; i < DQ_COUNT(endings); i++) {
        if (strlen(name) < strlen(endings[i]))
            continue;
        const char *ending = name + strlen(name) - strlen(endings[i]);
        if (strcasecmp(ending, endings[i]) == 0 &&
            (ending == name || strchr("_ -.", ending[-1]) || (*ending < 'a' && ending[-1] >= 'a')))
            return true;
    }
    return false;
}

/* An amount or a time that was not read as one: $1,200.50, 12:30. */
static bool is_quantity(struct bytes text)
{
    bool has_mark = false;
    for (size_t i = 0; i < text.size; i++) {
        if (isalpha((uint8_t)text.data[i]))
            return false;
        has_mark |= strchr(".,:%$", text.data[i]) != NULL;
    }
    return has_mark;
}

static bool is_code(const struct key_column *column)
{
    return type_is_text(&column->type) && !is_quantity(dq_json_bytes(column->max));
}

/* Times are taken to be on the coarsest beat that suits both ends and has room for all. */
static double room_for_times(const struct key_column *column)
{
    static const int64_t beats[] = {SECONDS_PER_DAY, SECONDS_PER_HOUR, 900, 300, 60, 1};
    struct moment first, last;
    if (!parse_moment(dq_json_bytes(column->min), &first) ||
        !parse_moment(dq_json_bytes(column->max), &last) || first.nanos || last.nanos)
        return 0;
    for (size_t i = 0; i < DQ_COUNT(beats); i++) {
        int64_t span = last.seconds - first.seconds, room = span / beats[i] + 1;
        if (span % beats[i] == 0 && room >= column->distinct)
            return (double)room;
    }
    return 0;
}

/* How many values lie from its least to its greatest; 0 if that is not known. */
static double room_for_values(const struct key_column *column)
{
    if (!column->min || !column->max)
        return 0;
    if (type_has_date(&column->type))
        return room_for_times(column);
    return dq_json_to_double(column->max) - dq_json_to_double(column->min) + 1;
}

static bool can_be_part(const struct key_column *column)
{
    return !column->is_unfit &&
           (is_code(column) || type_is_integer(&column->type) || type_has_date(&column->type));
}

static bool convinces_alone(const struct key_evidence *evidence, size_t position)
{
    const struct key_column *column = &evidence->columns[position];
    double rows = (double)evidence->rows, tables = (double)evidence->tables;
    if (!column->may_be_unique || !can_be_part(column))
        return false;
    if (is_code(column) && position > 0 && tables > 1)
        return tables >= TELLING_TABLES;
    if (is_code(column)) {
        bool leads =
            position == 0 && dq_json_bytes(column->min).size == dq_json_bytes(column->max).size;
        return rows * tables >= (leads ? TELLING_LEADING_CODES : TELLING_CODES);
    }
    double room = room_for_values(column);
    /* Events need not share an instant for years, and then do. Readings fill their beat. */
    if (column->type.id == TYPE_DATETIME && rows < 0.9 * room)
        return false;
    double repeats = room > 0 ? rows * (rows - 1) / 2 / room : 0;
    return repeats >= 0.5 && repeats * tables >= TELLING_REPEATS;
}

/* How many combinations a pair has for each row, or 0 if it would not convince. A column that
 * hardly repeats is told apart by any other. */
static double pair_slack(const struct key_evidence *evidence, size_t a, size_t b)
{
    const struct key_column *left = &evidence->columns[a], *right = &evidence->columns[b];
    if (left->distinct < 2 || right->distinct < 2 || !can_be_part(left) || !can_be_part(right))
        return 0;
    double rows = (double)evidence->rows;
    double left_copies = rows / (double)left->distinct - 1;
    double right_copies = rows / (double)right->distinct - 1;
    double slack = (double)left->distinct * (double)right->distinct / rows;
    return DQ_MIN(left_copies, right_copies) >= 0.25 &&
                   left_copies * right_copies / 2 >= TELLING_REPEATS && slack >= 0.9
               ? slack
               : 0;
}

/* The pairs that are nearest to a full grid come first. */
static void guess_pairs(const struct key_evidence *evidence, struct key_guesses *out)
{
    double slacks[KEY_GUESS_LIMIT + 1] = {0};
    size_t count = DQ_MIN(evidence->n_columns, PAIRED_COLUMNS);
    for (size_t a = 0; a < count; a++) {
        for (size_t b = a + 1; b < count; b++) {
            double slack = pair_slack(evidence, a, b);
            size_t at = out->count;
            while (slack > 0 && at > 0 && slacks[at - 1] > slack)
                at--;
            if (slack == 0 || at == KEY_GUESS_LIMIT)
                continue;
            out->count = DQ_MIN(out->count + 1, KEY_GUESS_LIMIT);
            for (size_t i = out->count - 1; i > at; i--) {
                out->items[i] = out->items[i - 1];
                slacks[i] = slacks[i - 1];
            }
            out->items[at] = (struct key_guess){{a, b}, 2};
            slacks[at] = slack;
        }
    }
}

/* Only the first column with such a name: later ones mostly refer to other tables. */
static size_t find_named(const struct key_evidence *evidence)
{
    for (size_t i = 0; i < evidence->n_columns; i++) {
        const struct key_column *column = &evidence->columns[i];
        if (is_named_as_key(column->name))
            return column->may_be_unique &&
                           (type_is_integer(&column->type) || type_is_text(&column->type))
                       ? i
                       : SIZE_MAX;
    }
    return SIZE_MAX;
}

struct key_guesses keys_guess(const struct key_evidence *evidence)
{
    struct key_guesses out = {0};
    if (evidence->rows < 2)
        return out;
    size_t named = find_named(evidence);
    if (named != SIZE_MAX)
        out.items[out.count++] = (struct key_guess){{named}, 1};
    for (size_t i = 0; i < evidence->n_columns && out.count < KEY_GUESS_LIMIT; i++) {
        if (i != named && convinces_alone(evidence, i))
            out.items[out.count++] = (struct key_guess){{i}, 1};
    }
    guess_pairs(evidence, &out);
    return out;
}

json_t *key_guess_names(const struct key_evidence *evidence, const struct key_guess *guess)
{
    json_t *names = json_array();
    for (size_t i = 0; i < guess->width; i++)
        dq_json_collect(&names, dq_json_from_text(evidence->columns[guess->columns[i]].name));
    return names;
}
