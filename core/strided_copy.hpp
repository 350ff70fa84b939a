#pragma once
#include <damascene/array.hpp>

#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

/// `CopyElement` copies between views in the same memory. `plane` indexes the two slowest axes.
struct CopyElement {
  static constexpr KernelName name{"copy", "copy_element"};
  RawView source;
  RawView destination;

  DAMASCENE_PORTABLE void operator()(Index plane, Index y, Index x) const {
    const Index outer = source.shape[0] > 1 ? plane / source.shape[1] : 0;
    const Index inner = plane - outer * source.shape[1];
    const auto locate = [&](const RawView& view) {
      return static_cast<char*>(view.data) + outer * view.strides[0] + inner * view.strides[1] +
             y * view.strides[2] + x * view.strides[3];
    };
    if (source.element_bytes == sizeof(float)) {
      memcpy(locate(destination), locate(source), sizeof(float));
    } else {
      memcpy(locate(destination), locate(source), source.element_bytes);
    }
  }
};

}  // namespace damascene::detail
