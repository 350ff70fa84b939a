#include "input/stored_image.hpp"

#include <limits>

#include "core/portable.hpp"

namespace damascene::detail {
namespace {

template <class T, std::size_t Rank>
View<const T, Rank> on_grid(View<const T, Rank> view, const Grid& grid) {
  view = view.slice(0, grid.box.y, grid.box.height).slice(1, grid.box.x, grid.box.width);
  Shape<Rank> shape = view.shape(), strides = view.strides();
  for (const auto& [axis, step] : {std::pair(0, grid.row_step), {1, grid.column_step}}) {
    shape[axis] = divide_up(shape[axis], step);
    strides[axis] *= step;
  }
  return {view.data(), shape, strides, view.memory()};
}

}  // namespace

Shape<2> StoredImage::size() const {
  const Shape<3> shape = shape_of(samples);
  return {shape[0], shape[1]};
}

Index StoredImage::bands() const {
  return shape_of(samples)[2] - (alpha == Alpha::none ? 0 : 1);
}

Shape<3> shape_of(const Samples& samples) {
  return std::visit([](const auto& view) { return view.shape(); }, samples);
}

Memory memory_of(const Samples& samples) {
  return std::visit([](const auto& view) { return view.memory(); }, samples);
}

bool holds_floats(const Samples& samples) {
  return type_maximum(samples) == 1;
}

double type_maximum(const Samples& samples) {
  const auto maximum = []<class T>(const View<const T, 3>& /*view*/) {
    if constexpr (std::is_unsigned_v<T>) return static_cast<double>(std::numeric_limits<T>::max());
    return std::is_floating_point_v<T> ? 1.0 : 0.0;
  };
  return std::visit(maximum, samples);
}

bool is_blank(const Samples& samples) {
  const auto is_flat = [](const auto& view) {
    for (Index y = 0; y < view.shape(0); ++y) {
      for (Index x = 0; x < view.shape(1); ++x) {
        for (Index channel = 0; channel < view.shape(2); ++channel) {
          if (view(y, x, channel) != view(0, 0, channel)) return false;
        }
      }
    }
    return true;
  };
  return std::visit(is_flat, samples);
}

Samples channels_of(const Samples& samples, Index first, Index count) {
  return std::visit([&](const auto& view) -> Samples { return view.slice(2, first, count); },
                    samples);
}

StoredImage sample_of(Context* context, const StoredImage& image, const Grid& grid) {
  StoredImage sample = image;
  const auto take = [&](auto& view) {
    view = on_grid(view, grid);
    if (view.memory() == Memory::device) view = keep(download(*context, view), sample.owners);
  };
  std::visit(take, sample.samples);
  if (!sample.mask.empty()) take(sample.mask);
  return sample;
}

}  // namespace damascene::detail
