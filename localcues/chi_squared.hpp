// This header turns wedge histograms into the eight oriented gradients. `Value` is one pixel's
// float or a vector of them.
//
// With u and v the two halves' histograms, u + v is the same at every orientation, and u - v moves
// from one orientation to the next by two wedges.
#pragma once
#include "core/portable.hpp"
#include "disc.hpp"

namespace damascene::detail {

/// Bins are marked as occupied in words of this many.
inline constexpr int bins_per_word = 4;
inline constexpr int max_smoothed_bins = 32;
inline constexpr int max_smoothing_radius = 8;

struct HistogramSmoothing {
  float taps[max_smoothing_radius + 1];  ///< The taps are indexed by distance in bins.
  /// `kept_mass` is how much of one count in each bin stays within the histogram when smoothed.
  float kept_mass[max_smoothed_bins];
  int bins;
  int radius;  ///< A radius of 0 means no smoothing.
};

template <class Value>
DAMASCENE_PORTABLE Value reciprocal_or_zero(Value value) {
  return value > 1e-12F ? 1.0F / value : Value{};
}

/// Returns half of `sum`, or 0 if it is tiny. Equal half-discs leave rounding errors near 1e-13,
/// which must not pass for a cue.
template <class Value>
DAMASCENE_PORTABLE Value finish_gradient(Value sum) {
  return sum > 1e-9F ? 0.5F * sum : Value{};
}

/// Adds one bin's chi-squared terms, given its share of each wedge.
template <class Value>
DAMASCENE_PORTABLE void add_bin(const Value (&fractions)[wedges], Value (&sums)[orientations]) {
  Value imbalance[orientations];
  Value total{};
  Value difference{};
  DAMASCENE_UNROLL
  for (int wedge = 0; wedge < orientations; ++wedge) {
    imbalance[wedge] = fractions[wedge] - fractions[wedge + orientations];
    total += fractions[wedge] + fractions[wedge + orientations];
    difference += imbalance[wedge];
  }
  const Value weight = reciprocal_or_zero(total);
  DAMASCENE_UNROLL
  for (int orientation = 0; orientation < orientations; ++orientation) {
    sums[orientation] += difference * difference * weight;
    difference -= 2.0F * imbalance[orientation];
  }
}

/// Smoothing is linear, so only the total and the eight differences are smoothed, not 16 wedges.
/// `occupied` has a bit for each word of bins that may hold counts; the others are never read.
template <int Bins, int Radius, class Value>
class SmoothedHistograms {
 public:
  DAMASCENE_PORTABLE SmoothedHistograms(const HistogramSmoothing& smoothing, unsigned occupied)
      : smoothing_(smoothing), occupied_(occupied) {}

  /// `count(wedge, bin)` reads a counter, and `emit(orientation, gradient)` takes the results.
  template <class Count, class Emit>
  DAMASCENE_PORTABLE void gradients(const Count& count, const Emit& emit) const {
    Value difference[Bins] = {};
    Value total[Bins] = {};
    for (int wedge = 0; wedge < orientations; ++wedge) {
      add_wedge(count, wedge, 1.0F, difference);
      add_wedge(count, wedge + orientations, 1.0F, total);
    }
    for_occupied_bins([&](int bin) {
      const Value first_half = difference[bin];
      difference[bin] = first_half - total[bin];
      total[bin] += first_half;
    });

    Value weights[Bins];
    smooth(total, weights);
    DAMASCENE_UNROLL
    for (int bin = 0; bin < Bins; ++bin) {
      weights[bin] = within(bin, smoothing_.bins) ? reciprocal_or_zero(weights[bin]) : Value{};
    }

    for (int orientation = 0;; ++orientation) {
      Value smoothed[Bins];
      smooth(difference, smoothed);
      Value sums[2] = {};
      DAMASCENE_UNROLL
      for (int bin = 0; bin < Bins; ++bin)
        sums[bin % 2] += smoothed[bin] * smoothed[bin] * weights[bin];
      emit(orientation, finish_gradient(sums[0] + sums[1]));
      if (orientation == orientations - 1) break;
      add_wedge(count, orientation, -2.0F, difference);
      add_wedge(count, orientation + orientations, 2.0F, difference);
    }
  }

 private:
  template <class Visit>
  DAMASCENE_PORTABLE void for_occupied_bins(const Visit& visit) const {
    DAMASCENE_UNROLL
    for (int first = 0; first < Bins; first += bins_per_word) {
      if ((occupied_ >> (first / bins_per_word) & 1) == 0) continue;
      DAMASCENE_UNROLL
      for (int i = 0; i < bins_per_word; ++i) {
        if (first + i < Bins) visit(first + i);
      }
    }
  }

  /// Adds the wedge's counts, scaled so that they have the mass `mass` once smoothed.
  template <class Count>
  DAMASCENE_PORTABLE void add_wedge(const Count& count, int wedge, float mass,
                                    Value (&sum)[Bins]) const {
    Value counts[Bins] = {};
    Value kept{};
    for_occupied_bins([&](int bin) {
      counts[bin] = count(wedge, bin);
      kept += counts[bin] * smoothing_.kept_mass[bin];
    });
    const Value scale = mass * reciprocal_or_zero(kept);
    for_occupied_bins([&](int bin) { sum[bin] += counts[bin] * scale; });
  }

  DAMASCENE_PORTABLE void smooth(const Value (&source)[Bins], Value (&smoothed)[Bins]) const {
    DAMASCENE_UNROLL
    for (int bin = 0; bin < Bins; ++bin) smoothed[bin] = Value{};
    for_occupied_bins([&](int bin) {
      DAMASCENE_UNROLL
      for (int step = -Radius; step <= Radius; ++step) {
        if (within(bin + step, Bins)) {
          smoothed[bin + step] += source[bin] * smoothing_.taps[step < 0 ? -step : step];
        }
      }
    });
  }

  const HistogramSmoothing& smoothing_;
  unsigned occupied_;
};

}  // namespace damascene::detail
