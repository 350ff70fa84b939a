#include "watershed.hpp"

#include "arc_ops.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "watershed_ops.hpp"

namespace damascene::detail {

void require_finite(std::int32_t not_finite) {
  require(not_finite == 0, "regions", "the boundary strengths must be finite");
}

Array<std::uint8_t, 2> watershed_lines(Context& context, View<const float, 3> oriented) {
  const Shape<2> size{oriented.shape(1), oriented.shape(2)};
  const Array<float, 2> relief(context, with_margin(size, 1));
  const auto not_finite = zeros<std::int32_t, 1>(context, {1});
  fill_bytes(context, relief, 0xff);
  for_each_pixel(context, size, FindRelief{oriented, inside_border(relief), not_finite.data()});
  const Array<std::uint32_t, 2> basins = DAMASCENE_DISPATCH(flood, context, relief, not_finite);
  Array<std::uint8_t, 2> lines(context, relief.shape());
  for_each_pixel(context, lines.shape(), MarkLines{basins, lines});
  return lines;
}

Index watershed_bytes(const Context& context, const Shape<2>& size) {
  const Shape<2> with_border = with_margin(size, 1);
  return plane_bytes(with_border) + DAMASCENE_DISPATCH(flood_bytes, context, with_border);
}

Array<float, 2> oriented_watershed(Context& context, View<const float, 3> oriented) {
  const Shape<2> size{oriented.shape(1), oriented.shape(2)};
  const Array<std::uint8_t, 2> lines = watershed_lines(context, oriented);
  // One allocation holds a counter, the bits and the roles. A GPU sets bits through whole words.
  const Index plane_words = divide_up(lines.size(), sizeof(Pixel));
  const auto words = zeros<Pixel, 1>(context, {1 + 2 * plane_words});
  const View<std::uint8_t, 2> bits(reinterpret_cast<std::uint8_t*>(&words(1)), lines.shape(),
                                   words.memory());
  const View<Role, 2> roles(reinterpret_cast<Role*>(&words(1 + plane_words)), lines.shape(),
                            words.memory());
  const Array<Pixel, 1> points(context, {lines.size()});
  const ArcPlanes arcs{roles.data(), bits.data(), static_cast<Pixel>(lines.shape(1)), points.data(),
                       words.data()};
  for_each_pixel(context, size, MarkVertices{inside_border(lines), inside_border(roles)});
  for_each_pixel(context, size, OrientArcs{arcs});
  for_each_pixel(context, size, OrientLoops{arcs});

  Array<float, 2> strengths(context, size);
  for_each_pixel(context, size, WeighLines{oriented, inside_border(bits), strengths});
  return strengths;
}

}  // namespace damascene::detail
