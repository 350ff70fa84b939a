#include "input/prepare.hpp"

#include <fmt/format.h>

#include "core/for_each.hpp"
#include "prepare_ops.hpp"
#include "text/hints.hpp"

namespace damascene::detail {
namespace {

/// A `Place` allocates and computes where the samples lie, so that a large image on the host need
/// not fit on the device.
class Place {
 public:
  Place(const Workplace& where, const StoredImage& image)
      : device_(memory_of(image.samples) == Memory::device ? where.context : nullptr),
        size_(image.size()),
        threads_(size_[0] * size_[1] > pixels_worth_threads ? where.threads : 1) {}

  template <class T, std::size_t Rank>
  Array<T, Rank> allocate(const Shape<Rank>& shape) const {
    return device_ != nullptr ? Array<T, Rank>(*device_, shape) : Array<T, Rank>(shape);
  }

  template <class T>
  Array<T, 1> copy_of(const std::vector<T>& values) const {
    if (values.empty()) return {};
    if (device_ != nullptr) return upload_vector(*device_, values);
    Array<T, 1> array({std::ssize(values)});
    std::ranges::copy(values, array.data());
    return array;
  }

  template <class T>
  T first_of(const Array<T, 1>& array) const {
    return device_ != nullptr ? download_vector(*device_, array).front() : array(0);
  }

  template <class Row>
  void for_each_row(const Row& row) const {
    parallel_for(threads_, size_[0], row);
  }

  template <class Op>
  void run(const Op& op) const {
    if constexpr (with_cuda) {
      if (device_ != nullptr) return cuda::for_each(*device_, {1, size_[0], size_[1]}, op);
    }
    for_each_row([&](Index y) {
      const Op own = op;  // The compiler knows that no store can alias a local copy.
      for (Index x = 0; x < size_[1]; ++x) own(0, y, x);
    });
  }

 private:
  static constexpr Index pixels_worth_threads = 500'000;

