#ifndef MEDIA_UTF8_H
#define MEDIA_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

/* Reads the character that starts `length` > 0 bytes and returns how many it took. A byte that
 * starts no valid UTF-8 gives NOT_UTF8. */
enum { NOT_UTF8 = -1 };
size_t utf8_read(const char *text, size_t length, int32_t *code);
/* Returns the bytes written. What is no character becomes U+FFFD. */
size_t utf8_write(uint32_t code, char *to);
/* Whether showing it could drive a terminal, break a line or reorder its neighbours. */
bool is_control(int32_t code);
bool continues_character(char byte);

#endif
