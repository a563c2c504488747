# One robot as the allocator sees it.

string robot
Place pose
string activity # in plain words
string trouble  # why it gets no work; empty if all is well
float64 odometer
float64[<=1] charge # from 0 to 1
string[] neighbors # those that it hears
