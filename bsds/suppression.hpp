#pragma once
#include <damascene/array.hpp>

namespace damascene::bsds {

/// Runs the non-maximum suppression that papers on neural detectors use before scoring. It smooths
/// the map, keeps the maxima within `distance` pixels along the normal, and fades a 5-pixel border.
Array<double, 2> suppress_thick_edges(View<const double, 2> map, int distance);

}  // namespace damascene::bsds
