#include <damascene/array.hpp>

#include <cstdlib>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/interruption.hpp"
#include "strided_copy.hpp"

namespace damascene::detail {
namespace {

std::size_t byte_count(std::span<const Index> shape, Index element_bytes) {
  Index bytes = element_bytes;
  for (const Index extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes)) {
      throw InvalidArgument(fmt::format("no array can have the shape {}", fmt::join(shape, "x")));
    }
  }
  return bytes;
}

void copy_elements(Context& context, const RawView& source, const RawView& destination) {
  const Shape<3> extent{source.shape[0] * source.shape[1], source.shape[2], source.shape[3]};
  if (source.memory == Memory::host) {
    cpu::for_each(context, extent, CopyElement{source, destination});
  } else {
    for_each(context, extent, CopyElement{source, destination});
  }
}

/// `Packed` is a view's contiguous stand-in, in the same memory. A transfer between the host and
/// the device needs contiguous data.
struct Packed {
  Packed(Context& context, const RawView& original) : view(original) {
    if (original.contiguous) return;
    owner =
        allocate(view.memory == Memory::host ? nullptr : &context, view.shape, view.element_bytes);
    view.data = owner.get();
    view.contiguous = true;
    view.strides[3] = view.element_bytes;
    for (int axis = 3; axis > 0; --axis)
      view.strides[axis - 1] = view.strides[axis] * view.shape[axis];
  }

  RawView view;
  std::shared_ptr<void> owner;
};

}  // namespace

std::shared_ptr<void> allocate(Context* context, std::span<const Index> shape,
                               Index element_bytes) {
  // A GPU's loops never poll, but each of its steps allocates.
  Interruptible::poll();
  const std::size_t bytes = byte_count(shape, element_bytes);
  if (bytes == 0) return nullptr;
  if (context == nullptr) {
    void* memory = std::calloc(bytes, 1);
    if (memory == nullptr) {
      throw OutOfMemory(fmt::format("cannot allocate {} bytes of host memory", bytes));
    }
    return {memory, [](void* block) { std::free(block); }};
  }
  const std::shared_ptr<Executor>& executor = context->state().executor;
  executor->check_budget(bytes);
  void* memory = executor->allocate(bytes);
  executor->count_allocation(bytes);
  return {memory, [executor, bytes](void* block) {
            executor->count_release(bytes);
            executor->release(block, bytes);
          }};
}

void copy(Context& context, const RawView& source, const RawView& destination) {
  require_shape("copy", "the destination", destination.shape, source.shape);
  const std::size_t bytes = byte_count(source.shape, source.element_bytes);
  if (bytes == 0) return;
  const bool host_only = source.memory == Memory::host && destination.memory == Memory::host;
  require(host_only || context.backend() == Backend::cuda, "copy",
          "a CPU context cannot reach device memory");
  if (source.memory == Memory::host || destination.memory == Memory::host)
    executor_of(context).require_no_capture(needs_the_host);

  if (source.memory == destination.memory && !(source.contiguous && destination.contiguous)) {
    copy_elements(context, source, destination);
    return;
  }
  const Packed from(context, source);
  const Packed to(context, destination);
  if (from.owner) copy_elements(context, source, from.view);
  executor_of(context).copy(from.view.data, to.view.data, bytes, destination.memory);
  if (to.owner) copy_elements(context, to.view, destination);
}

}  // namespace damascene::detail
