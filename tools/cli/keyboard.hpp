// Waiting for the user, between the steps of `explain --step`.
#pragma once

namespace gradus::cli {

// Waits for one key, and returns false if that key asks to stop. It returns true at once unless
// both the input and the output are a terminal.
bool wait_for_key();

}  // namespace gradus::cli
