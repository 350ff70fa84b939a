// After a few iterations nearly all points keep their labels. Tensor cores can prove that for most
// of them, at a small part of the cost of exact distances.
#pragma once
#include "kmeans/lloyd.hpp"

namespace damascene::detail::cuda {

/// A `PointList` names some points in any order. Without `indices` it stands for all of them.
struct PointList {
  std::int32_t* indices = nullptr;
  std::int32_t* count = nullptr;
};

/// A `Sieve` holds a round's points in float16, which takes half as much memory again.
class Sieve {
 public:
  Sieve(Context& context, const LloydViews& views, const LloydRound& round);

  /// Lists the points whose label may change, unless the flag `has_ended` is set on the GPU.
  PointList sift(Context& context, Index iteration, const std::int32_t* has_ended) const;

 private:
  /// Both arrays are [vector][...], with the rows of eight vectors interleaved.
  struct Rounded {
    Rounded(Context& context, Index count, Index dimensions);
    Array<std::uint16_t, 2> halves;
    Array<float, 2> norms_and_lengths;
  };

  void round_to_halves(Context& context, View<const float, 2> vectors, float factor,
                       const Rounded& rounded) const;

  LloydViews views_;
  Index count_;
  Array<float, 1> origin_;
  Rounded points_;
  Rounded centres_;
  Array<std::int32_t, 1> indices_;
  Array<std::int32_t, 1> counts_;
};

}  // namespace damascene::detail::cuda
