/* Examples of every operator and function. */
#include <ctype.h>

#include "engine/expr/bind.h"
#include "tests/support/expressions.h"

static const struct test_column columns[] = {
    {"i", "Int32", "[-7, 2, null]"},
    {"big", "Int64", "[9223372036854775807, -9223372036854775808, 0]"},
    {"huge", "UInt64", "[18446744073709551615, 0, null]"},
    {"x", "Float64", "[2.5, NaN, null]"},
    {"edge", "Float64", "[-0.0, Infinity, -1.5]"},
    {"single", "Float32", "[0.1, 0.5, null]"},
    {"price", "Decimal(10, 2)", "[19.90, -0.25, null]"},
    {"flag", "Boolean", "[true, false, null]"},
    {"s", "String", "['Größe', '', null]"},
    {"code", "String", "['12', ' a,b ', '2024-02-29']"},
    {"size", "Enum(['s', 'm'])", "['m', 's', null]"},
    {"day", "Date", "['2024-01-31', '2021-01-03', null]"},
    {"clock", "Time", "['10:30:00', '23:59:59.123456789', null]"},
    {"naive", "Datetime('ns')", "['2024-01-31T00:00:00', '1969-12-31T23:59:59.5', null]"},
    {"berlin", "Datetime('ms', 'Europe/Berlin')",
     "['2024-06-30T22:00:00Z', '2024-10-27T01:30:00Z', null]"},
    {"wait", "Duration('ms')", "['7d', '-90m', null]"},
    {"ints", "List(Int64)", "[[3, null, 1, 3], [], null]"},
    {"grid", "List(List(Int8))", "[[[1], [2, -9]], [[5], null], []]"},
    {"point", "Struct({'a': Int64, 'b c': String})", "[{'a': 1, 'b c': 'x'}, {'a': null}, null]"},
    {"pairs", "List(Struct({'k': Int64, 'v': String}))",
     "[[{'k': 1, 'v': 'a'}, {'k': 1, 'v': 'b'}], [{'k': 1}, {'k': 1}], []]"},
    {0},
};

