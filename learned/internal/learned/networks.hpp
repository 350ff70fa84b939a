// A model has either two small networks that see gPb's cues, or one that sees the pixels alone.
#pragma once
#include <string>
#include <variant>

#include "contours/calibration.hpp"
#include "network/graph.hpp"
#include "network/network.hpp"

namespace damascene::detail {

struct CueNetworks {
  Network local;   ///< The local network sees the colours and the local cues.
  Network global;  ///< The global network also sees sPb.
  /// The local network's uncalibrated contours are multiplied by this factor for the affinities.
  float affinity_scale = 1;
  Calibration local_calibration;
  Calibration global_calibration;
  /// The mean probability along the border between two regions has a calibration of its own.
  Calibration region_calibration;
  /// This JSON object says how the networks were trained. It is saved with them, and never used.
  std::string training_record = "{}";
};

struct PixelNetwork {
  SharedGraph graph;
  Calibration calibration;
  /// The thin map scored best at this threshold. It is saved for the user, and never applied.
  std::optional<float> thin_threshold;
  std::string training_record = "{}";  ///< This JSON object is saved with the network too.
};

struct Networks {
  std::variant<CueNetworks, PixelNetwork> kind;
};

/// Returns null unless there are networks of that kind.
template <class Kind>
std::shared_ptr<const Kind> networks_as(const std::shared_ptr<const Networks>& networks) {
  const Kind* kind = networks ? std::get_if<Kind>(&networks->kind) : nullptr;
  return kind != nullptr ? std::shared_ptr<const Kind>(networks, kind) : nullptr;
}

template <class Kind>
std::shared_ptr<const Networks> share_networks(Kind networks) {
  return std::make_shared<const Networks>(Networks{std::move(networks)});
}

}  // namespace damascene::detail
