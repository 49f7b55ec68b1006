# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Fused loops over a range of rows, which the core runs on its threads.

A gradient kernel writes gradients to `first` and hessians to `second`. A value kernel writes each
row's loss to `first`. The kernels of ranking and survival, whose rows depend on each other, get a
whole group at a time.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, fabs
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair


cdef extern from "support/loss_kernel.hpp" namespace "hornbeam" nogil:
    cdef struct VectorMath:
        void (*exp)(double* values, size_t count) noexcept nogil
        void (*log)(double* values, size_t count) noexcept nogil
        void (*sigmoid)(double* values, size_t count) noexcept nogil
        void (*softplus)(double* values, size_t count) noexcept nogil

    cdef struct LossBatch:
        const double* target
        const double* margin
        double* first
        double* second
        size_t rows
        size_t outputs
        size_t stride
        const double* parameters
        const VectorMath* math
        double* scratch

    enum:
        MAX_ROWS "hornbeam::LossBatch::kMaxRows"


cdef inline size_t index_below(double number, size_t count) noexcept nogil:
    """Makes an index of a number, which another thread may have changed since it was checked."""
    return <size_t>number if 0 <= number < count else 0


cdef void squared_gradients(const LossBatch* batch) noexcept nogil:
    cdef size_t row
    for row in range(batch.rows):
        batch.first[row] = batch.margin[row] - batch.target[row]


cdef void pinball_gradients(const LossBatch* batch) noexcept nogil:
    cdef size_t row
    cdef double below = batch.parameters[0], above = batch.parameters[1]
    for row in range(batch.rows):
        batch.first[row] = (above if batch.margin[row] > batch.target[row] else 0.0) - (
            below if batch.margin[row] < batch.target[row] else 0.0
        )


cdef void huber_gradients(const LossBatch* batch) noexcept nogil:
    cdef size_t row
    cdef double delta = batch.parameters[0]
    for row in range(batch.rows):
        batch.first[row] = min(max(batch.margin[row] - batch.target[row], -delta), delta)
    if batch.second:
        for row in range(batch.rows):
            batch.second[row] = 1.0 if fabs(batch.first[row]) < delta else 0.0


cdef void mean_to_the_power(const LossBatch* batch, double power, double* out) noexcept nogil:
    cdef size_t row
    for row in range(batch.rows):
        out[row] = power * batch.margin[row] if power else 1.0
    if power:
        batch.math.exp(out, batch.rows)


cdef void tweedie_gradients(const LossBatch* batch) noexcept nogil:
    cdef size_t row
    cdef double power = batch.parameters[0], expected, observed
    mean_to_the_power(batch, 2 - power, batch.first)
    mean_to_the_power(batch, 1 - power, batch.second)
    for row in range(batch.rows):
        expected = batch.first[row]
        observed = batch.target[row] * batch.second[row]
        batch.first[row] = expected - observed
        batch.second[row] = (2 - power) * expected + (power - 1) * observed


cdef void normal_gradients(const LossBatch* batch) noexcept nogil:
    # docs/algorithms.md says why these are not the plain derivatives.
    cdef double* spread_gradient = batch.first + batch.stride
    cdef double* spread_hessian = batch.second + batch.stride
    cdef double log_unit = batch.parameters[0], per_unit = batch.parameters[1], error, square
    cdef size_t row
    for row in range(batch.rows):
        batch.second[row] = 2 * (log_unit - batch.margin[batch.stride + row])
    batch.math.exp(batch.second, batch.rows)
    for row in range(batch.rows):
        error = batch.margin[row] - batch.target[row]
        square = ((error * per_unit) * (error * per_unit) + 1e-12) * batch.second[row]
        batch.second[row] = min(batch.second[row], 4096.0)
        batch.first[row] = error * batch.second[row]
        spread_gradient[row] = 1 - square
        spread_hessian[row] = 3 * (1 + square)


