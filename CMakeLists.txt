cmake_minimum_required(VERSION 3.21)
project(fairx_allocation)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces})
include(cmake/ros_wheels.cmake)
# Or it would export Python's headers, which CMake refuses in a venv inside the source tree.
set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)

# rosidl has installed a Python package of this name already, so ours is laid over it.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME} DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config examples launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS setup.py)
set(script_pattern "\"([a-z_]+) = ([a-z_.]+):([a-z_]+)\"")
file(STRINGS setup.py scripts REGEX ${script_pattern})
foreach(script IN LISTS scripts)
  string(REGEX MATCH ${script_pattern} _ "${script}")
  set(executable ${CMAKE_CURRENT_BINARY_DIR}/scripts/${CMAKE_MATCH_1})
  configure_file(cmake/script.py.in ${executable} @ONLY)
  install(PROGRAMS ${executable} DESTINATION lib/${PROJECT_NAME})
endforeach()
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/scripts/fairx DESTINATION bin)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 1800 WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package(CONFIG_EXTRAS cmake/ros_wheels.cmake)
