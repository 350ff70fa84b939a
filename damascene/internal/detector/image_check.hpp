#pragma once
#include <damascene/detector.hpp>

namespace damascene::detail {

/// `Findings` collect, on the device, what is wrong with images for which nobody waits.
class Findings {
 public:
  explicit Findings(Context& context);

  /// Waits for the device, returns any warning, and forgets what it has found.
  /// @throws InvalidArgument if an image had a pixel that is NaN or outside [0, 1].
  std::vector<std::string> take();

 private:
  friend class ImageCheck;
  Context& context_;
  Array<std::uint64_t, 1> maxima_;
};

/// An `ImageCheck` looks at the values of a batch's images. Its answer is read later, so that the
/// GPU need not wait.
class ImageCheck {
 public:
  /// A range that was chosen for the images gives no warning for being narrow.
  ImageCheck(Context& context, Index images, bool is_rescaled);

  /// Takes the images, or one of the parts that cover them. It writes their values to `floats`,
  /// unless that is empty.
  template <class Sample>
  void add(View<const Sample, 4> images, View<float, 4> floats = {});

  /// Waits for the device, and completes the report on one image.
  /// @throws InvalidArgument if a pixel is NaN or outside [0, 1].
  void finish(Index image, Report& report);

  /// Leaves the answer to `findings` instead. An invalid image gets NaN in those of the `maps`
  /// [image][y][x] that are not empty.
  void defer(Findings& findings, const std::array<View<float, 3>, 3>& maps) const;

 private:
  Context& context_;
  bool is_rescaled_;
  Array<std::uint64_t, 1> maxima_;
  std::vector<std::uint64_t> answers_;
};

}  // namespace damascene::detail
