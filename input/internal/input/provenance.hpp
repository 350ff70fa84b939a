// An image is often read before its model is known. Its array then keeps what the file said, so
// that the detector still sees what it would have seen of the file.
#pragma once
#include "input/prepare.hpp"

namespace damascene::detail {

struct Provenance {
  StoredImage stored;
  RangeRule rule;  ///< The pixels were made by this rule, which gave `levels`.
  Levels levels;
  Prepared prepared;  ///< The pixels are those of the array that holds this.
  /// These bands were read because nobody named any. This is empty if someone did.
  std::vector<int> default_bands;
  bool is_page_of_stack = false;  ///< The levels are then those of all pages.
  bool may_be_edited = false;     ///< The pixels are floats from `render`, which the caller holds.
};

/// Says whether the samples are the very pixels that were read, and no other view or part of them.
bool has_provenance(const Image& image);

/// A `ModelInput` is what a model asks of its images.
struct ModelInput {
  InputRules rules;
  Index channels = 3;  ///< A model of three channels also takes gray, and a fourth is alpha.
  std::vector<int> bands;
};

/// Returns what the detector sees of a caller's image. `mask` is empty, or lies in its memory.
/// @throws InvalidArgument if the image or the mask cannot mean what it would be taken for.
Prepared prepare_for(const ModelInput& model, const Workplace& where, const Image& image,
                     MaskView mask);

/// Returns the pixels that both masks keep, in host memory. Either may be empty.
MaskView kept_by_both(MaskView first, MaskView second,
                      std::vector<std::shared_ptr<const void>>& owners);

}  // namespace damascene::detail
