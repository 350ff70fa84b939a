#pragma once
#include <damascene/bsds.hpp>

namespace damascene::bsds {

struct LabelledCurve {
  std::string label;
  CurvePoint ods;
  std::vector<CurvePoint> points;
};

/// Returns an SVG of precision against recall, with iso-F curves and the human point.
std::string plot_curves(std::vector<LabelledCurve> curves);

}  // namespace damascene::bsds
