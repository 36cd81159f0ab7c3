/* A deletion vector: the number of its rows in two bytes, and then the bitmap as it is stored. */
#include "engine/sources/delta/deletion_vector.h"
#include "tests/fuzz/targets.h"

bool fuzz_deletion_vector(struct fuzz_input input)
{
    enum { FILE_ROWS = 1 << 20 };
    uint16_t count = 0;
    if (!bytes_take(&input.bytes, &count, sizeof count) || input.bytes.size == 0)
        return false;
    struct deletions deletions = {{(char *)input.bytes.data, .size = input.bytes.size}, count};
    struct buffer bits = {0};
    struct dq_error err = {0};
    bool is_accepted = fuzz_accepted(deletions_unpack(&deletions, FILE_ROWS, &bits, &err), &err);
    int64_t set = 0;
    for (size_t i = 0; i < bits.size; i++)
        set += __builtin_popcount((uint8_t)bits.data[i]);
    fuzz_require(bits.size <= FILE_ROWS / 8, "only the file's rows are deleted");
    fuzz_require(!is_accepted || set == count, "as many rows are deleted as the log says");
    buffer_free(&bits);
    return is_accepted;
}
