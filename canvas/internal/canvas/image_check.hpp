#pragma once
#include <damascene/array.hpp>

namespace damascene::detail {

/// An `ImageCheck` looks for invalid pixels and for colour, as finding the cues' labels does for
/// the methods that need them. Its answer is read later, so that the card need not wait.
class ImageCheck {
 public:
  ImageCheck(Context& context, View<const float, 3> image);

  /// Returns whether the image is gray. Waits for the device.
  /// @throws InvalidArgument that names a pixel, if one is NaN or outside [0, 1].
  bool finish() const;

 private:
  Context& context_;
  Index width_;
  Array<std::uint64_t, 1> worst_;
};

}  // namespace damascene::detail
