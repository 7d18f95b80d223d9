#include "show/progress.h"

#include "base/number.h"
#include "show/text.h"

#include <unistd.h>

enum { BAR_WIDTH = 24, ACTIVITY_WIDTH = 44 };

void progress_clear(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

void progress_draw(double share, const char *activity)
{
    if (!isatty(STDERR_FILENO))
        return;
    const int percent = (int)(CLAMP(share, 0, 1) * 100);
    char bar[BAR_WIDTH + 1] = { 0 };
    memset(bar, '#', (size_t)(percent * BAR_WIDTH / 100));
    arena pool = { 0 };
    fprintf(stderr, "\r[%-*s] %3d%% %s\033[K", BAR_WIDTH, bar, percent,
            shortened(&pool, printable(&pool, activity), ACTIVITY_WIDTH));
    arena_release(&pool);
}
