#include "nn/Runtime/Platform/Fork.h"

#include <pthread.h>

namespace nn::runtime {

static std::atomic<uint32_t> generation = 1;
static pthread_rwlock_t forkLock = PTHREAD_RWLOCK_INITIALIZER;

// Before the application's own constructors, which may run models.
[[gnu::constructor(101)]] static void watchForks() {
  pthread_atfork([] { pthread_rwlock_wrlock(&forkLock); },
                 [] { pthread_rwlock_unlock(&forkLock); },
                 [] {
                   ++generation;
                   pthread_rwlock_init(&forkLock, nullptr);
                 });
}

uint32_t processGeneration() {
  return generation.load(std::memory_order_relaxed);
}

void callInChildOfEachFork(void (*function)()) {
  pthread_atfork(nullptr, nullptr, function);
}

ForkGuard::ForkGuard() { pthread_rwlock_rdlock(&forkLock); }
ForkGuard::~ForkGuard() { pthread_rwlock_unlock(&forkLock); }

} // namespace nn::runtime
