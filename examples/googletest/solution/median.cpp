#include "median.h"

#include <algorithm>
#include <stdexcept>

double median(std::vector<double> values)
{
    if (values.empty())
        throw std::invalid_argument("there are no values");
    std::sort(values.begin(), values.end());
    return (values[values.size() / 2] + values[(values.size() + 1) / 2 - 1]) / 2;
}
