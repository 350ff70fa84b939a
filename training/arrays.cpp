// This file makes a training set from the caller's arrays.
#include <fmt/format.h>

#include "core/bands.hpp"
#include "core/checks.hpp"
#include "input/provenance.hpp"
#include "training/training_images.hpp"

namespace damascene {
namespace {

using namespace detail;

template <class T, std::size_t Rank>
void require_on_host(const Origin& origin, const char* name, const View<T, Rank>& view) {
  if (view.data() == nullptr || std::ranges::min(view.shape()) < 1)
    origin.fail(fmt::format("{} is empty", name));
  if (view.memory() != Memory::host) origin.fail(fmt::format("{} must lie in host memory", name));
}

TrainingPhoto photo_of(const Origin& origin, const Image& image, MaskView mask,
                       const InputRules& rules) {
  std::visit([&](const auto& view) { require_on_host(origin, "the image", view); }, image.samples);
  const auto [height, width, channels] = shape_of(image.samples);
  // More channels than rows and columns are a sign that the channels were put first.
  if (channels > 4 && channels > std::min(height, width))
    origin.fail(fmt::format("the image has {} channels; they must be its last axis", channels));
  if (mask.data() != nullptr) {
    require_on_host(origin, "the mask", mask);
    if (mask.shape() != Shape<2>{height, width})
      origin.fail("the mask has another size than the image");
  }
  TrainingPhoto photo;
  for (int band = 1; band <= channels && channels != colour_bands(channels); ++band)
    photo.bands.push_back(band);
  try {
    const Prepared prepared = prepare_for({rules, channels}, {}, image, mask);
    photo.pixels = floats_of(prepared);
    photo.mask = prepared.visible();
  } catch (const InvalidArgument& error) {
    origin.fail(error.what());
  }
  return photo;
}

std::optional<ValueRange> range_named_for(const LabelledImage& given) {
  const Image& image = given.image;
  return image.range || !image.provenance ? image.range : image.provenance->rule.given;
}

TrainingImage image_of(const LabelledImage& given, std::size_t number) {
  TrainingImage image{std::to_string(number), {fmt::format("image {}", number)}};
  image.read_photo = std::bind_front(photo_of, image.origin, given.image, given.mask);
  if (given.ground_truth.empty()) image.origin.fail("it has no ground truth");
  for (const TruthView& picture : given.ground_truth) {
    std::visit([&](const auto& view) { require_on_host(image.origin, "the ground truth", view); },
               picture);
    const Origin origin{fmt::format("ground truth {} of image {}", image.truth.size(), number)};
    image.truth.push_back(truth_in_array(origin, picture));
  }
  return image;
}

}  // namespace

TrainingSet::TrainingSet(const std::vector<LabelledImage>& images, std::optional<TruthKind> truth,
                         const IgnoredLabels& ignore) {
  require(!images.empty(), "training", "there are no images");
  TrainingImages set{.truth_origin = {"the ground truth"}};
  for (const LabelledImage& image : images)
    set.images.push_back(image_of(image, set.images.size()));
  if (std::ranges::count(images, range_named_for(images[0]), range_named_for) == std::ssize(images))
    set.range = range_named_for(images[0]);
  choose_reading(set, truth, ignore);
  images_ = std::make_shared<TrainingImages>(std::move(set));
}

}  // namespace damascene
