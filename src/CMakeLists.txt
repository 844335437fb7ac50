find_package(MPI REQUIRED COMPONENTS C)
find_package(LibXml2 REQUIRED)

# Either build of HDF5 works: every file has one writer, so MPI-IO is never used.
# -DHDF5_PREFER_PARALLEL=ON or -DHDF5_ROOT=DIR chooses.
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
if(HDF5_VERSION VERSION_GREATER_EQUAL 1.11 AND HDF5_VERSION VERSION_LESS 1.12.1)
  message(FATAL_ERROR "HDF5 ${HDF5_VERSION} cannot turn file locks off; choose 1.10.7 or a later "
                      "1.10, or 1.12.1 or later, with -DHDF5_ROOT=DIR in a new build folder")
endif()

# Several of these ship no pkg-config or CMake file in some distributions.
function(find_dependency target header library)
  find_path(${target}_INCLUDE_DIR ${header} PATH_SUFFIXES libiberty)
  find_library(${target}_LIBRARY ${library})
  if(NOT ${target}_INCLUDE_DIR OR NOT ${target}_LIBRARY)
    message(FATAL_ERROR "lib${library} or ${header} is missing; doc/install.md lists the packages")
  endif()
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${${target}_INCLUDE_DIR})
  target_link_libraries(${target} INTERFACE ${${target}_LIBRARY})
endfunction()

find_dependency(Capstone capstone/capstone.h capstone)
find_dependency(Deflate libdeflate.h deflate)
find_dependency(Dw elfutils/libdw.h dw)
find_dependency(Elf gelf.h elf)
find_dependency(Hwloc hwloc.h hwloc)
find_dependency(Iberty demangle.h iberty)
find_dependency(Isal isa-l/igzip_lib.h isal)
find_dependency(Lz4 lz4frame.h lz4)
find_dependency(Unistring unistr.h unistring)
find_dependency(Zip zip.h zip)
find_dependency(Zstd zstd.h zstd)
find_dependency(Zydis Zydis/Zydis.h Zydis)

function(require_version target header pattern wanted)
  file(STRINGS ${${target}_INCLUDE_DIR}/${header} definition REGEX "^#define +${pattern}")
  if(NOT definition)
    message(FATAL_ERROR "${${target}_INCLUDE_DIR}/${header} is not from ${target} ${wanted}; "
                        "choose that with -DCMAKE_PREFIX_PATH=DIR in a new build folder")
  endif()
endfunction()

# Capstone 6 renames the AArch64 interface, and Zydis 4 changed how operands are decoded.
require_version(Capstone capstone/capstone.h "CS_API_MAJOR +[45]$" "4 or 5")
require_version(Zydis Zydis/Zydis.h "ZYDIS_VERSION .*0x0004" 4)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/src/(cli/[a-z_]*main|runtime/.+)\\.c$")
if(HPCMEM_SANITIZE OR HPCMEM_FUZZ)
  # These bring their own malloc.
  list(FILTER sources EXCLUDE REGEX "/malloc_guard\\.c$")
endif()
add_subdirectory(runtime)

file(GLOB web_files CONFIGURE_DEPENDS report/web/*.html report/web/*.css report/web/*.js
  features/*/page.js)
foreach(name report diff)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${name}_page.c)
  list(APPEND web_pages ${page})
  add_custom_command(OUTPUT ${page} DEPENDS ${web_files}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DOUTPUT=${page}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/report/web/embed.cmake)
endforeach()

add_library(hpcmem_core STATIC ${sources} ${web_pages})
target_include_directories(hpcmem_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(hpcmem_core PUBLIC HPCMEM_VERSION="${PROJECT_VERSION}")
target_compile_definitions(hpcmem_core PRIVATE HPCMEM_RUNTIME_FOLDER="${HPCMEM_RUNTIME_FOLDER}"
  HPCMEM_HAS_TRACER=$<TARGET_EXISTS:hpcmem_tracer>)
target_include_directories(hpcmem_core SYSTEM PUBLIC ${HDF5_C_INCLUDE_DIRS})
target_link_libraries(hpcmem_core PUBLIC
  ${HDF5_C_LIBRARIES} MPI::MPI_C LibXml2::LibXml2
  Capstone Deflate Dw Elf Hwloc Iberty Isal Lz4 Unistring Zip Zstd Zydis m ${CMAKE_DL_LIBS})
# Equal results on every machine need every floating-point operation rounded on its own.
target_compile_options(hpcmem_core PRIVATE -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(hpcmem_core PRIVATE -mpopcnt)
endif()

# Its loops pick single words, and vector code for that is slower.
set_source_files_properties(record/own/recorded_thread.c PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

add_executable(hpcmem cli/main.c)
target_link_libraries(hpcmem PRIVATE hpcmem_core)
add_dependencies(hpcmem hpcmem_runtime)
set_target_properties(hpcmem PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH_USE_LINK_PATH ON)

add_executable(manual_writer cli/manual_main.c)
target_link_libraries(manual_writer PRIVATE hpcmem_core)