/* A result that starts with a bracket is exact; any other is part of an error's message. */
static const struct example {
    const char *expression, *result;
} examples[] = {
    /* Logic */
    {"flag AND NULL", "[null,false,null]"},
    {"flag OR NULL OR i = 2", "[true,true,null]"},
    {"NOT flag AND i > 0 OR FALSE", "[false,true,null]"},
    {"[flag IS TRUE, flag IS NOT FALSE, flag IS NULL]",
     "[[true,true,false],[false,false,false],[false,true,true]]"},
    {"i IS NOT DISTINCT FROM NULL", "[false,false,true]"},
    {"x IS DISTINCT FROM 2.5", "[false,true,true]"},
    {"i AND flag", "AND takes a condition, not Int32"},
    {"CASE WHEN i < 0 THEN 'low' WHEN flag IS NULL THEN s ELSE size END", "['low','s',null]"},
    {"CASE i WHEN 2 THEN 0.5 WHEN -7 THEN i END", "[-7.0,0.5,null]"},
    {"CASE WHEN i THEN 1 END", "CASE takes a condition"},
    {"if(flag, ints, [9])", "[[3,null,1,3],[9],[9]]"},
    {"iif(flag, ints, [0.5])", "[[3.0,null,1.0,3.0],[0.5],[0.5]]"},
    {"if(flag, ints, ['a'])", "List(Int64) and List(String) do not go together"},
    {"[len(s), instr(s, 'ß'), mod(i, 3)]", "[[5,4,2],[0,0,2],[null,null,null]]"},
    {"day < CURRENT_DATE AND day < current_timestamp", "[true,true,null]"},
    {"CAST(i + 16777224 AS REAL) = 16777217.0", "[true,false,null]"},
    {"if(flag, 1, 'a')", "Int64 and String do not go together"},
    {"coalesce(NULL, i, big)", "[-7,2,0]"},
    {"ifnull(day, '2000-01-01')", "['2024-01-31','2021-01-03','2000-01-01']"},
    {"nullif(s, '')", "['Größe',null,null]"},
    {"[count_nulls(i, s, 1, NULL), count_values(i, code)]", "[[1,2],[1,2],[3,1]]"},
    {"row_number()", "[0,1,2]"},
    {"type_of(berlin) || type_of(i / 2)",
     "['DatetimeFloat64','DatetimeFloat64','DatetimeFloat64']"},

    /* Comparison */
    {"[i < 2, i <= 2, i > -7, i >= 2, i == 2, i <> 2]",
     "[[true,true,false,false,false,true],[false,true,true,true,true,false],[null,null,null,null,"
     "null,null]]"},
    {"[x > 1e308, x = x, x <= edge, 3 < x]",
     "[[false,true,false,false],[true,true,false,true],[null,null,null,null]]"},
    {"edge = 0", "[true,false,false]"},
    {"big > 9223372036854775806.5", "[true,false,false]"},
    {"huge > big", "[true,true,null]"},
    {"huge > 1e-30", "[true,false,null]"},
    {"single = 0.1", "[true,false,null]"},
    {"price BETWEEN -0.249 AND 19.9", "[true,false,null]"},
    {"i NOT BETWEEN 0 AND 5", "[true,false,null]"},
    {"s < 'a' AND size != 'xl'", "[true,true,null]"},
    {"flag > FALSE", "[true,false,null]"},
    {"ints = [3, NULL, 1, 3]", "[true,false,null]"},
    {"[] = ['a'] OR ints = []", "[false,true,null]"},
    {"ints < ints", "takes values that have an order"},
    {"s > 1", "String and Int64 do not go together"},
    {"day = naive", "[true,false,null]"},
    {"naive < DATE '9999-12-31'", "[true,true,null]"},
    {"berlin = '2024-07-01'", "[true,false,null]"},
    {"berlin < TIMESTAMP '2024-07-01 00:00:00.000001+02:00'", "[true,false,null]"},
    {"berlin > day", "[true,true,null]"},
    {"clock > TIME '12:00' AND wait < '0s'", "[false,true,null]"},
    {"day > '2024-02-30'", "'2024-02-30' is no Date"},
    {"all_different(i, s, 2.0, NULL)", "[true,false,false]"},
    {"all_equal(i, 2, 2.0)", "[false,true,false]"},
    {"[least(i, x, 1), greatest(i, x)]", "[[-7.0,2.5],[1.0,2.0],[1.0,null]]"},

    /* Arithmetic */
    {"[i + 1, i - 1, i * i, i // 2, i % 2, i % -2, -i]",
     "[[-6,-8,49,-4,1,-1,7],[3,1,4,1,0,0,-2],[null,null,null,null,null,null,null]]"},
    {"1 + 2 * 3 - -i", "[0,9,null]"},
    {"big + big", "[18446744073709551614,-18446744073709551616,0]"},
    {"big // -1", "[-9223372036854775807,9223372036854775808,0]"},
    {"huge * huge", "too large"},
    {"i // 0", "[null,null,null]"},
    {"i / 0", "[-1e999,1e999,null]"},
    {"[x // 2, -x % 2]", "[[1.0,1.5],['NaN','NaN'],[null,null]]"},
    {"single * 3 = 0.3", "[true,false,null]"},
    {"0.1 + 0.2 = 0.3 AND flag", "[true,false,null]"},
    {"price * 1.5 + i", "[22.850,1.625,null]"},
    {"[price % 0.2, price // 0.2]", "[[0.10,99.00],[0.15,-2.00],[null,null]]"},
    {"row_sum(i, price, 1)", "[13.90,2.75,null]"},
    {"s + 1", "String + Int64 has no meaning"},
    {"day + 1", "['2024-02-01','2021-01-04',null]"},
    {"day - DATE '2021-01-01'", "['1125d','2d',null]"},
    {"wait + day", "['2024-02-07T00:00:00','2021-01-02T22:30:00',null]"},
    {"berlin - INTERVAL '1 hour 30 minutes'",
     "['2024-06-30T20:30:00Z','2024-10-27T00:00:00Z',null]"},
    {"day + INTERVAL 1 MONTH", "['2024-02-29','2021-02-03',null]"},
    {"wait > INTERVAL '1 year'", "can only follow + or -"},
    {"2 * wait / INTERVAL '1h'", "[336.0,-3.0,null]"},
    {"clock - TIME '10:00'", "['30m','13h59m59s123ms456us789ns',null]"},

    /* Membership */
    {"i IN (2.0, 2.5, 1e300)", "[false,true,null]"},
    {"i NOT IN (2, NULL)", "[null,false,null]"},
    {"i IN ()", "[false,false,null]"},
    {"i IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10)", "[false,true,null]"},
    {"i IN ('2')", "IN cannot look for Int32 among String"},
    {"2 IN (i, big)", "[false,true,null]"},
    {"3 IN ints", "[true,false,null]"},
    {"size IN ['m', 'xl'] AND day IN ('2024-01-31') AND single IN (0.1)", "[true,false,null]"},
    {"edge IN (0, -1.5)", "[true,false,true]"},
    {"is_member(i, ['-7', 2.0, NULL])", "[false,true,null]"},
    {"is_member(single, [0.1, 0.5])", "[false,true,null]"},
    {"is_member(x, ['NaN', '2.5'])", "[false,true,null]"},
    {"x = 'NaN' AND x IN ('NaN', 1)", "[false,true,null]"},
    {"is_member(flag, [1, 2, 'false'])", "[true,false,null]"},
    {"is_member(day, ['soon', '2021-01-03', 5])", "[false,true,null]"},
    {"row_in([[-7, 'Größe'], ['2', ''], [NULL, NULL]], i, s)", "[true,false,true]"},
    {"row_in([[1]], i, s)", "lists of 2 values each"},

    /* Casts */
    {"CAST(x AS TEXT) || i::varchar", "['2.5-7','NaN2',null]"},
    {"TRY_CAST(code AS INT)", "[12,null,null]"},
    {"CAST(code AS Int8)", "a value cannot be cast from String to Int8"},
    {"CASE WHEN length(code) = 2 THEN CAST(code AS DOUBLE PRECISION) END", "[12.0,null,null]"},
    {"length(code) != 2 OR CAST(code AS NUMERIC(4, 1)) > 20", "[false,true,true]"},
    {"TRY_CAST(code AS Datetime('ms', 'Asia/Tokyo'))", "[null,null,'2024-02-28T15:00:00Z']"},
    {"CAST(ints AS Date)", "List(Int64) cannot be cast to Date"},
    {"CAST(i AS Strin)", "did you mean 'String'"},

    /* Numbers */
    {"[isnan(x), isinf(edge), isfinite(x), isfinite(i)]",
     "[[false,false,true,true],[true,true,false,true],[null,false,null,null]]"},
    {"nan_to_null(x) IS NULL AND nan_to_null(s) = ''", "[false,true,null]"},
    {"abs(big)", "[9223372036854775807,9223372036854775808,0]"},
    {"[abs(edge), sign(edge), sign(price)]", "[[0.0,-0.0,1.0],[1e999,1.0,-1.0],[1.5,-1.0,null]]"},
    {"abs(wait)", "['7d','1h30m',null]"},
    {"[round(price, 1), floor(price), ceil(price), trunc(price)]",
     "[[19.90,19.00,20.00,19.00],[-0.20,-1.00,0.00,0.00],[null,null,null,null]]"},
    {"[round(x), round(edge / 7, 2), round(i, -1)]",
     "[[2.0,-0.0,-10.0],['NaN',1e999,0.0],[null,-0.21,null]]"},
    {"[sqrt(i + 2), power(i, 2), pow(2, i)]",
     "[['NaN',49.0,0.0078125],[2.0,4.0,4.0],[null,null,null]]"},
    {"[exp(i - 2) = 1, ln(i - 1) = 0, log10(i * 50) = 2]",
     "[[false,false,false],[true,true,true],[null,null,null]]"},

    /* Text */
    {"[length(s), octet_length(s), length(ints)]", "[[5,7,4],[0,0,0],[null,null,null]]"},
    {"length(i)", "length takes text or a list, not Int32"},
    {"upper(s) || lower('ÄB')", "['GRÖßEäb','äb',null]"},
    {"[trim(code), ltrim(code, '1 '), rtrim(code)]",
     "[['12','2','12'],['a,b','a,b ',' a,b'],['2024-02-29','2024-02-29','2024-02-29']]"},
    {"trim(s, 'eßG')", "['rö','',null]"},
    {"[substr(s, 3, 2), substring(s, -2), substr(s, 0, 2), left(s, 3), right(s, 9)]",
     "[['öß','ße','G','Grö','Größe'],['','','','',''],[null,null,null,null,null]]"},
    {"replace(code, '2', '..')", "['1..',' a,b ','..0..4-0..-..9']"},
    {"split_part(code, '-', 2)", "['','','02']"},
    {"[starts_with(s, 'Grö'), ends_with(s, 'ße'), contains(s, 'x'), contains(s, '')]",
     "[[true,true,false,true],[false,false,false,true],[null,null,null,null]]"},
    {"strpos(s, 'e')", "[5,0,null]"},
    {"concat(s, '''', i)", "['Größe'-7',''2',''']"},
    {"json_valid(code)", "[true,false,false]"},
    {"json_valid('{\"a\": [1e999, NaN, {}], \"a\": \"' || s || '\\ud800\"} ')", "[true,true,null]"},
    {"json_valid('[1,' || s || ']')", "[false,false,null]"},

    /* Patterns */
    {"[s LIKE 'Gr__e', s NOT LIKE 'gr%', s ILIKE 'GRÖ%', s LIKE '%']",
     "[[true,true,true,true],[false,true,false,true],[null,null,null,null]]"},
    {"code || '%' LIKE '1_!%' ESCAPE '!'", "[true,false,false]"},
    {"[regexp_matches(code, '2'), regexp_starts(code, '2|b'), regexp_full_match(code, '1|12')]",
     "[[true,false,true],[false,false,false],[true,true,false]]"},
    {"[regexp_any(code, ['a', '-']), regexp_all(code, ['2', '-'], 'python'), regexp_any(s, [])]",
     "[[false,false,false],[true,false,false],[true,true,null]]"},
    {"regexp_matches(s, code)", "argument 2 of regexp_matches must be a constant"},
    {"regexp_matches(s, 'a', 'pyton')", "did you mean 'python'"},
    {"regexp_extract(code, '-(\\d+)', 1)", "[null,null,'02']"},
    {"regexp_extract(code, 'a', 1)", "groups"},
    {"regexp_replace(code, '(\\d)(\\d)', '$2$$')", "['2$',' a,b ','0$4$-2$-9$']"},
    {"regexp_replace(s, 'r*', '-')", "['-G-ö-ß-e-','-',null]"},

    /* Dates and times */
    {"[year(day), quarter(day), month(day), day(day), day_of_year(day), weekday(day), week(day)]",
     "[[2024,1,1,31,31,3,5],[2021,1,1,3,3,7,53],[null,null,null,null,null,null,null]]"},
    {"[EXTRACT(MONTH FROM berlin), hour(berlin), minute(clock), second(naive)]",
     "[[7,0,30,0],[10,2,59,59],[null,null,null,null]]"},
    {"[millisecond(naive), microsecond(clock), nanosecond(clock)]",
     "[[0,0,0],[500,123456,123456789],[null,null,null]]"},
    {"hour(day)", "hour takes a Time or a Datetime, not Date"},
    {"date(berlin) || ' ' || time(berlin)", "['2024-07-01 00:00:00','2024-10-27 02:30:00',null]"},
    {"make_date(2024, i, 29)", "[null,'2024-02-29',null]"},
    {"date_trunc('hour', berlin)", "['2024-06-30T22:00:00Z','2024-10-27T01:00:00Z',null]"},
    {"date_trunc('1d', berlin)", "['2024-06-30T22:00:00Z','2024-10-26T22:00:00Z',null]"},
    {"[date_trunc('1w', day), date_trunc('quarter', day)]",
     "[['2024-01-29','2024-01-01'],['2020-12-28','2021-01-01'],[null,null]]"},
    {"[has_resolution(berlin, '1q'), has_resolution(clock, '15m'), has_resolution(wait, '1w'), "
     "has_resolution(naive, '500ms')]",
     "[[true,true,false,true],[false,false,false,true],[null,null,null,null]]"},
    {"has_resolution(day, '0d')", "'0d' is no period"},
    {"date_diff('day', day, '2024-01-01 12:00')", "[-29,1093,null]"},
    {"add_months(berlin, 6)", "['2024-12-31T23:00:00Z','2025-04-27T00:30:00Z',null]"},
    {"[epoch(naive), epoch(wait)]", "[[1706659200.0,604800.0],[-0.5,-5400.0],[null,null]]"},
    {"hour(at_zone(naive, 'Asia/Kolkata'))", "[5,5,null]"},
    {"at_zone(naive, 'Mars/Olympus')", "unknown time zone 'Mars/Olympus'"},
    {"berlin < now() AND day < today()", "[true,true,null]"},
    {"try_strptime(code, '%Y-%m-%d')", "[null,null,'2024-02-29T00:00:00']"},
    {"strptime(day || '+0100', '%F%z')", "['2024-01-30T23:00:00Z','2021-01-02T23:00:00Z',null]"},
    {"strftime(strptime(day || '', '%F'), '%s %s%3f')",
     "['1706659200 1706659200000','1609632000 1609632000000',null]"},
    {"strptime(code, '%F')", "does not fit the format"},
    {"strptime_matches(code, '%m')", "[true,false,false]"},
    {"strftime(berlin, '%a %e %b %y %I%p %z')",
     "['Mon  1 Jul 24 12AM +0200','Sun 27 Oct 24 02AM +0100',null]"},
    {"strftime(day, '%Q')", "unknown directive"},

    /* Lists and structs */
    {"[list_length(ints), ints[1], list_get(ints, -2), ints[5], list_position(ints, 1.0)]",
     "[[4,3,1,null,3],[0,null,null,null,null],[null,null,null,null,null]]"},
    {"[list_sum(ints), list_min(ints), list_max(ints)]",
     "[[7,1,3],[0,null,null],[null,null,null]]"},
    {"[list_contains(ints, 1), list_contains(['a', 2], i)]",
     "[[true,false],[false,true],[null,null]]"},
    {"[list_has_all(ints, [1, 3]), list_has_all(ints, [1, '3']), list_has_all([1, 3.0, 'x'], "
     "ints)]",
     "[[true,false,true],[false,false,true],[null,null,null]]"},
    {"[list_has_any(ints, grid[1]), list_same_set(ints, [1, 3]), list_same_set(ints, [])]",
     "[[true,true,false],[false,false,true],[null,null,null]]"},
    {"[list_all(ints, e -> e > 0), list_all(ints, e -> e IS NOT NULL), list_any(ints, e -> e > i)]",
     "[[true,false,true],[true,true,false],[null,null,null]]"},
    {"list_all(grid, r -> list_all(r, e -> e > i AND length(r) > 0))", "[false,true,true]"},
    {"list_transform(ints, e -> e * i + row_number())", "[[-21,null,-7,-21],[],null]"},
    {"list_filter(ints, i -> i > 1)", "[[3,3],[],null]"},
    {"list_all(ints, TRUE)", "expected a lambda"},
    {"[list_is_unique(ints), list_is_unique(pairs), list_is_unique(pairs, ['k'])]",
     "[[false,true,false],[true,false,false],[null,true,true]]"},
    {"point.a || point.\"b c\" || field(pairs[2], 'v')", "['1xb',null,null]"},
    {"point.bc", "unknown field 'bc'; did you mean 'b c'?"},
};

