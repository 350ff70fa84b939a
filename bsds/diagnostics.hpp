// These functions look for signs that a score is not the one that was meant. Most return words
// that complete "N of M images ...", or an empty string.
#pragma once
#include <damascene/bsds.hpp>

#include "bsds/inputs.hpp"

namespace damascene::bsds {

/// Says whether a map's lines are so thick that papers would suppress their non-maxima.
bool has_thick_lines(View<const double, 2> map);

std::string diagnose(const Annotation& annotation);
std::string diagnose(View<const double, 2> map, double lowest_threshold,
                     const ScoreOptions& options);

/// Returns a whole sentence, or an empty string.
std::string diagnose(const std::vector<CurvePoint>& curve);

}  // namespace damascene::bsds
