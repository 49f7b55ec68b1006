#include "bin/binned_table.hpp"

#include <algorithm>
#include <stdexcept>

#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

constexpr size_t kBlockRows = 256, kCacheLine = 64;

// Pads the length of a row. A short row then never straddles two cache lines, and long rows spread
// over the cache's sets.
size_t stride_for(size_t bytes) {
  return bytes <= kCacheLine ? size_t{1} << bit_width(std::max<size_t>(bytes, 1) - 1)
                             : round_up(bytes, 32) | 32;
}

// Transposes eight words of eight bytes.
void transpose_bytes(uint64_t* words) {
#pragma GCC unroll 3
  for (size_t step = 4; step > 0; step /= 2) {
    const uint64_t lower_halves = ~uint64_t{0} / ((uint64_t{1} << 8 * step) + 1);
#pragma GCC unroll 4
    for (size_t pair = 0; pair < 4; ++pair) {
      const size_t first = pair / step * 2 * step + pair % step;
      const uint64_t difference = ((words[first] >> 8 * step) ^ words[first + step]) & lower_halves;
      words[first] ^= difference << 8 * step;
      words[first + step] ^= difference;
    }
  }
}

}  // namespace

BinnedTable::BinnedTable(size_t rows, std::shared_ptr<const Binning> binning, Purpose purpose)
    : rows_(rows),
      // An odd number of cache lines spreads the columns over the cache's sets.
      pitch_((divide_up(rows_, kCacheLine) | 1) * kCacheLine),
      binning_(std::move(binning)),
      purpose_(purpose) {
  if (rows_ > kMaxTrainingRows) throw std::invalid_argument("the table has too many rows");
}

void BinnedTable::append(const Table& batch, size_t threads) {
  if (batch.rows > rows_ - filled_) throw std::invalid_argument("the table has too many rows");
  const Table table = binned_columns(batch, *binning_);
  if (storage_.empty()) {
    choose_storage(table);
    allocate();
    if (!sparse_features_.empty()) fill_sparse(table, threads);
  }
  parallel_ranges(table.rows, kBlockRows, threads, [&](size_t begin, size_t end, size_t) {
    fill_block(table, begin, end - begin);
    if (purpose_ == Purpose::kGrowing) copy_by_row(filled_ + begin, end - begin);
  });
  filled_ += table.rows;
}

void BinnedTable::choose_storage(const Table& table) {
  // An entry takes as much time and memory as about this many rows of a dense feature.
  constexpr size_t kRowsPerEntry = 12;
  for (uint32_t feature = 0; feature < binning_->size(); ++feature) {
    const Column& column = table.columns[feature];
    const bool sparse =
        table.rows == rows_ && column.is_sparse() && column.stored_count * kRowsPerEntry < rows_;
    const bool bytes = (*binning_)[feature].bin_count <= 256;
    auto& list = sparse ? sparse_features_ : bytes ? byte_features_ : word_features_;
    storage_.push_back(sparse ? Storage::kSparse : bytes ? Storage::kBytes : Storage::kWords);
    slots_.push_back(list.size());
    list.push_back(feature);
  }
}

void BinnedTable::allocate() {
  bytes_ = Buffer<uint8_t>(byte_features_.size() * pitch_);
  words_ = Buffer<uint32_t>(word_features_.size() * pitch_);
  if (purpose_ == Purpose::kGrowing) {
    row_stride_ = stride_for(byte_features_.size());
    by_row_ = Buffer<uint8_t>(rows_ * row_stride_ + 8);
  }
}

void BinnedTable::fill_sparse(const Table& table, size_t threads) {
  sparse_.resize(sparse_features_.size());
  parallel_for(sparse_.size(), threads, [&](size_t slot, size_t) {
    const size_t feature = sparse_features_[slot];
    sparse_[slot] = SparseColumn(table.columns[feature], rows_, (*binning_)[feature]);
  });
  if (purpose_ == Purpose::kGrowing) sparse_rows_ = SparseRows(sparse_, rows_, threads);
}

void BinnedTable::fill_block(const Table& table, size_t begin, size_t count) {
  double values[kBlockRows];
  const auto find_bins = [&](size_t feature, uint32_t* bins) {
    table.columns[feature].read(begin, count, values);
    (*binning_)[feature].find_bins(values, count, bins);
  };
  for (const size_t feature : byte_features_) {
    uint32_t bins[kBlockRows];
    find_bins(feature, bins);
    std::copy_n(bins, count, &bytes_[slots_[feature] * pitch_ + filled_ + begin]);
  }
  for (const size_t feature : word_features_) {
    find_bins(feature, &words_[slots_[feature] * pitch_ + filled_ + begin]);
  }
}

void BinnedTable::copy_by_row(size_t begin, size_t count) {
  const size_t features = byte_features_.size(), pitch = pitch_, stride = row_stride_;
  const uint8_t* columns = bytes_.data() + begin;
  uint8_t* rows = by_row_.data() + begin * stride;
  const size_t whole_rows = stride >= 8 ? count / 8 * 8 : 0;
  for (size_t slot = 0; slot < features; slot += 8) {
    for (size_t row = 0; row < whole_rows; row += 8) {
      uint64_t square[8];
      for (size_t i = 0; i < 8; ++i) {
        std::memcpy(square + i, columns + std::min(slot + i, features - 1) * pitch + row, 8);
      }
      transpose_bytes(square);
      for (size_t i = 0; i < 8; ++i) std::memcpy(rows + (row + i) * stride + slot, square + i, 8);
    }
  }
  for (size_t slot = 0; slot < features; ++slot) {
    for (size_t row = whole_rows; row < count; ++row) {
      rows[row * stride + slot] = columns[slot * pitch + row];
    }
  }
}

}  // namespace hornbeam
