#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "window_ops.hpp"

namespace damascene::detail {

WindowAxis::WindowAxis(Index pixels, int cell_side, int longest)
    : cell(cell_side),
      cells(static_cast<int>(divide_up(pixels, cell))),
      count(cells <= longest / cell
                ? 1
                : divide_up(cells - overlap / cell, (longest - overlap) / cell)),
      length(cell * divide_up(cells + (count - 1) * (overlap / cell), count)) {}

std::array<WindowAxis, 2> windows_of(const Graph& graph, const Shape<2>& size) {
  // One window takes a little more than several do, so that a reduced photograph needs no seam.
  constexpr int usual = 512, alone = 704;
  const int cell = static_cast<int>(graph.alignment()) / 2;
  const int longest = size[0] * size[1] <= Index{usual} * alone ? alone : usual;
  return {WindowAxis(size[0], cell, longest), WindowAxis(size[1], cell, longest)};
}

void run_in_windows(Context& context, const SharedGraph& graph, View<const float, 3> image,
                    View<float, 2> logits) {
  const std::array<WindowAxis, 2> axes = windows_of(*graph, logits.shape());
  const Index height = axes[0].length, width = axes[1].length;
  const Array<float, 3> window(context, {height, width, image.shape(2)});
  fill_bytes(context, logits, 0);
  for (int row = 0; row < axes[0].count; ++row) {
    for (int column = 0; column < axes[1].count; ++column) {
      for_each(context, {image.shape(2), height, width},
               CutWindow{image, axes[0].start_of(row), axes[1].start_of(column), window});
      run_graph(context, graph, {{1, height, width}, as_stack(window)}, [&](const Logits& found) {
        for_each_pixel(context, {height, width}, BlendWindow{found, axes, row, column, logits});
      });
    }
  }
}

Workspace windows_workspace(Context& context, const Graph& graph, const Shape<2>& size) {
  const auto [down, across] = windows_of(graph, size);
  Workspace all = graph_workspace(context, graph, {1, down.length, across.length});
  all.scratch += plane_bytes({down.length, across.length}, graph.bands());
  return all;
}

}  // namespace damascene::detail
