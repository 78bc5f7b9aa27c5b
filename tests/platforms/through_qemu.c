/* Loaded into a program under qemu, so that the arm64 programs which it starts go through qemu too. The kernel could
 * be told to do that, but only for the whole machine. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* qemu itself could not load it. */
__attribute__((constructor)) static void hide(void) { unsetenv("LD_PRELOAD"); /* NOLINT(concurrency-mt-unsafe) */ }

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int execvp(const char* file, char* const words[]) {
  enum { MOST_WORDS = 256 };
  char* all[MOST_WORDS] = {"qemu-aarch64"};
  int count = 1;
  /* The virtual clock's library is for the arm64 program, and not for qemu. */
  for (char** variable = environ; *variable != NULL; ++variable) {
    if (strncmp(*variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0) continue;
    all[count++] = "-E";
    all[count++] = *variable;
  }
  hide();
  all[count++] = (char*)file;
  for (int index = 1; words[index] != NULL && count + 1 < MOST_WORDS; ++index) all[count++] = words[index];
  return execvpe(all[0], all, environ);
}
