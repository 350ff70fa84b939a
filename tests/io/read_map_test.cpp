#include "io/read_map.hpp"

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using namespace std::string_literals;
using detail::read_map;
using testing::ElementsAre;

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                bool columns_first = false) {
  const std::string header = "{'descr': '" + type +
                             "', 'fortran_order': " + (columns_first ? "True" : "False") +
                             ", 'shape': (" + shape + "), }\n";
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(ReadMap, TakesArraysAsNumPySavesThem) {
  const TemporaryFolder folder;
  for (const std::string& bytes :
       {npy("|u1", "2, 2", "\x00\xff\x00\x00"s), npy("|b1", "1, 1, 2, 2", "\x00\x01\x00\x00"s),
        npy("|u1", "2, 2, 1", "\x00\x00\xff\x00"s, true),
        npy("<u2", "2, 2", "\0\0\xff\xff\0\0\0\0"s), npy("<f2", "2, 2", "\0\0\x00\x3c\0\0\0\0"s),
        npy(">f4", "2, 2", "\0\0\0\0\x3f\x80\0\0\0\0\0\0\0\0\0\0"s)}) {
    const detail::MapSamples found = read_map(folder.write("a.NPY", bytes));
    EXPECT_EQ(found.samples.shape(), (Shape<2>{2, 2}));
    EXPECT_THAT(values_of(found.samples), ElementsAre(0, found.maximum, 0, 0))
        << bytes.substr(10, 60);
  }
}

TEST(ReadLabels, TakesEveryTypeOfInteger) {
  const TemporaryFolder folder;
  for (const int bytes : {1, 2, 4, 8}) {
    const std::string seven = "\7" + std::string(bytes - 1, '\0');
    const std::string data = seven + std::string(bytes, '\xff');
    const auto read = [&](const char* kind) {
      const std::string file = npy(kind + std::to_string(bytes), "1, 2", data);
      return values_of(detail::read_labels(folder.write("a.npy", file)));
    };
    EXPECT_THAT(read("<i"), ElementsAre(7, -1));
    EXPECT_THAT(read("<u"), ElementsAre(7, std::ldexp(1, 8 * bytes) - 1));
  }
  EXPECT_ERROR(FileError, "a.npy: the array has the type <c8",
               detail::read_labels(folder.write("a.npy", npy("<c8", "1, 1", "12345678"))));
}

TEST(ReadMap, NamesWhatIsWrong) {
  const TemporaryFolder folder;
  const auto read = [&](const char* name, const std::string& bytes) {
    read_map(folder.write(name, bytes));
  };
  EXPECT_ERROR(FileError, "a.npy: the array has the type <i8",
               read("a.npy", npy("<i8", "1, 1", "12345678")));
  EXPECT_ERROR(FileError, "the shape (2, 2, 3)",
               read("a.npy", npy("|u1", "2, 2, 3", "123456789012")));
  EXPECT_ERROR(FileError, "cut off", read("a.npy", npy("<f8", "4000000000, 4000000000", "1234")));
  EXPECT_ERROR(FileError, "claims 2x1 pixels", read("a.pb", "\x01\0\0\0\x02\0\0\0four"s));
  EXPECT_ERROR(FileError, "column 1 has a colour", read("a.png", "P6 2 1 255\naaaabc"));
  const std::string whole = npy("<f4", "1, 2", "12345678");
  for (std::size_t kept = 1; kept < whole.size(); ++kept)
    EXPECT_ERROR(FileError, "cut off", read("a.npy", whole.substr(0, kept)));
}

}  // namespace
}  // namespace damascene::test
