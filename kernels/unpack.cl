// Lays out a packed triangle in full. Its storage is as in core/view.hpp.

KERNEL(GROUP_SIZE)
unpack(global const Input* packed, long offset, long col_stride, long growth, global Input* data, View full) {
  const long j = item_index() / full.rows;
  const long i = item_index() - j * full.rows;
  if (j < full.cols && is_stored(full, i, j))
    data[address(full, i, j)] = packed[offset + i + j * col_stride + growth * j * (j + 1) / 2];
}
