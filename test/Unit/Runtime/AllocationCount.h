#ifndef NN_TEST_ALLOCATIONCOUNT_H
#define NN_TEST_ALLOCATIONCOUNT_H

#include <cstddef>

/// How many times this thread has allocated.
size_t allocationCount();

#endif // NN_TEST_ALLOCATIONCOUNT_H
