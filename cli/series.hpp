// The frames of a stream and the pages of a stack are a series, whose working size is chosen once.
#pragma once
#include <damascene/detector_pool.hpp>

#include "detector/size_choice.hpp"
#include "io/photo.hpp"

namespace damascene::cli {

class SeriesSize {
 public:
  bool is_open() const { return !reduces_; }

  /// Lets the detector choose by this image, unless it is too small or blank.
  void consider(DetectorPool& pool, const detail::Photo& photo) {
    const Shape<2> size{photo.shape()[0], photo.shape()[1]};
    if (detail::may_be_reduced(size) && !detail::is_blank(photo.provenance->prepared.samples()))
      reduces_ = pool.submit(photo.image(), {}).get().size < std::ranges::max(size);
  }

  /// Returns the `Maps::size` of an image of the series.
  Index size_for(const Shape<2>& image) const {
    return reduces_.value_or(false) && detail::may_be_reduced(image) ? detail::reduced_side(image)
                                                                     : full_size;
  }

 private:
  std::optional<bool> reduces_;
};

}  // namespace damascene::cli
