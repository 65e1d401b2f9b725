#include "core/sweep/search/surrogate.hpp"

// Otherwise Eigen sizes its blocks by the host's caches, and a sweep resumed elsewhere would round differently.
#define EIGEN_NO_CPUID
#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

namespace aorta {
namespace {

constexpr double shared_level_variance = 1;  // stands for the unknown mean
constexpr double usual_signal_variance = 1.5;
constexpr double usual_noise_variance = 0.02;

// A row for each point and a column for each feature.
Eigen::ArrayXXf feature_rows(std::span<const ValueScale> scales, std::span<const Point> points) {
  Eigen::Index columns = 0;
  for (const auto& scale : scales) columns += std::ssize(scale.features());
  Eigen::ArrayXXf rows(std::ssize(points), columns);
  float* cell = rows.data();
  for (std::size_t at = 0; at < scales.size(); ++at)
    for (const auto feature : scales[at].features())
      for (const auto& point : points) *cell++ = scales[at].measure(feature, point[at]);
  return rows;
}

// Capped, so that any two identities are equally far apart.
template <typename Column>
auto squared_feature_gaps(const Column& column, float value) {
  return (column - value).square().min(1.0F);
}

// Matérn 3/2.
Eigen::ArrayXf matern_correlation(const Eigen::ArrayXf& distances) { return (1 + distances) * (-distances).exp(); }

// The logarithms of each feature's weight, then of the signal's variance and of the noise's.
struct KernelLogs {
  Eigen::ArrayXd values;

  Eigen::Index features() const { return values.size() - 2; }
  Eigen::VectorXf weights() const { return values.head(features()).exp().cast<float>(); }
  double signal() const { return std::exp(values[features()]); }
  // The floor keeps the covariance positive definite, though correlations are only of single precision.
  double noise() const { return std::exp(values[features() + 1]) + 1e-3 * signal(); }
};

double usual_feature_weight(ValueFeature feature, const ValueScale& scale) {
  switch (feature) {
    case ValueFeature::identity: return scale.features().size() == 1 ? 0.4 : 0.08;
    case ValueFeature::position: return 1;
    case ValueFeature::power_of_two:
    case ValueFeature::alignment: return 0.2;
  }
  return 1;
}

KernelLogs usual_kernel_logs(std::span<const ValueScale> scales) {
  // However many dimensions there are, two random points should be about as alike.
  const auto movable = std::ranges::count_if(scales, [](const ValueScale& scale) { return scale.size() > 1; });
  const double share = 6 / static_cast<double>(std::max<std::ptrdiff_t>(movable, 4));
  std::vector<double> values;
  for (const auto& scale : scales)
    for (const auto feature : scale.features()) values.push_back(share * usual_feature_weight(feature, scale));
  values.push_back(usual_signal_variance);
  values.push_back(usual_noise_variance);
  return {Eigen::Map<Eigen::ArrayXd>(values.data(), std::ssize(values)).log()};
}

class MarginalLikelihood {
 public:
  MarginalLikelihood(const Eigen::ArrayXXf& rows, Eigen::VectorXd scores)
      : scores_(std::move(scores)), count_(rows.rows()), gaps_(count_ * (count_ - 1) / 2, rows.cols()) {
    for (Eigen::Index feature = 0; feature < rows.cols(); ++feature)
      for_each_point([&](Eigen::Index point, Eigen::Index first_pair, Eigen::Index later) {
        gaps_.col(feature).segment(first_pair, later) =
            squared_feature_gaps(rows.col(feature).tail(later), rows(point, feature));
      });
  }

  // The lower Cholesky factor of the scores' covariance.
  Eigen::MatrixXd factor(const KernelLogs& logs) const { return factor(logs, matern_correlation(distances(logs))); }

  // Of the likelihood's logarithm.
  Eigen::ArrayXd gradient(const KernelLogs& logs) const {
    const auto apart = distances(logs);
    const auto correlations = matern_correlation(apart);
    const auto inverse = inverse_from(factor(logs, correlations));
    const Eigen::VectorXd pulls = inverse.selfadjointView<Eigen::Lower>() * scores_;
    Eigen::ArrayXf by_pair(gaps_.rows());
    for_each_point([&](Eigen::Index point, Eigen::Index first_pair, Eigen::Index later) {
      by_pair.segment(first_pair, later) =
          (pulls[point] * pulls.tail(later) - inverse.col(point).tail(later)).cast<float>();
    });
    const double by_diagonal = (pulls.squaredNorm() - inverse.trace()) / 2;
    const Eigen::VectorXf by_square = by_pair * (-apart).exp();
    const Eigen::VectorXf by_weight = gaps_.transpose() * by_square;
    Eigen::ArrayXd slopes(logs.values.size());
    slopes << -logs.signal() / 2 * by_weight.cwiseProduct(logs.weights()).cast<double>().array(),
        logs.signal() * ((by_pair * correlations).sum() + by_diagonal),
        std::exp(logs.values[logs.features() + 1]) * by_diagonal;
    return slopes;
  }

 private:
  // Pairs are laid out point by point, each with all later points.
  template <typename Visit>
  void for_each_point(Visit visit) const {
    for (Eigen::Index point = 0, first_pair = 0; point < count_; first_pair += count_ - 1 - point, ++point)
      visit(point, first_pair, count_ - 1 - point);
  }

  Eigen::ArrayXf distances(const KernelLogs& logs) const { return (gaps_ * logs.weights()).array().sqrt(); }

