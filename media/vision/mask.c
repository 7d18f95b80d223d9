/* A model's coarse map of classes, or its prototypes, as a mask of the picture's own size. */
#include "media/vision/vision.h"

#include <math.h>

/* The two cells of a map that a pixel lies between, and how far it is towards the second. */
typedef struct between {
    size_t cell[2];
    float share;
} between;

typedef struct map_reader {
    const output_map *map;
    const plait_tensor *tensor;
    const void *data;
    between *across, *down; /* For each column and row of the picture. */
    float *plane;           /* Room for a number in each cell. */
} map_reader;

static float map_value(const map_reader *self, size_t cell, size_t channel)
{
    const output_map *map = self->map;
    return element_real(self->tensor, self->data,
                        map->planar ? channel * map->width * map->height + cell
                                    : cell * map->channels + channel);
}

static void locate(between *pixels, size_t size, size_t start, size_t inner, size_t input,
                   size_t cells)
{
    for (size_t i = 0; i < size; i++) {
        const double in_input = (double)start + ((double)i + 0.5) * (double)inner / (double)size;
        const double position = fmax(0, in_input * (double)cells / (double)input - 0.5);
        const size_t first = MIN((size_t)position, cells - 1);
        pixels[i] =
            (between){ { first, MIN(first + 1, cells - 1) }, (float)(position - (double)first) };
    }
}

/* The four cells around a pixel, and the weight of each. */
static void corners(const map_reader *self, size_t x, size_t y, size_t cells[4], float weights[4])
{
    const between across = self->across[x], down = self->down[y];
    for (size_t i = 0; i < 4; i++) {
        cells[i] = down.cell[i / 2] * self->map->width + across.cell[i % 2];
        weights[i] =
            (i / 2 ? down.share : 1 - down.share) * (i % 2 ? across.share : 1 - across.share);
    }
}

static float plane_at(const map_reader *self, size_t x, size_t y)
{
    size_t cells[4];
    float weights[4], sum = 0;
    corners(self, x, y, cells, weights);
    for (size_t i = 0; i < 4; i++)
        sum += weights[i] * self->plane[cells[i]];
    return sum;
}

/* Of the classes that win the cells around a pixel, the one with the best score between them. A map
 * of class numbers has no scores, so there each cell votes for its own. */
static int32_t class_at(const map_reader *self, size_t x, size_t y)
{
    size_t cells[4];
    float weights[4], best = -INFINITY;
    corners(self, x, y, cells, weights);
    const float first = self->plane[cells[0]];
    float winner = first;
    if (self->plane[cells[1]] == first && self->plane[cells[2]] == first &&
        self->plane[cells[3]] == first)
        return (int32_t)first;
    for (size_t rival = 0; rival < 4; rival++) {
        const float class_index = self->plane[cells[rival]];
        float score = 0;
        for (size_t i = 0; i < 4; i++)
            score += weights[i] * (self->map->channels > 1
                                       ? map_value(self, cells[i], (size_t)class_index)
                                       : (float)(self->plane[cells[i]] == class_index));
        if (score > best) {
            best = score;
            winner = class_index;
        }
    }
    return (int32_t)winner;
}

static float winning_class(const map_reader *self, size_t cell)
{
    if (self->map->channels == 1)
        return fminf(fmaxf(map_value(self, cell, 0), 0), UINT16_MAX);
    size_t winner = 0;
    for (size_t i = 1; i < self->map->channels; i++)
        if (map_value(self, cell, i) > map_value(self, cell, winner))
            winner = i;
    return (float)winner;
}

/* A lone channel of real numbers is the foreground's probability or, outside 0 to 1, its logit. */
static void mask_classes(const map_reader *self, const placement *placed, int32_t *mask)
{
    const bool lone = self->map->channels == 1 &&
                      (dtype_is_float(self->tensor->dtype) || is_quantised(self->tensor));
    float threshold = 0.5F;
    for (size_t cell = 0; cell < self->map->width * self->map->height; cell++) {
        self->plane[cell] = lone ? map_value(self, cell, 0) : winning_class(self, cell);
        if (self->plane[cell] < 0 || self->plane[cell] > 1)
            threshold = 0;
    }
    for (size_t y = 0; y < placed->height; y++)
        for (size_t x = 0; x < placed->width; x++)
            *mask++ = lone ? plane_at(self, x, y) > threshold : class_at(self, x, y);
}

/* An instance's logit is a weighted sum of the prototypes, and counts only inside its box. */
static void mask_instance(const map_reader *self, const plait_vision *vision, size_t index,
                          int32_t *mask)
{
    const sighting *seen = &vision->seen;
    const float *box = seen->scene.detections[index].box;
    const size_t left = (size_t)ceilf(box[0]),
                 right = MIN((size_t)ceilf(box[2]), seen->placed.width);
    const size_t top = (size_t)ceilf(box[1]),
                 bottom = MIN((size_t)ceilf(box[3]), seen->placed.height);
    if (left >= right || top >= bottom)
        return;
    const size_t first = self->down[top].cell[0] * self->map->width;
    const size_t end = (self->down[bottom - 1].cell[1] + 1) * self->map->width;
    memset(self->plane + first, 0, (end - first) * sizeof *self->plane);
    for (size_t i = 0; i < self->map->channels; i++) {
        const float weight = table_value(vision->session, &seen->head, seen->candidates[index].row,
                                         seen->head.columns - self->map->channels + i);
        for (size_t cell = first; cell < end; cell++)
            self->plane[cell] += weight * map_value(self, cell, i);
    }
    for (size_t y = top; y < bottom; y++)
        for (size_t x = left; x < right; x++)
            if (!mask[y * seen->placed.width + x] && plane_at(self, x, y) > 0)
                mask[y * seen->placed.width + x] = (int32_t)index + 1;
}

plait_status plait_vision_mask(plait_vision *vision, int32_t *mask, plait_error *err)
{
    sighting *seen = &vision->seen;
    const placement *placed = &seen->placed;
    const output_map *map = &seen->head.map;
    PLAIT_TRY(require_scene(vision, err));
    if (!seen->scene.has_mask)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the scene has no mask");
    map_reader reader = { map, plait_session_output(vision->session, map->output),
                          plait_session_output_data(vision->session, map->output) };
    ARENA_NEW(&seen->pool, reader.across, placed->width, err);
    ARENA_NEW(&seen->pool, reader.down, placed->height, err);
    ARENA_NEW(&seen->pool, reader.plane, map->width * map->height, err);
    locate(reader.across, placed->width, placed->left, placed->inner_width, placed->input_width,
           map->width);
    locate(reader.down, placed->height, placed->top, placed->inner_height, placed->input_height,
           map->height);
    if (seen->scene.kind == PLAIT_KIND_SEGMENTATION) {
        mask_classes(&reader, placed, mask);
        return PLAIT_OK;
    }
    memset(mask, 0, placed->width * placed->height * sizeof *mask);
    for (size_t i = 0; i < seen->scene.detection_count; i++)
        mask_instance(&reader, vision, i, mask);
    return PLAIT_OK;
}
