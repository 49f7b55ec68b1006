#include "collective/packing.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "support/isa.hpp"
#include "support/numbers.hpp"

namespace hornbeam {
namespace {

// A message is the width of each run, in bytes, and then the runs.
constexpr size_t kRun = 64;

#define HORNBEAM_KERNEL_FILE "collective/packing_kernel.inc"
#include "support/each_isa.inc"

size_t packed_size(const uint8_t* widths, size_t count) {
  size_t size = divide_up(count, kRun);
  for (size_t first = 0; first < count; first += kRun) {
    size += *widths++ * std::min(kRun, count - first);
  }
  return size;
}

}  // namespace

MessagePacker::MessagePacker(const int64_t* values, size_t count)
    : values_(values), count_(count), widths_(divide_up(count, kRun)) {
  HORNBEAM_KERNEL(find_widths)(values, count, widths_.data());
  size_ = packed_size(widths_.data(), count);
}

void MessagePacker::write(char* bytes) const {
  bytes = std::copy(widths_.begin(), widths_.end(), bytes);
  HORNBEAM_KERNEL(write_runs)(values_, count_, widths_.data(), bytes);
}

void merge_packed(std::string_view bytes, int64_t* values, size_t count, size_t maxima) {
  const size_t runs = divide_up(count, kRun);
  const auto* widths = reinterpret_cast<const uint8_t*>(bytes.data());
  const auto is_valid = [](uint8_t width) {
    return width == 1 || width == 2 || width == 4 || width == 8;
  };
  if (bytes.size() < runs || !std::all_of(widths, widths + runs, is_valid) ||
      bytes.size() != packed_size(widths, count)) {
    throw std::invalid_argument("a message from another worker has a wrong size");
  }
  HORNBEAM_KERNEL(merge_runs)(bytes.data() + runs, widths, count, maxima, values);
}

}  // namespace hornbeam
