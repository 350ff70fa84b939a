// What an image needs, settled before any work: its stages, its tiles and its memory.
#pragma once
#include "damascene/canvas.hpp"
#include "damascene/global_cue.hpp"

namespace damascene::detail {

template <class T, std::size_t Rank>
bool wanted(const View<T, Rank>& map) {
  return map.data() != nullptr;
}

struct Plan {
  /// Takes the largest tiles that the context's memory allows. They do not change the result.
  /// @throws OutOfMemory with the size needed and the `cure`, if none fit.
  Plan(Context& context, const DetectorOptions& options, const Canvas& canvas, const Maps& maps,
       Input input, std::string_view cure = "lower the spectral pixels or the scale");

  bool needs_gpb;
  bool needs_eigenvectors;
  bool needs_cues;
  SpectralLayout spectral;
  std::vector<Rect> tiles;
  std::vector<Rect> network_tiles;
};

}  // namespace damascene::detail
