/* How the compiler replaces a model and its weights file, so that a kill at any
 * point leaves a pair that loads:
 *
 *  1. The new weights get their file's name with this suffix.
 *  2. The new model takes the old one's place.
 *  3. The new weights take the old ones' place.
 *
 * A runtime looks for the name with the suffix first. */
#ifndef NN_RUNTIME_WEIGHTS_FILE_H
#define NN_RUNTIME_WEIGHTS_FILE_H

/* For printf, with the model's `weights_checksum`. */
#define NN_PENDING_WEIGHTS_SUFFIX ".%016llx"

#endif /* NN_RUNTIME_WEIGHTS_FILE_H */
