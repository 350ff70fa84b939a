damascene_add_module(filesystem
  SOURCES file_bytes.cpp pending_file.cpp
  USES core)
