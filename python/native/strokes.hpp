// Python holds a stroke as its K×2 points, its strength and its ink.
#pragma once
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <damascene/drawing.hpp>

#include "conversions.hpp"

namespace damascene::python {

/// Returns a row with y and x for each point.
template <class Point>
auto rows_of(const std::vector<Point>& points) {
  Array<decltype(Point::y), 2> rows({std::ssize(points), 2});
  for (Index i = 0; i < rows.shape(0); ++i) {
    rows(i, 0) = points[i].y;
    rows(i, 1) = points[i].x;
  }
  return to_numpy(std::move(rows));
}

inline nb::list list_of(const std::vector<Stroke>& strokes) {
  nb::list result;
  for (const auto& [points, strength, ink] : strokes)
    result.append(nb::make_tuple(rows_of(points), strength, ink));
  return result;
}

using GivenStrokes =
    std::vector<std::tuple<nb::ndarray<const float, nb::shape<-1, 2>>, float, float>>;

inline std::vector<Stroke> strokes_of(const GivenStrokes& given) {
  std::vector<Stroke> strokes;
  for (const auto& [rows, strength, ink] : given) {
    Stroke& stroke = strokes.emplace_back(Stroke{{}, strength, ink});
    for (std::size_t i = 0; i < rows.shape(0); ++i)
      stroke.points.push_back({rows(i, 0), rows(i, 1)});
  }
  return strokes;
}

}  // namespace damascene::python
