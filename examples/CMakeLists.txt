# Builds score.c against an installed hornbeam; see docs/c-library.md.
cmake_minimum_required(VERSION 3.16...4.0)
project(score LANGUAGES C)

find_package(hornbeam 0.1 REQUIRED)

add_executable(score score.c)
target_link_libraries(score PRIVATE hornbeam::hornbeam)

add_executable(score_static score.c)
target_link_libraries(score_static PRIVATE hornbeam::static)
