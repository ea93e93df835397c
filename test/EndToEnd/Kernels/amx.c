/* AMX's instructions in software, after Intel's manual. What would fault there
 * aborts here. Each function stands for the LLVM intrinsic of its name. */

#include <stdint.h>
#include <stdlib.h>

enum { TILES = 8, MAX_ROWS = 16, MAX_BYTES = 64 };

typedef struct {
  int rows, bytes;
  union {
    uint8_t u8[MAX_BYTES];
    int8_t i8[MAX_BYTES];
    uint16_t bf16[MAX_BYTES / 2];
    uint32_t i32[MAX_BYTES / 4];
    float f32[MAX_BYTES / 4];
  } data[MAX_ROWS];
} Tile;

static _Thread_local Tile tiles[TILES];

static void require(int holds) {
  if (!holds)
    abort();
}

/* The caller sets only the number's lowest byte. */
static Tile *find(unsigned number) {
  number &= UINT8_MAX;
  require(number < TILES && tiles[number].rows > 0);
  return &tiles[number];
}

void amx_tilerelease(void) {
  for (int i = 0; i < TILES; ++i)
    tiles[i] = (Tile){0};
}

void amx_ldtilecfg(const uint8_t *config) {
  require(config[0] == 1);
  for (int i = 1; i < 64; ++i)
    require(config[i] == 0 || (i >= 16 && i < 32) || (i >= 48 && i < 56));
  amx_tilerelease();
  for (int i = 0; i < TILES; ++i) {
    tiles[i].rows = config[48 + i];
    tiles[i].bytes = config[16 + 2 * i] + 256 * config[17 + 2 * i];
    require(tiles[i].rows <= MAX_ROWS && tiles[i].bytes <= MAX_BYTES &&
            tiles[i].bytes % 4 == 0);
  }
}

void amx_tilezero(unsigned number) {
  Tile *tile = find(number);
  *tile = (Tile){.rows = tile->rows, .bytes = tile->bytes};
}

void amx_tileloadd64(unsigned number, const uint8_t *memory, int64_t pitch) {
  Tile *tile = find(number);
  for (int row = 0; row < tile->rows; ++row)
    for (int i = 0; i < tile->bytes; ++i)
      tile->data[row].u8[i] = memory[row * pitch + i];
}

void amx_tilestored64(unsigned number, uint8_t *memory, int64_t pitch) {
  const Tile *tile = find(number);
  for (int row = 0; row < tile->rows; ++row)
    for (int i = 0; i < tile->bytes; ++i)
      memory[row * pitch + i] = tile->data[row].u8[i];
}

static float widen(uint16_t bits) {
  union {
    uint32_t bits;
    float value;
  } number = {(uint32_t)bits << 16};
  return number.value;
}

static void multiply(Tile *c, const Tile *a, const Tile *b, int is_float) {
  require(c != a && c != b && a != b && a->rows == c->rows &&
          a->bytes == 4 * b->rows && b->bytes == c->bytes);
  int step = is_float ? 2 : 4;
  for (int m = 0; m < c->rows; ++m) {
    for (int n = 0; n < c->bytes / 4; ++n) {
      for (int k = 0; k < step * b->rows; ++k) {
        int column = n * step + k % step;
        if (is_float)
          c->data[m].f32[n] +=
              widen(a->data[m].bf16[k]) * widen(b->data[k / step].bf16[column]);
        else
          c->data[m].i32[n] += a->data[m].u8[k] * b->data[k / step].i8[column];
      }
    }
  }
}

void amx_tdpbusd(unsigned c, unsigned a, unsigned b) {
  multiply(find(c), find(a), find(b), 0);
}

void amx_tdpbf16ps(unsigned c, unsigned a, unsigned b) {
  multiply(find(c), find(a), find(b), 1);
}
