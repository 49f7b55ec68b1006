// The layouts that only Arrow has. Each pointer is to the first row's item.
#pragma once

#include "read/vector.hpp"

namespace hornbeam {

inline void require_sound(bool holds) {
  if (!holds) throw std::invalid_argument("the Arrow data is malformed");
}

VectorPointer make_nulls(size_t size);
VectorPointer make_booleans(Bitmap truths, size_t size);

// Integers of so many bytes in two's complement, over 10^scale. Each is read as its nearest double.
VectorPointer make_decimals(const char* items, size_t item_bytes, int scale, size_t size);

// Months, days and nanoseconds, as DuckDB has its durations. The months must be 0.
VectorPointer make_intervals(const char* items, size_t size);

// Strings between neighbouring offsets. Binary ones are read as text, with stray bytes escaped.
VectorPointer make_strings(const char* offsets, size_t offset_bytes, const void* text, size_t size,
                           bool is_binary);
// Strings that lie in their view or in one of `buffers`, which are followed by one of their sizes.
VectorPointer make_string_views(const char* views, const void* const* buffers, size_t buffer_count,
                                size_t size, bool is_binary);
VectorPointer make_fixed_strings(const char* items, size_t item_bytes, size_t size);

}  // namespace hornbeam
