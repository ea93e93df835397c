// What detectors do with boxes. The caller checks shapes, and all results are
// null once the builder has failed.
#ifndef NN_BUILDERS_DETECTION_H
#define NN_BUILDERS_DETECTION_H

#include "nn/Builders/Expr.h"

namespace nn {

/// Boxes from any two opposite corners, as the least and then the greatest.
Expr orderCorners(Expr first, Expr second);

/// Intersection over union. The last axes hold the least corner and then the
/// greatest, and leave size 1. The others broadcast.
Expr measureOverlap(Expr first, Expr second);
/// The `max_overlap` at which `nn.non_max_suppression` also drops a box whose
/// overlap equals `threshold`.
Expr getJustBelow(Expr threshold);
/// Of a list of that op's indices, as a vector of one element.
Expr countTaken(Expr indices);

/// An SSD's boxes, [anchors, 4], as corners with y first. `encodings` has a row
/// for each of the `anchors`, and both begin with a centre and a size.
Expr decodeBoxes(Expr encodings, mlir::Value anchors, mlir::Value divisors);

struct DetectionRules {
  /// Otherwise each box competes only with its best class.
  bool suppressesEachClass;
  int64_t maxDetections, classesPerBox, boxesPerClass;
  /// As `nn.non_max_suppression` takes them.
  mlir::Value minScore, maxOverlap;
};

/// Lists with an entry for each detection, and zeros after those.
struct Detections {
  Expr boxes, classes, scores;
  /// Of the boxes that were taken, as a vector of one element.
  Expr count;
};

/// `scores` is [anchors, classes], with a static number of classes. The lists
/// get `length` entries, which must be enough.
Detections detect(Expr boxes, mlir::Value scores, const DetectionRules &rules,
                  int64_t length);

/// Parts of a batch of NHWC images, each to be divided into bins.
struct Regions {
  /// [regions, 4]: x and y of the least corner and then the greatest, in
  /// pixels.
  mlir::Value corners;
  /// [regions]: which image each lies in.
  mlir::Value images;
  /// Rows and columns.
  std::array<int64_t, 2> bins;
};

struct BinSampling {
  /// Rows and columns in a bin. Zero is one for each pixel.
  std::array<int64_t, 2> samples;
  /// What a region's sides are stretched to.
  std::optional<double> leastLength;
  /// Of a bin's samples, in place of their mean.
  bool takesMaximum = false;
  /// Otherwise a sample that is more than a pixel outside the image is zero.
  bool extendsEdges = false;
};

// These give [regions, rows, columns, channels].

/// ROI align: bilinear samples, evenly spread over each bin.
Expr alignRegions(Expr image, const Regions &regions,
                  const BinSampling &sampling);
/// ROI pooling: the maximum of the pixels that each bin touches, or zero. The
/// corners are whole numbers, and both belong to the region.
Expr poolRegions(Expr image, const Regions &regions);

} // namespace nn

#endif // NN_BUILDERS_DETECTION_H
