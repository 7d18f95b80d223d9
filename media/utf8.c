#include "media/utf8.h"

#include "base/number.h"

enum { LAST_CHARACTER = 0x10ffff };

static bool is_character(uint32_t code)
{
    return code <= LAST_CHARACTER && (code < 0xd800 || code > 0xdfff);
}

static size_t utf8_length(uint32_t code)
{
    return 1 + (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

size_t utf8_read(const char *text, size_t length, int32_t *code)
{
    const uint8_t first = (uint8_t)text[0];
    *code = first < 0x80 ? first : NOT_UTF8;
    const size_t count = 2 + (size_t)(first >= 0xe0) + (first >= 0xf0);
    if (first < 0xc0 || first >= 0xf8 || count > length)
        return 1;
    uint32_t value = first & (0x7fU >> count);
    for (size_t i = 1; i < count; i++) {
        if (!continues_character(text[i]))
            return 1;
        value = value << 6 | ((uint8_t)text[i] & 0x3fU);
    }
    if (!is_character(value) || utf8_length(value) != count)
        return 1;
    *code = (int32_t)value;
    return count;
}

size_t utf8_write(uint32_t code, char *to)
{
    static const uint8_t lead[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
    if (!is_character(code))
        code = REPLACEMENT_CHARACTER;
    const size_t count = utf8_length(code);
    for (size_t i = count - 1; i > 0; i--, code >>= 6)
        to[i] = (char)(0x80 | (code & 0x3f));
    to[0] = (char)(lead[count] | code);
    return count;
}

bool is_control(int32_t code)
{
    static const int32_t ranges[][2] = {
        { NOT_UTF8, 0x1f }, { 0x7f, 0x9f },     { 0x61c, 0x61c },
        { 0x200e, 0x200f }, { 0x2028, 0x202e }, { 0x2066, 0x2069 },
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}
