#include "watershed.hpp"

#include "arc_ops.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "watershed_ops.hpp"

namespace damascene::detail {

Array<std::uint8_t, 2> watershed_lines(Context& context, View<const float, 3> oriented) {
  const Shape<2> size{oriented.shape(1), oriented.shape(2)};
  const Array<float, 2> relief(context, with_margin(size, 1));
  const auto not_finite = zeros<std::int32_t, 1>(context, {1});
  fill_bytes(context, relief, 0xff);
  for_each_pixel(context, size, FindRelief{oriented, inside_border(relief), not_finite.data()});
  const Array<std::uint32_t, 2> basins = DAMASCENE_DISPATCH(flood, context, relief);
  require(download_vector(context, not_finite)[0] == 0, "regions",
          "the boundary strengths must be finite");
  auto lines = zeros<std::uint8_t, 2>(context, relief.shape());
  for_each_pixel(context, size, MarkLines{inside_border(basins), inside_border(lines)});
  return lines;
}

Index watershed_bytes(const Context& context, const Shape<2>& size) {
  const Shape<2> with_border = with_margin(size, 1);
  return plane_bytes(with_border) + DAMASCENE_DISPATCH(flood_bytes, context, with_border);
}

Array<float, 2> oriented_watershed(Context& context, View<const float, 3> oriented) {
  const Shape<2> size{oriented.shape(1), oriented.shape(2)};
  const Array<std::uint8_t, 2> lines = watershed_lines(context, oriented);
  const auto roles = zeros<Role, 2>(context, lines.shape());
  // A GPU sets a byte's bits through its whole word.
  const auto bits = zeros<std::uint8_t, 1>(context, {round_up(lines.size(), 4)});
  const Array<Pixel, 1> points(context, {lines.size()});
  const auto used = zeros<Pixel, 1>(context, {1});
  const ArcPlanes arcs{roles.data(), bits.data(), static_cast<Pixel>(lines.shape(1)), points.data(),
                       used.data()};
  for_each_pixel(context, size, MarkVertices{inside_border(lines), inside_border(roles)});
  for_each_pixel(context, size, OrientArcs{arcs});
  for_each_pixel(context, size, OrientLoops{arcs});

  Array<float, 2> strengths(context, size);
  const View<const std::uint8_t, 2> of_pixels(bits.data(), lines.shape(), bits.memory());
  for_each_pixel(context, size, WeighLines{oriented, inside_border(of_pixels), strengths});
  return strengths;
}

}  // namespace damascene::detail
