/* EMBED(name, path) defines `name` as the bytes of a file, and then a zero. */
#ifndef BASE_EMBED_H
#define BASE_EMBED_H

#ifdef __APPLE__
#define CONSTANTS "__TEXT,__const"
#else
#define CONSTANTS ".rodata"
#endif

#define EMBED(name, path)                                                                         \
    __asm__(".pushsection " CONSTANTS "\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char(name)[] __asm__(#name) __attribute__((visibility("hidden")))

#endif
