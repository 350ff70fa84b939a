// The models expect sRGB's encoding. A transfer curve has the sRGB values of even steps from black
// to white, and is empty where the samples are encoded nearly so.
#pragma once
#include <vector>

namespace damascene::detail {

/// Returns the curve, or none if it is as near to sRGB as a gamma of 2.2 is.
std::vector<float> curve_if_it_matters(std::vector<float> curve);
/// Returns the curve of steps that have these linear intensities.
std::vector<float> curve_of_intensities(std::vector<float> intensities);
/// Returns the curve of samples that are the intensity to this power, as in a PNG's `gAMA`.
std::vector<float> curve_of_gamma(double gamma);

}  // namespace damascene::detail
