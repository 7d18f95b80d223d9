/* An nnpackage: a folder with a manifest, models and perhaps settings. */
#include "import/common/folder.h"
#include "import/manifest.h"

#include <limits.h>
#include <stdlib.h>

#define MANIFEST_PATH "metadata/MANIFEST"

static plait_status read_manifest(importer *self, const char *root, manifest *package)
{
    ir_blob text = { .name = MANIFEST_PATH };
    if (import_open_inside(self, root, &text) != PLAIT_OK ||
        (text.data && manifest_parse(self, &text, package) != PLAIT_OK))
        return plait_context(self->err, MANIFEST_PATH);
    if (!text.data)
        return BAD_MODEL(self->err, "the folder is not an nnpackage, as it has no " MANIFEST_PATH
                                    "; for a single model, give its file");
    return PLAIT_OK;
}

static plait_status read_model(importer *self, const char *root, ir_blob *file, ir_module *model)
{
    PLAIT_TRY(import_open_inside(self, root, file));
    if (!file->data)
        return BAD_MODEL(self->err, "the manifest lists it, but the package has no such file");
    PLAIT_TRY(import_model(self, file, model));
    if (model->types_come_late)
        return BAD_MODEL(self->err, "a package holds only tflite and circle models");
    return PLAIT_OK;
}

static plait_status read_models(importer *self, const char *root, const manifest *package,
                                ir_module *module)
{
    /* With nothing to join them, the models after the first have no part in a run. */
    const bool joined =
        package->connection_count || package->inputs.count || package->outputs.count;
    module->file_count = joined ? package->model_count : 1;
    IMPORT_NEW(self, module->files, module->file_count);
    ir_module *models = module;
    if (joined)
        IMPORT_NEW(self, models, module->file_count);
    for (int32_t i = 0; i < module->file_count; i++) {
        module->files[i].name = package->models[i];
        if (read_model(self, root, &module->files[i], &models[i]) != PLAIT_OK)
            return plait_context(self->err, "%.200s", package->models[i]);
    }
    if (joined && manifest_splice(self, package, models, module) != PLAIT_OK)
        return plait_context(self->err, MANIFEST_PATH);
    return PLAIT_OK;
}

plait_status import_package(importer *self, const char *folder, ir_module *module)
{
    char root[PATH_MAX];
    if (!realpath(folder, root))
        return held_file_system_error(self->err);
    manifest package = { 0 };
    PLAIT_TRY(read_manifest(self, root, &package));
    PLAIT_TRY(read_models(self, root, &package, module));
    module->format = "nnpackage";
    module->package_settings.name = package.config;
    if (package.config && import_open_inside(self, root, &module->package_settings) != PLAIT_OK)
        return plait_context(self->err, "%.200s", package.config);
    return PLAIT_OK;
}
