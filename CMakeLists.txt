cmake_minimum_required(VERSION 3.18)
project(moses_ext LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

# WIDEST_VECTORS marks the few functions whose speed is that of the processor's vector instructions. Where GCC can, it
# builds them several times, and the right one is chosen when the module is loaded.
include(CheckCXXSourceCompiles)
set(clones [[__attribute__((target_clones("arch=x86-64-v4","arch=x86-64-v3","default")))]])
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  check_cxx_source_compiles("${clones} int work() { return 0; } int main() { return work(); }" CAN_CLONE)
endif()
if(NOT CAN_CLONE)
  set(clones "")
endif()

function(add_native_module name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  nanobind_add_module(${name} NOMINSIZE ${sources})
  target_include_directories(${name} PRIVATE ${folder})
  target_compile_definitions(${name} PRIVATE "WIDEST_VECTORS=${clones}")
  # Nothing here reads floating-point exception flags, and without them the network's sigmoid is vectorised.
  target_compile_options(${name} PRIVATE -Wall -Wextra -fno-trapping-math -fno-math-errno)
  install(TARGETS ${name} LIBRARY DESTINATION ${folder})
endfunction()

add_native_module(_core moses_ext/native)
add_native_module(_loops sentctx/native)
add_native_module(_ngrams tuning/native)

target_link_libraries(_core PRIVATE Threads::Threads)
# GCC would interleave a hidden layer's loops, and then leave them scalar.
set_source_files_properties(moses_ext/native/search/network.cpp tuning/native/layer.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-loop-unroll-and-jam>)
