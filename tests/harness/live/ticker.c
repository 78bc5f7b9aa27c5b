/* A small real game for the virtual clock.
 *
 *   ticker server udp|tcp PORT            answers each command at once
 *   ticker client udp|tcp PORT PLAYER WAY sends a command every 20 ms, and waits for that in the named way
 *   ticker random                         prints a number from each source of randomness
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(concurrency-mt-unsafe, readability-function-cognitive-complexity) */
enum { TICK_MS = 20, TICK_US = 20000, TICK_NS = 20000000, SECOND_NS = 1000000000 };
static const struct timespec tick = {0, TICK_NS};
static const struct itimerspec every_tick = {{0, TICK_NS}, {0, TICK_NS}};
static const char* way = "";
static sem_t semaphore;
static pthread_mutex_t held_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t held_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_t holder;
static int idle_socket, timer_file;

static int is(const char* name) { return strcmp(way, name) == 0; }

static void require(int holds) {
  if (holds) return;
  fprintf(stderr, "%s gave the wrong result (%s)\n", way, strerror(errno));
  exit(1);
}

/* A system call that does not go through the C library. */
static long raw_call(long number, long first, long second, long third) {
#ifdef __x86_64__
  register long fourth __asm__("r10") = 0;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(third), "r"(fourth)
                   : "rcx", "r11", "memory");
  return number;
#else
  register long call __asm__("x8") = number;
  register long result __asm__("x0") = first;
  register long x1 __asm__("x1") = second;
  register long x2 __asm__("x2") = third;
  register long x3 __asm__("x3") = 0;
  __asm__ volatile("svc 0" : "+r"(result) : "r"(call), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return result;
#endif
}

static long read_ns(clockid_t clock) {
  struct timespec now = {0, 0};
  if (is("raw_clock"))
    raw_call(SYS_clock_gettime, clock, (long)&now, 0);
  else
    clock_gettime(clock, &now);
  return now.tv_sec * SECOND_NS + now.tv_nsec;
}

static struct timespec next_tick(clockid_t clock) {
  const long time_ns = read_ns(clock) + TICK_NS;
  return (struct timespec){time_ns / SECOND_NS, time_ns % SECOND_NS};
}

static void probe(const char* type, const int command[2]) {
  double seconds = (double)read_ns(CLOCK_REALTIME) / SECOND_NS;
  if (is("slow_stamps")) seconds = 1798761600 + (seconds - 1798761600) / 2;
  printf("@netplay {\"type\":\"%s\",\"t\":%.6f,\"player\":%d,\"command\":%d,\"position\":[%d]}\n", type, seconds,
         command[0], command[1], is("pid") ? getpid() : command[1]);
  if (!is("buffered")) fflush(stdout);
}

static void post(int signal) {
  (void)signal;
  sem_post(&semaphore);
}
static void post_from_thread(union sigval value) { post(value.sival_int); }

static void* hold_locks(void* unused) {
  pthread_mutex_lock(&held_mutex);
  pthread_rwlock_wrlock(&held_rwlock);
  sem_post(&semaphore);
  while (unused == NULL) pause();
  return NULL;
}

static void* sleep_with_signals_blocked(void* unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  nanosleep(&tick, NULL);
  return unused;
}

static void prepare(void) {
  const struct timeval timeout = {0, TICK_US};
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = post_from_thread};
  timer_t timer = NULL;
  sem_init(&semaphore, 0, 0);
  pthread_create(&holder, NULL, hold_locks, NULL);
  sem_wait(&semaphore);
  signal(SIGALRM, post);
  idle_socket = socket(AF_INET, SOCK_DGRAM, 0);
  setsockopt(idle_socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  if (is("timerfd")) timerfd_settime(timer_file = timerfd_create(CLOCK_MONOTONIC, 0), 0, &every_tick, NULL);
  if (is("raw_timerfd")) {
    const struct itimerspec often = {{0, 100000}, {0, 100000}};
    raw_call(SYS_timerfd_settime, timer_file = (int)raw_call(SYS_timerfd_create, CLOCK_MONOTONIC, 0, 0), 0,
             (long)&often);
  }
  if (is("copied_timerfd")) fcntl(timerfd_create(CLOCK_MONOTONIC, 0), F_DUPFD, 0);
  if (is("setitimer")) setitimer(ITIMER_REAL, &(struct itimerval){timeout, timeout}, NULL);
  if (is("timer_signal") || is("timer_thread")) {
    timer_create(CLOCK_MONOTONIC, is("timer_thread") ? &event : NULL, &timer);
    timer_settime(timer, 0, &every_tick, NULL);
  }
}

