// Writers of TIFFs tag the last of four bands as alpha whatever it holds, so its values must tell
// alpha from data such as infrared.
#pragma once
#include "input/stored_image.hpp"

namespace damascene::detail {

/// An `AlphaCensus` has fractions of an image's pixels.
struct AlphaCensus {
  double partial = 0;  ///< The last channel is neither 0 nor its maximum.
  double opaque = 0;
  double uneven = 0;    ///< It rises and falls at least this often, both across and down.
  double coloured = 0;  ///< The first channel differs from its left neighbour.

  bool is_mask() const { return partial <= 0.1 && partial <= opaque; }
  /// A picture is opaque somewhere, fades evenly, or is drawn in a few plain inks.
  bool is_no_pictures_alpha() const {
    return partial > 0.3 && opaque < 0.02 && uneven > 0.05 && coloured > 0.3;
  }
};

/// Returns the grid that the census looks at.
Grid census_grid(const Shape<2>& size);
/// Counts that grid's pixels, in host memory.
AlphaCensus alpha_census(const StoredImage& grid);

}  // namespace damascene::detail
