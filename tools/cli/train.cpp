// `gradus train`: shows a run's progress, and keeps its work safe from Ctrl-C and from a crash.
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <gradus/random.hpp>

#include "commands.hpp"
#include "functions.hpp"
#include "table_commands.hpp"

namespace gradus::cli {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

volatile std::sig_atomic_t was_interrupted = 0;

// The first signal asks for a checkpoint, and a second ends the program at once.
void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int) { was_interrupted = 1; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);  // Ctrl-C also ends a program such as tee, which reads the output
}

// Output that nobody reads any more is no reason to lose a model.
void say(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

// Finds out before the work, and not after it, that a file cannot be written or must not be.
void check_outputs(const std::string& table, const std::vector<fs::path>& outputs) {
  std::vector<fs::path> taken{table};
  for (const fs::path& output : outputs) {
    const auto refuse = [&](std::string_view reason) {
      throw Error(fmt::format("cannot write \"{}\": {}", output.string(), reason));
    };
    std::error_code ignored;
    if (output.filename().empty() || fs::is_directory(output, ignored))
      refuse("it needs the name of a file");
    const fs::path full = fs::weakly_canonical(fs::absolute(output), ignored);
    if (access((fs::exists(output, ignored) ? output : full.parent_path()).c_str(), W_OK) != 0) {
      refuse(std::generic_category().message(errno));
    }
    for (const fs::path& other : taken) {
      if (full != other && !fs::equivalent(output, other, ignored)) continue;
      refuse(other == table ? "it is the table" : "it is named for two purposes");
    }
    taken.push_back(full);
  }
}

// A terminal sees one line change. A log gets the first epoch, one each second, and the last.
class EpochLine {
 public:
  explicit EpochLine(const nn::TableModel& model)
      : score_(model.classes().empty() ? "R²" : "accuracy") {}
  void show(const nn::TableTraining& training, bool is_last) {
    const nn::History& history = training.history();
    const bool is_due = shown_ == 0 || Clock::now() - shown_at_ > (on_terminal_ ? 100ms : 1s);
    if (history.loss.size() > shown_ && (is_due || is_last)) {
      shown_ = history.loss.size();
      shown_at_ = Clock::now();
      say(fmt::format("{}epoch {:<5} loss {:.4f}  held out {:.4f}  {} {:.3f}  {:.1f} s{}",
                      on_terminal_ ? "\r\x1b[K" : "", shown_, history.loss.back(),
                      history.validation_loss.back(), score_, history.metric.back(),
                      std::chrono::duration<double>(shown_at_ - start_).count(),
                      on_terminal_ ? "" : "\n"));
    }
    if (is_last && on_terminal_) say("\n");
  }

 private:
  const char* score_;
  bool on_terminal_ = isatty(STDOUT_FILENO) != 0;
  Clock::time_point start_ = Clock::now(), shown_at_;
  std::size_t shown_ = 0;
};

// Going on from a checkpoint of the very same run ends in the same bits as starting again, so one
// is never thrown away for want of --resume. Returns a line that says what was done, if anything.
std::string take_up(nn::TableTraining& training, const fs::path& checkpoint, bool must_fit) {
  if (!fs::exists(checkpoint))
    return must_fit ? "start       afresh, since there is no checkpoint\n" : "";
  try {
    training.load_checkpoint(checkpoint, nowhere);
    return fmt::format("resumed     after epoch {}\n", training.history().loss.size());
  } catch (const Error&) {
    if (must_fit) throw;
    return fmt::format("start       afresh, since \"{}\" is not of this run\n",
                       checkpoint.string());
  }
}

// Returns whether the run came to its end.
bool train_with_checkpoints(nn::TableTraining& training, const fs::path& checkpoint) {
  EpochLine line(training.model());
  Clock::time_point next_save = Clock::now() + 2s;
  while (!training.is_finished() && was_interrupted == 0) {
    training.advance(nowhere);
    line.show(training, false);
    if (const Clock::time_point start = Clock::now(); start >= next_save) {
      training.save_checkpoint(checkpoint, nowhere);
      next_save = start + std::max<Clock::duration>(2s, 50 * (Clock::now() - start));
    }
  }
  line.show(training, true);
  if (!training.is_finished()) training.save_checkpoint(checkpoint, nowhere);
  return training.is_finished();
}

}  // namespace

int run_train(TableRequest request) {
  const fs::path checkpoint = request.model + ".checkpoint";
  std::vector<fs::path> outputs{request.model, checkpoint};
  if (!request.report.empty()) outputs.emplace_back(request.report);
  check_outputs(request.table, outputs);

  manual_seed(request.seed);
  request.csv.keep_text = request.options.categorical;
  request.csv.keep_text.push_back(request.target);
  nn::TableTraining training(read_csv(request.table, request.csv, nowhere), request.target,
                             request.options, nowhere);
  const std::string start = take_up(training, checkpoint, request.resumes);
  catch_interruptions();
  say(training.plan() + "\n" + start);
  if (!train_with_checkpoints(training, checkpoint)) {
    say(fmt::format("stopped     and saved \"{}\". Add --resume to the same command to go on\n",
                    checkpoint.string()));
    return status_interrupted;
  }

  training.model().save(request.model, nowhere);
  say(fmt::format("score       {}\nsaved       \"{}\", with {}\n", training.score().text,
                  request.model, training.origin()));
  if (!request.report.empty()) {
    training.write_report(request.report, nowhere);
    say(fmt::format("report      \"{}\"\n", request.report));
  }
  fs::remove(checkpoint);
  return status_ok;
}

}  // namespace gradus::cli
