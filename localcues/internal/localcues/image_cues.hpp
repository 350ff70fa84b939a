#pragma once
#include <damascene/localcues.hpp>

namespace damascene::detail {

/// A `CueSum` asks for one weighted sum of the twelve cues.
struct CueSum {
  std::array<float, 12> weights;
  View<float, 3> sum;  ///< The region's result goes here, as [8][y][x].
};

/// `ChannelGradients` holds [radius][8][y][x] for each of L, a, b and the textons. A gray image's a
/// and b are empty.
using ChannelGradients = std::array<Array<float, 4>, 4>;

/// `ImageCues` holds one image's labels: each pixel's bins of L, a and b, and its texton. From them
/// it computes the local cues of any part of the image.
class ImageCues {
 public:
  /// Finds the labels. A GPU prefetches the colour gradients of the rectangle `first`, if there is
  /// one, during k-means, which leaves the GPU mostly idle.
  ImageCues(Context& context, View<const float, 3> image, int textons, const CueOptions& options,
            const std::optional<Rect>& first);
  /// Uses labels that are already found. They must outlive this object.
  ImageCues(Context& context, const CueLabels& labels, const CueOptions& options)
      : context_(context), labels_(labels), options_(options) {}
  ImageCues(const ImageCues&) = delete;
  ImageCues& operator=(const ImageCues&) = delete;

  const CueLabels& labels() const { return labels_; }
  View<std::uint8_t, 2> textons() const;

  /// Returns the half-disc gradients, which no parabola has been fitted to.
  ChannelGradients gradients(const Rect& rect);
  /// Writes one or two weighted sums of what `local_cues` gives, which costs less than fitting each
  /// cue. It needs the gradients within `fit_halo` of the region.
  void weigh(const Rect& region, const std::vector<CueSum>& sums);
  static Index fit_halo(const CueOptions& options);

  /// Returns the bytes of the labels, which this object holds for as long as it lives.
  static Index label_bytes(const Shape<2>& size);
  /// Returns the bytes of the tables that stay in the context afterwards.
  static Index table_bytes(const Shape<2>& size, const CueOptions& options);
  /// Returns the constructor's workspace. `first` is that rectangle's size, or 0 by 0.
  static Index constructor_bytes(const Context& context, const Shape<2>& size, int textons,
                                 const Shape<2>& first);
  /// Returns the workspace of `gradients` for a rectangle of this size, with the result.
  static Index gradients_bytes(const Context& context, const Shape<2>& rect,
                               const CueOptions& options);
  /// Returns the workspace of `weigh` for a region that has this size with its halo.
  static Index weigh_bytes(const Context& context, const Shape<2>& with_halo,
                           const CueOptions& options);

 private:
  Context& context_;
  CueLabels own_labels_;
  const CueLabels& labels_;
  CueOptions options_;
  Rect early_rect_;
  ChannelGradients early_gradients_;
};

}  // namespace damascene::detail
