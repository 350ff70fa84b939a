#include "superpixel_pieces.hpp"

#include <queue>

#include "core/disjoint_sets.hpp"
#include "cracks.hpp"

namespace damascene::detail {
namespace {

/// This weighs a whole piece as `MoveBlocks` weighs a block, but is stricter about the size, which
/// no later move evens out.
double cost_of_joining(const Totals& a, const Totals& b, double usual_pixels) {
  const auto pixels = [](const Totals& one) {
    return static_cast<double>(one.sums[Totals::blocks]);
  };
  const auto gap = [&](int part) {
    const double difference = static_cast<double>(a.sums[part]) / pixels(a) -
                              static_cast<double>(b.sums[part]) / pixels(b);
    return difference * difference;
  };
  double sum = MoveBlocks::compactness * (gap(Totals::y) + gap(Totals::x)) / usual_pixels;
  for (int i = 0; i < Code::size; ++i) sum += gap(i);
  return sum + MoveBlocks::evenness * std::pow((pixels(a) + pixels(b)) / usual_pixels, 4);
}

}  // namespace

std::int32_t join_small_pieces(View<std::int32_t, 2> pieces, std::vector<Totals> totals,
                               Index count) {
  std::vector<std::vector<std::int32_t>> neighbours(totals.size());
  for_each_crack(pieces, [&](const Crack& crack) {
    std::vector<std::int32_t>& known = neighbours[crack.leaf];
    if (std::ranges::find(known, crack.earlier_leaf) != known.end()) return;
    known.push_back(crack.earlier_leaf);
    neighbours[crack.earlier_leaf].push_back(crack.leaf);
  });
  using Entry = std::pair<std::int64_t, std::int32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> smallest;
  DisjointSets sets(totals.size());
  double usual_pixels = 0;
  for (std::int32_t piece = 0; piece < sets.size(); ++piece) {
    smallest.emplace(totals[piece].sums[Totals::blocks], piece);
    usual_pixels +=
        static_cast<double>(totals[piece].sums[Totals::blocks]) / static_cast<double>(count);
  }

  std::int32_t left = sets.size();
  while (left > count && !smallest.empty()) {
    const auto [pixels, piece] = smallest.top();
    smallest.pop();
    if (sets.root_of(piece) != piece || totals[piece].sums[Totals::blocks] != pixels) continue;
    std::pair<double, std::int32_t> best{INFINITY, piece};
    for (const std::int32_t neighbour : neighbours[piece]) {
      if (const std::int32_t other = sets.root_of(neighbour); other != piece)
        best = std::min(best, {cost_of_joining(totals[piece], totals[other], usual_pixels), other});
    }
    if (best.second == piece) continue;
    const std::int32_t kept = min(piece, best.second), gone = max(piece, best.second);
    sets.join(kept, gone);
    for (int i = 0; i < Totals::size; ++i) totals[kept].sums[i] += totals[gone].sums[i];
    if (neighbours[kept].size() < neighbours[gone].size()) neighbours[kept].swap(neighbours[gone]);
    std::ranges::copy(std::exchange(neighbours[gone], {}), std::back_inserter(neighbours[kept]));
    smallest.emplace(totals[kept].sums[Totals::blocks], kept);
    --left;
  }
  const std::vector<std::int32_t> numbers = sets.numbered();
  for (std::int32_t& piece : std::span(pieces.data(), pieces.size())) {
    if (piece != no_leaf) piece = numbers[piece];
  }
  return left;
}

}  // namespace damascene::detail
