#include "localcues/image_cues.hpp"

#include <map>
#include <set>

#include "channels.hpp"
#include "core/context_state.hpp"
#include "core/rect.hpp"
#include "core/workspace.hpp"
#include "gradients.hpp"
#include "parabola.hpp"

namespace damascene::detail {
namespace {

Index channel_gradient_bytes(const Shape<2>& rect, Index channels) {
  return plane_bytes(rect, channels * cue_scales * orientations);
}

}  // namespace

ImageCues::ImageCues(Context& context, View<const float, 3> image, int textons,
                     const CueOptions& options, const std::optional<Rect>& first)
    : context_(context),
      own_labels_(find_colour_bins(context, image)),
      labels_(own_labels_),
      options_(options) {
  if (!first || context.backend() == Backend::cpu) {
    add_textons(context, image, textons, own_labels_);
    return;
  }
  // The side stream must end before anything is released, also after an error.
  struct SideStream {
    Executor& executor;
    ~SideStream() { executor.wait_for_side_stream(); }
  } const side{executor_of(context)};
  early_rect_ = *first;
  add_textons(context, image, textons, own_labels_, [&] {
    for (Index channel = 0; channel < texton_channel; ++channel) {
      if (!has_cues(labels_, channel)) continue;
      early_gradients_[channel] =
          channel_gradients(context, labels_, channel, options.radii[channel], early_rect_);
    }
  });
}

View<std::uint8_t, 2> ImageCues::textons() const {
  return labels_.planes[texton_channel];
}

ChannelGradients ImageCues::gradients(const Rect& rect) {
  ChannelGradients found = std::exchange(early_gradients_, {});
  if (!same_rect(rect, early_rect_)) found = {};
  for (Index channel = 0; channel < cue_channels; ++channel) {
    if (has_cues(labels_, channel) && found[channel].empty())
      found[channel] = channel_gradients(context_, labels_, channel, options_.radii[channel], rect);
  }
  return found;
}

void ImageCues::weigh(const Rect& region, const std::vector<CueSum>& sums) {
  const Rect outer = with_halo(region, fit_halo(options_), textons().shape());
  const ChannelGradients terms = gradients(outer);
  std::map<int, std::vector<Index>> cues_by_radius;
  for (Index channel = 0; channel < cue_channels; ++channel) {
    if (!has_cues(labels_, channel)) continue;
    for (Index scale = 0; scale < cue_scales; ++scale)
      cues_by_radius[options_.radii[channel][scale]].push_back(channel * cue_scales + scale);
  }

  bool adds = false;
  for (const auto& [radius, cues] : cues_by_radius) {
    SummedFit problem{radius, relative_to(region, outer), std::exchange(adds, true)};
    for (const Index cue : cues)
      problem.terms[problem.term_count++] = terms[cue / cue_scales][cue % cue_scales];
    for (const CueSum& sum : sums) {
      SummedFit::Sum& part = problem.sums[problem.sum_count++];
      part.fitted = sum.sum;
      for (int term = 0; term < problem.term_count; ++term)
        part.weights[term] = sum.weights[cues[term]];
    }
    DAMASCENE_DISPATCH(fit_sums, context_, problem);
  }
}

Index ImageCues::fit_halo(const CueOptions& options) {
  int halo = 0;
  for (const auto& radii : options.radii) halo = max(halo, radii.back());
  return halo;
}

Index ImageCues::label_bytes(const Shape<2>& size) {
  return plane_bytes<std::uint8_t>(size, cue_channels);
}

Index ImageCues::table_bytes(const Shape<2>& size, const CueOptions& options) {
  std::set<int> distinct;
  for (const auto& radii : options.radii) distinct.insert(radii.begin(), radii.end());
  Index bytes = texton_table_bytes(size);
  for (const int radius : distinct) bytes += fit_table_bytes(radius);
  return bytes;
}

Index ImageCues::constructor_bytes(const Context& context, const Shape<2>& size, int textons,
                                   const Shape<2>& first) {
  const Index early_channels = context.backend() == Backend::cpu ? 0 : texton_channel;
  return labelling_bytes(size, textons) + channel_gradient_bytes(first, early_channels);
}

Index ImageCues::gradients_bytes(const Context& context, const Shape<2>& rect,
                                 const CueOptions& options) {
  const Index result = channel_gradient_bytes(rect, cue_channels);
  if (context.backend() != Backend::cpu) return result;
  return result + cpu::gradients_bytes(context, rect, fit_halo(options));
}

Index ImageCues::weigh_bytes(const Context& context, const Shape<2>& with_halo,
                             const CueOptions& options) {
  const Index fitting =
      context.backend() == Backend::cpu
          ? cpu::fit_bytes(context, with_halo, static_cast<int>(fit_halo(options)))
          : 0;
  return max(gradients_bytes(context, with_halo, options),
             channel_gradient_bytes(with_halo, cue_channels) + fitting);
}

}  // namespace damascene::detail
