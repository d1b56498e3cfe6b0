# `cmake --install`, find_package(lockcheck) and the .deb. The folders below the prefix are fixed,
# because the program finds its files from its own place.
include(CMakePackageConfigHelpers)

install(TARGETS lockcheck lockcheck_api lockcheck_checker lockcheck_postgres EXPORT lockcheck
        RUNTIME DESTINATION bin ARCHIVE DESTINATION lib/lockcheck)
target_include_directories(lockcheck_api INTERFACE $<INSTALL_INTERFACE:include>)
target_include_directories(lockcheck_postgres INTERFACE $<INSTALL_INTERFACE:share/lockcheck/models>)
install(DIRECTORY checker/api/lockcheck DESTINATION include)
foreach(folder IN LISTS lockcheck_data_folders)
  install(DIRECTORY ${folder} DESTINATION share/lockcheck OPTIONAL USE_SOURCE_PERMISSIONS)
endforeach()
if(TARGET lockcheck_c)
  install(TARGETS lockcheck_c LIBRARY DESTINATION lib/lockcheck OPTIONAL)
endif()
install(DIRECTORY docs DESTINATION share/doc/lockcheck)
install(FILES README.md DESTINATION share/doc/lockcheck OPTIONAL)
install(FILES LICENSE DESTINATION share/doc/lockcheck RENAME copyright)

install(EXPORT lockcheck NAMESPACE lockcheck:: FILE lockcheck-targets.cmake
        DESTINATION lib/cmake/lockcheck)
write_basic_package_version_file(lockcheck-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/lockcheck-config.cmake ${PROJECT_BINARY_DIR}/lockcheck-config-version.cmake
        DESTINATION lib/cmake/lockcheck)

# The program writes these itself, so they cannot disagree with it.
function(lockcheck_install_printed path)
  set(printed ${PROJECT_BINARY_DIR}/share/${path})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(TARGET lockcheck POST_BUILD COMMAND lockcheck ${ARGN} > ${printed} VERBATIM)
  install(FILES ${printed} DESTINATION share/${folder})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  lockcheck_install_printed(man/man1/lockcheck.1 man)
  lockcheck_install_printed(bash-completion/completions/lockcheck completion bash)
  lockcheck_install_printed(zsh/vendor-completions/_lockcheck completion zsh)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The lockcheck maintainers" CACHE STRING "The .deb's Maintainer")
  set(CPACK_PACKAGE_DESCRIPTION
      "It searches every interleaving of a protocol, under weak memory too, and\n"
      "either verifies it or prints a trace of what goes wrong.")
  string(REPLACE ";" "" CPACK_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The compiler is for --load. The others are for programs that link the library.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS g++)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libboost-context-dev, libfmt-dev, libzstd-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
      "clang-16, libc6-dev-arm64-cross, libc6-dev-amd64-cross, libc6-dev-ppc64el-cross, bison, flex, make, perl")
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
