# `cpack` makes a .deb and a tarball.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Damascene developers")
set(CPACK_PACKAGE_VENDOR "${CPACK_PACKAGE_CONTACT}")
set(CPACK_PACKAGE_DESCRIPTION "The damascene program, and its stages as a C++ library.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)  # Which also has dpkg run ldconfig.

if(DAMASCENE_WITH_CUDA)
  # Only eigenproblems of more than 29 pairs load these. NVIDIA's names come first, then Debian's.
  set(release ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
  math(EXPR cusolver_version "${CUDAToolkit_VERSION_MAJOR} - 1")
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libcublas-${release} | libcublas${CUDAToolkit_VERSION_MAJOR}"
    "libcusolver-${release} | libcusolver${cusolver_version}")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcuda1")
endif()

include(CPack)
