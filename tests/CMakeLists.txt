find_package(doctest REQUIRED)

# Tests spend their time in the checker, so optimising them would only slow the build.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT ${support})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC lockcheck_checker doctest::doctest)
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# These cases go round so many times that they are too slow under the sanitizers.
if(LOCKCHECK_SANITIZE)
  string(JOIN , filter "--test-case-exclude=misuse of the API*" "rc11 agrees with its*"
         "any real execution*" "ten thousand steps*" "any number of workers finds*")
endif()

# One program for each folder: test_api from api/*.cpp. Tests run from the project's root.
function(lockcheck_test folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE test_support ${ARGN})
  add_test(NAME ${folder} COMMAND test_${folder} ${filter} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# The enumerator and the random programs do real work, so they are optimised.
file(GLOB enumerator_sources CONFIGURE_DEPENDS enumerator/*.cpp)
add_library(test_enumerator STATIC ${enumerator_sources})
target_include_directories(test_enumerator PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_enumerator PUBLIC lockcheck_checker)
target_compile_options(test_enumerator PRIVATE -O2)
add_library(test_programs STATIC programs/generate.cpp programs/model.cpp programs/shrink.cpp
                                 programs/reordering.cpp programs/workers.cpp)
target_include_directories(test_programs PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_programs PUBLIC lockcheck_api)
target_compile_options(test_programs PRIVATE -O1)
find_package(rapidcheck REQUIRED)
lockcheck_test(litmus test_enumerator)
lockcheck_test(transfer test_programs)
lockcheck_test(oracle test_programs test_enumerator rapidcheck)
# Relacy has its own allocator and fibers, which the sanitizers do not follow.
if(NOT LOCKCHECK_SANITIZE)
  add_subdirectory(relacy)
endif()

lockcheck_test(api)
lockcheck_test(validator)
lockcheck_test(verdict)
lockcheck_test(trace)
lockcheck_test(states)
lockcheck_test(random lockcheck_models)
lockcheck_test(graphs)
add_subdirectory(fuzz)

# Small models with known answers, and the command line built on them.
add_library(fixture_models OBJECT cli/fixture_models.cpp)
target_link_libraries(fixture_models PUBLIC lockcheck_api)
add_executable(lockcheck_fixtures)
target_link_libraries(lockcheck_fixtures PRIVATE lockcheck_cli fixture_models)
lockcheck_test(scenario fixture_models)

# Runs folder/test_*.py against a program. Debian's jsonschema is for Debian's Python, so that is
# looked for first.
find_program(LOCKCHECK_PYTHON python3 HINTS /usr/bin REQUIRED)
function(lockcheck_end_to_end_test folder program)
  add_test(NAME ${folder} COMMAND ${LOCKCHECK_PYTHON} -B -m unittest discover -s tests/${folder}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT
    "LOCKCHECK=$<TARGET_FILE:${program}>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support")
endfunction()

lockcheck_end_to_end_test(cli lockcheck_fixtures)
lockcheck_end_to_end_test(long_runs lockcheck)
lockcheck_end_to_end_test(kit lockcheck)
lockcheck_end_to_end_test(faults lockcheck)
lockcheck_end_to_end_test(c lockcheck)
lockcheck_end_to_end_test(harnesses lockcheck)
lockcheck_end_to_end_test(review lockcheck)
# Without LLVM or without a tree, these have checked nothing.
set_tests_properties(c harnesses review PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")
lockcheck_end_to_end_test(drift lockcheck)
lockcheck_end_to_end_test(outputs lockcheck)
lockcheck_end_to_end_test(reference lockcheck)
lockcheck_end_to_end_test(shipped lockcheck)
lockcheck_end_to_end_test(page lockcheck)
add_executable(page_truth page/truth.cpp)
target_link_libraries(page_truth PRIVATE lockcheck_checker lockcheck_models test_programs)
set_property(TEST page APPEND PROPERTY ENVIRONMENT LOCKCHECK_TRUTH=$<TARGET_FILE:page_truth>)
lockcheck_test(primitives lockcheck_models)
lockcheck_test(buffers lockcheck_models)

# Installs this build, and builds a project that finds it. A sanitized library needs the same flags.
if(LOCKCHECK_INSTALL AND NOT LOCKCHECK_SANITIZE)
  add_test(NAME install COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-install prefix
                                -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
  set_tests_properties(install PROPERTIES ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
  lockcheck_end_to_end_test(released lockcheck)
  set_property(TEST released APPEND PROPERTY ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()