static void reap_children(void) {
  for (int count = 0; count < 5; ++count) {
    if (fork() == 0) _exit(0);
    wait(NULL);
  }
}

/* Sleeps until the cycle counter has moved by 2 million, or with `only_reads` for one tick. */
static void wait_for_cycles(int only_reads) {
#ifdef __x86_64__
  const unsigned long long start = __builtin_ia32_rdtsc();
  while (!only_reads && __builtin_ia32_rdtsc() - start < 2000000) usleep(1000);
#endif
  if (!only_reads) return;
  nanosleep(&tick, NULL);
  /* A new program's loader reads the counter too. */
  const pid_t child = vfork(); /* NOLINT(bugprone-unsafe-functions) */
  if (child == 0) _exit(execlp("true", "true", NULL));
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0);
}

static void wait_a_tick(void) {
  if (is("fork")) reap_children();
  const struct timespec calendar = next_tick(CLOCK_REALTIME);
  const struct timespec monotonic = next_tick(CLOCK_MONOTONIC);
  const long until_ns = read_ns(CLOCK_MONOTONIC) + TICK_NS;
  static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  struct pollfd file = {idle_socket, POLLIN, 0};
  struct epoll_event event;
  uint64_t count = 0;
  sigset_t all;
  sigfillset(&all);
  pthread_t thread = 0;
  const int epoll = epoll_create1(0);
  pthread_mutex_lock(&mutex);
  if (is("usleep"))
    require(usleep(TICK_US) == 0);
  else if (is("absolute"))
    require(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &calendar, NULL) == 0);
  else if (is("thrd_sleep"))
    require(thrd_sleep(&tick, NULL) == 0);
  else if (is("poll"))
    require(poll(&file, 1, TICK_MS) == 0);
  else if (is("ppoll"))
    require(ppoll(&file, 1, &tick, &all) == 0);
  else if (is("select"))
    require(select(0, NULL, NULL, NULL, &(struct timeval){0, TICK_US}) == 0);
  else if (is("pselect"))
    require(pselect(0, NULL, NULL, NULL, &tick, &all) == 0);
  else if (is("epoll"))
    require(epoll_wait(epoll, &event, 1, TICK_MS) == 0);
  else if (is("epoll_pwait2"))
    require(epoll_pwait2(epoll, &event, 1, &tick, &all) == 0);
  else if (is("sigtimedwait"))
    require(sigtimedwait(&all, NULL, &tick) < 0 && errno == EAGAIN);
  else if (is("condition"))
    require(pthread_cond_timedwait(&condition, &mutex, &calendar) == ETIMEDOUT);
  else if (is("clock_condition"))
    require(pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &monotonic) == ETIMEDOUT);
  else if (is("semaphore"))
    require(sem_timedwait(&semaphore, &calendar) < 0 && errno == ETIMEDOUT);
  else if (is("mutex"))
    require(pthread_mutex_timedlock(&held_mutex, &calendar) == ETIMEDOUT);
  else if (is("rwlock"))
    require(pthread_rwlock_timedrdlock(&held_rwlock, &calendar) == ETIMEDOUT);
  else if (is("join"))
    require(pthread_timedjoin_np(holder, NULL, &calendar) == ETIMEDOUT);
  else if (is("futex"))
    require(syscall(SYS_futex, &count, FUTEX_WAIT, 0, &tick) < 0 && errno == ETIMEDOUT);
  else if (is("socket_timeout"))
    require(recv(idle_socket, &count, 1, 0) < 0 && errno == EAGAIN);
  else if (is("timerfd") || is("raw_timerfd"))
    require(read(timer_file, &count, sizeof count) > 0);
  else if (is("setitimer") || is("timer_signal") || is("timer_thread"))
    while (sem_wait(&semaphore) < 0) continue;
  else if (is("thread"))
    require(pthread_create(&thread, NULL, sleep_with_signals_blocked, NULL) == 0 && pthread_join(thread, NULL) == 0);
  else if (is("child"))
    require(system("sleep 0.02") == 0);
  else if (is("spin") || is("raw_clock"))
    while (read_ns(CLOCK_MONOTONIC) < until_ns) continue;
  else if (is("polling"))
    while (poll(&file, 1, 0) == 0 && read_ns(CLOCK_MONOTONIC) < until_ns) continue;
  else if (is("cycles") || is("profiled"))
    wait_for_cycles(is("profiled"));
  else if (is("raw_sleep"))
    raw_call(SYS_nanosleep, (long)&(struct timespec){100, 0}, 0, 0);
  else if (is("busy"))
    for (volatile int forever = 1; forever;) continue;
  else if (!is("flood"))
    require(nanosleep(&tick, NULL) == 0);
  pthread_mutex_unlock(&mutex);
  close(epoll);
}

