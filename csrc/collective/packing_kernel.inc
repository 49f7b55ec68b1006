// The loops that pack runs of integers, and merge packed runs into a worker's own.

void find_widths(const int64_t* values, size_t count, uint8_t* widths) {
  for (size_t first = 0; first < count; first += kRun) {
    uint64_t changes = 0;  // a bit is set where a value's own differs from the one below it
    for (size_t i = first; i < std::min(first + kRun, count); ++i) {
      const auto bits = static_cast<uint64_t>(values[i]);
      changes |= bits ^ (bits << 1);
    }
    *widths++ = changes >> 32 ? 8 : changes >> 16 ? 4 : changes >> 8 ? 2 : 1;
  }
}

template <class Narrow>
void write_run(const int64_t* __restrict values, size_t count, char* __restrict bytes) {
  for (size_t i = 0; i < count; ++i)
    store(bytes + i * sizeof(Narrow), static_cast<Narrow>(values[i]));
}

void write_runs(const int64_t* values, size_t count, const uint8_t* widths, char* bytes) {
  for (size_t first = 0; first < count; first += kRun) {
    const size_t size = std::min(kRun, count - first), width = *widths++;
    if (width == 1) write_run<int8_t>(values + first, size, bytes);
    if (width == 2) write_run<int16_t>(values + first, size, bytes);
    if (width == 4) write_run<int32_t>(values + first, size, bytes);
    if (width == 8) write_run<int64_t>(values + first, size, bytes);
    bytes += size * width;
  }
}

template <class Narrow>
void merge_run(const char* __restrict bytes, size_t count, size_t maxima,
               int64_t* __restrict values) {
  size_t i = 0;
  for (; i < maxima; ++i) {
    values[i] = std::max<int64_t>(values[i], load<Narrow>(bytes + i * sizeof(Narrow)));
  }
  for (; i < count; ++i) values[i] += load<Narrow>(bytes + i * sizeof(Narrow));
}

void merge_runs(const char* bytes, const uint8_t* widths, size_t count, size_t maxima,
                int64_t* values) {
  for (size_t first = 0; first < count; first += kRun) {
    const size_t size = std::min(kRun, count - first), width = *widths++;
    const size_t own_maxima = std::min(size, maxima - std::min(maxima, first));
    if (width == 1) merge_run<int8_t>(bytes, size, own_maxima, values + first);
    if (width == 2) merge_run<int16_t>(bytes, size, own_maxima, values + first);
    if (width == 4) merge_run<int32_t>(bytes, size, own_maxima, values + first);
    if (width == 8) merge_run<int64_t>(bytes, size, own_maxima, values + first);
    bytes += size * width;
  }
}
