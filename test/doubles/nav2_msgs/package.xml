<?xml version="1.0"?>
<package format="3">
  <name>nav2_msgs</name>
  <version>0.0.0</version>
  <description>The few interfaces of that package that the tests need, where it is not installed.</description>
  <maintainer email="maintainers@fairx-allocation.example">The fairx_allocation maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
