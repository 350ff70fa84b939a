#include "detector/image_check.hpp"

#include <fmt/format.h>

#include "check_ops.hpp"
#include "core/checks.hpp"
#include "text/hints.hpp"

namespace damascene::detail {
namespace {

std::string narrow_range_warning(std::string_view image, float span) {
  return fmt::format(
      "{} uses a narrow range, so contours will be faint; it spans {:.0f} % of the way from "
      "black to white: {}",
      image, 100 * span, text_of(Hint::give_a_range));
}

}  // namespace

Findings::Findings(Context& context) : context_(context) {
  // A graph would own memory that is allocated during its capture.
  executor_of(context).require_no_capture(needs_the_host);
  maxima_ = zeros<std::uint64_t, 1>(context, {DeferRating::finding_count});
}

std::vector<std::string> Findings::take() {
  const std::vector<std::uint64_t> found = download_vector(context_, maxima_);
  if (std::ranges::max(found) == 0) return {};
  fill_bytes(context_, maxima_, 0);
  const Rating bad{found.data()};
  if (bad.kind() != Rating::invalid)
    return {narrow_range_warning("a queued image", -from_sort_key(found.back()))};
  const std::string cause =
      "detector: an image that was queued on the GPU had a pixel that is NaN or outside [0, 1], so "
      "its maps are NaN";
  if (!(bad.low() < 0 || bad.high() > 1)) throw InvalidArgument(cause);
  throw InvalidArgument(fmt::format("{}; the values run from {:g} to {:g}: {}", cause, bad.low(),
                                    bad.high(), text_of(Hint::give_a_range)));
}

ImageCheck::ImageCheck(Context& context, Index images, bool is_rescaled)
    : context_(context),
      is_rescaled_(is_rescaled),
      maxima_(zeros<std::uint64_t, 1>(context, {images * Rating::keys})) {}

template <class Sample>
void ImageCheck::add(View<const Sample, 4> images, View<float, 4> floats) {
  const Shape<3> extent{images.shape(0), images.shape(1), images.shape(2)};
  DAMASCENE_DISPATCH(raise_maxima, context_, extent, RatePixel<Sample>{images, floats},
                     maxima_.data());
}

template void ImageCheck::add(View<const float, 4>, View<float, 4>);
template void ImageCheck::add(View<const std::uint8_t, 4>, View<float, 4>);

void ImageCheck::finish(Index image, Report& report) {
  if (answers_.empty()) answers_ = download_vector(context_, maxima_);
  const Rating rating{&answers_[image * Rating::keys]};
  require(rating.kind() != Rating::invalid, "detector", "a pixel is NaN or outside [0, 1]");
  report.gray = rating.kind() == Rating::gray;
  if (!is_rescaled_ && rating.is_narrow())
    report.warnings.push_back(narrow_range_warning("the image", rating.high() - rating.low()));
}

void ImageCheck::defer(Findings& findings, const std::array<View<float, 3>, 3>& maps) const {
  for_each(context_, {maxima_.size() / Rating::keys, 1, DeferRating::threads},
           DeferRating{maxima_.data(), !is_rescaled_, maps, findings.maxima_.data()});
}

}  // namespace damascene::detail
