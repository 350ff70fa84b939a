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

Json examine_gpu(const detail::CudaInstallation& installation, const detail::GpuStatus& gpu) {
  std::string problem = detail::gpu_problem(installation, gpu);
  if (problem.empty()) problem = detail::memory_problem(gpu);
  if (problem.empty()) problem = try_tiny_image({.backend = Backend::cuda, .device = gpu.number});
  return {{"number", gpu.number},
          {"name", gpu.limits.name},
          {"architecture", fmt::format("sm_{}", gpu.limits.architecture)},
          {"memory_bytes", gpu.total_bytes},
          {"free_bytes", gpu.free_bytes},
          {"shared_bytes_per_block", gpu.limits.shared_per_block},
          {"shared_bytes_per_multiprocessor", gpu.limits.shared_per_multiprocessor},
          {"works", problem.empty()},
          {"problem", text_or_null(problem)}};
}

Json examine_cuda() {
  detail::CudaInstallation installation;
  Json gpus = Json::array();
  if constexpr (detail::with_cuda) {
    installation = detail::probe_installation();
    for (int gpu = 0; gpu < installation.gpus; ++gpu) {
      gpus.push_back(examine_gpu(installation, detail::probe_gpu(gpu)));
    }
  }
  const bool works = std::any_of(gpus.begin(), gpus.end(),
                                 [](const Json& gpu) { return gpu["works"].get<bool>(); });
  return {{"runtime", version_or_null(installation.runtime_version)},
          {"driver", version_or_null(installation.driver_version)},
          {"architectures", text_or_null(installation.architectures)},
          {"cards", gpus},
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
  for (const Json& gpu : cuda["cards"]) {
    const auto count = [&](const char* key) { return gpu[key].get<std::size_t>(); };
    fmt::print(
        "GPU {}: {} ({})\n  memory: {} MiB free of {} MiB\n"
        "  shared memory: {} KiB per block, {} KiB per multiprocessor\n  {}\n",
        count("number"), text(gpu["name"]), text(gpu["architecture"]), count("free_bytes") >> 20,
        count("memory_bytes") >> 20, count("shared_bytes_per_block") >> 10,
        count("shared_bytes_per_multiprocessor") >> 10, verdict(gpu));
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
  // A machine without a driver is healthy; one with a driver and no working GPU is not.
  const Json& cuda = findings["cuda"];
  const bool healthy = findings["cpu"]["works"].get<bool>() &&
                       (cuda["driver"].is_null() || cuda["works"].get<bool>());
  return healthy ? exit_done : exit_failed;
}

}  // namespace damascene::cli
