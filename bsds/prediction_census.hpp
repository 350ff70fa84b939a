// A map that is inverted, unscaled or made of labels would get a score that means nothing.
#pragma once
#include "bsds/score.hpp"

namespace damascene::bsds {

/// A `PredictionReading` says how all maps of a data set are read.
class PredictionReading {
 public:
  /// Takes what `options` say, and tells the rest from a few of the maps.
  /// @throws FileError or InvalidArgument that names the option, if they are ambiguous.
  PredictionReading(const std::vector<const PredictionSource*>& maps, const ScoreOptions& options);

  /// Fails if the map is plainly of another kind than those that the reading was told from.
  Prediction load(const PredictionSource& source) const;

  bool is_inverted() const { return is_inverted_; }
  bool has_labels() const { return has_labels_; }
  /// Completes "The predictions were read as".
  std::string description() const;

 private:
  void find_white(const detail::Origin& origin, double peak, int type_maximum);
  Prediction scaled(const PredictionSource& source) const;

  bool is_told_ = false, is_inverted_, has_labels_;
  int white_ = 0, type_maximum_ = 0;  ///< If `white_` is not 0, the maps reach only that value.
};

}  // namespace damascene::bsds
