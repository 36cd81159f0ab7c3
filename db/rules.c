/* Each rule is stored once. The runs of one transaction mostly have the same in the same order, so
 * the last at each position is remembered. */
#include "db/bookkeeping.h"

enum { POSITIONS_KNOWN = 1024 };

struct known_rule {
    int64_t id; /* 0 if none is known */
    const char *name, *expects, *column;
    uint64_t hash;
    const json_t *columns;
};

struct known_rules {
    struct known_rule *of_results[POSITIONS_KNOWN], *of_verdicts[POSITIONS_KNOWN];
};

static bool is_same(const struct known_rule *a, const struct known_rule *b)
{
    return a->hash == b->hash && strcmp(a->name, b->name) == 0 &&
           text_equal(a->expects, b->expects) && text_equal(a->column, b->column) &&
           (a->columns == b->columns || json_equal(a->columns, b->columns));
}

static dq_status remember(struct arena *arena, struct known_rule rule, struct known_rule **out,
                          struct dq_error *err)
{
    if (!arena_own_text(arena, &rule.name) || !arena_own_text(arena, &rule.expects) ||
        !arena_own_text(arena, &rule.column) ||
        (rule.columns && !arena_keep(arena, json_incref((json_t *)rule.columns))) ||
        !(*out = ARENA_RAW(arena, struct known_rule, 1)))
        return dq_no_memory(err);
    **out = rule;
    return DQ_OK;
}

/* `insert` takes the values of `select`. Only the first rule at a position is remembered. */
static dq_status number_rule(struct history *history, struct known_rule **known,
                             struct known_rule rule, struct sql select, const char *insert,
                             int64_t *id, struct dq_error *err)
{
    *id = known && *known && is_same(*known, &rule) ? (*known)->id : 0;
    if (*id != 0)
        return DQ_OK;
    DQ_TRY(sql_number(history, select, id, err));
    if (*id == 0) {
        DQ_TRY(sql_run(history, (struct sql){insert, select.values, select.n_values}, err));
        *id = sqlite3_last_insert_rowid(history->db);
    }
    rule.id = *id;
    return known && !*known ? remember(&history->known.arena, rule, known, err) : DQ_OK;
}

/* NULL if nothing can be remembered there. */
static struct known_rules *known_rules(struct history *history, size_t position)
{
    if (!history->known.rules)
        history->known.rules = ARENA_NEW(&history->known.arena, struct known_rules, 1);
    return position < POSITIONS_KNOWN ? history->known.rules : NULL;
}

dq_status stored_rule_of_result(struct history *history, size_t position,
                                const struct rule_result *rule, int64_t *id, struct dq_error *err)
{
    /* The hash stands for the definition, unless an imported rule has none. */
    struct known_rules *known = rule->definition_hash ? known_rules(history, position) : NULL;
    return number_rule(
        history, known ? &known->of_results[position] : NULL,
        (struct known_rule){0, rule->id, rule->expects, rule->column, rule->definition_hash,
                            rule->columns},
        SQL("SELECT id FROM rules WHERE name = ? AND definition_hash = ? AND expects IS ?"
            " AND column_name IS ? AND columns IS ? AND definition IS ?",
            sql_text(rule->id), sql_hash(rule->definition_hash), sql_text(rule->expects),
            sql_text(rule->column), sql_json(rule->columns), sql_json(rule->definition)),
        "INSERT INTO rules VALUES (NULL, ?, ?, ?, ?, ?, ?)", id, err);
}

/* A verdict that outlives a renumbering has a name and a definition that no run had together. */
dq_status stored_rule_of_verdict(struct history *history, size_t position,
                                 const struct verdict *verdict, int64_t *id, struct dq_error *err)
{
    struct known_rules *known = known_rules(history, position);
    return number_rule(
        history, known ? &known->of_verdicts[position] : NULL,
        (struct known_rule){0, verdict->rule, verdict->expects, .hash = verdict->definition},
        SQL("SELECT id FROM rules WHERE name = ? AND definition_hash = ? AND expects IS ?",
            sql_text(verdict->rule), sql_hash(verdict->definition), sql_text(verdict->expects)),
        "INSERT INTO rules (name, definition_hash, expects) VALUES (?, ?, ?)", id, err);
}
