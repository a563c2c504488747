# One robot as the allocator sees it.

string robot
Place pose
string activity # in plain words
string trouble  # why it gets no work; empty if all is well
string warning  # what is wrong although it works
string misplaced # what is wrong with its position on the floor
float64 odometer
float64[<=1] charge # from 0 to 1
string[] neighbors # those that it hears
