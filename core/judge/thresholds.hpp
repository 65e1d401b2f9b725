#pragma once

#include <array>
#include <cstddef>

// Every line that the judge draws, with the reason for it. Changing one changes what users are told, and the
// simulations in tests/unit check the error rates that follow. The constants inside one method's formula stay beside
// that formula: see statistics/sequential.cpp and history/levels.cpp.
namespace aorta::thresholds {

// ---- Significance levels

// What the manual promises: equal cells are called different in at most one sweep of twenty.
inline constexpr double false_alarm_rate = 0.05;
// For a family of several comparisons. Trimmed t statistics have somewhat heavier tails than Student's, and Holm's
// correction looks far out in the tail, so half of the promise is kept as a margin.
inline constexpr double family_alpha = 0.025;
// For the objective or the gates where no correction looks that far out, and a small margin will do.
inline constexpr double plain_family_alpha = 0.04;
// The single kernels of a gate are tested on top of their sum, which has used most of the budget.
inline constexpr double gated_kernels_alpha = 0.01;
// For all suspects of carry-over together. It is low because every sweep is searched for it.
inline constexpr double carry_over_alpha = 0.01;
// Drift is looked for in several metrics of every run, and trials that follow each other are not independent.
inline constexpr double drift_alpha = 0.001;
// For all cells of a history's newest run. That test runs every night, and a false alarm wakes somebody up.
inline constexpr double nightly_alpha = 0.01;
// Enough of a sign that a cell fails more to keep it from knocking others out of a race. It costs only further trials.
inline constexpr double hint_of_failures_alpha = 0.25;

// ---- Numbers of trials

// Fewer say too little of the noise for anything to be settled by them.
inline constexpr std::size_t least_trials_to_settle = 5;
// A cell must run this often before a sweep that steers itself may take it to be as good as another, or better. A
// slowdown in a quarter of the trials stays unseen in so many with a chance of 1.8%.
inline constexpr std::size_t least_trials_to_clear = 14;
// With fewer, the degrees of freedom that trimming costs would hide real effects.
inline constexpr std::size_t least_trials_to_trim = 8;
// A trend needs a first and a last third that each have a median worth the name.
inline constexpr std::size_t least_trials_for_drift = 8;

// ---- Slow trials

// Slow trials count as common at this share of a cell's trials, and as rare at the other. Wald's test decides between
// the two, and takes them for rare at these odds, which it reaches in at most one of 40 cells where they are common.
inline constexpr double common_share = 0.25;
inline constexpr double rare_share = 0.02;
inline constexpr double odds_of_rare = 40;
// A trial is slow if it lies this many robust deviations beyond the median, which normal noise seldom does.
inline constexpr double slow_deviations = 3;
// It is far slower, and worth telling the user of, if it lies this much beyond the median and so many deviations too.
inline constexpr double far_slower_share = 0.25;
inline constexpr double far_slower_deviations = 5;
// The same for a first trial. Its bar is lower in size, since a warm-up is a cheap cure, and higher in median
// deviations, since those may come from only three other trials.
inline constexpr double slow_first_trial_log_ratio = 0.1;
inline constexpr double slow_first_trial_deviations = 8;

// ---- Less work

// A total shrinks with the work, so a tenth less matters. A step time or a rate is only in doubt with under half.
inline constexpr double least_work_for_totals = 0.9;
inline constexpr double least_work_for_rates = 0.5;
// Fewer steps are no sign of less work if each is this much longer, as with a larger batch. The first few steps are
// often a slow warm-up, and say nothing of a step's size.
inline constexpr double plainly_longer_step = 1.25;
inline constexpr double least_steps_to_size = 5;
// A profiler that changes the objective by more than this may change its causes too.
inline constexpr double profiler_distortion = 0.1;

// ---- Causes

// A part of the time has changed if it moved by three standard errors. Two trials give so poor an error that Student's
// 95% value for two degrees of freedom is used.
inline constexpr double cause_standard_errors = 3;
inline constexpr double cause_standard_errors_of_two_trials = 4.3;
// It must also be this much of the baseline's time, and of the whole change, to be worth reading about.
inline constexpr double least_cause_of_time = 0.005;
inline constexpr double least_cause_of_change = 0.03;
// One thing accounts for a change if it has more than half of it, and is still worth naming with this much. A class of
// kernels stands for a change in all launches only with most of them, since its count replaces the total.
inline constexpr double majority = 0.5;
inline constexpr double chief_contributor_share = 0.3;
inline constexpr double chief_class_of_launches = 0.7;
// Below this share of a change in GPU time, naming the largest kernel would mislead.
inline constexpr double chief_kernel_share = 0.1;
// Counts of launches and bytes vary a little with the window that was recorded, so smaller changes are none.
inline constexpr double least_change_in_count = 0.1;
// A count is the explanation only if it moved by a fifth, and for launches by ten as well.
inline constexpr double telling_change_in_count = 0.2;
inline constexpr double telling_launches = 10;
// A counter must move by this much, in points for a percentage, before it is offered as an explanation.
inline constexpr double least_counter_change = 0.05;
// A new kernel replaces one that vanished if their score reaches the first of these. The score is the share of words
// that their names have in common, plus a bonus for being launched as often, which is smaller for a launch or two,
// plus a little for taking about as long, which breaks ties.
inline constexpr double replacement_score = 0.5;
inline constexpr double score_for_equal_calls = 0.5;
inline constexpr double score_for_few_equal_calls = 0.25;
inline constexpr double score_for_equal_time = 0.1;
// An axis that explains less of the variation than this is not worth tuning, however sure its effect is.
inline constexpr double least_axis_share = 0.02;

// ---- Bisection

// Each step asks whether a cell lies on one side of the midpoint between the ends. To get that wrong, noise must carry
// the cell across half of the gap and then significantly beyond, so errors are far rarer than this level suggests.
inline constexpr double bisection_alpha = 0.01;
// The ends differ in failures if a bet that each lone failure is the bad end's, at this stake, has paid off; or else if
// their rates differ at this level, which is low because it is tried after every round.
inline constexpr double failure_bet = 0.95;
inline constexpr double bisection_failures_alpha = 0.001;
// While failures are in doubt, a difference in a figure waits for this many rounds, since failures matter more.
inline constexpr std::size_t rounds_to_wait_for_failures = 20;
// A step on failures is settled at these odds, which keeps a bisection of twenty steps under 1% wrong. The faulty
// end's rate is taken at this much of how it looks, because it was measured until it stood out.
inline constexpr double odds_to_settle_a_step = 2000;
inline constexpr double faulty_rate_discount = 0.7;
// A cell lies between the ends if it is this much of the gap away from each: a sliver is not worth the blame, and most
// of the gap will do for all of it.
inline constexpr double least_gap_from_good = 0.1;
inline constexpr double least_gap_from_bad = 0.25;

// ---- History

// A run is judged against at least this many earlier ones, since fewer say too little of how runs vary.
inline constexpr std::size_t least_earlier_runs = 5;
// Its failures are held against those of the last month or so, because older rates say little of today's job.
inline constexpr std::size_t runs_counted_for_failures = 30;
// Only the longest kernels are followed, and they share a quarter of the objective's budget for false alarms.
inline constexpr std::size_t kernels_followed = 5;
inline constexpr double kernels_budget_divisor = 4;

// ---- Results

// Without a tolerance, a number may be this many times the range of the baseline's trials away from their median. The
// range of two or three trials can be tiny by chance, hence the steep start. The place is the number of trials.
inline constexpr std::array ranges_allowed{0.0, 0.0, 15.0, 4.0, 2.5, 2.0};
// That range is the widest among this many like lines on either side, since one line's trials can agree by chance.
inline constexpr std::size_t neighbouring_lines = 10;
// A loss that nobody asked about is mentioned beyond this. A change of precision stays within it for the first steps.
inline constexpr double unasked_loss_tolerance = 0.005;
// Items, such as sequences, whose sizes differ by more than this are not the same work.
inline constexpr double unlike_item_size = 0.1;

// Two estimates of one step without the profiler differ by up to this share of the cost that was taken out of both.
inline constexpr double doubt_of_a_profilers_cost = 0.05;
// A finding that moves by less than this share of a change in the step does not explain it.
inline constexpr double least_finding_of_change = 0.3;

// ---- Trying switches

// TF32 and other orders of summing move a loss by about a tenth of this over the first steps.
inline constexpr double rounding_tolerance = 0.01;
// A few trials may agree in every digit by chance, though the GPU adds in no fixed order.
inline constexpr double last_digits_tolerance = 1e-4;
// A switch that helps a class of kernels is worth a try if they take this share of a step, and is guessed to gain this
// share of their time.
inline constexpr double least_share_helped = 0.2;
inline constexpr double guessed_gain = 0.05;
inline constexpr double step_for_a_second_turn = 0.5;

}  // namespace aorta::thresholds
