/* A library that looks a little like a model, and must never be loaded. */
#include <stdlib.h>

const int language_model[64] = {1, 2, 3};

__attribute__((constructor)) static void refuse(void) { abort(); }
