#include "engine/workflows/materialize/project.h"
#include "tests/support/support.h"

#define ASSET(name, source, store, more)                                                           \
    "{'name': '" name "', 'source': '" source "', 'schema': 's', 'store': '" store "'" more "}"

static dq_status load(const char *assets, struct project *out, struct dq_error *err)
{
    const char *path = test_write_json("dqview.json", test_printf("{'assets': [%s]}", assets));
    return project_load(test_arena(), path, out, err);
}

static void mistakes_name_their_asset_and_cause(void)
{
    static const char *const cases[][2] = {
        {ASSET("a", "a", "w.db", ", 'deps': ['b']") "," ASSET("b", "b", "w.db", ", 'deps': ['a']"),
         "cycle: a -> b -> a"},
        {ASSET("a", "a", "w.db", ", 'deps': ['z']"), "asset 'a': unknown asset 'z'"},
        {ASSET("a", "a", "w.db", ", 'dep': []"), "did you mean 'deps'"},
        {ASSET("a", "a", "w.db", "") "," ASSET("A", "b", "w.db", ""), "the same name"},
        {ASSET("../a", "a", "w.db", ""), "hold a /"},
        {ASSET("a", "a", "w.db", ", 'view': 'SELECT 1'"), "or else a 'view'"},
        {ASSET("a", "s3://b/a", "https://h/a.parquet", ""), "not a local path"},
        {ASSET("a", "a", "s3://b/w.db", ""), "must be on this machine"},
        {ASSET("a", "a", "a.parquet", ", 'query': 'SELECT {partition}'"), "both or neither"},
        {"{'name': 'a', 'view': 'SELECT {partition}', 'store': 'w.db'}", "takes no {partition}"},
        {ASSET("a", "a", "w.duckdb", ""), "must end with"},
        {ASSET("a", "in/{partition}", "a.parquet", ""), "both or neither"},
        {ASSET("a", "a", "w.db", ", 'keep_latest': {'key': [], 'by': 'x'}"), "names no column"},
        {ASSET("a", "w.db", "./w.db", ""), "write to the source of a"},
        {ASSET("a", "in/", "in/w.db", ""), "write to the source of a"},
        {ASSET("a", "{partition}.parquet", "x{partition}.parquet", ""), "write to the source of a"},
        {ASSET("a", "a", "w.db", "") "," ASSET("b", "w.db", "x.db", ""), "the source of b"},
        {ASSET("a", "a", "x.parquet", "") "," ASSET("b", "b", "x.parquet", ""), "the store of a"},
        {"{'name': 'a', 'source': 'a', 'store': 'w.db'}", "needs a 'schema'"},
        {"{'name': 'a', 'view': 'SELECT 1', 'store': 'a.parquet'}", "need a SQLite store"},
        {"{'name': 'a', 'query': 'SELECT 1'}", "need a SQLite store"},
        {ASSET("a", "a", "w.db", ", 'depth': 'schema'"), "unknown key 'depth'"},
        {ASSET("a", "a", "w.db", ", 'cast': 1"), "'cast' must be true or false"},
        {"7", "asset 1"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        struct project project;
        struct dq_error err;
        assert_refused(load(cases[i][0], &project, &err), cases[i][1]);
    }
}

static void an_asset_may_read_the_store_of_its_dep(void)
{
    struct project project;
    struct dq_error err;
    assert_ok(load(ASSET("b", "w.db", "x.db", ", 'deps': ['a']") "," ASSET("a", "a", "w.db", ""),
                   &project, &err));
    assert_string_equal(project.order[0]->name, "a");
    assert_string_equal(project.order[1]->source, test_path("w.db"));
}

static void a_link_does_not_hide_a_source(void)
{
    struct project project;
    struct dq_error err;
    assert_int_equal(test_shell("mkdir real && ln -s real alias").code, 0);
    assert_refused(load(ASSET("a", "real/{partition}.parquet", "alias/{partition}.parquet", ""),
                        &project, &err),
                   "write to the source");
}

TESTS(TEST(mistakes_name_their_asset_and_cause), TEST(an_asset_may_read_the_store_of_its_dep),
      TEST(a_link_does_not_hide_a_source))
