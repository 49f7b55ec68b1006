// Finds each value's grid cell. Returns whether any value was NaN.
bool find_cells(Bucketizer::Grid grid, const double* values, size_t count, uint32_t* cells) {
  uint64_t any_nan = 0;
  for (size_t i = 0; i < count; ++i) {
    cells[i] = grid.cell_of(values[i]);
    any_nan |= values[i] != values[i] ? ~uint64_t{0} : 0;
  }
  return any_nan != 0;
}
