cmake_minimum_required(VERSION 3.16)
project(steerwake VERSION 0.2.0 LANGUAGES C)
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The core is beside this file in the repository, and under src/ in a firmware kit.
file(GLOB sources CONFIGURE_DEPENDS *.c kernels/*.c src/*.c src/kernels/*.c)
add_library(steerwake ${sources})
add_library(steerwake::steerwake ALIAS steerwake)
target_compile_features(steerwake PRIVATE c_std_11)
target_include_directories(steerwake PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    # Unoptimised kernels would miss their time and stack budgets, also in a debug build.
    target_compile_options(steerwake PRIVATE -O2 -fno-math-errno -ffunction-sections -fdata-sections)
    if(CMAKE_SYSTEM_NAME STREQUAL "Generic")
        # As the footprint is measured. Clang's unrolling would add about 30 KB of flash.
        target_compile_options(steerwake PRIVATE -fno-unroll-loops)
    endif()
    target_link_libraries(steerwake PUBLIC m)
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND EXISTS ${PROJECT_SOURCE_DIR}/src/kit_data.c)
    add_library(steerwake_example OBJECT examples/firmware.c)
    target_link_libraries(steerwake_example steerwake)
    if(NOT CMAKE_CROSSCOMPILING)
        add_executable(steerwake_self_test examples/self_test.c)
        target_link_libraries(steerwake_self_test steerwake)
        enable_testing()
        add_test(self_test steerwake_self_test)
    endif()
endif()

install(TARGETS steerwake EXPORT steerwake)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT steerwake NAMESPACE steerwake:: FILE steerwakeConfig.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/steerwake)
write_basic_package_version_file(steerwakeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/steerwakeConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/steerwake)
