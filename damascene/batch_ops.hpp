#pragma once
#include "contours/fields.hpp"
#include "contours/steps.hpp"
#include "network/pass.hpp"

namespace damascene::detail {

/// Takes a batch's logits from the network's head and clears the flat ones. It writes them, or
/// their probabilities, to those of the two stacks that have data.
struct ReadHead {
  static constexpr KernelName name{"network", "read_head"};
  Logits head;
  View<const float, 4> colours;  ///< They are [image][channel][y][x].
  Calibration calibration;
  View<float, 3> logits, soft;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index x) const {
    const float found = head(static_cast<int>(image), static_cast<int>(y), static_cast<int>(x));
    const float logit = is_flat(colours[image], y, x) ? RidgeField::flat_logit : found;
    if (logits.data() != nullptr) logits(image, y, x) = logit;
    if (soft.data() != nullptr) soft(image, y, x) = calibration.probability(logit);
  }
};

}  // namespace damascene::detail
