// A preload that makes two rare races certain, and says so in the file that RACES names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void note(const char* what) {
  const int file = (int)syscall(SYS_openat, AT_FDCWD, getenv("RACES"), O_WRONLY | O_APPEND | O_CREAT, 0666);
  dprintf(file, "%s: %s\n", program_invocation_short_name, what);
  syscall(SYS_close, file);
}

// As Mesa's shim does, it sets itself up in its first call and takes no lock.
static void set_up(void) {
  static atomic_int began;
  static atomic_int ended;
  if (atomic_exchange(&began, 1) == 0) {
    usleep(200000);
    ended = 1;
    note("set up");
  } else if (!ended) {
    note("RACE: a second thread came during the set-up");
  }
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int mode = va_arg(rest, int);
  va_end(rest);
  set_up();
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

FILE* fopen(const char* path, const char* mode) {
  set_up();
  return ((FILE * (*)(const char*, const char*)) dlsym(RTLD_NEXT, "fopen"))(path, mode);
}

// glibc's crashes if the thread ends within a few instructions of the call. Here that window is long.
int pthread_detach(pthread_t thread) {
  usleep(30000);
  note("detached");
  if (pthread_tryjoin_np(thread, NULL) == EBUSY)
    return ((int (*)(pthread_t))dlsym(RTLD_NEXT, "pthread_detach"))(thread);
  note("RACE: a thread ended while it was being detached");
  return 0;
}
