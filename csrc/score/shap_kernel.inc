// Linear TreeSHAP for a block of rows; docs/explaining.md derives it.
//
// On a path, a player has the factor w(1 - t) + st. Here w is its share, and s is 1 for a row that
// takes all its steps and otherwise 0. Going down multiplies the factors together, at each point t
// of the quadrature; coming up adds the leaves' products, and credits each step's player.

class ShapWalk {
 public:
  ShapWalk(const ShapPlan& plan, ShapMemory& memory, const Table& table, size_t first, size_t rows)
      : plan_(plan),
        memory_(memory),
        table_(table),
        first_(first),
        rows_(rows),
        vectors_(divide_up(rows, kLanes)),
        stride_(memory.rows) {}

  void add_tree(const ShapPlan::TreePlan& tree, size_t leaf_column) {
    rule_ = tree.rule;
    point_count_ = rule_->count;
    credits_ =
        vectors_at(memory_.credits, (tree.tree->output + leaf_column) * plan_.players.size());
    for (size_t point = 0; point < point_count_; ++point) fill(products(0, point), 1);
    for (size_t v = 0; v < vectors_; ++v) taken(0)[v] = ~Bits{};
    size_t level = 0;
    for (const ShapPlan::Edge& edge : tree.edges) {
      for (; level >= edge.level; --level) come_up(*memory_.path[level].edge);
      memory_.path[++level] = {&edge, edge.player_share, 0};
      if (edge.child == edge.split->left) answer(*tree.tree, *edge.split, level);
      const size_t value = leaf_number(edge.child) * plan_.forest.leaf_width + leaf_column;
      go_down(edge, is_leaf(edge.child) ? tree.tree->leaf_values[value] : 0);
    }
    for (; level > 0; --level) come_up(*memory_.path[level].edge);
  }

 private:
  template <class T>
  Doubles* vectors_at(Buffer<T>& buffer, size_t index) const {
    return reinterpret_cast<Doubles*>(buffer.data() + index * stride_);
  }
  Doubles* products(size_t level, size_t point) {
    return vectors_at(memory_.products, level * point_count_ + point);
  }
  Doubles* sums(size_t level, size_t point) {
    return vectors_at(memory_.sums, level * point_count_ + point);
  }
  // Masks of the rows that go left at a level's split, and that take all its player's steps.
  Bits* lefts(size_t level) { return reinterpret_cast<Bits*>(vectors_at(memory_.lefts, level)); }
  Bits* taken(size_t level) { return reinterpret_cast<Bits*>(vectors_at(memory_.taken, level)); }

  void fill(Doubles* values, double value) {
    for (size_t v = 0; v < vectors_; ++v) values[v] = Doubles{} + value;
  }

  double earlier_share(const ShapPlan::Edge& edge) const {
    return memory_.path[edge.earlier_level].share;
  }

  static Doubles choose(Bits mask, Doubles set, Doubles clear) {
    return (Doubles)((((Bits)set ^ (Bits)clear) & mask) ^ (Bits)clear);
  }

  void answer(const Tree& tree, const Split& split, size_t level) {
    alignas(kVectorBytes) double values[kShapRows];
    table_.columns[split.feature].read(first_, rows_, values);
    std::fill(values + rows_, values + vectors_ * kLanes, 0);
    const double missing = plan_.forest.missing_value;
    if (split.flags > kMissingLeft || missing == missing) {
      uint64_t* masks = &memory_.lefts[level * stride_];
      for (size_t row = 0; row < vectors_ * kLanes; ++row) {
        masks[row] = 0 - uint64_t{goes_left(tree, split, values[row], missing)};
      }
      return;
    }
    for (size_t v = 0; v < vectors_; ++v) {
      const auto x = load<Doubles>(values + v * kLanes);
      lefts(level)[v] = (Bits)(split.flags ? ~(x > split.threshold) : x <= split.threshold);
    }
  }

  // Replaces the player's earlier factor by its new one. `leaf` is 0 above another split.
  void go_down(const ShapPlan::Edge& edge, double leaf) {
    const Bits *before = taken(edge.earlier_level), *left = lefts(edge.level);
    Bits* now = taken(edge.level);
    const Bits flip = edge.child == edge.split->left ? Bits{} : ~Bits{};
    const size_t vectors = vectors_;
    for (size_t v = 0; v < vectors; ++v) now[v] = before[v] & (left[v] ^ flip);
    for (size_t point = 0; point < point_count_; ++point) {
      const double t = rule_->positions[point], absent = edge.player_share * (1 - t);
      const double undo = 1 / (earlier_share(edge) * (1 - t) + t);
      const Doubles stays = Doubles{} + (absent + t) * undo, strays = Doubles{} + absent * undo;
      const Doubles strayed = Doubles{} + edge.share;
      const Doubles* above = products(edge.level - 1, point);
      Doubles *product = products(edge.level, point), *sum = sums(edge.level, point);
      for (size_t v = 0; v < vectors; ++v) {
        const Doubles below = above[v] * choose(now[v], stays, choose(before[v], strays, strayed));
        product[v] = below;
        sum[v] = below * leaf;
      }
    }
  }

  // Credits a step's player, and passes the sums up. A player is owed the integral of the sum times
  // (s - w) / factor at its last step on each path. So each step adds its own, and takes back what
  // the earlier step adds for these leaves.
  void come_up(const ShapPlan::Edge& edge) {
    const Bits *before = taken(edge.earlier_level), *now = taken(edge.level);
    Doubles* credit = credits_ + edge.player * (stride_ / kLanes);
    const size_t vectors = vectors_;
    for (size_t point = 0; point < point_count_; ++point) {
      const double t = rule_->positions[point], weight = rule_->weights[point];
      const double w = edge.player_share, earlier = earlier_share(edge);
      const double taken_back = (1 - earlier) / (earlier * (1 - t) + t);
      const Doubles stays = Doubles{} + weight * ((1 - w) / (w * (1 - t) + t) - taken_back);
      const Doubles strays = Doubles{} + weight * (-1 / (1 - t) - taken_back);
      const Doubles* sum = sums(edge.level, point);
      Doubles* above = sums(edge.level - 1, point);
      for (size_t v = 0; v < vectors; ++v) {
        const Doubles own = sum[v];
        credit[v] += own * (Doubles)((Bits)choose(now[v], stays, strays) & before[v]);
        above[v] += own;
      }
    }
  }

  const ShapPlan& plan_;
  ShapMemory& memory_;
  const Table& table_;
  const size_t first_, rows_, vectors_, stride_;
  const ShapPlan::Rule* rule_ = nullptr;
  size_t point_count_ = 0;
  Doubles* credits_ = nullptr;
};

template <class Walk>
void add_trees(const ShapPlan& plan, Walk& walk) {
  for (const ShapPlan::TreePlan& tree : plan.trees) {
    poll_for_interrupt();
    for (size_t k = 0; k < plan.forest.leaf_width; ++k) walk.add_tree(tree, k);
  }
}

void credit_players(const ShapPlan& plan, ShapMemory& memory, const Table& table, size_t first,
                    size_t rows) {
  ShapWalk walk(plan, memory, table, first, rows);
  add_trees(plan, walk);
}

#include "score/shap_row_kernel.inc"
