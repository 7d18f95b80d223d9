#include "import/import.h"

#include "import/common/folder.h"
#include "import/sources.h"

#include <sys/stat.h>

static importer begin(const import_limits *limits, ir_module *module, plait_error *err)
{
    return (importer){ .pool = &module->arena, .limits = limits, .err = err };
}

static plait_status import_single(importer *self, const ir_blob *file, ir_module *module)
{
    module->files = arena_copy(self->pool, file, 1, sizeof *file);
    if (!module->files)
        return out_of_memory(self->err);
    module->file_count = 1;
    return import_model(self, file, module);
}

static plait_status import_file(importer *self, const char *path, ir_module *module)
{
    ir_blob file = { .name = arena_format(self->pool, "%s", path) };
    if (!file.name)
        return out_of_memory(self->err);
    self->path = file.name;
    PLAIT_TRY(import_open_file(self, path, &file));
    return import_single(self, &file, module);
}

plait_status import_path(const char *path, const import_limits *limits, ir_module *module,
                         plait_error *err)
{
    importer self = begin(limits, module, err);
    struct stat status;
    const bool folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    plait_status imported = (folder ? import_package : import_file)(&self, path, module);
    if (!imported)
        imported = import_detach(&self, module);
    module->held = self.held;
    /* A change explains any failure of the import, so its message wins. */
    if (held_files_end_opening(self.held, err) || imported)
        return plait_context(err, "%s", path);
    return PLAIT_OK;
}

plait_status import_memory(const void *data, size_t bytes, const import_limits *limits,
                           ir_module *module, plait_error *err)
{
    importer self = begin(limits, module, err);
    PLAIT_TRY(held_file_check_size(bytes, limits->file_bytes, err));
    return import_single(&self, &(ir_blob){ .name = "", .data = data, .bytes = bytes }, module);
}
