#include <poll.h>
#include <sys/socket.h>

#include <cmath>

#include "core/host/worker/host_call.hpp"
#include "core/host/worker/operations.hpp"
#include "core/model/series.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_series = 256;
constexpr std::size_t most_points = 8192;

class HostSampling {
 public:
  HostSampling(const SampleRequest& request, int control) : call_(request), roots_(request.roots), control_(control) {
    roots_.push_back(0);
  }

  Reply<Samplings> run() {
    aorta_sampling services{.struct_size = sizeof services, .host_data = this, .roots = roots_.data()};
    services.wait = [](const aorta_sampling* self, std::int64_t ns) { return of(self).wait(ns) ? 1U : 0U; };
    services.now_ns = [](const aorta_sampling* self) { return of(self).now_ns(); };
    services.point = [](const aorta_sampling* self, const aorta_point* point) {
      of(self).call_.shielded([&] { of(self).add(read_sized(point, "aorta_point")); });
    };
    services.metric = [](const aorta_sampling* self, const aorta_metric* given) {
      of(self).call_.shielded([&] {
        if (auto metric = of(self).call_.checked_metric(given)) of(self).found_.scalars.push_back(std::move(*metric));
      });
    };
    services.remark = [](const aorta_sampling* self, const char* text) {
      of(self).call_.shielded(
          [&] { append_unique(of(self).found_.remarks, valid_utf8(required_text(text, "remark"))); });
    };
    auto status = call_.run(Callback::sample,
                            [&](const aorta_call* raw) { return call_.library().sampler.sample(raw, &services); });
    if (!status.ok()) return {std::move(status)};
    return {std::move(status), std::move(found_)};
  }

 private:
  static HostSampling& of(const aorta_sampling* services) { return *static_cast<HostSampling*>(services->host_data); }

  std::int64_t now_ns() const { return started_ns_ ? clock_ns(CLOCK_MONOTONIC) - *started_ns_ : 0; }

  bool wait(std::int64_t duration_ns) {
    if (!started_ns_) {
      std::int64_t start = 0;
      ::send(control_, "", 1, MSG_NOSIGNAL);
      started_ns_ =
          ::recv(control_, &start, sizeof start, MSG_WAITALL) == sizeof start ? start : clock_ns(CLOCK_MONOTONIC);
    }
    constexpr std::int64_t second = 1'000'000'000;
    const auto ns = std::max<std::int64_t>(duration_ns, 0);
    const timespec duration{ns / second, ns % second};
    pollfd ended{control_, POLLIN, 0};
    return ::ppoll(&ended, 1, &duration, nullptr) <= 0;
  }

  void add(const aorta_point& point) {
    const std::string_view name = required_text(point.name, "series name");
    const auto device = point.device == AORTA_NO_DEVICE ? std::nullopt : std::optional(point.device);
    auto& all = found_.series;
    auto series =
        std::ranges::find_if(all, [&](const TimeSeries& each) { return each.name == name && each.device == device; });
    const double ms = static_cast<double>(point.time_ns) / 1e6;
    if (!is_identifier(name) || !std::isfinite(point.value) || (series != all.end() && ms < series->times_ms.back()))
      return call_.note_violation(
          "a point is left out for its name, a value that is not finite, or going back in time");
    if (series == all.end() && all.size() == most_series)
      return call_.note_violation(text_of("only the first {} series are kept", most_series));
    if (series == all.end())
      series = all.insert(series, {std::string(name), valid_utf8(point.unit != nullptr ? point.unit : ""), device});
    if (series->values.size() == most_points) thin_series(*series, most_points / 2);
    series->times_ms.push_back(ms);
    series->values.push_back(point.value);
  }

  HostCall call_;
  std::vector<std::uint64_t> roots_;
  int control_;
  std::optional<std::int64_t> started_ns_;
  Samplings found_;
};

}  // namespace

Reply<Samplings> sample_trial(const SampleRequest& request, int control) {
  return HostSampling(request, control).run();
}

}  // namespace aorta
