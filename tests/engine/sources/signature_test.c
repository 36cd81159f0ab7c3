#include "engine/sources/signature.h"

#include "engine/sources/databases/database.h"
#include "tests/support/support.h"

static void assert_signed(struct vfs *vfs, struct bytes contents, enum signature expected)
{
    const char *path = test_write_bytes("data", contents);
    assert_int_equal(file_signature(vfs, path), expected);
    assert_int_equal(file_signature(vfs, path), expected);
    assert_int_equal(location_is_database(&(struct location){.paths = &path, .n_paths = 1}),
                     expected != SIGNED_OTHERWISE);
}

static void a_file_that_is_rewritten_is_looked_at_again(void)
{
    static const char sqlite[] = "SQLite format 3\0\20\0\1\1",
                      duckdb[] = "checksumDUCK@\0\0\0\0\0\0\0..";
    struct vfs *vfs = vfs_new(test_arena(), NULL, NULL);
    assert_signed(vfs, bytes_of("id,name\n1,a\n2,b\n3,c\n4,d\n"), SIGNED_OTHERWISE);
    assert_signed(vfs, (struct bytes){sqlite, sizeof sqlite}, SIGNED_SQLITE);
    assert_signed(vfs, (struct bytes){duckdb, sizeof duckdb}, SIGNED_DUCKDB);
    assert_int_equal(file_signature(vfs, test_path("absent")), SIGNED_OTHERWISE);
}

TESTS(TEST(a_file_that_is_rewritten_is_looked_at_again))
