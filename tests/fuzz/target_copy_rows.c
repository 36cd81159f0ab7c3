#include "tests/fuzz/targets.h"

bool fuzz_copy_rows(struct fuzz_input input)
{
    (void)input;
    return false;
}
