#include "tests/support/shared_data.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace damascene::test {
namespace {

template <class T>
std::vector<double> decode(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return {values.begin(), values.end()};
}

}  // namespace

std::filesystem::path data_path(const std::string& part) {
  const char* root = std::getenv("DAMASCENE_DATA");
  return root == nullptr || *root == 0 ? std::filesystem::path()
                                       : std::filesystem::path(root) / part;
}

NpyContent read_npy(const std::filesystem::path& path) {
  const std::string bytes = bytes_of(path);
  const std::size_t start =
      10 + static_cast<std::size_t>(decode<std::uint16_t>(bytes.substr(8, 2)).at(0));
  const std::string header = bytes.substr(10, start - 10);
  NpyContent content;
  std::istringstream sizes(header.substr(header.find('(') + 1));
  for (Index size = 0; sizes >> size; sizes.ignore()) content.shape.push_back(size);

  const std::string_view data = std::string_view(bytes).substr(start);
  const auto holds = [&](const char* type) { return header.find(type) != std::string::npos; };
  if (holds("<f4")) content.values = decode<float>(data);
  if (holds("<f8")) content.values = decode<double>(data);
  if (holds("<i4")) content.values = decode<std::int32_t>(data);
  if (holds("|u1")) content.values = decode<std::uint8_t>(data);
  if (holds("|i1")) content.values = decode<std::int8_t>(data);
  return content;
}

Array<float, 3> golden_image(const std::string& folder) {
  const bool gray = folder == "gray";
  std::ifstream file(data_path("golden/" + folder + (gray ? "/image.pgm" : "/image.ppm")),
                     std::ios::binary);
  std::string magic;
  Index width = 0;
  Index height = 0;
  int maximum = 0;
  (file >> magic >> width >> height >> maximum).ignore();
  Array<float, 3> image({height, width, gray ? 1 : 3});
  std::generate_n(image.data(), image.size(), [&] { return static_cast<float>(file.get()) / 255; });
  return image;
}

}  // namespace damascene::test
