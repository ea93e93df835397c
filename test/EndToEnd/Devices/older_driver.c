/* The reference driver, with the table of a release that had no `check_ops`. */
#include "nn/Runtime/driver.h"

extern const nn_driver nn_driver_reference;
nn_driver nn_driver_older;

__attribute__((constructor)) static void copyTable(void) {
  nn_driver_older = nn_driver_reference;
  nn_driver_older.struct_size = offsetof(nn_driver, check_ops);
}
