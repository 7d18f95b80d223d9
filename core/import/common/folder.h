/* Opening a model's files, without leaving its folder. */
#ifndef IMPORT_COMMON_FOLDER_H
#define IMPORT_COMMON_FOLDER_H

#include "import/common/importer.h"

/* Holds a regular file for as long as the arena lives. `file->name` must be set. */
plait_status import_open_file(importer *self, const char *path, ir_blob *file);
/* Opens `file->name` within a package's `root`, which has no links in it. A file that does not
 * exist leaves `file->data` NULL. */
plait_status import_open_inside(importer *self, const char *root, ir_blob *file);
/* Opens `file->name` within the folder of `self->path`. */
plait_status import_open_beside(importer *self, ir_blob *file);

#endif
