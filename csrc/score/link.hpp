// The link function, from margins to predictions on the target's scale.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace hornbeam {

class Link {
 public:
  // Finds a link by name. `scale` multiplies the margin first. Throws std::invalid_argument for an
  // unknown name.
  explicit Link(const std::string& name = "identity", double scale = 1);

  std::string name() const;
  double scale() const { return scale_; }
  bool is_normal() const { return kind_ == kNormal; }

  // Returns a copy in which each scaled margin z becomes slope * z plus its output's shift, or,
  // with no shifts, stays as it is. Throws std::invalid_argument for numbers that are unsound.
  Link calibrated(double slope, std::vector<double> shifts) const;
  bool is_calibrated() const { return !shifts_.empty(); }
  double slope() const { return slope_; }
  const std::vector<double>& shifts() const { return shifts_; }

  // Returns whether it can be applied to rows of so many margins.
  bool suits(size_t outputs) const {
    return (!is_calibrated() || shifts_.size() == outputs) && (!is_normal() || outputs == 2);
  }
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
    kSoftplusGaps,
    kNormal
  };

  Kind kind_;
  double scale_, slope_ = 1;
  std::vector<double> shifts_;
};

}  // namespace hornbeam
