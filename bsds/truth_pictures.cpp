#include "truth_pictures.hpp"

#include <algorithm>
#include <cmath>

#include "picture_census.hpp"

namespace damascene::bsds {
namespace {

bool is_no_number(double value) {
  return std::isnan(value);
}

}  // namespace

void mark_unlabelled(const Array<double, 2>& picture, const IgnoredLabels& ignore) {
  const std::span values = elements_of(picture);
  if (ignore.only_these) {
    // Nodata is most often 0, but must not run together with another label.
    const bool has_zero = std::ranges::find(values, 0.0) != values.end();
    std::ranges::replace_if(values, is_no_number, has_zero ? -0x1p62 : 0);
  } else {
    std::ranges::replace_if(
        values, [](double value) { return value < 0; }, NAN);
  }
  for (const double ignored : ignore.values) std::ranges::replace(values, ignored, NAN);
}

void apply_mask(const Array<double, 2>& picture, View<const std::uint8_t, 2> mask) {
  if (mask.shape() != picture.shape()) return;
  std::transform(picture.data(), picture.data() + picture.size(), mask.data(), picture.data(),
                 [](double value, std::uint8_t is_kept) { return is_kept != 0 ? value : NAN; });
}

bool restore_ground_of_lines(const Array<double, 2>& picture) {
  const std::span values = elements_of(picture);
  const Index empty = std::ranges::count_if(values, is_no_number);
  const auto line = std::ranges::find_if_not(values, is_no_number);
  if (2 * empty <= picture.size() || line == values.end() ||
      empty + std::ranges::count(values, *line) < picture.size())
    return false;
  const Array<double, 2> drawn(picture.shape());
  std::ranges::transform(values, drawn.data(), std::not_fn(is_no_number));
  if (PictureCensus(drawn).verdict() != PictureCensus::Verdict::lines) return false;
  std::ranges::copy(elements_of(drawn), values.begin());
  return true;
}

Lines object_in(const Array<double, 2>& mask) {
  const auto [height, width] = mask.shape();
  std::map<double, Index> lengths;
  for (Index y = 0; y < height; ++y) {
    const Index step = y == 0 || y == height - 1 ? 1 : std::max<Index>(width - 1, 1);
    for (Index x = 0; x < width; x += step) {
      if (!std::isnan(mask(y, x))) ++lengths[mask(y, x)];
    }
  }
  const auto longest = std::ranges::max_element(lengths, {}, [](auto one) { return one.second; });
  const auto zero = lengths.find(0);
  const bool is_on_zero =
      longest == lengths.end() || (zero != lengths.end() && 9 * zero->second > longest->second);
  const double ground = is_on_zero ? 0 : longest->first;
  Lines object(mask.shape());
  std::ranges::transform(elements_of(mask), object.data(),
                         [&](double value) { return value != ground && !std::isnan(value); });
  return object;
}

}  // namespace damascene::bsds
