#include "text/hints.hpp"

#include <map>

namespace damascene::detail {
namespace {

const char* in_words(Hint hint) {
  static const std::map<Hint, const char*> table{
      {Hint::raise_pixel_limit, "it needs a pixel limit of"},
      {Hint::choose_bands, "others can be chosen by their numbers"},
      {Hint::name_bands, "name the bands that you want"},
      {Hint::choose_pages, "choose one by its number"},
      {Hint::give_a_range, "give the range of values that it should span"},
      {Hint::invert_option, "the option to invert"},
      {Hint::nms_option, "the option of non-maximum suppression"},
      {Hint::say_labels, "say that they hold labels"},
      {Hint::say_predicted_labels, "say that the predictions are labels"},
      {Hint::say_which_truth, "say whether they hold boundaries or labels"},
      {Hint::say_stored_truth, "say that the truth counts as it is stored"},
      {Hint::say_whose_masks, "say whether the truth is labels or objects"},
      {Hint::ignore_nothing, "say that none is to be ignored"},
      {Hint::say_predicted_boundaries, "say that the predictions are boundaries"},
      {Hint::subset_option, "the option to score a subset"}};
  return table.at(hint);
}

const char* (*hint_wording)(Hint) = in_words;

}  // namespace

const char* text_of(Hint hint) {
  return hint_wording(hint);
}

void reword_hints(const char* (*wording)(Hint)) {
  hint_wording = wording;
}

}  // namespace damascene::detail
