// Runs Graphviz on a graph's dot text, with no shell in between.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <gradus/draw.hpp>
#include <gradus/text_files.hpp>

#include "base/error.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): not every unistd.h has it

namespace gradus {

using namespace detail;

namespace {

constexpr int most_nodes_by_default = 120;

// A file with no name, which goes when it is closed.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view content = "") : file_(std::tmpfile()) {
    if (file_ == nullptr ||
        std::fwrite(content.data(), 1, content.size(), file_.get()) != content.size() ||
        std::fseek(file_.get(), 0, SEEK_SET) != 0) {
      fail("cannot write a temporary file: {}", std::generic_category().message(errno));
    }
  }

  [[nodiscard]] int descriptor() const { return fileno(file_.get()); }

  [[nodiscard]] std::string content() const {
    std::string text(std::max<off_t>(lseek(descriptor(), 0, SEEK_END), 0), '\0');
    if (pread(descriptor(), text.data(), text.size(), 0) != std::ssize(text)) {
      fail("cannot read a temporary file: {}", std::generic_category().message(errno));
    }
    return text;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };
  std::unique_ptr<std::FILE, Close> file_;
};

std::string run_dot(const std::string& graph, const std::string& format) {
  const std::array streams{TemporaryFile(graph), TemporaryFile(), TemporaryFile()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i)
    posix_spawn_file_actions_adddup2(&actions, streams[i].descriptor(), i);
  std::array<std::string, 2> words{"dot", "-T" + format};
  const std::array<char*, 3> arguments{words[0].data(), words[1].data(), nullptr};
  pid_t child = 0;
  const int failure = posix_spawnp(&child, "dot", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    fail(
        "cannot run Graphviz's dot: {}. Install graphviz (apt-get install graphviz, or brew "
        "install graphviz), or use write_dot, which needs nothing",
        std::generic_category().message(failure));
  }

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  std::string picture = streams[1].content();
  if (status != 0 || picture.empty()) fail("Graphviz's dot failed: {}", streams[2].content());
  return picture;
}

}  // namespace

void render(const Tensor& y, const std::filesystem::path& path, DrawOptions options,
            Location where) {
  const Call call("render", where);
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  if (extension != ".svg" && extension != ".png" && extension != ".pdf") {
    fail("\"{}\" must end in .svg, .png or .pdf; for dot text, use write_dot", path.string());
  }
  if (options.max_nodes == 0) options.max_nodes = most_nodes_by_default;
  extend::write_file(path, run_dot(to_dot(y, options), extension.substr(1)));
}

}  // namespace gradus
