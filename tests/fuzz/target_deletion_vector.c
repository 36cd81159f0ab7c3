#include "tests/fuzz/targets.h"

bool fuzz_deletion_vector(struct fuzz_input input)
{
    (void)input;
    return false;
}