cdef void binary_gradients(const LossBatch* batch) noexcept nogil:
    # Working from the smaller probability keeps the gradients of confident rows exact.
    cdef double smaller[MAX_ROWS]
    cdef size_t row
    cdef double likelier, tail
    for row in range(batch.rows):
        smaller[row] = -fabs(batch.margin[row])
    batch.math.sigmoid(smaller, batch.rows)
    for row in range(batch.rows):
        tail = smaller[row]
        likelier = 1.0 if batch.margin[row] > 0 else 0.0
        batch.first[row] = (likelier - batch.target[row]) + (1 - 2 * likelier) * tail
        batch.second[row] = tail * (1 - tail)


cdef void binary_values(const LossBatch* batch) noexcept nogil:
    cdef size_t row
    for row in range(batch.rows):
        batch.first[row] = -fabs(batch.margin[row])
    batch.math.softplus(batch.first, batch.rows)
    for row in range(batch.rows):
        batch.first[row] += max(batch.margin[row], 0.0) - batch.margin[row] * batch.target[row]


cdef void largest_margins(const LossBatch* batch, double* largest) noexcept nogil:
    cdef size_t row, output
    cdef const double* margin
    for row in range(batch.rows):
        largest[row] = batch.margin[row]
    for output in range(1, batch.outputs):
        margin = batch.margin + output * batch.stride
        for row in range(batch.rows):
            largest[row] = margin[row] if margin[row] > largest[row] else largest[row]


cdef void add_powers(
    const LossBatch* batch, size_t output, const double* largest, double* powers, double* total
) noexcept nogil:
    cdef size_t row
    cdef const double* margin = batch.margin + output * batch.stride
    for row in range(batch.rows):
        powers[row] = margin[row] - largest[row]
    batch.math.exp(powers, batch.rows)
    for row in range(batch.rows):
        total[row] = total[row] + powers[row] if output else powers[row]


cdef void softmax_gradients(const LossBatch* batch) noexcept nogil:
    cdef double largest[MAX_ROWS]
    cdef double total[MAX_ROWS]
    cdef size_t row, output
    cdef double* gradient
    cdef double* hessian
    cdef double probability, label
    cdef double factor = batch.outputs / (batch.outputs - 1.0) if batch.outputs > 1 else 1.0
    largest_margins(batch, largest)
    for output in range(batch.outputs):
        add_powers(batch, output, largest, batch.first + output * batch.stride, total)
    for output in range(batch.outputs):
        gradient = batch.first + output * batch.stride
        hessian = batch.second + output * batch.stride
        label = output
        for row in range(batch.rows):
            probability = gradient[row] / total[row]
            gradient[row] = probability - (1.0 if batch.target[row] == label else 0.0)
            hessian[row] = probability * (1 - probability) * factor


cdef void softmax_values(const LossBatch* batch) noexcept nogil:
    cdef double largest[MAX_ROWS]
    cdef double powers[MAX_ROWS]
    cdef size_t row, output
    largest_margins(batch, largest)
    for output in range(batch.outputs):
        add_powers(batch, output, largest, powers, batch.first)
    batch.math.log(batch.first, batch.rows)
    for row in range(batch.rows):
        output = index_below(batch.target[row], batch.outputs)
        batch.first[row] += largest[row] - batch.margin[output * batch.stride + row]


cdef object capsule(void (*kernel)(const LossBatch*) noexcept nogil):
    return PyCapsule_New(<void*>kernel, "hornbeam.LossKernel", NULL)


include "_ranking.pxi"
include "_survival.pxi"

SQUARED_GRADIENTS = capsule(squared_gradients)
PINBALL_GRADIENTS = capsule(pinball_gradients)
HUBER_GRADIENTS = capsule(huber_gradients)
TWEEDIE_GRADIENTS = capsule(tweedie_gradients)
NORMAL_GRADIENTS = capsule(normal_gradients)
BINARY_GRADIENTS = capsule(binary_gradients)
BINARY_VALUES = capsule(binary_values)
SOFTMAX_GRADIENTS = capsule(softmax_gradients)
SOFTMAX_VALUES = capsule(softmax_values)
LAMBDARANK_GRADIENTS = capsule(lambdarank_gradients)
AFT_GRADIENTS = capsule(aft_gradients)
COX_GRADIENTS = capsule(cox_gradients)
COX_VALUES = capsule(cox_values)
CONCORDANT_PAIRS = capsule(concordant_pairs)
