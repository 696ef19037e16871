// Reads one key from a POSIX terminal, without echo and without waiting for Enter.
#include "keyboard.hpp"

#include <termios.h>
#include <unistd.h>

#include <array>
#include <cstdio>

namespace gradus::cli {

bool wait_for_key() {
  termios usual{};
  if (isatty(STDOUT_FILENO) == 0 || tcgetattr(STDIN_FILENO, &usual) != 0) return true;

  // Ctrl-C arrives as a key and not as a signal, so that the terminal is always put back.
  termios by_key = usual;
  by_key.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO | ISIG);
  by_key.c_cc[VMIN] = 1;
  by_key.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &by_key);
  std::fputs("-- any key for the next step, q to stop --", stdout);
  std::fflush(stdout);

  std::array<cc_t, 16> key{};  // an arrow key sends several bytes
  const bool has_key = read(STDIN_FILENO, key.data(), key.size()) > 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  std::fputs("\r\x1b[K", stdout);  // erases the prompt
  return has_key && key[0] != 'q' && key[0] != usual.c_cc[VINTR] && key[0] != usual.c_cc[VEOF];
}

}  // namespace gradus::cli
