// These functions compute gPb's local cues: colour, textons, half-disc gradients and
// their parabola fit.
//
// Views lie in host memory or on the context's GPU. An image is [y][x][channel], gray or RGB, in
// [0, 1]. Orientation o of 8 is a boundary at o x 22.5 degrees: 0 is |, 2 is \, 4 is -, 6 is /.
#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <damascene/array.hpp>

namespace damascene {

namespace detail {
/// These are gPb's own numbers, which the calls below take by default.
inline constexpr int colour_bins = 25;
inline constexpr int default_textons = 64;
}  // namespace detail

/// Writes the brightness that the textons are found in.
void to_gray(Context& context, View<const float, 3> image, View<float, 2> gray);

/// Writes gPb's L, a and b, each in [0, 1], to `lab` [3][y][x].
void to_lab(Context& context, View<const float, 3> image, View<float, 3> lab);

/// Quantises values in [0, 1] into `bins` (1 to 256) equal bins. Values outside are clamped.
void quantise(Context& context, View<const float, 3> values, View<std::uint8_t, 3> labels,
              int bins = detail::colour_bins);

/// Writes the responses of the texton filters to `responses` [y][x][34]. Borders are mirrored.
void filter_responses(Context& context, View<const float, 2> gray, View<float, 3> responses);

struct Textons {
  /// The centres are [texton][34], in host memory. An image with few distinct responses has fewer
  /// textons than were asked for.
  Array<float, 2> centres;
  /// `changes` counts the labels that each k-means iteration changed.
  std::vector<Index> changes;
};

/// Clusters the filter responses into at most `count` (1 to 256) textons, and labels each pixel
/// with its texton. `gray` lies in [0, 1]. Waits for the device.
Textons find_textons(Context& context, View<const float, 2> gray, View<std::uint8_t, 2> labels,
                     int count = detail::default_textons);

struct GradientOptions {
  /// `bins` is 1 to 256, or at most 32 with smoothing. Larger labels count towards the last bin.
  int bins = detail::colour_bins;
  /// `radii` lists one to four ascending radii, each from 1 to 30 pixels.
  std::vector<int> radii{5, 10, 20};
  /// `smoothing` is the sigma of the histograms' Gaussian blur, from 0 (no blur) to 2.66 bins.
  float smoothing = 0;
};

/// Writes the chi-squared distance, from 0 to 8, between the label histograms of each disc's two
/// halves to `gradients` [radius][8][y][x]. Borders are mirrored. With a `region`, only that part
/// of the image is computed, and `gradients` has its size.
void half_disc_gradients(Context& context, View<const std::uint8_t, 2> labels,
                         View<float, 4> gradients, const GradientOptions& options = {},
                         const std::optional<Rect>& region = {});

/// Sharpens `gradients` [radius][8][y][x] by fitting a parabola across each boundary, over an
/// ellipse that reaches its radius (1 to 30) on either side. With a `region`, `fitted` has its
/// size. On CUDA the planes are read through a layered texture, which limits their sides to 32,768.
void fit_parabolas(Context& context, View<const float, 4> gradients, View<float, 4> fitted,
                   const std::vector<int>& radii, const std::optional<Rect>& region = {});

/// `CueLabels` holds all that the cues of any part of an image depend on.
struct CueLabels {
  /// The planes are [L, a, b, texton][y][x], in the context's memory.
  Array<std::uint8_t, 3> planes;
  /// Each count is one more than the largest label present in that colour plane. The last is the
  /// number of textons.
  std::array<int, 4> bins{};
  bool gray = false;  ///< A gray image has one channel, or three equal ones.
  Textons textons;
};

/// Finds an image's colour bins and textons. Waits for the device.
/// @throws InvalidArgument if a value lies outside [0, 1] or is NaN.
CueLabels find_cue_labels(Context& context, View<const float, 3> image,
                          int textons = detail::default_textons);

struct CueOptions {
  /// Each of L, a, b and the textons has three ascending radii.
  std::array<std::array<int, 3>, 4> radii{{{3, 5, 10}, {5, 10, 20}, {5, 10, 20}, {5, 10, 20}}};
};

/// `GpbSettings` are the sizes of gPb's cues and of its eigenproblem, as a model has them.
struct GpbSettings {
  int textons = 0;       ///< There are 1 to 256 textons.
  int eigenvectors = 0;  ///< There are 2 to 256 eigenvectors, the constant one included.
  /// L, a, b and the textons each have three ascending radii, from 1 to 30.
  std::array<std::array<int, 3>, 4> radii{};
};

/// Writes the twelve fitted gradients, three each for L, a, b and the textons, to `cues`
/// [12][8][y][x]. A gray image's a and b cues are 0. With a `region`, `cues` has its size and holds
/// the very values that the whole image would have there.
void local_cues(Context& context, const CueLabels& labels, View<float, 4> cues,
                const CueOptions& options = {}, const std::optional<Rect>& region = {});

}  // namespace damascene
