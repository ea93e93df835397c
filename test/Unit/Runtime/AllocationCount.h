#ifndef NN_TEST_ALLOCATIONCOUNT_H
#define NN_TEST_ALLOCATIONCOUNT_H

#include <cstddef>

/// How many times this thread has called operator new.
size_t allocationCount();

#endif // NN_TEST_ALLOCATIONCOUNT_H
