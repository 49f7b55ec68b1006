cdef void aft_gradients(const LossBatch* batch) noexcept nogil:
    """Computes AFT's gradients and hessians, from the logs of the earliest and latest times."""
    cdef size_t row
    cdef double sharpness = 1 / batch.parameters[0], too_early, too_late
    for row in range(batch.rows):
        batch.first[row] = (batch.target[row] - batch.margin[row]) * sharpness
        batch.second[row] = (batch.margin[row] - batch.target[batch.stride + row]) * sharpness
    batch.math.sigmoid(batch.first, batch.rows)
    batch.math.sigmoid(batch.second, batch.rows)
    for row in range(batch.rows):
        too_early, too_late = batch.first[row], batch.second[row]
        batch.first[row] = (too_late - too_early) * sharpness
        batch.second[row] = (
            (too_early * (1 - too_early) + too_late * (1 - too_late)) * sharpness * sharpness
        )


# The kernels below take all the rows, by rising time. The target's columns are the time, whether
# the event was seen, and the weight.


cdef double sum_risks(const LossBatch* batch, double* hazards, double* at_risk) noexcept nogil:
    """Computes each row's hazard and its risk set's total, relative to the returned margin."""
    cdef size_t row
    cdef double largest = batch.margin[0], total = 0
    for row in range(batch.rows):
        largest = max(largest, batch.margin[row])
    for row in range(batch.rows):
        # The floor keeps the squares of the sums above zero.
        hazards[row] = max(batch.margin[row] - largest, -300.0)
    batch.math.exp(hazards, batch.rows)
    for row in reversed(range(batch.rows)):
        total += batch.target[2 * batch.stride + row] * hazards[row]
        at_risk[row] = total
    for row in range(1, batch.rows):
        if batch.target[row] == batch.target[row - 1]:
            at_risk[row] = at_risk[row - 1]
    return largest


cdef size_t end_of_tie(const LossBatch* batch, size_t row) noexcept nogil:
    cdef size_t end = row + 1
    while end < batch.rows and batch.target[end] == batch.target[row]:
        end += 1
    return end


cdef void cox_gradients(const LossBatch* batch) noexcept nogil:
    cdef const double* events = batch.target + batch.stride
    cdef const double* weights = events + batch.stride
    cdef double* hazards = batch.scratch
    cdef double* at_risk = hazards + batch.rows
    cdef double baseline = 0, squares = 0, share
    cdef size_t row, begin = 0, end
    sum_risks(batch, hazards, at_risk)
    while begin < batch.rows:
        end = end_of_tie(batch, begin)
        for row in range(begin, end):
            share = events[row] * weights[row] / at_risk[row]
            baseline += share
            squares += share / at_risk[row]
        for row in range(begin, end):
            batch.first[row] = hazards[row] * baseline - events[row]
            batch.second[row] = max(
                hazards[row] * (baseline - weights[row] * hazards[row] * squares), 0.0
            )
        begin = end


cdef void cox_values(const LossBatch* batch) noexcept nogil:
    cdef size_t row
    cdef double largest = sum_risks(batch, batch.scratch, batch.first)
    batch.math.log(batch.first, batch.rows)
    for row in range(batch.rows):
        batch.first[row] += largest - batch.margin[row]
        batch.first[row] *= batch.target[batch.stride + row]


cdef double weight_below(const double* tree, size_t rank) noexcept nogil:
    cdef double total = 0
    while rank:
        total += tree[rank]
        rank &= rank - 1
    return total


cdef void add_weight(double* tree, size_t size, size_t rank, double weight) noexcept nogil:
    rank += 1
    while rank <= size:
        tree[rank] += weight
        rank += rank & (~rank + 1)


cdef void concordant_pairs(const LossBatch* batch) noexcept nogil:
    """Sums for each event the weight of the rows that outlast it: at a lower risk, and in all.

    The margin is the rank of the risk, and at equal times the events come first.
    """
    cdef const double* events = batch.target + batch.stride
    cdef const double* weights = events + batch.stride
    cdef double* tree = batch.scratch  # Fenwick's, of the weights by rank
    cdef size_t row, rank, waiting = batch.rows
    for row in range(batch.rows + 1):
        tree[row] = 0
    for row in reversed(range(batch.rows)):
        while waiting > row + 1 and (
            batch.target[waiting - 1] > batch.target[row] or not events[waiting - 1]
        ):
            waiting -= 1
            rank = index_below(batch.margin[waiting], batch.rows)
            add_weight(tree, batch.rows, rank, weights[waiting])
        rank = index_below(batch.margin[row], batch.rows)
        batch.first[row] = events[row] * (weight_below(tree, rank) + weight_below(tree, rank + 1)) / 2
        batch.second[row] = events[row] * weight_below(tree, batch.rows)
