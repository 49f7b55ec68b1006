#include "collective/histogram_reducer.hpp"

#include <utility>

namespace hornbeam {

HistogramReducer::HistogramReducer(const RowShard& shard, const Binning& binning,
                                   HistogramBuilder& builder, size_t threads)
    : shard_(shard), binning_(binning), builder_(builder), threads_(threads) {}

void HistogramReducer::enqueue(size_t row_set, const Histogram* parent) {
  if (!next_message_) next_message_ = empty_message();
  MessageSlice slice(binning_, parent, next_message_);
  builder_.visit_features(threads_, [&](uint32_t feature, HistogramBin* dense, size_t) {
    slice.write(feature, parent, dense);
  });
  slices_.emplace(row_set, std::move(slice));
}

bool HistogramReducer::has_room() const {
  constexpr size_t kWordsPerMessage = size_t{1} << 21;
  return !next_message_ || next_message_->size() < kWordsPerMessage;
}

void HistogramReducer::flush() {
  const std::shared_ptr<Message> message = std::exchange(next_message_, nullptr);
  if (message) shard_.allreduce(message->data(), message->size());
}

void HistogramReducer::clear() {
  slices_.clear();
  next_message_ = nullptr;
}

// Hands over a node's reduced sums. A node that was not enqueued gets a message of its own.
MessageSlice HistogramReducer::take_reduced(size_t row_set, const Histogram* parent) {
  if (!slices_.count(row_set)) enqueue(row_set, parent);
  flush();
  return std::move(slices_.extract(row_set).mapped());
}

// Reuses a message that no slice holds any more. Fresh memory would cost more in page faults than
// the message costs to send.
std::shared_ptr<Message> HistogramReducer::empty_message() {
  for (const auto& message : message_pool_) {
    if (message.use_count() > 1) continue;
    message->clear();
    return message;
  }
  return message_pool_.emplace_back(std::make_shared<Message>());
}

}  // namespace hornbeam
