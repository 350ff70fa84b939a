find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()

# Has a target find NVIDIA's wheels, given the way from it to site-packages.
function(damascene_find_nvidia_wheels target way)
  if(DAMASCENE_WITH_CUDA)
    foreach(folder cu${CUDAToolkit_VERSION_MAJOR} cublas cusolver)
      set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${way}/nvidia/${folder}/lib")
    endforeach()
  endif()
endfunction()

function(damascene_add_extension name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  nanobind_add_module(${name} ${abi} NB_SUPPRESS_WARNINGS ${arg_SOURCES})
  damascene_configure_target(${name})
  damascene_compile_as_one(${name})
  damascene_use_modules(${name} PRIVATE ${arg_USES})
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  # A module must not load the libraries of those parts of a module that it never calls.
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  damascene_limit_exports(${name} "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/damascene")
  if(SKBUILD)
    damascene_find_nvidia_wheels(${name} ..)
    install(TARGETS ${name} DESTINATION damascene)
  endif()
endfunction()

# There are two modules, so that only those who use files load GDAL and the image libraries.
damascene_add_extension(_native
  SOURCES native/defaults.cpp native/detector.cpp native/images.cpp native/module.cpp
    native/regions.cpp native/scoring.cpp native/selection.cpp native/stages.cpp native/training.cpp
  USES bsds contours core damascene filesystem input kmeans learned localcues regions spectral text
    training)
target_compile_definitions(_native PRIVATE DAMASCENE_VERSION="${PROJECT_VERSION}")
# It takes a default from this header, even in a build without files.
target_include_directories(_native PRIVATE ../io/include)
if(DAMASCENE_FILES AND NOT DAMASCENE_WHEEL_NOTICES)
  damascene_add_extension(_native_files SOURCES native/files.cpp
    USES bsds core filesystem input io text training)
endif()

if(DAMASCENE_WHEEL_NOTICES)
  # One file holds both modules and the program, since each would need the models and the kernels.
  target_sources(_native PRIVATE native/files.cpp)
  set_source_files_properties(native/files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_definitions(_native PRIVATE DAMASCENE_HOLDS_FILES)
  target_link_libraries(_native PRIVATE damascene_parser)
  target_link_options(_native PRIVATE LINKER:--undefined=damascene_main)
  install(PROGRAMS command.py DESTINATION "${SKBUILD_SCRIPTS_DIR}" RENAME damascene)
  install(DIRECTORY "${DAMASCENE_WHEEL_NOTICES}/" DESTINATION damascene/notices)
  # The compiler adds its own folder to the search path, where users have nothing.
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND patchelf --force-rpath --set-rpath
    [[$<JOIN:$<TARGET_PROPERTY:_native,INSTALL_RPATH>,:>]]
    \"\${CMAKE_INSTALL_PREFIX}/damascene/$<TARGET_FILE_NAME:_native>\")")
endif()

if(SKBUILD)
  install(FILES ${DAMASCENE_INSTALLED_MODELS} DESTINATION damascene)
endif()

if(SKBUILD AND TARGET damascene)
  damascene_find_nvidia_wheels(damascene
    ../lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
  install(TARGETS damascene DESTINATION "${SKBUILD_SCRIPTS_DIR}")
elseif(NOT SKBUILD)
  # This folder of the build then serves as PYTHONPATH.
  file(GLOB sources CONFIGURE_DEPENDS damascene/*.py)
  damascene_link_files("${CMAKE_CURRENT_BINARY_DIR}/damascene" ${sources}
    ${DAMASCENE_INSTALLED_MODELS})
endif()
