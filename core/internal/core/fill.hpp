#pragma once
#include "core/for_each.hpp"
#include "core/launch_plan.hpp"

namespace damascene::detail {

struct Fill {
  static constexpr KernelName name{"core", "fill"};
  View<float, 3> planes;
  float value;

  DAMASCENE_PORTABLE void operator()(Index plane, Index y, Index x) const {
    planes(plane, y, x) = value;
  }
};

inline void fill(Context& context, View<float, 3> planes, float value) {
  for_each(context, planes.shape(), Fill{planes, value});
}

}  // namespace damascene::detail
