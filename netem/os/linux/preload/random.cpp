// The sources of random numbers. They come from the run's seed, so they must never protect a real secret.

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "netem/base/random.h"
#include "netem/os/linux/preload/preload.h"

namespace netplay {
namespace {

/// The main thread has a stream of its own, so that its numbers do not depend on how it races with other threads.
std::atomic<std::uint64_t> main_stream, other_threads_stream;

std::uint32_t random_word() {
  std::uint32_t word = 0;
  fill_with_random(&word, sizeof word);
  return word;
}

}  // namespace

void seed_process() {
  ProgramMemory& memory = program_memory();
  const std::uint64_t seed = derive_seed(memory.seed, memory.process_count++);
  main_stream = derive_seed(seed, 0);
  other_threads_stream = derive_seed(seed, 1);
}

void fill_with_random(void* buffer, std::size_t size) {
  clock_memory();
  std::atomic<std::uint64_t>& stream = gettid() == getpid() ? main_stream : other_threads_stream;
  for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
    const std::uint64_t bits = scramble(stream += kGoldenGamma);
    std::memcpy(static_cast<char*>(buffer) + at, &bits, std::min(sizeof bits, size - at));
  }
}

bool is_random_device(int descriptor) {
  struct stat file{};
  return descriptor >= 0 && fstat(descriptor, &file) == 0 && S_ISCHR(file.st_mode) &&
         (file.st_rdev == makedev(1, 8) || file.st_rdev == makedev(1, 9));
}

NETPLAY_REPLACE(ssize_t, getrandom, void* buffer, std::size_t size, unsigned /*flags*/) {
  fill_with_random(buffer, size);
  return static_cast<ssize_t>(size);
}

NETPLAY_REPLACE(int, getentropy, void* buffer, std::size_t size) {
  fill_with_random(buffer, size);
  return 0;
}

NETPLAY_REPLACE(void, arc4random_buf, void* buffer, std::size_t size) { fill_with_random(buffer, size); }
NETPLAY_REPLACE(std::uint32_t, arc4random) { return random_word(); }
NETPLAY_REPLACE(std::uint32_t, arc4random_uniform, std::uint32_t count) {
  return static_cast<std::uint32_t>(std::uint64_t{random_word()} * count >> 32U);
}

/// This is std::random_device::operator() in libstdc++, which would ask the processor.
NETPLAY_REPLACE(unsigned, _ZNSt13random_device9_M_getvalEv) { return random_word(); }

// stdio reads by a path inside glibc that no library can replace. A stream on the device never has buffered bytes.
NETPLAY_REPLACE(std::size_t, fread, void* buffer, std::size_t size, std::size_t count, std::FILE* stream) {
  if (stream->_IO_read_ptr != stream->_IO_read_end || !is_random_device(stream->_fileno))
    return NETPLAY_ORIGINAL(fread)(buffer, size, count, stream);
  fill_with_random(buffer, size * count);
  return count;
}

NETPLAY_REPLACE(std::size_t, __fread_chk, void* buffer, std::size_t /*room*/, std::size_t size, std::size_t count,
                std::FILE* stream) {
  return replaced_fread(buffer, size, count, stream);
}

}  // namespace netplay
