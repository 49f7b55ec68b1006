// A table's bins, kept by column for partitioning and again by row for histograms.
#pragma once

#include <memory>

#include "bin/binning.hpp"
#include "bin/sparse_bins.hpp"
#include "support/buffer.hpp"

namespace hornbeam {

// How a feature's bins are stored. A dense feature is stored in bytes if its bins fit them, and
// otherwise in 32-bit words.
enum class Storage { kBytes, kWords, kSparse };

// The bin of every row and feature: the quantized matrix that trees are grown on.
class BinnedTable {
 public:
  // What the table is for. Rows that only pass through finished trees need no copy by row.
  enum class Purpose { kGrowing, kRouting };

  BinnedTable(size_t rows, std::shared_ptr<const Binning> binning, Purpose purpose);

  // Bins the next rows. Only a table that comes in one batch stays sparse.
  void append(const Table& batch, size_t threads);
  bool is_full() const { return filled_ == rows_ && !storage_.empty(); }

  size_t rows() const { return rows_; }
  const Binning& binning() const { return *binning_; }
  Purpose purpose() const { return purpose_; }

  // Returns how many bins a row adds to, on average.
  size_t entries_per_row() const {
    return byte_features_.size() + word_features_.size() +
           sparse_rows_.size() / std::max<size_t>(rows_, 1);
  }

  Storage storage(size_t feature) const { return storage_[feature]; }
  const std::vector<uint32_t>& byte_features() const { return byte_features_; }
  const std::vector<uint32_t>& word_features() const { return word_features_; }
  const std::vector<uint32_t>& sparse_features() const { return sparse_features_; }
  const uint8_t* byte_column(size_t feature) const { return &bytes_[slots_[feature] * pitch_]; }
  const uint32_t* word_column(size_t feature) const { return &words_[slots_[feature] * pitch_]; }
  const SparseColumn& sparse_column(size_t feature) const { return sparse_[slots_[feature]]; }

  // Returns the row-major copy, in which each row holds the byte features in order. Reading 8
  // bytes past the last row is safe.
  const uint8_t* by_row() const { return by_row_.data(); }
  size_t row_stride() const { return row_stride_; }
  const SparseRows& sparse_rows() const { return sparse_rows_; }

 private:
  void choose_storage(const Table& table);
  void allocate();
  void fill_sparse(const Table& table, size_t threads);
  void fill_block(const Table& table, size_t begin, size_t count);
  void copy_by_row(size_t begin, size_t count);

  size_t rows_, pitch_, row_stride_ = 0, filled_ = 0;
  std::shared_ptr<const Binning> binning_;
  Purpose purpose_;
  std::vector<uint32_t> byte_features_, word_features_, sparse_features_;
  std::vector<Storage> storage_;
  std::vector<size_t> slots_;
  Buffer<uint8_t> bytes_, by_row_;
  Buffer<uint32_t> words_;
  std::vector<SparseColumn> sparse_;
  SparseRows sparse_rows_;
};

}  // namespace hornbeam
