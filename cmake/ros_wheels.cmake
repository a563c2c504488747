# Two repairs for building against the ROS wheels from PyPI. Neither changes a stock ROS 2.

# The wheels' targets name the Python headers of the machine that built them.
get_directory_property(wheel_targets IMPORTED_TARGETS)
foreach(target IN LISTS wheel_targets)
  get_target_property(includes ${target} INTERFACE_INCLUDE_DIRECTORIES)
  if(includes MATCHES "/opt/python/")
    list(FILTER includes EXCLUDE REGEX "^/opt/python/")
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${includes})
  endif()
endforeach()

# They also make our own target export Python's headers, which CMake refuses when the virtual
# environment lies inside the source tree.
set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
