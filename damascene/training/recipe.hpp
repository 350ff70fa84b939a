#pragma once
#include "learning/network.hpp"

namespace damascene::training {

/// What is fitted for one network.
struct Course {
  detail::Architecture architecture;
  /// The features that it must do without, to measure what they add.
  std::vector<int> withheld{};
};

/// These defaults and the training's constants were chosen on a held-out fifth of BSDS train.
struct Recipe {
  Index steps = 32'000;  ///< Each network gets half.
  std::uint64_t seed = 1;
  double held_out_share = 0.1;
  bool keeps_colours = false;  ///< Whether red, green and blue stay in their order in every view.
  Course local{{{16, 32, 32, 48, 48}}};
  Course global{{{16, 32, 32, 48}}};
  float affinity_scale = 1;
};

}  // namespace damascene::training
