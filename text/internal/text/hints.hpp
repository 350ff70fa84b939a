// A message may suggest a remedy. C++ and Python get it in words, and the program names its option.
#pragma once

namespace damascene::detail {

enum class Hint {
  raise_pixel_limit,
  choose_bands,
  name_bands,
  choose_pages,
  give_a_range,
  invert_option,
  nms_option,
  say_labels,
  say_predicted_labels,
  say_which_truth,
  say_stored_truth,
  say_whose_masks,
  ignore_nothing,
  say_predicted_boundaries,
  subset_option,
};

const char* text_of(Hint hint);

/// Gives all later messages of the process other words. Only a program's `main` may call this.
void reword_hints(const char* (*wording)(Hint));

}  // namespace damascene::detail
