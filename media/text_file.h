#ifndef MEDIA_TEXT_FILE_H
#define MEDIA_TEXT_FILE_H

#include "media/file.h"

/* From UTF-8, UTF-16 or Latin-1, to UTF-8 with no byte order mark. */
plait_status text_decode(arena *pool, span content, char **text, plait_error *err);

#endif
