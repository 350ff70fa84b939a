# Installs the program, the headers, and the stages as two shared libraries. These carry their own
# dependencies, so a user's project needs neither the CUDA Toolkit nor any other headers.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Joins the modules into lib<name>.so, and exports damascene::<module> for each that has a header.
function(damascene_install_library name)
  set(target ${name}_shared)
  add_library(${target} SHARED)
  damascene_configure_target(${target})
  damascene_limit_exports(${target} "${PROJECT_SOURCE_DIR}/cmake/exports.map")
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} EXPORT_NAME lib${name} LINKER_LANGUAGE CXX INSTALL_RPATH "$ORIGIN"
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_include_directories(${target} INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_compile_features(${target} INTERFACE cxx_std_20)
  if(NOT name STREQUAL damascene)
    target_link_libraries(${target} PUBLIC damascene_shared)
  endif()
  install(TARGETS ${target} EXPORT damascene)

  foreach(module IN LISTS ARGN)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:damascene_${module}>)
    # For the module's own dependencies. Its archive adds nothing, as all its symbols are defined.
    target_link_libraries(${target} PRIVATE damascene::${module})
    if(NOT EXISTS "${PROJECT_SOURCE_DIR}/${module}/include")
      continue()
    endif()
    add_library(installed_${module} INTERFACE)
    set_target_properties(installed_${module} PROPERTIES EXPORT_NAME ${module})
    target_link_libraries(installed_${module} INTERFACE ${target})
    install(TARGETS installed_${module} EXPORT damascene)
    install(DIRECTORY ${module}/include/ TYPE INCLUDE)
  endforeach()
endfunction()

if(DAMASCENE_FILES)
  damascene_install_library(damascene ${DAMASCENE_MODULES})
  damascene_install_library(damascene_files ${DAMASCENE_FILE_MODULES})
else()
  damascene_install_library(damascene ${DAMASCENE_MODULES} ${DAMASCENE_FILE_MODULES})
endif()
if(TARGET damascene)
  install(TARGETS damascene)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/damascene)
install(EXPORT damascene NAMESPACE damascene:: FILE damasceneTargets.cmake
  DESTINATION ${package_folder})
write_basic_package_version_file(damasceneConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/damasceneConfigVersion.cmake" DESTINATION ${package_folder})
# Under its installed name, find_package would take the source's copy where that is the prefix.
install(FILES cmake/package_config.cmake RENAME damasceneConfig.cmake DESTINATION ${package_folder})
install(FILES ${DAMASCENE_INSTALLED_MODELS} DESTINATION share/damascene)
install(FILES CITATION.cff LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
