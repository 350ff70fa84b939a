// A quad is four adjacent channels of a tensor. One thread of an elementwise layer takes one quad.
#pragma once
#include "core/launch_plan.hpp"
#include "network/convolution.hpp"

namespace damascene::detail {

struct alignas(16) Channels {
  float values[4];

  /// Returns the quad of `value(0)` to `value(3)`.
  template <class Value>
  static DAMASCENE_PORTABLE Channels of(const Value& value) {
    return {{value(0), value(1), value(2), value(3)}};
  }
  DAMASCENE_PORTABLE float operator[](int index) const { return values[index]; }
};

class Quads {
 public:
  Quads(ConstTensor tensor)
      : data_(reinterpret_cast<Channels*>(const_cast<float*>(tensor.data()))),
        images_(tensor.shape(0)),
        height_(static_cast<int>(tensor.shape(1))),
        width_(static_cast<int>(tensor.shape(2))),
        depth_(static_cast<int>(tensor.shape(3) / 4)) {}

  /// Returns the extent for `for_each`, whose last index then counts a row's quads.
  Shape<3> extent() const { return {images_, height_, Index{width_} * depth_}; }
  DAMASCENE_PORTABLE int height() const { return height_; }
  DAMASCENE_PORTABLE int width() const { return width_; }
  DAMASCENE_PORTABLE int column_of(Index index) const { return static_cast<int>(index) / depth_; }
  DAMASCENE_PORTABLE int quad_of(Index index) const { return static_cast<int>(index) % depth_; }

  DAMASCENE_PORTABLE Channels& operator()(Index image, Index y, int x, int quad) const {
    return data_[((image * height_ + y) * width_ + x) * depth_ + quad];
  }
  /// Reads a quad with the coordinates clamped to the image.
  DAMASCENE_PORTABLE Channels near(Index image, Index y, int x, int quad) const {
    return (*this)(image, min(max(static_cast<int>(y), 0), height_ - 1), min(max(x, 0), width_ - 1),
                   quad);
  }

 private:
  Channels* data_;
  Index images_;
  int height_, width_, depth_;
};

}  // namespace damascene::detail
