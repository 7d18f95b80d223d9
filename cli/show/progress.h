/* A progress bar on standard error, drawn only if that is a terminal. */
#ifndef CLI_SHOW_PROGRESS_H
#define CLI_SHOW_PROGRESS_H

/* `share` is from 0 to 1. */
void progress_draw(double share, const char *activity);
/* Call it before printing anything else. */
void progress_clear(void);

#endif
