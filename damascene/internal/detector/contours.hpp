#pragma once
#include <damascene/drawing.hpp>
#include <damascene/model.hpp>

#include "input/prepare.hpp"

namespace damascene::detail {

/// Returns the strokes of the thin map that a model made of an image. Both lie in host memory.
std::vector<Stroke> contours_of(const Model& model, const Prepared& image,
                                View<const float, 2> thin, const DrawingOptions& options);

}  // namespace damascene::detail
