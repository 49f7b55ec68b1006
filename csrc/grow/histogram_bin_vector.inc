// The types that hold a HistogramBin as one vector, on every instruction set.
typedef int64_t Quad __attribute__((vector_size(32), may_alias));
typedef uint64_t UnsignedQuad __attribute__((vector_size(32), may_alias));
