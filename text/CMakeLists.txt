damascene_add_module(text
  SOURCES escaping.cpp hints.cpp origin.cpp
  USES core
  LINKS nlohmann_json::nlohmann_json)
