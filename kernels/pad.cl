// Packs a factor of a product for the main loops, which then know no transpose, structure, edge or complex
// number. The factor comes with its depth along the columns, and leaves as panels of `width` rows, each
// column-major and padded with zeros to `depth` columns.
//
// A complex product becomes a real one with twice the rows and depth: an element a of the left factor turns
// into the block [re a, -im a; im a, re a], and an element b of the right one into [re b; im b].

#if KEEP_NARROW && INPUT == F16
typedef ushort Packed;
#define pack narrow
#elif KEEP_NARROW
typedef ushort Packed;
INLINE Packed pack(float value) { return as_uint(value) >> 16; }
#else
typedef Real Packed;
#define pack
#endif

// `rows`, `depth` and `width` count packed elements.
KERNEL(GROUP_SIZE)
pad(global const Input* data, View view, global Packed* packed, int rows, int depth, int width, int is_left,
    global Signals* signals, Alarm alarm) {
  local Value tile[TILE_SIZE * TILE_PITCH];
  if (is_done(signals, alarm)) return;
  const int row_span = COMPLEX && is_left ? 2 : 1;
  const int col_span = COMPLEX ? 2 : 1;
  const uint row_tiles = (rows / row_span + TILE_SIZE - 1) / TILE_SIZE;
  const int row = (uint)get_group_id(0) % row_tiles * TILE_SIZE;
  const int col = (uint)get_group_id(0) / row_tiles * TILE_SIZE;
  read_tile(tile, data, view, row, col);

  const uint i = (row + item_row()) * row_span;
  if (i >= rows) return;
  global Packed* first = packed + (long)(i / width) * depth * width + i % width;
  bool finite = true;
  FOR_ITEM_COLS(j) {
    const int l = (col + j) * col_span;
    if (l >= depth) continue;
    const Value value = tile[j * TILE_PITCH + item_row()];
    global Packed* target = first + (long)l * width;
    finite &= is_finite(value);
#if COMPLEX
    if (is_left) {
      *(global Value*)target = value;
      *(global Value*)(target + width) = (Value)(-value.y, value.x);
    } else {
      target[0] = value.x;
      target[width] = value.y;
    }
#else
    *target = pack(value);
#endif
  }
  if (alarm.ticket != 0 && !finite) atomic_xchg(&signals->raised_ticket, alarm.ticket);
}
