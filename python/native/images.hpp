// These helpers carry images between Python and the library's one way in.
#pragma once
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include "conversions.hpp"
#include "input/provenance.hpp"

namespace damascene::python {

/// A `Range` is a low end, a high end, and whether the two are percentiles.
using Range = std::optional<std::tuple<double, double, bool>>;

inline std::optional<ValueRange> range_of(const Range& range) {
  if (!range) return {};
  const auto [low, high, in_percent] = *range;
  return ValueRange{low, high, in_percent};
}

/// Python holds an `Image` without samples, which says all else about them.
inline Image with_samples(Image description, const Samples& samples) {
  description.samples = samples;
  return description;
}

/// Returns a view of the prepared pixels for NumPy, and their description. The view keeps
/// `provenance` and `pixels` alive.
inline nb::tuple pixels_with(const std::shared_ptr<const detail::Provenance>& provenance,
                             Array<float, 3> pixels = {}) {
  using Held = std::pair<std::shared_ptr<const detail::Provenance>, Array<float, 3>>;
  const nb::capsule owner(new Held(provenance, std::move(pixels)),
                          [](void* held) noexcept { delete static_cast<Held*>(held); });
  const auto view_of = [&]<class T>(const View<const T, 3>& view) {
    std::array<std::size_t, 3> shape{};
    std::ranges::copy(view.shape(), shape.begin());
    return nb::cast(nb::ndarray<nb::numpy, T>(const_cast<T*>(view.data()), 3, shape.data(), owner,
                                              view.strides().data()));
  };
  Image description;
  description.provenance = provenance;
  return nb::make_tuple(std::visit(view_of, provenance->prepared.pixels), description);
}

}  // namespace damascene::python
