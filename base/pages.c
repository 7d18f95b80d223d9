/* Page faults are most of the time that loading takes, so pages are asked for in bulk, and as huge
 * ones where they will be filled. */
#include "base/pages.h"

#include "base/number.h"
#include "base/page_size.h"
#include "base/system/system.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, HEADER = 64 };

/* At the start of its mapping. */
typedef struct page_block {
    size_t bytes, used, populated, holders;
} page_block;

/* Just before an object. */
typedef struct object_header {
    page_block *block;
    size_t bytes;
} object_header;

static void leave_block(page_block *block)
{
    if (block && !--block->holders)
        (void)munmap(block, block->bytes);
}

void pages_close(pages *self)
{
    leave_block(self->open);
    self->open = NULL;
}

/* At least `expected` of the bytes are likely to be used. */
static page_block *map_block(size_t bytes, size_t expected)
{
    const size_t huge = (expected + HUGE_PAGE / 4) / HUGE_PAGE * HUGE_PAGE;
    const size_t alignment = huge ? HUGE_PAGE : page_bytes();
    bytes = round_up(bytes, alignment);
    char *mapping =
        mmap(NULL, bytes + alignment, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    const size_t lead = round_up((uintptr_t)mapping, alignment) - (uintptr_t)mapping;
    if (lead)
        (void)munmap(mapping, lead);
    if (huge)
        system_prefer_huge_pages(mapping + lead, huge);
    page_block *block = (page_block *)(mapping + lead);
    *block = (page_block){ .bytes = bytes + alignment - lead, .used = HEADER, .holders = 1 };
    return block;
}

static void populate(page_block *block)
{
    enum { AHEAD = 64 << 10 };
    if (block->used <= block->populated)
        return;
    const size_t end = MIN(round_up(block->used, AHEAD), block->bytes);
    system_populate((char *)block + block->populated, end - block->populated);
    block->populated = end;
}

void *pages_allocate(pages *self, size_t bytes, size_t to_come)
{
    const size_t room = HEADER + round_up(bytes, HEADER),
                 needed = room + HEADER + PAGES_SLACK_BYTES;
    if (!self->open || self->open->bytes - self->open->used < needed) {
        const size_t expected = MAX(to_come, needed);
        pages_close(self);
        self->open = map_block(2 * expected + (256 << 10), expected);
        if (!self->open)
            return NULL;
    }
    page_block *block = self->open;
    object_header *header = (object_header *)((char *)block + block->used);
    block->used += room;
    block->holders++;
    populate(block);
    *header = (object_header){ block, bytes };
    return (char *)header + HEADER;
}

void pages_release(void *object)
{
    const object_header *header = (object_header *)((char *)object - HEADER);
    const size_t page = page_bytes(), lead = round_up((uintptr_t)object, page) - (uintptr_t)object;
    if (header->bytes > lead + 16 * page)
        (void)madvise((char *)object + lead, (header->bytes - lead) / page * page, MADV_DONTNEED);
    leave_block(header->block);
}
