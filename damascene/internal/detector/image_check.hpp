#pragma once
#include <damascene/array.hpp>

namespace damascene::detail {

/// An `ImageCheck` looks at an image's values. Its answer is read later, so that the GPU need not
/// wait.
class ImageCheck {
 public:
  struct Result {
    bool is_gray;
    float low, high;
  };

  explicit ImageCheck(Context& context);

  /// Takes the image, or one of the parts that cover it.
  void add(View<const float, 3> image);

  /// Waits for the device. @throws InvalidArgument if a pixel is NaN or outside [0, 1].
  Result finish() const;

 private:
  Context& context_;
  Array<std::uint64_t, 1> maxima_;
};

}  // namespace damascene::detail
