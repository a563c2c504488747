# A piece of work: one stop, or a pickup and a drop.

string id               # chosen by the sender; the same task again is harmless
string frame_id         # empty or "map"; any other frame is refused
Place at                # the first stop
Place[<=1] drop         # the second stop, if there is one
float64 earliest_start  # seconds after the allocator accepts the task
float64 deadline        # for its end, in seconds after acceptance; 0 means none
string clock            # if not empty, it stands for those two when duplicates are told apart
float64 duration -1.0   # seconds of work at the first stop; -1 if unknown
float64 drop_duration -1.0 # likewise; a real delivery with neither this nor a server is confirmed
float64 difficulty 1.0  # the reward is max(0, 1 - (difficulty - capability) / 10)
string[] skills         # the robot needs all of them
float64 weight          # kilograms
int32 priority          # higher goes first
string robot            # if given, only this robot may do it
string[] after          # ids of tasks that must be done first
bool repeatable         # true if doing it twice is harmless
