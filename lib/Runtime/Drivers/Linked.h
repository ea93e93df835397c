// Including this links DriverFactory.cpp, and so all that runs drivers, with
// the host's image. Everything that can bring a driver does. The rest of the
// runtime refers to it weakly, so a program for the CPU alone goes without.
#ifndef NN_RUNTIME_DRIVERS_LINKED_H
#define NN_RUNTIME_DRIVERS_LINKED_H

namespace nn::runtime {

extern const bool areDriversLinked;
[[gnu::used]] static const bool *const linksDrivers = &areDriversLinked;

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_LINKED_H
