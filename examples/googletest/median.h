#pragma once

#include <vector>

// Throws std::invalid_argument if there are no values.
double median(std::vector<double> values);