/* The caller computes aggregates, so here they are only typed. */
static const struct example aggregates[] = {
    {"count(*)", "Int64"},
    {"count(DISTINCT s) FILTER (WHERE flag)", "Int64"},
    {"count_if(flag)", "Int64"},
    {"n_unique(s)", "Int64"},
    {"sum(flag)", "Integer"},
    {"sum(price)", "Decimal(precision=38, scale=2)"},
    {"sum(wait)", "Duration(time_unit='ms')"},
    {"avg(i) + mean(price) + variance(x) + stddev(huge)", "Float64"},
    {"median(i) + quantile(i, 0.1, 'nearest')", "Float64"},
    {"max(day) - min(day)", "Duration(time_unit='us')"},
    {"bool_and(flag) OR bool_or(i > 0)", "Boolean"},
    {"distinct_values(s)", "List(String)"},
    {"modes(i)", "List(Int32)"},
};

static void gives_the_results_of_the_examples(void)
{
    struct test_table table = test_table(columns);
    size_t wrong = 0;
    for (const struct example *e = examples; e < examples + DQ_COUNT(examples); e++) {
        const char *found = test_evaluate(&table, e->expression);
        if (*e->result == '[' ? strcmp(found, e->result) == 0
                              : *found == 'e' && strstr(found, e->result))
            continue;
        print_error("%s\n  gives %s\n  not   %s\n", e->expression, found, e->result);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

static void takes_a_batch_of_no_rows(void)
{
    struct test_table table = test_table(columns);
    table.input.rows = 0;
    for (size_t i = 0; i < table.scope.n_columns; i++)
        ((struct vector *)table.input.columns)[i].length = 0;
    for (const struct example *e = examples; e < examples + DQ_COUNT(examples); e++) {
        if (*e->result == '[')
            assert_string_equal(test_evaluate(&table, e->expression), "[]");
    }
}

static void types_aggregates(void)
{
    struct dq_error err;
    struct test_table table = test_table(columns);
    for (const struct example *e = aggregates; e < aggregates + DQ_COUNT(aggregates); e++) {
        struct expr *expr = NULL;
        assert_ok(expr_compile(e->expression, &table.scope, &expr, &err));
        assert_string_equal(type_text(test_arena(), expr_type(expr)), e->result);
        assert_false(expr_reads_rows(expr));
        expr_free(expr);
    }
}

/* A schema is checked before its data says what the types are. */
static void passes_columns_of_unknown_type(void)
{
    struct dq_error err;
    for (const struct example *e = examples; e < examples + DQ_COUNT(examples); e++) {
        struct expr *expr = NULL;
        if (*e->result == '[')
            assert_ok(expr_compile(e->expression, &(struct expr_scope){.open = true}, &expr, &err));
        expr_free(expr);
    }
}

/* Whichever column is of type Null, an example gives a result or a refusal. */
static void takes_columns_of_type_null(void)
{
    for (size_t i = 0; columns[i].name; i++) {
        struct test_column changed[DQ_COUNT(columns)];
        memcpy(changed, columns, sizeof columns);
        changed[i] = (struct test_column){columns[i].name, "Null", "[null, null, null]"};
        struct test_table table = test_table(changed);
        for (const struct example *e = examples; e < examples + DQ_COUNT(examples); e++) {
            if (*e->result == '[' && strstr(e->expression, columns[i].name))
                assert_int_equal(*test_evaluate(&table, e->expression), '[');
        }
    }
}

static bool calls(const struct syntax *syntax, const char *name)
{
    bool found = syntax->kind == SYNTAX_CALL && strcmp(syntax->text, name) == 0;
    for (size_t i = 0; !found && i < syntax->n_args; i++)
        found = calls(syntax->args[i], name);
    return found;
}

static bool has_example(const char *name, const struct example *from, size_t count)
{
    struct dq_error err;
    for (const struct example *e = from; e < from + count; e++) {
        const struct syntax *syntax = NULL;
        if (syntax_parse(test_arena(), test_arena(), e->expression, &syntax, &err) == DQ_OK &&
            calls(syntax, name) && (from == aggregates || *e->result == '['))
            return true;
    }
    return false;
}

static void every_function_has_an_example_and_is_documented(void)
{
    const char *manual = test_read("docs/expressions.md").data;
    for (const struct function *const *family = function_families; *family; family++) {
        for (const struct function *f = *family; f->name; f++) {
            if (!has_example(f->name, examples, DQ_COUNT(examples)) &&
                !has_example(f->name, aggregates, DQ_COUNT(aggregates)))
                fail_msg("%s has no example", f->name);
            if (!strstr(manual, islower(*f->name) ? test_printf("`%s(", f->name)
                                : *f->name == '|' ? "\\|\\|"
                                                  : f->name))
                fail_msg("%s is not in docs/expressions.md", f->name);
        }
    }
}

TESTS(TEST(gives_the_results_of_the_examples), TEST(takes_a_batch_of_no_rows),
      TEST(types_aggregates), TEST(passes_columns_of_unknown_type),
      TEST(takes_columns_of_type_null), TEST(every_function_has_an_example_and_is_documented))