  Eigen::MatrixXd factor(const KernelLogs& logs, const Eigen::ArrayXf& correlations) const {
    const double signal = logs.signal();
    Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(count_, count_);
    covariance.diagonal().setConstant(shared_level_variance + signal + logs.noise());
    for_each_point([&](Eigen::Index point, Eigen::Index first_pair, Eigen::Index later) {
      covariance.col(point).tail(later) =
          shared_level_variance + signal * correlations.segment(first_pair, later).cast<double>();
    });
    return covariance.llt().matrixL();
  }

  // The lower triangle alone, a strip at a time, which takes a third of the work of a whole solve.
  Eigen::MatrixXd inverse_from(const Eigen::MatrixXd& factor) const {
    constexpr Eigen::Index strip_width = 16;
    Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(count_, count_);
    for (Eigen::Index first = 0; first < count_; first += strip_width) {
      const auto rest = count_ - first;
      auto strip = inverse.block(first, first, rest, std::min(strip_width, rest));
      const auto corner = factor.bottomRightCorner(rest, rest);
      corner.triangularView<Eigen::Lower>().solveInPlace(strip);
      corner.transpose().triangularView<Eigen::Upper>().solveInPlace(strip);
    }
    return inverse;
  }

  Eigen::VectorXd scores_;
  Eigen::Index count_;
  Eigen::MatrixXf gaps_;  // a row for each pair of points
};

// Climbs the posterior from the prior's centre by the gradient's signs (Rprop: Riedmiller and Braun, 1993), which
// needs no line search, and so takes a fixed time.
KernelLogs likeliest_kernel_logs(const MarginalLikelihood& likelihood, const KernelLogs& usual) {
  constexpr int climbing_steps = 7;
  constexpr double prior_variance = 1.5;
  auto logs = usual;
  Eigen::ArrayXd strides = Eigen::ArrayXd::Constant(usual.values.size(), 0.6);
  Eigen::ArrayXd last_signs = Eigen::ArrayXd::Zero(usual.values.size());
  for (int step = 0; step < climbing_steps; ++step) {
    const Eigen::ArrayXd signs = (likelihood.gradient(logs) - (logs.values - usual.values) / prior_variance).sign();
    strides = (signs * last_signs < 0).select(strides / 2, strides);
    logs.values += signs * strides;
    last_signs = signs;
  }
  return logs;
}

}  // namespace

struct Surrogate::Fit {
  Eigen::VectorXf weights;
  double signal = 0;
  double noise = 0;
  Eigen::ArrayXXf rows;
  Eigen::MatrixXd factor;
  Eigen::VectorXd whitened_scores;

  // A column for each of `others`: its covariance with the known points, divided by the factor.
  Eigen::MatrixXd whitened_covariances(const Eigen::ArrayXXf& others) const {
    Eigen::MatrixXd covariances(rows.rows(), others.rows());
    Eigen::ArrayXf squares(rows.rows());
    for (Eigen::Index other = 0; other < others.rows(); ++other) {
      squares.setZero();
      for (Eigen::Index feature = 0; feature < rows.cols(); ++feature)
        squares += weights[feature] * squared_feature_gaps(rows.col(feature), others(other, feature));
      covariances.col(other) = shared_level_variance + signal * matern_correlation(squares.sqrt()).cast<double>();
    }
    factor.triangularView<Eigen::Lower>().solveInPlace(covariances);
    return covariances;
  }

  double variance_left(double explained) const { return std::max(shared_level_variance + signal - explained, 1e-9); }
};

Surrogate::Surrogate(std::span<const ValueScale> scales, std::span<const Point> points, std::span<const double> scores)
    : scales_(scales), fit_(std::make_unique<Fit>()) {
  const Eigen::VectorXd targets = Eigen::Map<const Eigen::VectorXd>(scores.data(), std::ssize(scores));
  fit_->rows = feature_rows(scales, points);
  const MarginalLikelihood likelihood(fit_->rows, targets);
  const auto logs = likeliest_kernel_logs(likelihood, usual_kernel_logs(scales));
  fit_->weights = logs.weights();
  fit_->signal = logs.signal();
  fit_->noise = logs.noise();
  fit_->factor = likelihood.factor(logs);
  fit_->whitened_scores = fit_->factor.triangularView<Eigen::Lower>().solve(targets);
}

Surrogate::~Surrogate() = default;

std::vector<Forecast> Surrogate::forecast(std::span<const Point> points) const {
  std::vector<Forecast> forecasts;
  if (points.empty()) return forecasts;
  const auto covariances = fit_->whitened_covariances(feature_rows(scales_, points));
  for (const auto& column : covariances.colwise())
    forecasts.push_back({column.dot(fit_->whitened_scores), std::sqrt(fit_->variance_left(column.squaredNorm()))});
  return forecasts;
}

void Surrogate::assume_measured(const Point& point) {
  const auto row = feature_rows(scales_, {&point, 1});
  const auto covariances = fit_->whitened_covariances(row);
  const auto last = fit_->rows.rows();
  fit_->rows.conservativeResize(last + 1, Eigen::NoChange);
  fit_->rows.row(last) = row;
  fit_->factor.conservativeResizeLike(Eigen::MatrixXd::Zero(last + 1, last + 1));
  fit_->factor.row(last).head(last) = covariances.transpose();
  fit_->factor(last, last) = std::sqrt(fit_->variance_left(covariances.squaredNorm()) + fit_->noise);
  fit_->whitened_scores.conservativeResizeLike(Eigen::VectorXd::Zero(last + 1));
}

}  // namespace aorta
