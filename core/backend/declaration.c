/* What a plugin says of itself before it is loaded. Loading one that will not be used would cost
 * more than opening a small model does, and several times that if it links a driver. */
#include "backend/backend.h"

#include "base/number.h"
#include "base/system/system.h"

#include <fcntl.h>
#include <unistd.h>

/* Members that the note lacks stay zero. */
static void take_declaration(backend *self, const void *note, size_t bytes)
{
    plait_declaration *declared = &self->declared;
    *declared = (plait_declaration){ 0 };
    memcpy(declared, note, MIN(bytes, sizeof *declared));
    declared->device_files[sizeof declared->device_files - 1] = '\0';
    if ((unsigned)declared->kind > PLAIT_KIND_ACCELERATOR)
        declared->kind = PLAIT_KIND_UNDECLARED;
}

void backend_read_declaration(backend *self)
{
    self->declared = config_assumed_declaration(self->name);
    if (self->linked) {
        const plait_declaration *note =
            PLAIT_HAS(self->linked, declaration) ? self->linked->declaration : NULL;
        if (note)
            take_declaration(self, note, offsetof(plait_declaration, kind) + note->note_bytes);
        return;
    }
    const int file = open(self->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return;
    plait_declaration note;
    const size_t bytes = system_read_declaration(file, &note, sizeof note);
    if (bytes)
        take_declaration(self, &note, bytes);
    (void)close(file);
}

bool backend_may_be_present(const backend *self)
{
    if (!self->declared.device_files[0])
        return true;
    plait_declaration copy = self->declared;
    char *rest = copy.device_files;
    for (const char *path; (path = strsep(&rest, ":"));)
        if (access(path, F_OK) == 0)
            return true;
    return false;
}

const char *backend_kind_name(const backend *self)
{
    static const char *const names[] = { [PLAIT_KIND_REFERENCE] = "reference",
                                         [PLAIT_KIND_CPU] = "cpu",
                                         [PLAIT_KIND_ACCELERATOR] = "accelerator" };
    return names[self->declared.kind];
}
