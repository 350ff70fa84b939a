#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "core/cuda_status.hpp"

namespace damascene::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Detects a step edge between two colours. Returns what went wrong, or an empty string.
std::string try_tiny_image(const ContextOptions& options) {
  constexpr Index side = 48;
  const Array<std::uint8_t, 3> image({side, side, 3});
  for (Index y = 0; y < side; ++y) {
    for (Index x = 0; x < side; ++x) image(y, x, x < side / 2 ? 0 : 1) = 200;
  }
  const Array<float, 2> thin({side, side});
  try {
    Detector({}, Context(options)).detect(image, {.thin = thin});
  } catch (const Error& error) {
    return error.what();
  }
  const float* row = &thin(side / 2, 0);
  const Index strongest = std::max_element(row, row + side) - row;
  if (std::abs(strongest - side / 2) <= 1 && row[strongest] > 0.3F) return {};
  return "the test image's boundary came out wrong. Build again from a clean folder; if that does "
         "not "
         "help, report it with this output.";
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json version_or_null(int version) {
  return version == 0 ? Json() : Json(detail::version_text(version));
}

Json examine_card(const detail::CudaInstallation& installation, const detail::CardStatus& card) {
  std::string problem = detail::card_problem(installation, card);
  if (problem.empty()) problem = detail::memory_problem(card);
  if (problem.empty()) problem = try_tiny_image({.backend = Backend::cuda, .device = card.number});
  return {{"number", card.number},
          {"name", card.limits.name},
          {"architecture", fmt::format("sm_{}", card.limits.architecture)},
          {"memory_bytes", card.total_bytes},
          {"free_bytes", card.free_bytes},
          {"shared_bytes_per_block", card.limits.shared_per_block},
          {"shared_bytes_per_multiprocessor", card.limits.shared_per_multiprocessor},
          {"works", problem.empty()},
          {"problem", text_or_null(problem)}};
}

Json examine_cuda() {
  detail::CudaInstallation installation;
  Json cards = Json::array();
  if constexpr (detail::with_cuda) {
    installation = detail::probe_installation();
    for (int card = 0; card < installation.cards; ++card) {
      cards.push_back(examine_card(installation, detail::probe_card(card)));
    }
  }
  const bool works = std::any_of(cards.begin(), cards.end(),
                                 [](const Json& card) { return card["works"].get<bool>(); });
  return {{"runtime", version_or_null(installation.runtime_version)},
          {"driver", version_or_null(installation.driver_version)},
          {"architectures", text_or_null(installation.architectures)},
          {"cards", cards},
          {"works", works},
          {"problem", text_or_null(detail::installation_problem(installation))}};
}

Json examine_cpu() {
  const std::string problem = try_tiny_image({.backend = Backend::cpu});
  return {{"name", Context(Backend::cpu).device_name()},
          {"works", problem.empty()},
          {"problem", text_or_null(problem)}};
}

void print_in_words(const Json& findings) {
  const auto text = [](const Json& value) {
    return value.is_null() ? "none" : value.get<std::string>();
  };
  const auto verdict = [&](const Json& part) {
    return part["works"].get<bool>() ? "the test image came out right"
                                     : "PROBLEM: " + text(part["problem"]);
  };
  const Json& cuda = findings["cuda"];
  fmt::print(
      "Damascene {}\nCUDA runtime: {}\nCUDA version of the driver: {}\nArchitectures built in: "
      "{}\n",
      text(findings["version"]), text(cuda["runtime"]), text(cuda["driver"]),
      text(cuda["architectures"]));
  if (!cuda["problem"].is_null()) fmt::print("No GPU can be used: {}\n", text(cuda["problem"]));
  for (const Json& card : cuda["cards"]) {
    const auto count = [&](const char* key) { return card[key].get<std::size_t>(); };
    fmt::print(
        "Card {}: {} ({})\n  memory: {} MiB free of {} MiB\n"
        "  shared memory: {} KiB per block, {} KiB per multiprocessor\n  {}\n",
        count("number"), text(card["name"]), text(card["architecture"]), count("free_bytes") >> 20,
        count("memory_bytes") >> 20, count("shared_bytes_per_block") >> 10,
        count("shared_bytes_per_multiprocessor") >> 10, verdict(card));
  }
  fmt::print("{}: {}\n", text(findings["cpu"]["name"]), verdict(findings["cpu"]));
}

}  // namespace

int run_doctor(bool json) {
  const Json findings{
      {"version", DAMASCENE_VERSION}, {"cuda", examine_cuda()}, {"cpu", examine_cpu()}};
  if (json) {
    print_json(findings);
  } else {
    print_in_words(findings);
  }
  // A machine without a driver is healthy; one with a driver and no working card is not.
  const Json& cuda = findings["cuda"];
  const bool healthy = findings["cpu"]["works"].get<bool>() &&
                       (cuda["driver"].is_null() || cuda["works"].get<bool>());
  return healthy ? exit_done : exit_failed;
}

}  // namespace damascene::cli
