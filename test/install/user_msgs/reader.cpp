#include <fairx_allocation/msg/task.hpp>

int main() { return fairx_allocation::msg::Task().difficulty == 1.0 ? 0 : 1; }
