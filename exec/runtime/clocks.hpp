// Clocks and sleeps, in simulated time.
#pragma once

#include <ctime>

#include "state.hpp"

namespace verbcheck::exec::runtime {

Time duration_of(const timespec& time);
Time duration_of(const timeval& time);
timespec timespec_of(Time duration);
timeval timeval_of(Time duration);

// When that clock will show that time. A time that has passed gives now.
Time when_clock_shows(int clock, const timespec& time);
// A null pointer means no deadline.
Time deadline_after(const timespec* duration);
Time time_left(Time deadline);

// If the fault is that of rdtsc or rdtscp, does the instruction and returns true.
bool read_time_stamp_counter(ucontext_t& context);
// For one that has been rewritten.
extern "C" std::uint64_t verbcheck_read_counter();
Result clock_call(Trap& trap);

// The C library reads clocks through functions that the kernel maps into each process. This sends those to
// the runtime, or returns false.
bool take_over_vdso(std::uint64_t address);

// These stand in for the functions of the vDSO.
long vdso_clock_gettime(int clock, timespec* time);
long vdso_gettimeofday(timeval* time, void* zone);
long vdso_time(time_t* seconds);

}  // namespace verbcheck::exec::runtime
