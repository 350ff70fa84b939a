#include <damascene/localcues.hpp>

#include <fmt/format.h>

#include "channels.hpp"
#include "colour_ops.hpp"
#include "core/checks.hpp"
#include "core/fill.hpp"
#include "core/for_each.hpp"
#include "core/rect.hpp"
#include "core/staging.hpp"
#include "core/workspace.hpp"
#include "gradients.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr const char* cues_stage = "localcues";
constexpr float histogram_smoothing[cue_channels] = {2.5F, 1.25F, 1.25F, 0};

}  // namespace

CueLabels find_colour_bins(Context& context, View<const float, 3> image) {
  require_view(context, cues_stage, "image", image);
  CueLabels labels{.planes = {context, {cue_channels, image.shape(0), image.shape(1)}}};
  const View<std::uint8_t, 3> bins = labels.planes.slice(0, 0, texton_channel);
  const Array<float, 3> lab(context, bins.shape());
  to_lab(context, image, lab);
  quantise(context, lab, bins, colour_bins);

  const std::vector<std::uint64_t> answers = download_vector(
      context, plane_maxima(context, {ImageStatistics::questions, image.shape(0), image.shape(1)},
                            ImageStatistics{image, bins}));
  if (const auto invalid = static_cast<Index>(answers[ImageStatistics::last_invalid_pixel]) - 1;
      invalid >= 0) {
    throw InvalidArgument(fmt::format("{}: the pixel at row {}, column {} is NaN or outside [0, 1]",
                                      cues_stage, invalid / image.shape(1),
                                      invalid % image.shape(1)));
  }
  labels.gray = answers[ImageStatistics::has_colour] == 0;
  for (Index channel = 0; channel < texton_channel; ++channel) {
    labels.bins[channel] = static_cast<int>(answers[channel]) + 1;
  }
  return labels;
}

void add_textons(Context& context, View<const float, 3> image, int textons, CueLabels& labels,
                 const std::function<void()>& beside_clustering) {
  const Array<float, 2> gray(context, {image.shape(0), image.shape(1)});
  to_gray(context, image, gray);
  labels.textons =
      label_textons(context, gray, labels.planes[texton_channel], textons, beside_clustering);
  labels.bins[texton_channel] = static_cast<int>(labels.textons.centres.shape(0));
}

Index labelling_bytes(const Shape<2>& size, int textons) {
  const Index lab = plane_bytes(size, texton_channel);
  return max(lab, plane_bytes(size) + textons_bytes(size, textons));
}

Array<float, 4> channel_gradients(Context& context, const CueLabels& labels, Index channel,
                                  const std::array<int, cue_scales>& radii, const Rect& rect) {
  Array<float, 4> gradients(context, {cue_scales, orientations, rect.height, rect.width});
  half_disc_gradients(
      context, labels.planes[channel], gradients,
      {labels.bins[channel], {radii.begin(), radii.end()}, histogram_smoothing[channel]}, rect);
  return gradients;
}

}  // namespace detail

CueLabels find_cue_labels(Context& context, View<const float, 3> image, int textons) {
  const detail::Staging staging(context, image);
  CueLabels labels = detail::find_colour_bins(context, image);
  detail::add_textons(context, image, textons, labels);
  return labels;
}

void local_cues(Context& context, const CueLabels& labels, View<float, 4> cues,
                const CueOptions& options, const std::optional<Rect>& region) {
  using namespace detail;
  const Staging staging(context, cues);
  const Shape<2> size{labels.planes.shape(1), labels.planes.shape(2)};
  require_view(context, cues_stage, "labels", labels.planes, {cue_channels, size[0], size[1]});
  const Rect rect = checked_region(cues_stage, region, size);
  require_view(context, cues_stage, "cues", cues,
               {cue_channels * cue_scales, orientations, rect.height, rect.width});

  for (Index channel = 0; channel < cue_channels; ++channel) {
    const View<float, 4> fitted = cues.slice(0, channel * cue_scales, cue_scales);
    if (!has_cues(labels, channel)) {
      for (Index scale = 0; scale < cue_scales; ++scale) fill(context, fitted[scale], 0);
      continue;
    }
    const auto& radii = options.radii[channel];
    // With this halo the fit meets no border but the image's own.
    const Rect outer = with_halo(rect, max(radii.back(), 0), size);
    fit_parabolas(context, channel_gradients(context, labels, channel, radii, outer), fitted,
                  {radii.begin(), radii.end()}, relative_to(rect, outer));
  }
}

}  // namespace damascene
