cmake_minimum_required(VERSION 3.16)
project(boot LANGUAGES C ASM)

add_subdirectory(kummer)

add_executable(boot.elf boot.c board.c)
target_compile_options(boot.elf PRIVATE -Wall -Wextra -Werror)
target_link_libraries(boot.elf PRIVATE kummer::kummer)
target_link_options(boot.elf PRIVATE
  -nostartfiles --specs=nano.specs -Wl,--gc-sections "-T${CMAKE_CURRENT_SOURCE_DIR}/microbit.ld")
