// Linear TreeSHAP for one row. It does the arithmetic of shap_kernel.inc in the same order, and so
// gives the same bits. But a vector holds four points of the quadrature in place of several rows,
// and every fork has memory of its own, so that no branch depends on the tree's shape.

constexpr size_t kPoints = ShapPlan::kPointsTogether;
typedef double Points __attribute__((vector_size(8 * kPoints), may_alias));
typedef uint64_t PointBits __attribute__((vector_size(8 * kPoints), may_alias));

// What a fork keeps for four points.
struct ForkState {
  Points products[2];    // by side; later the sums over the leaves below
  Points owed[2];        // by side: what the player is credited for a unit of that sum
  Points inverse, rate;  // of the factor on the row's own side
};
static_assert(sizeof(ForkState) == ShapMemory::kNumbersPerForkPoint * sizeof(Points));

[[gnu::always_inline]] inline Points either(uint64_t mask, Points set, double clear) {
  return (Points)(((PointBits)set & mask) | (bit_cast<uint64_t>(clear) & ~mask));
}

// `Vectors` is how many the points fill, or 0 if the compiler may not know.
template <size_t Vectors>
void credit_row_with(const ShapPlan::TreePlan& tree, const double* values, ShapMemory& memory) {
  const size_t vectors = Vectors ? Vectors : tree.rule->positions.size() / kPoints;
  const double *positions = tree.rule->positions.data(), *weights = tree.rule->weights.data();
  const double* stray_rates = tree.rule->stray_rates.data();
  const ShapPlan::Fork* forks = tree.forks.data();
  const uint8_t* keys = memory.keys.data();
  auto* const states = reinterpret_cast<ForkState*>(memory.products.data());
  uint64_t* const taken = memory.taken.data();  // by edge

  taken[0] = ~uint64_t{0};
  for (size_t v = 0; v < vectors; ++v) {
    const auto t = load<Points>(positions + v * kPoints);
    states[v].products[0] = Points{} + 1, states[v].inverse = 1 / ((1 - t) + t),
    states[v].rate = Points{};
  }
  for (size_t index = 1, end = tree.forks.size(); index < end; ++index) {
    const ShapPlan::Fork& fork = forks[index];
    const size_t own = fork.comparison.goes_right(keys), other = own ^ 1;
    const size_t earlier_edge = fork.earlier_edge, parent_edge = fork.parent_edge;
    const uint64_t before = taken[earlier_edge];
    const double share = fork.player_shares[own], other_share = fork.player_shares[other];
    const double step_share = fork.shares[own], other_step_share = fork.shares[other];
    taken[2 * index + own] = before, taken[2 * index + other] = 0;
    for (size_t v = 0; v < vectors; ++v) {
      const auto t = load<Points>(positions + v * kPoints),
                 weight = load<Points>(weights + v * kPoints);
      const Points above = states[parent_edge / 2 * vectors + v].products[parent_edge % 2];
      const ForkState& earlier = states[earlier_edge / 2 * vectors + v];
      const Points undo = earlier.inverse, taken_back = earlier.rate;
      const Points factor = share * (1 - t) + t, inverse = 1 / factor, rate = (1 - share) * inverse;
      ForkState& state = states[index * vectors + v];
      state.inverse = inverse, state.rate = rate;
      state.products[own] = above * either(before, factor * undo, step_share);
      state.products[other] =
          above * either(before, other_share * (1 - t) * undo, other_step_share);
      state.owed[own] = weight * (rate - taken_back);
      state.owed[other] = weight * (load<Points>(stray_rates + v * kPoints) - taken_back);
    }
  }

  auto* const credits = reinterpret_cast<Points*>(memory.credits.data());
  for (const size_t index : tree.rising) {
    const size_t parent_edge = forks[index].parent_edge, player = forks[index].player;
    const uint64_t before = taken[2 * index] | taken[2 * index + 1];
    Points credit = credits[player];
    for (size_t v = 0; v < vectors; ++v) {
      const ForkState& state = states[index * vectors + v];
      const Points on_left = state.products[0] * values[2 * index];
      const Points on_right = state.products[1] * values[2 * index + 1];
      credit += (Points)((PointBits)(on_left * state.owed[0] + on_right * state.owed[1]) & before);
      states[parent_edge / 2 * vectors + v].products[parent_edge % 2] = on_left + on_right;
    }
    credits[player] = credit;
  }
}

void credit_row(const ShapPlan::TreePlan& tree, const double* values, ShapMemory& memory, size_t) {
  const size_t vectors = tree.rule->positions.size() / kPoints;
  (vectors == 1   ? credit_row_with<1>
   : vectors == 2 ? credit_row_with<2>
                  : credit_row_with<0>)(tree, values, memory);
}
