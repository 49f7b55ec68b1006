// The link function, from margins to predictions on the target's scale.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

namespace hornbeam {

class Link {
 public:
  // Finds a link by name. `scale` multiplies the margin first. Throws std::invalid_argument for an
  // unknown name.
  explicit Link(const std::string& name = "identity", double scale = 1);

  std::string name() const;
  double scale() const { return scale_; }

  // Returns how many predictions a row of `outputs` margins becomes.
  size_t width(size_t outputs) const { return kind_ == kArgmax ? 1 : outputs; }

  // Returns the least and the greatest prediction that a regression can make.
  std::pair<double, double> range() const;

  // Turns rows of margins into rows of predictions, in place.
  void apply(double* values, size_t rows, size_t outputs) const;

 private:
  enum Kind {
    kIdentity,
    kSigmoid,
    kSoftmax,
    kExp,
    kSoftplus,
    kSignedSquare,
    kStep,
    kArgmax,
    kSort,
    kSoftplusGaps
  };

  Kind kind_;
  double scale_;
};

}  // namespace hornbeam
