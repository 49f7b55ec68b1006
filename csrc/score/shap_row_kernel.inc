// Linear TreeSHAP for one row. It does the arithmetic of shap_kernel.inc in the same order, and so
// gives the same bits, but a vector holds several points of the quadrature in place of several
// rows.

class ShapRowWalk {
 public:
  ShapRowWalk(const ShapPlan& plan, ShapMemory& memory, const double* row)
      : plan_(plan), memory_(memory), row_(row) {}

  void add_tree(const ShapPlan::TreePlan& tree, size_t leaf_column) {
    const size_t vectors = divide_up(tree.rule->count, kPoints);
    if (vectors == 1) return walk<1>(tree, leaf_column, 1);
    vectors == 2 ? walk<2>(tree, leaf_column, 2) : walk<0>(tree, leaf_column, vectors);
  }

 private:
  // Most trees need four points or fewer, and a wider division costs twice as much.
  static constexpr size_t kPoints = std::min<size_t>(kLanes, 4);
  typedef double Points __attribute__((vector_size(8 * kPoints), may_alias));

  // `Vectors` is `vectors` if the compiler may know it, and otherwise 0.
  template <size_t Vectors>
  void walk(const ShapPlan::TreePlan& plan, size_t leaf_column, size_t any_vectors) {
    const size_t vectors = Vectors ? Vectors : any_vectors;
    const Tree& tree = *plan.tree;
    const double *positions = plan.rule->positions.data(), *weights = plan.rule->weights.data();
    double* credits = &memory_.credits[(tree.output + leaf_column) * plan_.players.size()];
    auto* const products = reinterpret_cast<Points*>(memory_.products.data());
    auto* const sums = reinterpret_cast<Points*>(memory_.sums.data());
    ShapMemory::Level* const path = memory_.path.data();

    const auto come_up = [&](size_t level) __attribute__((always_inline)) {
      const ShapPlan::Edge& edge = *path[level].edge;
      const ShapMemory::Level& before = path[edge.earlier_level];
      // A row that strays here is as one with the share 1 and no t. One that has strayed adds 0.
      const double now = path[level].is_taken, w = edge.player_share, earlier = before.share;
      const double above = now * (1 - w) + (now - 1), share = now * w + (1 - now);
      double credit = credits[edge.player];
      for (size_t v = 0; v < vectors; ++v) {
        const auto t = load<Points>(positions + v * kPoints);
        const Points taken_back = (1 - earlier) / (earlier * (1 - t) + t);
        const Points own = sums[level * vectors + v];
        const Points factor = above / (share * (1 - t) + now * t) - taken_back;
        const Points terms = own * (load<Points>(weights + v * kPoints) * factor * before.is_taken);
        sums[(level - 1) * vectors + v] += own;
        for (size_t lane = 0; lane < kPoints; ++lane) credit += terms[lane];
      }
      credits[edge.player] = credit;
    };

    for (size_t v = 0; v < vectors; ++v) products[v] = Points{} + 1;
    size_t level = 0;
    for (const ShapPlan::Edge& edge : plan.edges) {
      for (; level >= edge.level; --level) come_up(level);
      const Split& split = *edge.split;
      const bool left = goes_left(tree, split, row_[split.feature], plan_.forest.missing_value);
      const ShapMemory::Level& before = path[edge.earlier_level];
      const double now = before.is_taken * (left == (edge.child == split.left));
      const double strayed = edge.share * (1 - before.is_taken);
      path[++level] = {&edge, edge.player_share, now};
      const size_t leaf = is_leaf(edge.child) ? leaf_number(edge.child) : 0;
      const double value = tree.leaf_values[leaf * plan_.forest.leaf_width + leaf_column];
      for (size_t v = 0; v < vectors; ++v) {
        const auto t = load<Points>(positions + v * kPoints);
        const Points undo = 1 / (before.share * (1 - t) + t);
        const Points factor = (edge.player_share * (1 - t) + now * t) * undo;
        const Points below =
            products[(level - 1) * vectors + v] * (factor * before.is_taken + strayed);
        products[level * vectors + v] = below;
        sums[level * vectors + v] = below * (value * is_leaf(edge.child));
      }
    }
    for (; level > 0; --level) come_up(level);
  }

  const ShapPlan& plan_;
  ShapMemory& memory_;
  const double* row_;
};

void credit_players_of_row(const ShapPlan& plan, ShapMemory& memory, const double* row) {
  ShapRowWalk walk(plan, memory, row);
  add_trees(plan, walk);
}
