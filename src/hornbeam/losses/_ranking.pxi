ctypedef pair[double, size_t] Place


cdef void lambdarank_gradients(const LossBatch* batch) noexcept nogil:
    """Computes LambdaRank's gradients and hessians for one query.

    The target is each row's gain over the best DCG. The parameters are the number of leading
    places whose pairs count, and then the discount of every place.
    """
    cdef size_t rows = batch.rows, leaders = <size_t>batch.parameters[0], high, low
    cdef const double* discounts = batch.parameters + 1
    cdef Place* places = <Place*>batch.scratch
    cdef double* gains = batch.scratch + 2 * rows
    cdef double* gradients = gains + rows
    cdef double* hessians = gradients + rows
    cdef double* doubts = hessians + rows
    cdef double change, gap, margin
    for low in range(rows):
        # NaN has no order, and could lead the sort out of its array.
        margin = batch.margin[low]
        places[low].first, places[low].second = -margin if margin == margin else INFINITY, low
        gradients[low] = hessians[low] = 0
    sort(places, places + rows)
    for low in range(rows):
        places[low].first = -batch.margin[places[low].second]
        gains[low] = batch.target[places[low].second]
    for high in range(min(leaders, rows)):
        # The probability that the margins give to the wrong order of each pair.
        for low in range(high + 1, rows):
            gap = places[low].first - places[high].first
            doubts[low] = -gap if gains[high] > gains[low] else gap
        batch.math.sigmoid(doubts + high + 1, rows - high - 1)
        for low in range(high + 1, rows):
            change = (gains[high] - gains[low]) * (discounts[high] - discounts[low]) * doubts[low]
            gradients[high] -= change
            gradients[low] += change
            change = fabs(change) * (1 - doubts[low])
            hessians[high] += change
            hessians[low] += change
    for low in range(rows):
        batch.first[places[low].second] = gradients[low]
        batch.second[places[low].second] = hessians[low]
