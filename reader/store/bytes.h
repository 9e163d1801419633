/* The integers of SQLite's file format. */
#pragma once

#include <stdint.h>

static inline uint32_t th_big_endian_16(const uint8_t *at) {
    return (uint32_t)at[0] << 8 | at[1];
}

static inline uint32_t th_big_endian_32(const uint8_t *at) {
    return th_big_endian_16(at) << 16 | th_big_endian_16(at + 2);
}

/* Reads up to nine bytes, and returns what follows them. */
static inline const uint8_t *th_varint(const uint8_t *at, uint64_t *value) {
    uint64_t bits = 0;
    for (int i = 0; i < 8; i++) {
        bits = bits << 7 | (*at & 0x7F);
        if (*at++ < 0x80) {
            *value = bits;
            return at;
        }
    }
    *value = bits << 8 | *at;
    return at + 1;
}
