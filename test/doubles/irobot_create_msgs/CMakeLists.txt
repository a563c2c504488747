cmake_minimum_required(VERSION 3.21)
project(irobot_create_msgs)
set(needs std_msgs)
include(../interfaces.cmake)
