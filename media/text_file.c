#include "media/text_file.h"

#include "media/utf8.h"

enum { MAX_TEXT_BYTES = 64 << 20 };

static size_t utf8_from_utf16(span content, bool big_endian, char *text)
{
    size_t length = 0;
    uint32_t high = 0;
    for (size_t at = 0; at + 1 < content.bytes; at += 2) {
        const uint32_t unit =
            (uint32_t)content.data[at + !big_endian] << 8 | content.data[at + big_endian];
        const bool is_high = (unit & 0xfc00) == 0xd800, is_low = (unit & 0xfc00) == 0xdc00;
        if (!is_high)
            length += utf8_write(is_low && high ? high + (unit & 0x3ff) : unit, text + length);
        high = is_high ? 0x10000 + ((unit & 0x3ff) << 10) : 0;
    }
    return length;
}

/* A byte that is not UTF-8 is taken for Latin-1, which older editors write. */
static size_t utf8_from_bytes(span content, char *text)
{
    size_t length = 0;
    for (size_t at = 0, taken; at < content.bytes; at += taken) {
        int32_t code;
        taken = utf8_read((const char *)content.data + at, content.bytes - at, &code);
        length += utf8_write(code == NOT_UTF8 ? content.data[at] : (uint32_t)code, text + length);
    }
    return length;
}

plait_status text_decode(arena *pool, span content, char **text, plait_error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (content.bytes > MAX_TEXT_BYTES)
        return plait_fail(err, PLAIT_OVER_LIMIT, "it is over %d MiB", MAX_TEXT_BYTES >> 20);
    ARENA_NEW(pool, *text, 2 * content.bytes + 1, err);
    const bool big_endian = span_starts_with(content, "\xfe\xff");
    const size_t length = big_endian || span_starts_with(content, "\xff\xfe")
                              ? utf8_from_utf16(content, big_endian, *text)
                              : utf8_from_bytes(content, *text);
    if (strlen(*text) != length)
        return plait_fail(err, PLAIT_BAD_INPUT, "it is not text");
    if (strncmp(*text, byte_order_mark, strlen(byte_order_mark)) == 0)
        *text += strlen(byte_order_mark);
    return PLAIT_OK;
}
