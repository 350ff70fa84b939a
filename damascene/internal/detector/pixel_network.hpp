#pragma once
#include <damascene/model.hpp>

#include "contours/calibration.hpp"
#include "contours/fields.hpp"
#include "network/graph.hpp"

namespace damascene {

struct PixelNetwork {
  detail::SharedGraph graph;  ///< It begins with `Unfold`.
  detail::Calibration calibration;
  /// The thin map scored best at this threshold. It is saved for the user, and never applied.
  std::optional<float> thin_threshold;
  std::string training_record = "{}";  ///< This JSON object is saved with the network too.
  detail::RidgeRule ridge_rule = detail::RidgeRule::concave;
  /// A file may give these for the maps of textons and eigenvectors, in place of `reference`'s.
  std::optional<GpbSettings> settings;
  /// A transformer keeps its file, since its graph no longer has the weights of 8 bits.
  std::string file;
};

}  // namespace damascene
