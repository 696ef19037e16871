// Replacing a file in one step: write a draft, sync it, and rename it.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <gradus/text_files.hpp>
#include <memory>

#include "base/error.hpp"

namespace gradus {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
using Writer = std::function<void(const extend::Append&)>;

// After a failure that errno describes, throws it.
void check_write(bool succeeded, const fs::path& path) {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  detail::fail("cannot write \"{}\": {}", path.string(), cause);
}

void write_all(const File& file, const Writer& write, const fs::path& path) {
  check_write(file != nullptr, path);
  write([&](std::string_view bytes) {
    check_write(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file.get()) == 1, path);
  });
  check_write(std::fflush(file.get()) == 0, path);
}

// A new file in a folder, which is gone again unless it is published. Where the file system allows,
// it has no name until then, so that even a process that is killed leaves nothing behind.
class Draft {
 public:
  explicit Draft(fs::path folder) : folder_(std::move(folder)) {
#ifdef O_TMPFILE
    const int nameless = access("/proc/self/fd", X_OK) == 0
                             ? open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                             : -1;
    if (nameless >= 0) file_.reset(fdopen(nameless, "wb"));
#endif
    if (file_ != nullptr) return;
    take_a_name([&](const char* name) {
      file_.reset(std::fopen(name, "wbx"));
      return file_ != nullptr;
    });
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!name_.empty()) unlink(name_.c_str());
  }

  [[nodiscard]] const File& file() const { return file_; }

  [[nodiscard]] bool publish_as(const fs::path& target) {
    if (fsync(fileno(file_.get())) != 0) return false;
    const std::string self = fmt::format("/proc/self/fd/{}", fileno(file_.get()));
    const auto link = [&](const char* name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (name_.empty() && !take_a_name(link)) return false;
    if (std::rename(name_.c_str(), target.c_str()) != 0) return false;
    name_.clear();
    // The new name survives a power cut only once the folder is on disk too.
    if (const File folder{std::fopen(folder_.c_str(), "r"), std::fclose})
      fsync(fileno(folder.get()));
    return true;
  }

 private:
  // Process numbers recur, in containers above all, so a name may have been left by an earlier run.
  bool take_a_name(const std::function<bool(const char*)>& create) {
    static std::atomic<unsigned> drafts = 0;
    while (name_.empty()) {
      const fs::path name = folder_ / fmt::format(".gradus-{}-{}", getpid(), drafts++);
      if (create(name.c_str())) {
        name_ = name;
      } else if (errno != EEXIST) {
        return false;
      }
    }
    return true;
  }

  fs::path folder_, name_;
  File file_{nullptr, std::fclose};
};

}  // namespace

void extend::write_file(const fs::path& path, const Writer& write, Location where) {
  const Call call("write_file", where);
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    // A pipe or a device is written to, never replaced.
    return write_all({std::fopen(path.c_str(), "wb"), std::fclose}, write, path);
  }

  const fs::path target = fs::exists(status) ? fs::canonical(path, ignored) : path;
  Draft draft(target.has_parent_path() ? target.parent_path() : ".");
  if (draft.file() != nullptr && fs::exists(status)) {
    fchmod(fileno(draft.file().get()), static_cast<mode_t>(status.permissions()));
  }
  write_all(draft.file(), write, path);
  check_write(draft.publish_as(target), path);
}

void extend::write_file(const fs::path& path, std::string_view content, Location where) {
  write_file(path, [&](const Append& append) { append(content); }, where);
}

}  // namespace gradus
