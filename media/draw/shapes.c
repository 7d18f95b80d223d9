#include "base/number.h"
#include "media/draw/draw.h"

#include <math.h>

void blend_pixel(const picture *canvas, int x, int y, colour ink, float cover)
{
    if (x < 0 || y < 0 || (size_t)x >= canvas->width || (size_t)y >= canvas->height)
        return;
    uint8_t *pixel = canvas->samples + ((size_t)y * canvas->width + (size_t)x) * sizeof ink;
    for (size_t i = 0; i < sizeof ink; i++)
        pixel[i] = (uint8_t)((float)pixel[i] + cover * (float)(ink.level[i] - pixel[i]) + 0.5F);
}

void fill_rectangle(const picture *canvas, int left, int top, int right, int bottom, colour ink)
{
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++)
            blend_pixel(canvas, x, y, ink, 1);
}

void draw_line(const picture *canvas, plait_point from, plait_point to, float radius, colour ink)
{
    const float dx = to.x - from.x, dy = to.y - from.y, length_squared = dx * dx + dy * dy;
    const int margin = (int)radius + 2;
    for (int y = (int)MIN(from.y, to.y) - margin; y < (int)MAX(from.y, to.y) + margin; y++) {
        for (int x = (int)MIN(from.x, to.x) - margin; x < (int)MAX(from.x, to.x) + margin; x++) {
            const float px = (float)x + 0.5F - from.x, py = (float)y + 0.5F - from.y;
            const float along = length_squared > 0 ? (px * dx + py * dy) / length_squared : 0;
            const float ex = px - CLAMP(along, 0, 1) * dx, ey = py - CLAMP(along, 0, 1) * dy;
            const float cover = radius + 0.5F - sqrtf(ex * ex + ey * ey);
            if (cover > 0)
                blend_pixel(canvas, x, y, ink, MIN(cover, 1));
        }
    }
}
