// Loaded into the profiled program by the CUDA driver, through CUDA_INJECTION64_PATH. Whatever goes wrong here,
// the program must go on.
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "buffers.hpp"
#include "translator.hpp"

namespace aorta::cupti {
namespace {

// A process that only uses NVTX has no device whose record could reach us.
std::atomic<bool> driver_started{false};

class Recorder {
 public:
  // It is never destroyed: CUPTI may call back while the process runs its exit handlers.
  static Recorder*& instance() {
    static Recorder* recorder = nullptr;
    return recorder;
  }

  Recorder(Writer& writer, const Trace& trace) : writer_(writer), translator_(library_, writer, trace) {}

  void start(const Trace& trace, std::chrono::milliseconds flush_interval) {
    library_.check(AORTA_CUPTI(library_, cuptiActivityRegisterCallbacks)(provide_buffer, take_buffer),
                   "start; is another profiler attached?");
    AORTA_CUPTI(library_, cuptiSetThreadIdType)(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    const auto enable = [&](bool wanted, CUpti_ActivityKind kind) {
      if (wanted) library_.check(AORTA_CUPTI(library_, cuptiActivityEnable)(kind), "start recording");
    };
    enable(true, CUPTI_ACTIVITY_KIND_DEVICE);
    enable(trace.kernels, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    enable(trace.copies, CUPTI_ACTIVITY_KIND_MEMCPY);
    enable(trace.copies, CUPTI_ACTIVITY_KIND_MEMCPY2);
    enable(trace.copies, CUPTI_ACTIVITY_KIND_MEMSET);
    enable(trace.api_calls || trace.operators, CUPTI_ACTIVITY_KIND_RUNTIME);
    enable(trace.api_calls || trace.operators, CUPTI_ACTIVITY_KIND_DRIVER);
    enable(trace.markers || trace.operators, CUPTI_ACTIVITY_KIND_MARKER);
    start_flushing(flush_interval);
    (void)std::atexit([] { instance()->stop(); });
    write_before_sigterm();
  }

  const CuptiLibrary& library() const { return library_; }

 private:
  static void CUPTIAPI provide_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
    auto& self = *instance();
    const auto given = self.is_forked_child() ? std::span<std::uint8_t>() : self.buffers_.lend();
    *buffer = given.data();
    *size = given.size();
    *most_records = 0;
  }

  static void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                                   std::size_t /*size*/, std::size_t used) {
    auto& self = *instance();
    if (self.is_forked_child()) return;
    try {
      const std::lock_guard lock(self.writer_mutex_);
      self.translator_.translate(buffer, used);
    } catch (const std::exception& error) {
      (void)std::fprintf(stderr, "aorta cupti: %s\n", error.what());
    }
    self.buffers_.take_back(buffer, used);
  }

  // It has neither our thread nor a usable GPU, and our locks may have been held at the fork.
  bool is_forked_child() const { return ::getpid() != pid_; }

  void start_flushing(std::chrono::milliseconds interval) {
    // The program's signals must not be delivered to our thread.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    flusher_ = std::thread([this, interval] {
      for (pollfd wake{wake_, POLLIN, 0}; ::poll(&wake, 1, static_cast<int>(interval.count())) <= 0;) {
        flush_(0);
        buffers_.end_interval();
      }
      if (!was_signalled_) return;
      write_the_rest(EntryType::terminated);
      (void)std::signal(SIGTERM, SIG_DFL);
      ::kill(pid_, SIGTERM);
    });
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  // SIGTERM is how aorta ends a trial that has run enough steps. If the program has no handler for it, our thread
  // writes what CUPTI holds, and then lets the signal take its course.
  static void write_before_sigterm() {
    struct sigaction action {};
    if (::sigaction(SIGTERM, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
    action.sa_flags = SA_RESTART | SA_RESETHAND;
    action.sa_handler = [](int signal) {
      auto& self = *instance();
      self.was_signalled_ = true;
      if (self.is_forked_child() || self.has_ended_) (void)std::raise(signal);
      if (!self.is_forked_child()) ::eventfd_write(self.wake_, 1);
    };
    ::sigaction(SIGTERM, &action, nullptr);
  }

  std::size_t devices_after_flush() {
    flush_(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    const std::lock_guard lock(writer_mutex_);
    return translator_.device_records();
  }

  void stop() {
    if (is_forked_child()) return;
    ::eventfd_write(wake_, 1);
    flusher_.join();
    write_the_rest(EntryType::end);
  }

  void write_the_rest(EntryType ending) {
    if (has_ended_.exchange(true)) return;
    // CUPTI sends its records to whoever registered last, and tells no one. So we ask for one more record, and
    // see whether it reaches us.
    const auto before = devices_after_flush();
    enable_and_dump_(CUPTI_ACTIVITY_KIND_DEVICE);
    const bool displaced = devices_after_flush() == before && driver_started;
    const std::lock_guard lock(writer_mutex_);
    translator_.translate(nullptr, 0);  // for what was dropped after the last buffer
    writer_.add_text(displaced ? EntryType::displaced : ending);
    writer_.flush();
  }

  CuptiLibrary library_;
  decltype(&cuptiActivityFlushAll) flush_ = AORTA_CUPTI(library_, cuptiActivityFlushAll);
  decltype(&cuptiActivityEnableAndDump) enable_and_dump_ = AORTA_CUPTI(library_, cuptiActivityEnableAndDump);
  pid_t pid_ = ::getpid();

  std::mutex writer_mutex_;
  Writer& writer_;
  Translator translator_;

  Buffers buffers_;

  int wake_ = ::eventfd(0, EFD_CLOEXEC);  // ends the flusher; unlike a condition variable, a signal handler may use it
  std::atomic<bool> was_signalled_ = false;
  std::atomic<bool> has_ended_ = false;
  std::thread flusher_;
};

void start_recording() noexcept {
  const char* folder = std::getenv(folder_variable);
  const char* trace = std::getenv(trace_variable);
  const char* flush_ms = std::getenv(flush_variable);
  if (folder == nullptr || trace == nullptr || flush_ms == nullptr) return;
  static Writer* writer = nullptr;
  try {
    writer = new Writer(folder);
    Recorder::instance() = new Recorder(*writer, Trace(trace));
    Recorder::instance()->start(Trace(trace), std::chrono::milliseconds(std::strtol(flush_ms, nullptr, 10)));
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "aorta cupti: %s\n", error.what());
    if (writer == nullptr) return;
    writer->add_text(EntryType::failure, error.what());
    writer->flush();
  }
}

Recorder* recorder() {
  static std::once_flag once;
  std::call_once(once, start_recording);
  return Recorder::instance();
}

}  // namespace
}  // namespace aorta::cupti

// NOLINTBEGIN(readability-identifier-naming): the names that the driver and NVTX look for.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  aorta::cupti::driver_started = true;
  aorta::cupti::recorder();
  return 1;
}

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(void* get_export_table) try {
  const auto* recorder = aorta::cupti::recorder();
  if (recorder == nullptr) return 0;
  return reinterpret_cast<int (*)(void*)>(recorder->library().symbol("InitializeInjectionNvtx2"))(get_export_table);
} catch (const std::exception&) {
  return 0;
}
// NOLINTEND(readability-identifier-naming)
