// The model file's outer layer: a header, named typed arrays and a checksum.
#pragma once

#include "support/named_arrays.hpp"

namespace hornbeam {

// Computes the file's checksum, which is zlib's.
uint32_t crc32(std::string_view bytes);

// Returns whether a file's first bytes are those of a model, if perhaps with altered line ends.
bool starts_as_model(std::string_view content);

// Finds the arrays within `content`. Throws std::invalid_argument unless it is a whole file of a
// version that this release reads.
std::vector<NamedArray> unpack(std::string_view content);

}  // namespace hornbeam
