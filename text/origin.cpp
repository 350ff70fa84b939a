#include "text/origin.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "text/hints.hpp"

namespace damascene::detail {
namespace {

[[noreturn]] void throw_about(bool is_file, const std::string& message) {
  if (is_file) throw FileError(message);
  throw InvalidArgument(message);
}

}  // namespace

void Origin::fail(std::string_view cause) const {
  throw_about(is_file, fmt::format("{}: {}", name, cause));
}

void Problems::add(std::string message, bool is_in_a_file) {
  messages_.push_back(std::move(message));
  all_in_files_ &= is_in_a_file;
}

void Problems::add(const Problems& others) {
  for (const std::string& message : others.messages_) add(message, others.all_in_files_);
}

void Problems::throw_if_any() const {
  if (messages_.empty()) return;
  if (messages_.size() == 1) throw_about(all_in_files_, messages_.front());
  throw_about(all_in_files_,
              fmt::format("{} problems:\n  {}", messages_.size(), fmt::join(messages_, "\n  ")));
}

std::string text_of_missing(const std::vector<std::string>& names, std::size_t all,
                            bool may_be_subset) {
  const std::span shown(names.data(), std::min<std::size_t>(names.size(), 5));
  return fmt::format("; {} of {} images {} missing ({}{}){}", names.size(), all,
                     names.size() == 1 ? "is" : "are", fmt::join(shown, ", "),
                     shown.size() < names.size() ? " and more" : "",
                     may_be_subset && names.size() < all
                         ? fmt::format(", and {} leaves such out", text_of(Hint::subset_option))
                         : "");
}

void scale_to_strengths(const Origin& origin, std::span<double> samples, double maximum) {
  if (samples.empty()) origin.fail("the map is no matrix of real numbers");
  if (const auto count =
          std::ranges::count_if(samples, [](double sample) { return std::isnan(sample); })) {
    origin.fail(fmt::format("{} of the map's values are NaN", count));
  }
  for (double& sample : samples) sample /= maximum;
  if (const auto [low, high] = std::ranges::minmax(samples); low < 0 || high > 1) {
    origin.fail(fmt::format("the map's values run from {:.9g} to {:.9g}, and must lie in [0, 1]",
                            low, high));
  }
}

}  // namespace damascene::detail
