# What `hpcmem cc` adds to a program. It depends on the C library alone. hpcmem finds this folder
# from its own path, in the build tree and where it is installed.
set(folder ${PROJECT_BINARY_DIR}/${HPCMEM_RUNTIME_FOLDER})

add_library(hpcmem_runtime SHARED accesses.c atomics.c calls.c heap.c modules.c process.c thread.c)
add_library(hpcmem_runtime_static STATIC static_operators.c static_start.c)
find_package(Threads REQUIRED)
target_link_libraries(hpcmem_runtime PRIVATE Threads::Threads)
target_link_options(hpcmem_runtime PRIVATE -fno-sanitize=all LINKER:-z,nodelete LINKER:-z,now)

foreach(library hpcmem_runtime hpcmem_runtime_static)
  target_include_directories(${library} PRIVATE ..)
  # An exception from `new` passes through the wrappers.
  target_compile_options(${library} PRIVATE -fexceptions -fno-sanitize=all -fno-lto)
  set_target_properties(${library} PROPERTIES
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
    LIBRARY_OUTPUT_DIRECTORY ${folder} ARCHIVE_OUTPUT_DIRECTORY ${folder})
endforeach()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(hpcmem_runtime PRIVATE -mcx16)
endif()

configure_file(gcc.specs ${folder}/gcc.specs COPYONLY)
configure_file(hpcmem.h ${folder}/include/hpcmem.h COPYONLY)
install(DIRECTORY ${folder}/ DESTINATION ${HPCMEM_RUNTIME_FOLDER} USE_SOURCE_PERMISSIONS)
