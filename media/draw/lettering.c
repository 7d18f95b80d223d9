/* Text, by stb_truetype, in a font that is built into the library. */
#include "base/embed.h"
#include "media/draw/draw.h"
#include "media/utf8.h"

#include <math.h>
#include <stb/stb_truetype.h>

EMBED(label_font, LABEL_FONT);

static stbtt_fontinfo open_font(void)
{
    stbtt_fontinfo font;
    stbtt_InitFont(&font, (const uint8_t *)label_font, 0);
    return font;
}

/* Takes a character from `text`. Its glyph is 0 if the font has none. */
static int next_glyph(const stbtt_fontinfo *font, const char **text)
{
    int32_t code;
    *text += utf8_read(*text, strnlen(*text, sizeof code), &code);
    return stbtt_FindGlyphIndex(font, is_control(code) ? REPLACEMENT_CHARACTER : code);
}

static float advance_of(const stbtt_fontinfo *font, int glyph, float scale)
{
    int advance;
    stbtt_GetGlyphHMetrics(font, glyph, &advance, NULL);
    return (float)advance * scale;
}

bool font_can_write(const char *text)
{
    const stbtt_fontinfo font = open_font();
    while (*text)
        if (!next_glyph(&font, &text))
            return false;
    return true;
}

int text_width(const char *text, int height)
{
    const stbtt_fontinfo font = open_font();
    const float scale = stbtt_ScaleForPixelHeight(&font, (float)height);
    float width = 0;
    while (*text)
        width += advance_of(&font, next_glyph(&font, &text), scale);
    return (int)ceilf(width);
}

void draw_text(const picture *canvas, const char *text, int left, int top, int height, colour ink)
{
    const stbtt_fontinfo font = open_font();
    const float scale = stbtt_ScaleForPixelHeight(&font, (float)height);
    int ascent;
    stbtt_GetFontVMetrics(&font, &ascent, NULL, NULL);
    const int baseline = top + (int)lroundf((float)ascent * scale);
    float pen = (float)left;
    while (*text) {
        const int glyph = next_glyph(&font, &text);
        int width, rows, dx, dy;
        uint8_t *cover = stbtt_GetGlyphBitmapSubpixel(&font, scale, scale, pen - floorf(pen), 0,
                                                      glyph, &width, &rows, &dx, &dy);
        for (int i = 0; cover && i < width * rows; i++)
            blend_pixel(canvas, (int)pen + dx + i % width, baseline + dy + i / width, ink,
                        (float)cover[i] / UINT8_MAX);
        stbtt_FreeBitmap(cover, NULL);
        pen += advance_of(&font, glyph, scale);
    }
}
