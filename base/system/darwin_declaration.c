/* A plugin's declaration is a Mach-O section of its own. */
#include "base/system/system.h"

#include "base/number.h"

#include <mach-o/loader.h>
#include <plait/plugin.h>
#include <unistd.h>

static bool read_all(int descriptor, off_t offset, void *to, size_t bytes)
{
    return pread(descriptor, to, bytes, offset) == (ssize_t)bytes;
}

/* A segment's sections follow its load command, which is at `offset`. */
static size_t search_segment(int descriptor, off_t offset, void *to, size_t room)
{
    struct segment_command_64 segment;
    struct section_64 section;
    if (!read_all(descriptor, offset, &segment, sizeof segment))
        return 0;
    offset += sizeof segment;
    for (uint32_t i = 0; i < segment.nsects; i++, offset += sizeof section) {
        if (!read_all(descriptor, offset, &section, sizeof section))
            return 0;
        if (strncmp(section.sectname, PLAIT_NOTE_SECTION, sizeof section.sectname) == 0) {
            const size_t bytes = MIN(section.size, room);
            return read_all(descriptor, section.offset, to, bytes) ? bytes : 0;
        }
    }
    return 0;
}

size_t system_read_declaration(int descriptor, void *to, size_t room)
{
    struct mach_header_64 header;
    if (!read_all(descriptor, 0, &header, sizeof header) || header.magic != MH_MAGIC_64)
        return 0;
    size_t found = 0;
    off_t offset = sizeof header;
    for (uint32_t i = 0; i < header.ncmds && !found; i++) {
        struct load_command command;
        if (!read_all(descriptor, offset, &command, sizeof command) || !command.cmdsize)
            return 0;
        if (command.cmd == LC_SEGMENT_64)
            found = search_segment(descriptor, offset, to, room);
        offset += command.cmdsize;
    }
    return found;
}
