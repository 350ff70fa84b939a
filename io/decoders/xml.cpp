#include <expat.h>

#include <charconv>

#include "decoders/metadata.hpp"

namespace damascene::detail {

std::string XmlElement::attribute(std::string_view key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? "" : found->second;
}

Index XmlElement::number(std::string_view key, Index otherwise) const {
  const std::string digits = attribute(key);
  std::int32_t value = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return parsed.ec == std::errc() ? value : otherwise;
}

std::vector<XmlElement> xml_elements(std::string_view text) {
  std::vector<XmlElement> elements;
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XML_SetUserData(parser.get(), &elements);
  XML_SetStartElementHandler(parser.get(), [](void* all, const char* tag, const char** attribute) {
    const std::string_view name = tag;
    XmlElement& element = static_cast<decltype(elements)*>(all)->emplace_back();
    element.name = name.substr(name.find(':') + 1);
    for (; *attribute != nullptr; attribute += 2) element.attributes[attribute[0]] = attribute[1];
  });
  XML_SetCharacterDataHandler(parser.get(), [](void* all, const char* letters, int count) {
    static_cast<decltype(elements)*>(all)->back().text.append(letters, count);
  });
  XML_Parse(parser.get(), text.data(),
            static_cast<int>(std::min<std::size_t>(text.size(), INT32_MAX)), XML_TRUE);
  return elements;
}

}  // namespace damascene::detail
