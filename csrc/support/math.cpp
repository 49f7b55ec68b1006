#include "support/math.hpp"

#include <algorithm>

#include "support/isa.hpp"
#include "support/numbers.hpp"

namespace hornbeam {
namespace {
#define HORNBEAM_KERNEL_FILE "support/math_kernel.inc"
#include "support/each_isa.inc"
}  // namespace

const VectorMath& vector_math() { return *HORNBEAM_KERNEL(functions)(); }

}  // namespace hornbeam
