// Binds the fitting and the scoring of text.
#include "bindings/python_values.hpp"
#include "bindings/vectors.hpp"
#include "fit/text_matrix.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

constexpr size_t kTaskTexts = 1024;

// Returns the scores as (rows, outputs).
py::array score_text(const Transform& transform, py::handle one_vector, size_t threads) {
  const auto* text = dynamic_cast<const TextScore*>(&transform);
  if (!text) throw py::value_error("the transform does not read text");
  const PythonVector source = as_vectors(one_vector).at(0);
  const size_t rows = source.vector->size();
  py::array_t<double, py::array::f_style> scores({rows, text->width});
  const auto score = [&, out = scores.mutable_data()](size_t begin, size_t end, size_t) {
    text->compute(*source.vector, begin, end - begin, out + begin, rows);
  };
  if (rows > kTaskTexts && !source.needs_gil) {
    long_work([&] { parallel_ranges(rows, kTaskTexts, threads, score); });
    return scores;
  }
  for (size_t begin = 0; begin < rows; begin += kTaskTexts) {
    score(begin, std::min(rows, begin + kTaskTexts), 0);
    if (begin && PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
  return scores;
}

// Returns each value as the text that is scored for it, or None.
py::list list_texts(py::handle one_vector) {
  const PythonVector source = as_vectors(one_vector).at(0);
  py::list texts;
  TextRoom room;
  char digits[32];
  for (size_t row = 0; row < source.vector->size(); ++row) {
    const Value value = source.vector->at(row, room);
    const bool is_missing = value.type == Value::kMissing;
    texts.append(is_missing ? py::none()
                            : to_python({std::string(text_of(value, digits)), Label::kText, {}}));
  }
  return texts;
}

// A copy of some values as text, which can be read without the GIL.
class Texts final : public Vector {
 public:
  explicit Texts(const Vector& values) : Vector(values.size()) {
    TextRoom room;
    char digits[32];
    for (size_t row = 0; row < size(); ++row) {
      bytes_ += text_of(values.at(row, room), digits);
      starts_.push_back(bytes_.size());
    }
  }

  Value at(size_t row, TextRoom&) const override {
    return Value::of_text({bytes_.data() + starts_[row], starts_[row + 1] - starts_[row]});
  }

 private:
  std::string bytes_;
  std::vector<size_t> starts_{0};
};

TextMatrix make_matrix(py::handle values, const Array<int64_t>& counts, size_t most_tokens,
                       size_t threads) {
  const Texts texts(*as_vector(values).vector);
  const int64_t* rows = checked_data<int64_t>(counts, texts.size());
  const LongWork work;
  return {texts, rows, most_tokens, threads};
}

py::tuple solve(const TextMatrix& self, const Array<double>& gradients,
                const Array<double>& hessians, double penalty, size_t steps) {
  const size_t cells = self.text_count() * TextMatrix::kFolds;
  const double *first = checked_data<double>(gradients, cells),
               *second = checked_data<double>(hessians, cells);
  Array<float> weights(static_cast<py::ssize_t>(self.hashes().size()));
  Array<float> scores(static_cast<py::ssize_t>(cells));
  float *by_token = weights.mutable_data(), *by_cell = scores.mutable_data();
  long_work([&] { self.solve(first, second, penalty, steps, by_token, by_cell); });
  return py::make_tuple(weights, scores);
}

}  // namespace

void bind_text(py::module_& module) {
  module.def("score_text", &score_text);
  module.def("list_texts", &list_texts);
  module.attr("TEXT_FOLDS") = TextMatrix::kFolds;
  py::class_<TextMatrix>(module, "TextMatrix")
      .def(py::init(&make_matrix))
      .def("hashes", [](const TextMatrix& self) { return to_array(self.hashes()); })
      .def("rarities", [](const TextMatrix& self) { return to_array(self.rarities()); })
      .def("solve", &solve);
}

}  // namespace hornbeam
