// Finds each value's grid cell; NaN gets the first. Returns whether any value was NaN.
bool find_cells(Bucketizer::Grid grid, const double* values, size_t count, uint32_t* cells) {
  uint64_t any_nan = 0;
  for (size_t i = 0; i < count; ++i) {
    double position = (values[i] - grid.origin) * grid.cells_per_unit;
    position = position > 0 ? position : 0;
    position = position < grid.last_cell ? position : grid.last_cell;
    cells[i] = static_cast<uint32_t>(static_cast<int32_t>(position));
    any_nan |= values[i] != values[i] ? ~uint64_t{0} : 0;
  }
  return any_nan != 0;
}
