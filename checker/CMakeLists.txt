find_package(Boost REQUIRED COMPONENTS context)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(RapidJSON REQUIRED)
find_package(Threads REQUIRED)
find_package(utf8cpp REQUIRED)
find_library(LOCKCHECK_ZSTD zstd REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/layers.cmake)

# All that a model may include.
add_library(lockcheck_api INTERFACE)
target_include_directories(lockcheck_api INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api>)
target_compile_features(lockcheck_api INTERFACE cxx_std_20)

# The loader compiles this for each model. It is a target only so that it is linted.
add_library(lockcheck_watch_hooks OBJECT api/lockcheck/detail/watch_hooks.cpp)
target_link_libraries(lockcheck_watch_hooks PRIVATE lockcheck_api)

# The layers, in the order of the data. Each uses only those above it here.
lockcheck_layer(support support COLD)
lockcheck_layer(program program USES support)

lockcheck_layer(source_common sources/common USES api program COLD)
lockcheck_layer(source_cpp_runtime sources/cpp USES source_common
  EXCLUDE "^sources/cpp/(loader/.*|[^/]*.cpp)$")
lockcheck_layer(source_cpp sources/cpp USES source_common EXCLUDE /runtime/ DOOR sources/cpp/cpp.h COLD)
# These are headers alone, so a program that links the checker does not need them. Boost's target
# would define a macro, and the other layers could then not share this one's precompiled header.
target_link_libraries(lockcheck_support PRIVATE $<TARGET_NAME_IF_EXISTS:utf8cpp>
                                                $<TARGET_NAME_IF_EXISTS:utf8cpp::utf8cpp>)
target_include_directories(lockcheck_support SYSTEM PRIVATE ${Boost_INCLUDE_DIRS}
                                                    ${RAPIDJSON_INCLUDE_DIRS})
target_include_directories(lockcheck_source_cpp SYSTEM PRIVATE ${Boost_INCLUDE_DIRS})
target_link_libraries(lockcheck_source_cpp PRIVATE lockcheck_source_cpp_runtime)
lockcheck_layer(source_litmus sources/litmus USES program DOOR sources/litmus/litmus.h COLD)
lockcheck_layer(source_c sources/c USES source_common EXCLUDE "^sources/c/.*/" DOOR sources/c/c.h sources/c/plugin.h COLD)
lockcheck_layer(sources sources USES source_c source_cpp source_litmus EXCLUDE "^sources/.*/" COLD)

lockcheck_layer(memory memory USES program)
lockcheck_layer(engines engines USES program EXCLUDE "mpi_cluster"
  DOOR engines/engines.h engines/search.h engines/cluster/cluster.h
       engines/checkpoint/checkpoint.h engines/checkpoint/checkpoint_file.h)
target_link_libraries(lockcheck_engines PRIVATE lockcheck_memory)
lockcheck_layer(validator validator USES program)
lockcheck_layer(processors processors USES program)
lockcheck_layer(verdict verdict USES engines processors validator COLD)
lockcheck_layer(traces traces USES api validator COLD)
lockcheck_layer(questions questions USES sources verdict traces COLD)
lockcheck_layer(reports reports USES questions COLD)
lockcheck_layer(library library USES reports COLD)
lockcheck_layer(command_line cli USES reports EXCLUDE "main.cpp$" COLD)

# Searches do spend their time in these files of cold layers.
set_source_files_properties(support/components.cpp support/thread_pool.cpp
  sources/litmus/test_source.cpp questions/barriers/weakened_source.cpp cli/allocation.cpp
  PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

# These inline all that they can see, which in one file would be the whole layer.
set_source_files_properties(engines/graphs/worker.cpp engines/graphs/moves.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

target_compile_definitions(lockcheck_support PUBLIC XXH_INLINE_ALL)
target_link_libraries(lockcheck_support PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(lockcheck_source_cpp_runtime SYSTEM PRIVATE ${Boost_INCLUDE_DIRS})
target_link_libraries(lockcheck_command_line PRIVATE CLI11::CLI11)
get_filename_component(compiler ${CMAKE_CXX_COMPILER} NAME)
target_compile_definitions(lockcheck_source_cpp PRIVATE LOCKCHECK_COMPILER="${compiler}")
target_compile_definitions(lockcheck_reports PUBLIC LOCKCHECK_VERSION="${PROJECT_VERSION}")
file(GLOB page_files CONFIGURE_DEPENDS reports/trace/page/*)
lockcheck_embed(lockcheck_reports kTracePage ${page_files})

set(hot_layers engines memory processors program source_cpp_runtime validator)
set(cold_layers support source_common source_c source_cpp source_litmus sources verdict traces questions
                reports library)

# The library that users link. Tests link it too, and may include any header.
add_library(lockcheck_checker STATIC)
foreach(layer IN LISTS hot_layers cold_layers)
  target_sources(lockcheck_checker PRIVATE $<TARGET_OBJECTS:lockcheck_${layer}>)
endforeach()
target_include_directories(lockcheck_checker PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_definitions(lockcheck_checker PUBLIC $<BUILD_INTERFACE:XXH_INLINE_ALL>)
target_link_libraries(lockcheck_checker
  PUBLIC lockcheck_api Boost::context fmt::fmt Threads::Threads
         $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  PRIVATE ${LOCKCHECK_ZSTD})

add_library(lockcheck_commands STATIC $<TARGET_OBJECTS:lockcheck_command_line>)
target_link_libraries(lockcheck_commands PUBLIC lockcheck_checker)
# Of two copies of a template the linker keeps the first, so the optimised ones come before all else.
foreach(layer IN LISTS hot_layers)
  target_sources(lockcheck_commands INTERFACE $<TARGET_OBJECTS:lockcheck_${layer}>)
endforeach()
target_link_options(lockcheck_commands INTERFACE
  "LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/sources/cpp/loader/exports.list")

# The command line, with main(). A program that links it has the models that are linked beside it.
add_library(lockcheck_cli OBJECT cli/main.cpp)
target_link_libraries(lockcheck_cli PUBLIC lockcheck_commands)

include(${PROJECT_SOURCE_DIR}/cmake/c_front_end.cmake)
