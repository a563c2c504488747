<?xml version="1.0"?>
<package format="3">
  <name>user_msgs</name>
  <version>0.0.0</version>
  <description>A user's package whose message holds one of ours.</description>
  <maintainer email="maintainers@fairx-allocation.example">The fairx_allocation maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>fairx_allocation</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
