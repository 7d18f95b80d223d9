/* Drawing on 8-bit RGB. What falls outside the canvas is left out. */
#ifndef MEDIA_DRAW_DRAW_H
#define MEDIA_DRAW_DRAW_H

#include "media/library.h"

typedef struct colour {
    uint8_t level[3];
} colour;

/* shapes.c. `cover` is from 0 to 1. */
void blend_pixel(const picture *canvas, int x, int y, colour ink, float cover);
void fill_rectangle(const picture *canvas, int left, int top, int right, int bottom, colour ink);
/* With round ends, so that a line of no length is a disc. */
void draw_line(const picture *canvas, plait_point from, plait_point to, float radius, colour ink);

/* lettering.c. `height` is that of a line, in pixels. */
bool font_can_write(const char *text);
int text_width(const char *text, int height);
void draw_text(const picture *canvas, const char *text, int left, int top, int height, colour ink);

/* scene.c */
scene_painter paint_scene;

#endif
