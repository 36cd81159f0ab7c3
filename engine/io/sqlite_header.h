/* What a file's first bytes say of it as a SQLite database. */
#pragma once

enum sqlite_kind { NOT_SQLITE, SQLITE_WITH_JOURNAL, SQLITE_WITH_LOG };

/* NOT_SQLITE too if the file cannot be read. Ask this before opening any source directly: closing a
 * descriptor drops all of the process's locks on its file, and so those of the caller's own
 * connections. SQLite's file layer, which this goes through, knows to wait with that. */
enum sqlite_kind sqlite_kind_of(const char *path);
