cmake_minimum_required(VERSION 3.21)
project(nav2_msgs)
set(needs geometry_msgs)
include(../interfaces.cmake)
