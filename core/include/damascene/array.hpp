#pragma once
#include <algorithm>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include <damascene/context.hpp>
#include <damascene/view.hpp>

namespace damascene {

namespace detail {

struct Provenance;

/// A `RawView` is a type-erased view of rank 4 or less, with strides in bytes.
struct RawView {
  template <class T, std::size_t Rank>
  RawView(const View<T, Rank>& view)
      : data(const_cast<std::remove_const_t<T>*>(view.data())),
        element_bytes(sizeof(T)),
        memory(view.memory()),
        contiguous(view.is_contiguous()) {
    static_assert(Rank <= 4);
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      shape[4 - Rank + axis] = view.shape(axis);
      strides[4 - Rank + axis] = view.stride(axis) * element_bytes;
    }
  }

  void* data;
  Index element_bytes;
  Memory memory;
  bool contiguous;
  Shape<4> shape{1, 1, 1, 1};
  Shape<4> strides{};
};

/// Allocates from `context`'s pool or, if `context` is null, zeroed memory from the heap.
std::shared_ptr<void> allocate(Context* context, std::span<const Index> shape, Index element_bytes);
void copy(Context& context, const RawView& source, const RawView& destination);

}  // namespace detail

/// An `Array` is a contiguous view that owns its memory. It may outlive its context.
template <class T, std::size_t Rank>
class Array : public View<T, Rank> {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;
  /// Allocates a zeroed array in host memory.
  explicit Array(const Shape<Rank>& shape) : Array(nullptr, shape, Memory::host) {}
  /// Allocates an uninitialised array in the context's memory.
  Array(Context& context, const Shape<Rank>& shape) : Array(&context, shape, context.memory()) {}

  Array(Array&& other) noexcept { *this = std::move(other); }
  Array& operator=(Array&& other) noexcept {
    View<T, Rank>::operator=(std::exchange<View<T, Rank>>(other, {}));
    owner_ = std::move(other.owner_);
    provenance = std::move(other.provenance);
    return *this;
  }

  View<T, Rank> view() const { return *this; }

  /// An image that was read from a file keeps here what its values cannot tell a detector.
  std::shared_ptr<const detail::Provenance> provenance;

 private:
  Array(Context* context, const Shape<Rank>& shape, Memory memory)
      : owner_(detail::allocate(context, shape, sizeof(T))) {
    View<T, Rank>::operator=({static_cast<T*>(owner_.get()), shape, memory});
  }

  std::shared_ptr<void> owner_;
};

/// Copies between views of one shape, with any strides, in either memory.
/// Waits for the device when the destination is in host memory.
template <class Source, class T, std::size_t Rank>
void copy(Context& context, const View<Source, Rank>& source, const View<T, Rank>& destination) {
  static_assert(std::is_same_v<std::remove_const_t<Source>, T>);
  detail::copy(context, source, destination);
}

/// Returns a copy of `source` in the context's memory.
template <class T, std::size_t Rank>
Array<std::remove_const_t<T>, Rank> upload(Context& context, const View<T, Rank>& source) {
  Array<std::remove_const_t<T>, Rank> result(context, source.shape());
  copy(context, source, result);
  return result;
}

/// Waits for the device, and returns a copy of `source` in host memory.
template <class T, std::size_t Rank>
Array<std::remove_const_t<T>, Rank> download(Context& context, const View<T, Rank>& source) {
  Array<std::remove_const_t<T>, Rank> result(source.shape());
  copy(context, source, result);
  return result;
}

}  // namespace damascene
