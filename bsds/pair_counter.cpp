#include "pair_counter.hpp"

#include <algorithm>
#include <utility>

namespace damascene::bsds {

PairCounter::Side::Side(Index pixels)
    : in_surplus(pixels), free(pixels), partner(std::make_unique_for_overwrite<int[]>(pixels)) {}

PairCounter::PairCounter(View<const std::uint8_t, 2> truth, double radius)
    : radius_(checked_radius(radius, truth.size())),
      size_(truth.shape()),
      disc_(size_, radius),
      true_pixels_(truth),
      truth_(truth.size()),
      detections_(truth.size()),
      layers_{truth_.free, truth_.free, truth_.free} {
  truth_.in_surplus = truth_.free = true_pixels_;
}

void PairCounter::replace(std::span<const Index> removed, std::span<const Index> added) {
  std::vector<int> widowed;
  for (const Index pixel : removed) {
    if (!detections_.free.contains(pixel)) {
      --pairs_;
      if (detections_.in_surplus.contains(pixel)) {
        widowed.push_back(detections_.partner[pixel]);
      } else {
        truth_.free.insert(detections_.partner[pixel]);
      }
    }
    detections_.in_surplus.erase(pixel);
    detections_.free.erase(pixel);
  }
  roots_.assign(added.begin(), added.end());
  match_roots(detections_, truth_);
  roots_ = std::move(widowed);
  match_roots(truth_, detections_);
}

// An augmenting path leaves its pixels matched, so those that found a near partner keep some.
void PairCounter::add_nearest_first(std::span<const Index> added) {
  roots_.assign(added.begin(), added.end());
  for (int radius = 0; radius < radius_; radius += 1 + radius / 4)
    match_greedily(Disc(size_, radius), detections_, truth_);
  match_roots(detections_, truth_);
}

// Roots in row-major order each take the first free pixel. So the pairs sweep over the image as a
// front, which evens out a surplus here with a lack there, and leaves few roots for the searches.
void PairCounter::match_greedily(const Disc& disc, Side& from, Side& to) {
  pairs_ += static_cast<Index>(std::erase_if(roots_, [&](int root) {
    poller_.count(disc.size());
    const int pixel = disc.find(to.free, root);
    if (pixel == none) return false;
    to.free.erase(pixel);
    to.partner[pixel] = root;
    from.partner[root] = pixel;
    return true;
  }));
}

bool PairCounter::fill_layers(Side& from, Side& to, Index depth) {
  reached_.clear();
  ends_.clear();
  const auto expand = [&](int centre, int layer) {
    poller_.count(disc_.size());
    layers_[layer].insert(centre);
    disc_.for_each(to.in_surplus, centre, [&](int pixel) {
      to.in_surplus.erase(pixel);
      if (to.free.contains(pixel)) {
        ends_.push_back({pixel, layer});
      } else {
        reached_.push_back({pixel, to.partner[pixel]});
      }
    });
  };
  for (const int root : roots_) {
    from.partner[root] = none;
    expand(root, 0);
  }
  std::size_t next = 0;
  for (Index step = 1; step <= depth && next < reached_.size(); ++step) {
    for (const std::size_t end = reached_.size(); next < end; ++next)
      expand(reached_[next].from, static_cast<int>(step % layer_count));
  }
  return next == reached_.size();
}

bool PairCounter::augment_to(Step end, Side& from, Side& to) {
  path_.assign(1, end);
  taken_.clear();
  while (path_.back().pixel != none) {
    poller_.count(disc_.size());
    auto [tip, layer] = path_.back();
    int pixel = disc_.find(layers_[layer], tip);
    // A step sideways leads from a root that is taken to its neighbours, which saves many phases.
    if (pixel == none) {
      layer = (layer + 1) % layer_count;
      pixel = disc_.find(layers_[layer], tip);
    }
    if (pixel != none) {
      layers_[layer].erase(pixel);
      taken_.push_back(pixel);
      path_.push_back({from.partner[pixel], (layer + layer_count - 1) % layer_count});
    } else {
      if (taken_.empty()) return false;
      taken_.pop_back();
      path_.pop_back();
    }
  }
  for (std::size_t step = 0; step < taken_.size(); ++step) {
    to.partner[path_[step].pixel] = taken_[step];
    from.partner[taken_[step]] = path_[step].pixel;
  }
  to.free.erase(end.pixel);
  ++pairs_;
  return true;
}

void PairCounter::match_roots(Side& from, Side& to) {
  match_greedily(disc_, from, to);
  for (Index depth = 2; !roots_.empty(); depth = std::min(2 * depth, size_[0] * size_[1])) {
    const bool has_failed = fill_layers(from, to, depth) && ends_.empty();
    std::size_t left = roots_.size();
    for (const Step end : ends_) {
      to.in_surplus.insert(end.pixel);
      if (left > 0 && augment_to(end, from, to)) --left;
    }
    for (const Pair pair : reached_) {
      for (PixelSet& layer : layers_) layer.erase(pair.from);
      if (has_failed) {
        from.in_surplus.insert(pair.from);
      } else {
        to.in_surplus.insert(pair.to);
      }
    }
    std::erase_if(roots_, [&](int root) {
      layers_[0].erase(root);
      return from.partner[root] != none;
    });
    if (has_failed) break;
  }
  for (const int root : roots_) {
    from.in_surplus.insert(root);
    from.free.insert(root);
  }
}

}  // namespace damascene::bsds
