# Why a robot was given a task, why a task waits, or why a robot without one parks or stands.

string ASSIGNMENT=assignment
string WAITING=waiting # has no robot
string PARKING=parking # this and the next have no task
string IDLE=idle

string kind
string task
uint32 attempt
string robot
float64 time # seconds since the allocator's journal began
string text  # in plain words

float64 margin    # the whole matching's score less that of the best one without this pair; or a move's against staying
Reason[] reasons  # largest first
float64 remainder # the margin less all reasons

string[] excluded_robots  # barred by a hard rule
string[] excluded_reasons # in the same order

# Of an assignment; NaN where the policy has no network or no scores.
float64 explainability    # E, from the entropy H of the relevance of the network's inputs
float64 effective_reasons # 2^H
float64 decisiveness      # E over the robot's options
