cmake_minimum_required(VERSION 3.18)
project(moses_ext LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS moses_ext/native/*.cpp)
nanobind_add_module(_core NOMINSIZE ${sources})
target_link_libraries(_core PRIVATE Threads::Threads)
target_include_directories(_core PRIVATE moses_ext/native)
# Nothing here reads floating-point exception flags, and without them the network's sigmoid is vectorised.
target_compile_options(_core PRIVATE -Wall -Wextra -fno-trapping-math -fno-math-errno)
# GCC would interleave the hidden layer's loops, and then leave them scalar.
set_source_files_properties(moses_ext/native/search/network.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-loop-unroll-and-jam>)

install(TARGETS _core LIBRARY DESTINATION moses_ext/native)

file(GLOB tuning_sources CONFIGURE_DEPENDS tuning/native/*.cpp)
nanobind_add_module(_ngrams NOMINSIZE ${tuning_sources})
target_compile_options(_ngrams PRIVATE -Wall -Wextra -fno-trapping-math -fno-math-errno)
install(TARGETS _ngrams LIBRARY DESTINATION tuning/native)
