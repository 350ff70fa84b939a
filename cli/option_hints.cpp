#include <map>

#include "console.hpp"

namespace damascene::cli {

const char* option_for(detail::Hint hint) {
  using detail::Hint;
  static const std::map<Hint, const char*> table{
      {Hint::raise_pixel_limit, "it needs --max-pixels"},
      {Hint::choose_bands, "--bands chooses others"},
      {Hint::name_bands, "give --bands LIST"},
      {Hint::choose_pages, "give --pages N"},
      {Hint::give_a_range, "give --range LO:HI, --range auto or --range 2%:98%"},
      {Hint::invert_option, "--invert"},
      {Hint::nms_option, "--nms"},
      {Hint::say_labels, "give --truth labels"},
      {Hint::say_predicted_labels, "give --predictions labels"},
      {Hint::say_which_truth, "give --truth boundaries or --truth labels"},
      {Hint::say_stored_truth, "give --truth stored"},
      {Hint::say_whose_masks, "give --truth labels or --truth objects"},
      {Hint::ignore_nothing, "give --ignore none"},
      {Hint::say_predicted_boundaries, "give --predictions boundaries"},
      {Hint::subset_option, "--subset"}};
  return table.at(hint);
}

}  // namespace damascene::cli
