# Why a robot was given a task.

string task
uint32 attempt
string robot
float64 time # seconds since the allocator's journal began
string text  # in plain words

float64 margin    # the whole matching's score, less that of the best one without this pair
Reason[] reasons  # largest first
float64 remainder # the margin less all reasons

string[] excluded_robots  # barred by a hard rule
string[] excluded_reasons # in the same order
