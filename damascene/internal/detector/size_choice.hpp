// The working size follows from the options, the model and, for `auto_size`, the pixels.
#pragma once
#include "detector/driver.hpp"
#include "input/working_size.hpp"

namespace damascene::detail {

/// @throws InvalidArgument unless the size is valid, and goes with the scale.
void check_size(Index size, double scale);

/// Says whether the options leave a large image's size to its pixels.
bool sizes_by_pixels(const DetectorOptions& options, Input input = Input::image);

/// Returns the fraction of the image's sides to work at. `gains` is called only if the pixels must
/// decide, and says whether they gain from being reduced.
double working_scale(const Shape<2>& image, const DetectorOptions& options, const Maps& maps,
                     Input input, const std::function<bool()>& gains);

/// These judge an image that is at hand, and one that is read in patches.
bool gains_from_reducing(Context& context, const DetectorOptions& options, const Prepared& image);
bool gains_from_reducing(Context& context, const DetectorOptions& options, const Shape<2>& size,
                         const ReadPatch& read);

/// The limits are those of a small network that marks objects, so the default judges for others.
bool judges_sizes(const Model& model);

}  // namespace damascene::detail
