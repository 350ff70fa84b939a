// The library's messages suggest these remedies. They are named so that the program can substitute
// its own flags for them.
#pragma once
#include <string_view>

namespace damascene::detail::advice {

inline constexpr std::string_view raise_pixel_limit = "it needs a pixel limit of";
inline constexpr std::string_view choose_bands = "others can be chosen by their numbers";
inline constexpr std::string_view name_bands = "name the bands that you want";
inline constexpr std::string_view choose_pages = "choose one by its number";
inline constexpr std::string_view give_a_range = "give the range of values that it should span";
inline constexpr std::string_view invert_option = "the option to invert";
inline constexpr std::string_view nms_option = "the option of non-maximum suppression";
inline constexpr std::string_view say_labels = "say that they hold labels";
inline constexpr std::string_view say_predicted_labels = "say that the predictions are labels";
inline constexpr std::string_view say_which_truth = "say whether they hold boundaries or labels";
inline constexpr std::string_view say_stored_truth = "say that the truth counts as it is stored";
inline constexpr std::string_view say_whose_masks = "say whether the truth is labels or objects";
inline constexpr std::string_view ignore_nothing = "say that none is to be ignored";
inline constexpr std::string_view say_predicted_boundaries =
    "say that the predictions are boundaries";
inline constexpr std::string_view subset_option = "the option to score a subset";

}  // namespace damascene::detail::advice
