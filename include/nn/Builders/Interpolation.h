// Reading tensors between their elements.
#ifndef NN_BUILDERS_INTERPOLATION_H
#define NN_BUILDERS_INTERPOLATION_H

#include "nn/Builders/Expr.h"

namespace nn {

/// 0, 1, 2 ... along one of three axes, with the elements of `other`.
Expr countLike(Expr other, Dim count, int64_t axis);

/// Says how much an element counts, by its distance from a point.
struct Filter {
  static Filter linear() { return {1, 0}; }
  /// Keys' filter, with this slope at distance 1.
  static Filter cubic(double slope) { return {2, slope}; }

  Expr weigh(Expr distance) const;

  int64_t radius;
  double slope;
};

/// The elements of one axis that make up each point. Both tensors have a last
/// axis of `count`, and the positions are int32.
struct Taps {
  /// `points` has rank 3, and a last axis of size 1.
  static Taps around(Expr points, Filter filter);
  static Taps at(Expr positions) {
    return {positions, positions.with(positions.getBuilder().scalar(1)), 1};
  }

  Expr positions, weights;
  Dim count;
};

/// `image` is [batch, ..., channels], and `taps` has [batch, points, count] for
/// each axis between. Gives [batch, points, channels]: the weighted elements,
/// zero outside the image, combined by `kind`.
Expr sampleImage(Expr image, Dim points, llvm::ArrayRef<Taps> taps,
                 Reduction kind = Reduction::Sum);

} // namespace nn

#endif // NN_BUILDERS_INTERPOLATION_H
