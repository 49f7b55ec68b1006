// Views of Arrow's arrays, by the C Data Interface. The arrays stay their owner's.
#pragma once

#include "read/vector.hpp"
#include "runtime/hornbeam.h"

namespace hornbeam {

// Returns whether a type's values can be read. Nested and extension types and times of day cannot.
bool can_read(const ArrowSchema& type);

// Views an array of a type that can be read. Throws std::invalid_argument if it is malformed.
VectorPointer view_arrow(const ArrowSchema& type, const ArrowArray& array);

// Returns whether a type is a struct, as that of a record batch is.
bool is_record_batch(const ArrowSchema& type);

// Lists the names of a record batch's columns.
std::vector<ColumnName> column_names(const ArrowSchema& type);

// Returns a record batch's number of rows. Throws std::invalid_argument unless it has this type.
size_t checked_rows(const ArrowSchema& type, const ArrowArray& batch);

// Views one column of a record batch that has been checked.
VectorPointer view_column(const ArrowSchema& type, const ArrowArray& batch, size_t position);

}  // namespace hornbeam
