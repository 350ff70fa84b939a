#include <damascene/localcues.hpp>

#include <map>

#include <fmt/format.h>

#include "core/checks.hpp"
#include "core/fill.hpp"
#include "core/for_each.hpp"
#include "core/rect.hpp"
#include "core/staging.hpp"
#include "localcues/colour_ops.hpp"
#include "localcues/gradients.hpp"
#include "localcues/parabola.hpp"
#include "localcues/weighted_cues.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr const char* stage = "localcues";
constexpr Index channels = 4;
constexpr Index texton_channel = 3;
constexpr Index scales = 3;
constexpr float histogram_smoothing[channels] = {2.5F, 1.25F, 1.25F, 0};

CueLabels find_colour_bins(Context& context, View<const float, 3> image) {
  require_view(context, stage, "image", image);
  CueLabels labels{.planes = {context, {channels, image.shape(0), image.shape(1)}}};
  const View<std::uint8_t, 3> bins = labels.planes.slice(0, 0, texton_channel);
  const Array<float, 3> lab(context, bins.shape());
  to_lab(context, image, lab);
  quantise(context, lab, bins, colour_bins);

  const std::vector<std::uint64_t> answers = download_vector(
      context, plane_maxima(context, {SurveyImage::questions, image.shape(0), image.shape(1)},
                            SurveyImage{image, bins}));
  if (const auto invalid = static_cast<Index>(answers[SurveyImage::last_invalid_pixel]) - 1;
      invalid >= 0) {
    throw InvalidArgument(fmt::format("{}: the pixel at row {}, column {} is NaN or outside [0, 1]",
                                      stage, invalid / image.shape(1), invalid % image.shape(1)));
  }
  labels.gray = answers[SurveyImage::has_colour] == 0;
  for (Index channel = 0; channel < texton_channel; ++channel) {
    labels.bins[channel] = static_cast<int>(answers[channel]) + 1;
  }
  return labels;
}

void add_textons(Context& context, View<const float, 3> image, int textons, CueLabels& labels) {
  const Array<float, 2> gray(context, {image.shape(0), image.shape(1)});
  to_gray(context, image, gray);
  labels.textons = find_textons(context, gray, labels.planes[texton_channel], textons);
  labels.bins[texton_channel] = static_cast<int>(labels.textons.centres.shape(0));
}

bool has_cues(const CueLabels& labels, Index channel) {
  return !labels.gray || channel == 0 || channel == texton_channel;
}

Array<float, 4> channel_gradients(Context& context, const CueLabels& labels, Index channel,
                                  const std::array<int, scales>& radii, const Rect& rect) {
  Array<float, 4> gradients(context, {scales, orientations, rect.height, rect.width});
  half_disc_gradients(
      context, labels.planes[channel], gradients,
      {labels.bins[channel], {radii.begin(), radii.end()}, histogram_smoothing[channel]}, rect);
  return gradients;
}

}  // namespace

Rect with_widest_halo(const Rect& region, const CueOptions& options, const Shape<2>& size) {
  int halo = 0;
  for (const auto& radii : options.radii) halo = larger(halo, radii.back());
  return with_halo(region, halo, size);
}

void complete_gradients(Context& context, const CueLabels& labels, const CueOptions& options,
                        const Rect& rect, ChannelGradients& gradients) {
  for (Index channel = 0; channel < channels; ++channel) {
    if (has_cues(labels, channel) && gradients[channel].empty())
      gradients[channel] =
          channel_gradients(context, labels, channel, options.radii[channel], rect);
  }
}

CueLabels find_labels_and_gradients(Context& context, View<const float, 3> image, int textons,
                                    const CueOptions& options, const Rect& rect,
                                    ChannelGradients& gradients) {
  if (context.backend() == Backend::cpu) return find_cue_labels(context, image, textons);
  CueLabels labels = find_colour_bins(context, image);
  {
    struct Join {
      Executor& executor;
      ~Join() { executor.join_aside(); }
    } const join{executor_of(context)};
    join.executor.run_aside([&] {
      for (Index channel = 0; channel < texton_channel; ++channel) {
        if (has_cues(labels, channel))
          gradients[channel] =
              channel_gradients(context, labels, channel, options.radii[channel], rect);
      }
    });
    add_textons(context, image, textons, labels);
  }
  return labels;
}

void weighted_cues(Context& context, const CueLabels& labels, const CueOptions& options,
                   const Rect& region, const std::vector<CueSum>& sums,
                   ChannelGradients gradients) {
  const Rect outer = with_widest_halo(region, options, labels.planes[0].shape());
  complete_gradients(context, labels, options, outer, gradients);
  std::map<int, std::vector<Index>> cues_by_radius;
  for (Index channel = 0; channel < channels; ++channel) {
    if (!has_cues(labels, channel)) continue;
    for (Index scale = 0; scale < scales; ++scale)
      cues_by_radius[options.radii[channel][scale]].push_back(channel * scales + scale);
  }

  bool adds = false;
  for (const auto& [radius, cues] : cues_by_radius) {
    SummedFit problem{radius, relative_to(region, outer), std::exchange(adds, true)};
    for (const Index cue : cues)
      problem.terms[problem.term_count++] = gradients[cue / scales][cue % scales];
    for (const CueSum& sum : sums) {
      SummedFit::Sum& part = problem.sums[problem.sum_count++];
      part.fitted = sum.sum;
      for (int term = 0; term < problem.term_count; ++term)
        part.weights[term] = sum.weights[cues[term]];
    }
    DAMASCENE_DISPATCH(fit_sums, context, problem);
  }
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
  require_view(context, stage, "labels", labels.planes, {channels, size[0], size[1]});
  const Rect rect = checked_region(stage, region, size);
  require_view(context, stage, "cues", cues,
               {channels * scales, orientations, rect.height, rect.width});

  for (Index channel = 0; channel < channels; ++channel) {
    const View<float, 4> fitted = cues.slice(0, channel * scales, scales);
    if (!has_cues(labels, channel)) {
      for (Index scale = 0; scale < scales; ++scale) fill(context, fitted[scale], 0);
      continue;
    }
    const auto& radii = options.radii[channel];
    // With this halo the fit meets no border but the image's own.
    const Rect outer = with_halo(rect, larger(radii.back(), 0), size);
    fit_parabolas(context, channel_gradients(context, labels, channel, radii, outer), fitted,
                  {radii.begin(), radii.end()}, relative_to(rect, outer));
  }
}

}  // namespace damascene
