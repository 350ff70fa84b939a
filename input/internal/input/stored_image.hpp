// Files, arrays and the chunks of a Dask array all become a `StoredImage`, and from there take one
// way to the detector.
#pragma once
#include <damascene/image.hpp>

namespace damascene::detail {

using MaskView = View<const std::uint8_t, 2>;

/// `Alpha` says what the last channel is.
enum class Alpha {
  none,          ///< It is data like the others.
  transparency,  ///< The picture is seen on a plain ground, so its silhouette is a contour.
  mask,          ///< It leaves out the pixels where it is 0, without a contour.
};

struct StoredImage {
  Samples samples;
  double maximum = 0;  ///< White has this value. It is 0 for signed integers, which have no white.
  Alpha alpha = Alpha::none;
  std::optional<double> nodata;
  bool nan_is_nodata = false;
  MaskView mask;  ///< The mask is empty, or lies in the samples' memory.
  std::vector<float> transfer_curve;
  bool is_georeferenced = false;
  std::vector<std::shared_ptr<const void>> owners;  ///< These keep the views alive, if need be.

  Shape<2> size() const;
  /// Counts the channels but alpha.
  Index bands() const;
};

Shape<3> shape_of(const Samples& samples);
Memory memory_of(const Samples& samples);
bool holds_floats(const Samples& samples);
/// Returns the value of white in the samples' type: 255, 65535, 1 for floats, or 0 if it is signed.
double type_maximum(const Samples& samples);
/// Says whether all pixels are the same. They lie in host memory.
bool is_blank(const Samples& samples);
Samples channels_of(const Samples& samples, Index first, Index count);

/// A `Grid` picks every so many rows and columns of a box, from its corner on.
struct Grid {
  Rect box;
  Index row_step = 1;
  Index column_step = 1;
};

/// Returns the grid's pixels in host memory. Only those on a device are copied.
StoredImage sample_of(Context* context, const StoredImage& image, const Grid& grid);

/// Moves an array into `owners`, and returns its view.
template <class T, std::size_t Rank>
View<T, Rank> keep(Array<T, Rank> array, std::vector<std::shared_ptr<const void>>& owners) {
  const View<T, Rank> view = array;
  owners.push_back(std::make_shared<Array<T, Rank>>(std::move(array)));
  return view;
}

}  // namespace damascene::detail
