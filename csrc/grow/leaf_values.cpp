// Smooths, constrains, shrinks and rounds a tree's leaf values, whether they came from Newton steps
// or from a line search.
#include <stdexcept>

#include "grow/grown_tree.hpp"

namespace hornbeam {
namespace {

// An array with an item for each split and each leaf, found by child number.
template <class T>
class ByChild {
 public:
  explicit ByChild(const Tree& tree) : leaves_(tree.leaf_count()), items_(2 * leaves_ - 1) {}
  T& operator[](Child child) { return items_[leaves_ + static_cast<size_t>(ptrdiff_t{child})]; }

 private:
  size_t leaves_;
  std::vector<T> items_;
};

// The statistics of the leaves below a node. The mean is weighted by their hessians.
struct Summary {
  double mean = 0, hessian = 0, lowest = 0, highest = 0, rows = 0;
};

// Summarises one output, whose values start at `first`.
ByChild<Summary> summarise(const GrownTree& grown, size_t first) {
  const Tree& tree = grown.tree;
  ByChild<Summary> summaries(tree);
  for (size_t leaf = 0; leaf < tree.leaf_count(); ++leaf) {
    const double value = tree.leaf_values[first + leaf];
    summaries[~static_cast<Child>(leaf)] = {value, grown.leaf_hessians[first + leaf], value, value,
                                            grown.leaf_rows[leaf]};
  }
  for (size_t index = tree.splits.size(); index-- > 0;) {
    const Summary left = summaries[tree.splits[index].left];
    const Summary right = summaries[tree.splits[index].right];
    const double hessian = left.hessian + right.hessian,
                 share = hessian > 0 ? left.hessian / hessian : 0.5;
    const LeafBounds range{std::min(left.lowest, right.lowest),
                           std::max(left.highest, right.highest)};
    const double mean = range.clamp(left.mean * share + right.mean * (1 - share));
    summaries[static_cast<Child>(index)] = {mean, hessian, range.lowest, range.highest,
                                            left.rows + right.rows};
  }
  return summaries;
}

// Moves each node towards its smoothed parent, as if it had this many more rows at that value.
void smooth(GrownTree& grown, size_t first, double rows) {
  Tree& tree = grown.tree;
  ByChild<Summary> summaries = summarise(grown, first);
  for (size_t index = 0; index < tree.splits.size(); ++index) {
    const Summary parent = summaries[static_cast<Child>(index)];
    const double strength = rows * parent.hessian / parent.rows;
    for (const Child child : {tree.splits[index].left, tree.splits[index].right}) {
      Summary& own = summaries[child];
      if (strength > 0)
        own.mean += (parent.mean - own.mean) * (strength / (own.hessian + strength));
      if (is_leaf(child)) tree.leaf_values[first + leaf_number(child)] = own.mean;
    }
  }
}

// Makes the leaves obey the monotone constraints. The search alone cannot, as it saw only rounded
// gradients and no line search.
void impose_order(GrownTree& grown, size_t first) {
  Tree& tree = grown.tree;
  ByChild<Summary> summaries = summarise(grown, first);
  ByChild<LeafBounds> bounds(tree);
  for (size_t index = 0; index < tree.splits.size(); ++index) {
    const Split& split = tree.splits[index];
    const Summary left = summaries[split.left], right = summaries[split.right];
    const int direction = grown.tests[index].direction;
    // Clamping keeps an order that the leaves already have.
    const bool holds = direction > 0 ? left.highest <= right.lowest : left.lowest >= right.highest;
    std::tie(bounds[split.left], bounds[split.right]) =
        bounds[static_cast<Child>(index)].divide(holds ? 0 : direction, left.mean, right.mean);
  }
  for (size_t leaf = 0; leaf < tree.leaf_count(); ++leaf) {
    double& value = tree.leaf_values[first + leaf];
    value = bounds[~static_cast<Child>(leaf)].clamp(value);
  }
}

template <int Bits>
double round_to_bits(double value) {
  constexpr uint64_t kDropped = (uint64_t{1} << (53 - Bits)) - 1;
  return bit_cast<double>((bit_cast<uint64_t>(value + 0.0) + kDropped / 2 + 1) & ~kDropped);
}

}  // namespace

void GrownTree::shrink(double smoothing, double limit, double learning_rate) {
  const auto is_monotone = [](const BinTest& test) { return test.direction != 0; };
  const bool has_order = std::any_of(tests.begin(), tests.end(), is_monotone);
  for (size_t first = 0; first < tree.leaf_values.size(); first += tree.leaf_count()) {
    if (smoothing > 0) smooth(*this, first, smoothing);
    if (has_order) impose_order(*this, first);
  }
  for (double& value : tree.leaf_values) {
    value = std::clamp(value, -limit, limit) * learning_rate;
    if (!std::isfinite(value)) {
      throw std::invalid_argument(
          "a leaf value is not finite: the fit has diverged, so lower learning_rate or raise "
          "reg_lambda");
    }
  }
}

GrownTree GrownTree::rounded(double factor) const {
  GrownTree copy = *this;
  for (double& value : copy.tree.leaf_values) value = round_to_bits<24>(value * factor);
  return copy;
}

GrownTree GrownTree::on_grid(double factor, double finest_step) const {
  GrownTree copy = *this;
  std::vector<double>& values = copy.tree.leaf_values;
  for (double& value : values) value *= factor;
  const double own_step = std::ldexp(1.0, grid_exponent(values.data(), values.size()));
  // Exact sums are not worth more than half the bits.
  const double step = finest_step <= own_step * 256 ? std::max(own_step, finest_step) : own_step;
  constexpr double kMost = Forest::kMostSteps;
  for (double& value : values)
    value = std::clamp(std::round(value / step), -kMost, kMost) * step + 0.0;
  for (Split& split : copy.tree.splits) split.gain = round_to_bits<16>(split.gain);
  for (double& cover : copy.tree.leaf_covers) cover = round_to_bits<24>(cover);
  return copy;
}

}  // namespace hornbeam
