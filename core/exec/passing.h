/* Shapes that pass by. A decoder or a speech model may never meet a length twice, and keeping a
 * large stage for each would fill the cache with megabytes of new pages, whose faults are a third
 * of the time that planning takes. So such a stage, if it has served only one run, makes way for
 * the next new one. Should its shapes come again after all, it is then kept like any other. */
#ifndef EXEC_PASSING_H
#define EXEC_PASSING_H

#include "exec/runner.h"

/* `newest` has just been made, and heads its list in a frame that is an entry. */
void passing_make_way(frame *within, runner *newest);

#endif
