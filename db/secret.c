/* All of the cryptography is libsodium's: BLAKE2b from the file to the key and from the key to its
 * id, SipHash for a digest, and Argon2id for a disguise. */
#include "db/secret.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHORTEST_FILE = 32, LONGEST_FILE = 4096, RANDOM_BYTES = 32 };

_Static_assert(SECRET_KEY_SIZE == crypto_shorthash_KEYBYTES && crypto_shorthash_BYTES == 8,
               "a digest is crypto_shorthash");

dq_status secret_start_library(struct dq_error *err)
{
    return sodium_init() < 0 ? dq_fail(err, "libsodium cannot start") : DQ_OK;
}

static void identify(struct secret *secret)
{
    static const unsigned char purpose[] = "dqview secret id";
    unsigned char hash[crypto_generichash_BYTES];
    crypto_generichash(hash, sizeof hash, purpose, sizeof purpose - 1, secret->key,
                       sizeof secret->key);
    sodium_bin2hex(secret->id, sizeof secret->id, hash, SECRET_ID_SIZE / 2);
}

static dq_status find_path(char path[PATH_MAX], struct dq_error *err)
{
    static const struct {
        const char *variable, *rest;
    } places[] = {{"DQVIEW_SECRET_FILE", ""},
                  {"XDG_CONFIG_HOME", "/dqview/secret"},
                  {"HOME", "/.config/dqview/secret"}};
    for (size_t i = 0; i < DQ_COUNT(places); i++) {
        const char *start = getenv(places[i].variable);
        bool is_folder = *places[i].rest;
        if (!start || !*start || (is_folder && *start != '/'))
            continue;
        if (snprintf(path, PATH_MAX, "%s%s", start, places[i].rest) >= PATH_MAX)
            return dq_fail(err, "$%s is too long", places[i].variable);
        return DQ_OK;
    }
    return dq_fail(err, "there is no home folder");
}

/* A folder that cannot be made shows when the file cannot be. */
static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* Of several processes that make one at once, the first wins and the others then read its. */
static bool publish(const char *aside, const char *path)
{
    return link(aside, path) == 0 ||
           renameat2(AT_FDCWD, aside, AT_FDCWD, path, RENAME_NOREPLACE) == 0 || errno == EEXIST;
}

static dq_status make_file(char *path, struct dq_error *err)
{
    char aside[PATH_MAX + sizeof ".XXXXXX"], text[2 * RANDOM_BYTES + 1];
    unsigned char random[RANDOM_BYTES];
    make_folders(path);
    snprintf(aside, sizeof aside, "%s.XXXXXX", path);
    int fd = mkostemp(aside, O_CLOEXEC); /* with the mode 600 */
    if (fd < 0)
        return dq_fail_errno(err, "cannot create %s", path);
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(text, sizeof text, random, sizeof random);
    text[sizeof text - 1] = '\n';
    errno = ENOSPC; /* what a short write means */
    bool made = write(fd, text, sizeof text) == (ssize_t)sizeof text && fsync(fd) == 0 &&
                publish(aside, path);
    dq_status rc = made ? DQ_OK : dq_fail_errno(err, "cannot create %s", path);
    close(fd);
    unlink(aside);
    return rc;
}

/* White space at the ends does not count, since editors and secret stores add and drop it. */
static dq_status read_file(const char *path, struct secret *out, struct dq_error *err)
{
    char text[LONGEST_FILE + 1];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    ssize_t size = fd < 0 ? -1 : pread(fd, text, sizeof text, 0);
    dq_status rc = size < 0 ? dq_fail_errno(err, "%s", path) : DQ_OK;
    if (fd >= 0)
        close(fd);
    DQ_TRY(rc);
    struct bytes content = bytes_trim((struct bytes){text, (size_t)size});
    if (content.size < SHORTEST_FILE || size > LONGEST_FILE)
        return dq_fail(err, "%s: a secret has %d to %d bytes", path, SHORTEST_FILE, LONGEST_FILE);
    crypto_generichash(out->key, sizeof out->key, (const unsigned char *)content.data, content.size,
                       NULL, 0);
    identify(out);
    return DQ_OK;
}

dq_status secret_load(struct secret *out, struct dq_error *err)
{
    char path[PATH_MAX];
    DQ_TRY(secret_start_library(err));
    DQ_TRY(find_path(path, err));
    if (access(path, F_OK) != 0 && errno == ENOENT)
        DQ_TRY(make_file(path, err));
    return read_file(path, out, err);
}

uint64_t secret_digest(const struct secret *secret, uint64_t plain)
{
    uint64_t message = htole64(plain), digest = 0;
    crypto_shorthash((unsigned char *)&digest, (const unsigned char *)&message, sizeof message,
                     secret->key);
    return le64toh(digest);
}

dq_status secret_disguise(const char *text, const char salt[SECRET_SALT_SIZE], uint64_t *out,
                          struct dq_error *err)
{
    enum { PASSES = 2, MEMORY = 8 << 20 };
    _Static_assert(SECRET_SALT_SIZE == crypto_pwhash_argon2id_SALTBYTES, "the salt is Argon2's");
    uint64_t digest[2];
    DQ_TRY(secret_start_library(err));
    if (crypto_pwhash((unsigned char *)digest, sizeof digest, text, strlen(text),
                      (const unsigned char *)salt, PASSES, MEMORY,
                      crypto_pwhash_ALG_ARGON2ID13) != 0)
        return dq_no_memory(err);
    *out = le64toh(digest[0]);
    return DQ_OK;
}

void secret_export(struct buffer *out, const struct secret *secret)
{
    char text[2 * SECRET_KEY_SIZE + 1];
    buffer_puts(out, sodium_bin2hex(text, sizeof text, secret->key, sizeof secret->key));
}

dq_status secret_import(const char *text, struct secret *out, struct dq_error *err)
{
    size_t size = 0;
    DQ_TRY(secret_start_library(err));
    if (sodium_hex2bin(out->key, sizeof out->key, text, strlen(text), NULL, &size, NULL) != 0 ||
        size != sizeof out->key)
        return dq_fail(err, "the secret is damaged");
    identify(out);
    return DQ_OK;
}
