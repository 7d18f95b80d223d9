/* A plugin's declaration is an ELF note. */
#include "base/system/system.h"

#include "base/number.h"

#include <link.h>
#include <plait/plugin.h>
#include <unistd.h>

enum { MAX_SEGMENTS = 32, MAX_NOTES_BYTES = 2048 };

/* A note is a header, its owner's name and its content. The last two are padded to `alignment`. */
static size_t search_notes(const char *notes, size_t bytes, size_t alignment, void *to, size_t room)
{
    ElfW(Nhdr) header;
    for (size_t at = 0; at + sizeof header <= bytes;) {
        memcpy(&header, notes + at, sizeof header);
        if (header.n_namesz > bytes || header.n_descsz > bytes)
            return 0;
        const size_t length =
            round_up(sizeof header + header.n_namesz, alignment) + header.n_descsz;
        if (at + length > bytes)
            return 0;
        if (header.n_type == PLAIT_NOTE_DECLARATION && header.n_namesz == sizeof PLAIT_NOTE_OWNER &&
            memcmp(notes + at + sizeof header, PLAIT_NOTE_OWNER, sizeof PLAIT_NOTE_OWNER) == 0) {
            memcpy(to, notes + at, MIN(length, room));
            return MIN(length, room);
        }
        at += round_up(length, alignment);
    }
    return 0;
}

static size_t read_some(int descriptor, uint64_t offset, void *to, size_t room)
{
    const ssize_t got = pread(descriptor, to, room, (off_t)offset);
    return got > 0 ? (size_t)got : 0;
}

size_t system_read_declaration(int descriptor, void *to, size_t room)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MAX_SEGMENTS];
    if (read_some(descriptor, 0, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof *segments)
        return 0;
    const size_t listed = MIN(header.e_phnum, MAX_SEGMENTS) * sizeof *segments;
    const size_t count = read_some(descriptor, header.e_phoff, segments, listed) / sizeof *segments;
    size_t found = 0;
    for (size_t i = 0; i < count && !found; i++) {
        if (segments[i].p_type != PT_NOTE)
            continue;
        char notes[MAX_NOTES_BYTES];
        const size_t wanted = MIN(segments[i].p_filesz, sizeof notes);
        const size_t bytes = read_some(descriptor, segments[i].p_offset, notes, wanted);
        found = search_notes(notes, bytes, segments[i].p_align == 8 ? 8 : 4, to, room);
    }
    return found;
}
