// This example does spectral clustering with the eigensolver and k-means. It tells three rings
// apart, which k-means alone cannot. It needs no OpenCV.
#include <algorithm>
#include <complex>
#include <iostream>
#include <random>

#include <damascene/array.hpp>
#include <damascene/eigensolver.hpp>
#include <damascene/kmeans.hpp>

int main() {
  using namespace damascene;
  constexpr int rings = 3;
  constexpr int per_ring = 400;
  constexpr int nodes = rings * per_ring;
  std::mt19937 generator(1);
  std::normal_distribution<float> noise(0, 0.05F);
  std::vector<std::complex<float>> points;
  for (int ring = 0; ring < rings; ++ring) {
    for (int step = 0; step < per_ring; ++step)
      points.push_back(std::polar(1.0F + ring + noise(generator), 6.2832F * step / per_ring));
  }

  std::vector<std::int32_t> row_starts{0};
  std::vector<std::int32_t> columns;
  std::vector<float> weights;
  for (const auto& point : points) {
    for (int other = 0; other < nodes; ++other) {
      const float squared_distance = std::norm(point - points[other]);
      if (squared_distance > 1) continue;
      columns.push_back(other);
      weights.push_back(std::exp(-squared_distance / 0.1F));
    }
    row_starts.push_back(static_cast<std::int32_t>(columns.size()));
  }
  const CsrGraph graph{{row_starts.data(), {nodes + 1}},
                       {columns.data(), {std::ssize(columns)}},
                       {weights.data(), {std::ssize(weights)}}};

  // k-means takes a row for each node, so the eigenvectors are written as columns.
  Context context;
  const Array<float, 2> embedding(context, {nodes, rings});
  const View<float, 2> vectors(embedding.data(), {rings, nodes}, {1, rings}, embedding.memory());
  if (!smallest_eigenpairs(context, graph, vectors).converged) return 1;
  const Array<std::int32_t, 1> labels({nodes});
  kmeans(context, embedding, Array<float, 2>({rings, rings}), labels);

  for (int ring = 0; ring < rings; ++ring) {
    const std::int32_t* first = &labels(ring * per_ring);
    std::cout << "ring " << ring << ": " << std::count(first, first + per_ring, *first) << " of "
              << std::count(labels.data(), labels.data() + nodes, *first) << " in its cluster\n";
  }
}
