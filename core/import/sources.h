/* From a path or from bytes to a format's reader. */
#ifndef IMPORT_SOURCES_H
#define IMPORT_SOURCES_H

#include "import/common/importer.h"

/* file.c: copies all that the module borrows from a mapped file, but for its large constants. */
plait_status import_detach(importer *from, ir_module *module);

/* formats.c: reads one model of any format, or says what the file is instead. Fills the format,
 * graphs, signatures and metadata of `model`, but not its arena. */
plait_status import_model(importer *self, const ir_blob *file, ir_module *model);

/* package.c */
plait_status import_package(importer *self, const char *folder, ir_module *module);

#endif
