#pragma once
#include "network/windows.hpp"

namespace damascene::detail {

struct CutWindow {
  static constexpr KernelName name{"network", "cut_window"};
  View<const float, 3> image;
  int top, left;
  View<float, 3> window;

  DAMASCENE_PORTABLE void operator()(Index band, Index y, Index x) const {
    window(y, x, band) =
        image(mirror(top + y, image.shape(0)), mirror(left + x, image.shape(1)), band);
  }
};

struct BlendWindow {
  static constexpr KernelName name{"network", "blend_window"};
  Logits found;
  std::array<WindowAxis, 2> axes;
  int row, column;
  View<float, 2> logits;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index inner_y, Index inner_x) const {
    const int y = axes[0].start_of(row) + static_cast<int>(inner_y);
    const int x = axes[1].start_of(column) + static_cast<int>(inner_x);
    if (y >= logits.shape(0) || x >= logits.shape(1)) return;
    logits(y, x) += axes[0].share(row, y) * axes[1].share(column, x) *
                    found(0, static_cast<int>(inner_y), static_cast<int>(inner_x));
  }
};

}  // namespace damascene::detail
