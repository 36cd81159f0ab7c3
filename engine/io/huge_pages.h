/* Megabytes that are filled at once, or read at random, cost less in the kernel's large pages. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

/* Only a hint, for the whole large pages within memory that is not touched yet. */
static inline void prefer_huge_pages(void *memory, size_t size)
{
    size_t before = -(uintptr_t)memory % HUGE_PAGE;
    if (memory && size >= before + HUGE_PAGE)
        madvise((char *)memory + before, (size - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}
