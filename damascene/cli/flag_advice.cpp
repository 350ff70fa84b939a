#include "flag_advice.hpp"

#include <utility>

#include "core/advice.hpp"

namespace damascene::cli {

std::string with_flags(std::string message) {
  namespace advice = detail::advice;
  constexpr std::pair<std::string_view, std::string_view> flags[] = {
      {advice::raise_pixel_limit, "it needs --max-pixels"},
      {advice::choose_bands, "--bands chooses others"},
      {advice::name_bands, "give --bands LIST"},
      {advice::choose_pages, "give --pages N"},
      {advice::give_a_range, "give --range LO:HI, --range auto or --range 2%:98%"},
      {advice::invert_option, "--invert"},
      {advice::nms_option, "--nms"},
      {advice::say_labels, "give --truth labels"},
      {advice::say_predicted_labels, "give --predictions labels"},
      {advice::say_stored_truth, "give --truth stored"},
      {advice::say_whose_masks, "give --truth labels or --truth objects"},
      {advice::ignore_nothing, "give --ignore none"},
      {advice::say_predicted_boundaries, "give --predictions boundaries"},
      {advice::subset_option, "--subset"},
      {advice::say_which_truth, "give --truth boundaries or --truth labels"}};
  for (const auto& [words, flag] : flags) {
    for (auto at = message.find(words); at != std::string::npos; at = message.find(words, at))
      message.replace(at, words.size(), flag);
  }
  return message;
}

}  // namespace damascene::cli
