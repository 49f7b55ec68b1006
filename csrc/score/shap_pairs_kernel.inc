// Credits a fork's player and each other player on its path with their interaction.
//
// A pair is owed the integral of the leaves' sum times both their rates. The fork has left its own
// part of that in `owed`, and each other player's rate is that of its last step above.

[[gnu::always_inline]] inline void integrate(const Doubles* owed, size_t stride,
                                             const double* rates, size_t points, size_t vectors,
                                             Doubles* sums) {
  for (size_t v = 0; v < vectors; ++v) sums[v] = owed[v] * rates[0];
  for (size_t point = 1; point < points; ++point) {
    const double rate = rates[point];
    for (size_t v = 0; v < vectors; ++v) sums[v] += owed[point * stride + v] * rate;
  }
}

void credit_pairs(const ShapPlan::TreePlan& tree, size_t index, ShapMemory& memory,
                  size_t vectors) {
  const ShapPlan::Rule& rule = *tree.rule;
  const size_t stride = memory.rows / kLanes;
  const auto* owed = reinterpret_cast<const Doubles*>(memory.owed.data());
  Doubles if_strayed[kShapRows / kLanes], if_stayed[kShapRows / kLanes];
  integrate(owed, stride, rule.stray_rates.data(), rule.count, vectors, if_strayed);

  const uint32_t player = tree.forks[index].player;
  const uint64_t visit = ++memory.visits;
  memory.last_visits[player] = visit;
  for (size_t edge = tree.forks[index].parent_edge; edge > 0;
       edge = tree.forks[edge / 2].parent_edge) {
    const ShapPlan::Fork& above = tree.forks[edge / 2];
    if (std::exchange(memory.last_visits[above.player], visit) == visit) continue;
    const size_t place = 2 * size_t{above.level} + edge % 2;
    const auto* taken = reinterpret_cast<const Bits*>(&memory.taken[place * memory.rows]);
    auto* credit = reinterpret_cast<Doubles*>(memory.credits_of_pair(player, above.player));
    integrate(owed, stride, &memory.rates[place * rule.count], rule.count, vectors, if_stayed);
    for (size_t v = 0; v < vectors; ++v) credit[v] += choose(taken[v], if_stayed[v], if_strayed[v]);
  }
}
