#pragma once
#include <damascene/array.hpp>

namespace damascene::bsds {

/// The non-maximum suppression that papers on neural detectors run before scoring. It smooths the
/// map, keeps its crests within `distance` pixels across, and fades the outer five pixels.
Array<double, 2> suppress_thick_edges(View<const double, 2> map, int distance);

}  // namespace damascene::bsds