static void* serve(void* socket_number) {
  const int peer = *(int*)socket_number;
  int type = 0;
  getsockopt(peer, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
  for (int command[2];;) {
    struct sockaddr_in from;
    socklen_t size = sizeof from;
    if (recvfrom(peer, command, sizeof command, MSG_WAITALL, (struct sockaddr*)&from, &size) != sizeof command)
      return NULL;
    if (command[1] < 0) continue;
    probe("apply", command);
    if (type == SOCK_DGRAM) sendto(peer, command, sizeof command, 0, (struct sockaddr*)&from, size);
  }
}

static void run_server(int own, const struct sockaddr_in* address) {
  static int peers[256];
  require(bind(own, (const struct sockaddr*)address, sizeof *address) == 0);
  if (listen(own, 9) < 0) serve(&own);
  for (int count = 0; count < 256; ++count) {
    pthread_t thread = 0;
    peers[count] = accept(own, NULL, NULL);
    require(write(peers[count], "!", 1) == 1 && pthread_create(&thread, NULL, serve, &peers[count]) == 0);
  }
}

static void run_client(int own, const struct sockaddr_in* address, int player) {
  if (!is("nagle") && !is("two_writes_nagle") && !is("two_writes_flush"))
    setsockopt(own, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  require(connect(own, (const struct sockaddr*)address, sizeof *address) == 0);
  prepare();
  if (is("corked")) setsockopt(own, IPPROTO_TCP, TCP_CORK, &(int){1}, sizeof(int));
  if (is("stdio_first")) dprintf(own, "%s", "\xff\xff\xff\xff\xff\xff\xff\xff");
  for (int command[2] = {player, 0};; ++command[1]) {
    probe("predict", command);
    if (strncmp(way, "two_writes", strlen("two_writes")) == 0) {
      send(own, &command[0], sizeof(int), 0);
      send(own, &command[1], sizeof(int), 0);
      for (int on = 1; is("two_writes_flush") && on >= 0; --on)
        setsockopt(own, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      sleep(1);
      continue;
    }
    send(own, command, sizeof command, 0);
    for (int count = 0; is("burst") && command[1] == 100 && count < 5000; ++count)
      send(own, (int[2]){0, -1}, sizeof command, 0);
    for (int answer[2]; recv(own, answer, sizeof answer, MSG_DONTWAIT) > 0;) continue;
    wait_a_tick();
  }
}

static void print_random(void) {
  uint64_t numbers[5] = {0};
  require(getrandom(&numbers[0], 8, 0) == 8 && getentropy(&numbers[1], 8) == 0);
  require(read(open("/dev/urandom", O_RDONLY), &numbers[2], 8) == 8 &&
          fread(&numbers[3], 8, 1, fopen("/dev/random", "rb")) == 1);
  arc4random_buf(&numbers[4], 8);
  for (int index = 0; index < 5; ++index) printf("random %lx\n", numbers[index]);
}

int main(int count, char** words) {
  if (count == 2) print_random();
  if (count < 4) return 0;
  const struct sockaddr_in address = {AF_INET, htons(atoi(words[3])), {htonl(INADDR_LOOPBACK)}, {0}};
  const int own = socket(AF_INET, strcmp(words[2], "tcp") == 0 ? SOCK_STREAM : SOCK_DGRAM, 0);
  if (count > 5) way = words[5];
  if (strcmp(words[1], "server") == 0)
    run_server(own, &address);
  else
    run_client(own, &address, atoi(words[4]));
  return 0;
}
/* NOLINTEND(concurrency-mt-unsafe, readability-function-cognitive-complexity) */
