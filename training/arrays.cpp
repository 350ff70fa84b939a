// This file makes a training set from the caller's arrays.
#include <fmt/format.h>

#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/context_state.hpp"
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

template <class Sample>
TrainingPhoto photo_of(const Origin& origin, View<const Sample, 3> image,
                       View<const std::uint8_t, 2> mask) {
  require_on_host(origin, "the image", image);
  const auto [height, width, channels] = image.shape();
  // More channels than rows and columns are a sign that the channels were put first.
  if (channels > 4 && channels > std::min(height, width))
    origin.fail(fmt::format("the image has {} channels; they must be its last axis", channels));
  TrainingPhoto photo{Array<float, 3>(image.shape())};
  for (int band = 1; band <= channels && channels != colour_bands(channels); ++band)
    photo.bands.push_back(band);
  if (mask.data() != nullptr) {
    require_on_host(origin, "the mask", mask);
    if (mask.shape() != Shape<2>{height, width})
      origin.fail("the mask has another size than the image");
    photo.mask = converted<std::uint8_t>(mask);
  }
  constexpr float maximum = std::is_integral_v<Sample> ? 255 : 1;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      if (!photo.mask.empty() && photo.mask(y, x) == 0) continue;
      for (Index channel = 0; channel < channels; ++channel) {
        const float value = static_cast<float>(image(y, x, channel)) / maximum;
        if (!(value >= 0 && value <= 1))
          origin.fail(fmt::format("the pixel at row {}, column {} is NaN or outside [0, 1]", y, x));
        photo.pixels(y, x, channel) = value;
      }
    }
  }
  return photo;
}

TrainingImage image_of(const LabelledImage& given, std::size_t number) {
  TrainingImage image{std::to_string(number), {fmt::format("image {}", number)}};
  image.read_photo = [origin = image.origin, pixels = given.image, mask = given.mask] {
    return std::visit([&](const auto& view) { return photo_of(origin, view, mask); }, pixels);
  };
  if (given.ground_truth.empty()) image.origin.fail("it has no ground truth");
  for (const View<const std::int32_t, 2>& picture : given.ground_truth) {
    require_on_host(image.origin, "the ground truth", picture);
    const Origin origin{fmt::format("ground truth {} of image {}", image.truth.size(), number)};
    image.truth.push_back({origin, [picture] { return converted<double>(picture); }});
  }
  return image;
}

}  // namespace

TrainingSet::TrainingSet(const std::vector<LabelledImage>& images, std::optional<TruthKind> truth) {
  require(!images.empty(), "training", "there are no images");
  TrainingImages set{.truth_origin = {"the ground truth"}};
  for (const LabelledImage& image : images)
    set.images.push_back(image_of(image, set.images.size()));
  set.truth = truth ? *truth : find_truth_kind(set);
  images_ = std::make_shared<TrainingImages>(std::move(set));
}

}  // namespace damascene