  Context* device_;
  Shape<2> size_;
  int threads_;
};

/// Says whether only the type's own maximum lies between the samples and the pixels.
bool needs_only_division(const StoredImage& image, const Levels& levels, bool is_translucent) {
  return !levels.clamps && image.maximum == type_maximum(image.samples) &&
         image.transfer_curve.empty() && !is_translucent;
}

PixelKinds find_kinds(const Place& place, const StoredImage& image, const Levels& levels,
                      Prepared& prepared) {
  prepared = {.mask = image.mask,
              .is_georeferenced = image.is_georeferenced,
              .is_rescaled = levels.clamps,
              .owners = image.owners};
  // A caller's mask alone is passed on unread, which spares a device a wait.
  if (image.alpha == Alpha::none && !image.nodata &&
      !(image.nan_is_nodata && holds_floats(image.samples)))
    return {};
  auto mask = place.allocate<std::uint8_t>(image.size());
  auto transparent = image.alpha == Alpha::transparency ? place.allocate<std::uint8_t>(image.size())
                                                        : Array<std::uint8_t, 2>();
  const Array<PixelKinds, 1> flags = place.copy_of(std::vector<PixelKinds>(1));
  const auto run = [&]<class T>(const View<const T, 3>& /*samples*/) {
    place.run(ClassifyPixels<T>{LeftOut<T>(image), levels.opaque, mask, transparent, flags.data()});
  };
  std::visit(run, image.samples);
  const PixelKinds kinds = place.first_of(flags);
  prepared.mask = kinds.left_out != 0 ? keep(std::move(mask), prepared.owners) : MaskView();
  if (kinds.transparent != 0) prepared.transparent = keep(std::move(transparent), prepared.owners);
  prepared.shows_nothing = kinds.visible == 0;
  return kinds;
}

Array<float, 3> render_pixels(const Place& place, const StoredImage& image, const Levels& levels,
                              MaskView mask) {
  const auto [height, width] = image.size();
  Array<float, 3> pixels = place.allocate<float, 3>({height, width, image.bands()});
  const auto* bytes = std::get_if<View<const std::uint8_t, 3>>(&image.samples);
  if (bytes != nullptr && bytes->memory() == Memory::host && bytes->is_contiguous() &&
      image.alpha == Alpha::none && mask.empty() && needs_only_division(image, levels, false)) {
    // An ordinary photograph gets a loop that the compiler vectorises.
    place.for_each_row([&](Index y) {
      std::transform((*bytes)[y].data(), (*bytes)[y].data() + (*bytes)[y].size(), pixels[y].data(),
                     [](std::uint8_t byte) { return unit_value(byte); });
    });
    return pixels;
  }
  std::vector<ValueRange> ranges = levels.ranges;
  // One range travels with the launch, which needs no copy from the host.
  ranges.resize(ranges.size() > 1 ? image.bands() : 0, levels.ranges.front());
  const Array<ValueRange, 1> each_range = place.copy_of(ranges);
  const Array<float, 1> curve = place.copy_of(image.transfer_curve);
  const auto run = [&]<class T>(const View<const T, 3>& samples) {
    place.run(RenderPixels<T>{samples, mask, levels.ranges.front(), each_range.data(),
                              levels.clamps, curve, image.alpha == Alpha::transparency,
                              levels.opaque, levels.ground, pixels});
  };
  std::visit(run, image.samples);
  return pixels;
}

}  // namespace

Array<std::uint8_t, 2> Prepared::visible() const {
  if (transparent.empty()) return converted<std::uint8_t>(mask);
  Array<std::uint8_t, 2> flags(transparent.shape());
  for (Index y = 0; y < flags.shape(0); ++y) {
    for (Index x = 0; x < flags.shape(1); ++x)
      flags(y, x) = transparent(y, x) == 0 && (mask.empty() || mask(y, x) != 0) ? 1 : 0;
  }
  return flags;
}

Prepared classify(const Workplace& where, const StoredImage& image, const Levels& levels) {
  Prepared prepared;
  find_kinds(Place(where, image), image, levels, prepared);
  return prepared;
}

Prepared prepare(const Workplace& where, const StoredImage& image, const Levels& levels) {
  const Place place(where, image);
  Prepared prepared;
  const PixelKinds kinds = find_kinds(place, image, levels, prepared);
  const Samples colours = channels_of(image.samples, 0, image.bands());
  const auto* bytes = std::get_if<View<const std::uint8_t, 3>>(&colours);
  const auto* floats = std::get_if<View<const float, 3>>(&colours);
  const bool is_ready = needs_only_division(image, levels, kinds.translucent != 0);
  if (is_ready && bytes != nullptr) {
    prepared.pixels = *bytes;
  } else if (is_ready && floats != nullptr) {
    prepared.pixels = *floats;
  } else {
    prepared.pixels = View<const float, 3>(
        keep(render_pixels(place, image, levels, prepared.mask), prepared.owners));
  }
  return prepared;
}

Array<float, 3> render(const Workplace& where, const StoredImage& image, const Levels& levels,
                       Prepared& prepared) {
  Array<float, 3> pixels = render_pixels(Place(where, image), image, levels, prepared.mask);
  prepared.pixels = View<const float, 3>(pixels);
  return pixels;
}

Array<float, 3> floats_of(const Prepared& image) {
  const StoredImage pixels{.samples = image.samples(), .maximum = type_maximum(image.samples())};
  Array<float, 3> floats =
      render_pixels(Place({}, pixels), pixels, {{{0, pixels.maximum}}}, image.mask);
  if (holds_floats(pixels.samples)) require_unit_range(floats, {});
  return floats;
}

void require_unit_range(View<const float, 3> pixels, MaskView mask) {
  const auto [height, width, bands] = pixels.shape();
  const auto is_good = [](float value) { return value >= 0 && value <= 1; };
  if (pixels.is_contiguous() && std::all_of(pixels.data(), pixels.data() + pixels.size(), is_good))
    return;
  float low = INFINITY, high = -INFINITY;
  std::string first_bad;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      for (Index band = 0; band < bands && (mask.empty() || mask(y, x) != 0); ++band) {
        const float value = snap_to_unit(pixels(y, x, band));
        low = min(low, value);
        high = max(high, value);
        if (is_good(value) || !first_bad.empty()) continue;
        first_bad = fmt::format("the pixel at row {}, column {} is NaN or outside [0, 1]: it is {}",
                                y, x, std::isnan(value) ? "NaN" : fmt::format("{}", value));
      }
    }
  }
  if (first_bad.empty()) return;
  if (!(low < 0 || high > 1)) throw InvalidArgument(first_bad + "; leave it out with a mask");
  throw InvalidArgument(fmt::format("{}, and the values run from {:g} to {:g}: {}", first_bad, low,
                                    high, text_of(Hint::give_a_range)));
}

}  // namespace damascene::detail
