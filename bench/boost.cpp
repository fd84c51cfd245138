// Boost.Bloom's side of the side-by-side benchmark: the keys, questions and rows of
// crates/maybeset-bench, with the better of its single and bulk calls in each cell.
#include <algorithm>
#include <boost/bloom.hpp>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

using std::uint64_t;
using Clock = std::chrono::steady_clock;

static inline uint64_t mix(uint64_t z) {
  z += 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

// Boost's identity hash makes it mix with one wide multiply of its own, which is cheaper than ours.
using Hash = boost::hash<uint64_t>;

template <class Setup, class Work>
double best_of(size_t items, Setup setup, Work work) {
  const auto begun = Clock::now();
  std::chrono::duration<double, std::nano> best{1e18};
  do {
    setup();
    const auto start = Clock::now();
    work();
    asm volatile("" ::: "memory");
    best = std::min<decltype(best)>(best, Clock::now() - start);
  } while (Clock::now() - begun < std::chrono::milliseconds(400));
  return best.count() / items;
}

template <size_t Bits>
void time_filter(const std::string& name, size_t n, double rate) {
  std::vector<uint64_t> keys(n), probes(std::min<size_t>(n, 10'000'000));
  const auto is_member = [](uint64_t probe) { return (mix(~probe) & 1) == 0; };
  for (size_t i = 0; i < n; i++) keys[i] = mix(i);
  for (size_t i = 0; i < probes.size(); i++) probes[i] = mix(is_member(i) ? (mix(~i) >> 1) % n : n + i);

  boost::bloom::filter<uint64_t, 1, boost::bloom::fast_multiblock32<Bits>, 0, Hash> filter(n, rate);
  // Not chars, whose stores could alias the filter and would make it reload its fields.
  struct Answer { bool found; };
  std::vector<Answer> answers(probes.size());
  const auto clear = [&] { filter.clear(); };
  const double insert = std::min(best_of(n, clear, [&] { for (auto key : keys) filter.insert(key); }),
                                 best_of(n, clear, [&] { filter.insert(keys.begin(), keys.end()); }));
  const auto singly = [&] {
    auto* answer = answers.data();
    for (auto key : probes) answer++->found = filter.may_contain(key);
  };
  const auto in_bulk = [&] {
    auto* answer = answers.data();
    filter.may_contain(probes.begin(), probes.end(), [&](uint64_t, bool found) { answer++->found = found; });
  };
  const double lookup = std::min(best_of(probes.size(), [] {}, singly), best_of(probes.size(), [] {}, in_bulk));

  double strangers = 0, hits = 0;
  for (size_t i = 0; i < probes.size(); i++) {
    strangers += !is_member(i);
    hits += !is_member(i) && answers[i].found;
  }
  std::printf("%s\t%zu\t%.2f\t%.2f\t\t%.2e\t%.1f\n", name.c_str(), n, insert, lookup, hits / strangers,
              double(filter.capacity()) / n);
}

int main(int argc, char** argv) {
  if (argc < 2) return std::fputs("usage: KEYS\n", stderr), 2;
  time_filter<8>("Boost.Bloom", std::stoull(argv[1]), 1e-2);
  time_filter<15>("Boost.Bloom 1e-4", std::stoull(argv[1]), 1e-4);
}
