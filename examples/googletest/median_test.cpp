#include "median.h"

#include <gtest/gtest.h>
#include <stdexcept>

TEST(Median, OfNothingThrows) { EXPECT_THROW(median({}), std::invalid_argument); }

TEST(Median, OfAnOddCount) { EXPECT_EQ(median({9, 1, 4}), 4); }

TEST(Median, OfAnEvenCount) { EXPECT_EQ(median({4, 1}), 2.5); }
