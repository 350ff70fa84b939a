#include "pair_counter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/interruption.hpp"

namespace damascene::bsds {
namespace {

constexpr std::uint64_t bit_of(Index pixel) {
  return std::uint64_t{1} << pixel % 64;
}

}  // namespace

PairCounter::PairCounter(View<const std::uint8_t, 2> truth, double radius)
    : height_(static_cast<std::int32_t>(truth.shape(0))),
      width_(static_cast<std::int32_t>(truth.shape(1))),
      partner_at_(truth.size(), none),
      present_(truth.size() / 64 + 1),
      unmatched_(present_) {
  const auto reach = static_cast<std::int32_t>(radius);
  for (std::int32_t dy = -reach; dy <= reach; ++dy) {
    std::int32_t dx = reach;
    while (dy * dy + dx * dx > radius * radius) --dx;
    half_widths_.push_back(dx);
  }
  for (std::int32_t y = 0; y < height_; ++y) {
    for (std::int32_t x = 0; x < width_; ++x) {
      if (truth(y, x) != 0) true_pixels_.push_back({y, x});
    }
  }
}

void PairCounter::replace(std::span<const Index> removed, std::span<const Index> added) {
  for (const Index pixel : removed) {
    present_[pixel / 64] &= ~bit_of(pixel);
    unmatched_[pixel / 64] &= ~bit_of(pixel);
    if (const std::int32_t partner = std::exchange(partner_at_[pixel], none); partner != none)
      true_pixels_[partner].partner = none;
  }
  for (const Index pixel : added) {
    present_[pixel / 64] |= bit_of(pixel);
    unmatched_[pixel / 64] |= bit_of(pixel);
  }
  for (TruePixel& one : true_pixels_) one.may_see_unmatched = true;
}

std::int32_t PairCounter::take_near(Bits& bits, Step& step) const {
  const TruePixel& centre = true_pixels_[step.true_pixel];
  const auto rows = static_cast<std::int32_t>(half_widths_.size());
  for (; step.spent_rows < rows; ++step.spent_rows) {
    const std::int32_t y = centre.y + (step.spent_rows - rows / 2) * (goes_up_ ? -1 : 1);
    if (y < 0 || y >= height_) continue;
    const std::int32_t half = half_widths_[step.spent_rows];
    const std::int32_t last = y * width_ + std::min(centre.x + half, width_ - 1);
    for (std::int32_t at = y * width_ + std::max(centre.x - half, 0); at <= last;
         at = (at | 63) + 1) {
      const std::uint64_t ahead = bits[at / 64] >> at % 64;
      if (ahead == 0) continue;
      const std::int32_t pixel = at + std::countr_zero(ahead);
      if (pixel > last) break;
      bits[pixel / 64] &= ~bit_of(pixel);
      return pixel;
    }
  }
  return none;
}

bool PairCounter::augment_from(std::int32_t root) {
  path_.clear();
  for (std::int32_t next = root;;) {
    Step last{next};
    if (true_pixels_[next].may_see_unmatched) last.detection = take_near(unmatched_, last);
    if (last.detection != none) {
      path_.push_back(last);
      break;
    }
    true_pixels_[next].may_see_unmatched = false;
    path_.push_back({next});
    while ((path_.back().detection = take_near(unvisited_, path_.back())) == none) {
      path_.pop_back();
      if (path_.empty()) return false;
    }
    next = partner_at_[path_.back().detection];
  }
  for (const Step& step : path_) {
    true_pixels_[step.true_pixel].partner = step.detection;
    partner_at_[step.detection] = step.true_pixel;
  }
  return true;
}

std::vector<std::int32_t> PairCounter::paired_detections() {
  // Rounds that take turns in their direction spread the paths over the image.
  for (bool has_grown = true; std::exchange(has_grown, false); goes_up_ = !goes_up_) {
    detail::Interruptible::poll();
    unvisited_ = present_;
    for (std::int32_t root = 0; root < std::ssize(true_pixels_); ++root) {
      if (true_pixels_[root].partner == none) has_grown |= augment_from(root);
    }
  }
  std::vector<std::int32_t> paired;
  for (const TruePixel& one : true_pixels_) {
    if (one.partner != none) paired.push_back(one.partner);
  }
  return paired;
}

}  // namespace damascene::bsds
