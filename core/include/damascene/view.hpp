#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace damascene {

using Index = std::int64_t;

/// A `Shape` lists sizes or strides, with the slowest axis first.
template <std::size_t Rank>
using Shape = std::array<Index, Rank>;

enum class Memory { host, device };

/// A `Rect` is a rectangle of pixels; `y` counts rows downwards.
struct Rect {
  Index y = 0;
  Index x = 0;
  Index height = 0;
  Index width = 0;
};

/// A `View` is a non-owning strided array in host or device memory. Strides count elements.
template <class T, std::size_t Rank>
class View {
 public:
  constexpr View() = default;

  constexpr View(T* data, const Shape<Rank>& shape, const Shape<Rank>& strides,
                 Memory memory = Memory::host)
      : data_(data), shape_(shape), strides_(strides), memory_(memory) {}

  /// Makes a contiguous view whose last axis varies fastest.
  constexpr View(T* data, const Shape<Rank>& shape, Memory memory = Memory::host)
      : data_(data), shape_(shape), memory_(memory) {
    Index stride = 1;
    for (std::size_t axis = Rank; axis-- > 0;) {
      strides_[axis] = stride;
      stride *= shape[axis];
    }
  }

  template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  constexpr View(const View<Mutable, Rank>& other)
      : View(other.data(), other.shape(), other.strides(), other.memory()) {}

  constexpr T* data() const { return data_; }
  constexpr const Shape<Rank>& shape() const { return shape_; }
  constexpr Index shape(std::size_t axis) const { return shape_[axis]; }
  constexpr const Shape<Rank>& strides() const { return strides_; }
  constexpr Index stride(std::size_t axis) const { return strides_[axis]; }
  constexpr Memory memory() const { return memory_; }

  constexpr Index size() const {
    Index elements = 1;
    for (const Index extent : shape_) elements *= extent;
    return elements;
  }
  constexpr bool empty() const { return size() == 0; }

  constexpr bool is_contiguous() const {
    const View packed(data_, shape_);
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      if (shape_[axis] > 1 && strides_[axis] != packed.strides_[axis]) return false;
    }
    return true;
  }

  /// Returns one element, without a bounds check. Host code may read host memory only.
  template <class... Indices>
  constexpr T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank);
    Index offset = 0;
    std::size_t axis = 0;
    ((offset += static_cast<Index>(indices) * strides_[axis++]), ...);
    return data_[offset];
  }

  /// Returns one entry of the first axis, such as a plane of a stack.
  constexpr View<T, Rank - 1> operator[](Index index) const {
    Shape<Rank - 1> shape{};
    Shape<Rank - 1> strides{};
    for (std::size_t axis = 1; axis < Rank; ++axis) {
      shape[axis - 1] = shape_[axis];
      strides[axis - 1] = strides_[axis];
    }
    return {data_ + index * strides_[0], shape, strides, memory_};
  }

  /// Returns a view of `count` entries of `axis`, from `first` on.
  constexpr View slice(std::size_t axis, Index first, Index count) const {
    View part = *this;
    part.data_ += first * strides_[axis];
    part.shape_[axis] = count;
    return part;
  }

  /// Returns a view of a rectangle in the last two axes.
  constexpr View crop(const Rect& rect) const {
    return slice(Rank - 2, rect.y, rect.height).slice(Rank - 1, rect.x, rect.width);
  }

 private:
  T* data_ = nullptr;
  Shape<Rank> shape_{};
  Shape<Rank> strides_{};
  Memory memory_ = Memory::host;
};

}  // namespace damascene
